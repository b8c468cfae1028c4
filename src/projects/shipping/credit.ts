import type { Repository } from './repository.ts';
import { signing } from './work.ts';

const TRAILERS = /\n\n[\w-]+: .*(\n[\w-]+: .*)*$/;
/** A signature would not survive a change of the message, and nor would text that is not UTF-8. */
const MUST_STAY = /^(gpgsig|gpgsig-sha256|mergetag|encoding) |\uFFFD/m;

/** Adds lines to a commit message's trailers, so that those it has, such as `Co-authored-by`, remain trailers. */
export function withTrailers(message: string, lines: string[]): string {
  const text = message.trimEnd();
  const missing = lines.filter((line) => !text.split('\n').includes(line));
  return missing.length === 0 ? message : `${text}${TRAILERS.test(text) ? '\n' : '\n\n'}${missing.join('\n')}\n`;
}

/** The commits that were made on a topic's branch and that neither the project nor a remote has, parents first. */
export async function findUnpublished(repository: Repository, head: string): Promise<string[]> {
  if (!repository.isClone) return [];
  const listing = ['--reverse', '--first-parent', head, '--not'];
  const idsIn = (output: string): string[] => output.match(/\w+/g) ?? [];
  const notInProject = idsIn(await repository.inProject(['rev-list', ...listing, '--all', '--']));
  if (notInProject.length === 0) return [];
  // The agent may have fetched or pushed what the project has not heard of.
  const notOnRemote = new Set(idsIn(await repository.inCheckout(['rev-list', ...listing, '--remotes', '--'])));
  return notInProject.filter((commit) => notOnRemote.has(commit));
}

/** Whether `reword` can copy all of these faithfully. */
export async function canReword(repository: Repository, commits: string[]): Promise<boolean> {
  for (const commit of commits) if (MUST_STAY.test(await storedAs(repository, commit))) return false;
  return true;
}

const storedAs = (repository: Repository, commit: string): Promise<string> =>
  repository.onFiles(['cat-file', 'commit', commit]);

/**
 * Copies `commits`, which are given parents first, with their messages changed and all else the same.
 * The copies are signed if the user's commits are, which could not be done in the sandbox.
 * Resolves to the copy of `head`, or to `head` itself if one of them cannot be copied faithfully. Moves no branch.
 */
export async function reword(
  repository: Repository,
  head: string,
  commits: string[],
  change: (message: string) => string,
): Promise<string> {
  const sign = await signing(repository);
  const copies = new Map<string, string>();
  for (const commit of commits) {
    const stored = await storedAs(repository, commit);
    if (MUST_STAY.test(stored)) return head;
    const [header = '', ...paragraphs] = `${stored}\n`.split('\n\n');
    const parents = (header.match(/(?<=^parent )\w+/gm) ?? []).flatMap((id) => ['-p', copies.get(id) ?? id]);
    const input = change(paragraphs.join('\n\n'));
    const extraEnv = { ...identity(header, 'author'), ...identity(header, 'committer') };
    const args = ['commit-tree', ...sign, `${commit}^{tree}`, ...parents];
    copies.set(commit, await repository.onFiles(args, { input, extraEnv }));
  }
  return copies.get(head) ?? head;
}

/** Holds, in a topic's clone, the commits whose reworded copies have been shipped. */
export const SHIPPED_REFS = 'refs/shipped';

/** Another branch or a tag of the agent's may still hold the originals, which are no longer work to keep. */
export async function noteShipped(repository: Repository, original: string): Promise<void> {
  if (repository.isClone) await repository.inCheckout(['update-ref', `${SHIPPED_REFS}/${original}`, original]);
}

/** The variables that give a new commit the same person and time as a stored one has. */
function identity(header: string, role: 'author' | 'committer'): Record<string, string> {
  const [, name = '', email = '', time = ''] = new RegExp(`^${role} (.*) <(.*)> (.*)$`, 'm').exec(header) ?? [];
  const prefix = `GIT_${role.toUpperCase()}`;
  return { [`${prefix}_NAME`]: name, [`${prefix}_EMAIL`]: email, [`${prefix}_DATE`]: `@${time}` };
}
