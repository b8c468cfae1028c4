import type { Person } from '../../../cards/card.ts';
import type { TurnEvent } from '../../agents/agent.ts';
import { nextActivity } from '../activity.ts';
import { addToTrace, keepUnfinished } from '../trace.ts';
import {
  attemptId,
  causeOf,
  type Ending,
  isFromModel,
  isLimited,
  isWaiting,
  newTurn,
  type Turn,
  type TurnSpec,
} from '../turn.ts';
import * as limits from './limits.ts';
import * as requests from './requests.ts';
import { currentTurn, type EventOf, findById, queuedTurns, type SessionStep } from './state.ts';

/** How often a turn is taken up again after losing its agent. */
export const MAX_LOSSES = 3;

export function submit(step: SessionStep, spec: TurnSpec): void {
  const { record } = step.state;
  if (findById(record.turns, spec.id)) return;
  record.turns.push({ ...newTurn(spec, step.now), recovered: record.lost ?? false });
  record.lost = undefined;
  // A new message ends a wait for a usage limit, since its sender may have bought more usage.
  limits.resumeAll(step);
}

export function useModel({ state: { record } }: SessionStep, model: string | undefined): void {
  for (const turn of record.turns) if (turn.phase.state === 'queued' || isLimited(turn)) turn.model = model;
}

/** Stops a live turn, or withdraws one that is still queued. */
export function stop(step: SessionStep, id: string, by: Person): void {
  const turn = findById(step.state.record.turns, id);
  if (turn)
    end(step, turn, turn.phase.state === 'queued' ? { kind: 'withdrawn', steered: false } : { kind: 'stopped', by });
}

/** Takes back a turn that the agent has not begun. */
export function withdraw(step: SessionStep, id: string, steered: boolean): void {
  const turn = findById(step.state.record.turns, id);
  if (turn && isWaiting(turn)) end(step, turn, { kind: 'withdrawn', steered });
}

export function prepared({ state: { record } }: SessionStep, { turn: id, policy }: EventOf<'prepared'>): void {
  const turn = findById(record.turns, id);
  if (turn) Object.assign(turn, { fresh: false, policy });
}

export function notSent(step: SessionStep, { attempt, error, retryable }: EventOf<'not-sent'>): void {
  const turn = step.state.record.turns.find((other) => attemptId(other) === attempt);
  if (turn?.phase.state === 'sending') end(step, turn, { kind: 'failed', error, retryable });
}

export function snapshotTaken(
  { state: { record } }: SessionStep,
  { turn: id, before, error }: EventOf<'snapshot'>,
): void {
  const turn = findById(record.turns, id);
  if (turn) Object.assign(turn.trace, { before, snapshotError: error });
}

/** Applies what the agent reports about a turn. News of an attempt that has been given up is ignored. */
export function observe(step: SessionStep, event: Exclude<TurnEvent, { type: 'usage' }>): void {
  const { state, now } = step;
  if (event.type === 'desk' || event.type === 'woke') beginUnasked(step, event);
  const turn = state.record.turns.find((other) => attemptId(other) === event.turn);
  if (!turn || turn.phase.state === 'queued' || isLimited(turn)) return;

  if (turn.origin.kind === 'agent' && (isFromModel(event) || event.type === 'ended')) turn.quiet = undefined;
  if (isFromModel(event)) {
    state.record.movedFrom = undefined;
    limits.noteOtherWork(step, turn);
  }
  if (isFromModel(event) && event.type !== 'ended') limits.closeWait(step, turn);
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
  state.activity[turn.id] = nextActivity(state.activity[turn.id], event, now, state.record.checkout.folder);
}

/** A turn that nobody submitted: typed at the desk, or begun by the agent on behalf of whoever caused it. */
function beginUnasked({ state: { record }, now }: SessionStep, event: EventOf<'desk' | 'woke'>): void {
  if (findById(record.turns, event.turn)) return;
  const job =
    event.type === 'woke' && event.job ? findById([...record.jobs, ...record.pastJobs], event.job) : undefined;
  const spec: TurnSpec =
    event.type === 'desk'
      ? { id: event.turn, title: event.text, text: event.text, policy: { kind: 'ask' }, origin: { kind: 'desk' } }
      : {
          title: '',
          policy: { kind: 'ask' },
          ...(job ? { ...job.cause, title: job.title } : record.lastCause),
          id: event.turn,
          text: '',
          origin: { kind: 'agent' },
          // During a wait it is most likely refused too, so it gets no card until the model answers.
          quiet: record.turns.some(isLimited),
        };
  record.turns.push({ ...newTurn(spec, now), startedAt: now, phase: { state: 'running' } });
}

