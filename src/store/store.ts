import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync } from 'node:fs';
import { opendir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LowSync } from 'lowdb';
import * as z from 'zod';
import { storeWords } from '../../cards/store.ts';
import { errorCode } from '../errors.ts';
import { Collection } from './collection.ts';
import { JsonFile } from './json-file.ts';
import { Marks } from './marks.ts';

export type Document<T> = LowSync<T>;

/** A short, stable id that is safe as a file name. */
export const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 24);

/** The state folder. Writes are synchronous: when one returns it is on the disk, and no two can interleave. */
export class Store {
  private readonly damaged: string[] = [];
  private report = (keptAs: string): void => void this.damaged.push(keptAs);
  private readonly onDamage = (keptAs: string): void => this.report(keptAs);

  constructor(readonly root: string) {
    try {
      chmodSync(this.folder('.'), 0o700);
    } catch (error) {
      throw storeWords.refusal((t) => (errorCode(error) === 'ENOSPC' ? t.diskFull : t.unwritable)(root));
    }
  }

  /** Stamps the folder with this version's format, or refuses one that a newer version has stamped. */
  open(): void {
    this.document('format', z.object({}), {}).write();
  }

  /** Reports each file that is set aside as unreadable, those found so far included. */
  watchDamage(report: (keptAs: string) => void): void {
    // Not from inside the read that found it, whose caller may be what reports.
    this.report = (keptAs) => void setImmediate(report, keptAs);
    for (const keptAs of this.damaged.splice(0)) report(keptAs);
  }

  /** A private folder inside the state folder, created if need be. */
  folder(name: string): string {
    const path = join(this.root, name);
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return path;
  }

  /** One document, read now and kept in memory: look at `.data`, change it with `.update()`. */
  document<T>(name: string, schema: z.ZodType<T>, initial: NoInfer<T>): Document<T> {
    const document = new LowSync(new JsonFile(join(this.root, `${name}.json`), schema, this.onDamage), initial);
    document.read();
    return document;
  }

  /** A text that is made on first use, and stays the same from then on. */
  constant(name: string, make: () => string): string {
    const document = this.document(name, z.string(), '');
    if (!document.data) {
      document.data = make();
      document.write();
    }
    return document.data;
  }

  collection<T>(name: string, schema: z.ZodType<T>): Collection<T> {
    return new Collection(this.folder(name), schema, this.onDamage);
  }

  marks(name: string): Marks {
    return new Marks(this.folder(name));
  }

  /** Removes what has not been written for `ageMs` from one folder, apart from files set aside as damaged. */
  async prune(name: string, ageMs: number): Promise<void> {
    for await (const { name: file } of await opendir(this.folder(name))) {
      const path = join(this.root, name, file);
      const written = (await stat(path).catch(() => undefined))?.mtimeMs ?? Date.now();
      if (Date.now() - written > ageMs && !file.includes('.damaged')) await rm(path, { recursive: true, force: true });
    }
  }
}
