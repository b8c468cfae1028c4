import type { Attempt, StepResult } from './attempt.ts';
import { needsCheck, repairOf, verificationOf } from './evidence.ts';
import type { Next } from './kind.ts';
import {
  type Active,
  attemptIdOf,
  type Halt,
  hasEnded,
  isActive,
  isHalted,
  isMoving,
  type Phase,
  type Reply,
  type Run,
} from './run.ts';
import { checkStep, isCheck, isOutside, isTurn, type Step } from './step.ts';

export type RunEvent =
  /** Its checkout's write lock is free. */
  | { type: 'admit' }
  /** Ends the wait before a retry. */
  | { type: 'hurry' }
  | { type: 'begin' }
  | { type: 'result'; result: StepResult; next: Next; backoffMs: number }
  /** larkmux itself failed during the attempt. The attempt is not logged, so continuing takes it up again. */
  | { type: 'break'; error: string }
  /** Nothing is left in the queue. */
  | { type: 'drain'; hasCheck: boolean }
  | { type: 'halt'; to: Halt }
  | { type: 'resume'; next?: Next; answer?: Reply; message?: string }
  | { type: 'reply'; reply: Reply; message?: string }
  /** The caller left an `outside` step unfinished. What it did is logged, and `step` does the rest. */
  | { type: 'reload'; step: Step }
  | { type: 'note'; note: string }
  /** A person wants its question at the end of the chat. The earlier card is retired. */
  | { type: 'call-again' }
  | { type: 'silent' }
  | { type: 'alive' };

export const MAX_RETRIES = 3;
const KEPT_TEXT = 2000;
const KEPT_FILES = 100;
/** From weakest to strongest. */
const HALTS: Halt['state'][] = ['blocked', 'paused', 'cancelled'];
const NEEDS_A_PERSON: Phase['state'][] = ['waiting-user', 'blocked', 'stale'];

/** Whether a result ends its step. If not, the step stays in the queue to be tried again. */
const finishes = ({ fault, step }: StepResult): boolean =>
  !fault || (Boolean(step.mayFail) && (fault === 'failed' || fault === 'missing' || fault === 'timeout'));

/** Whether the run's kind decides what follows this result. If not, the engine does. */
export const goesToKind = (run: Run, result: StepResult): boolean =>
  finishes(result) && !result.step.internal && !repairOf(run, result);

/** The whole lifecycle. An event that does not apply returns the same run. */
export function advance(run: Run, event: RunEvent, now: number): Run {
  const next = hasEnded(run) ? run : change(run, event, now);
  if (next === run) return run;
  const phase = waitForPerson(next) ?? next.phase;
  const called = NEEDS_A_PERSON.includes(phase.state) && phase.state !== run.phase.state;
  const since = phase.state === run.phase.state ? run.since : now;
  return { ...next, phase, since, calls: next.calls + Number(called) };
}

/** A step that only waits for a person needs no write lock, so it takes effect as soon as it is first in the queue. */
function waitForPerson(run: Run): Phase | undefined {
  const [step] = run.queue;
  if (run.reply || !isMoving(run)) return undefined;
  if (step?.type === 'ask_user') return { state: 'waiting-user' };
  if (step?.type !== 'mark_blocked') return undefined;
  return { state: 'blocked', blocker: { cause: 'declared', detail: step.reason, suggestion: step.suggestion } };
}

