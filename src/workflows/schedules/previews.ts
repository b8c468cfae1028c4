import type { Card, Person } from '../../../cards/card.ts';
import { previewCard, type ScheduleView, whichTimeCard } from '../../../cards/schedules/cards.ts';
import { Refusal } from '../../../cards/wording.ts';
import { prompt } from '../../assets.ts';
import { LOCAL_CHAT, LOCAL_PERSON, roomOf } from '../../chat/channel.ts';
import { rememberConfirmation } from '../../chat/waiting.ts';
import { ownCheckout } from '../../projects/checkout.ts';
import type { WantedSchedule } from '../../sessions/wanted-schedule.ts';
import { digest } from '../../store/store.ts';
import type { Needs } from '../needs.ts';
import { type RightsDependencies, rightsOf } from './rights.ts';
import type { Previewed, ScheduleDraft } from './schedule.ts';
import { readTask, type TaskDependencies } from './task.ts';
import { readSchedule, type ScheduleReading } from './when/read.ts';
import { machineZone, nextDue, upcoming, type When } from './when/times.ts';

type Dependencies = RightsDependencies & TaskDependencies & Needs<'schedules' | 'branches' | 'outbox' | 'clock'>;

/** Who asks for a schedule, and where. */
export type Asking = Omit<ScheduleDraft, 'words' | 'when' | 'what'>;

const TIMES_SHOWN = 3;

export const idFor = (cause: string): string => digest(cause).slice(0, 10);

/** The question about its time, its preview and the news that it exists are one card. */
export const cardKeyOf = (id: string): string => `schedule/${id}`;

/** The cards that a person answers before there is a schedule, whether a person or an agent has asked for it. */
export class SchedulePreviews {
  constructor(private readonly deps: Dependencies) {}

  read(text: string): ScheduleReading {
    return readSchedule(text, machineZone(), this.deps.clock.now());
  }

  /** The preview, or first a question if the time can mean several things. */
  async cardFor(asking: Asking, { words, meanings, what }: ScheduleReading): Promise<Card> {
    const { schedules, chats } = this.deps;
    schedules.requireRoom(asking.chat);
    await readTask(this.deps, { what, agent: asking.agent }, asking.project.path);
    const drafts = meanings.map((when) => ({ ...asking, words, when, what }));
    const [only] = drafts;
    if (only && drafts.length === 1) return this.preview(only);
    const choices = drafts.map((draft) => ({
      ...this.timesOf(draft.when),
      intent: { action: 'schedule-time', data: draft },
    }));
    return whichTimeCard(chats.get(asking.chat).lang, { words, what, asker: asking.asker, choices });
  }

  async preview(draft: ScheduleDraft): Promise<Card> {
    const { branches, chats } = this.deps;
    const onBranch = await branches.canBranch(draft.project);
    // The mode depends on whether a tick will have a branch, and not on which.
    const checkout = { ...ownCheckout(draft.project), branch: onBranch ? draft.id : undefined };
    const previewed = { ...draft, ceiling: rightsOf(this.deps, draft.chat, checkout, [draft.asker]) };
    const intent = { action: 'schedule-confirm', data: previewed };
    return previewCard(chats.get(draft.chat).lang, { ...this.view(previewed), onBranch }, intent);
  }

  view(previewed: Previewed): ScheduleView {
    return { ...this.outline(previewed), ...this.timesOf(previewed.when) };
  }

  /** All but its times, which take a while to work out. */
  outline({ ceiling, agent, project, when, ...draft }: Previewed): Omit<ScheduleView, 'times' | 'once'> {
    return {
      ...draft,
      zone: when.zone,
      project: project.name,
      agent: this.deps.agents.title(agent),
      mode: ceiling.kind === 'read-only' || ceiling.kind === 'folder' ? 'plan' : ceiling.kind,
    };
  }

  /** Shows the card for a program's request, and resolves to what the program is told. */
  async proposeFor(wanted: Omit<WantedSchedule, 'call'>, reading: ScheduleReading): Promise<string> {
    const { access, chats, outbox } = this.deps;
    const { cause, chat, project, agent, replyTo } = wanted;
    const asker: Person = wanted.asker ?? (roomOf(chat) === LOCAL_CHAT ? undefined : access.owners[0]) ?? LOCAL_PERSON;
    const id = idFor(cause);
    const key = cardKeyOf(id);
    const card = await this.cardFor({ id, chat, project, agent, asker, fromAgent: true }, reading);
    if (!outbox.has(key)) {
      rememberConfirmation(outbox, chats.get(chat), { key, title: reading.what, asker, replyTo });
      outbox.show(key, { chat, replyTo }, card);
    }
    return prompt('schedule-proposed', { zone: reading.meanings[0]?.zone ?? '' });
  }

  /** The same for a call of an agent's own scheduling tool, which this takes the place of. */
  async replaceCall({ call, ...wanted }: WantedSchedule): Promise<string> {
    try {
      const reading = this.read(`${call.cron}: ${call.prompt}`);
      const firstOnly = (when: When): When => {
        const at = nextDue(when, this.deps.clock.now());
        return at === undefined ? when : { kind: 'once', zone: when.zone, at };
      };
      const meanings = call.recurring ? reading.meanings : reading.meanings.map(firstOnly);
      return await this.proposeFor(wanted, { ...reading, meanings });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return prompt('schedule-refused', { reason: error.message });
    }
  }

  private timesOf(when: When): Pick<ScheduleView, 'zone' | 'times' | 'once'> {
    const times = when.kind === 'once' ? [when.at] : upcoming(when, this.deps.clock.now(), TIMES_SHOWN);
    return { zone: when.zone, times, once: when.kind === 'once' };
  }
}
