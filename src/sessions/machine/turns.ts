import type { TurnEvent } from '../../agents/agent.ts';
import { nextActivity } from '../activity.ts';
import { addCommand, addToTrace, keepUnfinished } from '../trace.ts';
import {
  attemptId,
  causeOf,
  type Ending,
  isFromModel,
  isLimited,
  isLive,
  isWaiting,
  newTurn,
  type Turn,
  type TurnSpec,
} from '../turn.ts';
import * as jobs from './jobs.ts';
import * as limits from './limits.ts';
import * as requests from './requests.ts';
import {
  currentTurn,
  type EventOf,
  endedTurns,
  findById,
  openRequests,
  queuedTurns,
  type SessionStep,
  turnOfAttempt,
} from './state.ts';

/** How often a turn is taken up again after losing its agent. */
export const MAX_LOSSES = 3;

export function submit(step: SessionStep, { spec }: EventOf<'submit'>): void {
  const { record } = step;
  if (findById(record.turns, spec.id)) return;
  record.turns.push({ ...newTurn(spec, step.now), recovered: record.lost ?? false });
  record.lost = undefined;
  // A new message ends a wait for a usage limit, since its sender may have bought more usage.
  limits.resumeAll(step);
}

export function useModel(step: SessionStep, { model }: EventOf<'use-model'>): void {
  for (const turn of step.record.turns) if (turn.phase.state === 'queued' || isLimited(turn)) turn.model = model;
  limits.resumeAll(step);
}

/** Stops a live turn, or withdraws one that is still queued. */
export function stop(step: SessionStep, { turn: id, by, lostAccess }: EventOf<'stop'>): void {
  const turn = findById(step.record.turns, id);
  if (!turn) return;
  if (turn.phase.state === 'queued') end(step, turn, { kind: 'withdrawn', steered: false });
  else end(step, turn, { kind: 'stopped', by, lostAccess });
}

/** Takes back a turn that the agent has not begun. */
export function withdraw(step: SessionStep, { turn: id, steered }: EventOf<'withdraw'>): void {
  const turn = findById(step.record.turns, id);
  if (turn && isWaiting(turn)) end(step, turn, { kind: 'withdrawn', steered });
}

export function prepared({ record }: SessionStep, { turn: id, policy }: EventOf<'prepared'>): void {
  const turn = findById(record.turns, id);
  if (turn) Object.assign(turn, { fresh: false, policy });
}

export function notSent(step: SessionStep, { attempt, error, retryable }: EventOf<'not-sent'>): void {
  const turn = turnOfAttempt(step.record, attempt);
  if (turn?.phase.state === 'sending') end(step, turn, { kind: 'failed', error, retryable });
}

export function snapshotTaken({ record }: SessionStep, { turn: id, before, error }: EventOf<'snapshot'>): void {
  const turn = findById(record.turns, id);
  if (turn) Object.assign(turn.trace, { before, snapshotError: error });
}

/** Applies what the agent reports about a turn. News of an attempt that has been given up is ignored. */
export function observe(step: SessionStep, event: Exclude<TurnEvent, { type: 'usage' }>): void {
  const { state, record, now } = step;
  if ((event.type === 'desk' || event.type === 'woke') && !findById(record.turns, event.turn)) {
    const spec = event.type === 'desk' ? deskTurn(event) : wokenTurn(step, event);
    record.turns.push({ ...newTurn(spec, now), startedAt: now, phase: { state: 'running' } });
  }
  const turn = turnOfAttempt(record, event.turn);
  if (!turn || turn.phase.state === 'queued' || isLimited(turn)) return;

  if (turn.origin.kind === 'agent' && (isFromModel(event) || event.type === 'ended')) turn.quiet = undefined;
  if (isFromModel(event)) {
    record.movedFrom = undefined;
    limits.noteOtherWork(step, turn);
    if (event.type !== 'ended') limits.closeWait(step, turn);
  }
  if (event.type === 'ended') {
    end(step, turn, event.outcome);
    return;
  }
  if (turn.phase.state === 'ended') {
    // The agent took the prompt just as it was withdrawn, so it has to be stopped, and what it did reported.
    if (turn.phase.ending.kind === 'withdrawn' && event.type !== 'busy') turn.phase.ending = { kind: 'stopped' };
    addToTrace(turn.trace, event);
    return;
  }
  if (turn.phase.state === 'sending' && event.type !== 'busy') {
    if (!turn.phase.interrupted) turn.startedAt = now;
    turn.phase = { state: 'running' };
  }
  addToTrace(turn.trace, event);
  state.activity[turn.id] = nextActivity(state.activity[turn.id], event, now, record.checkout.folder);
}

/** Someone has typed a prompt at the desk. */
function deskTurn({ turn: id, text }: EventOf<'desk'>): TurnSpec {
  return { id, title: text, text, policy: { kind: 'ask' }, origin: { kind: 'desk' } };
}

/** The agent has begun a turn by itself, on behalf of whoever started the job that woke it, or else the last turn. */
function wokenTurn({ record }: SessionStep, event: EventOf<'woke'>): TurnSpec {
  const job = event.job ? findById([...record.jobs, ...record.pastJobs], event.job) : undefined;
  const cause = job ? { ...job.cause, title: job.title } : record.lastCause;
  // During a wait it is most likely refused too, so it gets no card until the model answers.
  const quiet = record.turns.some(isLimited);
  return { title: '', policy: { kind: 'ask' }, ...cause, id: event.turn, text: '', origin: { kind: 'agent' }, quiet };
}

