import { note, text } from '../../../../cards/card.ts';
import type { Page } from '../../../chat/channel.ts';
import { wordsOf } from '../../../chat/plain-text.ts';
import type { PageBlock } from './render.ts';

/** The fields that a card needs in order to work. People do not read them, so they are never masked. */
const UNMASKED = new Set(['id', 'path', 'name', 'value', 'initial']);

const EMAIL = /(?<![\w.+-])([\w.+-])[\w.+-]{0,63}@([\w-])[\w.-]{0,200}\.([a-z]{2,20})/gi;
/** Mobile, identity and bank card numbers, international numbers, and numbers written in groups. */
const NUMBER = /(?<!\w)(?:\d{11,19}X?|\+\d[\d -]{6,16}\d|\(?\d{3,4}\)?[ -]\d{3,4}[ -]?\d{4})(?!\w)/g;

/** The same words and controls, with no Markdown, images or panels. */
export function simplify(page: Page, keepMentions: boolean): Page {
  const stays = ({ kind }: PageBlock): boolean =>
    kind === 'row' || kind === 'form' || (kind === 'people' && keepMentions);
  return { ...page, content: page.content.map((block) => (stays(block) ? block : text(wordsOf(block)))) };
}

/** Hides what the content audit looks for, and says so. */
export function mask(page: Page, notice: string): Page {
  const masked: Page = JSON.parse(JSON.stringify(page), (key, value: unknown) =>
    typeof value === 'string' && !UNMASKED.has(key)
      ? value
          .replace(EMAIL, '$1•••＠$2•••.$3')
          .replace(NUMBER, (number) => `${number.slice(0, 3)}•••${number.slice(-2)}`)
      : value,
  );
  return { ...masked, content: [...masked.content, note(notice)] };
}

/** A card for the buttons and forms of one that went out as text. */
export function controlsOnly(page: Page, notice: string): Page {
  const controls = page.content.filter(({ kind }) => kind === 'row' || kind === 'form');
  return { title: { ...page.title, text: 'larkmux' }, content: [note(notice), ...controls], actions: page.actions };
}
