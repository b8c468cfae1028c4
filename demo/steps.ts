import { existsSync } from 'node:fs';

/** One request to a scripted model. `result` is what the latest tool call returned. */
export interface Cue {
  agent: 'claude' | 'codex';
  project: string;
  prompt: string;
  result?: { text: string; isError: boolean };
}

/** Takes up a place in a chain, which the model resumes by position. */
export const NOTHING = '@@sleep 0';

export const say = (text: string): string => `@@say ${text}`;

export const tool = (name: string, input: object): string => `@@tool ${name} ${JSON.stringify(input)}`;

export const runTests = ({ agent }: Cue): string =>
  `@@${agent === 'claude' ? 'bash' : 'escalate'} node --test --test-reporter=spec`;

/** Claude Code will not replace a file that it has not read. */
export const write = ({ agent }: Cue, path: string, text: string): string[] => [
  agent === 'claude' && existsSync(path) ? tool('Read', { file_path: path }) : NOTHING,
  `@@write ${path} ${text}`,
];

/** Shows what really came back, so that the script never claims a success that did not happen. */
export const quoting = (lead: string, { result }: Cue): string =>
  say(`${lead}\n\n\`\`\`\n${result?.text.trim().split('\n').slice(-9).join('\n')}\n\`\`\``);
