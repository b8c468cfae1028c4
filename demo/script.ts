import { join } from 'node:path';
import { CART_WITH_DISCOUNT } from './project.ts';
import type { DemoWords } from './words.ts';

/** One request to a scripted model. `result` is what the latest tool call returned. */
export interface Cue {
  agent: 'claude' | 'codex';
  project: string;
  prompt: string;
  result?: { text: string; isError: boolean };
}

type Scene = (t: DemoWords, cue: Cue) => string[];

const TEST = 'node --test --test-reporter=spec';

const say = (text: string): string => `@@say ${text}`;
const tool = (name: string, input: object): string => `@@tool ${name} ${JSON.stringify(input)}`;
const run = ({ agent }: Cue, command: string): string => `@@${agent === 'claude' ? 'bash' : 'escalate'} ${command}`;

/** What really came back, so that the script never claims a success that did not happen. */
const quoting = (lead: string, { result }: Cue): string =>
  say(`${lead}\n\n\`\`\`\n${result?.text.trim().split('\n').slice(-9).join('\n')}\n\`\`\``);

const SCENES: Record<keyof DemoWords['samples'], Scene> = {
  discount: (t, cue) => [
    say(t.looking),
    ...(cue.agent === 'claude' ? [tool('Read', { file_path: join(cue.project, 'cart.js') })] : []),
    `@@write ${join(cue.project, 'cart.js')} ${CART_WITH_DISCOUNT}`,
    run(cue, TEST),
    say(t.discounted),
  ],
  tests: (t, cue) => [run(cue, TEST), quoting(t.tested, cue)],
  question(t, cue) {
    if (cue.agent !== 'claude') return [say(t.claudeOnly)];
    const options = t.options.map((label) => ({ label, description: '' }));
    const questions = [{ question: t.question, header: t.header, multiSelect: false, options }];
    return [tool('AskUserQuestion', { questions }), quoting(t.answered, cue)];
  },
};

/** Any sentence with one of these words plays the scene. */
const KEYWORDS: [keyof typeof SCENES, RegExp][] = [
  ['discount', /discount|折扣/i],
  ['question', /pay|choose|支付|选/i],
  ['tests', /test|测试/i],
];

/** Turns a plain sentence into the scripted model's directives. */
export function directives(t: DemoWords, cue: Cue): string {
  const scene = KEYWORDS.find(([, words]) => words.test(cue.prompt))?.[0];
  const samples = Object.values(t.samples).map((sample) => `- ${sample}`);
  const steps = scene ? SCENES[scene](t, cue) : [say([t.unknown, '', ...samples].join('\n'))];
  // The model resumes a chain by position, so after a refusal the calls keep their places and the rest is cut.
  if (cue.result?.isError) return [...steps.slice(0, -1).map(() => '@@sleep 0'), quoting(t.refused, cue)].join(' ;; ');
  return steps.join(' ;; ');
}
