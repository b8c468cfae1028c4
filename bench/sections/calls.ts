import { join } from 'node:path';
import pLimit from 'p-limit';
import { until } from '../../test/support/until.ts';
import { type Floor, LONG_MS, startFloor } from '../floor.ts';
import { elapsed, ratioRow, repeat } from '../measure.ts';
import { AGENTS, type AgentName, type Chat, type Stage, timeAsk, type World } from '../stage.ts';

const CALLS = 30;

interface Work {
  name: string;
  mode: string;
  limit: number;
  /** The directive for one call. No two have the same number, since an agent answers a repeated read from memory. */
  call(agent: AgentName, folder: string, number: number): string;
}

/** It may write, as far as anyone can tell beforehand, so its turn takes snapshots. */
const command: Work['call'] = (_agent, _folder, number) => `@@bash touch made${number}.txt`;

const read: Work['call'] = (agent, folder, number) => {
  const path = join(folder, `src/f${number}.ts`);
  return agent === 'codex' ? `@@bash cat ${path}` : `@@tool Read ${JSON.stringify({ file_path: path })}`;
};

const WORK: Work[] = [
  { name: 'commands that only print', mode: 'bypass', limit: 1.25, call: (_, __, number) => `@@bash echo ${number}` },
  { name: 'commands that write', mode: 'bypass', limit: 1.25, call: command },
  { name: 'reads', mode: 'ask', limit: 1.15, call: read },
  { name: 'edits', mode: 'edits', limit: 1.3, call: (_, folder, number) => `@@write ${folder}/new${number}.txt text` },
  { name: 'commands that write', mode: 'sandbox', limit: 1.3, call: command },
];

const sources = (count: number): Record<string, string> =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`src/f${index}.ts`, `export const value = ${index};\n`.repeat(10)]),
  );

interface Sides {
  chat: Chat;
  project: string;
  floor: Floor;
}

/** A new conversation on each side, with the same files and one turn behind it. */
async function withSides(
  world: World,
  agent: AgentName,
  mode: string,
  job: (sides: Sides) => Promise<void>,
): Promise<void> {
  const { bot, sandbox, chat } = world;
  const contents = { files: sources(300), git: true };
  const project = await bot.project('shop', contents);
  const floor = await startFloor(sandbox, agent, mode === 'sandbox' ? 'sandboxed' : 'unconfined', contents);
  try {
    await chat.ask('/project shop');
    await chat.ask(`/mode ${mode}`);
    await Promise.all([chat.ask('@@say ready', { tone: 'done' }), floor.turn('@@say ready')]);
    await job({ chat, project, floor });
  } finally {
    floor.close();
  }
}

/** A call that was refused or failed would be quick too. */
function requireSuccess({
  toolResult,
  toolResults,
}: {
  toolResult?: { isError: boolean };
  toolResults?: string[];
}): void {
  const last = toolResults?.at(-1);
  if (toolResult?.isError || (last !== undefined && !/exited with code 0|Success/.test(last)))
    throw new Error(`A call failed: ${JSON.stringify(toolResult ?? last)}`);
}

async function compare(world: World, agent: AgentName, work: Work, { report, size }: Stage): Promise<void> {
  const model = world[agent];
  await withSides(world, agent, work.mode, async ({ chat, project, floor }) => {
    const promptFor = (folder: string, round: number): string => {
      const steps = Array.from({ length: CALLS }, (_, index) => work.call(agent, folder, round * CALLS + index));
      model.script = (request) =>
        request.prompt === `Go ${round}` ? `${steps.join(' ;; ')} ;; @@say end${round}` : undefined;
      return `Go ${round}`;
    };
    const billedBefore = world.feishu.billed;
    const rounds = await repeat(size(6, 2), async (round) => ({
      ours: await timeAsk(chat, promptFor(project, round), { tone: 'done', text: `end${round}` }),
      bare: await elapsed(() => floor.turn(promptFor(floor.folder, round))),
    }));
    model.requests.forEach(requireSuccess);
    // The first round warms up both programs.
    const [ours, bare] = [rounds.slice(1).map(({ ours }) => ours), rounds.slice(1).map(({ bare }) => bare)];
    const row = ratioRow(`${CALLS} ${work.name} in \`${work.mode}\`, ${agent}`, ours, ['the floor', bare], work.limit);
    const calls = (world.feishu.billed - billedBefore) / rounds.length;
    report({ ...row, result: `${row.result}, ${Number(calls.toFixed(1))} API calls` });
  });
}

