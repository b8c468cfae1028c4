import { basename } from 'node:path';
import * as z from 'zod';
import type { SeatView } from '../../../cards/crew/assign.ts';
import { type StageView, stageCard, withStages } from '../../../cards/crew/stages.ts';
import { crewWords } from '../../../cards/crew/words.ts';
import { Checkout, withCheckout } from '../../projects/checkout.ts';
import type { Attempt } from '../../runs/attempt.ts';
import type { RunsOf } from '../../runs/kind.ts';
import type { RunOrigin } from '../../runs/run.ts';
import { hasEnded, type Run, runId } from '../../runs/run.ts';
import type { Needs } from '../needs.ts';
import { briefFor, NO_BRIEF } from './brief.ts';
import { type Brief, Crew, handedOver, next, stageKey, stageSteps, turnOf } from './pipeline.ts';
import { builds, type Seat } from './routing.ts';

/** A task as it was given to `/code`. */
export const Assignment = withCheckout(
  z.object({
    /** The id of its message. */
    cause: z.string(),
    title: z.string(),
    /** With what it quoted and attached. */
    task: z.string(),
    checkout: Checkout,
  }),
);

export type Assignment = z.infer<typeof Assignment>;

/** The runs of `/code`: pipelines, and heavy tasks for one agent. */
export class Crews {
  private readonly runs: RunsOf<Crew>;

  constructor(private readonly deps: Needs<'runs' | 'snapshots' | 'store' | 'agents' | 'outbox' | 'chats'>) {
    this.runs = deps.runs.register<Crew, Brief | undefined>({
      name: 'crew',
      data: Crew,
      next,
      observe(run, result) {
        const crew = handedOver(run.data, result);
        return crew && briefFor(crew, run, deps.snapshots);
      },
      progress: ({ data: { at, seats }, phase }) => ({
        done: phase.state === 'completed' ? seats.length : at,
        total: seats.length,
      }),
      failure: ({ data }, lang) => (data.handed.at(-1)?.verdict === 'changes' ? crewWords[lang].rejected : undefined),
      changed: (run) => this.showStage(run),
      decorate: (card, run, lang) =>
        withStages(lang, card, {
          stages: run.data.seats.map((seat) => this.stageView(run, seat)),
          rounds: run.data.rounds,
          verdict: run.phase.state === 'completed' ? run.data.handed.at(-1)?.verdict : undefined,
          ended: hasEnded(run),
        }),
    });
  }

  get(id: string): Run<Crew> | undefined {
    return this.runs.get(id);
  }

  /** A task with only one seat starts without a confirmation, so it keeps the chat's mode. */
  start(origin: RunOrigin, { title, task, checkout }: Omit<Assignment, 'cause'>, seats: Seat[]): void {
    const { store, chats } = this.deps;
    const id = runId(origin.cause);
    const folder = store.folder(`handover/${id}`);
    for (const { role } of seats) store.folder(`handover/${id}/${role}`);
    const crew = { id, task, seats, folder, at: 0, rounds: 0, reminders: 0, handed: [] };
    const [solo] = seats.length === 1 ? seats : [];
    const steps = solo ? [turnOf(id, solo, title, task)] : stageSteps(crew, chats.get(origin.chat).lang, NO_BRIEF);
    this.runs.start({ ...origin, title, checkout, steps }, crew);
  }

  seatView(seat: Seat): SeatView {
    const { agents } = this.deps;
    const standsInFor = seat.standsInFor && agents.title(seat.standsInFor);
    return { ...seat, title: agents.title(seat.agent), builds: builds(seat.role), standsInFor };
  }

  private stageView({ data, log, phase }: Run<Crew>, seat: Seat): StageView {
    const turns = log.filter(({ step }) => step.type === 'spawn_subtask' && step.worker.suffix === seat.role);
    const path = data.handed.findLast(({ role }) => role === seat.role)?.path;
    const isFile = ({ step }: Attempt): boolean => step.type === 'verify_artifact' && step.path === path;
    const place = data.seats.indexOf(seat);
    const isDone = phase.state === 'completed' || place < data.at;
    const ifNotDone = place === data.at ? 'active' : 'pending';
    return {
      ...this.seatView(seat),
      status: isDone ? 'done' : ifNotDone,
      conversation: turns.at(-1)?.turn?.conversation,
      tookMs: turns.reduce((sum, { startedAt, endedAt }) => sum + endedAt - startedAt, 0),
      result: log.findLast(isFile)?.text,
    };
  }

  private showStage(run: Run<Crew>): void {
    const { outbox, chats } = this.deps;
    const { id, chat, replyTo, data } = run;
    const last = data.handed.at(-1);
    const seat = data.seats.find(({ role }) => role === last?.role);
    if (!last || !seat) return;
    const about = stageKey(id, seat.role);
    const whole = { action: 'crew-file', data: { run: id, at: data.handed.length - 1 } };
    const card = stageCard(chats.get(chat).lang, this.stageView(run, seat), whole, last.verdict);
    outbox.once(`${about}/${basename(last.path)}`, { chat, replyTo, about }, card);
  }
}
