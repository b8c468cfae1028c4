import { relative } from 'node:path';
import { answeredNo, git } from '../git.ts';
import { isInside, realPath } from '../paths.ts';
import { leavesOut, type Snapshot, splitNul, type Vault } from './vault.ts';

/** What lies between two snapshots, and the absolute paths that the agent's edit tools wrote meanwhile. */
export interface Span {
  before: string;
  after: string;
  written: string[];
}

export interface FileChange {
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  from?: string;
  added: number;
  removed: number;
  binary: boolean;
}

export interface Changes {
  files: FileChange[];
  commits: { hash: string; subject: string }[];
  /** Written or changed, but ignored, huge or outside the project. */
  uncovered: string[];
}

/** A file's content and kind, as git names them. */
export interface Version {
  mode: string;
  hash: string;
}

export interface Difference extends FileChange {
  old?: Version;
  new?: Version;
}

export interface Comparison {
  before: Snapshot;
  after: Snapshot;
  differences: Difference[];
  /** Files that entered or left the snapshots, by a change of size or of `.gitignore`, rather than the project. */
  crossed: string[];
  uncovered: string[];
}

const MAX_COMMITS = 50;
const STATUS: Record<string, FileChange['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

/** A path as snapshots name it, unless it leads out of the project or into a repository's own files. */
export function nameIn(project: string, path: string): string | undefined {
  const name = isInside(project, path) ? relative(project, realPath(path)) : '';
  return name && !/(^|\/)\.git(\/|$)/i.test(name) ? name : undefined;
}

async function differences(vault: Vault, from: string, to: string, renames: boolean): Promise<Difference[]> {
  if (from === to) return [];
  const options = ['-r', '-z', '--raw', '--numstat', renames ? '-M' : '--no-renames'];
  const fields = splitNul(await vault.git(['diff-tree', ...options, from, to])).reverse();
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
    const [added, removed] = next().split('\t');
    if (difference.from) fields.length -= 2;
    return { ...difference, added: Number(added) || 0, removed: Number(removed) || 0, binary: added === '-' };
  });
}

export async function compare(vault: Vault, span: Span): Promise<Comparison> {
  const [before, after] = await Promise.all([vault.read(span.before), vault.read(span.after)]);
  const hidden = (path?: string): boolean => path !== undefined && (leavesOut(before, path) || leavesOut(after, path));
  const crosses = ({ status, path, from = path }: Difference): boolean =>
    (status !== 'modified' && status !== 'deleted' && leavesOut(before, path)) ||
    (status !== 'modified' && status !== 'added' && leavesOut(after, from));
  let all = await differences(vault, before.id, after.id, true);
  if (all.some((one) => one.from && crosses(one))) all = await differences(vault, before.id, after.id, false);
  const covered = all.filter((one) => !crosses(one));
  const named = new Set(covered.map(({ path }) => path));
  const written = span.written.flatMap((path) => {
    const name = nameIn(vault.project, path);
    return name === undefined ? path : hidden(name) && !named.has(name) ? name : [];
  });
  const touched = Object.keys({ ...before.leftOut, ...after.leftOut }).filter(
    (path) => before.leftOut[path] !== after.leftOut[path],
  );
  const uncovered = [...new Set([...written, ...touched])].sort();
  return { before, after, differences: covered, crossed: all.filter(crosses).map(({ path }) => path), uncovered };
}

export async function changes(vault: Vault, span: Span): Promise<Changes> {
  const { before, after, differences, uncovered } = await compare(vault, span);
  const files = differences.map(({ old: _old, new: _new, ...file }) => file);
  return { files, commits: await commits(vault, before, after), uncovered };
}

/** Oldest first. Older commits that a pull or a change of branch brought into view are not this span's. */
export async function commits(vault: Vault, before: Snapshot, after: Snapshot): Promise<Changes['commits']> {
  if (!after.head || after.head === before.head) return [];
  const range = before.head ? `${before.head}..${after.head}` : after.head;
  const options = ['-z', '--reverse', '--no-show-signature', '--format=%h %s', `--max-count=${MAX_COMMITS}`];
  const since = `--since=${new Date(before.at - 1000).toISOString()}`;
  const log = await git(vault.config, ['log', ...options, since, range, '--'], { cwd: vault.project }).catch(
    answeredNo,
  );
  return splitNul(log ?? '').map((line) => ({
    hash: line.slice(0, line.indexOf(' ')),
    subject: line.slice(line.indexOf(' ') + 1),
  }));
}

/** A file that was ignored on either side stays out of the patch: it may well hold secrets. */
export async function patch(vault: Vault, span: Span): Promise<string> {
  const { before, after, crossed } = await compare(vault, span);
  const hiding = (snapshot: Snapshot): string[] =>
    Object.keys(snapshot.leftOut).filter((left) =>
      crossed.some((path) => path === left || (left.endsWith('/') && path.startsWith(left))),
    );
  const excluded = [...hiding(before), ...hiding(after)].map((path) => `:(exclude,literal)${path}`);
  return vault.git(['diff-tree', '-r', '-p', '-M', before.id, after.id, '--', ...excluded]);
}
