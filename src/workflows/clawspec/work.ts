import * as z from 'zod';
import { changeWords } from '../../../cards/clawspec/change.ts';
import { finishWords } from '../../../cards/clawspec/finish.ts';
import { taskCard, withNextStep } from '../../../cards/clawspec/work.ts';
import { checkWords } from '../../../cards/runs/check.ts';
import { prompt } from '../../assets.ts';
import type { Chat } from '../../chat/chats.ts';
import type { Context } from '../../chat/workflow.ts';
import { aboutRun } from '../../runs/display.ts';
import type { Next, RunsOf } from '../../runs/kind.ts';
import { askedIn, hasEnded, isActive, type Run, runId } from '../../runs/run.ts';
import { checkStep, type Step } from '../../runs/step.ts';
import type { Collection } from '../../store/collection.ts';
import { digest } from '../../store/store.ts';
import { spansOf } from '../files/restores.ts';
import type { Needs } from '../needs.ts';
import { type Change, folderName, folderOf, tasksFile, tasksOf, unplanned } from './change.ts';
import { writeNotes } from './notes.ts';
import { freshCounts, next, type TaskList, WorkData } from './progress.ts';
import { skills } from './skills.ts';
import type { Stages } from './stages.ts';
import type { ChangeTask } from './tasks.ts';

export interface WorkDependencies
  extends Needs<'changes' | 'store' | 'runs' | 'config' | 'router' | 'chats' | 'outbox'> {
  stages: Stages;
}

export const workerRole = ({ id }: Change): string => `clawspec-${id}`;

/** `cs-work`: a run with one turn for each open task, all in one worker's conversation. */
export class WorkRuns {
  private readonly runs: RunsOf<WorkData>;
  /** The worker's agent by chat and checkout, where it is not the chat's own. */
  private readonly chosen: Collection<string>;

  constructor(private readonly deps: WorkDependencies) {
    const { changes, store, runs } = deps;
    this.chosen = store.collection('clawspec-workers', z.string());
    this.runs = runs.register<WorkData, TaskList>({
      name: 'clawspec',
      data: WorkData,
      observe: (run) => this.read(this.changeOf(run)),
      next,
      resumed: (run) => this.resumed(run),
      progress: ({ data }) => data,
      changed: (run) => this.report(run),
      ended: (run) =>
        void changes.update(run.data.change, ({ spans }) => ({ spans: { ...spans, [run.id]: spansOf(run) } })),
      decorate(card, run, lang) {
        const change = changes.get(run.data.change);
        if (!change || !hasEnded(run)) return card;
        return withNextStep(lang, card, { id: change.id, stage: deps.stages.of(change), newer: unplanned(change) });
      },
      putAway({ data }) {
        const change = changes.past(data.change);
        const path = change?.archivedAt;
        if (!change || !path) return undefined;
        return { warning: finishWords.phrase((t) => t.putAway(change.title, path)), folder: folderName(change) };
      },
    });
  }

  agent(chat: Chat): string {
    const chosen = this.chosen.get(keyOf(chat));
    return chosen && this.deps.config.agents.includes(chosen) ? chosen : chat.agent;
  }

  /** Without an agent, the worker follows the chat's again. */
  choose(chat: Chat, agent?: string): void {
    if (agent) this.chosen.put(keyOf(chat), agent);
    else this.chosen.delete(keyOf(chat));
  }

  async start(ctx: Context): Promise<void> {
    const { changes, router } = this.deps;
    if (this.runs.get(runId(ctx.id))) return;
    const checkout = ctx.checkout();
    const found = changes.require(ctx.chat.id);
    this.deps.stages.requirePlan(found);
    const halted = this.deps.stages.openRun(found);
    if (halted) return router.run(ctx, '/continue', halted.id);
    if (this.deps.stages.of(found) === 'done') return router.run(ctx, '/clawspec', 'status');
    await this.deps.stages.requireValid(found);
    ctx.signal.throwIfAborted();
    const change = changes.require(ctx.chat.id);
    const { step, ...count } = this.read(change);
    changes.update(change.id, ({ runs }) => ({ runs: [...new Set([...runs, runId(ctx.id)])] }));
    const steps = step ? [step] : this.repairSteps(ctx, change);
    const spec = { ...askedIn(ctx), title: change.title, checkout, agent: this.agent(ctx.chat), steps };
    this.runs.start(spec, { change: change.id, ...freshCounts(count) });
  }

