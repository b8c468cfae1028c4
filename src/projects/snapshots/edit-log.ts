import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import * as z from 'zod';
import { orUndefined } from '../../errors.ts';
import { Lines } from '../../store/lines.ts';
import { digest } from '../../store/store.ts';
import { contentOnDisk, lstatOnDisk } from './names.ts';

/** A call of an edit tool, with the absolute paths that it writes. */
export interface EditCall {
  id: string;
  paths: string[];
  diff?: string;
}

/** By absolute path: the name of a copy of the file, or `null` if there was no file. An unreadable one has no entry. */
const Copies = z.record(z.string(), z.string().nullable());
export type Copies = z.infer<typeof Copies>;

/** A call has one line from when it was let through, and one from when it was done. Either may be missing. */
const NotedEdit = z.object({
  id: z.string(),
  paths: z.array(z.string()).default([]),
  before: Copies.optional(),
  after: Copies.optional(),
  diff: z.string().optional(),
  /** The files that may have been there already, whatever the diff says. */
  older: z.array(z.string()).optional(),
});
export type NotedEdit = z.infer<typeof NotedEdit>;

export const EDITS = 'edits';

/** Longer than writing a new file takes, and far shorter than a model takes to read a file and write it again. */
const WRITING_MS = 100;

const nameOf = (content: Buffer): string => createHash('sha256').update(content).digest('hex');

/**
 * What each turn's edit tools reported, with exact copies of their files from just before and just after.
 * Files are read at once, but written in the background, so that a tool call does not wait for the disk.
 */
export class EditLog {
  private readonly inOrder = pLimit(1);

  constructor(private readonly folder: string) {}

  expect(turn: string, { id, paths }: EditCall): void {
    this.append(turn, { id, paths, before: this.copy(paths) });
  }

  done(turn: string, { id, paths, diff }: EditCall): void {
    const older = paths.filter((path) => {
      const stats = lstatOnDisk(path);
      // A file system that keeps no time of birth reports 0, which leaves the file in doubt.
      return stats && stats.mtimeMs - stats.birthtimeMs > WRITING_MS;
    });
    this.append(turn, { id, paths, after: this.copy(paths), diff, older });
  }

  /** Oldest first, one for each call. */
  async editsOf(turn: string): Promise<NotedEdit[]> {
    await this.inOrder(() => {});
    const edits = new Map<string, NotedEdit>();
    for (const line of new Lines(this.fileOf(turn), NotedEdit).all()) {
      const known = edits.get(line.id);
      // An event may be heard again after a restart, when less is known about it.
      if (!known?.after && !known?.diff) edits.set(line.id, { ...known, ...line });
    }
    return [...edits.values()];
  }

  /** Nothing, if the copy has been pruned or a crash cut it off. */
  content(name: string): Buffer | undefined {
    const content = orUndefined(() => readFileSync(join(this.folder, name)));
    return content && nameOf(content) === name ? content : undefined;
  }

  private copy(paths: string[]): Copies {
    const copies: Copies = {};
    for (const path of paths) {
      if (!lstatOnDisk(path)) copies[path] = null;
      const content = contentOnDisk(path);
      if (!content) continue;
      const name = nameOf(content);
      copies[path] = name;
      this.later(() => writeFile(join(this.folder, name), content, { mode: 0o600 }));
    }
    return copies;
  }

  private append(turn: string, line: NotedEdit): void {
    // The line break comes first, to end a line that a crash cut off.
    this.later(() => appendFile(this.fileOf(turn), `\n${JSON.stringify(line)}`));
  }

  /** A write that fails leaves an edit unaccounted for, and an undo keeps what it cannot account for. */
  private later(write: () => Promise<void>): void {
    const withFolder = (): Promise<void> => mkdir(this.folder, { recursive: true }).then(write);
    this.inOrder(() => write().catch(withFolder)).catch(() => {});
  }

  private fileOf(turn: string): string {
    return join(this.folder, `${digest(turn)}.jsonl`);
  }
}
