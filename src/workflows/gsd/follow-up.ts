import * as z from 'zod';
import { command } from '../../../cards/card.ts';
import { documentCard, followUpWords, withFollowUp } from '../../../cards/gsd/follow-up.ts';
import { type Action, action, type Context } from '../../chat/workflow.ts';
import { runBehind } from '../../runs/turns.ts';
import { closingText } from '../../sessions/results.ts';
import type { Session } from '../../sessions/session.ts';
import { requireSameCheckout } from '../conversations.ts';
import type { Needs } from '../needs.ts';
import { readAnswer } from './answer.ts';
import { documentsOf, forReading, readDocument } from './documents.ts';

export type FollowUpDependencies = Needs<
  'results' | 'sessions' | 'conversations' | 'router' | 'runs' | 'sandboxOffers'
>;

const MANY_COMMANDS = 5;

/** Turns the end of GSD's answers into buttons. It goes by the text alone, so typed replies get them too. */
export function followUp(deps: FollowUpDependencies): Action[] {
  const { results, sessions, conversations, router, runs, sandboxOffers } = deps;
  results.decorate((card, result, lang) => {
    if (result.ending.kind !== 'answered') return card;
    // A run asks at a checkpoint itself, and knows what comes next until its last step.
    const runId = runBehind(result);
    const run = runId ? runs.get(runId) : undefined;
    const reading = readAnswer(closingText(result));
    const checkpoint = reading.checkpoint && (run ? { choices: [] } : reading.checkpoint);
    const offers = run && run.queue.length > 1 ? [] : reading.offers;
    const view = { turn: result.id, project: result.checkout.folder, documents: documentsOf(result) };
    const place = { chat: result.chat, project: result.checkout.project, agent: result.agent };
    const offersSandbox = result.trace.commands.length >= MANY_COMMANDS && sandboxOffers.helps(place);
    return withFollowUp(lang, card, { ...view, checkpoint, offers, offersSandbox });
  });

  /** "approved" would mean something else once the conversation has moved on. */
  function waitingAt(turn: string): Session {
    const result = results.get(turn);
    const session = result && sessions.get(result.session);
    const waits = session && !session.current && session.conversation === result.conversation;
    if (!waits || results.lastIn(session)?.id !== turn) throw followUpWords.refusal((t) => t.movedOn);
    return session;
  }

  async function open(ctx: Context, { project, path }: { project: string; path: string }): Promise<void> {
    requireSameCheckout(ctx, project);
    const source = readDocument(project, path);
    if (!source) await router.perform(ctx, command('/file', path));
    else ctx.reply(documentCard(ctx.lang, path, forReading(source)));
  }

  return [
    action({
      name: 'gsd-reply',
      role: 'member',
      data: z.object({ turn: z.string(), text: z.string() }),
      check: ({ turn }) => void waitingAt(turn),
      run(ctx, { turn, text }) {
        const begun = results.has(ctx.id) || sessions.of(ctx.chat.id).some(({ current }) => current?.id === ctx.id);
        if (!begun) conversations.submit(ctx, { title: text, text }, waitingAt(turn));
      },
    }),
    action({
      name: 'gsd-open',
      role: 'member',
      keepsButton: true,
      data: z.object({ project: z.string(), path: z.string() }),
      run: open,
    }),
  ];
}
