// The one reader of shell syntax. It accepts a small part of the language that means the same in sh, bash and zsh,
// and gives up on all else. General parsers do the opposite: they guess, and here a wrong guess runs a command.

export interface Word {
  /** Without its quotes. */
  text: string;
  /** The shell replaces it with file names, or with a home folder. */
  expands: boolean;
}

export interface ShellCommand {
  words: Word[];
  /** What joins it to the command before: `&&`, `||`, `|`, `;` or a new line. Empty for the first. */
  after: string;
}

const OPERATOR = /&&|\|\||[|;\n]/y;
/** Output that is merged or thrown away is written nowhere. */
const HARMLESS_REDIRECT = /(?:2>&1|[12]?> ?\/dev\/null)(?![^ \t\n;|&])/y;
const BLANK_LINES = /[ \t\n]+/y;
/** As in `echo "exit: $?"`. */
const EXIT_CODE = /(?:"[\w :=]*\$\?"|[\w:=]*\$\?)(?![^ \t\n;|&])/y;
const BLANKS = /[ \t]+/y;
const WORD_END = /[ \t\n;|&]|$/y;
/** Zsh can take `^` for a wildcard, so it is plain only in the name of a commit. */
const BARE = /(?:[\p{L}\p{N}\p{M}_./:=,@+%~*?-]|(?<= HEAD\^*)\^(?=[ \n^]|$))+/uy;
const SINGLE_QUOTED = /'([^']*)'/y;
const DOUBLE_QUOTED = /"((?:[^"$`\\]|\\[^\n])*)"/y;
const ESCAPED = /\\([^\n])/y;
/** How agents pass a commit message. The text is limited to what is also harmless if an old bash ends it early. */
const QUOTED_DOCUMENT = /"\$\(cat <<'EOF'\n((?:(?!EOF)[^"$`\\\n]*\n)*)EOF\n[ \t]*\)"/y;
/** No command that a rule should cover is longer, and reading one takes time from every chat. */
const LONGEST = 20_000;

class Scanner {
  private at = 0;

  constructor(private readonly script: string) {}

  get done(): boolean {
    return this.at >= this.script.length;
  }

  sees(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    return pattern.exec(this.script);
  }

  /** Moves past a match, and gives its first group or else all of it. */
  take(pattern: RegExp): string | undefined {
    const match = this.sees(pattern);
    if (!match) return undefined;
    this.at += match[0].length;
    return match[1] ?? match[0];
  }
}

function readWord(scanner: Scanner): Word | undefined {
  const word = { text: '', expands: false };
  do {
    const bare = scanner.take(BARE);
    const piece =
      bare ??
      scanner.take(SINGLE_QUOTED) ??
      scanner.take(DOUBLE_QUOTED)?.replace(/\\([$`"\\])/g, '$1') ??
      scanner.take(QUOTED_DOCUMENT) ??
      scanner.take(ESCAPED);
    if (piece === undefined) return undefined;
    if (bare && (/[*?]|[=:]~/.test(bare) || (word.text === '' && /^[~=]/.test(bare)))) word.expands = true;
    word.text += piece;
  } while (!scanner.sees(WORD_END));
  return word;
}

/** The commands of a script. Undefined if it has variables, substitutions, redirections or anything else not plain. */
export function parseScript(script: string): ShellCommand[] | undefined {
  if (script.length > LONGEST) return undefined;
  const scanner = new Scanner(script.replace(/^[ \t\n]+/, ''));
  let command: ShellCommand = { words: [], after: '' };
  const commands = [command];
  while (!scanner.done) {
    if (scanner.take(BLANKS) ?? scanner.take(HARMLESS_REDIRECT)) continue;
    if (command.words[0]?.text === 'echo' && scanner.take(EXIT_CODE)) continue;
    const operator = scanner.take(OPERATOR);
    if (operator) {
      command = { words: [], after: operator };
      commands.push(command);
      scanner.take(BLANK_LINES);
      continue;
    }
    const word = readWord(scanner);
    if (!word) return undefined;
    command.words.push(word);
  }
  if (command.words.length === 0 && /^[;\n]$/.test(command.after)) commands.pop();
  return commands.every(({ words }) => words.length > 0) ? commands : undefined;
}

/** Splits a line that no shell will see: quotes group words, and nothing else is special. */
export function splitWords(line: string): string[] {
  const scanner = new Scanner(line.trim());
  const words = [''];
  while (!scanner.done) {
    if (scanner.take(/\s+/y)) words.push('');
    else
      words[words.length - 1] += scanner.take(SINGLE_QUOTED) ?? scanner.take(/"([^"]*)"/y) ?? scanner.take(/\S/y) ?? '';
  }
  return words;
}

/** The value of a text that is exactly one word, of any length, with nothing to expand. */
export function unquote(quoted: string): string | undefined {
  const scanner = new Scanner(quoted);
  const word = readWord(scanner);
  return word && scanner.done && !word.expands ? word.text : undefined;
}

/** A command as one line to match against. A space inside a word does not pass for one between words. */
export const lineOf = (words: Word[]): string => words.map(({ text }) => text.replaceAll(' ', '\0')).join(' ');

/** Whether a part of the script can fail and leave its exit code at 0, as the first part of `npm test | tail` can. */
export function hidesFailures(script: string): boolean {
  const commands = parseScript(script);
  return commands
    ? commands.slice(1).some(({ after }) => after !== '&&')
    : /[|;\n]|(?<![&>])&(?![&>])/.test(script.trim());
}
