import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ZodType } from 'zod';
import { JsonFile } from './json-file.ts';

/** A folder of small documents by id. The file system is the index, so memory stays flat however many there are. */
export class Collection<T> {
  constructor(
    readonly folder: string,
    private readonly schema: ZodType<T>,
    private readonly onDamage: (keptAs: string) => void,
  ) {}

  has(id: string): boolean {
    return existsSync(this.path(id));
  }

  get(id: string): T | undefined {
    return (this.has(id) ? this.file(id).read() : null) ?? undefined;
  }

  put(id: string, document: T): void {
    this.file(id).write(document);
  }

  delete(id: string): void {
    rmSync(this.path(id), { force: true });
  }

  /** Atomic: the document is in exactly one of the two collections at any moment. */
  move(id: string, target: Collection<T>): void {
    renameSync(this.path(id), target.path(id));
  }

  ids(): string[] {
    return readdirSync(this.folder)
      .filter((name) => name.endsWith('.json'))
      .map((name) => decodeURIComponent(name.slice(0, -'.json'.length)));
  }

  all(): T[] {
    return this.ids().flatMap((id) => this.get(id) ?? []);
  }

  private path(id: string): string {
    return join(this.folder, `${encodeURIComponent(id)}.json`);
  }

  private file(id: string): JsonFile<T> {
    return new JsonFile(this.path(id), this.schema, this.onDamage);
  }
}
