import { existsSync } from 'node:fs';
import { cp, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Config } from '../../config.ts';
import { answeredNo, git } from '../git.ts';
import { identityIn, type Setting, type SourceRepository, settingIn, settingsOf } from './source.ts';

/** A person is waiting, and a branch that starts a little behind is no harm. */
const FETCH_MS = 3000;
const SOURCE_REMOTE = 'larkmux-source';

/** These describe where and how the project's own repository is stored. */
const NOT_COPIED =
  /^(core\.(bare|worktree|repositoryformatversion|sparsecheckout.*|splitindex)$|(extensions|include|includeif|submodule|index)\.)/;
const COPIED_FILES = ['hooks', 'info/exclude', 'info/attributes', 'refs/remotes/origin/HEAD'];

export interface CloneTarget {
  root: string;
  /** Outside `root`. It receives the project's history. */
  history: string;
  branch: string;
}

/**
 * Makes a repository like the project's, with its branches, remotes, settings and hooks, and checks out a new branch.
 *
 * A linked worktree would share the project's branches, stash and objects with whatever runs in it. A local clone
 * shares only hard-linked object files, so those are moved out of the clone, to where it can read but not write.
 * They are the clone's own links, so nothing that happens to the project can take them away.
 */
export async function cloneBranch(
  config: Config,
  source: SourceRepository,
  { root, history, branch }: CloneTarget,
): Promise<{ baseCommit: string; upstream?: string }> {
  const gitDir = join(root, '.git');
  const options = ['--quiet', '--bare', '--template=', `--origin=${SOURCE_REMOTE}`];
  const remoteBranches = `--config=remote.${SOURCE_REMOTE}.fetch=+refs/remotes/*:refs/remotes/*`;
  const [own, identity] = await Promise.all([
    settingsOf(config, source.root),
    identityIn(config, source.root),
    git(config, ['clone', ...options, remoteBranches, '--', source.root, gitDir], { cwd: source.root }),
  ]);
  const settings = [...own, ...identity];
  await Promise.all([moveObjects(gitDir, history), copySettings(gitDir, settings), copyFiles(source.gitDir, gitDir)]);

  // Large files come from the project's store, so that they are not downloaded again.
  const quietly = ['-c', 'core.hooksPath=/dev/null', '-c', `lfs.storage=${join(source.gitDir, 'lfs')}`];
  const checkOut = (commit: string): Promise<string> =>
    git(config, [...quietly, 'checkout', '--quiet', '--force', '--no-track', '-B', branch, commit], { cwd: root });
  const [ahead] = await Promise.all([upstreamIfAhead(config, root, source, settings), checkOut(source.commit)]);
  if (ahead) await checkOut(ahead.commit);
  if (ahead) await git(config, ['update-ref', `refs/heads/${source.branch}`, ahead.commit], { cwd: root });
  return { baseCommit: ahead?.commit ?? source.commit, upstream: ahead?.name };
}

async function moveObjects(gitDir: string, history: string): Promise<void> {
  const objects = join(gitDir, 'objects');
  await mkdir(dirname(history), { recursive: true });
  await rename(objects, history);
  await mkdir(join(objects, 'info'), { recursive: true });
  await writeFile(join(objects, 'info', 'alternates'), `${history}\n`);
}

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function asText([name, value]: Setting): string {
  const [section, ...rest] = name.split('.');
  const key = rest.pop();
  return `[${section}${rest.length > 0 ? ` ${quoted(rest.join('.'))}` : ''}]\n\t${key} = ${quoted(value)}\n`;
}

/** Also turns the bare clone into an ordinary one, and leaves it no remote that leads back to the project. */
async function copySettings(gitDir: string, settings: Setting[]): Promise<void> {
  const path = join(gitDir, 'config');
  const sections = (await readFile(path, 'utf8')).split(/^(?=\[)/m);
  const own = sections.filter((section) => !section.startsWith('[remote ')).join('');
  const copied = settings.filter(([name]) => !NOT_COPIED.test(name)).map(asText);
  await writeFile(path, own.replace('bare = true', 'bare = false') + copied.join(''));
}

async function copyFiles(from: string, to: string): Promise<void> {
  await Promise.all(['hooks', 'info'].map((name) => mkdir(join(to, name), { recursive: true })));
  const filter = (path: string): boolean => !path.endsWith('.sample');
  for (const name of COPIED_FILES.filter((name) => existsSync(join(from, name)))) {
    await cp(join(from, name), join(to, name), { recursive: true, filter });
  }
}

/** Fetches into the clone, so that the project is only ever read. */
async function upstreamIfAhead(
  config: Config,
  root: string,
  source: SourceRepository,
  settings: Setting[],
): Promise<{ name: string; commit: string } | undefined> {
  const remote = settingIn(settings, `branch.${source.branch}.remote`);
  const ref = settingIn(settings, `branch.${source.branch}.merge`);
  if (!source.branch || !remote || !ref || remote === '.') return undefined;
  const args = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '--no-auto-gc', '--', remote, ref];
  const fetching = git({ ...config, toolTimeoutMs: FETCH_MS }, args, { cwd: root }).catch(() => undefined);
  // The time limit ends git, but the call lasts for as long as a stuck ssh keeps its output open.
  await Promise.race([fetching, delay(FETCH_MS, undefined, { ref: false })]);

  const ask = (...question: string[]): Promise<string | undefined> =>
    git(config, question, { cwd: root }).catch(answeredNo);
  const upstream = `${source.branch}@{upstream}`;
  const [commit, name] = (await ask('rev-parse', upstream, '--abbrev-ref', upstream))?.split('\n') ?? [];
  if (!commit || !name || commit === source.commit) return undefined;
  return (await ask('merge-base', source.commit, commit)) === source.commit ? { name, commit } : undefined;
}