/** Turns that are all tool calls, one after another, as most of a real turn is. */
export async function calls(stage: Stage): Promise<void> {
  for (const agent of AGENTS) {
    for (const work of WORK) {
      await stage.withWorld({ LARKMUX_AGENT: agent }, (world) => compare(world, agent, work, stage));
    }
  }
}

/** The calls that lead up to the timed ones are made this many at once, or they would take many minutes. */
const BATCH = 20;

/** One side of a long turn. */
interface Worker {
  /** How many calls, and how many of the model's answers, are behind it. */
  calls: number;
  answers: number;
  times: number[];
  resultCame?(): void;
}

/** The script that gives a worker its next calls. The model skips as many steps as it finds done. */
function nextCalls(agent: AgentName, worker: Worker, count: number): string {
  const commands = Array.from({ length: count }, (_, index) => `echo ${worker.calls + index}`);
  const done = '@@bash true ;; '.repeat(agent === 'codex' ? worker.calls : worker.answers);
  worker.calls += count;
  worker.answers++;
  if (count === 0) return `${done}@@say end`;
  if (agent === 'codex') return `${done}@@bash ${commands.join(' &&& ')}`;
  return `${done}@@tool Bash ${JSON.stringify(commands.map((command) => ({ command })))}`;
}

/**
 * Both sides work through one long turn at once. For the last calls they wait for each other, and then the model
 * lets one call through at a time. Each is timed from the model's answer to the request that brings its result.
 */
async function lastCalls(world: World, agent: AgentName, { report, size }: Stage): Promise<void> {
  const [length, timed] = [size(2000, 100), size(100, 20)];
  const model = world[agent];
  const [ours, bare] = [0, 1].map((): Worker => ({ calls: 0, answers: 0, times: [] }));
  const workers = new Map([
    ['Ours', ours],
    ['Bare', bare],
  ]);
  const waiting = new Set<Worker>();
  const alone = pLimit(1);
  const timeCall = (worker: Worker): Promise<number> =>
    elapsed(() => new Promise<void>((resolve) => Object.assign(worker, { resultCame: resolve })));

  model.script = async (request) => {
    const worker = workers.get(request.prompt);
    if (!worker || request.side || request.kind === 'side') return undefined;
    requireSuccess(request);
    // Each request holds the whole conversation.
    model.requests.length = 0;
    worker.resultCame?.();
    if (worker.calls < length - timed) return nextCalls(agent, worker, BATCH);
    waiting.add(worker);
    await until(() => waiting.size === workers.size, 'the other side to catch up', LONG_MS);
    return new Promise((answer) =>
      alone(async () => {
        const isOver = worker.calls === length;
        answer(nextCalls(agent, worker, isOver ? 0 : 1));
        if (!isOver) worker.times.push(await timeCall(worker));
      }),
    );
  };
  await withSides(world, agent, 'bypass', async ({ chat, floor }) => {
    await Promise.all([chat.ask('Ours', { tone: 'done', text: 'end' }, { timeoutMs: LONG_MS }), floor.turn('Bare')]);
  });
  const measure = `Each of the last ${timed} calls of ${length.toLocaleString('en')}, ${agent}`;
  report(ratioRow(measure, ours.times, ['the floor', bare.times], 1.25));
}

export async function longTurn(stage: Stage): Promise<void> {
  for (const agent of AGENTS)
    await stage.withWorld({ LARKMUX_AGENT: agent }, (world) => lastCalls(world, agent, stage));
}
