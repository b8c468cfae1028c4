import { missedCard, pausedCard } from '../../../cards/schedules/cards.ts';
import type { Needs } from '../needs.ts';
import { whatIsDue } from './due.ts';
import type { RightsDependencies } from './rights.ts';
import type { Schedule } from './schedule.ts';
import type { Ticks } from './ticks.ts';
import { nextDue } from './when/times.ts';

interface Dependencies extends RightsDependencies, Needs<'schedules' | 'outbox' | 'clock' | 'log'> {
  ticks: Pick<Ticks, 'runDue' | 'resume'>;
}

/** A timer does not count the time that a machine sleeps, or follow a clock that is set, so none is set for longer. */
const LONGEST_WAIT_MS = 30_000;

/** Looks at every schedule whenever one may be due. */
export class Timer {
  private cancel?: () => void;

  constructor(private readonly deps: Dependencies) {}

  /** Call it also after any change to a schedule, or to who has access. */
  look(): void {
    const { schedules, ticks, clock, log } = this.deps;
    this.cancel?.();
    // Takes up ticks that a restart or a failed write has left standing.
    ticks.resume();
    let waitMs = LONGEST_WAIT_MS;
    for (const schedule of schedules.all().filter(({ paused }) => !paused)) {
      try {
        waitMs = Math.min(waitMs, (this.lookAt(schedule) ?? Infinity) - clock.now());
      } catch (err) {
        log.error({ err, schedule: schedule.id }, 'could not look at a schedule');
      }
    }
    this.cancel = clock.after(Math.max(0, waitMs), () => this.look());
  }

  /** Gives its next due time. The schedule is stored last, and all before that can be repeated after a crash. */
  private lookAt(schedule: Schedule): number | undefined {
    const { schedules, ticks, access, chats, outbox, clock } = this.deps;
    const { id, chat, when, asker, confirmedBy, handledUpTo } = schedule;
    const { lang } = chats.get(chat);
    if (![asker, confirmedBy].every((person) => access.admits(chat, person))) {
      outbox.once(`schedule/${id}/no-access/${handledUpTo}`, { chat }, pausedCard(lang, schedule, 'access'));
      schedules.update(id, { paused: 'access' });
      return undefined;
    }
    const due = whatIsDue(when, handledUpTo, clock.now());
    if (due?.missed !== undefined) {
      const card = missedCard(lang, schedule, due.missed, due.run !== undefined);
      outbox.once(`schedule/${id}/${due.missed}/missed`, { chat }, card);
    }
    if (due?.run !== undefined) ticks.runDue(schedule, due.run);
    if (due) schedules.update(id, { handledUpTo: due.handledUpTo });
    return nextDue(when, due?.handledUpTo ?? handledUpTo);
  }
}
