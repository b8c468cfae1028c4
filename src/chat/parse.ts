import { distance } from 'fastest-levenshtein';

/** Longer than any command, and it bounds the work on a message with no spaces. */
const WORD_LENGTH = 120;
const QUOTES = ['""', "''", '“”', '‘’', '「」', '『』', '《》', '``', '””'];
/** Chinese has no spaces, so its punctuation ends a command too: `/stop，先别改了`. */
const COMMAND_BEFORE_PUNCTUATION = /^`*[/／][^\s，。！？；]+[，。！？；]+/;
const CLOSING_MARK = /[。！？，；]$|(?<=[\p{L}\p{N}"'”’`])\.$/u;

/**
 * The first word as people type it, made plain: any case, full-width forms, backticks and trailing punctuation.
 * The rest stays as typed.
 */
export function firstWord(text: string): { word: string; rest: string } {
  const typed = text.replace(/^[\s\u200b\ufeff]+/, '').trimEnd();
  const end = COMMAND_BEFORE_PUNCTUATION.exec(typed)?.[0].length ?? typed.search(/\s|$/);
  const head = typed.slice(0, Math.min(end, WORD_LENGTH)).normalize('NFKC');
  const rest = typed.slice(end).trimStart();
  const quotedWhole = /^`+[^`]*$/.test(head);
  return {
    word: head.toLowerCase().replace(/^`+|[`.,;:!?~。、]+$/g, ''),
    rest: quotedWhole ? rest.replace(/`{1,3}[.!?。！？]?$/, '').trimEnd() : rest,
  };
}

/** The words after a command that was typed with no space, as in `/steer用pnpm` or `/mode：ask`. */
export function wordsJoinedTo(name: string, text: string): string | undefined {
  if (!firstWord(text).word.startsWith(name)) return undefined;
  const after = text.trim().slice(name.length);
  return /^[:：\p{Script=Han}]/u.test(after) ? after.replace(/^[:：]\s*/, '') : undefined;
}

/** A path, such as `/etc/hosts` or `/a.txt`, does not look like a command. */
export const looksLikeCommand = (text: string): boolean => /^\/[\p{L}\p{N}_:-]+$/u.test(firstWord(text).word);

/** One name or path, without the quotes or the closing punctuation that people put round it. */
export function unquote(text: string): string {
  const typed = text.trim().replace(CLOSING_MARK, '');
  return typed.length > 1 && QUOTES.includes(`${typed[0]}${typed.at(-1)}`) ? typed.slice(1, -1).trim() : typed;
}

/** Up to three names that `typed` may have meant, best first. */
export function nearest(typed: string, names: string[]): string[] {
  const gap = (name: string): number =>
    name.includes(typed) || typed.includes(name) ? Math.abs(name.length - typed.length) / 100 : distance(typed, name);
  return names
    .map((name) => ({ name, gap: gap(name) }))
    .filter(({ gap }) => gap <= Math.max(2, typed.length / 3))
    .sort((a, b) => a.gap - b.gap)
    .slice(0, 3)
    .map(({ name }) => name);
}

/** A shell command without its backticks or closing full stop, and with the quotes and dashes that a phone replaces. */
export const cleanCommand = (typed: string): string =>
  typed
    .replace(/。$/, '')
    .replace(/^```(?:\w*\n)?([\s\S]*)```$|^`([^`]*)`$/, '$1$2')
    .replace(/[“”]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/(?<=\s)—/g, '--')
    .trim();

/** Whether there is more to a text than punctuation. */
export const hasWords = (text: string): boolean => /[\p{L}\p{N}]/u.test(text);
