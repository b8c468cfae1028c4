import { anyOf } from '../regexp.ts';
import { lineOf, type Word } from './shell.ts';

const GIT_SHOWS = anyOf(
  /^-([nU]?\d*|[pw]|-)$/,
  /^--(oneline|stat|shortstat|numstat|name-only|name-status|summary|patch|check|cached|staged|word-diff)$/,
  /^--(graph|decorate|all|reverse|follow|first-parent|no-(merges|color|patch|ext-diff))$/,
  /^--(since|until|author|grep|max-count|date|unified|diff-filter)=/,
  // `%G` checks signatures, which runs gpg.
  /^--(pretty|format)=(?!.*%[-+ ]?G)/,
);

/** Programs that only read, each with the options that keep it so: none writes, runs another or follows links. */
const READERS: [start: RegExp, options?: RegExp][] = [
  [/^(pwd|true|basename|dirname|which|file|stat)( |$)|^date( \+[^ ]*)?$/],
  [/^echo( |$)/, /^-/],
  [/^test -[defs] [^ ]+$/, /^-[defs]$/],
  [/^ls( |$)/, /^-[1aAdFhilprRSt]+$/],
  [/^tree( |$)/, /^-[adFIL]$|^--(dirsfirst|gitignore)$/],
  [/^du( |$)/, /^-[acdhkms\d]+$|^--max-depth=\d+$/],
  [/^(cat|nl|wc|head|tail)( |$)/, /^-[Aabcelmntvw\d]+$/],
  [/^cut /, /^-[cdf]/],
  [/^tr /, /^-[cds]+$/],
  [/^sort( |$)/, /^-[fhnruV]+$|^-[fhnruV]*k[\d,nr]*$/],
  [/^uniq( -[cdu]+)?$/, /^-/],
  [/^jq( -[cr]+)? \.[\w.[\]]*( [^-][^ ]*)*$/, /^-[cr]+$/],
  [/^sed -n \d+(,(\d+|\$))?p(;\0?\d+(,(\d+|\$))?p)*( [^-][^ ]*)*$/, /^-n$/],
  [/^find /, /^-(i?name|i?path|type|maxdepth|mindepth|not|o|a|prune|print0?|size|empty|mtime|mmin|\d+[kM]?)$/],
  [/^grep /, /^-[ABCcEeFHhIiLlmnoPqrsvwx\d]+$|^--$|^--(include|exclude|exclude-dir)=/],
  [/^rg /, /^-[ABCceFgilmNnoSstvw\d]+$|^--(files|glob|type|hidden|line-number|no-heading|count)?$/],
  [/^git status( |$)/, /^-[bs]+$|^-u(all|no)$|^--(short|branch|porcelain(=v\d)?|untracked-files=\w+)?$/],
  [/^git (diff|log|show)( |$)/, GIT_SHOWS],
  [/^git blame /, /^-(L[\d,]*|w|-)$/],
  [/^git grep /, /^-[cEFilnw]+$|^--$/],
  [
    /^git (ls-files|rev-parse)( |$)/,
    /^--(abbrev-ref|short|show-toplevel|is-inside-work-tree|others|exclude-standard)$/,
  ],
  [/^git branch( -[arv]+| --show-current| --list)*$/, /^-/],
  [/^git (tag( -l)?|remote( -v)?|stash list)$/, /^-/],
];

const isOption = ({ text }: Word): boolean => text.startsWith('-');

/** Where a search's pattern is, so that `/api/users` is not taken for a path. It is -1 unless that is certain. */
function patternAt(args: Word[]): number {
  if (args.some(({ text }) => /^-\w*e|^--(files)?$/.test(text))) return -1;
  const first = args.findIndex((word) => !isOption(word));
  return args[first]?.expands ? -1 : first;
}

/** The arguments of a command that only reads, less those that cannot name a file. Absent for any other command. */
export function filesReadBy(command: Word[]): Word[] | undefined {
  const words = command.filter(({ text }, at) => !(at === 1 && text === '--no-pager' && command[0]?.text === 'git'));
  const [program, ...args] = words;
  const line = lineOf(words);
  const options = args.filter(isOption);
  if (!READERS.some(([start, known]) => start.test(line) && options.every(({ text }) => known?.test(text))))
    return undefined;
  if (program?.text === 'echo' || program?.text === 'tr') return args.filter(({ expands }) => expands);
  if (program?.text !== 'grep' && program?.text !== 'rg') return args;
  const pattern = patternAt(args);
  // Whatever the shell makes of `--include=*.ts`, it is still that option.
  return args.filter(({ text }, at) => at !== pattern && !/^--(include|exclude|exclude-dir)=[^/]*$/.test(text));
}
