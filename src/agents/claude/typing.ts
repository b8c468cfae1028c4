import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isInside } from '../../projects/paths.ts';
import type { PaneInput } from '../../tmux/tmux.ts';

/** Looks like a space. Claude Code trims real spaces and removes zero-width characters before it looks for commands. */
export const BLANK = '\u2800';

/** A longer paste, or one of over three lines, is wrapped in tags as quoted material. */
const PASTE_LENGTH = 700;

/** Between these lengths, one block is faster than many pieces. Claude Code unfolds none over 100,000. */
const BLOCK_LENGTH = { min: 1000, max: 90_000 };

const IMAGE_NAME = /(?<=\.)(?=png|jpe?g|gif|webp|bmp)/i;
const INVISIBLE = /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;
const EXIT_WORD = /^(exit|quit|:w?q!?)$/i;
/** A path or a comment. */
const NO_COMMAND = /^\/([\w.-]*\/|\*)/;
const MCP_RESOURCE = /^[\w-]+:\S/;
const LONGEST_NAME = 300;

export const visible = (text: string): string => text.replace(INVISIBLE, '');

/** Where the relative paths and the `~` of a mention would be looked up. */
export interface MentionFolders {
  project: string;
  folders: string[];
  home: string;
}

/** The input that puts text in the box, as plain text or as the arguments of a command. It does not press Enter. */
export function typing(text: string, places: MentionFolders, command?: string): PaneInput[] {
  const plain = withoutMentions(clean(text), places);
  const [head, body] = command ? [`/${command} `, plain] : ['', harmless(plain)];
  // The final space closes any list of completions and keeps a backslash from escaping Enter. It is trimmed.
  if (body.length < BLOCK_LENGTH.min || body.length > BLOCK_LENGTH.max || IMAGE_NAME.test(body)) {
    return pieces(`${head}${body} `);
  }
  return [...pieces(head), ...block(body), ...pieces(' ')];
}

/** Pasting the same text twice unfolds it in the box, and once edited it no longer counts as quoted material. */
const block = (text: string): PaneInput[] => [{ paste: text + BLANK }, { paste: text + BLANK }, { key: 'BSpace' }];

/** Joiners and variation selectors stay, since emoji and some scripts need them. */
const clean = (text: string): string =>
  text
    .replace(/\p{Cs}/gu, '\ufffd')
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/(?![\t\n])\p{Cc}|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/gu, '');

/** Keeps Claude Code from reading the text as a command, a shell line or a word that exits. */
function harmless(text: string): string {
  const bare = visible(text).trim();
  const command = bare.startsWith('/') && !NO_COMMAND.test(bare);
  if (!bare || command || EXIT_WORD.test(bare)) return `${BLANK}${text}`;
  return bare.startsWith('!') ? ` ${text}` : text;
}

/**
 * Claude Code attaches `@path` without asking, from anywhere on the disk. Its switch for that would also break
 * the references inside commands, so a mention that may leave the project gets a blank before it instead.
 */
const withoutMentions = (text: string, places: MentionFolders): string =>
  text.replace(/@/g, (at, index: number) => {
    const before = visible(text.slice(Math.max(0, index - 64), index)).at(-1) ?? ' ';
    const mention = /[\s。、？！]/.test(before) && mayLeave(visible(text.slice(index + 1, index + 4096)), places);
    return mention ? `${BLANK}${at}` : at;
  });

function mayLeave(after: string, { project, folders, home }: MentionFolders): boolean {
  if (/^["/]/.test(after) || MCP_RESOURCE.test(after)) return true;
  const [word = ''] = /^\S*/.exec(after) ?? [];
  if (word.includes('..')) return true;
  const found = (name: string): string[] =>
    folders.map((folder) => resolve(folder, name.replace(/^~(?=\/|$)/, home))).filter((path) => existsSync(path));
  // Punctuation or `#L10` may follow the path, so it can end at any character that is not part of a word.
  const ends = [...word.slice(0, LONGEST_NAME).matchAll(/\W|$/g)].map(({ index }) => index).filter(Boolean);
  const paths = ends.flatMap((end) => found(word.slice(0, end)));
  return paths.some((path) => word.length > LONGEST_NAME || !isInside(project, path));
}

/** Pastes that Claude Code takes as typing: short, and none holding the whole name of an image, which it would attach. */
const pieces = (text: string): PaneInput[] =>
  text
    .split(IMAGE_NAME)
    .flatMap((part) => part.match(/[^\n]*\n[^\n]*\n?|[^\n]+/g) ?? [])
    .flatMap(cut)
    .map((paste) => ({ paste }));

/** By characters, not code units; a tab becomes four spaces before the length is judged. */
function cut(text: string): string[] {
  const parts = [''];
  let length = 0;
  for (const char of text) {
    const width = char === '\t' ? 4 : char.length;
    length += width;
    if (length > PASTE_LENGTH) {
      parts.push('');
      length = width;
    }
    parts[parts.length - 1] += char;
  }
  return parts;
}
