import type { Card, Person } from '../../../cards/card.ts';
import { keptCard, notStartedCard, pausedCard, skippedCard } from '../../../cards/schedules/cards.ts';
import { explain, type Lang } from '../../../cards/wording.ts';
import type { TakeBack } from '../../chat/take-back.ts';
import { checkoutOf } from '../../projects/branches/record.ts';
import { isNothing } from '../../projects/branches/unshipped.ts';
import { aboutRun } from '../../runs/display.ts';
import { lastCheck } from '../../runs/evidence.ts';
import { hasEnded, type Run, runId } from '../../runs/run.ts';
import type { Session } from '../../sessions/session.ts';
import type { Collection } from '../../store/collection.ts';
import type { Needs } from '../needs.ts';
import type { Schedule } from './schedule.ts';
import { TickStarter, type TickStarterDependencies } from './starter.ts';
import { Tick, tickCause } from './tick.ts';
import { nextDue } from './when/times.ts';

export type TickDependencies = TickStarterDependencies &
  Needs<'schedules' | 'store' | 'outbox' | 'sessions' | 'takeBacks' | 'log'>;

const MOST_FAILURES = 3;

const isAtWork = ({ jobs, turns }: Session): boolean =>
  jobs.length > 0 || turns.some(({ phase }) => phase.state !== 'ended');

/** Manages each tick: its start, its outcome and its branch. After a restart it goes on from what is stored. */
export class Ticks {
  private readonly records: Collection<Tick>;
  /** By the id of their runs. */
  private readonly open: Map<string, Tick>;
  /** Those that are being started or closed at this moment. */
  private readonly inProgress = new Map<string, AbortController>();
  private readonly starter: TickStarter;

  constructor(private readonly deps: TickDependencies) {
    this.records = deps.store.collection('ticks', Tick);
    this.open = new Map(this.records.all().map((tick) => [runId(tick.cause), tick]));
    this.starter = new TickStarter(deps);
    deps.runs.events.on('changed', ({ id }) => this.open.has(id) && void this.follow(id));
    deps.takeBacks.events.on('takenBack', (takeBack) => this.withdraw(takeBack));
  }

  resume(): void {
    for (const id of this.open.keys()) void this.follow(id);
  }

  /** Whether a tick of this schedule is under way. One that is blocked has failed, and gives way to the next. */
  isRunning(schedule: string): boolean {
    return this.running(schedule) !== undefined;
  }

  /** Runs a due time, or says that it is skipped because the last tick is still under way. */
  runDue(schedule: Schedule, due: number): void {
    const cause = tickCause(schedule.id, due);
    const earlier = this.running(schedule.id);
    if (!earlier) this.begin(schedule, cause, schedule.asker);
    else if (earlier.cause !== cause && !earlier.holdsUpOthers) {
      this.tell(earlier, 'skipped', (lang) => skippedCard(lang, schedule, due));
      this.save({ ...earlier, holdsUpOthers: true });
    }
  }

  /** A cause that has had its tick gets no second one. */
  begin(schedule: Schedule, cause: string, asker: Person): void {
    const id = runId(cause);
    if (this.open.has(id) || this.deps.runs.get(id)) return;
    this.save({ cause, schedule, asker });
    void this.follow(id);
  }

  private running(schedule: string): Tick | undefined {
    return this.of(schedule).find(({ cause }) => {
      const run = this.deps.runs.get(runId(cause));
      return !run || !(hasEnded(run) || run.phase.state === 'blocked');
    });
  }

  /** The ticks of a schedule whose runs are not over. */
  private of(schedule: string): Tick[] {
    return [...this.open.values()].filter((tick) => tick.schedule.id === schedule && !tick.awaitsBranch);
  }

  /** Does what the state of a tick's run calls for. */
  private async follow(id: string): Promise<void> {
    const { runs, log } = this.deps;
    if (this.inProgress.has(id)) return;
    const controller = new AbortController();
    this.inProgress.set(id, controller);
    try {
      if (this.tick(id).awaitsBranch) return await this.lookAtBranch(this.tick(id));
      if (!runs.get(id)) await this.start(id, controller.signal);
      const run = runs.get(id);
      if (run) this.count(this.tick(id), run);
      if (!run || hasEnded(run)) await this.close(id);
    } catch (err) {
      log.error({ err, run: id }, "could not follow a schedule's tick");
    } finally {
      this.inProgress.delete(id);
    }
  }

