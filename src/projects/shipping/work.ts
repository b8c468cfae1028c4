import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { isSecretFile } from '../../secrets/names.ts';
import { answeredNo, copyIndex, type GitOptions, submodulesIn } from '../git.ts';
import { isRepository, withTemporaryFolder } from '../paths.ts';
import { lstatOf } from '../placeholders.ts';
import { differencesIn, indexEntry } from '../snapshots/differences.ts';
import { nulSeparated, splitNul, withParents } from '../snapshots/names.ts';
import type { Repository } from './repository.ts';

/** A checkout's files at one moment. Two with the same `head` and `tree` ship the same thing. */
export const Work = z.object({
  head: z.string(),
  /** The files, as they would be committed. */
  tree: z.string(),
  /** Whether `tree` differs from the last commit. */
  uncommitted: z.boolean(),
  /** Changed files that look secret. `tree` has them as they were last committed, or not at all. */
  secretFiles: z.array(z.string()),
  /** Repositories that someone has made inside this one. They are not in `tree`. */
  nested: z.array(z.string()),
  /** Submodules that hold work of their own, or are at another commit than `tree` names. Neither is shipped. */
  submodules: z.array(z.string()).default([]),
});
export type Work = z.infer<typeof Work>;

/** What git keeps while an operation waits for its conflicts to be resolved. */
const UNFINISHED = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'];

export const isMidMerge = async (repository: Repository): Promise<boolean> =>
  UNFINISHED.some((name) => existsSync(join(repository.places.checkout.gitDir, name))) ||
  (await repository.onFiles(['ls-files', '--unmerged'])) !== '';

interface Unstaged {
  files: string[];
  /** Submodules at another commit than the index names. A merge or a pull leaves them so, at their older commit. */
  moved: string[];
  /** Submodules with changes or unpushed commits inside them. */
  workedIn: string[];
}

/** Not by `git status` or `git add`, which run git inside each submodule with that submodule's settings. */
async function findUnstaged(repository: Repository): Promise<Unstaged> {
  const { root, scope } = repository.places.checkout;
  const inScope = ['--', `:(literal)${scope}`];
  const [modified, untracked, entries] = await Promise.all([
    repository.onFiles(['ls-files', '-z', '--modified', ...inScope]),
    repository.inCheckout(['ls-files', '-z', '--others', '--exclude-standard', ...inScope]),
    repository.onFiles(['ls-files', '-z', '--stage', ...inScope]),
  ]);
  const changed = [modified, untracked].flatMap(splitNul);
  const submodules = submodulesIn(entries).filter((path) => isRepository(join(root, path)));
  const workedIn: string[] = [];
  for (const path of submodules) {
    // One that cannot be read may hold anything.
    if (await holdsWork(repository, path).catch(() => true)) workedIn.push(path);
  }
  return {
    files: changed.filter((path) => !submodules.includes(path)),
    moved: changed.filter((path) => submodules.includes(path)),
    workedIn,
  };
}

async function holdsWork(repository: Repository, path: string): Promise<boolean> {
  const submodule = await repository.submodule(path);
  const unpushed = await submodule.inCheckout(['rev-list', '--max-count=1', 'HEAD', '--not', '--remotes', '--']);
  return unpushed !== '' || (await changedFiles(submodule)).length > 0;
}

/** Every path that differs from the last commit. A submodule with work inside it counts as one. */
export async function changedFiles(repository: Repository): Promise<string[]> {
  const head = await repository.inCheckout(['rev-parse', '--verify', 'HEAD']);
  const [{ files, workedIn }, staged] = await Promise.all([
    findUnstaged(repository),
    repository.onFiles(['diff-index', '--cached', '--name-only', '-z', head]),
  ]);
  return [...new Set([...files, ...workedIn, ...splitNul(staged)])].sort();
}

const isBehindLink = (root: string, path: string): boolean =>
  withParents(dirname(path)).some((folder) => lstatOf(join(root, folder))?.isSymbolicLink());

/** Looks at a checkout through a copy of its index, so that nothing is staged. */
export function captureWork(repository: Repository, withSecretFiles: boolean): Promise<Work> {
  const { root, gitDir } = repository.places.checkout;
  return withTemporaryFolder(join(tmpdir(), 'larkmux-index-'), async (scratch) => {
    const extraEnv = { GIT_INDEX_FILE: join(scratch, 'index') };
    const run = (args: string[], input?: GitOptions['input']): Promise<string> =>
      repository.onFiles(args, { input, extraEnv });
    const head = await repository.inCheckout(['rev-parse', '--verify', 'HEAD']);
    const index = join(gitDir, 'index');
    if (existsSync(index)) await copyIndex(index, extraEnv.GIT_INDEX_FILE);

    const { files: changed, moved, workedIn } = await findUnstaged(repository);
    const nested = changed.filter((path) => path.endsWith('/'));
    // Git refuses to look at a file whose folder has become a link, so it has to be told that the file is gone.
    const gone = new Set(changed.filter((path) => isBehindLink(root, path)));
    const files = changed.filter((path) => !nested.includes(path) && !gone.has(path)).sort();
    if (gone.size > 0) await run(['update-index', '--force-remove', '-z', '--stdin'], nulSeparated([...gone]));
    await run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], nulSeparated(files));

    const changes = differencesIn(splitNul(await run(['diff-index', '--cached', '--raw', '-z', head])).reverse());
    const secret = changes.filter(({ status, path }) => !withSecretFiles && status !== 'deleted' && isSecretFile(path));
    const asCommitted = secret.map(({ path, old }) => indexEntry(path, old, head));
    if (secret.length > 0) await run(['update-index', '-z', '--index-info'], nulSeparated(asCommitted));
    return {
      head,
      tree: await run(['write-tree']),
      uncommitted: changes.length > secret.length,
      secretFiles: secret.map(({ path }) => path),
      nested,
      submodules: [...new Set([...moved, ...workedIn])],
    };
  });
}

/** A commit of the work that is on no branch. It is only for comparing, so it needs neither the user's name nor key. */
export async function trialCommit(repository: Repository, { head, tree, uncommitted }: Work): Promise<string> {
  const nobody = ['-c', 'user.name=larkmux', '-c', 'user.email=larkmux@localhost'];
  const commit = uncommitted
    ? await repository.onFiles([...nobody, 'commit-tree', tree, '-p', head, '-m', 'Preview'])
    : head;
  await repository.importCommit(commit);
  return commit;
}

/** The arguments that make `commit-tree` sign, if the user's commits are signed. */
export async function signing(repository: Repository): Promise<string[]> {
  const wanted = await repository.inProject(['config', '--type=bool', 'commit.gpgSign']).catch(answeredNo);
  return wanted === 'true' ? ['--gpg-sign'] : [];
}

/** Makes the commit of what is left, and moves no branch. */
export async function makeCommit(repository: Repository, work: Work, message: string): Promise<string> {
  if (!work.uncommitted) return work.head;
  const args = ['commit-tree', ...(await signing(repository)), work.tree, '-p', work.head];
  return repository.onFiles(args, { input: message });
}

/** Moves the checkout on to that commit, as `git commit` would have. Doing it again changes nothing. */
export async function adoptCommit(repository: Repository, work: Work, commit: string): Promise<void> {
  if (commit !== work.head && (await repository.inCheckout(['rev-parse', 'HEAD'])) === work.head) {
    // The index goes first: after a crash in between, the files are merely staged.
    await repository.onFiles(['read-tree', '-i', '--reset', commit]);
    await repository.inCheckout(['update-ref', '-m', 'commit: /ship', 'HEAD', commit, work.head]);
  }
  await repository.importCommit(commit);
}