  /** With every task ticked, what is left to do is to make the check pass. */
  private repairSteps({ lang }: Context, change: Change): Step[] {
    const check = this.deps.stages.failedCheck(change);
    if (!check) return [];
    const text = prompt('check-repair', { command: check.command, output: check.output });
    const repair = this.workerTurn(change, checkWords[lang].repair, text);
    return [repair, checkStep(lang)].map((step) => ({ ...step, internal: true }));
  }

  private workerTurn(change: Change, title: string, text: string): Step {
    return {
      type: 'spawn_subtask',
      title,
      text,
      agent: this.agent(this.deps.chats.get(change.chat)),
      worker: { role: workerRole(change), suffix: 'work' },
      policy: 'at-least-edits',
    };
  }

  private changeOf({ data }: Run<WorkData>): Change {
    const change = this.deps.changes.get(data.change);
    if (!change) throw changeWords.refusal((t) => t.none);
    return change;
  }

  private read(change: Change): TaskList {
    const tasks = tasksOf(change);
    const doneTags = tasks.flatMap((task, index) => (task.done ? tagOf(task, index) : []));
    const count = { done: doneTags.length, total: tasks.length, doneTags };
    const index = tasks.findIndex(({ done }) => !done);
    const task = tasks[index];
    if (!task) return count;
    const text = prompt('clawspec-task', {
      title: change.title,
      folder: folderOf(change),
      tasks: tasksFile(change),
      skills: skills('apply-change'),
      task: task.text,
      line: task.line,
      position: index + 1,
      total: count.total,
    });
    const turn = this.workerTurn(change, task.text || `#${index + 1}`, text);
    return { ...count, step: { ...turn, tag: tagOf(task, index) } };
  }

  /** The plan may have been rewritten while the run stood still. A check that was under way is left to finish. */
  private resumed(run: Run<WorkData>): Next<WorkData> | undefined {
    const change = this.changeOf(run);
    this.deps.stages.requirePlan(change);
    const { step, ...count } = this.read(change);
    if (!step && run.queue[0]?.internal) return undefined;
    return { data: { ...run.data, ...freshCounts(count) }, steps: step ? [step] : [], drop: true };
  }

  /** One card for each task, sent when it starts and edited when it ends. Repeating this sends nothing twice. */
  private report(run: Run<WorkData>): void {
    const { outbox, changes, chats } = this.deps;
    const { id, chat, data, phase, queue } = run;
    const { lang } = chats.get(chat);
    const address = { chat, replyTo: run.replyTo, about: aboutRun(id) };
    const key = (tag?: string): string => `${aboutRun(id)}/task/${tag}`;
    const [step] = queue;
    if (data.last && data.last.tag !== step?.tag) {
      const state = data.last.ticked ? 'done' : 'open';
      outbox.show(key(data.last.tag), address, taskCard(lang, { ...data, ...data.last, state }));
    }
    if (step?.type === 'spawn_subtask' && step.tag && (isActive(phase) || outbox.has(key(step.tag)))) {
      const state = isActive(phase) ? 'started' : 'open';
      outbox.show(key(step.tag), address, taskCard(lang, { ...data, title: step.title, state, said: '', files: [] }));
    }
    const change = changes.get(data.change);
    if (change) writeNotes(lang, change, this.deps.stages.runsOf(change));
  }
}

const tagOf = ({ text }: ChangeTask, index: number): string => digest(`${index} ${text}`);

const keyOf = ({ id, checkout }: Chat): string => digest(`${id} ${checkout?.folder}`);
