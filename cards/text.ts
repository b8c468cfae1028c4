// Ways to put words together, for every card.
import { type Lang, wording } from './wording.ts';

const words = wording({
  zh: { more: (count: number) => `……还有 ${count} 项` },
  en: { more: (count) => `… and ${count} more` },
});

/** How far a step, a task or a stage has got. */
export const STEP_MARKS = { done: '✓', failed: '✗', skipped: '–', active: '▶', pending: '○' };

/** In English: `1 file`, `2 files`. */
export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Joins the parts whose condition held. */
export const joined = (parts: (string | false | undefined | 0)[], separator = ' · '): string =>
  parts.filter(Boolean).join(separator);

export const andMore = (lang: Lang, count: number): string => words[lang].more(count);

/** A list as one text, cut at a length that still reads on a phone. */
export function listed(lang: Lang, lines: string[], most = 40): string {
  const more = lines.length > most ? [andMore(lang, lines.length - most)] : [];
  return [...lines.slice(0, most), ...more].join('\n');
}

export const lastLines = (output: string, count: number): string => output.split('\n').slice(-count).join('\n');

export function fileSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  // Rounded first, so that a size just under a megabyte does not read "1024.0 KB".
  const kilobytes = (bytes / 1024).toFixed(1);
  return Number(kilobytes) < 1024 ? `${kilobytes} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}
