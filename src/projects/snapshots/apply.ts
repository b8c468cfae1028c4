import { chmod, rmdir, unlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Edit } from './plan.ts';
import { look } from './take.ts';
import { lineage, nulSeparated, type Vault } from './vault.ts';

const INDEX = 'restore-index';

/** Carries out as many edits as it can, and resolves to the reason for each failure. */
export async function apply(vault: Vault, edits: Edit[]): Promise<string[]> {
  const failures: string[] = [];
  const failed = (error: Error): void => void failures.push(error.message);
  const at = (path: string): string => join(vault.project, path);
  for (const { path } of edits.filter(({ target }) => !target)) {
    await unlink(at(path)).catch(failed);
    for (const folder of lineage(dirname(path))) await rmdir(at(folder)).catch(() => {});
  }
  // Git would clear whatever is still in the way of a file, and after a failed removal something may be.
  const writes = edits.filter(({ target, current }) => target && (current || !failures.length));
  if (!writes.length) return failures;
  const earlier = writes.map(({ path, current }) => (current ? look(at(path)) : undefined));
  const entries = writes.map(({ path, target }) => `${target?.mode} ${target?.hash}\t${path}`);
  vault.discard(INDEX, `${INDEX}.lock`);
  await vault.git(['update-index', '-z', '--index-info'], nulSeparated(entries), INDEX);
  await vault.git(['checkout-index', '--all', '--force'], '', INDEX).catch(failed);
  // Git makes each file anew with the default permissions: give back the ones it had.
  for (const [index, { path, ownerOnly }] of writes.entries()) {
    const [was, is] = [earlier[index], look(at(path))];
    if (!is?.isFile()) continue;
    const access = was?.isFile() ? was.mode & 0o666 : is.mode & (ownerOnly ? 0o600 : 0o666);
    const mode = access | (is.mode & 0o100 ? (access & 0o444) >> 2 : 0);
    if (mode !== (is.mode & 0o777)) await chmod(at(path), mode).catch(failed);
  }
  return failures;
}
