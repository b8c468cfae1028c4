import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import pLimit from 'p-limit';
import { digest } from '../../store/store.ts';
import { contentOnDisk } from './names.ts';

// Snapshots do not hold ignored files, yet an undo must know whether a line came out of one. So for each small ignored
// file a print is kept: the checksums of its lines, without the lines themselves.

export const PRINTS = 'prints';

/** Files that programs make again, so that their removal is no sign that content moved. */
export const DISPOSABLE =
  /(^|\/)(dist|build|out|target|coverage|venv|logs?|\.?cache)\/|(^|\/)\.DS_Store$|\.(log|pyc|o|class|tmp|pid|lock|swp|tsbuildinfo|db|sqlite3?)(-\w+)?$/;
const FILE_BYTES = 512 * 1024;
/** What one snapshot reads, which takes under a tenth of a second. The next one goes on from there. */
const BYTES_AT_ONCE = 4 * 2 ** 20;

/** Indentation does not count, nor do lines of punctuation alone. */
export const linesIn = (content: string): string[] =>
  content
    .split('\n')
    .map((line) => line.replace(/^[ \t]+|(?<![ \t\r])[ \t\r]+$/g, ''))
    .filter((line) => /[\w\x80-\xff]/.test(line));

export const checksumOf = (line: string): string => crc32(line).toString(36);

const printOf = (content: string): string[] => linesIn(content).map(checksumOf);

export class LinePrints {
  private readonly taken = new Set<string>();
  private readonly inOrder = pLimit(1);

  constructor(
    private readonly folder: string,
    private readonly project: string,
  ) {}

  /** Files are read at once, before a turn can change them. The rest is done in the background. */
  take(stamps: Record<string, string>): void {
    let budget = BYTES_AT_ONCE;
    for (const [path, stamp] of Object.entries(stamps)) {
      const size = Number.parseInt(stamp, 10);
      if (!size || size > Math.min(FILE_BYTES, budget) || DISPOSABLE.test(path)) continue;
      if (this.taken.has(`${stamp} ${path}`)) continue;
      this.taken.add(`${stamp} ${path}`);
      budget -= size;
      const content = this.read(path);
      // Without its print, a file is judged by its size.
      if (content?.length === size) this.inOrder(() => this.write(path, stamp, content)).catch(() => {});
    }
  }

  /** The checksums of the lines that a file had when it bore this stamp, and has no longer. Nothing, without a print. */
  async lostLines(path: string, stamp: string): Promise<string[] | undefined> {
    const print = await this.inOrder(() => readFile(this.fileOf(path, stamp), 'utf8')).catch(() => undefined);
    if (!print?.endsWith('\n')) return undefined;
    const kept = new Set(printOf(this.read(path) ?? ''));
    return print.split(/\s/).filter((checksum) => checksum && !kept.has(checksum));
  }

  /** Prints are pruned by age, so those that still hold have to be written again. */
  renew(): void {
    this.taken.clear();
  }

  private async write(path: string, stamp: string, content: string): Promise<void> {
    await mkdir(this.folder, { recursive: true });
    // The line break shows that no crash cut it off.
    await writeFile(this.fileOf(path, stamp), `${printOf(content).join(' ')}\n`, { mode: 0o600 });
  }

  private read(path: string): string | undefined {
    return contentOnDisk(join(this.project, path))?.toString('latin1');
  }

  private fileOf(path: string, stamp: string): string {
    return join(this.folder, digest(`${stamp} ${path}`));
  }
}
