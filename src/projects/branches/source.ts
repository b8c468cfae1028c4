import { resolve } from 'node:path';
import type { Config } from '../../config.ts';
import { answeredNo, git } from '../git.ts';
import { isFolder, type Project } from '../projects.ts';
import { splitNul } from '../snapshots/names.ts';

/** A project's repository, as it is now. */
export interface SourceRepository {
  root: string;
  /** The git folder that holds its objects and settings. */
  gitDir: string;
  /** The project's folder within `root`, with a final slash, or empty. */
  prefix: string;
  commit: string;
  /** Absent if HEAD is detached. */
  branch?: string;
}

export type Setting = [name: string, value: string];

export interface Remote {
  name: string;
  url: string;
}

/** Undefined unless the project's folder is in a commit of a git repository. */
export async function findSource(config: Config, project: Project): Promise<SourceRepository | undefined> {
  if (!isFolder(project.path)) return undefined;
  const places = ['--show-toplevel', '--git-common-dir', '--show-prefix'];
  const args = ['rev-parse', ...places, 'HEAD', 'HEAD:./', '--symbolic-full-name', 'HEAD'];
  const answer = await git(config, args, { cwd: project.path }).catch(answeredNo);
  if (!answer) return undefined;
  const [root = '', gitDir = '', prefix = '', commit = '', , ref = ''] = answer.split('\n');
  return { root, gitDir: resolve(project.path, gitDir), prefix, commit, branch: /^refs\/heads\/(.+)/.exec(ref)?.[1] };
}

/** The output of `git config -z`. A name with no value is true. */
const parseSettings = (listed: string): Setting[] =>
  splitNul(listed).map((entry) => {
    const [name = '', ...lines] = entry.split('\n');
    return [name, lines.length > 0 ? lines.join('\n') : 'true'];
  });

/** A repository's own settings, in order. A remote given as a relative path is made to work from anywhere. */
export async function settingsOf(config: Config, root: string): Promise<Setting[]> {
  const listed = await git(config, ['config', '--local', '--includes', '--list', '-z'], { cwd: root });
  return parseSettings(listed).map(([name, value]) => {
    const isRelativeRemote = /^remote\..+\.(push)?url$/.test(name) && /^\.\.?\//.test(value);
    return [name, isRelativeRemote ? resolve(root, value) : value];
  });
}

/** Who commits in a repository. The user's settings may choose that by its folder, with `includeIf`. */
export async function identityIn(config: Config, root: string): Promise<Setting[]> {
  const args = ['config', '-z', '--get-regexp', '^user\\.(name|email)$'];
  return parseSettings((await git(config, args, { cwd: root }).catch(answeredNo)) ?? '');
}

export const settingIn = (settings: Setting[], name: string): string | undefined =>
  settings.findLast(([other]) => other === name)?.[1];

/** The remote that `base` follows, or else `origin`, or else the first. */
export function remoteIn(settings: Setting[], base: string | undefined): Remote | undefined {
  const remotes = settings.flatMap(([key, url]) => {
    const name = /^remote\.(.+)\.url$/.exec(key)?.[1];
    return name ? [{ name, url }] : [];
  });
  const named = (name: string | undefined): Remote | undefined => remotes.find((remote) => remote.name === name);
  return named(base && settingIn(settings, `branch.${base}.remote`)) ?? named('origin') ?? remotes[0];
}
