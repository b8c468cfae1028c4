import { accessSync, constants, existsSync, lstatSync, readFileSync, type Stats } from 'node:fs';
import { join, relative } from 'node:path';
import { Readable } from 'node:stream';
import { setImmediate as breathe } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { snapshotWords } from '../../../cards/snapshots.ts';
import { answeredNo, GitError, git } from '../git.ts';
import { realPath } from '../paths.ts';
import { lineage, nulSeparated, type Snapshot, splitNul, type Vault } from './vault.ts';

const MAX_FILE_BYTES = 10 * 2 ** 20;
const MAX_NEW_FILES = 500_000;
const MAX_NEW_GIGABYTES = 4;
const BATCH = 10_000;
const WORTH_PACKING = 1000;
const PACKED_BYTES = 64 * 2 ** 10;
const READ_AT_ONCE = 50;
/** Past this, naming the ignored paths to git costs more than having it list every file. */
const MAX_NAMED = 200;

/** One line of `git status`. `state` compares the work tree with the index: `?` new, `!` ignored, `D` deleted. */
interface Entry {
  state: string;
  path: string;
}

export function look(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function canSave(path: string, stats: Stats): boolean {
  try {
    if (stats.isFile()) accessSync(path, constants.R_OK);
    return stats.isSymbolicLink() || (stats.isFile() && stats.size <= MAX_FILE_BYTES);
  } catch {
    return false;
  }
}

/** Saves the project as it is now. Call it inside `vault.exclusive`. */
export async function take(vault: Vault): Promise<Snapshot> {
  if (!existsSync(vault.project)) throw snapshotWords.refusal((t) => t.gone(vault.project));
  // A file that vanishes while it is being read fails one try, and so does an index cut off by a power failure.
  return save(vault).catch((error) => {
    if (!(error instanceof GitError)) throw error;
    vault.reset();
    return save(vault);
  });
}

async function save(vault: Vault): Promise<Snapshot> {
  const [entries, head, last] = await Promise.all([
    survey(vault),
    askProject(vault, ['rev-parse', '--quiet', '--verify', 'HEAD']),
    vault.latest(),
  ]);
  const { add, drop, ...notes } = await sort(vault, entries, last);
  const staged = add.length + drop.length > 0 || entries.some(({ state }) => state === ' ');
  if (last && !staged && head === last.head && isDeepStrictEqual(notes.leftOut, last.leftOut)) {
    vault.record(last);
    return last;
  }
  if (drop.length) await vault.git(['update-index', '-z', '--force-remove', '--stdin'], nulSeparated(drop));
  // In batches, so that a large first snapshot stays within the time limit and keeps its progress if cut short.
  for (let from = 0; from < add.length; from += BATCH) {
    const paths = add.slice(from, from + BATCH);
    if (paths.length > WORTH_PACKING) await pack(vault, paths);
    await vault.git(['update-index', '-z', '--add', '--remove', '--replace', '--stdin'], nulSeparated(paths));
  }
  const snapshot = await vault.commit({ at: Date.now(), head, ...notes });
  vault.record(snapshot);
  return snapshot;
}

/**
 * Stores small files as one pack, several times sooner than the index would store them one by one. The index then
 * finds their content there, and stores for itself any that has changed meanwhile or was passed over.
 */
async function pack(vault: Vault, paths: string[]): Promise<void> {
  const blob = (path: string): Buffer[] => {
    const file = join(vault.project, path);
    try {
      const stats = lstatSync(file);
      const content = stats.isFile() && stats.size <= PACKED_BYTES && readFileSync(file);
      return content ? [Buffer.from(`blob\ndata ${content.length}\n`), content] : [];
    } catch {
      return [];
    }
  };
  async function* blobs(): AsyncGenerator<Buffer> {
    for (let from = 0; from < paths.length; from += READ_AT_ONCE) {
      yield Buffer.concat(paths.slice(from, from + READ_AT_ONCE).flatMap(blob));
      await breathe();
    }
  }
  const args = ['-c', 'pack.compression=1', 'fast-import', '--quiet', '--depth=0'];
  await vault.git(args, Readable.from(blobs(), { objectMode: false }));
}

/**
 * Git looks at an ignored file, or inside a nested repository, only once the index has a path there. So each nested
 * repository gets a made-up one, and each ignored file that the project's own repository tracks gets made-up content.
 */
async function survey(vault: Vault, entered = new Set<string>()): Promise<Entry[]> {
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignored=matching'];
  const entries = splitNul(await vault.git(status)).map((line) => ({ state: line.charAt(1), path: line.slice(3) }));
  const nested = entries
    .filter(({ state, path }) =>
      state === 'T' ? look(join(vault.project, path))?.isDirectory() : state === '?' && path.endsWith('/'),
    )
    .map(({ path }) => join(path, '.larkmux-placeholder'));
  const unseen = [...nested, ...(await trackedYetIgnored(vault, entries))].filter((path) => !entered.has(path));
  if (!unseen.length) return entries;
  const empty = await vault.save('');
  await vault.git(
    ['update-index', '-z', '--index-info'],
    nulSeparated(unseen.map((path) => `100644 ${empty}\t${path}`)),
  );
  return survey(vault, new Set([...entered, ...unseen]));
}

async function trackedYetIgnored(vault: Vault, entries: Entry[]): Promise<string[]> {
  const ignored = new Set(entries.filter(({ state }) => state === '!').map(({ path }) => path.replace(/\/$/, '')));
  if (ignored.size === 0) return [];
  const named = ignored.size > MAX_NAMED ? [] : [...ignored].map((path) => `:(literal)${path}`);
  // A file monitor is a command of the project's choosing, which reading its index would run.
  const tracked = await askProject(vault, ['-c', 'core.fsmonitor=', 'ls-files', '-z', '--', ...named]);
  return splitNul(tracked ?? '').filter((path) => {
    const stats = lineage(path).some((name) => ignored.has(name)) && look(join(vault.project, path));
    return stats && canSave(join(vault.project, path), stats);
  });
}

/** Asks the project's own repository, if it has one. */
const askProject = ({ config, project }: Vault, args: string[]): Promise<string | undefined> =>
  git(config, args, { cwd: project }).catch(answeredNo);

type Sorted = Pick<Snapshot, 'leftOut' | 'ownerOnly'> & { add: string[]; drop: string[] };

async function sort(vault: Vault, entries: Entry[], last: Snapshot | undefined): Promise<Sorted> {
  const stateFolder = `${relative(vault.project, realPath(vault.config.stateDir))}/`;
  const add: string[] = [];
  const drop: string[] = [];
  const leftOut = new Map<string, string>();
  const ownerOnly = new Set(last?.ownerOnly);
  let bytes = 0;
  for (const [index, { state, path }] of entries.entries()) {
    if (index % 1000 === 999) await breathe();
    if (state === ' ' || path.startsWith(stateFolder)) continue;
    const file = join(vault.project, path);
    const stats = state === 'D' ? undefined : look(file);
    ownerOnly.delete(path);
    if (stats && state !== '!' && canSave(file, stats)) {
      add.push(path);
      if (!(stats.mode & 0o077)) ownerOnly.add(path);
      bytes += stats.size;
      if (add.length > MAX_NEW_FILES || bytes > MAX_NEW_GIGABYTES * 2 ** 30) {
        throw snapshotWords.refusal((t) => t.tooLarge(MAX_NEW_FILES, MAX_NEW_GIGABYTES));
      }
      continue;
    }
    if (state !== '!' && state !== '?') drop.push(path);
    if (state !== 'D') leftOut.set(path, stats?.isFile() ? `${stats.size} ${stats.mtimeMs}` : '');
  }
  return { add, drop, leftOut: Object.fromEntries(leftOut), ownerOnly: [...ownerOnly] };
}
