import { hidesFailures } from '../permissions/shell.ts';
import { verifyArtifact } from './artifact.ts';
import type { StepOutcome } from './attempt.ts';
import type { Checks } from './checks.ts';
import type { RunDependencies } from './dependencies.ts';
import { spanOf } from './evidence.ts';
import type { Evidence, Run } from './run.ts';
import type { Watch } from './scripts.ts';
import { Scripts } from './scripts.ts';
import { isCheck, type ScriptStep, type Step } from './step.ts';
import { StepTurns } from './turns.ts';

/** Carries out steps. Performing an attempt a second time finds its outcome, and does nothing again. */
export class Steps {
  readonly turns: StepTurns;
  readonly scripts: Scripts;

  constructor(
    private readonly deps: RunDependencies,
    private readonly checks: Checks,
  ) {
    this.turns = new StepTurns(deps);
    this.scripts = new Scripts(deps);
  }

  async perform(run: Run, step: Step, watch: Watch): Promise<StepOutcome> {
    if (run.reply) {
      const outside = step.type === 'advance_step' && step.outside;
      return { ...run.reply, ...(outside && (await this.scripts.changesSince(run, outside.before))) };
    }
    switch (step.type) {
      case 'advance_step':
      case 'spawn_subtask':
        return this.turns.perform(run, step, watch.signal);
      case 'run_script':
        return step.check ? this.check(run, step, watch) : this.scripts.perform(run, step, watch);
      case 'verify_artifact':
        return verifyArtifact(run, step);
      default:
        throw new Error(`${step.type} is a step for a person`);
    }
  }

  async evidence(run: Run): Promise<Evidence> {
    const { results } = this.deps;
    const commands: Evidence['commands'] = [];
    const unlisted = { run: 0, failed: 0 };
    for (const { id, script, turn, fault } of run.log) {
      if (script) commands.push({ ...script, ok: !fault, unproven: !fault && hidesFailures(script.command) });
      const trace = turn && results.get(id)?.trace;
      commands.push(...(trace?.commands ?? []));
      unlisted.run += trace?.unlisted.run ?? 0;
      unlisted.failed += trace?.unlisted.failed ?? 0;
    }
    return { commands, unlisted, ...(await this.filesOf(run).catch(() => undefined)) };
  }

  private async filesOf({ log, checkout }: Run): Promise<Pick<Evidence, 'changes' | 'besides'>> {
    const { snapshots } = this.deps;
    const span = spanOf(log);
    const byCheck = new Set(log.flatMap(({ step, files }) => (isCheck(step) ? files : [])));
    if (!span) return { besides: { check: [...byCheck], others: [] } };
    const changes = await snapshots.changes(checkout.folder, span);
    const all = await snapshots.changes(checkout.folder, { ...span, editsOnly: [] });
    const own = new Set(changes.files.map(({ path }) => path));
    const others = all.files.map(({ path }) => path).filter((path) => !own.has(path) && !byCheck.has(path));
    return { changes, besides: { check: [...byCheck], others } };
  }

  private async check(run: Run, step: ScriptStep, watch: Watch): Promise<StepOutcome> {
    const command = this.checks.of(run.checkout.project);
    if (!command) return { skipped: true, text: '' };
    const outcome = await this.scripts.perform(run, { ...step, command }, watch);
    this.checks.note(run, outcome);
    return outcome;
  }
}
