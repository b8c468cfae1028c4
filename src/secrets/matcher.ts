import querystring from 'node:querystring';
import { anyOf, escapeRegExp } from '../regexp.ts';
import { lettersIn } from './letters.ts';
import { looksRandom } from './values.ts';

export const HIDDEN = '[secret]';

/** Secrets are found by runs of this many letters. A hash of 30 bits, shifted by five, covers exactly that many. */
const RUN = 6;
const roll = (hash: number, code: number): number => ((hash << 5) ^ code) & 0x3fffffff;

/** With fewer letters than this, a secret could be part of an ordinary word, so it has to stand by itself. */
const SHORT_LETTERS = 10;
/** A secret made of words needs more, or `shop_dev` would be found in "shop development". */
const SHORT_WORDS = 16;
const isShort = (letters: string): boolean =>
  letters.length < (/\d/.test(letters) || looksRandom(letters) ? SHORT_LETTERS : SHORT_WORDS);
/** A piece of a secret is hidden from this many letters if it looks random, and from twice as many in any case. */
const PIECE_LETTERS = 12;
/** Hiding these wherever they stand would garble ordinary text, so they are hidden only where they are assigned. */
const TOO_SHORT = /^(.{0,3}|[a-z]{1,4}\d|[a-z]{4,5}|[\d.]{4,6})$/i;
const COMMON_WORDS = new Set(
  `postgres postgresql mongodb mariadb rabbitmq minioadmin elastic keycloak grafana wordpress laravel django docker ollama
  password secret changeme example sample default placeholder required optional unused disabled enabled something
  development develop production staging testing localhost database server system master manager public private
  username administrator welcome`.split(/\s+/),
);

