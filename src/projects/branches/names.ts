import { join } from 'node:path';

const MAX_LENGTH = 32;
const MAX_WORDS = 6;
/** A longer run of Latin letters and digits is an id or a key, which does not belong in a public name. */
const NOT_A_WORD = /[a-z][a-z\d+.-]*:\/\/\S+|[\w+/=-]*\d[\w+/=-]{15,}|[\w+/=-]{15,}\d[\w+/=-]*|[a-z\d]{21,}/g;

/** A name that is cut short reads badly if it ends on one of these. */
const JOINING_WORD = /^(a|an|the|and|or|with|to|of|for|in|on|at|by|from|that|so)$/;

function hyphenate(words: string[], suffix: string): string {
  const kept: string[] = [];
  for (const word of words.slice(0, MAX_WORDS)) {
    if (kept.length > 0 && [...kept, word].join('-').length > MAX_LENGTH) break;
    kept.push([...word].slice(0, MAX_LENGTH / 2 + 4).join(''));
  }
  while (kept.length > 1 && kept.length < words.length && JOINING_WORD.test(kept.at(-1) ?? '')) kept.pop();
  return `${kept.join('-') || 'task'}-${suffix}`;
}

const plain = (text: string): string => text.slice(0, 500).normalize('NFKC').toLowerCase().replace(NOT_A_WORD, ' ');

/** A task's first words, in its own language. The suffix keeps apart two tasks that begin alike. */
export const branchName = (task: string, suffix: string): string =>
  hyphenate(plain(task).match(/[\p{L}\p{N}][\p{L}\p{N}\p{Mc}\p{Mn}]*/gu) ?? [], suffix);

/** The same in ASCII, because many build tools fail in a folder with other letters in its path. */
export const folderName = (text: string, suffix: string): string =>
  hyphenate(plain(text).match(/[a-z\d]+/g) ?? [], suffix);

export const branchesFolder = ({ home }: { home: string }): string => join(home, '.branches');
