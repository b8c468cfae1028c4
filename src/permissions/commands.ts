import { resolve } from 'node:path';
import type { ToolCall } from './call.ts';
import { type Facts, isInCheckout } from './facts.ts';
import { filesReadBy } from './readers.ts';
import { parseScript, type ShellCommand, type Word } from './shell.ts';

/** A call's commands, when they are plain and it is certain which folder they run in. */
export interface Script {
  cwd: string;
  commands: Word[][];
}

const goesUp = (path: string): boolean => path.split('/').includes('..');

const needsNoFolder = ({ words }: ShellCommand): boolean =>
  ['echo', 'true'].includes(words[0]?.text ?? '') && !words.some(({ expands }) => expands);

/** After such a command in mid-line, relative paths would no longer be the ones that were checked. */
export const changesFolder = ([program]: Word[]): boolean => /^(cd|pushd|popd)$/.test(program?.text ?? '');

/** A leading `cd <folder> &&` gives the script's folder, provided that a failed `cd` would stop all that uses it. */
export function scriptOf({ kind, detail, cwd }: ToolCall): Script | undefined {
  const commands = kind === 'command' ? parseScript(detail) : undefined;
  if (!commands || !cwd) return undefined;
  const [first, ...rest] = commands;
  const [program, folder, ...more] = first?.words ?? [];
  const unchained = rest.findIndex(({ after }) => after !== '&&' && after !== '|');
  const chained = rest[0]?.after === '&&' && (unchained < 0 || rest.slice(unchained).every(needsNoFolder));
  const moves = program?.text === 'cd' && folder && more.length === 0 && chained;
  if (moves && !folder.expands && !folder.text.startsWith('-') && !goesUp(folder.text))
    return { cwd: resolve(cwd, folder.text), commands: rest.map(({ words }) => words) };
  return { cwd, commands: commands.map(({ words }) => words) };
}

/** An argument as the path that it may be. For `--option=value`, that is the value. */
const asPath = ({ text }: Word): string => text.replace(/^-[^=]*=/, '');

/** Every path that `staysInside` may ask about. */
export const pathsIn = ({ cwd, commands }: Script): string[] => [
  cwd,
  ...commands.flatMap((words) => words.slice(1).map((word) => resolve(cwd, asPath(word)))),
];

/** Whether no argument can name a file outside the checkout. */
export const staysInside = (args: Word[], cwd: string, facts: Facts): boolean =>
  args.every(
    (word) =>
      !word.expands &&
      !goesUp(asPath(word)) &&
      !/^-\w+\.*\//.test(word.text) &&
      isInCheckout(resolve(cwd, asPath(word)), facts),
  );

/** A lone `cd` inside the checkout. It does no harm, since later cards and rules name the folder. */
export function onlyMoves({ cwd, commands: [words = [], another] }: Script, facts: Facts): boolean {
  const [program, folder, more] = words;
  if (program?.text !== 'cd' || !folder || more || another) return false;
  return !folder.expands && !folder.text.startsWith('-') && isInCheckout(resolve(cwd, folder.text), facts);
}

/** Whether one command plainly does nothing but read inside the checkout. When in doubt it does not. */
export function onlyReads(words: Word[], cwd: string, facts: Facts): boolean {
  const files = filesReadBy(words);
  if (!files || !isInCheckout(cwd, facts) || (words[0]?.text === 'git' && !facts.gitOnlyReads)) return false;
  const matchesStayInside = ({ text, expands }: Word): boolean | undefined =>
    expands && facts.wildcards?.get(text)?.every((path) => isInCheckout(path, facts));
  return files.every((word) => staysInside([word], cwd, facts) || matchesStayInside(word));
}

const DESTRUCTIVE = [
  /(^|[\s;&|(`/])(rm|rmdir|rimraf|dropdb|shred|unlink|truncate|dd|mkfs\S*|sudo|shutdown|reboot|kill|pkill|killall)(\s|$)/,
  /\bgit\b[^;&|\n]{0,200}\b(clean|restore|filter-(branch|repo)|stash (drop|clear)|reflog expire|update-ref -d|reset\b[^;&|\n]{0,200}--hard)\b/,
  /\bgit\b[^;&|\n]{0,200}\b(push|checkout|switch|branch|tag|worktree)\b[^;&|\n]{0,200}\s(-[a-z]*[fdD]\b|--(force|delete|mirror|discard|prune)|--\s|\.(\s|$)|[+:]\w)/,
  /\b((drop|truncate)\s+(table|database|schema)|delete\s+from|flush(all|db))\b/i,
  /\b((find|rsync)\b[^;&|\n]{0,200}\s--?delete|ch(mod|own)\s+-\w*R|(kubectl|terraform|docker|gh)\b[^;&|\n]{0,200}\b(delete|destroy|prune))\b/,
  /\b(rmtree|rmSync|unlinkSync|os\.(remove|unlink))\(|\bcrontab -r\b/,
  /\|\s*(ba|z)?sh\b/,
];

/** A hint for the person who decides, from patterns. It looks inside quotes too, as in `ssh host 'rm x'`. */
export function isDestructive({ kind, detail }: Pick<ToolCall, 'kind' | 'detail'>): boolean {
  if (kind !== 'command') return false;
  const readings = [detail.replace(/['"\\]/g, ''), detail.replace(/['"\\]/g, ' ')];
  return DESTRUCTIVE.some((pattern) => readings.some((text) => pattern.test(text)));
}
