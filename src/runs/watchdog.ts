import { runWords } from '../../cards/runs/words.ts';
import type { Policy } from '../agents/agent.ts';
import { prompt } from '../assets.ts';
import { capped } from '../permissions/modes.ts';
import { isRunning } from '../pids.ts';
import type { Session } from '../sessions/session.ts';
import { SilenceWatch } from '../sessions/silence.ts';
import type { RunEvent } from './advance.ts';
import type { RunDependencies } from './dependencies.ts';
import { attemptIdOf, isActive, type Run } from './run.ts';
import { isOutside } from './step.ts';
import type { StepTurns } from './turns.ts';

interface Watched {
  get(id: string): Run | undefined;
  apply(id: string, event: RunEvent): void;
}

/** Notices runs that give no sign of life, and recovers those that nobody is working on. */
export class Watchdog {
  private readonly watches = new Map<string, SilenceWatch>();

  constructor(
    private readonly deps: RunDependencies,
    private readonly turns: StepTurns,
    private readonly runs: Watched,
  ) {}

  aliveAt(id: string): number | undefined {
    return this.watches.get(id)?.aliveAt;
  }

  /** Watches a run for as long as it is active. */
  follow({ id, phase }: Run): void {
    const { config, clock } = this.deps;
    if (!isActive(phase)) {
      this.watches.get(id)?.stop();
      this.watches.delete(id);
    } else if (!this.watches.has(id)) {
      this.watches.set(id, new SilenceWatch(config.staleMs, () => this.inspect(id, 0), clock));
    }
  }

  /** Notes a sign of life. A session repeats its last one with each change, so `at` tells whether it is news. */
  alive(id: string, at?: number): void {
    const watch = this.watches.get(id);
    if (!watch || (at !== undefined && at <= watch.aliveAt)) return;
    watch.alive();
    this.runs.apply(id, { type: 'alive' });
  }

  /** Marks the run stale if it has been silent for this long, and takes its step up again if nobody is on it. */
  inspect(id: string, silentMs: number): void {
    const run = this.runs.get(id);
    const watch = this.watches.get(id);
    if (!run || !watch || !isActive(run.phase) || (silentMs > 0 && watch.silentMs < silentMs)) return;
    watch.watchAgain();
    const [step] = run.queue;
    const session = this.turns.sessionOf(run);
    const starter = isOutside(step) ? this.deps.sessions.get(run.session ?? '') : undefined;
    if (run.phase.notBefore || isExcused(session ?? starter, attemptIdOf(run))) return;
    this.runs.apply(id, { type: 'silent' });
    if (session && isDead(session, attemptIdOf(run))) {
      void this.turns.abandon(run, runWords[run.lang].sessionDied);
    } else if (starter?.turns.length === 0) this.reload(run);
  }

  /** Prompts a session to finish the run that it opened and left open, under a policy no wider than `limit`. */
  reload({ id, title, note, queue: [step] }: Run, limit?: Policy): void {
    if (step?.type !== 'advance_step') return;
    const text = prompt('run-abandoned', { goal: title, note: note ?? title });
    const ceiling = limit ? capped(limit, step.ceiling) : step.ceiling;
    this.runs.apply(id, { type: 'reload', step: { ...step, outside: undefined, text, ceiling } });
  }
}

/** Waiting for a person, for a usage limit or behind another turn, is not silence. */
const isExcused = (session: Session | undefined, turn: string): boolean =>
  session !== undefined &&
  (['waiting', 'limited'].includes(session.state) || session.queue.some(({ id }) => id === turn));

function isDead({ turns, driver }: Session, turn: string): boolean {
  const phase = turns.find(({ id }) => id === turn)?.phase;
  const pid = driver?.pid();
  return !phase || (phase.state === 'running' && (!driver || (pid !== undefined && !isRunning(pid))));
}
