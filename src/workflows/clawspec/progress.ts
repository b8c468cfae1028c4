import * as z from 'zod';
import { workWords } from '../../../cards/clawspec/work.ts';
import type { StepResult } from '../../runs/attempt.ts';
import type { Next } from '../../runs/kind.ts';
import type { Run } from '../../runs/run.ts';
import type { Step } from '../../runs/step.ts';
import { endsInQuestion } from '../gsd/question.ts';

/** The run blocks when `idle`, `unticked` or `best.since` reaches its limit. */
const MAX_IDLE = 3;
const MAX_UNTICKED = 6;
const MAX_CIRCLING = 12;

const SAID_LENGTH = 2000;

/** The end of a long answer, since that is where a worker says what it decided, asks, or cannot do. */
const ending = (answer: string): string => (answer.length > SAID_LENGTH ? `…${answer.slice(-SAID_LENGTH)}` : answer);

export const WorkData = z.object({
  change: z.string(),
  done: z.number(),
  total: z.number(),
  /** Turns in a row that changed nothing. */
  idle: z.number(),
  /** Turns in a row that ticked no task. */
  unticked: z.number(),
  /** The fewest tasks that have been open, and the turns since. It catches a worker that adds as many as it ticks. */
  best: z.object({ open: z.number(), since: z.number() }),
  /** The task whose turn ended last. */
  last: z
    .object({
      tag: z.string().optional(),
      title: z.string(),
      ticked: z.boolean(),
      said: z.string(),
      files: z.array(z.string()),
    })
    .optional(),
});

export type WorkData = z.infer<typeof WorkData>;

/** What `tasks.md` says now. */
export interface TaskList {
  done: number;
  total: number;
  /** For the first task that is open. */
  step?: Step;
  /** The tags of the tasks that are ticked. */
  doneTags: string[];
}

export const freshCounts = ({ done, total }: TaskList): Omit<WorkData, 'change' | 'last'> => ({
  done,
  total,
  idle: 0,
  unticked: 0,
  best: { open: total - done, since: 0 },
});

/** `tasks.md` decides what follows, never the agent's account of itself. */
export function next({ data, lang }: Run<WorkData>, result: StepResult, tasks: TaskList): Next<WorkData> {
  const { step, done, total } = tasks;
  const t = workWords[lang];
  const wasTask = result.step.type === 'spawn_subtask';
  const ticked = done > data.done;
  const files = result.changes?.files.map(({ path }) => path) ?? [];
  const idle = !wasTask || ticked || files.length > 0 || result.unseen ? 0 : data.idle + 1;
  const unticked = !wasTask || ticked ? 0 : data.unticked + 1;
  const open = total - done;
  const best = !wasTask || open < data.best.open ? { open, since: 0 } : { ...data.best, since: data.best.since + 1 };
  const { tag, title } = result.step;
  // The count stands still if the same turn has reopened another task.
  const last = wasTask
    ? { tag, title, ticked: ticked || tasks.doneTags.includes(tag ?? ''), said: ending(result.text), files }
    : data.last;
  const block = (reason: string, suggestion: string, asks?: boolean): Step => ({
    type: 'mark_blocked',
    title: step?.title ?? 'tasks.md',
    reason,
    suggestion,
    asks,
  });
  const unmet = wasTask && step?.tag === tag;
  let then = step;
  if (total === 0) then = block(t.noTasks, t.replan);
  else if (unmet && endsInQuestion(result.text)) then = block(t.asks(ending(result.text)), t.answer, true);
  else if (step && (idle >= MAX_IDLE || unticked >= MAX_UNTICKED))
    then = block(t.stuck(unticked, last?.said ?? ''), t.unstick);
  else if (step && best.since >= MAX_CIRCLING) then = block(t.circling(best.since), t.unstick);
  return { data: { ...data, done, total, idle, unticked, best, last }, steps: then ? [then] : [], unmet };
}
