import { firstWord } from '../../chat/parse.ts';

/** A GSD command whatever its spelling: `plan-phase` and `1`. The name is empty for a bare `/gsd`. */
export interface Call {
  name: string;
  args: string;
}

const PREFIX = /^[/$]gsd(?:[:_‐–—-]+|$)/;

export const isGsdWord = (word: string): boolean => PREFIX.test(word);

/** Phones turn `--` into a dash, and Chinese keyboards widen digits. Only whole flags and numbers are put right. */
const plainArguments = (args: string): string =>
  args
    .replace(/(?<=^|\s)(?:[—–]{1,2}|－－)(?=[a-z][a-z-]*(?:[\s=]|$))/g, '--')
    .replace(/(?<=^|\s)([\d０-９]+(?:[.．][\d０-９]+)*)(?:[。.]$|(?=\s|$))/g, (_, number: string) =>
      number.normalize('NFKC'),
    );

/** Reads `/gsd:x`, `/gsd-x`, `/gsd x` or `$gsd-x`. */
export function parseCall(text: string): Call | undefined {
  const first = firstWord(text);
  if (!isGsdWord(first.word)) return undefined;
  const joined = first.word.replace(PREFIX, '');
  const { word, rest } = joined ? { word: joined, rest: first.rest } : firstWord(first.rest);
  return { name: word.replace(/[_‐–—]/g, '-'), args: plainArguments(rest) };
}

/** The commands of a message that has one on every line, which may be a list. Else the lines are one's arguments. */
export function parseBatch(text: string): Call[] | undefined {
  const lines = text.split(/\r?\n/).filter((line) => line.trim());
  const calls = lines.flatMap((line) => parseCall(line.replace(/^\s*(?:[-*•]|\d+[.)、])\s*/, '')) ?? []);
  return calls.length > 1 && calls.length === lines.length ? calls : undefined;
}
