import type { Block } from '../../cards/card.ts';
import type { Page, WireButton } from './channel.ts';

/** What a block says, with no layout and no buttons. */
export function wordsOf(block: Block<WireButton>): string {
  switch (block.kind) {
    case 'facts':
      return block.rows.map((row) => row.join(': ')).join('\n');
    case 'people':
      return [...block.people.flatMap(({ name }) => name ?? []), block.text].join(' ');
    case 'image':
      return block.alt;
    case 'divider':
      return '';
    case 'fold':
      return [block.title, ...block.content.map(wordsOf)].join('\n');
    case 'form':
      return block.fields
        .flatMap((field) => [field, ...(field.kind === 'input' ? [] : field.options)].map(({ label }) => label))
        .join('\n');
    default:
      return block.text;
  }
}

export const plainText = (page: Page): string =>
  [page.title.text, ...page.content.map(wordsOf)].filter(Boolean).join('\n\n');
