import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Env } from '../../env.ts';
import { userHome } from '../../env.ts';
import { orUndefined } from '../../errors.ts';
import type { Checkout } from '../../projects/checkout.ts';
import { realPath } from '../../projects/paths.ts';
import { lstatOf } from '../../projects/placeholders.ts';
import { contains, RUNS_LATER_NAMES } from '../facts.ts';
import { cachesOf } from './caches.ts';
import { CODEX_RECORDS, credentialFiles, secretVariables } from './credentials.ts';
import { gitFolders, repositoryAround, textOf } from './git-folders.ts';
import { gitVariables } from './git-settings.ts';
import { registriesOf } from './registries.ts';
import { sharedScratch } from './scratch.ts';

/**
 * What a sandboxed command may do, whichever program enforces it. Paths are absolute, with links resolved.
 * Where one lies inside another, the longer one wins. All that is not listed can be read and not written.
 */
export interface Boundary {
  writable: string[];
  /** What runs later, and what belongs to others, inside writable folders. It need not exist yet. */
  readOnly: string[];
  /** Neither read nor written. Each exists. */
  hidden: string[];
  /** Where credentials may yet be saved, for a sandbox that outlasts a turn. */
  hiddenIfMade: string[];
  /** Those of both that a mount would not keep hidden if they were replaced or made. See `lock.ts`. */
  locked: string[];
  /** Folders inside hidden ones that can be read after all. */
  readable: string[];
  hiddenVariables: string[];
  /** To be set for every command: where caches are, and the harmless settings of files that are hidden. */
  variables: Env;
  /** As `host:port`. The user has set these up, so they are open even at a local address. */
  registries: string[];
  /** The names of all open hosts: the registries', and those that people have allowed. */
  hosts: string[];
}

export interface Surroundings {
  /** The environment that commands would get without a sandbox. */
  env: Env;
  /** Where larkmux keeps projects. */
  workspace: string;
  /** larkmux's own files and folders. */
  privatePaths: string[];
  readable: string[];
  allowedHosts: string[];
}

/** Inside a git folder: its programs and settings, and those of its submodules. */
export const GIT_RUNS_LATER = ['hooks', 'config', 'config.worktree', 'modules'];

/** Reads the disk afresh, and makes the folders for caches and temporary files if they are missing. */
export function boundaryOf({ folder, project, branch }: Checkout, around: Surroundings): Boundary {
  const { env, workspace } = around;
  const home = userHome(env);
  // A branch has a whole clone to itself, even if its project is only one folder of that.
  const top = (branch && repositoryAround(folder)) || folder;
  const git = gitFolders(top);
  const temporary = resolved(['/tmp', env.TMPDIR ?? '/tmp']);
  const caches = cachesOf(project.path, home, env);
  const writable = resolved([top, folder, ...git, ...temporary, caches.folder]).filter(existsSync);
  const original = (branch && repositoryAround(project.path)) || project.path;
  const neighbours = resolved([home, workspace, original]).filter((path) => !writable.includes(path));
  const runsLater = [
    ...RUNS_LATER_NAMES.flatMap((name) => [join(folder, name), join(top, name)]),
    ...git.flatMap((path) => GIT_RUNS_LATER.map((name) => join(path, name))),
    ...git.flatMap((path) => hookFolders(path, top, home)),
    // In a linked worktree, these files say where the repository is.
    ...(git.length > 1 ? [join(top, '.git'), join(git[0] ?? top, 'commondir')] : []),
  ];
  const secrets = [...around.privatePaths, ...sharedScratch(env), ...credentialFiles({ home, env, workspace, folder })];
  const present = resolved(secrets).filter(existsSync);
  const hidden = present.filter((path) => !present.some((other) => other !== path && contains(other, path)));
  const hiddenIfMade = resolved(secrets).filter((path) => !existsSync(path) && !writable.includes(dirname(path)));
  const replaceable = [...hidden.filter((path) => !lstatOf(path)?.isDirectory()), ...hiddenIfMade];
  const { addresses, variables } = registriesOf(home, env);
  return {
    writable,
    readOnly: resolved([...neighbours, ...runsLater]).filter((path) => writable.some((open) => contains(open, path))),
    hidden,
    hiddenIfMade,
    locked: replaceable.filter((path) => !writable.some((open) => contains(open, path))),
    readable: resolved(around.readable),
    hiddenVariables: secretVariables(env),
    variables: {
      ...variables,
      ...caches.variables,
      // Or the lock would complain, before every command, of a locale that is not installed.
      PERL_BADLANG: '0',
      ...gitVariables({ project, branch }, env, hidden.includes(realPathOrSame(join(home, '.gitconfig')))),
    },
    registries: addresses,
    hosts: [...new Set([...addresses.map((address) => address.replace(/:\d+$/, '')), ...around.allowedHosts])],
  };
}

export type Concealed = Pick<Boundary, 'hidden' | 'readable'>;

export const isHidden = ({ hidden, readable }: Concealed, path: string): boolean =>
  hidden.some((secret) => contains(secret, path) || (CODEX_RECORDS.test(path) && dirname(secret) === dirname(path))) &&
  !readable.some((open) => contains(open, path));

/** Whether reading `path`, or searching all that is under it, could show something hidden. */
export function revealsHidden({ hidden, readable }: Concealed, path: string): boolean {
  if (readable.some((open) => contains(open, path))) return false;
  // The environments of other processes are in /proc.
  return [...hidden, '/proc', '/dev'].some((secret) => contains(secret, path) || contains(path, secret));
}

/** Where a repository's settings have moved its hooks to. */
function hookFolders(git: string, top: string, home: string): string[] {
  const paths = [...textOf(join(git, 'config')).matchAll(/^\s*hookspath\s*=\s*"?([^"\n]+)/gim)];
  return paths.map(([, path = '']) => resolve(top, path.trim().replace(/^~/, home))).filter((path) => path !== top);
}

const resolved = (paths: string[]): string[] => [...new Set(paths.map(realPathOrSame))];

export function realPathOrSame(path: string): string {
  return orUndefined(() => realPath(path)) ?? path;
}
