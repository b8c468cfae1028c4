import { type PageBlock, renderBlock } from './render.ts';

/** What something takes of each of a card's limits. */
export interface Weight {
  bytes: number;
  elements: number;
  tables: number;
  /** One to a card, so that the names of their fields cannot clash. */
  forms: number;
}

const NOTHING: Weight = { bytes: 0, elements: 0, tables: 0, forms: 0 };
const MEASURES = ['bytes', 'elements', 'tables', 'forms'] as const;

/** Short of Feishu's 30 KB, 200 elements and five tables: cards grow on its side, and four tables have failed. */
export const PAGE: Weight = { bytes: 24_000, elements: 180, tables: 3, forms: 1 };
/** For one part of a block that has to be split. It leaves room for a fold around it and small blocks beside it. */
export const PART: Weight = { bytes: 20_000, elements: 150, tables: 3, forms: 1 };

/** A card travels as JSON inside JSON. */
export const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(JSON.stringify(value)));

export const weight = (part: Partial<Weight>): Weight => ({ ...NOTHING, ...part });

export const fits = (used: Weight, limit: Weight): boolean => MEASURES.every((key) => used[key] <= limit[key]);

export function weigh(block: PageBlock): Weight {
  const renderer = { imageKey: (): string => 'k'.repeat(64), tables: 0 };
  const elements = renderBlock(block, renderer);
  return {
    bytes: bytesOf(elements),
    // Inside a string the quotes would be escaped.
    elements: JSON.stringify(elements).split('{"tag":').length - 1,
    tables: renderer.tables,
    forms: block.kind === 'form' ? 1 : 0,
  };
}

/** Groups items in order, each group as full as the limit allows. An item that is over it gets a group of its own. */
export function pack<T>(items: T[], weighOne: (item: T) => Weight, limit: Weight = PART): T[][] {
  const groups: T[][] = [];
  let used = NOTHING;
  for (const item of items) {
    const own = weighOne(item);
    const together = { ...used };
    for (const key of MEASURES) together[key] += own[key];
    const group = fits(together, limit) ? groups.at(-1) : undefined;
    used = group ? together : own;
    if (group) group.push(item);
    else groups.push([item]);
  }
  return groups;
}
