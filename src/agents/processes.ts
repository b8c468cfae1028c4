import { readdirSync, readFileSync } from 'node:fs';
import { execa, execaSync } from 'execa';
import which from 'which';
import type { Env } from '../env.ts';
import { orUndefined } from '../errors.ts';
import { isRunning, sendSignal } from '../pids.ts';
import { pollUntil } from '../poll.ts';
import { digest } from '../store/store.ts';

export interface RunningProcess {
  pid: number;
  parent: number;
  /** Agents give each command a process group, which outlasts the command's shell. */
  group: number;
  /** Unlike the pid, never reused. */
  id: string;
  /** Sorts processes by age. */
  started: number;
  command: string;
  hasTerminal: boolean;
  /** As far as the system shows it. */
  environment: string;
}

const MARK = 'LARKMUX_MARK';
const GRACE_MS = 1500;
const ANSWER_MS = 30_000;

/** The absolute path of a program on the PATH of `env`. Starts no process. */
export const findProgram = (name: string, env: Env): string | undefined =>
  which.sync(name, { path: env.PATH ?? '/usr/bin:/bin', nothrow: true }) ?? undefined;

/** What a program prints when asked about itself, whether or not it then succeeds. */
export async function outputOf(program: string, args: string[], env: Env): Promise<string> {
  const options = { cwd: '/', env, extendEnv: false, stdin: 'ignore', timeout: ANSWER_MS, reject: false } as const;
  return (await execa(program, args, options)).stdout;
}

export const versionIn = (text: string): string | undefined => /\d+(\.\d+)+/.exec(text)?.[0];

/**
 * An environment whose processes can be found again by `owner`, any stable and unique text. Unlike a pid, the
 * mark outlives the death of a parent and means nothing to a stranger after a reboot.
 */
export const marked = (env: Env, owner: string): Env => ({
  ...env,
  [MARK]: digest(owner),
});

/** The mark as `NAME=value`. macOS hides the environment of its own shells, so there it must be in their arguments. */
export const markOf = (owner: string): string => `${MARK}=${digest(owner)}`;

/** The processes that `isRoot` picks, their descendants, and the groups that any of them leads. Oldest first. */
function familyIn(all: RunningProcess[], isRoot: (candidate: RunningProcess) => boolean): RunningProcess[] {
  const found = new Set(all.filter(isRoot));
  for (const { pid } of found) {
    for (const other of all) if (other.parent === pid || other.group === pid) found.add(other);
  }
  return [...found].sort((a, b) => a.started - b.started || a.pid - b.pid);
}

/** The processes that carry the mark of `owner`, and their families. */
export function processesOf(owner: string, all: RunningProcess[] = allProcesses()): RunningProcess[] {
  const mark = markOf(owner);
  return familyIn(all, ({ environment }) => environment.includes(mark)).filter(({ pid }) => pid !== process.pid);
}

/** What finished commands have left running, such as `npm run dev &`: the oldest process of each such group. */
export function leftBehind(owned: RunningProcess[]): RunningProcess[] {
  const pids = new Set(owned.map(({ pid }) => pid));
  const isPane = ({ pid, group, hasTerminal }: RunningProcess): boolean => hasTerminal && pid === group;
  const attached = familyIn(owned, (candidate) => isPane(candidate) || candidate.parent === process.pid);
  const orphans = owned.filter((candidate) => !attached.includes(candidate) && !pids.has(candidate.parent));
  return orphans.filter((candidate) => candidate === orphans.find(({ group }) => group === candidate.group));
}

/** Ends one process group of `owner`, and all that it started. */
export const endGroup = (owner: string, group: number): Promise<void> =>
  endAll(() => familyIn(processesOf(owner), (candidate) => candidate.group === group));

/** Ends everything that `owner` started, apart from the process groups in `spared` and all that they started. */
export const endProcesses = (owner: string, spared: number[] = []): Promise<void> =>
  endAll(() => {
    const owned = processesOf(owner);
    const kept = familyIn(owned, ({ group }) => spared.includes(group));
    return owned.filter((candidate) => !kept.includes(candidate));
  });

/** SIGTERM, then SIGKILL for those that stay. The second round catches what was started during the first. */
async function endAll(find: () => RunningProcess[]): Promise<void> {
  for (let round = 0; round < 2; round++) {
    const pids = find().map(({ pid }) => pid);
    if (pids.length === 0) return;
    for (const pid of pids) sendSignal(pid, 'SIGTERM');
    await pollUntil(() => !pids.some(isRunning), { everyMs: 20, limitMs: GRACE_MS });
    for (const pid of pids.filter(isRunning)) sendSignal(pid, 'SIGKILL');
  }
}

function allProcesses(): RunningProcess[] {
  if (process.platform === 'linux') {
    const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
    // One that cannot be read is another user's, or has just ended.
    return pids.flatMap((pid) => orUndefined(() => readProc(pid)) ?? []);
  }
  const ps = (...args: string[]): string =>
    execaSync('/bin/ps', ['-xww', ...args], { env: { LC_ALL: 'en_US.UTF-8' }, timeout: 10_000, reject: false }).stdout;
  return readPs(ps('-o', 'pid=,ppid=,pgid=,tty=,lstart=,command='), ps('-E', '-o', 'pid=,command='));
}

function readProc(pid: string): RunningProcess | undefined {
  const read = (file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');
  const afterName = read('stat').replace(/^.*\) /s, '');
  const fields = afterName.split(' ');
  const [state, parent, group, , terminal] = fields;
  if (state === 'Z') return undefined;
  const started = Number(fields[19]);
  return {
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    id: `${pid}-${started}`,
    started,
    environment: read('environ'),
    command: read('cmdline').replaceAll('\0', ' ').trim(),
    hasTerminal: terminal !== '0',
  };
}

/** Reads what `ps` prints on macOS. With `-E` it puts a process's environment after its arguments. */
export function readPs(listing: string, withEnvironments: string): RunningProcess[] {
  const environments = new Map([...withEnvironments.matchAll(/^ *(\d+) (.*)$/gm)].map(([, pid, text]) => [pid, text]));
  const rows = listing.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\S+) +(.+? \d{4}) +(.*)$/gm);
  return [...rows].map(([, pid, parent, group, terminal, date = '', command = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    id: `${pid}-${Date.parse(date)}`,
    started: Date.parse(date),
    environment: environments.get(pid) ?? '',
    command: command.replaceAll('\\012', '\n'),
    hasTerminal: !terminal?.startsWith('?'),
  }));
}
