import { randomUUID } from 'node:crypto';
import { closeSync, fdatasyncSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';

interface Options {
  /** Waits until the file is on the disk, so that it also survives a power cut. This takes milliseconds. */
  synced?: boolean;
  /** Where the content is written first. It must be on the same file system. */
  draft?: string;
  /** Saves the write to disk that renaming over a file causes on Linux, but a crash may leave only the draft. */
  removeFirst?: boolean;
}

export const draftOf = (path: string): string => `${path}.draft`;

/** Writes a private file by way of a draft, so that a reader or a crash finds either the old content or the new. */
export function replaceFile(path: string, content: string | Uint8Array, options: Options = {}): void {
  const { synced = false, draft = draftOf(path), removeFirst = false } = options;
  withFile(draft, 'w', (file) => {
    try {
      writeFileSync(file, content);
      if (synced) fdatasyncSync(file);
      if (removeFirst) rmSync(path, { force: true });
      renameSync(draft, path);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
  });
  if (synced) withFile(dirname(path), 'r', fsyncSync);
}

/** For content that takes time to arrive. Lends `use` a path in `folder`, and removes whatever is left there after. */
export function withDraft<T>(folder: string, use: (draft: string) => Promise<T>): Promise<T> {
  const draft = draftOf(join(folder, randomUUID()));
  return use(draft).finally(() => rm(draft, { force: true }));
}

export function withFile<T>(path: string, flags: string, use: (file: number) => T): T {
  const file = openSync(path, flags, 0o600);
  try {
    return use(file);
  } finally {
    closeSync(file);
  }
}
