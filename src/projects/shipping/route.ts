import * as z from 'zod';
import { shipWords } from '../../../cards/ship/words.ts';
import type { Config } from '../../config.ts';
import type { Branch } from '../branches/record.ts';
import { remoteIn, settingIn, settingsOf } from '../branches/source.ts';
import { Hosted, parseRemote } from '../forges/hosted.ts';
import { ForgeLogin, findLogin } from '../forges/index.ts';
import { answeredNo, BASE_NAMES, GitError } from '../git.ts';
import { SHIPPED_REFS } from './credit.ts';
import { type Places, Repository } from './repository.ts';

/** Where a checkout's work goes. */
export const ShipRoute = z.object({
  branch: z.string(),
  base: z.string(),
  /** Without one, the branch is merged in the project's own repository. */
  remote: z.object({ name: z.string(), hosted: Hosted.optional(), login: ForgeLogin.optional() }).optional(),
});
export type ShipRoute = z.infer<typeof ShipRoute>;

/** The commits at the far end of a route: on its remote, or without one in the project's own repository. */
export interface Tips {
  base: string;
  /** Absent until the branch has been pushed. */
  branch?: string;
}

/** The checkout is on a branch that is never pushed, or on none. */
export class OnBaseBranch extends Error {
  constructor(readonly branch?: string) {
    super(`not shipping from ${branch ?? 'a detached HEAD'}`);
  }
}

export const currentBranch = async (repository: Repository): Promise<string | undefined> =>
  (await repository.inCheckout(['symbolic-ref', '--quiet', 'HEAD']).catch(answeredNo))?.replace('refs/heads/', '');

/** The git setting that holds the base of a branch that `/ship` has made in the project's own folder. */
const baseSetting = (branch: string): string => `branch.${branch}.larkmux-base`;

/** Puts the project's own folder on a new branch, as `git switch -c` does, and notes the one that it leaves as its base. */
export async function branchOff(repository: Repository, branch: string): Promise<void> {
  const base = await currentBranch(repository);
  const ref = `refs/heads/${branch}`;
  if (base) await repository.inProject(['config', baseSetting(branch), base]);
  await repository.inCheckout(['update-ref', ref, 'HEAD']);
  await repository.inCheckout(['symbolic-ref', '-m', 'checkout: /ship', 'HEAD', ref]);
}

/** Which of these branches a remote has, or without one the project, and which is the remote's default. */
async function listBranches(
  repository: Repository,
  remote: string | undefined,
  names: string[],
): Promise<{ tips: Map<string, string>; defaultBranch?: string }> {
  const refs = ['HEAD', ...names.map((name) => `refs/heads/${name}`)];
  const listed = await repository.inProject(['ls-remote', '--symref', '--', remote ?? '.', ...refs]).catch((error) => {
    throw error instanceof GitError ? shipWords.refusal((t) => t.unreachable(remote ?? '.', error.message)) : error;
  });
  const tips = new Map(
    [...listed.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, tip = '', name = '']) => [name, tip]),
  );
  const defaultBranch = remote && /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1];
  return { tips, defaultBranch };
}

/** What is shipped is the commit that the folder is at. An agent may have switched away, and left work on the branch. */
async function requireWholeBranch(repository: Repository, { name, baseCommit }: Branch): Promise<void> {
  const known = ['HEAD', baseCommit, '--remotes', `--glob=${SHIPPED_REFS}`];
  const listing = ['--max-count=1', '--ignore-missing', `refs/heads/${name}`, '--not', ...known, '--'];
  if (await repository.inCheckout(['rev-list', ...listing])) throw shipWords.refusal((t) => t.leftBranch(name));
}

/** Reads only the project's settings. Throws `OnBaseBranch` where there is no branch of work to ship. */
export async function findRoute(config: Config, places: Places, own?: Branch): Promise<ShipRoute> {
  const repository = new Repository(config, places);
  const branch = own?.name ?? (await currentBranch(repository));
  if (!branch || BASE_NAMES.includes(branch)) throw new OnBaseBranch(branch);
  if (own) await requireWholeBranch(repository, own);
  const settings = await settingsOf(config, places.project.root);
  const wanted = own ? own.base : settingIn(settings, baseSetting(branch));
  const remote = remoteIn(settings, wanted ?? branch);
  const { tips, defaultBranch } = await listBranches(repository, remote?.name, [wanted ?? branch, ...BASE_NAMES]);
  if (branch === defaultBranch) throw new OnBaseBranch(branch);
  const base = (wanted && tips.has(wanted) ? wanted : defaultBranch) ?? BASE_NAMES.find((name) => tips.has(name));
  if (!base && !remote && !own) throw new OnBaseBranch(branch);
  if (!base) throw shipWords.refusal((t) => t.noBase(wanted ?? 'main', remote?.name));
  if (!remote) return { branch, base };

  // An address may be a shorthand that `insteadOf` expands, or the real one that it sends to a mirror.
  const expanded = await repository.inProject(['remote', 'get-url', '--', remote.name]);
  const hosted = parseRemote(expanded) ?? parseRemote(remote.url);
  return { branch, base, remote: { name: remote.name, hosted, login: hosted && (await findLogin(config, hosted)) } };
}

/** The ref under which git keeps a branch of the far end. */
export const refOf = ({ remote }: ShipRoute, branch: string): string =>
  remote ? `refs/remotes/${remote.name}/${branch}` : `refs/heads/${branch}`;

/** Looks at the far end now, and fetches what the project lacks of it. */
export async function fetchTips(repository: Repository, route: ShipRoute): Promise<Tips> {
  const { branch, base, remote } = route;
  const { tips } = await listBranches(repository, remote?.name, remote ? [base, branch] : [base]);
  const baseTip = tips.get(base);
  if (!baseTip) throw shipWords.refusal((t) => t.noBase(base, remote?.name));
  if (remote) await repository.inTurn(() => fetchMoved(repository, route, remote.name, tips));
  return { base: baseTip, branch: tips.get(branch) };
}

/** A fetch costs a connection to the remote even when there is nothing new, which is the usual case. */
async function fetchMoved(
  repository: Repository,
  route: ShipRoute,
  remote: string,
  tips: Map<string, string>,
): Promise<void> {
  const refs = [...tips.keys()].map((name) => refOf(route, name));
  const listing = await repository.inProject(['for-each-ref', '--format=%(objectname) %(refname)', ...refs]);
  const known = listing.split('\n');
  const moved = [...tips].filter(([name, tip]) => !known.includes(`${tip} ${refOf(route, name)}`));
  const wanted = moved.map(([name]) => `+refs/heads/${name}:${refOf(route, name)}`);
  if (wanted.length > 0) await repository.fetch(remote, wanted);
}