/** The agent's program has died. */
export function lost(step: SessionStep, { error }: EventOf<'lost'>): void {
  const { record } = step;
  for (const turn of record.turns.filter(isLive)) retry(step, turn, error);
  // An idle session is not started again until its next prompt, since a person may have quit it.
  if (!currentTurn(record)) record.lost = true;
}

/** Another program takes the place of the one that was running these turns. */
export function retryRunning(step: SessionStep, error: string): void {
  for (const turn of step.record.turns) if (turn.phase.state === 'running') retry(step, turn, error);
}

/** A turn that nobody sent cannot be sent again. */
const canRetry = ({ origin, losses }: Turn): boolean =>
  origin.kind !== 'desk' && origin.kind !== 'agent' && losses < MAX_LOSSES;

/** Has a turn sent again after its program has gone, or else fails it with `error`. */
function retry(step: SessionStep, turn: Turn, error: string): void {
  const { phase, trace } = turn;
  // It may have begun a tool call that was never heard of, so no later attempt may start from the beginning.
  if (phase.state === 'running') trace.acted = true;
  if (!canRetry(turn)) {
    end(step, turn, { kind: 'failed', error, retryable: true });
    return;
  }
  keepUnfinished(trace, step.state.activity[turn.id]?.text);
  turn.losses += 1;
  turn.recovered = true;
  turn.phase = { state: 'sending', interrupted: phase.state !== 'sending' || phase.interrupted };
}

/** People's own prompts and confirmed work follow the chat into the sandbox. Other turns have limits of their own. */
export function enterSandbox({ record }: SessionStep): void {
  for (const { origin, policy } of record.turns) {
    const follows = origin.kind === 'person' || policy.confirmed;
    if (follows && (policy.kind === 'ask' || policy.kind === 'edits')) policy.kind = 'sandbox';
  }
}

export const canRelaunch = (turn: Turn): boolean => turn.phase.state === 'running' && canRetry(turn);

/** As after a loss, but nothing went wrong, so its card does not say that it was recovered. */
export function relaunch(step: SessionStep): void {
  const turn = currentTurn(step.record);
  const recovered = turn?.recovered;
  retryRunning(step, '');
  if (turn) Object.assign(turn, { recovered });
}

function end(step: SessionStep, turn: Turn, ending: Ending): void {
  const { state, record, now } = step;
  if (turn.phase.state === 'ended') return;
  if (ending.kind === 'stopped') listStoppedCommands(step, turn);
  requests.withdrawOf(step, turn);
  if (ending.kind !== 'answered') keepUnfinished(turn.trace, state.activity[turn.id]?.text);
  if (turn.phase.state === 'running') record.lastCause = causeOf(turn);
  const abandoned = ending.kind === 'withdrawn' && turn.phase.state === 'sending';
  turn.phase = { state: 'ended', ending, endedAt: now, abandoned, atLimit: isLimited(turn) || undefined };
  limits.closeWait(step, turn);
  delete state.activity[turn.id];
}

/** A command that is cut short may have done part of its work. One that waits for permission has done nothing. */
function listStoppedCommands({ state, record }: SessionStep, turn: Turn): void {
  const asks = [...state.arriving, ...openRequests(record)].map(({ ask }) => ask);
  for (const { id, kind, detail } of state.activity[turn.id]?.tools ?? []) {
    const isAsking = asks.some((ask) => ask.kind === 'permission' && ask.call.id === id);
    if (kind !== 'command' || isAsking) continue;
    addCommand(turn.trace, { command: detail, ok: false, stopped: true, call: id }, '');
  }
}

/** A turn leaves the record only once it has been reported, so a crash before that loses nothing. */
export function reported(step: SessionStep, { turn: id, after }: EventOf<'turn-reported'>): void {
  const { state, record, now } = step;
  jobs.turnReported(step, id, after);
  record.turns = record.turns.filter((turn) => turn.id !== id);
  state.reporting = state.reporting.filter((other) => other !== id);
  record.usedAt = now;
  // With no turn left, a request that has been settled cannot be raised again.
  if (!currentTurn(record)) record.requests = record.requests.filter((request) => request.state === 'open');
}

export function reportEnded({ state, record, effects }: SessionStep): void {
  for (const { id } of endedTurns(record)) {
    if (state.reporting.includes(id)) continue;
    state.reporting.push(id);
    effects.push({ type: 'report-turn', turn: id });
  }
}

/** A prompt waits until the last turn has been reported, so that its snapshot holds none of the next turn's work. */
export function startNext({ state, record, effects, now }: SessionStep): void {
  if (endedTurns(record).length > 0) return;
  const turn = currentTurn(record) ?? queuedTurns(record)[0];
  if (turn?.phase.state === 'queued') {
    turn.phase = { state: 'sending', interrupted: false };
    turn.startedAt = now;
  }
  if (turn?.phase.state !== 'sending' || state.sent === attemptId(turn)) return;
  state.sent = attemptId(turn);
  effects.push({ type: 'send', turn: turn.id });
}
