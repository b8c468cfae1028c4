import { isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import pLimit from 'p-limit';
import type { Config } from '../../config.ts';
import { answeredNo, git } from '../git.ts';
import { isPlaceholder, lstatOf, withoutExclusions } from '../placeholders.ts';
import { nulSeparated, splitNul } from '../snapshots/names.ts';
import type { SourceRepository } from './source.ts';
import { uncommittedFiles } from './unshipped.ts';

const INSTRUCTIONS = ['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md', 'AGENTS.override.md', 'GEMINI.md'];
const AGENT_SET_UP = [...INSTRUCTIONS, '.claude', '.codex', '.agents', '.gemini', '.opencode', '.mcp.json'];
/** Claude Code keeps whole checkouts here. */
const NOT_SET_UP = ':(exclude,glob)**/.claude/worktrees/**';
const AGENT_FOLDER = /^(.*\/)?\.(claude|codex|agents|gemini|opencode)(?=\/)/;
const INCLUDE_LIST = '.worktreeinclude';
const COPIES_AT_ONCE = 16;

/** The files in a project that no commit holds. Paths are from the top of its repository. */
export interface OutsideGit {
  /** What a branch needs too: the agents' set-up, and the ignored files that `.worktreeinclude` names. */
  wanted: string[];
  /** Uncommitted work, which stays where it is. */
  leftBehind: string[];
}

export async function findOutsideGit(config: Config, { root, prefix }: SourceRepository): Promise<OutsideGit> {
  const folders = [...new Set(['', prefix])];
  const untracked = async (...args: string[]): Promise<string[]> =>
    splitNul(await git(config, ['ls-files', '-z', '--others', ...args], { cwd: root }));
  const named = (names: string[]): string[] =>
    folders.flatMap((folder) => names.map((name) => `:(literal)${folder}${name}`));
  const hasPlans = folders.some((folder) => existsSync(join(root, folder, '.planning')));
  const [uncommitted, setUp, ...ignored] = await Promise.all([
    uncommittedFiles(config, join(root, prefix)),
    untracked('--', ...named([...AGENT_SET_UP, INCLUDE_LIST]), NOT_SET_UP),
    // GSD's plans are set-up only in a project that keeps them out of git.
    hasPlans ? untracked('--ignored', '--exclude-standard', '--', ...named(['.planning'])) : [],
    ...folders.map((folder) => included(config, root, folder)),
  ]);
  const nested = uncommitted.filter(({ path, isNew }) => isNew && INSTRUCTIONS.includes(basename(path)));
  // A sandbox may be at work in the project, and removes its placeholders whenever a command ends.
  const real = setUp.filter((path) => lstatOf(join(root, path)) && !isPlaceholder(join(root, path)));
  const wanted = new Set([...real, ...ignored.flat(), ...nested.map(({ path }) => path)]);
  return { wanted: [...wanted], leftBehind: uncommitted.map(({ path }) => path).filter((path) => !wanted.has(path)) };
}

async function included(config: Config, root: string, folder: string): Promise<string[]> {
  const cwd = join(root, folder);
  if (!existsSync(join(cwd, INCLUDE_LIST))) return [];
  const list = ['ls-files', '-z', '--others', '--ignored', `--exclude-per-directory=${INCLUDE_LIST}`];
  const input = nulSeparated(splitNul(await git(config, list, { cwd })).map((path) => `./${path}`));
  const ignored = await git(config, ['check-ignore', '-z', '--stdin'], { cwd, input }).catch(answeredNo);
  return splitNul(ignored ?? '').map((path) => join(folder, path));
}

/** Copies files into a clone and has git ignore them there, so that they are never shipped. */
export async function carryOver(from: string, to: string, paths: string[]): Promise<void> {
  const missing = paths.filter((path) => !existsSync(join(to, path)));
  const limit = pLimit(COPIES_AT_ONCE);
  await Promise.all(missing.map((path) => limit(() => copy(from, to, path))));
  const patterns = missing.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}\n`);
  const exclude = join(to, '.git/info/exclude');
  const copied = existsSync(exclude) ? await fs.readFile(exclude, 'utf8') : '';
  await fs.writeFile(exclude, `${withoutExclusions(copied)}\n${patterns.join('')}`);
}

async function copy(from: string, to: string, path: string): Promise<void> {
  const [original, target] = [join(from, path), join(to, path)];
  const found = await fs.lstat(original).catch(() => undefined);
  await fs.mkdir(dirname(target), { recursive: true });
  if (found?.isFile()) {
    await fs.copyFile(original, target, fs.constants.COPYFILE_FICLONE);
    await relocate(from, to, path);
  }
  // Git lists a repository of its own, such as a cloned skill, as one folder.
  if (found?.isDirectory()) await fs.cp(original, target, { recursive: true, verbatimSymlinks: true });
  if (found?.isSymbolicLink()) {
    const leadsTo = resolve(dirname(original), await fs.readlink(original));
    await fs.symlink(leadsTo.startsWith(from + sep) ? to + leadsTo.slice(from.length) : leadsTo, target);
  }
}

/** An installer such as GSD's writes its folder's full path into its files. The copy must lead to the copy. */
async function relocate(from: string, to: string, path: string): Promise<void> {
  const folder = AGENT_FOLDER.exec(path)?.[0];
  if (!folder) return;
  const bytes = await fs.readFile(join(to, path));
  if (!bytes.includes(join(from, folder)) || !isUtf8(bytes)) return;
  await fs.writeFile(join(to, path), bytes.toString().split(join(from, folder)).join(join(to, folder)));
}
