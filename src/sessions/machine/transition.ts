import { Immer } from 'immer';
import type { TurnEvent } from '../../agents/agent.ts';
import * as jobs from './jobs.ts';
import * as limits from './limits.ts';
import * as requests from './requests.ts';
import type { EventOf, SessionEffect, SessionEvent, SessionState, SessionStep } from './state.ts';
import * as turns from './turns.ts';

type TurnNews = Exclude<TurnEvent['type'], 'job'>;
type Handler<Event> = (step: SessionStep, event: Event) => void;

/** What each event does. One that is not listed is the agent's news of a turn, and goes to `turns.observe`. */
const HANDLERS: { [Type in Exclude<SessionEvent['type'], TurnNews>]: Handler<EventOf<Type>> } = {
  submit: turns.submit,
  stop: turns.stop,
  withdraw: turns.withdraw,
  prepared: turns.prepared,
  snapshot: turns.snapshotTaken,
  'not-sent': turns.notSent,
  'use-model': turns.useModel,
  'enter-sandbox': turns.enterSandbox,
  'relaunch-turn': turns.relaunch,
  'turn-reported': turns.reported,

  limited: limits.met,
  'time-passed': limits.resumeDue,
  'try-now': limits.resumeAll,

  request: requests.arrive,
  reviewed: requests.open,
  answer: requests.answer,
  revise: requests.revise,
  remark: requests.remark,
  'request-closed': requests.closed,

  job(step, event) {
    turns.observe(step, event);
    jobs.started(step, event);
  },
  'stop-job': jobs.stop,
  'job-ended': (step, { id, outcome }) => jobs.ended(step, id, outcome),
  'jobs-reported': jobs.reported,

  conversation({ record }, { id, continues }) {
    if (continues) record.movedFrom = undefined;
    Object.assign(record, { conversation: id, fork: undefined });
  },
  switch({ record }, { conversation }) {
    Object.assign(record, { conversation, fork: undefined, lost: undefined, movedFrom: undefined });
  },
  profile({ record }, { profile }) {
    record.movedFrom ??= record.conversation;
    Object.assign(record, { profile, model: undefined });
  },
  model: ({ record }, { name }) => Object.assign(record, { model: name }),
  'set-rules': ({ record }, { rules }) => Object.assign(record, { rules }),

  named: ({ record, now }, { name }) => Object.assign(record, { name, usedAt: now }),
  started: jobs.repeatStops,
  lost: turns.lost,
  replaced(step, { stale, survivingJobs, error }) {
    // Whatever an earlier program was doing died with it.
    requests.withdraw(step, 'session-ended', ({ id }) => stale.includes(id));
    jobs.interruptAll(step, { kind: 'lost' }, survivingJobs);
    turns.retryRunning(step, error);
  },
  'ended-program'(step, { why }) {
    requests.withdraw(step, 'session-ended');
    jobs.interruptAll(step, why);
  },
  restarted(step) {
    limits.showAll(step);
    requests.showOpen(step);
  },
};

// Events carry objects that the drivers go on using, so nothing is frozen.
const immer = new Immer({ autoFreeze: false });

/**
 * The whole life of a session. It changes nothing that it is given, and a part of the state that the event leaves
 * alone stays the same object, which is how the session knows whether there is anything to store.
 */
export function transition(
  state: SessionState,
  event: SessionEvent,
  now: number,
): { state: SessionState; effects: SessionEffect[] } {
  const handle = (HANDLERS[event.type as keyof typeof HANDLERS] ?? turns.observe) as Handler<SessionEvent>;
  const effects: SessionEffect[] = [];
  const next = immer.produce(state, (draft) => {
    const step = { state: draft, record: draft.record, effects, now };
    handle(step, event);
    turns.reportEnded(step);
    jobs.reportEnded(step);
    turns.startNext(step);
  });
  return { state: next, effects };
}
