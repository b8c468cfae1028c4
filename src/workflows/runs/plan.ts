import { resolve } from 'node:path';
import * as z from 'zod';
import { taskWords } from '../../../cards/runs/task.ts';
import type { Lang } from '../../../cards/wording.ts';
import type { Policy } from '../../agents/agent.ts';
import { prompt } from '../../assets.ts';
import type { Checkout } from '../../projects/checkout.ts';
import { isInside } from '../../projects/paths.ts';
import { type AskStep, isTurn, type Step } from '../../runs/step.ts';
import type { Trust } from './caller.ts';

const MAX_STEPS = 500;
const MAX_SCRIPT_SECONDS = 24 * 3600;

// What a person confirms must be what they see. So these characters are removed from prose, and refused in commands.
const INVISIBLE = /[^\P{Cc}\n\t]|\p{Cf}/gu;
const Text = z.string().trim().min(1).max(4000);

export const Words = z
  .string()
  .transform((text) => text.replace(INVISIBLE, ''))
  .pipe(Text);

const Verbatim = Text.refine((text) => text.search(INVISIBLE) < 0, 'must not contain control or invisible characters');

const message = Words.optional();
const Action = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('advance_step'), message: Words }),
  z.strictObject({ type: z.literal('spawn_subtask'), message: Words, agent: Words.optional() }),
  z.strictObject({
    type: z.literal('run_script'),
    message,
    command: Verbatim,
    timeout_seconds: z.number().positive().max(MAX_SCRIPT_SECONDS).optional(),
  }),
  z.strictObject({ type: z.literal('verify_artifact'), message, path: Verbatim, contains: Text.optional() }),
  z.strictObject({ type: z.literal('ask_user'), message: Words, choices: z.array(Words).max(10).optional() }),
  z.strictObject({ type: z.literal('mark_blocked'), message: Words, recovery_suggestion: Words.optional() }),
]);

export const Plan = z
  .strictObject({
    goal: Words,
    steps: z.array(Words).max(MAX_STEPS).default([]),
    action_queue: z.array(Action).max(MAX_STEPS).default([]),
  })
  .refine((plan) => plan.steps.length + plan.action_queue.length > 0, 'a plan needs "steps" or an "action_queue"');

export type Plan = z.infer<typeof Plan>;

/** Where a plan is to run, and how far its sender is trusted. */
export interface PlanContext {
  lang: Lang;
  checkout: Checkout;
  outsideWorkspace: boolean;
  /** Names its workers. */
  cause: string;
  trust: Trust;
  agent(typed: string): string;
}

/** A plan as steps. A first step asks a person to confirm all that its sender may not do unasked. */
export function stepsOf({ goal, steps, action_queue }: Plan, context: PlanContext): Step[] {
  const { lang, checkout, outsideWorkspace, cause, trust } = context;
  const t = taskWords[lang];
  const actions =
    action_queue.length > 0 ? action_queue : steps.map((message) => ({ type: 'advance_step', message }) as const);
  const outline = action_queue.length > 0 ? steps.map((step) => `\n- ${step}`).join('') : '';
  const brief = goal + outline.slice(0, 2000);
  const work = (step: string): { title: string; text: string; ceiling?: Policy } => ({
    title: step,
    text: prompt('task-step', { goal: brief, step }),
    ceiling: trust.needsConfirmation ? trust.hardLimit : trust.unconfirmedLimit,
  });
  const planned = actions.map((action, at): Step => {
    switch (action.type) {
      case 'advance_step':
        return { type: action.type, ...work(action.message) };
      case 'spawn_subtask': {
        const worker = { role: `${cause}/${at}`, suffix: 'task' };
        const agent = action.agent && context.agent(action.agent);
        return { type: action.type, ...work(action.message), worker, agent };
      }
      case 'run_script': {
        const { type, command, message: title = command, timeout_seconds: seconds } = action;
        return { type, title, command, timeoutMs: seconds && seconds * 1000 };
      }
      case 'verify_artifact': {
        const { type, path, contains, message: title = t.verify(path) } = action;
        const anywhere = outsideWorkspace || !isInside(checkout.folder, resolve(checkout.folder, path));
        return { type, title, path, contains, anywhere };
      }
      case 'ask_user':
        return { type: action.type, title: action.message, question: action.message, choices: action.choices };
      default: {
        const { type, message: reason, recovery_suggestion: suggestion } = action;
        return { type, title: reason, reason, suggestion };
      }
    }
  });
  const shown = planned.flatMap((step) => {
    if (step.type === 'run_script') return step.command;
    if (step.type === 'verify_artifact' && step.anywhere) return t.reads(step.path, step.contains);
    return trust.needsConfirmation && isTurn(step) ? t.tells(step.title) : [];
  });
  if (trust.needsConfirmation && planned.some(isTurn)) shown.unshift(t.goal(brief));
  return shown.length > 0 ? [confirmation(lang, t.question, checkout, shown), ...planned] : planned;
}

export const confirmation = (lang: Lang, question: string, { folder }: Checkout, shown: string[]): AskStep => ({
  type: 'ask_user',
  title: taskWords[lang].confirm,
  question,
  confirm: [folder, ...shown],
  internal: true,
});
