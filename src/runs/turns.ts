import { join } from 'node:path';
import { mapButtons } from '../../cards/card.ts';
import { prompt } from '../assets.ts';
import { LOCAL_PERSON } from '../chat/channel.ts';
import { capped, cappedOutsideFolder } from '../permissions/modes.ts';
import { closingText, type Result } from '../sessions/results.ts';
import type { Session } from '../sessions/session.ts';
import { asTyped, type Origin, type TurnSpec } from '../sessions/turn.ts';
import type { StepOutcome } from './attempt.ts';
import type { RunDependencies } from './dependencies.ts';
import { attemptIdOf, isActing, type Run } from './run.ts';
import { isOutside, isTurn, type TurnStep } from './step.ts';

/** The `origin.kind` of a run's turns. `origin.ref` is the run's id. */
export const RUN = 'run';

/** The id of the run that a turn is a step of. */
export const runBehind = (turn: { origin: Origin } | undefined): string | undefined =>
  turn?.origin.kind === RUN ? turn.origin.ref : undefined;

/** The steps that are turns. */
export class StepTurns {
  private readonly waiting = new Map<string, (outcome: StepOutcome) => void>();

  constructor(private readonly deps: RunDependencies) {
    deps.sessions.events.on('ended', (result) => this.waiting.get(result.id)?.(outcomeOf(result)));
    // A step is retried through its run, so its card has no retry button.
    deps.results.decorate((card, { origin }) =>
      origin.kind === RUN
        ? mapButtons(card, (button) => (button.intent.action === 'retry-turn' ? undefined : button))
        : card,
    );
  }

  /** Submits the turn, or finds it again after a restart, and waits for its end. */
  async perform(run: Run, step: TurnStep, signal: AbortSignal): Promise<StepOutcome> {
    const id = attemptIdOf(run);
    const kept = this.deps.results.get(id);
    if (kept) return outcomeOf(kept);
    const session = this.open(run, step);
    const stop = (): void => session.stop(id, (signal.reason as Run['asker']) ?? LOCAL_PERSON);
    if (signal.aborted && !session.has(id)) return { fault: 'stopped', text: '' };
    try {
      return await new Promise<StepOutcome>((resolve) => {
        this.waiting.set(id, resolve);
        session.submit(this.specOf(run, step, session));
        if (signal.aborted) stop();
        else signal.addEventListener('abort', stop);
      });
    } finally {
      this.waiting.delete(id);
    }
  }

  /** Gives up on a turn whose session has died unnoticed, as a retryable fault. */
  async abandon(run: Run, reason: string): Promise<void> {
    const id = attemptIdOf(run);
    const session = this.sessionOf(run);
    const resolve = this.waiting.get(id);
    if (!resolve || !session) return;
    const lost = { fault: 'retryable', text: reason } as const;
    if (!session.has(id)) return resolve(lost);
    this.waiting.set(id, (outcome) => resolve({ ...outcome, ...lost }));
    await session.end({ kind: 'lost' });
    session.stop(id, LOCAL_PERSON);
  }

  /** The session that has the run's current turn. */
  sessionOf(run: Run): Session | undefined {
    const [step] = run.queue;
    return isActing(run.phase) && step && isTurn(step) && !isOutside(step) ? this.open(run, step) : undefined;
  }

  /** Puts the run's idle workers to sleep. Their conversations are kept. */
  async dismiss({ log, worker }: Run): Promise<void> {
    const workers = new Set(
      log.flatMap(({ step, turn }) => ((worker || step.type === 'spawn_subtask') && turn?.session) || []),
    );
    const idle = this.deps.sessions.all.filter(({ id, state }) => workers.has(id) && state === 'idle');
    await Promise.all(idle.map((session) => session.sleep()));
  }

  private open(run: Run, step: TurnStep): Session {
    const { sessions, agents } = this.deps;
    const key = { chat: run.chat, checkout: run.checkout, agent: step.agent ?? run.agent };
    const named = run.session && !step.agent ? sessions.get(run.session) : undefined;
    const worker = step.type === 'spawn_subtask' ? step.worker : run.worker;
    if (!worker) return named ?? sessions.open(key);
    const { role, suffix, fork } = worker;
    const source = fork && agents.get(key.agent).canFork ? (named ?? sessions.find(key)) : undefined;
    return sessions.open({ ...key, role, suffix, forkOf: source?.conversation });
  }

  private specOf(run: Run, step: TurnStep, session: Session): TurnSpec {
    const { policy, model } = this.deps.conversations.settings(session, step.policy !== undefined);
    const wanted = capped(typeof step.policy === 'object' ? step.policy : policy, step.ceiling);
    // Work that an earlier attempt had begun is continued, not started again.
    const tries = run.log.slice(run.log.findLastIndex(({ finished, turn }) => finished || !turn) + 1);
    const last = tries.some(({ turn }) => turn?.tools || turn?.acted) ? tries.at(-1) : undefined;
    const error = last?.fault === 'stopped' ? prompt('stopped') : (last?.text ?? '');
    return {
      ...(last
        ? { text: prompt('error-recovery', { error, request: asTyped(step) }) }
        : { text: step.text, command: step.command, fresh: step.fresh }),
      id: attemptIdOf(run),
      title: step.title,
      asker: run.asker,
      replyTo: run.replyTo,
      policy: cappedOutsideFolder(wanted, run.ceiling),
      model,
      origin: { kind: RUN, ref: run.id },
      quiet: !step.loud,
    };
  }
}

function outcomeOf(turn: Result): StepOutcome {
  const { ending, span, changes, trace } = turn;
  // Writing a file that git ignores counts as a change, unless the turn was confined to a folder for its notes.
  const ignored = changes?.uncovered.some((name) => trace.written.includes(join(turn.checkout.folder, name)));
  const unseen = trace.snapshotError !== undefined || (ignored && turn.policy.kind !== 'folder');
  const seen = { turn, span, changes, unseen };
  if (ending.kind === 'answered') return { ...seen, text: closingText(turn) };
  if (ending.kind !== 'failed') return { ...seen, fault: 'stopped', text: '' };
  if (ending.cause === 'login') return { ...seen, fault: 'login', text: ending.error };
  return { ...seen, fault: ending.retryable ? 'retryable' : 'failed', text: ending.error };
}
