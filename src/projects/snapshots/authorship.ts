import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { Copies, NotedEdit } from './edit-log.ts';
import { nameIn } from './names.ts';
import { explains, type FileContent, type Report, reportsIn, reversed } from './reports.ts';
import type { Vault } from './vault.ts';

// Two snapshots show that a file changed during a turn, but not who changed which line of it. Each edit of the agent's
// tools is therefore pinned down as two exact versions. Whatever lies between those edits came from someone else.

/** One file's part in one call of an edit tool, with files named as in snapshots. */
export interface ToolEdit {
  from?: string;
  to?: string;
  /** Missing if the tool was let through and never said what it did. */
  hunks?: Report['hunks'];
  /** Copies from just before and just after the call, where there are any. */
  before: Map<string, FileContent>;
  after: Map<string, FileContent>;
  /** Whether `to` may have been there already, although it is reported as new. */
  older: boolean;
}

export interface Rewrite {
  before: FileContent;
  after: FileContent;
}

/** For each file, what the tools did to it, oldest first, or `doubt` if that cannot be told from others' edits. */
export type Authorship = Map<string, Rewrite[] | 'doubt'>;

export const filesOf = ({ from, to }: ToolEdit): string[] => [...new Set([from ?? [], to ?? []].flat())];

/** Oldest first. */
export async function toolEditsOf(vault: Vault, turn: string): Promise<ToolEdit[]> {
  const edits: ToolEdit[] = [];
  for (const noted of await vault.edits.editsOf(turn)) {
    edits.push(...partsOf(vault, noted));
    await yieldToOthers();
  }
  return edits;
}

function partsOf(vault: Vault, noted: NotedEdit): ToolEdit[] {
  const name = (path: string): string => nameIn(vault.project, path) ?? path;
  const load = (copies: Copies = {}): Map<string, FileContent> => {
    const contents = new Map<string, FileContent>();
    for (const [path, copy] of Object.entries(copies)) {
      const content = copy === null ? null : vault.edits.content(copy)?.toString('latin1');
      if (content !== undefined) contents.set(name(path), content);
    }
    return contents;
  };
  const [before, after] = [load(noted.before), load(noted.after)];
  const older = new Set(noted.older?.map(name));
  const reported = reportsIn(vault.project, noted).map(({ from, to, hunks }) => ({
    from: from && name(from),
    to: to && name(to),
    hunks,
    before,
    after,
    older: to !== undefined && older.has(name(to)),
  }));
  const unreported = noted.paths.map(name).filter((file) => !reported.flatMap(filesOf).includes(file));
  return [...reported, ...unreported.map((file) => ({ from: file, to: file, before, after, older: false }))];
}

/** `first` and `last` give each file as it was when the turn began and ended. */
export function authorship(
  edits: ToolEdit[],
  first: (file: string) => FileContent,
  last: (file: string) => FileContent,
): Authorship {
  const found: Authorship = new Map();
  // Walking back from the end, this is each file as it was next seen.
  const next = (file: string): FileContent => {
    const rewrites = found.get(file);
    return rewrites?.[0] && rewrites !== 'doubt' ? rewrites[0].before : last(file);
  };
  const add = (file: string, rewrite: Rewrite): void => {
    const later = found.get(file) ?? [];
    if (later !== 'doubt') found.set(file, [rewrite, ...later]);
  };
  for (const [index, edit] of [...edits.entries()].reverse()) {
    const { from, to } = edit;
    // A call that was refused, or that failed, left its file as it was.
    if (!edit.hunks && from && edit.before.get(from) === next(from)) continue;
    const rewrite = pinDown(edit, edits.slice(0, index), first, next);
    if (!rewrite) for (const file of filesOf(edit)) found.set(file, 'doubt');
    else if (from && from === to) add(from, rewrite);
    else {
      if (from) add(from, { before: rewrite.before, after: null });
      if (to) add(to, { before: null, after: rewrite.after });
    }
  }
  // What was moved can be taken away only if it can also be put back, since a person may have just typed it.
  const inDoubt = (file?: string): boolean => file !== undefined && found.get(file) === 'doubt';
  const removed = new Set(edits.filter(({ from }) => inDoubt(from)).flatMap((edit) => linesMarked('-', edit)));
  for (const edit of edits) {
    const received = inDoubt(edit.from) || linesMarked('+', edit).some((line) => removed.has(line));
    if (edit.to && received) found.set(edit.to, 'doubt');
  }
  return found;
}

function linesMarked(sign: '+' | '-', { hunks = [] }: ToolEdit): string[] {
  const marked = hunks.flatMap(({ lines }) => lines).filter((line) => line.startsWith(sign));
  return marked.map((line) => line.slice(1).trim()).filter((line) => /[\p{L}\p{N}]/u.test(line));
}

/** The exact content before and after an edit, if it can be known. */
function pinDown(
  edit: ToolEdit,
  earlier: ToolEdit[],
  first: (file: string) => FileContent,
  next: (file: string) => FileContent,
): Rewrite | undefined {
  const { from, to, hunks } = edit;
  if (!hunks || (to && to !== from && !wasAbsent(to, edit, earlier, first))) return undefined;
  const files = (contents: (FileContent | undefined)[]): string[] => contents.filter((one) => typeof one === 'string');
  const previous = from ? earlier.findLast((other) => other.to === from)?.after.get(from) : undefined;
  const befores = from ? files([edit.before.get(from), previous, first(from)]) : [null];
  const afters = to ? files([edit.after.get(to), next(to)]) : [null];
  for (const after of afters) {
    const before = befores.find((content) => explains(hunks, content, after));
    if (before !== undefined) return { before, after };
  }
  // No copy fits: the tool did not ask first, or a person typed while it waited for its answer.
  for (const after of from ? afters : []) {
    const before = reversed(hunks, after, [...befores, ...afters]);
    if (before !== undefined) return { before, after };
  }
  return undefined;
}

/** Some agents report a file that they overwrite as new. What it held then is unknown, and may be a person's. */
function wasAbsent(file: string, edit: ToolEdit, earlier: ToolEdit[], first: (file: string) => FileContent): boolean {
  if (edit.before.has(file)) return edit.before.get(file) === null;
  const previous = earlier.findLast((other) => other.hunks && filesOf(other).includes(file));
  const expected = previous ? previous.to !== file : first(file) === null;
  // A file that is moved keeps its age.
  return expected && (edit.from !== undefined || !edit.older);
}
