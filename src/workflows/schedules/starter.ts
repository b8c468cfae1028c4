import { projectWords } from '../../../cards/basics/project.ts';
import { excerpt } from '../../../cards/common.ts';
import { scheduleWords } from '../../../cards/schedules/words.ts';
import { prompt } from '../../assets.ts';
import { capped } from '../../permissions/modes.ts';
import { type Branch, checkoutOf } from '../../projects/branches/record.ts';
import { ownCheckout } from '../../projects/checkout.ts';
import { isFolder } from '../../projects/projects.ts';
import type { RunsOf } from '../../runs/kind.ts';
import type { BranchSetup } from '../branches/setup.ts';
import type { Crews } from '../crew/crews.ts';
import { Roster } from '../crew/roster.ts';
import type { Batches } from '../gsd/batches.ts';
import type { Needs } from '../needs.ts';
import { type RightsDependencies, rightsOf } from './rights.ts';
import { readTask, type TaskDependencies } from './task.ts';
import type { Tick } from './tick.ts';

export interface TickStarterDependencies
  extends RightsDependencies,
    TaskDependencies,
    Needs<'runs' | 'branches' | 'secrets'> {
  branchSetup: BranchSetup;
  batches: Batches;
  crews: Crews;
}

/** Makes a tick's branch and its run. Both are named after the tick, so doing it again makes no second one. */
export class TickStarter {
  private readonly prompts: RunsOf<void>;
  private readonly roster: Roster;

  constructor(private readonly deps: TickStarterDependencies) {
    this.prompts = deps.runs.register({ name: 'schedule' });
    this.roster = new Roster(deps.agents);
  }

  /** Undefined where the project cannot have branches. */
  async branchFor({ cause, asker, schedule: { project, chat, what } }: Tick): Promise<Branch | undefined> {
    const { branches, secrets } = this.deps;
    if (!isFolder(project.path)) throw projectWords.refusal((t) => t.gone(project.path));
    if (!(await branches.canBranch(project))) return undefined;
    return branches.create({ cause, project, chat, asker, task: secrets.hide(what, chat) });
  }

  async start({ cause, asker, schedule }: Tick, branch: Branch | undefined, signal: AbortSignal): Promise<void> {
    const { branchSetup, batches, crews, chats } = this.deps;
    const { chat, agent, what } = schedule;
    if (branch) await branchSetup.run(branch, { chat }, signal);
    const checkout = branch ? checkoutOf(branch) : ownCheckout(schedule.project);
    const task = await readTask(this.deps, schedule, checkout.folder);
    const seats = task.kind === 'code' ? await this.roster.fill(task.seats) : [];
    signal.throwIfAborted();

    const rights = rightsOf(this.deps, chat, checkout, [schedule.confirmedBy, asker]);
    const title = scheduleWords[chats.get(chat).lang].tick(excerpt(what, 200));
    const origin = { cause, chat, asker, ceiling: capped(rights, schedule.ceiling) };
    const spec = { ...origin, title, checkout, agent, worker: { role: cause, suffix: 'schedule' } };
    if (task.kind === 'code') crews.start(origin, { title, task: task.text, checkout }, seats);
    else if (task.kind === 'gsd') batches.start(spec, task.catalog, task.calls);
    else {
      const turn =
        task.kind === 'command'
          ? { command: task.command, text: task.text }
          : { text: prompt('schedule-tick', { text: task.text }) };
      this.prompts.start({ ...spec, steps: [{ type: 'advance_step', title: what, ...turn }] });
    }
  }
}
