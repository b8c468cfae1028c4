import { chmod, mkdir, rename, rm, rmdir, symlink, unlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { inBatches } from './batches.ts';
import { EXECUTABLE, LINK } from './differences.ts';
import { lstatOnDisk, namesOnDisk, onDisk, readable, withParents } from './names.ts';
import type { Edit } from './plan.ts';
import { DRAFT, type Snapshot, type Vault } from './vault.ts';

/** Files whose content is in memory together. */
const AT_ONCE = 50;

/** A snapshot of the project as it will be once the edits are made, and nothing else. */
export async function predict(vault: Vault, now: Snapshot, edits: Edit[]): Promise<string> {
  const ownerOnly = [...now.ownerOnly, ...edits.filter((edit) => edit.ownerOnly).map(({ path }) => path)];
  const snapshot = await vault.amend({ ...now, ownerOnly }, new Map(edits.map(({ path, target }) => [path, target])));
  vault.keep(snapshot);
  return snapshot.id;
}

/** Carries out as many edits as it can, and resolves to the reason for each failure. */
export async function apply(vault: Vault, edits: Edit[]): Promise<string[]> {
  const failures: string[] = [];
  const at = (path: string): string => join(vault.project, path);
  const failed = (path: string) => (error: Error) =>
    failures.push(error.message.replace(DRAFT, () => readable(basename(path))));
  for (const { path } of edits.filter(({ target }) => !target)) {
    await unlink(onDisk(at(path))).catch(failed(path));
    for (const folder of withParents(dirname(path))) await rmdir(onDisk(at(folder))).catch(() => {});
  }
  // After a failed removal, a link may still be in the way of a new file.
  const writes = edits.filter(({ target, current }) => target && (current || !failures.length));
  for (const batch of inBatches(writes, AT_ONCE)) {
    const contents = await vault.objects(batch.flatMap(({ target }) => target?.hash ?? []));
    for (const edit of batch) await put(at(edit.path), edit, contents).catch(failed(edit.path));
  }
  return failures;
}

/** By way of a draft, so that a crash leaves each file either as it was or as it should be. */
async function put(path: string, { target, ownerOnly }: Edit, contents: Map<string, Buffer>): Promise<void> {
  const content = target && contents.get(target.hash);
  if (!content) throw new Error(`ENOENT: not in the snapshot, '${path}'`);
  const [draft, was] = [onDisk(join(dirname(path), DRAFT)), lstatOnDisk(path)];
  if (was?.isDirectory()) await removeEmpty(path);
  await mkdir(onDisk(dirname(path)), { recursive: true });
  await rm(draft, { force: true });
  if (target.mode === LINK) await symlink(content, draft);
  else {
    // Of a file's permissions a snapshot knows little, so one that is still there keeps its own.
    const usual = ownerOnly ? 0o600 : 0o666;
    const access = was?.isFile() ? was.mode & 0o666 : usual;
    const mode = access | (target.mode === EXECUTABLE ? (access & 0o444) >> 2 : 0);
    await writeFile(draft, content, { mode, flag: 'wx' });
    if (was?.isFile()) await chmod(draft, mode);
  }
  await rename(draft, onDisk(path));
}

/** Fails if there is anything in it but folders. */
async function removeEmpty(folder: string): Promise<void> {
  for (const name of namesOnDisk(folder)) {
    const path = join(folder, name);
    if (lstatOnDisk(path)?.isDirectory()) await removeEmpty(path);
  }
  await rmdir(onDisk(folder));
}
