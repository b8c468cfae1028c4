import { resolve } from 'node:path';
import { isInside, isRepository } from '../projects/paths.ts';

/** An operator, a way to be rid of error output, or a word in which no shell expands anything. */
const TOKEN =
  /[ \t]*(?:(&&|\|\||[|;\n])|2>(?:&1|\/dev\/null)(?![^\s;|&])|(?![=~])((?:[\p{L}\p{N}_./:=,@+%~-]|'[^']*'|"[^"$`\\]*")+))/guy;

/** The words of each command in a script. Absent if it expands, substitutes, redirects or is otherwise not plain. */
export function plainCommands(script: string): string[][] | undefined {
  const tokens = [...script.trim().matchAll(TOKEN)];
  if (tokens.map(([token]) => token).join('') !== script.trim()) return undefined;
  const commands: string[][] = [[]];
  for (const [, operator, word] of tokens) {
    if (operator) commands.push([]);
    else if (word) commands.at(-1)?.push(word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
  }
  return commands.every((words) => words.length > 0) ? commands : undefined;
}

const GIT_SHOWS =
  /^-([nU]?\d*|[pw]|-|-(oneline|stat|shortstat|numstat|name-only|name-status|cached|staged|graph|decorate|all))$/;

/** Programs that only read, each with the options that keep it so: none writes, runs another or follows links. */
const READERS: [start: RegExp, options?: RegExp][] = [
  [/^(pwd|echo|true)( |$)/],
  [/^ls( |$)/, /^-[1aAdFhlrRSt]+$/],
  [/^(cat|nl|wc|head|tail)( |$)/, /^-[abclmnw\d]+$/],
  [/^grep /, /^-[ABCcEFHhilnoqrsvw\d]+$|^--(include|exclude|exclude-dir)=/],
  [/^rg /, /^-[ABCcFgilnoStvw\d]+$|^--(files|glob|hidden|line-number|no-heading)$/],
  [/^git status( |$)/, /^-[bs]+$|^--(short|branch|porcelain)$/],
  [/^git (diff|log|show)( |$)/, GIT_SHOWS],
];

/** Whether a script plainly does nothing but read inside the project. When in doubt it does not. */
export const onlyReads = (script: string, cwd: string, project: string): boolean =>
  plainCommands(script)?.every((words) => reads(words, cwd, project)) ?? false;

export function reads(words: string[], cwd: string, project: string): boolean {
  const [program = '', ...args] = words;
  // Outside a repository, ordinary files can pose as one, whose settings name programs to run.
  if (!isInside(project, cwd) || (program === 'git' && !isRepository(cwd))) return false;
  const inProject = (word: string): boolean => !word.split('/').includes('..') && isInside(project, resolve(cwd, word));
  const allowed = (rest: string[], options?: RegExp): boolean =>
    rest.every((word) => inProject(word) && (!word.startsWith('-') || options?.test(word)));
  if (program === 'sed') return args[0] === '-n' && /^\d+(,\d+)?p$/.test(args[1] ?? '') && allowed(args.slice(2));
  const line = lineOf(words);
  return READERS.some(([start, options]) => start.test(line) && allowed(args, options));
}

/** A command as one line to match against. A space inside a word does not pass for one between words. */
export const lineOf = (words: string[]): string => words.map((word) => word.replaceAll(' ', '\0')).join(' ');
