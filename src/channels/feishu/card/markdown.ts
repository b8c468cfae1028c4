import type { Token } from 'markdown-it';
import { isTooDeep, isWebLink, markdownTokens, targetOf } from '../../../../cards/markdown.ts';
import { escapeInline, escapeStarts, fenced, isLanguage, literal } from './escape.ts';

/** A part of a Markdown text that can stand alone: a top-level block, or one item of a top-level list. */
export interface Piece {
  source: string;
  /** The piece in Feishu's Markdown, with nothing in it that mentions, embeds or vanishes. */
  safe: string;
  tables: number;
  token: Token;
}

const MARKS: Record<string, string> = { strong: '**', em: '*', s: '~~' };
const ALIGNMENTS: Record<string, string> = { left: ':--', center: ':-:', right: '--:' };

const attribute = (token: Token, name: string): string => String(token.attrGet(name) ?? '');
const oneLine = (text: string): string => escapeInline(text.replaceAll('\n', ' '));

/** Feishu only follows web links, and only shows images that were uploaded to it. */
function link(label: string, token: Token, plain: boolean): string {
  const url = targetOf(token);
  const title = attribute(token, 'title') && ` (${oneLine(attribute(token, 'title'))})`;
  const shown = oneLine(url);
  if (!plain && isWebLink(url)) {
    const target = url.replace(/[\s<>()[\]`|\\]/g, (c) => (c === '(' ? '%28' : c === ')' ? '%29' : encodeURI(c)));
    return `[${label || shown}](${target})${title}`;
  }
  const repeats = !label || [label, `mailto:${label}`].includes(shown) || label === `\`${url}\``;
  return (repeats ? label || shown : `${label} (${shown})`) + title;
}

/** Feishu ignores emphasis that touches Chinese text, so a space goes between them. */
function mark(token: Token, before?: Token, after?: Token): string {
  const marks = MARKS[token.tag] ?? '';
  const left = (before?.type === 'text' && before.content.at(-1)) || '';
  const right = (after?.type === 'text' && after.content[0]) || '';
  const touches = /[\p{L}\p{N}]/u.test(token.nesting === 1 ? left : right) && !/^\w\w$/.test(left + right);
  if (!touches) return marks;
  return token.nesting === 1 ? ` ${marks}` : `${marks} `;
}

/** Whether Feishu would find the whole of a bare URL by itself, and nothing more. */
const staysBare = (opening: Token, label: string, after?: Token): boolean =>
  opening.markup === 'linkify' &&
  label === targetOf(opening) &&
  (!after || after.type.endsWith('break') || /^\s/.test(after.content));

function inline(children: Token[], inCell = false): string {
  const tokens = children.filter(({ type, content }) => type !== 'text' || content);
  let parts: string[] = [];
  const links: { token: Token; before: string[] }[] = [];
  // Two code spans that touch would read as one with a different end.
  const add = (text: string): unknown =>
    text && parts.push(text[0] === '`' && parts.at(-1)?.endsWith('`') ? ` ${text}` : text);
  for (const [at, token] of tokens.entries()) {
    const { type, content } = token;
    if (type === 'link_open') {
      links.push({ token, before: parts });
      parts = [];
    } else if (type === 'link_close') {
      const label = parts.join('');
      const opened = links.pop();
      parts = opened?.before ?? [];
      const opening = opened?.token ?? token;
      add(staysBare(opening, label, tokens[at + 1]) ? label : link(label, opening, links.length > 0));
    } else if (type === 'image') add(link(oneLine(content), token, links.length > 0));
    else if (type === 'softbreak' || type === 'hardbreak') add(inCell ? '<br>' : '\n');
    else if (type === 'code_inline' && !(inCell ? /[`|]/ : /[`\u2028\u2029]/).test(content)) add(`\`${content}\``);
    else add(token.tag in MARKS ? mark(token, tokens[at - 1], tokens[at + 1]) : oneLine(content));
  }
  return parts.join('');
}

/** Undefined when a row has more cells than the header, since Markdown drops those. */
function table(tokens: Token[], lines: string[]): string | undefined {
  const rows: string[][] = [];
  const rule: string[] = [];
  for (const token of tokens) {
    if (token.type === 'tr_open') rows.push([]);
    if (token.type === 'th_open') rule.push(ALIGNMENTS[attribute(token, 'style').replace('text-align:', '')] ?? '---');
    // A row of dashes could be counted as the rule of another table.
    if (token.type === 'inline') rows.at(-1)?.push(inline(token.children ?? [], true).replace(/(?<=^:?)-/, '&#45;'));
  }
  const cells = (line: string): number =>
    line
      .replace(/^[\s>]*\|?/, '')
      .trimEnd()
      .replace(/\|$/, '')
      .split(/(?<!\\)\|/).length;
  if (lines.slice(2).some((line) => cells(line) > rule.length)) return undefined;
  return rows
    .toSpliced(1, 0, rule)
    .map((row) => `| ${row.join(' | ')} |`)
    .join('\n');
}

function write(tokens: Token[], lines: string[]): Pick<Piece, 'safe' | 'tables'> {
  const out: string[] = [];
  /** The quotes and list items that are open, with what each puts before its next line and before later ones. */
  const open: { next: string; later: string }[] = [];
  let tables = 0;
  const put = (text: string): void => {
    for (const line of text.split('\n')) {
      out.push(open.map(({ next }) => next).join('') + line);
      for (const container of open) container.next = container.later;
    }
  };
  // Feishu only knows code blocks and tables at the margin, so lists start again from there.
  const atMargin = (text: string): void => {
    if (open.some(({ next, later }) => next !== later)) put('');
    for (const container of open) if (!container.later.trim()) container.next = container.later = '';
    out.push('', text, '');
  };
  for (let at = 0, token = tokens[0]; token; token = tokens[++at]) {
    const { type, info, content } = token;
    const previous = tokens[at - 1];
    if (type === 'blockquote_open') open.push({ next: '> ', later: '> ' });
    else if (type === 'list_item_open') {
      const next = info ? `${info}. ` : '- ';
      open.push({ next, later: ' '.repeat(Math.max(4, next.length)) });
    } else if (type === 'blockquote_close' || type === 'list_item_close') {
      if (previous?.nesting === 1) put('');
      open.pop();
    } else if (type === 'inline') {
      const text = inline(token.children ?? []);
      // The largest headings are too large for a chat.
      if (previous?.type === 'heading_open')
        put(`${'#'.repeat(Math.min(6, Number(previous.tag[1]) + 2))} ${text.replaceAll('\n', ' ')}`);
      else put(escapeStarts(tokens[at - 2]?.type === 'list_item_open' ? checkbox(text) : text));
    } else if (type === 'paragraph_close' && !token.hidden) put('');
    else if (type === 'hr') atMargin('---');
    else if (type === 'fence' || type === 'code_block') {
      atMargin(isLanguage(info.trim()) ? fenced(content, info.trim()) : `${literal(info.trim())}\n${fenced(content)}`);
    } else if (type === 'table_open') {
      const start = at;
      while (tokens[at]?.type !== 'table_close') at++;
      const source = lines.slice(...(token.map ?? []));
      const written = table(tokens.slice(start, at), source);
      atMargin(written ?? fenced(source.join('\n')));
      if (written) tables++;
    }
  }
  return { safe: out.join('\n').trim(), tables };
}

const checkbox = (text: string): string =>
  text.replace(/^&#91;([ xX])&#93; /, (_, mark) => (mark === ' ' ? '☐ ' : '☑ '));

/** A card's text is split, weighed and drawn in one go, and each of those needs its pieces. */
const justParsed = new Map<string, Piece[]>();

/** The pieces of a text, in order. Their sources add up to the whole, apart from white space at its end. */
export function parseMarkdown(whole: string): Piece[] {
  const text = whole.trimEnd();
  const pieces = justParsed.get(text) ?? parse(text);
  if (justParsed.size === 0) setImmediate(() => justParsed.clear());
  justParsed.set(text, pieces);
  return pieces;
}

function parse(text: string): Piece[] {
  const lines = text.split(/\r\n?|\n/);
  const groups: [Token, ...Token[]][] = [];
  for (const token of markdownTokens(text)) {
    if (token.level === 0 && token.type.includes('_list_')) continue;
    const starts = token.level === 0 ? token.nesting >= 0 : token.level === 1 && token.type === 'list_item_open';
    if (starts) groups.push([token]);
    else groups.at(-1)?.push(token);
  }
  return groups.map((tokens, index) => {
    const [token] = tokens;
    const source = `${lines.slice(token.map?.[0], groups[index + 1]?.[0].map?.[0]).join('\n')}\n`;
    return { source, token, ...(isTooDeep(tokens) ? { safe: fenced(source), tables: 0 } : write(tokens, lines)) };
  });
}

export function renderMarkdown(text: string): Pick<Piece, 'safe' | 'tables'> {
  const pieces = parseMarkdown(text);
  const parts = pieces.map(({ safe, token }, index) => {
    const sameList = token.type === 'list_item_open' && pieces[index + 1]?.token.type === token.type;
    return safe + (sameList ? '\n' : '\n\n');
  });
  return { safe: parts.join('').trimEnd(), tables: pieces.reduce((sum, { tables }) => sum + tables, 0) };
}
