import { type Block, buttonsOf, type Content, note } from '../../cards/card.ts';
import type { Page, WireButton } from './channel.ts';

const MOST_MESSAGES = 3;
/** More than any platform fits in three messages, and more than a phone's browser draws with ease. */
const MOST_CHARS = 100_000;
const FIRST_BUDGET = 32_000;
const LEAST_BUDGET = 200;
/** A block or a row of facts takes room however little it says. */
const LEAST_COST = 40;
/** A card ends with what it asks or concludes, so this many blocks there always keep some room. */
const CLOSING_BLOCKS = 4;

type PageBlock = Block<WireButton>;

export interface CardLayout {
  pages: Page[];
  /** The text of the blocks that had to be cut. If there is any, the whole card goes along as a file. */
  cut?: string;
}

/**
 * Splits a card into at most three messages. One that needs more is cut to two, which leaves one for its file,
 * unless it has `sent` three already. Only text is cut: buttons take as many messages as they need.
 */
export function layOut(card: Page, paginate: (card: Page) => Page[], sent: number, attached: string): CardLayout {
  const whole = JSON.stringify(card).length <= MOST_CHARS ? paginate(card) : undefined;
  if (whole && whole.length <= MOST_MESSAGES) return { pages: whole };
  const room = sent < MOST_MESSAGES ? MOST_MESSAGES - 1 : MOST_MESSAGES;
  for (let budget = FIRST_BUDGET; ; budget = Math.floor(budget * 0.7)) {
    const content = within(card.content, budget);
    const title = { ...card.title, text: clip(card.title.text, budget) };
    const pages = paginate({ title, content: [...content, note(attached)], actions: card.actions });
    if (pages.length > room && budget > LEAST_BUDGET) continue;
    const cut = card.content.filter((block) => !content.includes(block)).map(textOf);
    const stays = (page: Page, at: number): boolean =>
      at < room - 1 || at === pages.length - 1 || buttonsOf(page).length > 0;
    return { pages: pages.filter(stays), cut: cut.join('\n') };
  }
}

/** A whole card as Markdown, for the file. */
export const asMarkdown = ({ title, content }: Page): string =>
  `${[`# ${title.text}`, ...content.map(textOf).filter(Boolean)].join('\n\n')}\n`;

function textOf(block: PageBlock): string {
  switch (block.kind) {
    case 'fold':
      return [`## ${block.title}`, ...block.content.map(textOf)].join('\n\n');
    case 'facts':
      return block.rows.map((row) => row.join(': ')).join('\n');
    case 'code':
      return `\`\`\`\`${block.language ?? ''}\n${block.text}\n\`\`\`\``;
    case 'image':
      return block.alt;
    default:
      return 'text' in block ? block.text : '';
  }
}

/** Shares the budget out: short blocks stay whole, long ones are cut alike, and a surplus of blocks is left out. */
function within<B extends PageBlock>(blocks: B[], budget: number): B[] {
  const most = Math.ceil(budget / LEAST_COST / 4);
  const mustStay = (block: B, at: number): boolean =>
    at >= blocks.length - CLOSING_BLOCKS || block.kind === 'form' || (block.kind === 'row' && block.buttons.length > 0);
  const kept = blocks.filter((block, at) => at < most || mustStay(block, at));
  const sizes = kept.map((block) => textOf(block).length).sort((a, b) => a - b);
  let left = budget;
  let share = budget;
  for (const [at, size] of sizes.entries()) {
    share = Math.max(LEAST_COST, Math.floor(left / (sizes.length - at)));
    if (size > share) break;
    left -= size;
  }
  return kept.map((block) => shorten(block, share) as B);
}

function shorten(block: PageBlock, budget: number): PageBlock {
  const isCrowded = block.kind === 'fold' && block.content.length > budget / LEAST_COST;
  if (textOf(block).length <= budget && !isCrowded) return block;
  if (block.kind === 'fold') {
    return { ...block, title: clip(block.title, budget), content: within<Content>(block.content, budget) };
  }
  if (block.kind === 'facts') {
    const rows = block.rows.slice(0, Math.ceil(budget / LEAST_COST / 4));
    const share = budget / rows.length / 2;
    return { ...block, rows: rows.map(([label, value]) => [clip(label, share), clip(value, share)]) };
  }
  if (block.kind === 'image') return { ...block, alt: clip(block.alt, budget) };
  if (block.kind === 'markdown') return { ...block, text: clipMarkdown(block.text, budget) };
  return 'text' in block ? { ...block, text: clip(block.text, budget) } : block;
}

/** A text's start and end, since its last lines matter as much as its first. Each is cut at a line's end if one is near. */
const endsOf = (text: string, length: number): [string, string] => [
  text.slice(0, length * 0.75).replace(/\n[^\n]{0,200}$|[\ud800-\udbff]$/, ''),
  text.slice(-Math.ceil(length / 4)).replace(/^[^\n]{0,200}\n(?=.)|^[\udc00-\udfff]/s, ''),
];

const clip = (text: string, length: number): string =>
  text.length <= length ? text : endsOf(text, length).join('\n…\n');

/** A block of code that is cut is closed and opened again, and a table gets its head again, so the rest reads the same. */
function clipMarkdown(text: string, length: number): string {
  const [start, end] = endsOf(text, length);
  const beforeEnd = text.slice(0, text.length - end.length);
  return `${start}\n${openFence(start)}\n…\n\n${openFence(beforeEnd) || openTableHead(beforeEnd)}${end}`;
}

const openFence = (text: string): string => ((text.match(/^ *```/gm)?.length ?? 0) % 2 ? '```\n' : '');

/** The first two lines of the table in which a text breaks off, if it does. */
function openTableHead(text: string): string {
  const paragraph = text.split(/\n\s*\n/).at(-1) ?? '';
  const lines = paragraph.split('\n');
  const rule = lines.findLastIndex((line) => /^[\s|:-]+$/.test(line) && line.includes('|'));
  return rule > 0 ? `${lines[rule - 1]}\n${lines[rule]}\n` : '';
}
