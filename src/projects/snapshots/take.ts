import { existsSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { Readable } from 'node:stream';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { snapshotWords } from '../../../cards/snapshots.ts';
import { orUndefined } from '../../errors.ts';
import { GitError } from '../git.ts';
import { holdsOnlyPlaceholders, isPlaceholder, PLACEHOLDER_FOLDERS } from '../placeholders.ts';
import { inBatches } from './batches.ts';
import { position } from './branches.ts';
import { ignoredNow } from './ignored.ts';
import {
  canSave,
  contentOnDisk,
  lstatOnDisk,
  namesOnDisk,
  narrowedTo,
  nulSeparated,
  splitNul,
  stampOf,
  withParents,
} from './names.ts';
import type { GitAnswer } from './remembered.ts';
import { mayBeIgnored } from './rule-files.ts';
import { seed } from './seed.ts';
import { IGNORED, type Snapshot, type Vault } from './vault.ts';

const MAX_NEW_FILES = 500_000;
const MAX_NEW_GIGABYTES = 4;
const BATCH = 10_000;
const WORTH_PACKING = 1000;
const PACKED_BYTES = 64 * 2 ** 10;
const READ_AT_ONCE = 50;
/** How many entries of ignored folders are looked at for each snapshot: a few milliseconds' worth. */
const MAX_UNSAVED = 1000;
/** A file's times come from a clock that can be this far behind. */
const TICK_MS = 10;

/** One line of `git status`. `state` compares the work tree with the index: `?` new, `!` ignored, `D` deleted. */
interface StatusLine {
  state: string;
  path: string;
}

/** Saves the project as it is now. Call it inside `vault.exclusive`. */
export async function take(vault: Vault): Promise<Snapshot> {
  if (!existsSync(vault.project)) throw snapshotWords.refusal((t) => t.gone(vault.project));
  await seed(vault);
  // A file that vanishes while it is being read fails one try, and so does an index cut off by a power failure.
  return save(vault).catch((error) => {
    if (!(error instanceof GitError)) throw error;
    vault.reset();
    return save(vault);
  });
}

async function save(vault: Vault): Promise<Snapshot> {
  const [at, last] = [Date.now(), await vault.latest()];
  const [entries, place] = await Promise.all([
    survey(vault).then((all) => markIgnored(vault, withoutPlaceholders(vault, all))),
    position(vault, last),
  ]);
  const { add, drop, ...sorted } = await sortOut(vault, entries, last);
  const notes = { ...place, ...sorted, unsaved: unsavedIn(vault.project, Object.keys(sorted.leftOut)) };
  vault.prints.take({ ...notes.leftOut, ...notes.unsaved });
  const staged = add.length + drop.length > 0 || entries.some(({ state }) => state === ' ');
  const noted = ['head', 'branch', 'leftOut', 'unsaved'] as const;
  vault.lookedAt = at;
  if (last && !staged && noted.every((key) => isDeepStrictEqual(notes[key], last[key]))) {
    vault.record(last);
    return last;
  }
  await vault.unstage(drop);
  // In batches, so that a large first snapshot stays within the time limit and keeps its progress if cut short.
  for (const paths of inBatches(add, BATCH)) {
    if (paths.length > WORTH_PACKING) await pack(vault, paths);
    await vault.git(['update-index', '-z', '--add', '--remove', '--replace', '--stdin'], nulSeparated(paths));
  }
  const snapshot = await vault.commit({ at, ...notes });
  vault.record(snapshot);
  return snapshot;
}

/**
 * Stores small files as one pack, several times sooner than the index would store them one by one. The index then
 * finds their content there, and stores for itself any that has changed meanwhile or was passed over.
 */
async function pack(vault: Vault, paths: string[]): Promise<void> {
  const blob = (path: string): Buffer[] => {
    const content = contentOnDisk(join(vault.project, path), PACKED_BYTES);
    return content ? [Buffer.from(`blob\ndata ${content.length}\n`), content] : [];
  };
  async function* blobs(): AsyncGenerator<Buffer> {
    for (const batch of inBatches(paths, READ_AT_ONCE)) {
      yield Buffer.concat(batch.flatMap(blob));
      await yieldToOthers();
    }
  }
  const args = ['-c', 'pack.compression=1', 'fast-import', '--quiet', '--depth=0'];
  await vault.git(args, Readable.from(blobs(), { objectMode: false }));
}

/**
 * Git looks at an ignored file, or inside a nested repository, only once the index has a path there. So each nested
 * repository gets a made-up one, and each ignored file that the project's own repository tracks gets made-up content.
 */
async function survey(vault: Vault, entered = new Set<string>()): Promise<StatusLine[]> {
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignored=matching'];
  const entries = splitNul(await vault.git(status)).map((line) => ({ state: line.charAt(1), path: line.slice(3) }));
  const nested = entries
    .filter(({ state, path }) =>
      state === 'T' ? lstatOnDisk(join(vault.project, path))?.isDirectory() : state === '?' && path.endsWith('/'),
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

function withoutPlaceholders({ project }: Vault, entries: StatusLine[]): StatusLine[] {
  const isOne = (path: string): boolean =>
    PLACEHOLDER_FOLDERS.includes(path.slice(0, -1))
      ? holdsOnlyPlaceholders(join(project, path))
      : isPlaceholder(join(project, path));
  return entries.flatMap((entry) => {
    if (!isOne(entry.path)) return entry;
    // It may stand where a saved file has been deleted.
    return '?!'.includes(entry.state) ? [] : { ...entry, state: 'D' };
  });
}

async function trackedYetIgnored(vault: Vault, entries: StatusLine[]): Promise<string[]> {
  const ignored = new Set(entries.filter(({ state }) => state === '!').map(({ path }) => path.replace(/\/$/, '')));
  if (ignored.size === 0) return [];
  const ask = async (): Promise<GitAnswer<string[]>> => {
    const { index, settings } = await vault.layout();
    const listed = splitNul((await vault.askProject(['ls-files', '-z', '--', ...narrowedTo([...ignored])])) ?? '');
    const value = listed.filter((path) => withParents(path).some((name) => ignored.has(name)));
    return { value, files: [index, ...settings] };
  };
  return (await vault.tracked.get(ask, [...ignored].join('\0'))).filter((path) => {
    const stats = lstatOnDisk(join(vault.project, path));
    return stats && canSave(join(vault.project, path), stats);
  });
}

/** The vault reads only the rules inside the project, so the user's own git is asked about each new file. */
async function markIgnored(vault: Vault, entries: StatusLine[]): Promise<StatusLine[]> {
  const fresh = entries.filter(({ state }) => state === '?').map(({ path }) => path);
  if (fresh.length === 0 || !(await mayBeIgnored(vault, fresh))) return entries;
  const ignored = await ignoredNow(vault, fresh);
  if (ignored.size === 0) return entries;
  // A folder is left out as a whole unless it holds a file that is saved.
  const saved = splitNul(await vault.git(['ls-files', '-z', '--', ...narrowedTo([...new Set(ignored.values())])]));
  const mixed = new Set([...saved, ...fresh.filter((path) => !ignored.has(path))].flatMap(withParents));
  const leftOut = new Set(
    [...ignored].map(([path, outermost]) => (mixed.has(outermost.slice(0, -1)) ? path : outermost)),
  );
  return [...entries.filter(({ path }) => !ignored.has(path)), ...[...leftOut].map((path) => ({ state: '!', path }))];
}

/** The files in the ignored folders, shallowest first. Those of dependencies and caches are of no interest. */
function unsavedIn(project: string, leftOut: string[]): Record<string, string> {
  const stamps = new Map<string, string>();
  const folders = leftOut.filter((path) => path.endsWith('/'));
  let budget = MAX_UNSAVED;
  for (const folder of folders) {
    if (budget === 0) break;
    if (IGNORED.includes(`${basename(folder)}/`) || IGNORED.includes(`/${folder}`)) continue;
    for (const name of namesIn(join(project, folder)).slice(0, budget)) {
      const stats = lstatOnDisk(join(project, folder, name));
      if (stats?.isDirectory() && name !== '.git') folders.push(`${folder}${name}/`);
      if (stats?.isFile()) stamps.set(folder + name, stampOf(stats));
      budget--;
    }
  }
  return Object.fromEntries(stamps);
}

/** A folder's own size grows with its entries, and one with very many takes too long to list. */
function namesIn(folder: string): string[] {
  const isVast = (lstatOnDisk(folder)?.size ?? 0) > 64 * MAX_UNSAVED;
  return isVast ? [] : (orUndefined(() => namesOnDisk(folder)) ?? []);
}

/** A file that is new here, or has new content, yet is older than the last look, was somewhere else then. */
function wasElsewhere({ birthtimeMs, mtimeMs }: Stats, isNew: boolean, lookedAt: number): boolean {
  return (isNew ? birthtimeMs || mtimeMs : Math.max(birthtimeMs, mtimeMs)) < lookedAt - TICK_MS;
}

/** Claude Code keeps this file while it has a wake-up pending. */
const WAKE_UP_LOCK = '.claude/scheduled_tasks.lock';

type Sorted = Pick<Snapshot, 'leftOut' | 'ownerOnly' | 'movedIn'> & { add: string[]; drop: string[] };

/** Which files to save, which to drop from the index, and what to note about the rest. */
async function sortOut(vault: Vault, entries: StatusLine[], last: Snapshot | undefined): Promise<Sorted> {
  const add: string[] = [];
  const drop: string[] = [];
  const leftOut = new Map<string, string>();
  const ownerOnly = new Set(last?.ownerOnly);
  const movedIn = new Map(Object.entries(last?.movedIn ?? {}));
  let bytes = 0;
  for (const [index, { state, path }] of entries.entries()) {
    if (index % 1000 === 999) await yieldToOthers();
    if (state === ' ' || vault.isOwnState(path) || path === WAKE_UP_LOCK) continue;
    const file = join(vault.project, path);
    const stats = state === 'D' ? undefined : lstatOnDisk(file);
    ownerOnly.delete(path);
    if (!stats) movedIn.delete(path);
    if (stats && state !== '!' && canSave(file, stats)) {
      add.push(path);
      if (!(stats.mode & 0o077)) ownerOnly.add(path);
      if (last && wasElsewhere(stats, state === '?', vault.lookedAt ?? last.at)) movedIn.set(path, Date.now());
      bytes += stats.size;
      if (add.length > MAX_NEW_FILES || bytes > MAX_NEW_GIGABYTES * 2 ** 30) {
        throw snapshotWords.refusal((t) => t.tooLarge(MAX_NEW_FILES, MAX_NEW_GIGABYTES));
      }
      continue;
    }
    if (state !== '!' && state !== '?') drop.push(path);
    if (state !== 'D') leftOut.set(path, stampOf(stats));
  }
  return {
    add,
    drop,
    leftOut: Object.fromEntries(leftOut),
    ownerOnly: [...ownerOnly],
    movedIn: Object.fromEntries(movedIn),
  };
}
