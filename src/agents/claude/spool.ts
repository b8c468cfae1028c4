import { type FSWatcher, mkdirSync, readFileSync, rmSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseJson } from '../../json.ts';
import type { Log } from '../../log.ts';
import { entriesOf } from '../files.ts';
import { Hook } from './hooks.ts';

export interface Spooled {
  hook: Hook;
  /** The same whenever this event is read, and no other's. */
  key: string;
  path: string;
  /** The process that ran the hook. */
  sender: number;
  writtenAt: number;
}

export interface SpoolReader {
  /** False puts the event off for a moment. */
  hear(event: Spooled): boolean;
  /** Whether an event is heard ahead of those that were written before it. */
  goesFirst(hook: Hook): boolean;
}

/** A hook that has not finished writing by now was killed. */
const ABANDONED_MS = 60_000;
const RETRY_MS = 20;

/** The folder in which hooks leave events, one file each, so that none is lost while the bot is down. */
export class Spool {
  private watcher?: FSWatcher;
  private draining = false;
  private retry?: NodeJS.Timeout;

  constructor(
    private readonly folder: string,
    private readonly log: Log,
    private readonly reader: SpoolReader,
  ) {}

  watch(): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.watcher ??= watch(this.folder, () => this.drain()).on('error', (err) => this.log.warn({ err }, 'spool'));
  }

  /**
   * Handles what has arrived, oldest first, and gives false if an event was put off. Such an event stays, as does
   * one whose handling throws, and so do those after it.
   */
  drain(): boolean {
    if (this.draining) return true;
    this.draining = true;
    clearTimeout(this.retry);
    try {
      if (!this.watcher || this.events().every((event) => !this.watcher || this.take(event))) return true;
      this.retry = setTimeout(() => this.drain(), RETRY_MS);
      return false;
    } catch (err) {
      this.log.error({ err }, 'an event from Claude Code could not be handled');
      return true;
    } finally {
      this.draining = false;
    }
  }

  /** Resolves once no event is being put off. */
  async drained(): Promise<void> {
    while (!this.drain()) await delay(RETRY_MS);
  }

  /** Throws away what a program that has ended left behind. */
  discard(): void {
    for (const name of entriesOf(this.folder)) rmSync(join(this.folder, name), { force: true });
  }

  close(): void {
    this.watcher?.close();
    this.watcher = undefined;
  }

  private take(event: Spooled): boolean {
    if (!this.reader.hear(event)) return false;
    rmSync(event.path, { force: true });
    return true;
  }

  /** File times are coarse; of two in the same tick, the lower pid came first. */
  private events(): Spooled[] {
    const rank = ({ hook }: Spooled): number => (this.reader.goesFirst(hook) ? 0 : 1);
    return entriesOf(this.folder)
      .map((name) => ({ name, written: statSync(join(this.folder, name)).mtimeMs }))
      .sort((a, b) => a.written - b.written || Number.parseInt(a.name, 10) - Number.parseInt(b.name, 10))
      .flatMap(({ name }) => this.read(name) ?? [])
      .sort((a, b) => rank(a) - rank(b));
  }

  /** Nothing, if the hook is still writing. */
  private read(name: string): Spooled | undefined {
    const path = join(this.folder, name);
    const text = readFileSync(path, 'utf8');
    // Taken again, since the hook may have finished writing after the listing, and the key needs its last time.
    const writtenAt = statSync(path).mtimeMs;
    // The newline is the last byte that a hook writes.
    if (!text.endsWith('\n') && Date.now() - writtenAt < ABANDONED_MS) return undefined;
    const hook = parseJson(text, Hook);
    if (hook) return { hook, path, key: `${name}-${writtenAt}`, sender: Number(name.split('-')[1]), writtenAt };
    this.log.warn({ path }, 'an event from Claude Code is unreadable');
    rmSync(path, { force: true });
    return undefined;
  }
}
