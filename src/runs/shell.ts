import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import stripAnsi from 'strip-ansi';
import * as z from 'zod';
import { endProcesses, marked } from '../agents/processes.ts';
import { sendSignal } from '../pids.ts';
import { Fault } from './attempt.ts';

export interface Shell {
  /** Marks its processes, so that they can be found again after a crash. */
  owner: string;
  command: string;
  /** A program and its arguments, which is to start the shell. */
  prefix?: string[];
  cwd: string;
  env: Record<string, string>;
  timeoutMs: number;
  signal: AbortSignal;
  /** Called with the end of the output so far. */
  onOutput(output: string): void;
}

export const Exit = z.object({ fault: Fault.optional(), exitCode: z.number().optional(), output: z.string() });
export type Exit = z.infer<typeof Exit>;

const KEPT_OUTPUT = 8000;
/** How long to wait for the last output. A process that could not be found may keep the pipe open for ever. */
const DRAIN_MS = 1000;

/** Runs a command to its end or its time limit, keeps the end of its output, and leaves no process behind. */
export async function runShell(shell: Shell): Promise<Exit> {
  const { owner, command, prefix = [], cwd, env, timeoutMs, signal, onOutput } = shell;
  const [program, ...args] = [...prefix, '/bin/sh', '-c', command];
  const child = execa(program, args, {
    cwd,
    env: marked(env, owner),
    extendEnv: false,
    stdin: 'ignore',
    all: true,
    buffer: false,
    reject: false,
    detached: true,
  });
  let output = '';
  child.all.setEncoding('utf8').on('data', (chunk: string) => {
    output = (output + chunk).slice(-KEPT_OUTPUT);
    onOutput(output);
  });
  const over = new AbortController();
  const fault = await Promise.race<Fault | undefined>([
    once(child, 'exit').then(([status]) => (status === 0 ? undefined : 'failed')),
    sleep(timeoutMs, 'timeout' as const, { signal: over.signal }),
    once(signal, 'abort', { signal: over.signal }).then(() => 'stopped' as const),
  ]).finally(() => over.abort());
  const exitCode = child.exitCode ?? undefined;
  await endProcesses(owner);
  // A process that has cleared its environment has lost the mark, but is still in the process group.
  if (child.pid) sendSignal(-child.pid, 'SIGKILL');
  await Promise.race([child, sleep(DRAIN_MS, undefined, { ref: false })]);
  child.all.destroy();
  return { fault, exitCode, output: readable(output) };
}

/** As a terminal would have left it: no colours, and only the last state of a line that was redrawn. */
export const readable = (output: string): string =>
  stripAnsi(output)
    .split('\n')
    .map((line) => line.trimEnd().split('\r').at(-1))
    .join('\n')
    .trim();
