// A usage limit is a wait with a time. The turn stays current, so whatever is queued behind it waits too.
import { keepUnfinished } from '../trace.ts';
import { causeOf, hasBegun, isLimited, isLive, openWait, type Turn } from '../turn.ts';
import * as requests from './requests.ts';
import { type EventOf, type SessionStep, turnOfAttempt } from './state.ts';

/** Past this, a turn's own card is no longer in view, and its wait needs a new one. */
const IN_VIEW_MS = 20_000;

/** An attempt has been refused. With no `wait`, another account is free, and the next attempt follows at once. */
export function met(step: SessionStep, { attempt, wait }: EventOf<'limited'>): void {
  const { state, record, effects, now } = step;
  const turn = turnOfAttempt(record, attempt);
  if (!turn || !isLive(turn)) return;
  requests.withdrawOf(step, turn);
  if (turn.phase.state === 'running') record.lastCause = causeOf(turn);
  keepUnfinished(turn.trace, state.activity[turn.id]?.text);
  delete state.activity[turn.id];

  // What woke the agent is in the conversation, and it will see that when the waiting turn goes on.
  if (turn.origin.kind === 'agent' && !hasBegun(turn) && record.turns.some(isLimited)) {
    turn.phase = { state: 'ended', ending: { kind: 'withdrawn', steered: true }, endedAt: now };
    return;
  }
  if (turn.phase.state === 'running' && turn.command !== 'compact') turn.leftPrompt = true;
  // A job can wake the agent at any moment, even while the next attempt is on its way.
  if (turn.leftPrompt && record.jobs.length > 0) turn.trace.acted = true;
  const interrupted = hasBegun(turn) || turn.origin.kind === 'agent';
  turn.refusals = (turn.refusals ?? 0) + 1;
  turn.phase = { state: 'limited', interrupted };
  if (!wait) {
    resume(step, turn);
    return;
  }
  // People are no longer looking at the turn's own card, or it has none.
  const apart = Boolean(turn.quiet || turn.asked || turn.wait || now - turn.createdAt >= IN_VIEW_MS);
  const earlier = openWait(turn) ?? { since: now, apart, tries: 0 };
  turn.wait = { ...wait, since: earlier.since, apart: earlier.apart, tries: earlier.tries + 1 };
  // Its answer, like one after a request, has to come below the card that people last saw.
  if (earlier.apart) turn.asked = true;
  effects.push({ type: 'show-wait', turn: turn.id });
}

/** The model has answered in another turn, and may have done what a refused prompt asks. That must not be done twice. */
export function noteOtherWork({ record }: SessionStep, other: Turn): void {
  for (const { id, leftPrompt, phase, trace } of record.turns) {
    if (id === other.id || !leftPrompt || (phase.state !== 'limited' && phase.state !== 'sending')) continue;
    trace.acted = true;
    phase.interrupted = true;
  }
}

/** Resumes the turns whose time has come. */
export function resumeDue(step: SessionStep): void {
  for (const turn of step.record.turns.filter(isLimited)) {
    if ((turn.wait?.until ?? 0) <= step.now) resume(step, turn);
  }
}

export function resumeAll(step: SessionStep): void {
  for (const turn of step.record.turns) resume(step, turn);
}

function resume({ effects, now }: SessionStep, turn: Turn): void {
  if (turn.phase.state !== 'limited') return;
  turn.phase = { state: 'sending', interrupted: turn.phase.interrupted, afterLimit: true };
  turn.resumedAt = now;
  if (openWait(turn)) effects.push({ type: 'show-wait', turn: turn.id });
}

/** The model has answered, or the turn has ended. */
export function closeWait({ effects }: SessionStep, turn: Turn): void {
  const wait = openWait(turn);
  if (!wait) return;
  wait.over = true;
  effects.push({ type: 'show-wait', turn: turn.id });
}

/** After a restart, since a crash may have come between storing a wait and storing its card. */
export function showAll({ record, effects }: SessionStep): void {
  for (const { id, wait } of record.turns) if (wait) effects.push({ type: 'show-wait', turn: id });
}
