import { decode } from './names.ts';

// Where each field lies in an entry, as `man gitformat-index` describes it.
const MODE = 24;
const HASH = 40;
const FLAGS = 60;
const NAME = 62;

const HEADER_BYTES = 12;
/** Assumed unchanged, outside a sparse checkout, only meant to be added, or in conflict. */
const UNWATCHED = 0xf000;
/** Two more bytes of flags come before the name. */
const EXTENDED = 0x4000;
const SUBMODULE = 0o160000;

export const versionOf = (index: Buffer): number => index.readUInt32BE(4);

/** A git index of version 2 or 3. A large one is read far sooner than git would list it. */
export class IndexFile {
  /** Where each entry starts. As objects or strings, they would take tens of megabytes. */
  readonly entries: number[] = [];

  constructor(private readonly bytes: Buffer) {
    for (let left = bytes.readUInt32BE(8), entry = HEADER_BYTES; left > 0; left--) {
      this.entries.push(entry);
      const length = bytes.indexOf(0, this.nameAt(entry)) - entry;
      if (length < 0) throw new Error('the index is cut off');
      // One to eight zeros fill it to a multiple of eight.
      entry += length + 8 - (length % 8);
    }
  }

  hash(entry: number): string {
    return this.bytes.toString('hex', entry + HASH, entry + FLAGS);
  }

  path(entry: number): string {
    const start = this.nameAt(entry);
    return decode(this.bytes.subarray(start, this.bytes.indexOf(0, start)));
  }

  /** Whether it is a file or a link whose changes git notices. */
  isWatched(entry: number): boolean {
    return !(this.bytes.readUInt16BE(entry + FLAGS) & UNWATCHED) && this.bytes.readUInt32BE(entry + MODE) !== SUBMODULE;
  }

  private nameAt(entry: number): number {
    return entry + NAME + (this.bytes.readUInt16BE(entry + FLAGS) & EXTENDED ? 2 : 0);
  }
}
