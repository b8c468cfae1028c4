import * as z from 'zod';
import type { Card } from '../../../cards/card.ts';
import { withNote } from '../../../cards/card.ts';
import { promiseWords, whyStoppedCard } from '../../../cards/runs/promise.ts';
import type { Lang } from '../../../cards/wording.ts';
import { prompt } from '../../assets.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import { runOf } from '../../runs/display.ts';
import { hasEnded, isActing, isMoving, type Run } from '../../runs/run.ts';
import { isOutside } from '../../runs/step.ts';
import { RUN, runBehind } from '../../runs/turns.ts';
import { MAIN } from '../../sessions/record.ts';
import type { Result } from '../../sessions/results.ts';
import type { Session } from '../../sessions/session.ts';
import { isFromWorkflow } from '../../sessions/turn.ts';
import type { Needs } from '../needs.ts';
import { detect, isComplaint } from './detect.ts';
import { followUp, next, PromiseData } from './kind.ts';

type Dependencies = Needs<'runs' | 'sessions' | 'results' | 'agents' | 'chats' | 'conversations'>;

/** Holds an agent to "I'll carry on", and answers "why did you stop?". */
export function promiseWorkflow({ runs, sessions, results, agents, chats, conversations }: Dependencies): Workflow {
  const hasWork = (session?: Session): boolean => Boolean(session?.turns.some(({ phase }) => phase.state !== 'ended'));

  const promises = runs.register<PromiseData, boolean>({
    name: 'promise',
    data: PromiseData,
    observe: (_run, { turn }) => hasWork(sessions.get(turn?.session ?? '')),
    next,
    resumed: ({ data }) => ({ data: { ...data, followUps: 0, fakes: 0 } }),
    // How many follow-ups it will take is not known.
    progress: () => ({ done: 0, total: 1 }),
    decorate(card, run, lang) {
      const didNothing = hasEnded(run) && run.log.at(-1)?.turn?.tools === 0;
      const shown = didNothing ? withNote(card, promiseWords[lang].noEvidence) : card;
      return run.data.size === 'heavy' ? withNote(shown, promiseWords[lang].inFork) : shown;
    },
  });

  function holdToPromise(result: Result, session: Session): void {
    const { id, ending, origin, chat, checkout, agent, asker, replyTo, policy } = result;
    // A run that this session has started keeps its promise, even while the run waits for Confirm.
    const busy = (run: Run): boolean =>
      isMoving(run) || (run.phase.state === 'waiting-user' && run.session === session.id);
    if (origin.kind !== 'person' || ending.kind !== 'answered' || session.role !== MAIN) return;
    const commitment = hasWork(session) ? undefined : detect(ending.text);
    if (!commitment) return;
    const open = runs.open(chat).filter(busy);
    // Nobody is working on a run that the agent opened for itself, now that its turn is over.
    const left = open.find((run) => run.session === session.id && isOutside(run.queue[0]));
    if (left) runs.watchdog.reload(left, policy);
    if (open.length > 0) return;
    const size = commitment.size === 'heavy' && !agents.get(agent).canFork ? 'medium' : commitment.size;
    const data = { size, role: `promise/${id}`, ceiling: policy, followUps: 0, fakes: 0 };
    const { words } = commitment;
    const steps = [followUp(chats.get(chat).lang, data, prompt('promise', { words }))];
    const place = { chat, checkout, agent, session: session.id, asker, replyTo };
    promises.start({ ...place, cause: data.role, title: words, steps, hidden: size === 'light' }, data);
  }

  /** A light promise has no card of its own to say why the agent is working. */
  function explainTurn(card: Card, result: Result, lang: Lang): Card {
    const run = runBehind(result);
    if (!run || result.ending.kind !== 'answered' || !promises.get(run)) return card;
    return withNote(card, promiseWords[lang][result.trace.tools > 0 ? 'followedUp' : 'noEvidence']);
  }

  function tellState({ chat, lang, reply }: Context): void {
    const session = conversations.existing(chat);
    const { current, activity } = session ?? {};
    const requests = sessions.of(chat.id).flatMap((other) => other.requests.open);
    const [last] = results.history(chat.id);
    const now = Date.now();
    reply(
      whyStoppedCard(lang, {
        turn: current && { ...current, elapsedMs: now - current.createdAt, silentMs: now - (activity?.at ?? now) },
        waitingFor: requests.length > 0 ? requests.flatMap(({ asker }) => asker ?? []).slice(0, 1) : undefined,
        last: last && { ...last, agoMs: now - last.at },
        runs: runs.open(chat.id).map((run) => runs.view(run)),
      }),
    );
  }

  /** A workflow's turn, such as a read-only discussion, continues with the same origin and policy. */
  function carryOn(ctx: Context): void {
    const last = results.last(ctx.chat.id);
    const { origin, policy } = last?.session === conversations.session(ctx).id ? last : {};
    const same = origin && policy && isFromWorkflow(origin) && origin.kind !== RUN && { origin, policy };
    conversations.submit(ctx, { title: promiseWords[ctx.lang].followUp, text: prompt('carry-on'), ...same });
  }

  sessions.events.on('ended', holdToPromise);
  results.decorate(explainTurn);
  return {
    listensAs: 'promises',
    async listen(ctx, message) {
      if (!message.addressed || !ctx.chat.checkout) return false;
      if (isComplaint(message.text)) {
        tellState(ctx);
        return true;
      }
      const about = runOf(ctx.about);
      const repliedTo = about ? promises.get(about) : undefined;
      const fork =
        repliedTo?.data.size === 'heavy' ? sessions.find({ ...repliedTo, role: repliedTo.data.role }) : undefined;
      // A person's message ends the follow-ups. One that is under way may finish, and `next` starts no other.
      for (const { id, data, phase } of promises.open(ctx.chat.id)) {
        const taken = fork ? id === repliedTo?.id : data.size !== 'heavy';
        if (taken && !isActing(phase) && phase.state !== 'paused') void runs.cancel(id, ctx.person);
      }
      if (fork) await conversations.say(ctx, message, { session: fork });
      return fork !== undefined;
    },
    actions: [action({ name: 'carry-on', role: 'member', data: z.unknown(), run: carryOn })],
  };
}
