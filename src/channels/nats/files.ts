import { createReadStream, createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ReadableStream as WebStream } from 'node:stream/web';
import { jetstream } from '@nats-io/jetstream';
import { type ObjectStore, Objm } from '@nats-io/obj';
import { type NatsConnection, nanos } from '@nats-io/transport-node';
import { explain } from '../../../cards/wording.ts';
import { HOUR_MS } from '../../clock.ts';
import { Unreachable, whileOpen } from './connection.ts';
import { bucketOf } from './protocol.ts';

/** A file is removed once it has crossed. This is for one whose sender was cut off before it could do so. */
const LEFT_OVER_MS = HOUR_MS;
/** Long enough for Feishu's largest file on a slow line. */
export const TRANSFER_MS = 600_000;
/** For each piece of a file, which may wait behind others on such a line. */
const PIECE_MS = 60_000;

/** The object store through which files cross between the hub and one machine. */
export class FileBucket {
  private constructor(
    private readonly connection: NatsConnection,
    private readonly bucket: ObjectStore,
  ) {}

  /** Creates the store if the broker does not have it yet. */
  static async open(connection: NatsConnection, machine: string): Promise<FileBucket> {
    const stores = new Objm(jetstream(connection, { timeout: PIECE_MS }));
    return new FileBucket(connection, await stores.create(bucketOf(machine), { ttl: nanos(LEFT_OVER_MS) }));
  }

  async put(name: string, path: string): Promise<void> {
    const content = createReadStream(path);
    try {
      await this.transfer(this.bucket.put({ name }, Readable.toWeb(content) as ReadableStream<Uint8Array>));
    } finally {
      content.destroy();
    }
  }

  /** Writes an object to a file, and says whether there was one. */
  async get(name: string, path: string): Promise<boolean> {
    const found = await this.transfer(this.bucket.get(name));
    if (!found) return false;
    // The same error ends the stream.
    found.error.catch(() => {});
    const content = Readable.fromWeb(found.data as WebStream);
    try {
      const signal = AbortSignal.timeout(TRANSFER_MS);
      await this.transfer(pipeline(content, createWriteStream(path, { mode: 0o600 }), { signal }));
      return true;
    } catch (error) {
      content.destroy();
      await rm(path, { force: true });
      throw error;
    }
  }

  /** Never rejects: what cannot be removed now expires. */
  async remove(name: string): Promise<void> {
    await this.transfer(this.bucket.delete(name)).catch(() => {});
  }

  /** A disk error is passed on as it is. Any other error means that the link failed, so it becomes `Unreachable`. */
  private transfer<T>(work: Promise<T>): Promise<T> {
    return whileOpen(this.connection, work).catch((error: unknown) => {
      const isDisk = (error as NodeJS.ErrnoException).syscall !== undefined;
      throw isDisk || error instanceof Unreachable ? error : new Unreachable(explain('en', error));
    });
  }
}
