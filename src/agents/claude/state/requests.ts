// Tool calls between the gate and their result, and the requests that they put to a person.
import { current } from 'immer';
import type { Answer, Ask } from '../../agent.ts';
import type { Status } from '../home.ts';
import { REPORTED_LATE } from '../hooks.ts';
import type { Notes, OpenCall } from './notes.ts';
import { type DriverState, type DriverStep, emit } from './state.ts';

/** Long enough for a hook to call again after the bot restarts. */
const RECONNECT_MS = 5000;
/** Claude Code says that it is waiting a moment after it runs the hook. */
const SHOWN_MS = 1500;

/** The calls that wait for a person. */
export const asking = (notes: Notes): OpenCall[] => Object.values(notes.calls).filter((call) => call.asking);

/** Whether the main agent has made a call whose result may still be on its way to the spool. */
export const awaitsResult = ({ calls }: Notes): boolean =>
  Object.values(calls).some(({ name, subagent, inline }) => REPORTED_LATE.includes(name) && !subagent && !inline);

export const callIdOf = (notes: Notes, request: string): string | undefined =>
  Object.keys(notes.calls).find((id) => notes.calls[id]?.request === request);

/** The dialog of an answered request stays until its hook has the answer, which after a restart takes a moment. */
export const justAnswered = ({ live }: DriverState, now: number): boolean =>
  Object.keys(live.answers).length > 0 && now - live.answeredAt < RECONNECT_MS;

/** Whether only a person, or a change of status, can move every open request on. */
export const requestsSettled = ({ notes, live }: DriverState): boolean =>
  asking(notes).every(({ request = '' }) => live.connected[request] && !(request in live.seemsClosedSince));

/** A request does not name its call, so match the likeliest one. With no call and no dialog, it is already answered. */
export function claim({ notes }: DriverStep, request: string, wanted: OpenCall, status: Status | undefined): void {
  if (callIdOf(notes, request)) return;
  const free = Object.values(notes.calls).filter(
    (call) => !wanted.inline && !call.request && call.name === wanted.name,
  );
  const found = free.find((call) => call.input === wanted.input) ?? (wanted.name === 'Read' ? undefined : free[0]);
  // A read inside the project has not passed the gate, and the user's own settings may still ask about it.
  const isUnseen = wanted.subagent || wanted.inline || wanted.name === 'Read';
  if (found) found.request = request;
  else if (status === 'waiting' || isUnseen) notes.calls[request] = { ...wanted, request };
}

export function raise(step: DriverStep, request: string, ask: Ask): void {
  const { notes, live } = step;
  const call = notes.calls[callIdOf(notes, request) ?? ''];
  const answer = live.answers[request];
  live.connected[request] = (live.connected[request] ?? 0) + 1;
  if (answer || !call) {
    // An effect outlives the draft, so it takes a copy.
    step.effects.push({ type: 'reply', request, answer: answer && current(answer) });
    return;
  }
  delete live.seemsClosedSince[request];
  call.asking = true;
  emit(step, { type: 'request', id: request, ask });
}

export function hungUp({ live }: DriverStep, request: string): void {
  const left = (live.connected[request] ?? 1) - 1;
  if (left > 0) live.connected[request] = left;
  else delete live.connected[request];
}

export function answered(step: DriverStep, request: string, answer: Answer): void {
  const { notes, live } = step;
  const id = callIdOf(notes, request);
  const call = notes.calls[id ?? ''];
  if (!id || !call) return;
  live.answers[request] = answer;
  live.answeredAt = step.now;
  call.asking = false;
  step.effects.push({ type: 'reply', request, answer });
  if (answer.kind === 'deny') refused(step, id, call);
}

/** The call has run, so whatever it asked was answered. */
export function callFinished(step: DriverStep, id: string): void {
  const call = step.notes.calls[id];
  if (call) close(step, call);
  delete step.notes.calls[id];
}

/** Claude Code has answered the call with an error and no hook, so a person, a rule or another hook refused it. */
export function callRefused(step: DriverStep, id: string): void {
  const call = step.notes.calls[id];
  const isReported = step.live.answers[call?.request ?? '']?.kind === 'deny';
  if (call && !isReported) refused(step, id, call);
  callFinished(step, id);
}

/** Drops calls that will not finish. One that was still asking has not run. */
export function dropCalls(step: DriverStep, which: (call: OpenCall) => boolean = () => true): void {
  for (const [id, call] of Object.entries(step.notes.calls).filter(([, open]) => which(open))) {
    if (call.asking) refused(step, id, call);
    delete step.live.answers[call.request ?? ''];
    callFinished(step, id);
  }
}

/** Closes what was answered in the terminal. After a No the hook hangs up; after a Yes only the status changes. */
export function closeAnsweredAtDesk(step: DriverStep, status: Status): void {
  const { connected, seemsClosedSince } = step.live;
  for (const call of asking(step.notes)) {
    const id = call.request ?? '';
    // The request of a subagent or an inline line has no dialog while its hook waits.
    if (connected[id] && (status === 'waiting' || call.subagent || call.inline)) delete seemsClosedSince[id];
    else {
      seemsClosedSince[id] ??= step.now;
      if (step.now - seemsClosedSince[id] > (connected[id] ? SHOWN_MS : RECONNECT_MS)) close(step, call);
    }
  }
}

function refused(step: DriverStep, id: string, { inline }: OpenCall): void {
  const { turn } = step.notes;
  if (turn && !inline) emit(step, { turn: turn.id, type: 'tool-refused', id });
}

function close(step: DriverStep, call: OpenCall): void {
  const { request } = call;
  if (!request) return;
  if (call.asking) emit(step, { type: 'request-closed', id: request });
  call.asking = false;
  delete step.live.seemsClosedSince[request];
  step.effects.push({ type: 'reply', request });
}
