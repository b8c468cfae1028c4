// Reading every file of a large project takes many seconds. Its repository has already stored most of them, and its
// index tells which are unchanged, so a new vault starts from there. It keeps only what is certain to be exact.
import { existsSync, linkSync, mkdirSync, readdirSync, renameSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { copyIndex } from '../git.ts';
import { isRepository } from '../paths.ts';
import { IndexFile, versionOf } from './index-file.ts';
import { lstatOnDisk, MAX_FILE_BYTES, splitNul } from './names.ts';
import type { Vault } from './vault.ts';

const DRAFT = 'seed-index';
/** About a thousand files. Fewer are read as quickly as they are borrowed. */
const SMALLEST_INDEX_BYTES = 80_000;
/** The files that git may store with other bytes and yet the same length. Changed line endings change the length. */
const CONVERTED = ':(exclude,attr:!filter !ident !working-tree-encoding)';
const AT_ONCE = 1000;

/** Gives a new vault an index from the project's repository, if it can. Call it inside `vault.exclusive`. */
export async function seed(vault: Vault): Promise<void> {
  if (existsSync(join(vault.dir, 'index')) || !isRepository(vault.project) || (await vault.latest())) return;
  try {
    await borrow(vault);
  } catch {
    // The repository is on another disk, of an unusual kind, or being repacked. The snapshot then reads every file.
  } finally {
    vault.discard(DRAFT, `${DRAFT}.lock`);
  }
}

async function borrow(vault: Vault): Promise<void> {
  const { index, objects } = await vault.layout();
  if (statSync(index).size < SMALLEST_INDEX_BYTES || existsSync(join(objects, 'info/alternates'))) return;
  // The vault names objects by SHA-1. One pack of another kind would make every later packing fail.
  if ((await vault.askProject(['rev-parse', '--show-object-format'])) !== 'sha1') return;
  // A filter may have written files that no attribute names any longer. That of LFS always changes their length.
  const filters = await vault.askProject(['config', '--name-only', '--get-regexp', '^filter\\.']);
  if (filters?.split('\n').some((name) => !name.startsWith('filter.lfs.'))) return;

  await copyIndex(index, join(vault.dir, DRAFT));
  await linkObjects(objects, join(vault.dir, 'objects'));
  const [converted, doubtful] = await Promise.all([
    vault.projectGit(['ls-files', '-z', '--', '.', CONVERTED], {
      extraEnv: { GIT_INDEX_FILE: join(vault.dir, DRAFT) },
    }),
    doubtfulFiles(vault),
  ]);
  await vault.unstage([...splitNul(converted), ...doubtful], DRAFT);
  // Against this commit, which is no snapshot, git lists only the files that have to be read.
  vault.write('HEAD', await vault.git(['commit-tree', await vault.git(['write-tree'], '', DRAFT)], '{}'));
  renameSync(join(vault.dir, DRAFT), join(vault.dir, 'index'));
}

/** Hard links, so that the objects stay whatever becomes of the repository. Packing the vault later makes them its own. */
async function linkObjects(from: string, to: string): Promise<void> {
  for (const folder of readdirSync(from).filter((name) => /^([0-9a-f]{2}|pack)$/.test(name))) {
    mkdirSync(join(to, folder), { recursive: true });
    for (const name of readdirSync(join(from, folder))) {
      const isObject = /^([0-9a-f]{38}|\w+-[0-9a-f]+\.(pack|idx))$/.test(name);
      if (isObject && !existsSync(join(to, folder, name))) linkSync(join(from, folder, name), join(to, folder, name));
    }
    await yieldToOthers();
  }
}

/** The entries that may not hold their file's exact bytes, or whose file a snapshot has more to note about. */
async function doubtfulFiles(vault: Vault): Promise<string[]> {
  const index = await readDraft(vault);
  const hashes = index.entries.map((entry) => index.hash(entry)).join('\n');
  const [stored, onDisk] = await Promise.all([
    vault.git(['cat-file', '--buffer', '--batch-check=%(objectsize)'], hashes),
    ordinarySizes(vault, index),
  ]);
  const sizes = stored.split('\n');
  return index.entries.filter((_, n) => Number(sizes[n]) !== onDisk[n]).map((entry) => index.path(entry));
}

async function readDraft(vault: Vault): Promise<IndexFile> {
  const read = (): Promise<Buffer> => readFile(join(vault.dir, DRAFT));
  const bytes = await read();
  if (versionOf(bytes) === 2) return new IndexFile(bytes);
  // A later version may shorten names, or have one entry for a whole folder. Git writes those out in full.
  await vault.git(['update-index', '--index-version', '2'], '', DRAFT);
  return new IndexFile(await read());
}

/** For each entry, its file's size, or -1 unless git watches the file and it is small and readable by others too. */
async function ordinarySizes(vault: Vault, index: IndexFile): Promise<number[]> {
  const sizes: number[] = [];
  for (const entry of index.entries) {
    if (sizes.length % AT_ONCE === 0) await yieldToOthers();
    const path = index.path(entry);
    const stats = index.isWatched(entry) && !vault.isOwnState(path) && lstatOnDisk(`${vault.project}/${path}`);
    const isOrdinary = stats && stats.size <= MAX_FILE_BYTES && stats.mode & 0o400 && stats.mode & 0o077;
    sizes.push(isOrdinary ? stats.size : -1);
  }
  return sizes;
}
