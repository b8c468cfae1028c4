import { chmodSync, mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import {
  CLAUDE_DRAFTS,
  exclusionMarks,
  holdsOnlyPlaceholders,
  isEmptyFolder,
  isPlaceholder,
  lstatOf,
  OWN_MODE,
  PLACEHOLDER_FOLDERS,
  withoutExclusions,
} from '../../projects/placeholders.ts';
import { digest } from '../../store/store.ts';
import { RUNS_LATER_NAMES } from '../facts.ts';
import { GIT_RUNS_LATER } from './boundary.ts';
import { gitFolders, pathsInFolder, repositoryAround, textOf } from './git-folders.ts';

/** What Claude Code protects by itself, inside `.claude`. */
const IN_CLAUDE = [
  ...['settings.json', 'settings.local.json', 'commands', 'agents', 'skills', 'hooks', 'workflows', 'routines'],
  ...['output-styles', 'launch.json', 'loop.md', 'scheduled_tasks.json'],
];
const NAMES = [...RUNS_LATER_NAMES, ...IN_CLAUDE.map((name) => `.claude/${name}`)];

/** Has git ignore the placeholders that may appear, since `git add -A` and `git stash -u` fail on them. */
export function excludePlaceholders(folder: string): void {
  const paths = [...new Set([...NAMES, ...PLACEHOLDER_FOLDERS])].map((name) => join(folder, name));
  const isFree = (path: string): boolean => !lstatOf(path) || isPlaceholder(path) || holdsOnlyPlaceholders(path);
  setExcluded(folder, paths.filter(isFree));
}

/**
 * A sandbox removes the placeholders that it has made when its command ends, even if another sandbox is using them.
 * That one then fails to start, or loses its protection. No sandbox removes these. Make the folders first.
 */
export function makePlaceholders(folder: string): void {
  if (process.platform !== 'linux') return;
  const inGit = gitFolders(folder).flatMap((git) => GIT_RUNS_LATER.map((name) => join(git, name)));
  for (const path of [...RUNS_LATER_NAMES.map((name) => join(folder, name)), ...inGit]) {
    if (lstatOf(path)) continue;
    writeFileSync(path, '', { flag: 'wx', mode: OWN_MODE });
    // A file system that keeps no modes would leave no way to know it again.
    if (!isPlaceholder(path)) rmSync(path);
  }
}

/** A sandbox would put a file at each of these names, and nothing could be written below it while a job runs. */
export function makePlaceholderFolders(folder: string): void {
  if (process.platform !== 'linux') return;
  const paths = RUNS_LATER_NAMES.filter((name) => PLACEHOLDER_FOLDERS.includes(name)).map((name) => join(folder, name));
  for (const path of paths) if (!lstatOf(path)) mkdirSync(path);
}

/** A file that is written over one of Claude Code's placeholders would be read-only like it. */
export function makeWritable(path: string): void {
  if (isPlaceholder(path)) chmodSync(path, OWN_MODE);
}

/** The folders that look like placeholders. Those that are there before any sandbox are a person's own. */
export const emptyFoldersIn = (folder: string): string[] =>
  PLACEHOLDER_FOLDERS.filter((name) => name !== CLAUDE_DRAFTS)
    .map((name) => join(folder, name))
    .filter(isEmptyFolder);

/** Takes away all that sandboxes have left. False if one still runs here. */
export function tidyUp(folder: string, ownFolders: string[]): boolean {
  // This file would send git to another folder's hooks and settings. Git never makes one here, and since it fails on
  // an empty one, no placeholder can guard the name.
  if (lstatOf(join(folder, '.git'))?.isDirectory()) rmSync(join(folder, '.git', 'commondir'), { force: true });
  return removePlaceholders(folder, ownFolders);
}

/** False if a sandbox still runs here, whose protection that would lift. */
export function removePlaceholders(folder: string, ownFolders: string[]): boolean {
  const places = [join(folder, '.claude'), ...gitFolders(repositoryAround(folder) ?? folder)];
  const candidates = [...RUNS_LATER_NAMES.map((name) => join(folder, name)), ...places.flatMap(pathsInFolder)];
  const files = candidates.filter((path) => isPlaceholder(path));
  const folders = PLACEHOLDER_FOLDERS.map((name) => join(folder, name)).filter((path) => !ownFolders.includes(path));
  if ((files.length > 0 || folders.some(isEmptyFolder)) && sandboxRunsIn(folder)) return false;
  for (const path of files) rmSync(path, { force: true });
  for (const path of folders) if (isEmptyFolder(path)) rmdirSync(path);
  setExcluded(folder, []);
  return true;
}

function sandboxRunsIn(folder: string): boolean {
  const pids = process.platform === 'linux' ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : [];
  // Codex's helper has looked at the placeholders before it starts bubblewrap.
  const sandboxes = pids.filter((pid) => /^(bwrap|codex-linux-san)$/.test(textOf(`/proc/${pid}/comm`)));
  return sandboxes.some((pid) => textOf(`/proc/${pid}/cmdline`).includes(`\0${folder}\0`));
}

/** Keeps a block of lines for this folder in the repository's `info/exclude`, which is never committed. */
function setExcluded(folder: string, paths: string[]): void {
  const top = repositoryAround(folder);
  const git = top && gitFolders(top).at(-1);
  if (!top || !git) return;
  const file = join(git, 'info', 'exclude');
  // Sandboxed commands can write here too, so a link could lead this write anywhere.
  if ([dirname(file), file].some((path) => lstatOf(path)?.isSymbolicLink())) return;
  const id = digest(folder).slice(0, 8);
  const [first, last] = exclusionMarks(id);
  const patterns = paths.map((path) => `/${relative(top, path).replace(/[*?[\\]/g, '\\$&')}`);
  const before = textOf(file);
  const others = withoutExclusions(before, id);
  const after = [others, ...(patterns.length > 0 ? [first, ...patterns, last] : [])].join('\n').trim();
  if (after === before) return;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${after}\n`);
}
