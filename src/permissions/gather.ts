import { join, resolve } from 'node:path';
import { errorCode } from '../errors.ts';
import { realPath } from '../projects/paths.ts';
import type { ToolCall } from './call.ts';
import { pathsIn, type Script, scriptOf } from './commands.ts';
import type { Facts } from './facts.ts';
import type { Policy } from './modes.ts';
import { gitFolders, textOf } from './sandbox/git-folders.ts';
import { matchesOf } from './wildcards.ts';

/** Where a session works, as far as permissions need to know. */
export interface Place {
  /** The checkout's folder. */
  path: string;
  /** larkmux's own files and folders. */
  privatePaths: string[];
  /** Whether a snapshot could bring these files back. */
  covers(paths: string[]): Promise<boolean>;
}

/** Reads from the disk all that `decide` needs to know about a call. */
export async function gather(call: ToolCall, place: Place, policy?: Policy): Promise<Facts> {
  const script = scriptOf(call);
  const named = [...call.paths, ...(script ? pathsIn(script) : [])];
  const wildcards = wildcardsIn(script);
  named.push(...[...wildcards.values()].flat());
  if (call.cwd) named.push(call.cwd);
  if (policy?.kind === 'folder') named.push(policy.path);
  const realPaths = new Map<string, string>();
  for (const path of new Set(named)) {
    const real = realPathIfKnown(path);
    if (real) realPaths.set(path, real);
  }
  const usesGit = script?.commands.some(([program]) => program?.text === 'git');
  return {
    root: realPathIfKnown(place.path) ?? place.path,
    privatePaths: place.privatePaths.map((path) => realPathIfKnown(path) ?? path),
    realPaths,
    wildcards,
    restorable: call.kind === 'edit' && (await place.covers(call.paths).catch(() => false)),
    gitOnlyReads: Boolean(script && usesGit && gitOnlyReads(script.cwd)),
  };
}

function wildcardsIn(script?: Script): Map<string, string[]> {
  const wildcards = new Map<string, string[]>();
  for (const word of script?.commands.flat() ?? []) {
    const matches = script && word.expands && matchesOf(word, script.cwd);
    if (matches) wildcards.set(word.text, matches);
  }
  return wildcards;
}

function realPathIfKnown(path: string): string | undefined {
  try {
    return realPath(path);
  } catch (error) {
    // An argument such as a commit message can be too long to be a file's name, and then leads nowhere else.
    return errorCode(error) === 'ENAMETOOLONG' ? join(realPathIfKnown(resolve(path, '..')) ?? '/', '…') : undefined;
  }
}

/** Settings by which `git status`, `diff` or `log` run a program, read further settings or look at another folder. */
const RUNS_A_PROGRAM =
  /\[\s*(include|filter(?! "lfs")|gpg|hook)|\b(fsmonitor|external|textconv|command|worktree)\s*=|\bhookspath\s*=(?!\s*\.(husky|githooks)\b)/i;

/** Below a repository's top, ordinary files can pose as another repository, with settings of their own. */
function gitOnlyReads(cwd: string): boolean {
  const folders = gitFolders(cwd);
  const settings = folders.flatMap((folder) => [join(folder, 'config'), join(folder, 'config.worktree')]);
  return folders.length > 0 && !settings.some((path) => RUNS_A_PROGRAM.test(textOf(path)));
}
