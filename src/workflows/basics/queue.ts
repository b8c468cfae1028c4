import * as z from 'zod';
import { alongNote } from '../../../cards/basics/material.ts';
import { droppedCard, queueCard, queueWords, stoppedCard, whichToStopCard } from '../../../cards/basics/queue.ts';
import { card } from '../../../cards/card.ts';
import { chatWords } from '../../../cards/chat.ts';
import { common, excerpt, notice } from '../../../cards/common.ts';
import { stopButton } from '../../../cards/turn.ts';
import { prompt } from '../../assets.ts';
import type { Chat } from '../../chat/chats.ts';
import { titleOf } from '../../chat/input.ts';
import { hasWords } from '../../chat/parse.ts';
import { wasHeld } from '../../chat/router.ts';
import { action, type Context, type Live, type Workflow } from '../../chat/workflow.ts';
import type { Session } from '../../sessions/session.ts';
import { asTyped, isFromWorkflow, isWaiting, openWait, type Turn } from '../../sessions/turn.ts';
import type { Needs } from '../needs.ts';

type Dependencies = Needs<'sessions' | 'conversations' | 'router' | 'results' | 'takeBacks'>;

const TurnRef = z.object({ session: z.string(), turn: z.string() });

/** Stopping, steering, withdrawing and retrying turns. */
export function queueWorkflow({ sessions, conversations, router, results, takeBacks }: Dependencies): Workflow {
  const queued = (chat: Chat): { session: Session; turn: Turn }[] =>
    sessions
      .of(chat.id)
      .flatMap((session) => session.queue.filter(({ quiet }) => !quiet).map((turn) => ({ session, turn })));

  const stillQueued = ({ session, turn }: z.infer<typeof TurnRef>): void => {
    if (!sessions.get(session)?.queue.some(({ id }) => id === turn)) throw queueWords.refusal((t) => t.begun);
  };

  /** Drops all that has not started, and stops what is running. Only the queue behind running work stays. */
  async function stop(ctx: Context): Promise<void> {
    const { chat, lang } = ctx;
    const dropped = takeBacks.stop(chat.id, ctx.person);
    const live = router.live(chat);
    const foreground = live.filter(({ background }) => !background);
    // Stopping a turn must not wait for a choice just because a server runs beside it.
    const [only, ...others] = foreground.length > 0 ? foreground : live;
    // Newest first, or withdrawing one would start the next.
    for (const { session, turn } of queued(chat).toReversed()) {
      // Between two turns nothing is running, but the next is about to.
      const isNext = foreground.length === 0;
      // Messages that were held together are stopped together, until the agent has begun the first.
      const isStillHeld = wasHeld(turn.id) && session.current !== undefined && isWaiting(session.current);
      // They would only meet the same usage limit, and the wait would go on.
      const isBehindLimit = others.length === 0 && session.current !== undefined && openWait(session.current);
      if (!isNext && !isStillHeld && !isBehindLimit) continue;
      session.withdraw(turn.id);
      dropped.unshift(turn.title);
    }
    if (dropped.length > 0) ctx.reply(droppedCard(lang, dropped));
    else if (!only) ctx.reply(notice('neutral', queueWords[lang].nothingRuns));
    if (!only) return;
    if (others.length > 0) return void ctx.reply(whichToStopCard(lang, live));
    await router.perform(ctx, only.stop.intent);
    const left = live.filter((other) => other !== only);
    ctx.reply(stoppedCard(lang, only, left));
  }

  /** Words that miss the running turn are not lost: they become the next one. */
  async function steer(ctx: Context, title: string): Promise<void> {
    if (!title) throw queueWords.refusal((t) => t.steerWhat);
    const session = conversations.session(ctx);
    const words = { attachments: [], ...ctx.message, text: title };
    const { text, images, along, used } = await conversations.compose(ctx, words, { session, showsAlong: true });
    if (await session.steer(text))
      ctx.reply(card('neutral', queueWords[ctx.lang].steered, [alongNote(ctx.lang, along)]));
    else conversations.submit(ctx, { title, text, images, along });
    used();
  }

  /** What got nowhere is simply sent again. Work that had begun is continued. */
  function retry(ctx: Context, id: string): void {
    const result = results.get(id);
    const session = result && sessions.get(result.session);
    if (!result || !session) throw chatWords.refusal((t) => t.expired);
    const { title, text, command, images, origin, policy, ending, trace } = result;
    const error = ending.kind === 'failed' ? ending.error : prompt('stopped');
    const gotNowhere = trace.tools === 0 && !trace.acted && origin.kind !== 'agent';
    const again = gotNowhere
      ? { text, command, images }
      : { text: prompt('error-recovery', { error, request: asTyped(result) || title }) };
    const same = isFromWorkflow(origin) ? { origin, policy } : origin.kind === 'person' && { origin };
    conversations.submit(ctx, { title, ...again, ...same }, session);
  }

  return {
    commands: [
      {
        name: '/stop',
        role: 'member',
        group: 'basics',
        ...queueWords.help('stop'),
        urgent: true,
        unrepeatable: true,
        async run(ctx, args) {
          // Refusing it because of words after the command would leave the work running.
          await stop(ctx);
          const t = queueWords[ctx.lang];
          if (hasWords(args)) ctx.reply(notice('neutral', t.notPassedOn, t.sendAgain(excerpt(args))));
        },
      },
      { name: '/steer', role: 'member', group: 'basics', ...queueWords.help('steer'), unrepeatable: true, run: steer },
      {
        name: '/queue',
        role: 'member',
        group: 'basics',
        ...queueWords.help('queue'),
        noArguments: true,
        run(ctx) {
          const turns = queued(ctx.chat).map(({ session, turn }) => ({
            session: session.id,
            turn: turn.id,
            title: turn.title,
          }));
          const held = ctx.chat.record.held.map(({ input }) => titleOf(input));
          ctx.reply(queueCard(ctx.lang, turns, held));
        },
      },
    ],
    actions: [
      action({
        name: 'stop-turn',
        role: 'member',
        urgent: true,
        data: TurnRef,
        run: (ctx, { session, turn }) => sessions.get(session)?.stop(turn, ctx.person),
      }),
      action({
        name: 'withdraw-turn',
        role: 'member',
        urgent: true,
        data: TurnRef,
        check: stillQueued,
        run: (_ctx, { session, turn }) => sessions.get(session)?.withdraw(turn),
      }),
      action({
        name: 'steer-turn',
        role: 'member',
        unrepeatable: true,
        data: TurnRef,
        check: stillQueued,
        async run(_ctx, { session, turn }) {
          if (!(await sessions.get(session)?.steerIn(turn))) throw queueWords.refusal((t) => t.notSteered);
        },
      }),
      action({
        name: 'stop-all',
        role: 'member',
        urgent: true,
        data: z.array(z.object({ action: z.string(), data: z.unknown() })),
        run: (ctx, stops) => Promise.all(stops.map((intent) => router.perform(ctx, intent))),
      }),
      action({ name: 'retry-turn', role: 'member', data: z.string(), run: retry }),
    ],
    live: (chat): Live[] =>
      sessions.of(chat.id).flatMap(({ id, current }) => {
        if (!current || current.quiet) return [];
        const button = stopButton(common[chat.lang].stop, { session: id, turn: current.id });
        return { description: excerpt(current.title), stop: button };
      }),
  };
}
