import type { JobView } from '../../cards/jobs.ts';
import type { RunView, StepView } from '../../cards/runs/run.ts';
import { joined } from '../../cards/text.ts';
import { earlierOf, type Result, type Results, wholeText } from '../sessions/results.ts';
import type { Session } from '../sessions/session.ts';
import type { Sessions } from '../sessions/sessions.ts';
import { MAX_RETRIES } from './advance.ts';
import { takesAnswer } from './answer.ts';
import type { Attempt } from './attempt.ts';
import type { RunDependencies } from './dependencies.ts';
import { lastCheck } from './evidence.ts';
import type { Kind } from './kind.ts';
import { attemptIdOf, hasEnded, isActive, progressOf, type Run } from './run.ts';
import { readable } from './shell.ts';
import { isOutside, isTurn } from './step.ts';

/** What is known of a run only while this process works on it. */
export interface RunActivity {
  /** The session that has its current turn. */
  session?: Session;
  /** The last sign of life. */
  aliveAt?: number;
  /** The end of what its current script has printed. */
  output?: string;
}

/** A step that is still to do is listed once, from the queue. */
const isListed = ({ finished, unmet, step }: Attempt): boolean =>
  finished && !unmet && !(step.internal && isOutside(step));

function stepOf({ step, fault, skipped, startedAt, endedAt, text }: Attempt): StepView {
  const outcome = fault ? 'failed' : 'done';
  const line = { title: step.title, status: skipped ? 'skipped' : outcome } as const;
  if (step.type === 'ask_user') return { ...line, answer: text };
  return step.type === 'mark_blocked' ? line : { ...line, tookMs: endedAt - startedAt };
}

/** What a step's turn is waiting for: a usage limit, other turns in its session, or the agent to start. */
function waitOf(session: Session, isCurrent: boolean): RunView['wait'] {
  if (session.state === 'limited') return 'limit';
  if (!isCurrent) return 'turn';
  return session.state === 'starting' ? 'start' : undefined;
}

/**
 * The turns whose words the result shows, unless they had cards of their own: the last of the run's work, and then the
 * last repair if that failed, since it may say why, or if it is all there is.
 */
function closingTurns(run: Run, results: Results): Result[] {
  const turns = run.log.filter(({ turn }) => turn);
  const work = turns.findLast(({ step }) => !step.internal);
  const shown = lastCheck(run)?.fault || !work ? [work, turns.at(-1)] : [work];
  return turns
    .filter((attempt) => shown.includes(attempt) && isTurn(attempt.step) && !attempt.step.loud)
    .flatMap(({ id }) => results.get(id) ?? []);
}

/** What the run's turns have left running. */
function jobsOf({ log }: Run, sessions: Sessions): JobView[] {
  return sessions.all.flatMap(({ id: session, jobs }) =>
    jobs.filter(({ turn }) => log.some(({ id }) => id === turn)).map((job) => ({ ...job, session })),
  );
}

export function viewOf(deps: RunDependencies, kind: Kind, run: Run, live: RunActivity): RunView {
  const { chats, agents, results, sessions } = deps;
  const { session, aliveAt, output } = live;
  const { phase, queue, log } = run;
  const [step] = queue;
  const now = hasEnded(run) ? run.since : Date.now();
  const turn = session?.current?.id === attemptIdOf(run) ? session.current : undefined;
  const doing = turn && step && isTurn(step) && !step.loud ? session?.activity : undefined;
  const active = isActive(phase) ? phase : undefined;
  const closing = hasEnded(run) ? closingTurns(run, results) : [];
  const spoken = closing.at(-1);
  const check = lastCheck(run);
  const failed = log.slice(-1).find(({ finished }) => !finished);
  const { lang } = chats.get(run.chat);
  const upcoming = step?.type === 'mark_blocked' ? queue[1] : step;
  return {
    ...(kind.progress?.(run) ?? progressOf(run)),
    ...run.evidence,
    id: run.id,
    title: run.title,
    asker: run.asker,
    calls: run.calls,
    note: run.note,
    lang,
    state: turn && session?.state === 'waiting' ? 'waiting-user' : phase.state,
    halting: active?.halt?.state,
    where: joined([run.checkout.project.name, run.checkout.branch, session && agents.title(session.agent)]),
    branch: run.checkout.branch ? run.checkout : undefined,
    elapsedMs: now - run.createdAt,
    silentMs: now - (aliveAt ?? now),
    steps: [
      ...log.filter(isListed).map(stepOf),
      ...queue.map(({ title }, at): StepView => ({ title, status: at === 0 && !hasEnded(run) ? 'active' : 'pending' })),
    ],
    wait: session && waitOf(session, turn !== undefined),
    retry: active?.notBefore ? { count: run.retries, limit: MAX_RETRIES, error: log.at(-1)?.text ?? '' } : undefined,
    activity: turn && doing && { ...doing, ...turn.trace, tool: doing.tools.at(-1) },
    output: output && readable(output),
    ask: phase.state === 'waiting-user' && step?.type === 'ask_user' ? step : undefined,
    blocker: phase.state === 'blocked' ? { ...phase.blocker, ...failed?.script, next: upcoming?.title } : undefined,
    asks: takesAnswer(run) && step?.type === 'mark_blocked' && step.asks,
    takesAnswer: takesAnswer(run),
    skips: Boolean(kind.skips && step && step.type !== 'mark_blocked' && step.type !== 'ask_user' && !run.reply),
    verdict: phase.state === 'completed' ? phase.verdict : undefined,
    failure: phase.state === 'completed' ? kind.failure?.(run, lang) : undefined,
    check: check?.script && { ...check.script, ok: !check.fault, output: check.text },
    answer: spoken?.ending.kind === 'answered' ? spoken.ending.text : undefined,
    earlier: closing.flatMap((result) => (result === spoken ? earlierOf(result) : wholeText(result) || [])),
    jobs: hasEnded(run) ? jobsOf(run, sessions) : [],
    by: phase.state === 'cancelled' ? phase.by : undefined,
  };
}
