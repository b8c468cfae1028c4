import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { orUndefined } from '../../errors.ts';
import { answeredNo } from '../git.ts';
import type { Repository } from './repository.ts';

const ON_COMMIT = ['pre-commit', 'commit-msg'];
const ON_PUSH = ['pre-push'];

/** The project's hooks that could have stopped this commit or push, if shipping ran hooks. */
export async function skippedHooks(
  repository: Repository,
  will: { commit: boolean; push: boolean },
): Promise<string[]> {
  const ask = async (...args: string[]): Promise<string[]> =>
    (await repository.inProject(args).catch(answeredNo))?.split('\n') ?? [];
  const [paths, [gitDir = ''], settings] = await Promise.all([
    ask('config', '--type=path', '--get-all', 'core.hooksPath'),
    ask('rev-parse', '--git-common-dir'),
    ask('config', '--get-regexp', '^hook\\..*\\.event$'),
  ]);
  // The last path is larkmux's own, which turns hooks off.
  const folder = resolve(repository.places.project.root, paths.at(-2) ?? join(gitDir, 'hooks'));
  return [...(will.commit ? ON_COMMIT : []), ...(will.push ? ON_PUSH : [])].filter(
    (name) => isActive(folder, name) || settings.some((line) => line.endsWith(` ${name}`)),
  );
}

function isActive(folder: string, name: string): boolean {
  const script = orUndefined(() => {
    accessSync(join(folder, name), constants.X_OK);
    return readFileSync(join(folder, name), 'utf8');
  });
  if (script === undefined) return false;
  // Husky installs every hook, and each runs the file of its name in the folder above, if there is one.
  if (folder.endsWith('/.husky/_')) return existsSync(join(folder, '..', name));
  // Shipping does the work of Git LFS's own hook itself.
  return script.split('\n').some((line) => !/^\s*(#|$)|git.lfs/.test(line));
}