  private async start(id: string, signal: AbortSignal): Promise<void> {
    const tick = this.tick(id);
    try {
      const blocked = this.of(tick.schedule.id).filter(({ cause }) => cause !== tick.cause);
      await Promise.all(blocked.map(({ cause }) => this.deps.runs.cancel(runId(cause))));
      const branch = await this.starter.branchFor(tick);
      this.save({ ...this.tick(id), branch: branch?.id });
      await this.starter.start(tick, branch, signal);
    } catch (error) {
      if (signal.aborted) return;
      this.tell(tick, 'not-started', (lang) => notStartedCard(lang, tick.schedule, explain(lang, error)));
      this.countFailure(tick);
    }
  }

  /** A wait for a person or a usage limit is no failure, and neither is being stopped. */
  private count(tick: Tick, run: Run): void {
    const { runs, schedules } = this.deps;
    const { state } = run.phase;
    const endedBadly = state === 'completed' && (lastCheck(run)?.fault || runs.view(run).failure);
    if (state === 'blocked' || endedBadly) this.countFailure(tick);
    else if (state === 'completed') schedules.update(tick.schedule.id, { failures: [] });
  }

  private countFailure(tick: Tick): void {
    const { schedules } = this.deps;
    const schedule = schedules.get(tick.schedule.id);
    if (!schedule || tick.failed) return;
    const failures = [...new Set([...schedule.failures, tick.cause])];
    const pauses = failures.length >= MOST_FAILURES && !schedule.paused;
    if (pauses) this.tell(tick, 'paused', (lang) => pausedCard(lang, schedule, 'failures'));
    schedules.update(schedule.id, { failures, paused: pauses ? 'failures' : schedule.paused });
    this.save({ ...this.tick(runId(tick.cause)), failed: true });
  }

  private async close(id: string): Promise<void> {
    const { runs, schedules } = this.deps;
    await runs.archived(id);
    const tick = this.tick(id);
    const isSettled = await this.settleBranch(tick, isAtWork);
    const schedule = schedules.get(tick.schedule.id);
    // One that could not start stays in the list, so that it can be run by hand.
    const isOver = schedule && runs.get(id) && nextDue(schedule.when, schedule.handledUpTo) === undefined;
    if (isOver) schedules.delete(schedule.id);
    if (isSettled) this.forget(tick);
    else this.save({ ...tick, awaitsBranch: true });
  }

  /** The end of a job wakes the agent a moment later, so the branch stays until its sessions have gone to sleep. */
  private async lookAtBranch(tick: Tick): Promise<void> {
    if (this.sessionsOn(tick).some(isAtWork)) return;
    if (await this.settleBranch(tick, ({ state }) => state !== 'asleep')) this.forget(tick);
  }

  /** Offers to ship what has changed, or else removes the branch. False if a session still needs it. */
  private async settleBranch(tick: Tick, needsBranch: (session: Session) => boolean): Promise<boolean> {
    const { branches, log } = this.deps;
    const branch = branches.get(tick.branch ?? '');
    if (!branch) return true;
    try {
      if (!isNothing(await branches.unshipped(branch))) {
        const view = { id: branch.id, name: branch.name, checkout: checkoutOf(branch) };
        this.tell(tick, 'kept', (lang) => keptCard(lang, tick.schedule, view));
        return true;
      }
      if (this.sessionsOn(tick).some(needsBranch)) return false;
      await branches.remove(branch.id, 'idle');
    } catch (err) {
      log.warn({ err, run: runId(tick.cause) }, "could not clear a tick's branch");
    }
    return true;
  }

  private sessionsOn({ branch = '' }: Tick): Session[] {
    const folder = this.deps.branches.get(branch)?.folder;
    return this.deps.sessions.all.filter(({ checkout }) => checkout.folder === folder);
  }

  /** A tick that is still making or setting up its branch has no run yet for `/stop` to find. */
  private withdraw(takeBack: TakeBack): void {
    for (const [id, controller] of this.inProgress) {
      const { schedule, asker } = this.tick(id);
      const origin = { chat: schedule.chat, asker };
      if (this.deps.runs.get(id) || !takeBack.covers(origin)) continue;
      controller.abort();
      takeBack.dropped(origin, schedule.what);
    }
  }

  private tell({ cause, schedule: { chat } }: Tick, news: string, card: (lang: Lang) => Card): void {
    const { outbox, chats } = this.deps;
    outbox.once(`${cause}/${news}`, { chat, about: aboutRun(runId(cause)) }, card(chats.get(chat).lang));
  }

  private tick(id: string): Tick {
    const tick = this.open.get(id);
    if (!tick) throw new Error(`the tick of run ${id} is closed`);
    return tick;
  }

  private save(tick: Tick): void {
    const id = runId(tick.cause);
    this.records.put(id, tick);
    this.open.set(id, tick);
  }

  private forget({ cause }: Tick): void {
    this.records.delete(runId(cause));
    this.open.delete(runId(cause));
  }
}
