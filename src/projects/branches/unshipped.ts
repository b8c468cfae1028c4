import { lstat, readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Config } from '../../config.ts';
import { escapeRegExp } from '../../regexp.ts';
import { CLAWSPEC_FOLDER, isGenerated } from '../generated.ts';
import { git } from '../git.ts';
import { isFolder } from '../projects.ts';
import { SHIPPED_REFS } from '../shipping/credit.ts';
import { findPlaces, Repository } from '../shipping/repository.ts';
import { changedFiles } from '../shipping/work.ts';
import { splitNul } from '../snapshots/names.ts';
import type { Branch } from './record.ts';
import { findSource } from './source.ts';

/** What exists only in a branch's folder. */
export interface Unshipped {
  /** Changed or new and not committed, also if git ignores them. Paths are from the top of the clone. */
  files: string[];
  /** On any of its branches or in its stash, and neither pushed nor in the project. */
  commits: number;
}

export const isNothing = ({ files, commits }: Unshipped): boolean => files.length === 0 && commits === 0;

/** By its own name alone, since an ignored file in a tracked folder called `build` may be somebody's work. */
const isWorthKeeping = (path: string): boolean => !isGenerated(`${basename(path)}/`) && !path.endsWith('.log');

/** What ClawSpec writes about its own progress. The plan of a cancelled change is kept there too, and is work. */
const CLAWSPEC_NOTE = new RegExp(`(^|/)${escapeRegExp(CLAWSPEC_FOLDER)}/(?!archives/[^/]+/change/)`);

const WITHOUT_SIDE_EFFECTS = ['--no-optional-locks', '-c', 'core.fsmonitor=false'];

/** For a project's own folder only: in a branch's, it would run whatever an agent has put in a git setting. */
export async function uncommittedFiles(config: Config, cwd: string): Promise<{ path: string; isNew: boolean }[]> {
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=none'];
  const lines = splitNul(await git(config, [...WITHOUT_SIDE_EFFECTS, ...status, '--', '.'], { cwd }));
  return lines.map((line) => ({ path: line.slice('XY '.length), isNew: line.startsWith('??') }));
}

export async function findUnshipped(config: Config, branch: Branch): Promise<Unshipped> {
  if (!isFolder(branch.root)) return { files: [], commits: 0 };
  const repository = new Repository(config, await findPlaces(config, branch, branch));
  const [uncommitted, ignored, commits] = await Promise.all([
    changedFiles(repository),
    ignoredWork(config, branch),
    countCommits(config, branch),
  ]);
  return { files: [...uncommitted, ...ignored], commits };
}

/** Ignored files that were written after the branch was set up, such as an edited `.env` or a report. */
async function ignoredWork(config: Config, { root, preparedAt }: Branch): Promise<string[]> {
  async function writtenSince(paths: string[]): Promise<string[]> {
    const written: string[] = [];
    for (const path of paths.filter(isWorthKeeping)) {
      const found = await lstat(join(root, path)).catch(() => undefined);
      if (found?.isDirectory()) {
        const inside = (await readdir(join(root, path))).map((name) => join(path, name));
        written.push(...(await writtenSince(inside)));
      } else if (found && found.size > 0 && Math.floor(found.ctimeMs) > preparedAt) written.push(path);
    }
    return written;
  }
  const list = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const ignored = splitNul(await git(config, [...WITHOUT_SIDE_EFFECTS, ...list], { cwd: root }));
  return [...new Set(await writtenSince(ignored))].filter((path) => !CLAWSPEC_NOTE.test(path));
}

async function countCommits(config: Config, { project, root, baseCommit }: Branch): Promise<number> {
  const source = await findSource(config, project);
  const tips = ['rev-parse', '--branches', '--remotes', '--tags'];
  const inProject = source ? (await git(config, tips, { cwd: source.root })).split('\n') : [];
  const shipped = ['--remotes', `--glob=${SHIPPED_REFS}`];
  const count = await git(config, ['rev-list', '--count', '--all', '--stdin', '--not', ...shipped], {
    cwd: root,
    input: [baseCommit, ...inProject].flatMap((commit) => (commit ? `^${commit}\n` : [])).join(''),
    extraEnv: source && { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(`${source.gitDir}/objects`) },
  });
  return Number(count);
}
