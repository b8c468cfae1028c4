import { dirname, join, resolve } from 'node:path';
import type { Config } from '../../config.ts';
import { splitNul } from './names.ts';
import type { GitAnswer } from './remembered.ts';

/** Where the user's own git keeps what it knows about a project. */
export interface Layout {
  /** The top of the repository, or without one the project. */
  top: string;
  index: string;
  objects: string;
  /** The files of ignore rules that are not in the work tree. */
  ruleFiles: string[];
  /** The files that all this follows from. */
  settings: string[];
}

const IN_REPOSITORY = ['index', 'objects', 'info/exclude', 'HEAD', 'config', 'config.worktree'];

const withFoldersAbove = (path: string): string[] =>
  path === dirname(path) ? [path] : [path, ...withFoldersAbove(dirname(path))];

/** `ask` runs that git in the project. */
export async function findLayout(
  project: string,
  config: Config,
  ask: (args: string[]) => Promise<string | undefined>,
): Promise<GitAnswer<Layout>> {
  const [repository, chosen, listing] = await Promise.all([
    ask(['rev-parse', '--show-toplevel', ...IN_REPOSITORY.flatMap((name) => ['--git-path', name])]),
    ask(['config', '--path', 'core.excludesFile']),
    ask(['config', '--list', '--show-origin', '-z']),
  ]);
  const [top = project, ...paths] = repository?.split('\n') ?? [];
  const [index = '', objects = '', exclude = '', ...ownSettings] = IN_REPOSITORY.map((name, n) =>
    resolve(project, paths[n] ?? `.git/${name}`),
  );
  const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, HOME = '/' } = config.childEnv;
  const usersFolder = join(XDG_CONFIG_HOME || join(HOME, '.config'), 'git');
  const usersRules = chosen ?? join(usersFolder, 'ignore');
  const settings = [
    ...withFoldersAbove(project).flatMap((folder) => [join(folder, '.git'), join(folder, '.git/HEAD')]),
    ...ownSettings,
    GIT_CONFIG_SYSTEM ?? '/etc/gitconfig',
    GIT_CONFIG_GLOBAL ?? join(HOME, '.gitconfig'),
    join(usersFolder, 'config'),
    ...filesIn(listing ?? '', top, HOME),
  ];
  const ruleFiles = [exclude, resolve(top, usersRules), resolve(project, usersRules)];
  const files = [...new Set(settings)];
  return { value: { top, index, objects, ruleFiles, settings: files }, files };
}

/** The files that a listing of settings came from, and those that they include, which may be empty or missing. */
function filesIn(listing: string, top: string, home: string): string[] {
  const fields = splitNul(listing);
  return fields.flatMap((origin, n) => {
    if (n % 2 || !origin.startsWith('file:')) return [];
    const file = resolve(top, origin.slice('file:'.length));
    const included = /^include(?:if\..*)?\.path\n(.*)/.exec(fields[n + 1] ?? '')?.[1];
    return included ? [file, resolve(dirname(file), included.replace(/^~\//, `${home}/`))] : file;
  });
}
