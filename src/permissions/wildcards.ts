import { readdirSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { Word } from './shell.ts';

/** One `*` in a file's name, as in `src/*.ts`. A name that starts with a dot could become `..`. */
const SIMPLE = /^(?!-)([^*?~=]*\/)?(?!\.)[^*?~=/]*\*[^*?~=/]*$/;
/** Following the links of more files than this would hold up every chat. */
const MOST_MATCHES = 200;

/** Every path that a shell could put in the place of a word. Absent if that is not certain. */
export function matchesOf({ text }: Word, cwd: string): string[] | undefined {
  if (!SIMPLE.test(text) || text.split('/').includes('..')) return undefined;
  const pattern = resolve(cwd, text);
  const folded = (name: string): string => name.normalize().toLowerCase();
  const [start = '', end = ''] = folded(basename(pattern)).split('*');
  try {
    const names = readdirSync(dirname(pattern)).filter(
      (name) => folded(name).startsWith(start) && folded(name).endsWith(end),
    );
    // A name that starts with `-` would be read as an option, and one that is not UTF-8 cannot be checked.
    if (names.length > MOST_MATCHES || names.some((name) => /^-|\ufffd/.test(name))) return undefined;
    return [pattern, ...names.map((name) => resolve(dirname(pattern), name))];
  } catch {
    return undefined;
  }
}
