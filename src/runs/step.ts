import * as z from 'zod';
import { runWords } from '../../cards/runs/words.ts';
import type { Lang } from '../../cards/wording.ts';
import { Policy } from '../agents/agent.ts';

const BaseStep = z.object({
  /** Its line on the run's card. */
  title: z.string(),
  /** Lets the run's kind recognise the step when it ends. */
  tag: z.string().optional(),
  /** A failure is passed to the kind's `next`, instead of blocking the run. */
  mayFail: z.boolean().optional(),
  /** Added by the engine: it does not count as progress, and is not passed to the kind's `next`. */
  internal: z.boolean().optional(),
});

const BaseTurnStep = BaseStep.extend({
  /** The prompt, or the arguments of `command`. */
  text: z.string(),
  /** One of the agent's own commands. */
  command: z.string().optional(),
  /** Defaults to the run's agent. */
  agent: z.string().optional(),
  /** Defaults to the chat's mode at the moment the turn starts. */
  policy: z.union([Policy, z.literal('at-least-edits')]).optional(),
  /** The widest policy that the turn may get, whatever the chat's mode has become. */
  ceiling: Policy.optional(),
  /** Clear the context first. */
  fresh: z.boolean().optional(),
  /** The turn shows its own progress and result cards, besides the run's card. */
  loud: z.boolean().optional(),
});

/** A turn in the run's own session. */
const AdvanceStep = BaseTurnStep.extend({
  type: z.literal('advance_step'),
  /**
   * Set by `larkmux task start`. No prompt is sent: the caller does the work itself, and reports when it is done.
   * `before` is the snapshot from when it began.
   */
  outside: z.object({ before: z.string().optional() }).optional(),
});

/** A session apart from the chat's own. */
export const Worker = z.object({
  /** The same chat, checkout, agent and role mean the same conversation, in this run or a later one. */
  role: z.string(),
  /** What its tmux name ends with. */
  suffix: z.string(),
  /** A new worker starts from a copy of the chat's conversation, if its agent can do that. */
  fork: z.boolean().optional(),
});

/** A turn in a worker. */
const SubtaskStep = BaseTurnStep.extend({
  type: z.literal('spawn_subtask'),
  worker: Worker,
});

const ScriptStep = BaseStep.extend({
  type: z.literal('run_script'),
  /** Run by `sh` in the checkout. A person must have confirmed it. */
  command: z.string(),
  timeoutMs: z.number().optional(),
  /** Runs the project's check instead of `command`. `repairs` counts the turns that have tried to make it pass. */
  check: z.object({ repairs: z.number() }).optional(),
});

const ArtifactStep = BaseStep.extend({
  type: z.literal('verify_artifact'),
  /** Relative to the checkout. It must be a folder, or a file that is not empty. */
  path: z.string(),
  contains: z.string().optional(),
  /** The path may lie outside the checkout. */
  anywhere: z.boolean().optional(),
});

const AskStep = BaseStep.extend({
  type: z.literal('ask_user'),
  /** Markdown. */
  question: z.string(),
  /** Shown as buttons. A typed answer is accepted too. */
  choices: z.array(z.string()).optional(),
  /** Lines to confirm, shown verbatim. With these, only Confirm answers the step, and Cancel cancels the run. */
  confirm: z.array(z.string()).optional(),
});

/** Blocks the run. When a person continues it, this step ends and the kind's `next` decides what follows. */
const BlockStep = BaseStep.extend({
  type: z.literal('mark_blocked'),
  reason: z.string(),
  /** The reason is an agent's question, so what the run's asker says next answers it. */
  asks: z.boolean().optional(),
  suggestion: z.string().optional(),
});

export const Step = z.discriminatedUnion('type', [
  AdvanceStep,
  SubtaskStep,
  ScriptStep,
  ArtifactStep,
  AskStep,
  BlockStep,
]);

export type Step = z.infer<typeof Step>;
export type TurnStep = z.infer<typeof AdvanceStep | typeof SubtaskStep>;
export type ScriptStep = z.infer<typeof ScriptStep>;
export type ArtifactStep = z.infer<typeof ArtifactStep>;
export type AskStep = z.infer<typeof AskStep>;

export const isTurn = (step: Step): step is TurnStep => step.type === 'advance_step' || step.type === 'spawn_subtask';

export const isCheck = (step: Step): boolean => step.type === 'run_script' && step.check !== undefined;

export const isOutside = (step?: Step): boolean => step?.type === 'advance_step' && step.outside !== undefined;

/** A further turn in the same conversation, with the same rights. */
export const anotherTurn = (earlier: TurnStep, title: string, text: string): TurnStep => ({
  ...earlier,
  title,
  text,
  command: undefined,
  tag: undefined,
  fresh: false,
  mayFail: false,
  internal: false,
});

/** The project's check. If it fails, the agent that last wrote gets two tries at a repair before `next` is told. */
export const checkStep = (lang: Lang): ScriptStep => ({
  type: 'run_script',
  title: runWords[lang].check,
  command: '',
  check: { repairs: 0 },
  mayFail: true,
});
