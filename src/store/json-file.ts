import {
  closeSync,
  fdatasyncSync,
  fsyncSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import type { SyncAdapter } from 'lowdb';
import * as z from 'zod';
import { storeWords } from '../../cards/store.ts';

/** The format of everything in the state folder. Raise it only together with a migration. */
export const FORMAT = 1;

const Envelope = z.object({ format: z.number(), data: z.unknown() });

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** A lowdb adapter whose writes are atomic and on the disk by the time they return. */
export class JsonFile<T> implements SyncAdapter<T> {
  constructor(
    private readonly path: string,
    private readonly schema: z.ZodType<T>,
    private readonly onDamage: (keptAs: string) => void,
  ) {}

  read(): T | null {
    let stored: z.infer<typeof Envelope>;
    try {
      stored = Envelope.parse(JSON.parse(readFileSync(this.path, 'utf8')));
      if (stored.format <= FORMAT) return this.schema.parse(stored.data);
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return null;
      if (!(error instanceof SyntaxError || error instanceof z.ZodError)) throw error;
      const keptAs = `${this.path}.damaged-${Date.now()}`;
      renameSync(this.path, keptAs);
      this.onDamage(keptAs);
      return null;
    }
    throw storeWords.refusal((t) => t.newer(this.path));
  }

  write(data: T): void {
    const draft = `${this.path}.draft`;
    try {
      withFile(draft, 'w', (file) => {
        writeFileSync(file, JSON.stringify({ format: FORMAT, data }));
        fdatasyncSync(file);
      });
      renameSync(draft, this.path);
      withFile(dirname(this.path), 'r', fsyncSync);
    } catch (error) {
      rmSync(draft, { force: true });
      throw errorCode(error) === 'ENOSPC' ? storeWords.refusal((t) => t.diskFull(this.path)) : error;
    }
  }
}

export function withFile<T>(path: string, flags: string, use: (file: number) => T): T {
  const file = openSync(path, flags, 0o600);
  try {
    return use(file);
  } finally {
    closeSync(file);
  }
}
