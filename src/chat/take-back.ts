import type { Person } from '../../cards/card.ts';
import { Events } from '../events.ts';
import type { Log } from '../log.ts';
import type { Marks } from '../store/marks.ts';
import type { Store } from '../store/store.ts';
import type { Access } from './access.ts';
import type { ChatId } from './channel.ts';
import type { Channels } from './channels.ts';

/** Who asked for a piece of work, where, and in which message. Turns and runs have these fields too. */
export interface WorkOrigin {
  chat: ChatId;
  asker?: Person;
  replyTo?: string;
}

/** Some of what people have asked for must not start after all. */
export interface TakeBack {
  reason: 'stop' | 'recall' | 'no-access';
  /** Who sent the `/stop` or the `/revoke`. */
  by?: Person;
  /** The message that was recalled. */
  message?: string;
  covers(origin: WorkOrigin): boolean;
  /** Call this for each thing that you drop, so that people can be told. */
  dropped(origin: WorkOrigin, title: string): void;
}

/** Why a context's signal was aborted. Whoever took the work back has been told, so it gets no error card. */
export class TakenBack extends Error {}

/**
 * Announces `/stop`, recalls and loss of access as one event. Every place where work waits to start listens to it and
 * drops what it covers. Listeners are synchronous, so no work can move from one place to the next in between.
 */
export class TakeBacks {
  readonly events: Events<{ takenBack: [TakeBack] }>;
  private readonly recalled: Marks;
  /** The checks for a recall that are under way, by message. */
  private readonly checks = new Map<string, Promise<void>>();

  constructor(
    store: Store,
    private readonly access: Access,
    private readonly channels: Channels,
    private readonly log: Log,
  ) {
    this.events = new Events(log);
    this.recalled = store.marks('recalled');
  }

  /** Returns the titles of what was dropped. */
  stop(chat: ChatId, by: Person): string[] {
    return this.announce({ reason: 'stop', by, covers: (origin) => origin.chat === chat });
  }

  /** The message need not have arrived yet. */
  recall(message: string): void {
    if (this.wasRecalled(message)) return;
    this.announce({ reason: 'recall', message, covers: ({ replyTo }) => replyTo === message });
    this.recalled.add(message);
  }

  /** For work stored before a restart: its message may have been recalled while the bot was down. Never rejects. */
  async checkForRecall({ chat, replyTo: message }: WorkOrigin): Promise<void> {
    if (!message) return;
    const check = this.checks.get(message) ?? this.askChannel(chat, message).finally(() => this.checks.delete(message));
    this.checks.set(message, check);
    await check;
  }

  /** Await this before starting stored work, so that it cannot overtake the check of its message. */
  async recallChecked(message: string | undefined): Promise<void> {
    if (message) await this.checks.get(message);
  }

  /** Call when people or chats may have lost access. Returns the titles of what was dropped. */
  enforceAccess(by?: Person): string[] {
    return this.announce({ reason: 'no-access', by, covers: ({ chat, asker }) => !this.access.admits(chat, asker) });
  }

  wasRecalled(message: string | undefined): boolean {
    return message !== undefined && this.recalled.has(message);
  }

  /** Whether work that appears only now was taken back earlier, by a recall or by loss of access. */
  forbids({ chat, asker, replyTo }: WorkOrigin): boolean {
    return this.wasRecalled(replyTo) || !this.access.admits(chat, asker);
  }

  private async askChannel(chat: ChatId, message: string): Promise<void> {
    const channel = this.channels.find(chat);
    try {
      if (channel?.abilities.recall && (await channel.wasRecalled(message))) this.recall(message);
    } catch (err) {
      this.log.warn({ err, chat }, 'could not check whether a message was recalled');
    }
  }

  private announce(takeBack: Omit<TakeBack, 'dropped'>): string[] {
    // One message can wait in two places, such as held and behind a confirmation, and is listed once.
    const titles = new Map<string, string>();
    const dropped = ({ replyTo }: WorkOrigin, title: string): void => void titles.set(replyTo ?? title, title);
    this.events.emit('takenBack', { ...takeBack, dropped });
    return [...titles.values()];
  }
}

/** Stops waiting for `work` once the signal is aborted. */
export function unlessAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal.reason);
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
  });
}
