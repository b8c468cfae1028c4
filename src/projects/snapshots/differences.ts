import * as z from 'zod';
import { isSecretFile } from '../../secrets/names.ts';
import { decode, readable, splitNul } from './names.ts';

export const FileChange = z.object({
  path: z.string(),
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  from: z.string().optional(),
  added: z.number(),
  removed: z.number(),
  binary: z.boolean(),
});
export type FileChange = z.infer<typeof FileChange>;

/** A file's content and kind, as git names them. */
export interface Version {
  mode: string;
  hash: string;
}

export interface Difference extends FileChange {
  old?: Version;
  new?: Version;
}

/** Git's modes. */
export const PLAIN = '100644';
export const EXECUTABLE = '100755';
export const LINK = '120000';

const STATUS: Record<string, FileChange['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

export const same = (a?: Version, b?: Version): boolean => a?.hash === b?.hash && a?.mode === b?.mode;

export const pathsOf = (files: { path: string }[]): string[] => files.map(({ path }) => path);

export const endsOf = ({ path, from }: FileChange): string[] => (from ? [from, path] : [path]);

/** A line for `update-index --index-info`. With no version it removes the file. `anyHash` gives a hash's length. */
export const indexEntry = (path: string, version: Version | undefined, anyHash: string): string =>
  `${version?.mode ?? 0} ${version?.hash ?? '0'.repeat(anyHash.length)}\t${path}`;

/** A difference as people are shown it. */
export function fileChange({ old: _old, new: _new, ...file }: Difference): FileChange {
  return { ...file, path: readable(file.path), from: file.from && readable(file.from) };
}

/** Takes one diff off the end of the reversed fields of `--raw -z`, with its `--numstat` if `counted`. */
export function differencesIn(fields: string[], counted = false): Difference[] {
  const next = (): string => fields.pop() ?? '';
  const version = (mode = '', hash = ''): Version | undefined => (Number(mode) ? { mode, hash } : undefined);
  const found: Omit<Difference, 'added' | 'removed' | 'binary'>[] = [];
  while (fields.at(-1)?.startsWith(':')) {
    const [oldMode, newMode, oldHash, newHash, letter = ''] = next().slice(1).split(' ');
    const status = STATUS[letter.charAt(0)] ?? 'modified';
    const source = status === 'renamed' ? { from: next() } : {};
    found.push({ ...source, path: next(), status, old: version(oldMode, oldHash), new: version(newMode, newHash) });
  }
  // The line counts follow in the same order; those of a rename are followed by its two paths.
  return found.map((difference) => {
    const [added, removed] = counted ? next().split('\t') : [];
    if (counted && difference.from) fields.length -= 2;
    return { ...difference, added: Number(added) || 0, removed: Number(removed) || 0, binary: added === '-' };
  });
}

/** Makes git list the files and then print the patch, for `patchesIn`. */
export const WITH_PATCHES = ['-z', '--raw', '--numstat', '--patch'];

/** Each file with its own part of the patch, so that any of them can be held back. */
export function patchesIn(output: Buffer): (Difference & { patch: string })[] {
  if (output.length === 0) return [];
  const end = output.indexOf('\0\0') + 1;
  const differences = differencesIn(splitNul(decode(output.subarray(0, end))).reverse(), true);
  const parts: string[] = [];
  for (const part of output.toString('latin1', end + 1).split(/(?<=\n)(?=diff --git )/)) {
    // A file that became a link has two parts under the same heading.
    const heading = part.slice(0, part.indexOf('\n') + 1);
    parts.push(parts.at(-1)?.startsWith(heading) ? parts.pop() + part : part);
  }
  if (parts.length !== differences.length) throw new Error('git printed a patch that does not match its list of files');
  return differences.map((difference, n) => ({
    ...difference,
    patch: Buffer.from(parts[n] ?? '', 'latin1').toString(),
  }));
}

/** The patch of those files that are neither ignored nor look secret, under their old name or their new. */
export function showable(files: (FileChange & { patch: string })[], ignored: Map<string, unknown>): string {
  const shown = files.filter((file) => !endsOf(file).some((path) => ignored.has(path) || isSecretFile(path)));
  return shown
    .map(({ patch }) => patch)
    .join('')
    .replace(/\n$/, '');
}
