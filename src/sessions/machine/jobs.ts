import type { JobOutcome } from '../../agents/agent.ts';
import type { Interruption, SessionJob } from '../job.ts';
import { addCommand } from '../trace.ts';
import { causeOf } from '../turn.ts';
import { type EventOf, endedTurns, findById, type SessionStep, turnOfAttempt } from './state.ts';

/** An agent may wake up over a job some time after that job's end was reported. */
const KEPT_PAST_JOBS = 20;

export function started({ record, now }: SessionStep, { turn: attempt, job }: EventOf<'job'>): void {
  const known = findById(record.jobs, job.id);
  if (known) Object.assign(known, job);
  if (known || findById(record.pastJobs, job.id)) return;
  const turn = turnOfAttempt(record, attempt);
  // A process that a command left behind may be noticed only after its turn has been reported.
  const from = turn ? { turn: turn.id, cause: causeOf(turn) } : { cause: record.lastCause, since: record.lastSnapshot };
  record.jobs.push({ ...job, ...from, startedAt: now, laterTurns: [] });
}

export function stop({ record, effects }: SessionStep, { job: id, by }: EventOf<'stop-job'>): void {
  const job = findById(record.jobs, id);
  if (!job || job.end) return;
  job.stoppedBy = by;
  effects.push({ type: 'stop-job', job: id });
}

/** After a restart, since the adopted agent may never have been told. */
export function repeatStops({ record, effects }: SessionStep): void {
  for (const { id, stoppedBy, end } of record.jobs) if (stoppedBy && !end) effects.push({ type: 'stop-job', job: id });
}

/** A job that ends with its turn is part of that turn's result. Any other gets a report of its own. */
export function ended(step: SessionStep, id: string, outcome: JobOutcome | Interruption): void {
  const { record } = step;
  const job = findById(record.jobs, id);
  if (!job || job.end) return;
  job.end = { outcome, at: step.now };

  const turn = job.turn === undefined ? undefined : findById(record.turns, job.turn);
  const ending = turn?.phase.state === 'ended' ? turn.phase.ending : undefined;
  const expected = outcome.kind === 'finished' || outcome.kind === 'stopped';
  const endsWithTurn = turn && (ending ? ending.kind === 'stopped' : expected && !job.stoppedBy);
  if (endsWithTurn && job.kind === 'command') {
    const finished = outcome.kind === 'finished' ? outcome : undefined;
    const run = { command: job.title, ok: finished?.ok ?? false, exitCode: finished?.exitCode };
    addCommand(turn.trace, finished ? run : { ...run, stopped: true }, finished?.output ?? '');
  }
  // A wake-up that comes due starts a turn, so it needs no report of its own.
  if (endsWithTurn || (job.kind === 'wake-up' && outcome.kind === 'finished')) retire(step, job);
}

export function interruptAll(step: SessionStep, why: Interruption, spared: string[] = []): void {
  for (const { id } of [...step.record.jobs]) if (!spared.includes(id)) ended(step, id, why);
}

/** From the snapshot that ends its turn, changed files are counted as the job's, except during later turns. */
export function turnReported({ record }: SessionStep, turn: string, after: string | undefined): void {
  if (!after) return;
  record.lastSnapshot = after;
  for (const job of record.jobs) {
    if (job.turn === turn) job.since = after;
    else if (job.since) job.laterTurns.push(turn);
  }
}

/** A job's report waits for that of a turn that has ended, whose snapshot it needs. */
export function reportEnded({ state: { reporting }, record, effects }: SessionStep): void {
  if (endedTurns(record).length > 0) return;
  const jobs = record.jobs.filter(({ id, end }) => end && !reporting.includes(id)).map(({ id }) => id);
  if (jobs.length === 0) return;
  reporting.push(...jobs);
  effects.push({ type: 'report-jobs', jobs });
}

export function reported(step: SessionStep, { jobs: ids }: EventOf<'jobs-reported'>): void {
  const { state, record } = step;
  for (const job of record.jobs.filter(({ id }) => ids.includes(id))) retire(step, job);
  state.reporting = state.reporting.filter((id) => !ids.includes(id));
}

function retire({ record }: SessionStep, { id, title, cause }: SessionJob): void {
  record.jobs = record.jobs.filter((job) => job.id !== id);
  record.pastJobs = [...record.pastJobs, { id, title, cause }].slice(-KEPT_PAST_JOBS);
}
