// Rules for plain commands. They look at what a line does, and past the `cd` before it and the filters after it.
import { shellWord } from '../tmux/syntax.ts';
import type { ToolCall } from './call.ts';
import { changesFolder, isDestructive, onlyReads, type Script, scriptOf, staysInside } from './commands.ts';
import { type Facts, folderName, isInCheckout } from './facts.ts';
import type { Rule } from './rule.ts';
import { lineOf, parseScript, type Word } from './shell.ts';

/** Subcommands that no further argument can turn into a different program. */
const SAFE_PREFIX =
  /^(git (status|add|commit)|(npm|pnpm|yarn|bun) (test|run [\w:.][\w:.-]*)|cargo (build|check|test|clippy|fmt)|go (build|test|vet)|pytest)(?= |$)/;

/** Options through which those subcommands would run, or delete, something else after all. */
const DOES_MORE =
  /^--?(exec|toolexec|vettool|ldflags|config|userconfig|globalconfig|script-shell|node-options|prefix|cwd|dir|basetemp|C)\b/;

/** What agents put before a command to make it plain or to bound its time. */
const HARMLESS_START = /^(?:(?:CI|NO_COLOR|FORCE_COLOR)=\w+ )*(?:timeout \d+[sm]? )?/;

/**
 * The commands of a line that need permission. Nothing if the line is not plain, or pipes into anything but a filter,
 * since that could run what it is fed.
 */
export function commandsToJudge(call: ToolCall, facts: Facts): Script | undefined {
  const script = scriptOf(call);
  const joined = script && parseScript(call.detail)?.slice(-script.commands.length);
  if (!script || !joined) return undefined;
  const acting = joined.filter(({ words }) => joined.length === 1 || !onlyReads(words, script.cwd, facts));
  if (acting.length === 0 || acting.some(({ after, words }) => after === '|' || changesFolder(words))) return undefined;
  return { cwd: script.cwd, commands: acting.map(({ words }) => withoutHarmlessStart(words)) };
}

function withoutHarmlessStart(words: Word[]): Word[] {
  const start = HARMLESS_START.exec(lineOf(words))?.[0] ?? '';
  return words.slice(start.split(' ').length - 1);
}

export const safePrefixOf = (words: Word[]): string | undefined => SAFE_PREFIX.exec(lineOf(words))?.[0];

/** A command as it would be typed. */
export const spell = (words: Word[]): string =>
  words
    .map(({ text, expands }) => (expands || /^[\p{L}\p{N}_./:=,@+-]+$/u.test(text) ? text : shellWord(text)))
    .join(' ');

export const hasPlainArguments = ([, ...args]: Word[], cwd: string, facts: Facts): boolean =>
  !args.some(({ text }) => DOES_MORE.test(text)) && staysInside(args, cwd, facts);

/**
 * Whether a prefix rule that names no folder holds here. It holds throughout the project, but not in other people's
 * packages, and for git only at the top, since below it ordinary files can pose as a repository with its own settings.
 */
function isProjectWide([program]: Word[], cwd: string, facts: Facts): boolean {
  const folder = folderName(cwd, facts);
  if (!folder) return true;
  return isInCheckout(cwd, facts) && program?.text !== 'git' && !folder.split('/').includes('node_modules');
}

/** The rule for a line that does one thing. */
export function commandRule(call: ToolCall, facts: Facts): Rule | undefined {
  const work = commandsToJudge(call, facts);
  const [words, another] = work?.commands ?? [];
  if (!work || !words || another || isDestructive(call) || words.some(({ expands }) => expands)) return undefined;
  const folder = folderName(work.cwd, facts);
  const prefix = hasPlainArguments(words, work.cwd, facts) && safePrefixOf(words);
  if (!prefix) return { kind: 'command', value: spell(words), folder };
  return { kind: 'prefix', value: prefix, folder: isProjectWide(words, work.cwd, facts) ? undefined : folder };
}

/** Whether rules cover all that a line does. */
export function coversCommands(call: ToolCall, rules: Rule[], facts: Facts): boolean {
  const work = commandsToJudge(call, facts);
  if (!work) return false;
  const { cwd, commands } = work;
  const folder = folderName(cwd, facts);

  const covers = (rule: Rule, words: Word[]): boolean => {
    const [named, another] = parseScript(rule.value) ?? [];
    if (!named || another || !`${lineOf(words)} `.startsWith(`${lineOf(named.words)} `)) return false;
    if (rule.kind === 'prefix') {
      const holdsHere = rule.folder ? rule.folder === folder : isProjectWide(words, cwd, facts);
      return holdsHere && !isDestructive(call) && hasPlainArguments(words, cwd, facts);
    }
    // An exact command must stand alone, since it could change the folder or the variables of the next.
    if (rule.kind !== 'command' || rule.folder !== folder || commands.length > 1) return false;
    // Quotes decide what a `*` matches, so such a command must also be spelt alike.
    const expands = words.some((word) => word.expands);
    return words.length === named.words.length && (!expands || isSpeltAlike(call.detail, rule.value));
  };
  return commands.every((words) => rules.some((rule) => covers(rule, words)));
}

/** Whether the line is this very text, with nothing but a `cd` before it. */
const isSpeltAlike = (line: string, command: string): boolean =>
  `${line.replace(/^\s*cd [^&]+&&/, '').trim()} `.startsWith(`${command} `);
