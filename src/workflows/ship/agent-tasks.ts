import { excerpt } from '../../../cards/common.ts';
import { shipWords } from '../../../cards/ship/words.ts';
import { prompt } from '../../assets.ts';
import type { Context } from '../../chat/workflow.ts';
import { RUNS_LATER_NAMES } from '../../permissions/facts.ts';
import type { Checkout } from '../../projects/checkout.ts';
import type { Feedback } from '../../projects/forges/forge.ts';
import { isFolder } from '../../projects/projects.ts';
import { bringIn } from '../../projects/shipping/deliver.ts';
import { Repository } from '../../projects/shipping/repository.ts';
import { asQuote } from '../material/sections.ts';
import type { Needs } from '../needs.ts';
import type { Preview } from './shipment.ts';

export type AgentTaskDependencies = Needs<'config' | 'conversations' | 'sessions'>;

const MOST_FEEDBACK = 60_000;

/** The turns that a button starts when shipping needs the agent's help. */
export class AgentTasks {
  constructor(private readonly deps: AgentTaskDependencies) {}

  /** Fetches for the agent, which has no login to the remote, and has it merge. */
  async catchUp(ctx: Context, checkout: Checkout, { places, route }: Pick<Preview, 'places' | 'route'>): Promise<void> {
    requireFolder(checkout);
    const { refs, files } = await bringIn(new Repository(this.deps.config, places), route);
    if (refs.length === 0) throw shipWords.refusal((t) => t.upToDate);
    // In the sandbox git cannot write these, so the merge would fail half-way and leave stray files.
    const kept = RUNS_LATER_NAMES.filter((name) => files.some((path) => path.split('/').includes(name)));
    const warning = kept.length > 0 ? [prompt('ship/merge-outside', { names: kept.join(', ') })] : [];
    const text = [prompt('ship/merge', { refs: refs.join('\n') }), ...warning].join('\n\n');
    this.submit(ctx, checkout, shipWords[ctx.lang].tasks.merge, text);
  }

  finishMerge(ctx: Context, checkout: Checkout): void {
    this.submit(ctx, checkout, shipWords[ctx.lang].tasks.merge, prompt('ship/finish-merge'));
  }

  fixDeclinedPush(ctx: Context, checkout: Checkout, said: string): void {
    this.submit(ctx, checkout, shipWords[ctx.lang].tasks.declined, prompt('ship/declined', { said: asQuote(said) }));
  }

  address(ctx: Context, checkout: Checkout, number: number, feedback: Feedback[]): void {
    const items = feedback.map(({ kind, from, place, text }) => {
      const heading = [kind === 'check' ? 'Failed check' : 'Comment by', excerpt(from, 200), place && `on ${place}`];
      return asQuote(`${heading.filter(Boolean).join(' ')}:\n${text}`);
    });
    const text = prompt('ship/feedback', { number, feedback: items.join('\n\n').slice(0, MOST_FEEDBACK) });
    this.submit(ctx, checkout, shipWords[ctx.lang].tasks.feedback(number), text);
  }

  /** In the checkout that was shipped, whichever project the chat has moved to since. */
  private submit(ctx: Context, checkout: Checkout, title: string, text: string): void {
    requireFolder(checkout);
    const session = this.deps.sessions.open({ chat: ctx.chat.id, checkout, agent: ctx.chat.agent });
    this.deps.conversations.submit(ctx, { title, text }, session);
  }
}

export function requireFolder({ folder }: Checkout): void {
  if (!isFolder(folder)) throw shipWords.refusal((t) => t.clearedAway);
}