/** A diff keeps its signs, and a screen its lines. */
const LINE_STARTS = /\r?\n[+-]?[ │]*/g;
/** A command keeps its shape, so that a second command cannot be approved in the guise of a secret. */
const SHELL_SIGNS = /(?:[\s;|&<>`]|\$\()+/g;

export type Range = [start: number, end: number];

interface Spelling {
  letters: string;
  /** The signs before its first letter and after its last, such as the `==` of base64. */
  opening: string;
  closing: string;
}

/** A secret as written, and as JSON, a URL, HTML and base64 would write it. */
function spellingsOf(secret: string): string[] {
  const html: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };
  const json = JSON.stringify(secret).slice(1, -1);
  const bytes = Buffer.from(secret);
  const spellings = [
    secret,
    json,
    json.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`),
    new URLSearchParams({ '': secret }).toString().slice(1),
    encodeURIComponent(bytes.toString()),
    querystring.unescape(secret),
    secret.replace(/[&<>"']/g, (char) => html[char] ?? char),
    bytes.toString('base64'),
  ];
  return [...new Set(spellings)];
}

/**
 * Finds known secrets in a text. It compares letters and digits alone, so it still finds one that a terminal has
 * wrapped, a diff has prefixed, or Markdown has escaped, and it finds the pieces of one that has been cut.
 */
export class Matcher {
  private readonly runs = new Map<number, { spelling: Spelling; offset: number }[]>();
  /** For the secrets that are too short to be known by their letters. */
  private readonly exact?: RegExp;

  /** A secret that is among `names`, as a database's password may be, is treated as a common word. */
  constructor(secrets: Iterable<string>, names: string[] = []) {
    const patterns: string[] = [];
    for (const secret of [...secrets].filter(Boolean).sort((a, b) => b.length - a.length)) {
      const isName = names.includes(secret) && !looksRandom(secret);
      if (isName || TOO_SHORT.test(secret) || COMMON_WORDS.has(secret.toLowerCase())) {
        patterns.push(assigned(secret));
        continue;
      }
      for (const spelling of spellingsOf(secret)) {
        if (isShort(lettersIn(spelling).letters)) patterns.push(standingAlone(spelling));
        this.index(spelling);
      }
    }
    if (patterns.length > 0) this.exact = new RegExp(patterns.join('|'), 'g');
  }

  hide(text: string, isCommand = false): string {
    return blankOut(text, this.find(text), isCommand);
  }

  find(text: string): Range[] {
    const exact = this.exact ? [...text.matchAll(this.exact)] : [];
    return [...this.byLetters(text), ...exact.map(({ index, 0: found }): Range => [index, index + found.length])];
  }

  private index(written: string): void {
    const { letters, positions } = lettersIn(written);
    const opening = written.slice(0, positions[0]);
    const closing = written.slice((positions.at(-1) ?? 0) + 1);
    const spelling = { letters, opening, closing };
    let hash = 0;
    for (let at = 0; at < letters.length; at++) {
      hash = roll(hash, letters.charCodeAt(at));
      if (at < RUN - 1) continue;
      const places = this.runs.get(hash) ?? [];
      // A value such as `aaaa…` would otherwise be compared once for each of its letters.
      if (places.at(-2)?.spelling !== spelling) places.push({ spelling, offset: at - RUN + 1 });
      this.runs.set(hash, places);
    }
  }

  private byLetters(text: string): Range[] {
    const { letters, positions } = lettersIn(text);
    const ranges: Range[] = [];
    /** The search goes on from the end of the last secret found, so that repetitive text costs no more than other text. */
    let resumeAt = RUN - 1;
    let hash = 0;
    for (let at = 0; at < letters.length; at++) {
      hash = roll(hash, letters.charCodeAt(at));
      const places = at >= resumeAt ? this.runs.get(hash) : undefined;
      if (!places) continue;
      const from = at - RUN + 1;
      const isResuming = at === resumeAt;
      for (const { spelling, offset } of places) {
        const secret = spelling.letters;
        const foundEarlier = !isResuming && offset > 0 && letters[from - 1] === secret[offset - 1];
        if (foundEarlier) continue;
        let length = 0;
        while (offset + length < secret.length && letters[from + length] === secret[offset + length]) length++;
        if (length < RUN) continue;
        const range: Range = [positions[from] ?? 0, (positions[from + length - 1] ?? 0) + 1];
        if (!givesAway(text, range, spelling, offset, length)) continue;
        ranges.push(withSigns(text, range, spelling));
        resumeAt = Math.max(resumeAt, from + length);
      }
    }
    return ranges;
  }
}

/** Each range becomes `[secret]`, once for each line that it is on. */
export function blankOut(text: string, ranges: Range[], isCommand = false): string {
  let shown = '';
  let at = 0;
  for (const [start, end] of merge(ranges)) {
    const kept = text.slice(start, end).match(isCommand ? SHELL_SIGNS : LINE_STARTS) ?? [];
    shown += text.slice(at, start) + HIDDEN + kept.map((signs) => signs + HIDDEN).join('');
    at = end;
  }
  return shown + text.slice(at);
}

/** Whether this much of a secret, found at `range`, is the secret or a piece of it rather than a likeness. */
function givesAway(text: string, [start, end]: Range, { letters }: Spelling, offset: number, length: number): boolean {
  if (length === letters.length) return !isShort(letters);
  const isRandom = looksRandom(letters.slice(offset, offset + length));
  if (length >= PIECE_LETTERS * (isRandom ? 1 : 2)) return true;
  const before = text.slice(Math.max(0, start - 4), start);
  const after = text.slice(end, end + 4);
  const lostEnd = offset === 0 && (/^[_\W]?(…|\.\.\.)/.test(after) || (isRandom && /^[_\W]?(\n|$)/.test(after)));
  const lostStart = offset + length === letters.length && (isRandom || /(…|\.\.\.)[_\W]?$/.test(before));
  return lostEnd || lostStart;
}

function withSigns(text: string, [start, end]: Range, { opening, closing }: Spelling): Range {
  return [
    text.endsWith(opening, start) ? start - opening.length : start,
    text.startsWith(closing, end) ? end + closing.length : end,
  ];
}

/** Matches a short secret that is not part of a longer word, with room for escapes and a wrapped line. */
function standingAlone(secret: string): string {
  const [first, ...rest] = [...secret].map((char) => (char === ' ' ? '\\s' : escapeRegExp(char)));
  const body = ['', ...rest].join('(?:\\\\|[ │]*\\r?\\n[ │]*)?');
  if (!/^[a-z]+$|^\d+$/i.test(secret)) return first + body;
  // MySQL takes a password right after `-p`.
  return `(?<![A-Za-z0-9](?<! -p))${first}${body}(?![A-Za-z0-9])`;
}

/** What stands before a password: a name such as `DB_PASSWORD=`, or an option. */
const BEFORE_A_PASSWORD = anyOf(
  /(?:PASS|PWD?|PIN|SECRET|TOKEN|KEY)[A-Z0-9_\\]{0,30}["']?[ \t]{0,9}[=:][ \t]{0,9}\\?["']?/,
  /(?:[Pp]assw(?:or)?d|[Ss]ecret)["']?(?:=|: ?| = (?=["']))["']?/,
  /--password |mysql\w{0,5} [^\n]{0,80}-p/,
).source;

/** Matches a value only where it is given as a password, in a URL too. */
function assigned(secret: string): string {
  const value = escapeRegExp(secret);
  return `${value}(?!\\.?\\w)(?<=(?:${BEFORE_A_PASSWORD})${value})|${value}(?=@)(?<=:${value})`;
}

function merge(ranges: Range[]): Range[] {
  const merged: Range[] = [];
  for (const [start, end] of ranges.sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}