function change(run: Run, event: RunEvent, now: number): Run {
  const { phase, queue } = run;
  const [step] = queue;
  const to = (next: Phase): Run => ({ ...run, phase: next });
  const active = isActive(phase) ? phase : undefined;
  const acting = active?.startedAt !== undefined ? active : undefined;
  const betweenSteps = active && !acting;
  switch (event.type) {
    case 'admit':
      return phase.state === 'idle' ? to({ state: 'executing' }) : run;
    case 'hurry':
      return active?.notBefore ? to({ state: 'executing' }) : run;
    case 'begin':
      return betweenSteps && queue.length > 0 ? to({ state: 'executing', startedAt: now }) : run;
    case 'result':
      return acting ? endAttempt(run, acting, event, now) : run;
    case 'break':
      if (acting?.halt?.state === 'cancelled') return to(acting.halt);
      return active ? to({ state: 'blocked', blocker: { cause: 'error', detail: event.error } }) : run;
    case 'drain':
      if (!betweenSteps || queue.length > 0) return run;
      if (event.hasCheck && needsCheck(run)) return { ...run, queue: [{ ...checkStep(run.lang), internal: true }] };
      return to({ state: 'completed', verdict: verificationOf(run) });
    case 'halt':
      if (acting) return outranks(event.to, acting.halt) ? to({ ...acting, halt: event.to }) : run;
      return event.to.state === 'cancelled' || isMoving(run) ? to(event.to) : run;
    case 'resume': {
      if (acting?.halt) return acting.halt.state === 'cancelled' ? run : to({ ...acting, halt: undefined });
      if (!isHalted(run)) return run;
      const answeredIn = event.message ?? run.answeredIn;
      const resumed = { ...to({ state: 'idle' }), retries: 0, answer: event.answer, answeredIn };
      if (run.reply) return resumed;
      if (event.next?.steps || event.next?.drop) return applyNext(resumed, event.next, queue);
      return phase.state === 'blocked' && step?.type === 'mark_blocked' ? { ...resumed, reply: { text: '' } } : resumed;
    }
    case 'reply':
      if (acting || run.reply || queue.length === 0) return run;
      return { ...to({ state: active ? 'executing' : 'idle' }), reply: event.reply, answeredIn: event.message };
    case 'reload':
      if (!betweenSteps || run.reply || !step || !isOutside(step)) return run;
      return {
        ...to({ state: 'idle' }),
        shared: false,
        reply: { text: '' },
        queue: [{ ...step, internal: true }, event.step, ...queue.slice(1)],
      };
    case 'note':
      return { ...run, note: event.note };
    case 'call-again':
      return NEEDS_A_PERSON.includes(phase.state) ? { ...run, calls: run.calls + 1 } : run;
    case 'silent':
      return active?.state === 'executing' ? to({ ...active, state: 'stale' }) : run;
    case 'alive':
      return active?.state === 'stale' ? to({ ...active, state: 'executing' }) : run;
  }
}

/** An agent can report a blocker and take it back, so a blocker must not replace a person's pause or cancel. */
const outranks = (halt: Halt, earlier?: Halt): boolean =>
  !earlier || HALTS.indexOf(halt.state) > HALTS.indexOf(earlier.state);

const applyNext = (run: Run, { data = run.data, steps = [], drop }: Next, rest: Step[]): Run => ({
  ...run,
  data,
  queue: drop ? steps : [...steps, ...rest],
});

function endAttempt(run: Run, phase: Active, event: Extract<RunEvent, { type: 'result' }>, now: number): Run {
  const { result, next, backoffMs } = event;
  // A turn that has reported a blocker has not done its step, however politely it ends.
  const gaveUp = phase.halt?.state === 'blocked' && isTurn(result.step);
  const repair = finishes(result) ? repairOf(run, result) : undefined;
  const attempt = attemptOf(run, result, finishes(result) && !repair && !gaveUp, phase.startedAt ?? now, now);
  const logged = { ...run, reply: undefined, answer: undefined, log: [...run.log, { ...attempt, unmet: next.unmet }] };
  const { fault } = result;
  if (gaveUp && phase.halt) return { ...logged, phase: phase.halt };
  if (!fault || finishes(result)) {
    const after = applyNext(logged, repair ? { steps: repair } : next, run.queue.slice(1));
    // Pausing after the last step would only hold back the result.
    const halt = phase.halt?.state === 'paused' && after.queue.length === 0 ? undefined : phase.halt;
    return { ...after, retries: 0, phase: halt ?? { state: 'executing' } };
  }
  if (phase.halt?.state === 'cancelled') return { ...logged, phase: phase.halt };
  if (fault === 'stopped') return { ...logged, phase: { state: run.hidden ? 'cancelled' : 'paused' } };
  const again = fault === 'retryable' || (fault === 'interrupted' && isCheck(result.step));
  if (again && run.retries < MAX_RETRIES) {
    const waiting = phase.halt ?? { state: 'executing', notBefore: now + backoffMs };
    return { ...logged, retries: run.retries + 1, phase: waiting };
  }
  return { ...logged, phase: { state: 'blocked', blocker: { cause: fault, detail: attempt.text } } };
}

function attemptOf(run: Run, result: StepResult, finished: boolean, startedAt: number, endedAt: number): Attempt {
  const { step, fault, skipped, by, script, span, changes, unseen, turn, text } = result;
  const files = [...(changes?.files.map(({ path }) => path) ?? []), ...(turn ? (changes?.uncovered ?? []) : [])];
  return {
    id: attemptIdOf(run),
    finished,
    startedAt,
    endedAt,
    fault,
    skipped,
    by,
    script,
    span,
    step: isTurn(step) ? { ...step, text: '' } : step,
    text: script ? text.slice(-KEPT_TEXT) : text.slice(0, KEPT_TEXT),
    changed: Boolean(unseen || changes?.files.length),
    files: files.slice(0, KEPT_FILES),
    turn: turn && {
      agent: turn.agent,
      session: turn.session,
      conversation: turn.conversation,
      tools: turn.trace.tools,
      acted: turn.trace.acted,
      editsOnly: !turn.trace.mayWriteAnywhere && turn.trace.commands.length === 0,
    },
  };
}
