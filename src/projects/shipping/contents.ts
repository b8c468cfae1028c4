import * as z from 'zod';
import { isSecretFile } from '../../secrets/names.ts';
import { splitNul } from '../snapshots/names.ts';
import { canReword, findUnpublished } from './credit.ts';
import { findConflicts } from './deliver.ts';
import { skippedHooks } from './hooks.ts';
import type { Repository } from './repository.ts';
import { fetchTips, type ShipRoute } from './route.ts';
import { trialCommit, type Work } from './work.ts';

/** What the work would add to its base branch, as that is at the far end. */
export const Contents = z.object({
  /** The subjects of those already made, oldest first. */
  commits: z.array(z.string()),
  /** The ids of those that were made on a topic's branch and exist nowhere else, parents first. */
  unpublished: z.array(z.string()),
  files: z.array(z.object({ path: z.string(), added: z.number(), removed: z.number() })),
  /** Files in those commits, or in what is left to commit, that look secret or hold a secret. */
  suspects: z.array(z.string()),
  /** The commits whose messages hold a secret that cannot be taken out, each as its short id and subject. */
  suspectCommits: z.array(z.string()).default([]),
  /** Files that the base branch has changed in the same places. */
  conflicts: z.array(z.string()),
  /** The project's git hooks that will not get their say. */
  skippedHooks: z.array(z.string()).default([]),
  /** The far end has all of it on the branch already. */
  isPushed: z.boolean(),
  /** The branch at the far end has commits that this one lacks, so a push would be rejected. */
  isBehind: z.boolean().default(false),
});
export type Contents = z.infer<typeof Contents>;

/** Diffs as stored, whatever programs and prefixes the user has set for reading them. */
const PLAIN = ['--no-ext-diff', '--no-textconv', '--no-renames', '--no-color', '--submodule=short', '--no-relative'];
const LOG = ['-c', 'core.quotePath=false', 'log', '--no-show-signature', ...PLAIN];

export async function findContents(
  repository: Repository,
  route: ShipRoute,
  work: Work,
  holdsSecret: (text: string) => boolean,
): Promise<Contents> {
  const [tips, trial] = await Promise.all([fetchTips(repository, route), trialCommit(repository, work)]);
  const unpushed = [trial, '--not', tips.base, ...(tips.branch ? [tips.branch] : []), '--'];
  const [commits, files, written, patches, messages, conflicts, unpublished, hooks] = await Promise.all([
    repository.inProject([...LOG, '--reverse', '-z', '--format=%s', `${tips.base}..${work.head}`, '--']),
    repository.inProject(['diff', ...PLAIN, '--numstat', '-z', `${tips.base}...${trial}`, '--']),
    // Commit by commit, since a file that one adds and the next deletes is still pushed.
    repository.inProject([...LOG, '-z', '--format=', '--name-only', '--diff-filter=d', ...unpushed]),
    repository.inProject([...LOG, '--format=', '--patch', '--unified=0', '--no-prefix', ...unpushed]),
    repository.inProject([...LOG, '-z', '--format=%H %B', ...unpushed]),
    findConflicts(repository, tips.base, trial),
    findUnpublished(repository, work.head),
    skippedHooks(repository, { commit: work.uncommitted, push: route.remote !== undefined }),
  ]);
  const leakingFiles = additionsIn(patches).flatMap(({ path, text }) => (holdsSecret(text) ? path : []));
  const leakingCommits = splitNul(messages).flatMap((entry) => {
    const [, id = '', message = ''] = /^(\w+) (.*)$/s.exec(entry) ?? [];
    return holdsSecret(message) ? { id, subject: message.split('\n')[0] } : [];
  });
  const reworded = leakingCommits.length > 0 && (await canReword(repository, unpublished)) ? unpublished : [];
  const isPushed = tips.branch !== undefined && (await repository.contains(tips.branch, trial));
  return {
    commits: splitNul(commits),
    unpublished,
    files: splitNul(files).map((line) => {
      const [added, removed, ...path] = line.split('\t');
      return { path: path.join('\t'), added: Number(added) || 0, removed: Number(removed) || 0 };
    }),
    suspects: [...new Set([...splitNul(written).filter(isSecretFile), ...leakingFiles])],
    suspectCommits: leakingCommits.flatMap(({ id, subject }) =>
      reworded.includes(id) ? [] : `${id.slice(0, 7)} ${subject}`,
    ),
    conflicts,
    skippedHooks: hooks,
    isPushed,
    isBehind: tips.branch !== undefined && !isPushed && !(await repository.contains(trial, tips.branch)),
  };
}

function additionsIn(patches: string): { path: string; text: string }[] {
  return patches.split(/^diff --git /m).flatMap((patch) => {
    const [header, ...added] = patch.split('\n').filter((line) => line.startsWith('+'));
    return header
      ? { path: header.slice('+++ '.length).trim(), text: added.map((line) => line.slice(1)).join('\n') }
      : [];
  });
}
