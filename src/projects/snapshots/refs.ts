import { join, resolve } from 'node:path';
import { BASE_NAMES, copyIndex, submodulesIn } from '../git.ts';
import type { Changes } from './compare.ts';
import { endsOf, fileChange, patchesIn, showable, WITH_PATCHES } from './differences.ts';
import { ignoredNow } from './ignored.ts';
import { nulSeparated, splitNul } from './names.ts';
import { IGNORED, type Vault } from './vault.ts';

export interface RefDiff {
  changes: Changes;
  patch: string;
}

const INDEX = 'ref-index';
/** Whatever the user's settings say, the diff is a plain one, and no program of the project's choosing makes it. */
const PLAIN_DIFF = ['--no-ext-diff', '--no-textconv', '--no-color', '--submodule=short', '--ignore-submodules=dirty'];

/** Where a topic's branch began. It has no `base` if the project was on a detached HEAD. */
export interface BranchStart {
  base?: string;
  baseCommit: string;
}

/** Without a known start it guesses. On a trunk itself, it is the last commit that was pushed, or else the last commit. */
export async function baseOfBranch(vault: Vault, start?: BranchStart): Promise<string | undefined> {
  if (start) {
    const { base, baseCommit } = start;
    const tips = base ? await commitsOf(vault, [`refs/heads/${base}`, `refs/remotes/*/${base}`]) : [];
    return vault.askProject(['merge-base', 'HEAD', baseCommit, ...tips]);
  }
  const branch = await vault.askProject(['rev-parse', '--abbrev-ref', 'HEAD']);
  if (!branch) return undefined;
  const remote = (name: string): string => `refs/remotes/origin/${name}`;
  const patterns = BASE_NAMES.includes(branch)
    ? [remote(branch)]
    : [remote('HEAD'), ...BASE_NAMES.flatMap((name) => [`refs/heads/${name}`, remote(name)])];
  const bases = await commitsOf(vault, patterns);
  return (bases.length > 0 && (await vault.askProject(['merge-base', 'HEAD', ...bases]))) || 'HEAD';
}

const commitsOf = async (vault: Vault, patterns: string[]): Promise<string[]> =>
  (await vault.projectGit(['for-each-ref', '--format=%(objectname)', ...patterns])).match(/\w+/g) ?? [];

/** Unlike `git diff`, it takes in new files. Call it inside `vault.exclusive`. */
export async function diffAgainst(vault: Vault, ref: string): Promise<RefDiff | undefined> {
  const commit = await vault.askProject(['rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`]);
  if (!commit || !/^[0-9a-f]+$/.test(commit)) return undefined;
  const settings = [...(await withoutFilters(vault)), '-c', 'core.quotePath=false', '-c', 'diff.autoRefreshIndex=true'];
  const extraEnv = { GIT_INDEX_FILE: await indexWithNewFiles(vault, settings) };
  const args = [...settings, 'diff', ...PLAIN_DIFF, ...WITH_PATCHES, '-M', '--relative', commit, '--'];
  const files = patchesIn(await vault.projectBytes(args, { extraEnv }));
  const ignored = await ignoredNow(vault, files.flatMap(endsOf));
  return {
    changes: { files: files.map(({ patch: _patch, ...file }) => fileChange(file)), commits: [], uncovered: [] },
    patch: showable(files, ignored),
  };
}

/** Settings that switch off each filter, since those are commands. */
async function withoutFilters(vault: Vault): Promise<string[]> {
  const names = await vault.askProject(['config', '-z', '--name-only', '--get-regexp', '^filter\\.']);
  return splitNul(names ?? '').flatMap((name) => ['-c', `${name}=`]);
}

/** A copy of the project's index that also names its new files. The project's own is left as it is. */
async function indexWithNewFiles(vault: Vault, settings: string[]): Promise<string> {
  const [own, entries, untracked] = await Promise.all([
    vault.projectGit(['rev-parse', '--git-path', 'index']),
    vault.projectGit(['ls-files', '-z', '--stage']),
    vault.projectGit(['ls-files', '-z', '--others', '--exclude-standard', ...IGNORED.flatMap((rule) => ['-x', rule])]),
  ]);
  const copy = join(vault.dir, INDEX);
  vault.discard(INDEX, `${INDEX}.lock`);
  await copyIndex(resolve(vault.project, own), copy);
  const files = splitNul(untracked).filter((path) => !path.endsWith('/') && !vault.isOwnState(path));
  const add = ['--literal-pathspecs', 'add', '--intent-to-add', '--pathspec-from-file=-', '--pathspec-file-nul'];
  const update = async (args: string[], paths: string[]): Promise<void> => {
    const options = { input: nulSeparated(paths), extraEnv: { GIT_INDEX_FILE: copy } };
    if (paths.length > 0) await vault.projectGit([...settings, ...args], options);
  };
  await update(add, files);
  // A submodule counts as it is staged, as it does for `/ship`. Git would list one that lags behind, but give no patch.
  await update(['update-index', '--assume-unchanged', '-z', '--stdin'], submodulesIn(entries));
  return copy;
}
