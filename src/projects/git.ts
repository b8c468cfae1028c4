import { type ChildProcess, execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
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

/**
 * Runs git under the time limit, never waiting for a password, and resolves to exactly what it wrote. Not through
 * execa, which takes as long as a short git command does: a turn that writes waits for several.
 */
export function gitBytes(config: Config, args: string[], given: GitOptions): Promise<Buffer> {
  const { cwd, input = '', env, extraEnv, onMessages } = given;
  const inherited = Object.entries(config.childEnv).filter(([name]) => !REPOSITORY_VARIABLE.test(name));
  const options = {
    cwd,
    env: { ...(env ?? Object.fromEntries(inherited)), ...extraEnv, GIT_TERMINAL_PROMPT: '0' },
    timeout: config.toolTimeoutMs,
    maxBuffer: MAX_OUTPUT_BYTES,
    encoding: 'buffer' as const,
  };
  return new Promise((resolve, reject) => {
    const child = execFile('git', args, options, (error, stdout, stderr) => {
      running.delete(child);
      onMessages?.(stderr.toString());
      if (!error) resolve(stdout);
      else if (error.killed) reject(tooSlow(args, config));
      else if (error.code === 'ENOENT') reject(notFound(cwd));
      else if (typeof error.code !== 'number') reject(error);
      else
        reject(new GitError(stderr.toString().trim() || `git ended with ${error.code}`, error.code, stdout.toString()));
    });
    running.add(child);
    // Git may end before it has read its input. Its exit code then says why.
    child.stdin?.on('error', () => {});
    if (!(input instanceof Readable)) child.stdin?.end(input);
    else if (child.stdin) pipeline(input, child.stdin, () => {});
  });
}

/** The system gives the same error for a missing program and for a missing folder to run it in. */
const notFound = (cwd: string): Error =>
  existsSync(cwd) ? snapshotWords.refusal((t) => t.noGit) : snapshotWords.refusal((t) => t.gone(cwd));

function tooSlow(args: string[], { toolTimeoutMs }: Config): Error {
  const subcommand = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
  return snapshotWords.refusal((t) => t.slow(`git ${subcommand}`, toolTimeoutMs / 1000));
}

/** The same as text, without the final newline. */
export const git = async (config: Config, args: string[], options: GitOptions): Promise<string> =>
  (await gitBytes(config, args, options)).toString().replace(/\n$/, '');

/** For a question that git answers by failing: `git(…).catch(answeredNo)`. A timeout is still an error. */
export function answeredNo(error: unknown): undefined {
  if (!(error instanceof GitError)) throw error;
}

/** Git trusts what an index says of a file only if the index is the newer of the two, so the copy keeps its time. */
export const copyIndex = (from: string, to: string): Promise<void> => cp(from, to, { preserveTimestamps: true });

/** The paths of the submodules in the output of `git ls-files --stage -z`. */
export const submodulesIn = (entries: string): string[] =>
  [...entries.matchAll(/(?<=^|\0)160000 \w+ \d\t([^\0]+)/g)].map(([, path = '']) => path);
