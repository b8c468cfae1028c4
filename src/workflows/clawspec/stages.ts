import type { Person } from '../../../cards/card.ts';
import { changeWords, stepButton, strikeButtons } from '../../../cards/clawspec/change.ts';
import type { Stage } from '../../../cards/clawspec/status.ts';
import type { Config } from '../../config.ts';
import { pollUntil } from '../../poll.ts';
import type { CheckResult } from '../../runs/checks.ts';
import type { Run } from '../../runs/run.ts';
import type { Runs } from '../../runs/runs.ts';
import type { Session } from '../../sessions/session.ts';
import type { Sessions } from '../../sessions/sessions.ts';
import { type Change, stageOf, tasksOf, unplanned } from './change.ts';
import { OpenSpec, type Validation } from './openspec.ts';

/** The `origin.kind` of a planning turn. Its `ref` is the change's id. */
export const PLAN = 'clawspec-plan';

const STOP_POLL_MS = 50;

/** Where a change stands, going by the turns and runs that work on it. */
export class Stages {
  constructor(
    private readonly sessions: Sessions,
    private readonly runs: Runs,
    private readonly config: Config,
  ) {}

  of(change: Change): Stage {
    return stageOf(change, {
      planning: this.planTurn(change) !== undefined,
      run: this.openRun(change)?.phase.state,
      tasks: tasksOf(change),
      checkFails: this.failedCheck(change) !== undefined,
    });
  }

  /** The project's check, if it last ran during this change and failed. */
  failedCheck({ checkout, createdAt }: Change): CheckResult | undefined {
    const last = this.runs.checks.lastResult(checkout);
    return last && !last.ok && last.at >= createdAt ? last : undefined;
  }

  /** A planning turn stays with its session until its plan has been validated. */
  planTurn(change: Change): { session: Session; id: string } | undefined {
    for (const session of this.sessions.of(change.chat)) {
      const turn = session.turns.find(({ origin }) => origin.kind === PLAN && origin.ref === change.id);
      if (turn) return { session, id: turn.id };
    }
    return undefined;
  }

  runsOf(change: Change): Run[] {
    return change.runs.flatMap((id) => this.runs.get(id) ?? []);
  }

  openRun(change: Change): Run | undefined {
    return this.runs.open().find((run) => change.runs.includes(run.id));
  }

  /** Refuses while a plan is being written or a worker is at work. */
  requireIdle(change: Change): void {
    const stage = this.of(change);
    if (stage !== 'planning' && stage !== 'working') return;
    throw changeWords.refusal(
      (t) => t.busy[stage],
      (t) => [stepButton(t, 'status')],
    );
  }

  /** Refuses unless there is a plan, and it has taken in every requirement. */
  requirePlan(change: Change): void {
    this.requireIdle(change);
    const stage = this.of(change);
    if (stage !== 'discussing' && stage !== 'outdated') return;
    const newer = stage === 'outdated' ? unplanned(change) : [];
    throw changeWords.refusal(
      (t) => (stage === 'outdated' ? t.outdated(newer) : t.noPlan),
      (t) => [stepButton(t, 'plan', change.id), ...strikeButtons(t, change.id, newer)],
    );
  }

  /** Refuses unless OpenSpec accepts the plan. */
  async requireValid({ checkout, name }: Change): Promise<Validation> {
    const validation = await new OpenSpec(this.config, checkout.folder).validate(name);
    if (validation.errors.length === 0) return validation;
    throw changeWords.refusal(
      (t) => t.invalid(validation.errors),
      (t) => [stepButton(t, 'plan')],
    );
  }

  /** Stops a change's planning and its run, and resolves when neither can write any more. */
  async stopWork(change: Change, by: Person): Promise<void> {
    for (let turn = this.planTurn(change); turn; turn = this.planTurn(change)) {
      const { session, id } = turn;
      session.stop(id, by);
      await pollUntil(() => !session.has(id), { everyMs: STOP_POLL_MS });
    }
    const run = this.openRun(change);
    if (run) await this.runs.cancel(run.id, by);
  }
}
