import * as z from 'zod';
import { answeredNo, GitError } from '../git.ts';
import { splitNul } from '../snapshots/names.ts';
import type { Repository } from './repository.ts';
import { fetchTips, refOf, type ShipRoute } from './route.ts';
import { signing } from './work.ts';

/** Why work did not get to the far end. */
export const Obstacle = z.object({
  /**
   * `behind`: the branch there has commits that this one lacks. `declined`: the server refused the commits.
   * `uncommitted`: merging would overwrite someone's files. `other`: nothing that an agent could put right.
   */
  kind: z.enum(['behind', 'declined', 'conflict', 'uncommitted', 'other']),
  /** What git said, or the files concerned. */
  detail: z.string(),
});
export type Obstacle = z.infer<typeof Obstacle>;

export class Obstructed extends Error {
  constructor(readonly obstacle: Obstacle) {
    super(obstacle.detail);
  }
}

/** Merges two commits without touching any file. Conflicts are listed, and then the tree holds their markers. */
async function mergeTrees(
  repository: Repository,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs];
  const output = await repository.inProject(args).catch((error: unknown) => {
    if (error instanceof GitError && error.status === 1 && error.output) return error.output;
    throw error;
  });
  const [tree = '', ...conflicts] = splitNul(output);
  return { tree, conflicts };
}

/** Git before 2.38 cannot tell, and then the forge does. */
export const findConflicts = async (repository: Repository, base: string, commit: string): Promise<string[]> =>
  (await mergeTrees(repository, base, commit).catch(answeredNo))?.conflicts ?? [];

/** Pushes one commit to the route's branch, never by force, and resolves to what the server said. */
export async function push(repository: Repository, route: ShipRoute, remote: string, commit: string): Promise<string> {
  const options = ['--no-follow-tags', '--recurse-submodules=no'];
  let said = '';
  try {
    await pushLargeFiles(repository, remote, commit);
    await repository.inProject(['push', ...options, '--', remote, `${commit}:refs/heads/${route.branch}`], {
      onMessages: (messages) => {
        said = messages;
      },
    });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const tip = (await fetchTips(repository, route).catch(() => undefined))?.branch;
    // It is there already if a push from before a crash has arrived, whether or not others have built on it since.
    if (!tip || !(await repository.contains(tip, commit))) {
      const isBehind = tip !== undefined && !(await repository.contains(commit, tip));
      const detail = error.message.replace(/^hint:.*\n?/gm, '').trim();
      if (isBehind) throw new Obstructed({ kind: 'behind', detail });
      throw new Obstructed({ kind: detail.includes('[remote rejected]') ? 'declined' : 'other', detail });
    }
  }
  await repository.inCheckout(['update-ref', refOf(route, route.branch), commit]);
  return said;
}

/** Git LFS uploads from a hook, and hooks are off. */
async function pushLargeFiles(repository: Repository, remote: string, commit: string): Promise<void> {
  const search = ['grep', '--quiet', 'filter=lfs', commit, '--', '*.gitattributes'];
  if ((await repository.inProject(search).catch(answeredNo)) === undefined) return;
  await repository.inProject(['lfs', 'push', remote, commit]);
}

/** Merges a commit into the project's base branch. Doing it again changes nothing. */
export const mergeLocally = (
  repository: Repository,
  route: ShipRoute,
  commit: string,
  message: string,
): Promise<void> => repository.inTurn(() => mergeIntoBase(repository, route, commit, message));

async function mergeIntoBase(repository: Repository, route: ShipRoute, commit: string, message: string): Promise<void> {
  const { base: tip } = await fetchTips(repository, route);
  if (await repository.contains(tip, commit)) return;
  let merged = commit;
  if (!(await repository.contains(commit, tip))) {
    const { tree, conflicts } = await mergeTrees(repository, tip, commit);
    if (conflicts.length > 0) throw new Obstructed({ kind: 'conflict', detail: conflicts.join('\n') });
    const args = ['commit-tree', ...(await signing(repository)), tree, '-p', tip, '-p', commit];
    merged = await repository.inProject(args, { input: message });
  }

  const ref = refOf(route, route.base);
  const folder = await repository.inProject(['for-each-ref', '--format=%(worktreepath)', ref]);
  if (!folder) {
    await repository.inProject(['update-ref', '-m', `merge ${route.branch}`, ref, merged, tip]);
    return;
  }
  // A fast-forward changes nothing at all if it would overwrite a file that is changed, untracked or ignored.
  const forward = ['merge', '--quiet', '--ff-only', '--no-autostash', '--no-overwrite-ignore', '--no-squash', merged];
  await repository.inProject(forward, {}, folder).catch((error: unknown) => {
    const files = error instanceof GitError ? error.message.match(/(?<=^\t).+/gm) : null;
    throw files ? new Obstructed({ kind: 'uncommitted', detail: files.join('\n') }) : error;
  });
}

/** What a checkout has yet to merge. */
export interface IncomingCommits {
  refs: string[];
  /** The files that they change, from the top of the repository. */
  files: string[];
}

/** Brings the far end's commits to the checkout, for an agent to merge. */
export async function bringIn(repository: Repository, route: ShipRoute): Promise<IncomingCommits> {
  const tips = await fetchTips(repository, route);
  const head = await repository.inCheckout(['rev-parse', '--verify', 'HEAD']);
  await repository.importCommit(head);
  const incoming: IncomingCommits = { refs: [], files: [] };
  for (const end of ['branch', 'base'] as const) {
    const tip = tips[end];
    if (!tip || (await repository.contains(head, tip))) continue;
    // A clone's own copy of the base branch stays where it is, since the agent may have committed to it.
    const ref = repository.isClone && !route.remote ? `refs/remotes/project/${route[end]}` : refOf(route, route[end]);
    await repository.exportCommit(tip, ref, head);
    const changed = ['diff', '--name-only', '--no-renames', '--no-relative', '-z', `${head}...${tip}`, '--'];
    incoming.refs.push(ref);
    incoming.files = incoming.files.concat(splitNul(await repository.inProject(changed)));
  }
  return incoming;
}