/** The agent's program has gone. Turns in these states are sent again, unless nobody sent them in the first place. */
export function lose(step: SessionStep, error: string, states: ('sending' | 'running')[]): void {
  const { record, activity } = step.state;
  for (const turn of record.turns) {
    const { phase, origin } = turn;
    if ((phase.state !== 'sending' && phase.state !== 'running') || !states.includes(phase.state)) continue;
    // It may have begun a tool call that was never heard of, so no later attempt may start from the beginning.
    if (phase.state === 'running') turn.trace.acted = true;
    if (turn.losses >= MAX_LOSSES || origin.kind === 'desk' || origin.kind === 'agent') {
      end(step, turn, { kind: 'failed', error, retryable: true });
      continue;
    }
    keepUnfinished(turn.trace, activity[turn.id]?.text);
    turn.losses += 1;
    turn.recovered = true;
    turn.phase = { state: 'sending', interrupted: phase.state === 'running' || phase.interrupted };
  }
  // An idle session is not started again until its next prompt, since a person may have quit it.
  if (states.includes('sending') && !currentTurn(record)) record.lost = true;
}

/** People's own prompts and confirmed work follow the chat into the sandbox. Other turns have limits of their own. */
export function enterSandbox({ state: { record } }: SessionStep): void {
  for (const { origin, policy } of record.turns) {
    const follows = origin.kind === 'person' || policy.confirmed;
    if (follows && (policy.kind === 'ask' || policy.kind === 'edits')) policy.kind = 'sandbox';
  }
}

export const canRelaunch = ({ phase, origin, losses }: Turn): boolean =>
  phase.state === 'running' && origin.kind !== 'desk' && origin.kind !== 'agent' && losses < MAX_LOSSES;

/** As after a loss, but nothing went wrong, so its card does not say that it was recovered. */
export function relaunch(step: SessionStep): void {
  const turn = currentTurn(step.state.record);
  const recovered = turn?.recovered;
  lose(step, '', ['running']);
  if (turn) Object.assign(turn, { recovered });
}

function end(step: SessionStep, turn: Turn, ending: Ending): void {
  const { state, now } = step;
  if (turn.phase.state === 'ended') return;
  // A dialog stays on the screen after the turn, and holds up the next one until it is answered.
  if (turn === currentTurn(state.record)) requests.withdraw(step, 'turn-ended', ({ ask }) => ask.kind !== 'dialog');
  if (ending.kind !== 'answered') keepUnfinished(turn.trace, state.activity[turn.id]?.text);
  if (turn.phase.state === 'running') state.record.lastCause = causeOf(turn);
  const abandoned = ending.kind === 'withdrawn' && turn.phase.state === 'sending';
  turn.phase = { state: 'ended', ending, endedAt: now, abandoned, atLimit: isLimited(turn) || undefined };
  limits.closeWait(step, turn);
  delete state.activity[turn.id];
}

/** A turn leaves the record only once it has been reported, so a crash before that loses nothing. */
export function reported({ state, now }: SessionStep, id: string): void {
  const { record } = state;
  record.turns = record.turns.filter((turn) => turn.id !== id);
  state.reporting = state.reporting.filter((other) => other !== id);
  record.usedAt = now;
  // With no turn left, a request that has been settled cannot be raised again.
  if (!currentTurn(record)) record.requests = record.requests.filter((request) => request.state === 'open');
}

export function reportEnded({ state, effects }: SessionStep): void {
  for (const { id, phase } of state.record.turns) {
    if (phase.state !== 'ended' || state.reporting.includes(id)) continue;
    state.reporting.push(id);
    effects.push({ type: 'report-turn', turn: id });
  }
}

/** A prompt waits until the last turn has been reported, so that its snapshot holds none of the next turn's work. */
export function startNext({ state, effects, now }: SessionStep): void {
  const { record } = state;
  if (record.turns.some(({ phase }) => phase.state === 'ended')) return;
  const turn = currentTurn(record) ?? queuedTurns(record)[0];
  if (turn?.phase.state === 'queued') {
    turn.phase = { state: 'sending', interrupted: false };
    turn.startedAt = now;
  }
  if (turn?.phase.state !== 'sending' || state.sent === attemptId(turn)) return;
  state.sent = attemptId(turn);
  effects.push({ type: 'send', turn: turn.id });
}
