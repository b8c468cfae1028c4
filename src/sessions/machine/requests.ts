import type { Request, WithdrawReason } from '../request.ts';
import { cardToJoin, onSameCard } from '../shared-cards.ts';
import type { Turn } from '../turn.ts';
import { type Arriving, currentTurn, type EventOf, findById, openRequests, type SessionStep } from './state.ts';

/** A driver raises a request again after a restart, so this may be one that is known, or even answered. */
export function arrive({ state, record, effects }: SessionStep, { id, ask }: Arriving): void {
  const known = findById(record.requests, id);
  if (known) {
    if (known.state === 'open') known.ask = ask;
    effects.push({ type: known.state === 'answered' ? 'deliver-answer' : 'show-request', request: id });
  } else if (!findById(state.arriving, id)) {
    state.arriving.push({ id, ask });
    effects.push({ type: 'review-request', request: id });
  }
}

/** Puts a request to people, unless it needs no answer. */
export function open(step: SessionStep, event: EventOf<'reviewed'>): void {
  const { state, record, effects, now } = step;
  const id = event.request;
  const arrived = findById(state.arriving, id);
  if (!arrived) return;
  state.arriving = state.arriving.filter((other) => other.id !== id);

  const turn = currentTurn(record);
  const said = turn && state.activity[turn.id]?.text;
  const introduces = arrived.ask.kind === 'question' && !record.requests.some(({ preface }) => preface === said);
  const preface = introduces ? said : undefined;
  // Outside a turn it comes from a job, and is for whoever was working here last.
  const { asker, replyTo } = turn ?? record.lastCause ?? {};
  const request: Request = { ...arrived, ...event.found, preface, asker, replyTo, raisedAt: now, state: 'open' };
  if (event.answer) {
    record.requests.push(request);
    answer(step, { type: 'answer', request: id, answer: event.answer });
    return;
  }
  record.requests.push({ ...request, card: cardToJoin(record.requests, request) });
  effects.push({ type: 'show-request', request: id });
  if (!turn) return;
  turn.asked = true;
  turn.trace.saidDuringWork = turn.trace.said.length;
}

/** The first answer or withdrawal stands. */
export function answer({ record, effects }: SessionStep, event: EventOf<'answer'>): void {
  const request = findById(openRequests(record), event.request);
  if (!request) return;
  Object.assign(request, { state: 'answered', answer: event.answer, by: event.by, message: event.message });
  effects.push({ type: 'deliver-answer', request: request.id });
  // A click settles a card that has one request. A shared card has to be drawn again.
  const isShared = onSameCard(record.requests, request).length > 1;
  if (event.redraw || isShared) effects.push({ type: 'show-request', request: request.id });
  const turn = currentTurn(record);
  if (turn && request.ask.kind === 'plan') turn.trace.planApproved = event.answer.kind === 'allow';
}

/** This person will say what to change in their next message. */
export function revise({ record, effects }: SessionStep, { request: id, by }: EventOf<'revise'>): void {
  const request = findById(openRequests(record), id);
  if (!request) return;
  request.revising = by;
  effects.push({ type: 'show-request', request: id });
}

/** The card is not drawn again, since that would clear what has been ticked on it. */
export function remark({ record }: SessionStep, { request: id, text, message }: EventOf<'remark'>): void {
  const request = findById(openRequests(record), id);
  if (request) request.remarks = [...(request.remarks ?? []), { text, message }];
}

export function closed(step: SessionStep, event: EventOf<'request-closed'>): void {
  withdraw(step, 'answered-in-terminal', ({ id }) => id === event.id);
}

/** A dialog stays on the screen after its turn, and holds up the next one until it is answered. */
export function withdrawOf(step: SessionStep, turn: Turn): void {
  if (turn === currentTurn(step.record)) withdraw(step, 'turn-ended', ({ ask }) => ask.kind !== 'dialog');
}

export function withdraw(
  { state, record, effects }: SessionStep,
  reason: WithdrawReason,
  which: (request: Arriving) => boolean = () => true,
): void {
  state.arriving = state.arriving.filter((request) => !which(request));
  for (const request of openRequests(record).filter(which)) {
    Object.assign(request, { state: 'withdrawn', reason });
    effects.push({ type: 'show-request', request: request.id });
  }
}

/** After a restart, since a crash may have come between storing a request and storing its card. */
export function showOpen({ record, effects }: SessionStep): void {
  for (const { id } of openRequests(record)) effects.push({ type: 'show-request', request: id });
}
