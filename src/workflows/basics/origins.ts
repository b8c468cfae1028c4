import { setImmediate as yieldToOthers } from 'node:timers/promises';
import * as z from 'zod';
import { MAIN } from '../../sessions/record.ts';
import type { Result } from '../../sessions/results.ts';
import type { Collection } from '../../store/collection.ts';
import type { Document } from '../../store/store.ts';
import type { Needs } from '../needs.ts';

export type OriginDependencies = Needs<'store' | 'chats' | 'sessions' | 'results' | 'log'>;

const TITLE_LENGTH = 200;

const ConversationOrigin = z.object({
  chat: z.string(),
  /** A worker's conversation is no person's to continue. */
  worker: z.boolean(),
  /** The words that began it, where the agent was given more than those. */
  title: z.string().optional(),
  at: z.number(),
});

type ConversationOrigin = z.infer<typeof ConversationOrigin>;

/** Which chat each conversation belongs to: the first that had a turn in it. Kept for longer than turns are. */
export class Origins {
  private readonly records: Collection<ConversationOrigin>;
  private readonly oldTurnsRead: Document<boolean>;
  private reading?: Promise<void>;

  constructor(private readonly deps: OriginDependencies) {
    this.records = deps.store.collection('conversations', ConversationOrigin);
    this.oldTurnsRead = deps.store.document('conversations-complete', z.boolean(), false);
    deps.sessions.events.on('ended', (result) => this.note(result));
  }

  /** Nothing, for a conversation that no chat has had. */
  of(conversation: string): ConversationOrigin | undefined {
    const stored = this.records.get(conversation);
    if (stored) return stored;
    const holder = this.deps.sessions.loadAll().find((session) => session.conversation === conversation);
    return holder && { chat: holder.chat, worker: holder.role !== MAIN, at: holder.usedAt };
  }

  /** Takes in the turns that were stored before origins were, the first time that it is called. */
  complete(): Promise<void> {
    this.reading ??= this.readOldTurns().finally(() => {
      this.reading = undefined;
    });
    return this.reading;
  }

  private async readOldTurns(): Promise<void> {
    if (this.oldTurnsRead.data) return;
    const { chats, results } = this.deps;
    for (const chat of chats.all()) {
      for (const { id } of [...results.history(chat.id)].reverse()) {
        await yieldToOthers();
        const result = results.get(id);
        if (result) this.note(result);
      }
    }
    this.oldTurnsRead.data = true;
    this.oldTurnsRead.write();
  }

  private note({ conversation, chat, session, title, text, endedAt }: Result): void {
    if (!conversation || (this.records.get(conversation)?.at ?? Number.POSITIVE_INFINITY) <= endedAt) return;
    this.records.put(conversation, {
      chat,
      // Only workers' sessions are ever forgotten.
      worker: this.deps.sessions.get(session)?.role !== MAIN,
      title: title === text ? undefined : title.slice(0, TITLE_LENGTH),
      at: endedAt,
    });
  }
}
