// A sandbox protects a path that does not exist by mounting something there, which needs an empty file to mount on.
// These are in the folder while sandboxed work goes on, and stay if it is killed.
import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { orUndefined } from '../errors.ts';

const STICKY = 0o1000;

/** Marks those that larkmux makes. Claude Code would take a read-only one for its own, and remove it. */
export const OWN_MODE = STICKY | 0o644;

/** They are empty, and sticky or read-only, which a file that git checked out or an editor saved is not. */
export function isPlaceholder(path: string): boolean {
  const hasSuchName = /^(\.|lefthook|opencode)/.test(basename(path)) || /\/\.(claude|git)\//.test(path);
  const stats = hasSuchName ? lstatOf(path) : undefined;
  if (!stats?.isFile() || stats.size > 0) return false;
  return (stats.mode & STICKY) !== 0 || (stats.mode & 0o333) === 0;
}

/** Claude Code makes this folder for itself. */
export const CLAUDE_DRAFTS = '.claude/.cc-writes';

/**
 * The placeholders that are empty folders, innermost first. They cannot be lifted while a job runs, and a file in
 * place of `.vscode` would then fail an allowed edit of `.vscode/tasks.json`.
 */
export const PLACEHOLDER_FOLDERS = [
  ...[CLAUDE_DRAFTS, '.claude', '.agents', '.aws', '.codex', '.gemini', '.cursor', '.qwen', '.opencode'],
  ...['.githooks', '.husky', '.vscode', '.idea', '.devcontainer'],
];

export const isEmptyFolder = (path: string): boolean =>
  orUndefined(() => readdirSync(path))?.length === 0 && lstatOf(path)?.isDirectory() === true;

/** While a sandbox runs, the folder that it has made for `.claude` has further placeholders in it. */
export function holdsOnlyPlaceholders(folder: string): boolean {
  const names = lstatOf(folder)?.isDirectory() ? orUndefined(() => readdirSync(folder)) : undefined;
  return names?.every((name) => isPlaceholder(join(folder, name)) || isEmptyFolder(join(folder, name))) ?? false;
}

/** The first and last line of the block in `info/exclude` that has git ignore one folder's placeholders. */
export const exclusionMarks = (id: string): [string, string] => [
  `# larkmux ${id}: placeholders of a sandbox that is in use`,
  `# larkmux ${id}: end`,
];

/** The text of `info/exclude` without one folder's block, or without all of them. */
export function withoutExclusions(text: string, id: string = '\\w+'): string {
  const [first, last] = exclusionMarks(id);
  return text.replace(new RegExp(`\\n?${first}\\n.*?${last}`, 'gs'), '');
}

export function lstatOf(path: string | Buffer): Stats | undefined {
  // It still throws for some paths, such as one below a file.
  return orUndefined(() => lstatSync(path, { throwIfNoEntry: false }));
}
