import { type FSWatcher, mkdirSync, readFileSync, rmSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import type { Log } from '../../log.ts';
import { entriesOf } from '../files.ts';
import { Hook } from './hooks.ts';

export interface Spooled {
  hook: Hook;
  /** The same whenever this event is read, and no other's. */
  key: string;
  /** The process that ran the hook. */
  sender: number;
}

/** A hook that has not finished writing by now was killed. */
const ABANDONED_MS = 60_000;

/** The folder in which hooks leave events, one file each, so that none is lost while the bot is down. */
export class Spool {
  private watcher?: FSWatcher;
  private draining = false;

  constructor(
    private readonly folder: string,
    private readonly log: Log,
    private readonly handle: (event: Spooled) => void,
  ) {}

  watch(): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.watcher ??= watch(this.folder, () => this.drain()).on('error', (err) => this.log.warn({ err }, 'spool'));
  }

  /** Handles what has arrived, oldest first. An event whose handling throws stays, and so do those after it. */
  drain(): void {
    if (this.draining) return;
    this.draining = true;
    try {
      for (const { name, written } of this.files()) if (this.watcher) this.take(name, written);
    } catch (err) {
      this.log.error({ err }, 'an event from Claude Code could not be handled');
    } finally {
      this.draining = false;
    }
  }

  /** Throws away what a program that has ended left behind. */
  discard(): void {
    for (const name of entriesOf(this.folder)) rmSync(join(this.folder, name), { force: true });
  }

  close(): void {
    this.watcher?.close();
    this.watcher = undefined;
  }

  private take(name: string, written: bigint): void {
    const path = join(this.folder, name);
    const text = readFileSync(path, 'utf8');
    // The newline is the last byte that a hook writes.
    if (!text.endsWith('\n') && Date.now() - Number(written / 1_000_000n) < ABANDONED_MS) return;
    const hook = parse(text);
    if (hook) this.handle({ hook, key: `${name}-${statSync(path).mtimeMs}`, sender: Number(name.split('-')[1]) });
    else this.log.warn({ path }, 'an event from Claude Code is unreadable');
    rmSync(path, { force: true });
  }

  /** File times are coarse; of two in the same tick, the lower pid came first. */
  private files(): { name: string; written: bigint }[] {
    return entriesOf(this.folder)
      .map((name) => ({ name, written: statSync(join(this.folder, name), { bigint: true }).mtimeNs }))
      .sort((a, b) => Number(a.written - b.written) || Number.parseInt(a.name, 10) - Number.parseInt(b.name, 10));
  }
}

function parse(text: string): Hook | undefined {
  try {
    return Hook.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
