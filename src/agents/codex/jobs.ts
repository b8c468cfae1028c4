import { setTimeout as delay } from 'node:timers/promises';
import type { Job, JobOutcome } from '../agent.ts';
import type { Leftovers } from '../leftovers.ts';
import type { CodexContext } from './context.ts';
import type { NotedJob } from './memory.ts';
import { commandOutcome, subagentOutcome } from './outcome.ts';
import type { BackgroundTerminal, CodexTurn, Goal, Item, ListPage } from './protocol.ts';
import { guardNumber, runsOutside, withoutGuard } from './sandbox/guard.ts';

interface Dependencies extends CodexContext {
  leftovers: Pick<Leftovers, 'report' | 'stopUnreported'>;
}

/** Codex writes its history in the background, so the end of a command can be missing from it for a moment. */
const HISTORY_LAG_MS = 300;

/**
 * What Codex has going outside a turn: background terminals, subagents, and a goal, for which it starts turn after
 * turn by itself. A command becomes a job only when its turn ends, because until then the agent may be waiting for it.
 */
export class CodexJobs {
  /** The active goals, by thread. */
  private readonly goals = new Map<string, Goal>();

  constructor(private readonly deps: Dependencies) {}

  get all(): NotedJob[] {
    return this.deps.memory.notes.jobs;
  }

  find(id: string): NotedJob | undefined {
    return this.all.find((job) => job.id === id);
  }

  goalOf(thread: string | undefined): NotedJob | undefined {
    return this.all.find((job) => job.kind === 'wake-up' && job.thread === thread);
  }

  /** A command's job has the id of its call, and a subagent's that of its turn. */
  report(turn: string, thread: string, job: Job): void {
    if (this.find(job.id)) return;
    const { id, kind } = job;
    const title = withoutGuard(job.title);
    this.deps.host.emit({ type: 'job', turn, job: { ...job, title }, call: kind === 'command' ? id : undefined });
    this.deps.memory.note({ jobs: [...this.all, { id, kind, thread, guard: guardNumber(job.title) }] });
  }

  /** Reports the commands that are running in these threads, and the processes that others have left behind. */
  async reportCommands(turn: string, threads: string[]): Promise<void> {
    for (const thread of threads) {
      for (const { itemId, command } of await this.terminals(thread)) {
        this.report(turn, thread, { id: itemId, kind: 'command', title: command });
      }
    }
    this.deps.leftovers.report(turn, ({ command }) => !this.isPartOfJob(command));
  }

  /** A command that was let out of the sandbox runs in a process of larkmux's, and Codex only shows its output. */
  private isPartOfJob(commandLine: string): boolean {
    return this.all.some(({ guard }) => runsOutside(commandLine, guard));
  }

  reportGoal(turn: string, thread: string): void {
    const goal = this.goals.get(thread);
    if (goal && !this.goalOf(thread)) {
      this.report(turn, thread, { id: `goal-${turn}`, kind: 'wake-up', title: goal.objective });
    }
  }

  goalChanged(thread: string, goal: Goal | null | undefined): void {
    if (goal?.status === 'active') return void this.goals.set(thread, goal);
    this.goals.delete(thread);
    const job = this.goalOf(thread);
    if (!job) return;
    if (!goal || goal.status === 'paused') this.ended(job.id, { kind: 'stopped' });
    else this.ended(job.id, { kind: 'finished', ok: goal.status === 'complete' });
  }

  /** Does nothing for an id that is not a job's. */
  ended(id: string, outcome: JobOutcome): void {
    if (!this.find(id)) return;
    this.deps.host.emit({ type: 'job-ended', id, outcome });
    this.deps.memory.note({ jobs: this.all.filter((job) => job.id !== id) });
  }

  async stop({ id, kind, thread, guard }: NotedJob): Promise<void> {
    if (kind === 'wake-up') {
      await this.pauseGoal(thread);
    } else if (kind === 'subagent') {
      await this.interrupt(thread, id);
      await this.terminate(thread, (itemId) => !this.find(itemId));
    } else {
      await this.terminate(thread, (itemId) => itemId === id);
      if (guard) await this.deps.leftovers.stopUnreported(({ command }) => runsOutside(command, guard));
    }
    this.ended(id, { kind: 'stopped' });
  }

  /** Ends what a stopped turn has started in these threads. The jobs of earlier turns go on. */
  async stopUnreported(threads: string[]): Promise<void> {
    for (const thread of threads) {
      await this.terminate(thread, (itemId) => !this.find(itemId));
      if (this.goals.has(thread) && !this.goalOf(thread)) await this.pauseGoal(thread);
    }
    await this.deps.leftovers.stopUnreported(({ command }) => !this.isPartOfJob(command));
  }

  /** Leaves the turn's commands running. */
  async interrupt(threadId: string, turnId: string): Promise<void> {
    // This fails if the turn has just ended by itself.
    await this.deps.rpc.call('turn/interrupt', { threadId, turnId }).catch(() => {});
  }

  /** Reports the jobs that ended while the bot was away. One that is gone without a trace ended as `vanished`. */
  async catchUp(vanished: JobOutcome): Promise<void> {
    for (const { id, kind, thread: threadId } of this.all) {
      if (kind === 'wake-up') {
        const answer = await this.deps.rpc.tryCall<{ goal: Goal | null }>('thread/goal/get', { threadId });
        this.goalChanged(threadId, answer?.goal);
      } else if (kind === 'subagent') {
        const turns = await this.deps.rpc.tryCall<ListPage<CodexTurn>>('thread/turns/list', { threadId, limit: 20 });
        const turn = turns?.data.find((other) => other.id === id);
        if (turn?.status !== 'inProgress') this.ended(id, turn?.completedAt ? subagentOutcome(turn) : vanished);
      } else if (!(await this.terminals(threadId)).some(({ itemId }) => itemId === id)) {
        const item = (await this.stored(threadId, id)) ?? (await this.stored(threadId, id, HISTORY_LAG_MS));
        const outcome = item && commandOutcome(item);
        this.ended(id, outcome?.kind === 'finished' ? outcome : vanished);
      }
    }
  }

  private async pauseGoal(threadId: string): Promise<void> {
    await this.deps.rpc.call('thread/goal/set', { threadId, status: 'paused' });
  }

  private async terminate(threadId: string, chosen: (itemId: string) => boolean): Promise<void> {
    for (const { itemId, processId } of await this.terminals(threadId)) {
      if (chosen(itemId)) await this.deps.rpc.call('thread/backgroundTerminals/terminate', { threadId, processId });
    }
  }

  private async terminals(threadId: string): Promise<BackgroundTerminal[]> {
    const { rpc } = this.deps;
    const page = await rpc.tryCall<ListPage<BackgroundTerminal>>('thread/backgroundTerminals/list', { threadId });
    return page?.data ?? [];
  }

  /** A command is in the thread's history only once it has ended. */
  private async stored(threadId: string, id: string, waitMs = 0): Promise<Item | undefined> {
    await delay(waitMs);
    let page: ListPage<{ item: Item }> | undefined;
    do {
      page = await this.deps.rpc.tryCall('thread/items/list', {
        threadId,
        sortDirection: 'desc',
        cursor: page?.nextCursor,
      });
      const found = page?.data.find(({ item }) => item.id === id && item.status !== 'inProgress');
      if (found) return found.item;
    } while (page?.nextCursor);
    return undefined;
  }
}
