import * as z from 'zod';
import { excerpt } from '../../../cards/common.ts';
import { gsdWords } from '../../../cards/gsd/commands.ts';
import { replyLabel } from '../../../cards/gsd/follow-up.ts';
import { Policy } from '../../agents/agent.ts';
import type { ChatId } from '../../chat/channel.ts';
import { waitsAfterTurnIn } from '../../runs/answer.ts';
import type { StepResult } from '../../runs/attempt.ts';
import type { Next, RunsOf } from '../../runs/kind.ts';
import type { Run, RunSpec } from '../../runs/run.ts';
import { isTurn, type Step } from '../../runs/step.ts';
import type { Needs } from '../needs.ts';
import { readAnswer } from './answer.ts';
import { type Catalog, turnFor } from './catalog.ts';
import type { GsdCall } from './spelling.ts';

const Batch = z.object({
  total: z.number(),
  /** In place of the chat's mode. Only a batch that `larkmux send` stored in format 1 has one. */
  policy: Policy.optional(),
  /** The words that GSD expects at the checkpoint it waits at. */
  choices: z.array(z.string()),
});

type Batch = z.infer<typeof Batch>;

const isCommand = (step: Step): boolean => isTurn(step) && step.command !== undefined;

function next({ data, lang, queue }: Run<Batch>, { step, text }: StepResult): Next<Batch> {
  const t = gsdWords[lang].batch;
  if (step.type === 'ask_user') {
    if (text === t.moveOn) return {};
    const reply = data.choices.find((word) => replyLabel(lang, word) === text) ?? text;
    const title = t.reply(excerpt(reply));
    return { steps: [{ type: 'advance_step', title, text: reply, policy: data.policy, loud: true }] };
  }
  if (!isTurn(step)) return {};
  const { checkpoint, asks, error, offers } = readAnswer(text);
  if (checkpoint || asks) {
    const choices = checkpoint?.choices ?? [];
    const labels = [...choices.map((word) => replyLabel(lang, word)), t.moveOn];
    return {
      data: { ...data, choices },
      steps: [{ type: 'ask_user', title: t.waits, question: t.question, choices: labels }],
    };
  }
  if (error) return { steps: [{ type: 'mark_blocked', title: t.error, reason: t.error, suggestion: t.errorHint }] };
  const [, following, ...rest] = queue;
  const clears = following && isTurn(following) && offers.some(({ fresh }) => fresh);
  return clears ? { steps: [{ ...following, fresh: true }, ...rest], drop: true } : {};
}

function progress({ data: { total }, queue }: Run<Batch>): { done: number; total: number } {
  const [current, ...later] = queue;
  return { done: total - later.filter(isCommand).length - (current ? 1 : 0), total };
}

/** Several GSD commands as one run: in order, waiting where GSD waits, and stopping at a failure. */
export class Batches {
  private readonly runs: RunsOf<Batch>;

  constructor(private readonly deps: Needs<'runs' | 'chats'>) {
    this.runs = deps.runs.register<Batch>({ name: 'gsd', data: Batch, next, progress, skips: true });
  }

  start(spec: Omit<RunSpec, 'title' | 'steps'> & { title?: string }, catalog: Catalog, calls: GsdCall[]): Run {
    const { lang } = this.deps.chats.get(spec.chat);
    const title = spec.title ?? gsdWords[lang].batch.title(calls.length);
    const steps = calls.map((call): Step => ({ type: 'advance_step', ...turnFor(catalog, call), loud: true }));
    return this.runs.start({ ...spec, title, steps }, { total: calls.length, choices: [] });
  }

  /** The batch that waits for a reply to this session's last answer. */
  waitingIn(chat: ChatId, session: string): Run | undefined {
    return this.runs.open(chat).find((run) => waitsAfterTurnIn(run, session));
  }
}
