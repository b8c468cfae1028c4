import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from 'diff';
import * as z from 'zod';
import { Lines } from '../../store/lines.ts';
import { digest } from '../../store/store.ts';
import { nameIn } from './compare.ts';
import { look } from './take.ts';
import type { Vault } from './vault.ts';

// Two snapshots show that a file changed during a turn, but not who changed which line of it. The diffs that the
// agent's edit tools report do: whatever is left of the change when they are taken out came from another hand.

const ToolEdit = z.object({
  id: z.string(),
  diff: z.string(),
  /** The files that were there already, whatever the diff says. */
  older: z.array(z.string()).optional(),
});
type ToolEdit = z.infer<typeof ToolEdit>;

/** A finished call of an edit tool, with the absolute paths that it wrote. */
export interface Reported {
  id: string;
  paths: string[];
  diff?: string;
}

/** What one call of an edit tool did to one file. `from` is missing if it wrote the file afresh. */
export interface Patch {
  from?: string;
  to?: string;
  hunks: StructuredPatchHunk[];
  /** Whether `to` is known to have been there already. */
  existed: boolean;
}

export type Authorship =
  | { kind: 'agent' }
  /** `rest` is the file with everything but the agent's edits. */
  | { kind: 'both'; rest: string }
  /** Another hand changed the very lines that the agent wrote, or may have written some that it wrote over. */
  | { kind: 'entangled' };

/** Lines that an edit replaced, with the unchanged lines around them. */
interface Replacement {
  at: number;
  above: string[];
  /** As reported. The others are `plain`. */
  removed: string[];
  added: string[];
  below: string[];
}

export const EDITS = 'edits';
/** How many unchanged lines must be found on each side of an edit: the usual three, or else the nearest. */
const CONTEXTS = [3, 1];
/** Longer than writing a new file takes, and shorter than a model takes to read a file and write it again. */
const WRITING_MS = 1000;

const editLog = (vault: Vault, turn: string): Lines<ToolEdit> =>
  new Lines(join(vault.dir, EDITS, `${digest(turn)}.jsonl`), ToolEdit);

export function noteEdit(vault: Vault, turn: string, { id, paths, diff }: Reported): void {
  mkdirSync(join(vault.dir, EDITS), { recursive: true });
  const older = paths.filter((path) => {
    const stats = look(path);
    // Some file systems keep no time of birth.
    return stats?.birthtimeMs && stats.mtimeMs - stats.birthtimeMs > WRITING_MS;
  });
  if (diff) editLog(vault, turn).append({ id, diff, older });
}

/** Oldest first. A diff that cannot be read accounts for nothing. */
export function patchesOf(vault: Vault, turn: string): Patch[] {
  const parse = (diff: string): StructuredPatch[] => {
    try {
      return parsePatch(diff);
    } catch {
      return [];
    }
  };
  const name = (path?: string): string | undefined =>
    path && path !== '/dev/null' ? (nameIn(vault.project, resolve(vault.project, path)) ?? path) : undefined;
  // An event may be heard again after a restart, when less is known about it.
  const edits = new Map<string, ToolEdit>();
  for (const edit of editLog(vault, turn).all()) if (!edits.has(edit.id)) edits.set(edit.id, edit);
  return [...edits.values()].flatMap(({ diff, older = [] }) => {
    const existing = new Set(older.map(name));
    return parse(diff).map(({ oldFileName, newFileName, hunks }) => {
      const to = name(newFileName);
      return { from: name(oldFileName), to, hunks, existed: existing.has(to) };
    });
  });
}

/** Agents report lines without their endings or a byte order mark, and Claude Code with spaces for leading tabs. */
const plain = (line: string): string =>
  line.replace(/^\ufeff|\r$/g, '').replace(/^\t+/, (tabs) => '  '.repeat(tabs.length));

const linesOf = (text: string): string[] => (text ? text.replace(/\n$/, '').split('\n') : []);
const alike = (a: string[], b: string[]): boolean => a.length === b.length && a.every((line, n) => line === b[n]);

/** Who turned `before` into `after`, given the agent's patches to that file. */
export function authorship(before: string, after: string, patches: Patch[]): Authorship {
  const original = linesOf(before);
  const spelling = new Map(original.map((line) => [plain(line), line]));
  const spell = (line: string): string =>
    spelling.get(plain(line)) ?? (before.includes('\r\n') ? line.replace(/\r?$/, '\r') : line);
  let lines = linesOf(after);
  for (const [index, { from, hunks, existed }] of [...patches.entries()].reverse()) {
    const [replacements, plainLines] = [hunks.flatMap(replacementsIn), lines.map(plain)];
    if (!from) {
      const content = replacements.flatMap(({ added }) => added);
      // Some agents report a file that they overwrite as new. What it held then is unknown, and may be a person's.
      const overwritten = existed || (index === 0 ? before !== '' : patches[index - 1]?.to !== undefined);
      if (overwritten || !alike(plainLines, content)) return { kind: 'entangled' };
      if (index === 0) return { kind: 'agent' };
    }
    const pieces: string[][] = [];
    let done = 0;
    for (const replacement of replacements) {
      const at = locate(plainLines, replacement);
      if (at === undefined || at < done) return { kind: 'entangled' };
      pieces.push(lines.slice(done, at), replacement.removed.map(spell));
      done = at + replacement.added.length;
    }
    lines = [...pieces, lines.slice(done)].flat();
  }
  if (alike(lines.map(plain), original.map(plain))) return { kind: 'agent' };
  return { kind: 'both', rest: lines.join('\n') + (lines.length > 0 && /^$|\n$/.test(after) ? '\n' : '') };
}

function replacementsIn({ newStart, lines }: StructuredPatchHunk): Replacement[] {
  const found: Replacement[] = [];
  let at = Math.max(0, newStart - 1);
  let unchanged: string[] = [];
  let open: Replacement | undefined;
  for (const line of lines.filter((one) => !one.startsWith('\\'))) {
    const [sign, text] = [line.charAt(0), plain(line.slice(1))];
    if (sign === '-' || sign === '+') {
      if (!open) {
        open = { at, above: unchanged, removed: [], added: [], below: [] };
        unchanged = open.below;
        found.push(open);
      }
      if (sign === '-') open.removed.push(line.slice(1));
      else open.added.push(text);
    } else {
      open = undefined;
      unchanged.push(text);
    }
    if (sign !== '-') at++;
  }
  return found;
}

/** Where the added lines are now: where they were put, or else in the only place that fits. */
function locate(lines: string[], { at, above, added, below }: Replacement): number | undefined {
  for (const width of CONTEXTS) {
    const lead = above.slice(-width);
    const wanted = [...lead, ...added, ...below.slice(0, width)];
    const fits = (start: number): boolean => wanted.every((line, n) => lines[start - lead.length + n] === line);
    if (fits(at)) return at;
    const places = [...lines.keys(), lines.length].filter(fits);
    if (places.length === 1) return places[0];
  }
  return undefined;
}
