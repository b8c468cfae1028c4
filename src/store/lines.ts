import { existsSync, fdatasyncSync, fstatSync, readFileSync, readSync, writeFileSync } from 'node:fs';
import type { ZodType } from 'zod';
import { withFile } from './json-file.ts';

const NEWLINE = 0x0a;

/** An append-only file of JSON lines. A line that was cut off or damaged is skipped and costs no other. */
export class Lines<T> {
  constructor(
    readonly path: string,
    private readonly schema: ZodType<T>,
  ) {}

  append(entry: T): void {
    withFile(this.path, 'a+', (file) => {
      const last = Buffer.of(NEWLINE);
      readSync(file, last, 0, 1, Math.max(0, fstatSync(file).size - 1));
      writeFileSync(file, `${last[0] === NEWLINE ? '' : '\n'}${JSON.stringify(entry)}\n`);
      fdatasyncSync(file);
    });
  }

  all(): T[] {
    return [...this.newestFirst()].reverse();
  }

  /** Parses lazily, so a search that stops early does not pay for the rest. */
  *newestFirst(): Generator<T> {
    const bytes = existsSync(this.path) ? readFileSync(this.path) : Buffer.alloc(0);
    for (let end = bytes.length; end > 0; ) {
      const start = bytes.lastIndexOf(NEWLINE, end - 1) + 1;
      const entry = this.parse(bytes.toString('utf8', start, end));
      if (entry !== undefined) yield entry;
      end = start - 1;
    }
  }

  private parse(line: string): T | undefined {
    try {
      return this.schema.parse(JSON.parse(line));
    } catch {
      return undefined;
    }
  }
}
