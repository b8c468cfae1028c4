import { type ChildProcess, type ExecFileException, execFile } from 'node:child_process';
import { pipeline, Readable } from 'node:stream';
import { snapshotWords } from '../../cards/snapshots.ts';
import type { Config } from '../config.ts';

/** Names that a repository's base branch usually has, in the order in which to guess. */
export const BASE_NAMES = ['main', 'master', 'trunk', 'develop'];

export interface GitOptions {
  cwd: string;
  input?: string | Uint8Array | Readable;
  /** Replaces the user's environment, and with it their git settings and logins. */
  env?: Record<string, string>;
  /** Added to either environment. */
  extraEnv?: Record<string, string>;
  /** Receives what git told the user, such as a server's words during a push. */
  onMessages?(messages: string): void;
}

/** Git ran and said no. The message is what it printed. */
export class GitError extends Error {
  constructor(
    message: string,
    readonly status?: number,
    /** What it had written as its result. */
    readonly output: string = '',
  ) {
    super(message);
  }
}

/** Left over from a git hook or alias that started the bot, these would point every call at that repository. */
const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;

const MAX_OUTPUT_BYTES = 100 * 2 ** 20;

const running = new Set<ChildProcess>();
process.on('exit', () => {
  for (const child of running) child.kill();
});

interface Ended {
  error: ExecFileException | null;
  stdout: Buffer;
  stderr: Buffer;
}

/** Not through execa, which takes as long as a short git command does. A turn that writes waits for several. */
function run(config: Config, args: string[], { cwd, input = '', env, extraEnv }: GitOptions): Promise<Ended> {
  const inherited = Object.entries(config.childEnv).filter(([name]) => !REPOSITORY_VARIABLE.test(name));
  const options = {
    cwd,
    env: { ...(env ?? Object.fromEntries(inherited)), ...extraEnv, GIT_TERMINAL_PROMPT: '0' },
    timeout: config.toolTimeoutMs,
    maxBuffer: MAX_OUTPUT_BYTES,
    encoding: 'buffer' as const,
  };
  return new Promise((resolve) => {
    const child = execFile('git', args, options, (error, stdout, stderr) => {
      running.delete(child);
      resolve({ error, stdout, stderr });
    });
    running.add(child);
    // Git may end before it has read its input. Its exit code then says why.
    child.stdin?.on('error', () => {});
    if (!(input instanceof Readable)) child.stdin?.end(input);
    else if (child.stdin) pipeline(input, child.stdin, () => {});
  });
}

/** Runs git under the time limit, never waiting for a password, and resolves to exactly what it wrote. */
export async function gitBytes(config: Config, args: string[], options: GitOptions): Promise<Buffer> {
  const { error, stdout, stderr } = await run(config, args, options);
  if (error?.killed)
    throw snapshotWords.refusal((t) =>
      t.slow(`git ${args.find((arg) => /^[a-z][a-z-]*$/.test(arg))}`, config.toolTimeoutMs / 1000),
    );
  options.onMessages?.(stderr.toString());
  if (!error) return stdout;
  if (typeof error.code !== 'number') throw error;
  throw new GitError(stderr.toString().trim() || `git ended with ${error.code}`, error.code, stdout.toString());
}

/** The same as text, without the final newline. */
export const git = async (config: Config, args: string[], options: GitOptions): Promise<string> =>
  (await gitBytes(config, args, options)).toString().replace(/\n$/, '');

/** For a question that git answers by failing: `git(…).catch(answeredNo)`. A timeout is still an error. */
export function answeredNo(error: unknown): undefined {
  if (!(error instanceof GitError)) throw error;
}
