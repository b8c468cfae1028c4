// Asking git whether a file is ignored takes longer than an agent takes to edit it. Most names share no word with any
// rule, and that can be seen without git.
import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { orUndefined } from '../../errors.ts';
import { isRepository } from '../paths.ts';
import { onDisk, withParents } from './names.ts';
import { IGNORED, type Vault } from './vault.ts';

/** For more files than this, git is quicker. */
const MAX_FILES = 200;

/** False only if no rule, anywhere that git or the vault looks, can match any of these files. */
export async function mayBeIgnored(vault: Vault, names: string[]): Promise<boolean> {
  if (names.length > MAX_FILES) return true;
  const { top, ruleFiles } = await vault.layout();
  const paths = names.map((name) => relative(top, join(vault.project, name)));
  const folders = [...new Set(paths.flatMap((path) => withParents(dirname(path))))].map((name) => join(top, name));
  // A nested repository has settings of its own.
  if (folders.some(isRepository)) return true;
  const files = [...ruleFiles, ...[top, ...folders].map((folder) => join(folder, '.gitignore'))];
  const rules = [...IGNORED, ...files.flatMap(rulesIn)].map(wordsOf);
  return paths
    .map((path) => path.toLowerCase())
    .some((path) => rules.some((words) => words.every((word) => path.includes(word))));
}

/** A rule can match only a path that has each of these. Wildcards, choices in `[]` and all but ASCII are left out. */
const wordsOf = (rule: string): string[] => rule.toLowerCase().split(/\[.*\]|[*?/\\]|[^!-~]/s);

function rulesIn(file: string): string[] {
  const lines = orUndefined(() => readFileSync(onDisk(file), 'latin1'))?.split('\n') ?? [];
  return lines.filter((line) => line.trim() && !/^[#!]/.test(line));
}
