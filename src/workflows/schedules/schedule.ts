import * as z from 'zod';
import { scheduleWords } from '../../../cards/schedules/words.ts';
import type { ChatId } from '../../chat/channel.ts';
import { Policy } from '../../permissions/modes.ts';
import { PersonSchema } from '../../person.ts';
import { Project } from '../../projects/projects.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import { When } from './when/times.ts';

export const CHAT_LIMIT = 20;

/** What someone has asked for. */
export const ScheduleDraft = z.object({
  /** Made from the message or call that asked. */
  id: z.string(),
  chat: z.string(),
  project: Project,
  agent: z.string(),
  asker: PersonSchema,
  /** The time as it was typed. */
  words: z.string(),
  when: When,
  what: z.string(),
  fromAgent: z.boolean().optional(),
});
export type ScheduleDraft = z.infer<typeof ScheduleDraft>;

/** A draft with the mode that its preview showed. No tick gets more. */
export const Previewed = ScheduleDraft.extend({ ceiling: Policy });
export type Previewed = z.infer<typeof Previewed>;

export const Schedule = Previewed.extend({
  confirmedBy: PersonSchema,
  createdAt: z.number(),
  /** Every due time up to this one has been run, skipped or reported. */
  handledUpTo: z.number(),
  /** The causes of the latest ticks, for as long as each of them has failed. */
  failures: z.array(z.string()),
  paused: z.enum(['person', 'failures', 'access']).optional(),
});
export type Schedule = z.infer<typeof Schedule>;

/** Every schedule that has been confirmed. */
export class Schedules {
  private readonly records: Collection<Schedule>;
  private readonly known: Map<string, Schedule>;

  constructor(store: Store) {
    this.records = store.collection('schedules', Schedule);
    this.known = new Map(this.records.all().map((schedule) => [schedule.id, schedule]));
  }

  /** Oldest first. */
  all(chat?: ChatId): Schedule[] {
    return [...this.known.values()]
      .filter((schedule) => !chat || schedule.chat === chat)
      .sort((a, b) => a.createdAt - b.createdAt);
  }

  get(id: string): Schedule | undefined {
    return this.known.get(id);
  }

  requireRoom(chat: ChatId): void {
    if (this.all(chat).length >= CHAT_LIMIT) throw scheduleWords.refusal((t) => t.tooMany(CHAT_LIMIT));
  }

  put(schedule: Schedule): void {
    this.records.put(schedule.id, schedule);
    this.known.set(schedule.id, schedule);
  }

  /** Does nothing if it has been deleted. */
  update(id: string, change: Partial<Schedule>): void {
    const schedule = this.known.get(id);
    if (schedule) this.put({ ...schedule, ...change });
  }

  delete(id: string): void {
    this.records.delete(id);
    this.known.delete(id);
  }
}
