import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { REPO, writeFiles } from '../support/sandbox.ts';
import { inShop } from '../support/shop.ts';

const FIXTURE = join(REPO, 'test/fixtures/openspec-change');
const PLAN_FILES = ['proposal.md', 'design.md', 'specs/greeting/spec.md'];

export const read = (...path: string[]) =>
  existsSync(join(...path)) ? readFileSync(join(...path), 'utf8') : undefined;
export const boxes = (...tasks: string[]) => tasks.map((task) => `- [ ] ${task}\n`).join('');

/**
 * Makes both scripted models plan and work as a real one would. A plan is the fixture with `tasks`, and the task
 * on line n writes `task-n.txt`. `onPlan` and `onTask` may wait, and may return directives to run instead.
 */
export function scriptAgents({ claude, codex }, project: string, name: string) {
  const folder = join(project, 'openspec/changes', name);
  const team = {
    folder,
    tasks: boxes('1.1 Print the greeting', '1.2 Test the greeting'),
    /** Each turn that began: { agent, kind, prompt, line }. */
    turns: [],
    of: (kind: string) => team.turns.filter((turn) => turn.kind === kind),
    onPlan: (_turn): unknown => undefined,
    onTask: (_turn): unknown => undefined,
  };

  for (const [agent, model] of Object.entries({ claude, codex })) {
    const write = (path: string, text: string) => [
      ...(agent === 'claude' && existsSync(path) ? [`@@tool Read ${JSON.stringify({ file_path: path })}`] : []),
      `@@write ${path} ${text.trimEnd().replaceAll('\n', '\\n')}`,
    ];
    const plan = () => [
      ...PLAN_FILES.filter((file) => !read(folder, file)).flatMap((file) =>
        write(join(folder, file), read(FIXTURE, file)),
      ),
      ...write(join(folder, 'tasks.md'), team.tasks),
      '@@say Planned.',
    ];
    const task = (line: number) => {
      const lines = read(folder, 'tasks.md').split('\n');
      const ticked = lines.with(line - 1, lines[line - 1].replace('[ ]', '[x]')).join('\n');
      return [
        ...write(join(project, `task-${line}.txt`), 'work'),
        ...write(join(folder, 'tasks.md'), ticked),
        `@@say Did ${line}.`,
      ];
    };
    const begin = async (prompt: string) => {
      const line = Number(/Task \d+ of \d+, on line (\d+)/.exec(prompt)?.[1]);
      const kind = line ? 'task' : /Write the plan of|did not pass validation/.test(prompt) ? 'plan' : 'chat';
      const turn = { agent, kind, prompt, line, usual: () => (line ? task(line) : plan()).join(' ;; ') };
      team.turns.push(turn);
      if (kind === 'chat')
        return prompt.includes('@@') ? prompt.slice(prompt.lastIndexOf('@@')) : '@@say Understood, 15 minutes.';
      return (await (line ? team.onTask(turn) : team.onPlan(turn))) ?? turn.usual();
    };
    const begun = new Map();
    model.echoResults = false;
    model.script = ({ kind, side, prompt, toolResult, toolResults }) => {
      if (side || kind === 'side') return undefined;
      if (!toolResult && !toolResults?.length) begun.set(prompt, begin(prompt));
      return begun.get(prompt);
    };
  }
  return team;
}

/** A change called greet in the project shop, with a plan that someone wrote at a desk. */
export async function plannedChange({ bot, chat, sandbox }, tasks: string, files = {}) {
  const project = await inShop(bot, chat, {
    git: true,
    files: { 'openspec/config.yaml': 'schema: spec-driven\n', ...files },
  });
  await chat.ask('/clawspec proposal greet Greet people', '已创建变更');
  const team = scriptAgents(sandbox, project, 'greet');
  cpSync(FIXTURE, team.folder, { recursive: true });
  writeFiles(team.folder, { 'tasks.md': tasks });
  return { project, team };
}

/** A promise, and the function that resolves it. */
export function gate() {
  let open = () => {};
  const opened = new Promise<undefined>((resolve) => {
    open = () => resolve(undefined);
  });
  return { opened, open };
}

export const journalOf = (project) =>
  read(project, '.openclaw/clawspec/planning-journal.jsonl')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
