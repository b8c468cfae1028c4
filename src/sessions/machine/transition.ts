import { Immer } from 'immer';
import * as jobs from './jobs.ts';
import * as limits from './limits.ts';
import * as requests from './requests.ts';
import type { SessionEffect, SessionEvent, SessionState, SessionStep } from './state.ts';
import * as turns from './turns.ts';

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
  const effects: SessionEffect[] = [];
  const next = immer.produce(state, (draft) => {
    const step = { state: draft, effects, now };
    apply(step, event);
    turns.reportEnded(step);
    jobs.reportEnded(step);
    turns.startNext(step);
  });
  return { state: next, effects };
}

function apply(step: SessionStep, event: SessionEvent): unknown {
  const { record } = step.state;
  switch (event.type) {
    case 'submit':
      return turns.submit(step, event.spec);
    case 'stop':
      return turns.stop(step, event.turn, event.by);
    case 'withdraw':
      return turns.withdraw(step, event.turn, event.steered);
    case 'enter-sandbox':
      return turns.enterSandbox(step);
    case 'relaunch-turn':
      return turns.relaunch(step);
    case 'prepared':
      return turns.prepared(step, event);
    case 'not-sent':
      return turns.notSent(step, event);
    case 'snapshot':
      return turns.snapshotTaken(step, event);
    case 'turn-reported':
      jobs.turnReported(step, event.turn, event.after);
      return turns.reported(step, event.turn);

    case 'limited':
      return limits.met(step, event);
    case 'time-passed':
      return limits.resumeDue(step);
    case 'try-now':
      return limits.resumeAll(step);
    case 'use-model':
      turns.useModel(step, event.model);
      return limits.resumeAll(step);

    case 'request':
      return requests.arrive(step, event);
    case 'reviewed':
      return requests.open(step, event);
    case 'answer':
      return requests.answer(step, event);
    case 'revise':
      return requests.revise(step, event.request, event.by);
    case 'remark':
      return requests.remark(step, event);
    case 'request-closed':
      return requests.withdraw(step, 'answered-in-terminal', ({ id }) => id === event.id);
    case 'set-rules':
      return Object.assign(record, { rules: event.rules });

    case 'job':
      turns.observe(step, event);
      return jobs.started(step, event);
    case 'stop-job':
      return jobs.stop(step, event.job, event.by);
    case 'job-ended':
      return jobs.ended(step, event.id, event.outcome);
    case 'jobs-reported':
      return jobs.reported(step, event.jobs);

    case 'conversation':
      if (event.continues) record.movedFrom = undefined;
      return Object.assign(record, { conversation: event.id, fork: undefined });
    case 'switch':
      return Object.assign(record, {
        conversation: event.conversation,
        fork: undefined,
        lost: undefined,
        movedFrom: undefined,
      });
    case 'profile':
      record.movedFrom ??= record.conversation;
      return Object.assign(record, { profile: event.profile, model: undefined });
    case 'model':
      return Object.assign(record, { model: event.name });
    case 'named':
      return Object.assign(record, { name: event.name, usedAt: step.now });
    case 'replaced':
      // Whatever an earlier program was doing died with it.
      requests.withdraw(step, 'session-ended', ({ id }) => event.stale.includes(id));
      jobs.interruptAll(step, { kind: 'lost' }, event.survivingJobs);
      return turns.lose(step, '', ['running']);
    case 'ended-program':
      requests.withdraw(step, 'session-ended');
      return jobs.interruptAll(step, event.why);
    case 'lost':
      return turns.lose(step, event.error, ['sending', 'running']);
    case 'restarted':
      limits.showAll(step);
      return requests.showOpen(step);
    case 'started':
      return jobs.repeatStops(step);

    default:
      return turns.observe(step, event);
  }
}
