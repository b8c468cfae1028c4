import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { errorCode } from '../errors.ts';

/** Where a path leads once links are followed, even if it or a link's target does not exist yet. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
    const parent = realPath(dirname(path));
    const leaf = join(parent, basename(path));
    const dangling = lstatSync(leaf, { throwIfNoEntry: false })?.isSymbolicLink();
    return dangling ? realPath(resolve(parent, readlinkSync(leaf))) : leaf;
  }
}

/** Whether `path` is `folder` or lies within it, after following links. A path that cannot be followed does not. */
export function isInside(folder: string, path: string): boolean {
  try {
    return join(realPath(path), sep).startsWith(join(realPath(folder), sep));
  } catch {
    return false;
  }
}

export const isSamePath = (a: string, b: string): boolean => isInside(a, b) && isInside(b, a);

/** Whether a repository or a worktree starts here. Codex's sandbox makes an empty `.git`, which git passes over. */
export function isRepository(folder: string): boolean {
  const git = join(folder, '.git');
  return (
    existsSync(join(git, 'HEAD')) || (existsSync(git) && Boolean(statSync(git, { throwIfNoEntry: false })?.isFile()))
  );
}

/** Lends `use` a new folder whose path starts with `prefix`, and removes it afterwards. */
export async function withTemporaryFolder<T>(prefix: string, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(prefix);
  return use(folder).finally(() => rm(folder, { recursive: true, force: true }));
}
