import * as z from 'zod';
import type { FormValues } from '../../../cards/card.ts';
import { chatWords } from '../../../cards/chat.ts';
import { common, excerpt } from '../../../cards/common.ts';
import { controlledCard, listWords, runRow, runsCard, whichRunCard } from '../../../cards/runs/list.ts';
import { controlButton, finalCard } from '../../../cards/runs/run.ts';
import type { Message } from '../../chat/channel.ts';
import { looksLikeCommand } from '../../chat/parse.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import { isWider } from '../../permissions/modes.ts';
import { takesAnswer, waitsAfterTurnIn } from '../../runs/answer.ts';
import { aboutRun, callCardKey, decorated } from '../../runs/display.ts';
import { canContinue, hasEnded, isMoving, type Run, typedRunId } from '../../runs/run.ts';
import { runBehind } from '../../runs/turns.ts';
import type { Needs } from '../needs.ts';
import { isComplaint } from '../promises/detect.ts';

type Dependencies = Needs<'runs' | 'conversations' | 'outbox' | 'log'>;

const RECENT_SHOWN = 5;
const RECENT_SEARCHED = 200;

const Ref = z.object({ run: z.string(), calls: z.number() });
const Control = Ref.extend({ wish: z.enum(['pause', 'continue', 'skip', 'cancel']) });
const Answered = Ref.extend({ answer: z.string().optional() });

/** The runs that each control applies to. */
const APPLIES: Record<z.infer<typeof Control>['wish'], (run: Run) => boolean> = {
  pause: isMoving,
  continue: canContinue,
  skip: ({ phase }) => phase.state === 'blocked',
  cancel: (run) => !hasEnded(run),
};

/** It has put a question that words can answer. */
function asks(run: Run): boolean {
  const [step] = run.queue;
  if (step?.type === 'mark_blocked') return Boolean(step.asks) && takesAnswer(run);
  return run.phase.state === 'waiting-user' && step?.type === 'ask_user' && !step.confirm;
}

const answerIn = ({ answer }: z.infer<typeof Answered>, form: FormValues): string =>
  answer ?? String(form.answer ?? '').trim();

/** What people can do to any run: list, pause, continue, stop, and answer it. */
export function controlWorkflow({ runs, conversations, outbox, log }: Dependencies): Workflow {
  /** Continue and Skip expire once the run has called for a person again. Pause and Stop never do. */
  function stillApplies({ run: id, calls, wish }: z.infer<typeof Control>): boolean {
    const run = runs.get(id);
    return run !== undefined && APPLIES[wish](run) && (wish === 'cancel' || wish === 'pause' || run.calls === calls);
  }

  function stillAsks({ run: id, calls }: z.infer<typeof Ref>): boolean {
    const run = runs.get(id);
    return run?.calls === calls && (run.phase.state === 'waiting-user' || takesAnswer(run));
  }

  /** A run's kind may refuse to go on. The click has then decided nothing. */
  function keepingButtons({ run, calls }: z.infer<typeof Ref>, goOn: () => void): void {
    try {
      goOn();
    } catch (error) {
      for (const key of [aboutRun(run), callCardKey(run, calls)]) outbox.rearm(key);
      throw error;
    }
  }

  /** The run of this chat that an argument names. */
  function named({ chat }: Context, typed: string): Run {
    const id = typedRunId(typed);
    const run = /^[\da-f]{10}$/.test(id) ? runs.get(id) : undefined;
    if (run?.chat !== chat.id) throw listWords.refusal((t) => t.unknown(excerpt(typed, 20)));
    return run;
  }

  function pauseOrContinue(ctx: Context, wanted: 'pause' | 'continue', typed: string): void {
    const open = runs.open(ctx.chat.id);
    const chosen = typed ? [named(ctx, typed)] : open.filter((run) => ctx.about === aboutRun(run.id));
    const meant = (chosen.length > 0 ? chosen : open).filter(APPLIES[wanted]);
    const [run] = meant;
    if (!run) throw listWords.refusal((t) => t.nothing[wanted]);
    if (meant.length > 1) {
      const views = meant.map((other) => runs.view(other));
      ctx.reply(whichRunCard(ctx.lang, wanted, views));
      return;
    }
    if (wanted === 'pause') runs.pause(run.id);
    else if (ctx.ceiling && (!run.ceiling || isWider(run.ceiling, ctx.ceiling)))
      throw listWords.refusal((t) => t.peopleOnly);
    else runs.resume(run.id);
    ctx.reply(controlledCard(ctx.lang, wanted, runs.view(runs.get(run.id) ?? run)));
  }

  /** Brings a run's question, its state or its result to the end of the chat. */
  function show({ id, address, lang }: Context, run: Run): void {
    const view = { ...runs.view(run), asker: undefined };
    if (view.ask || view.blocker) {
      runs.apply(run.id, { type: 'call-again' });
      return;
    }
    const card = hasEnded(run)
      ? decorated(runs.kindOf(run), finalCard(lang, view), run, view, log)
      : runsCard(lang, [view], []);
    outbox.once(`${id}/run`, { ...address, about: aboutRun(run.id) }, card);
  }

  function list({ chat, lang, reply }: Context): void {
    const ended: Run[] = [];
    let searched = 0;
    for (const run of runs.archive.recent()) {
      if (run.chat === chat.id && !run.hidden) ended.push(run);
      if (ended.length === RECENT_SHOWN || ++searched === RECENT_SEARCHED) break;
    }
    const open = runs.open(chat.id).map((run) => runs.view(run));
    const past = ended.map((run) => ({ view: runs.view(run), agoMs: Date.now() - run.since }));
    reply(runsCard(lang, open, past));
  }

  /** A reply to a run's card or to its last turn's answers its question, as does what its asker next says to the bot. */
  async function listen(ctx: Context, message: Message): Promise<boolean> {
    const { id, text, addressed } = message;
    const open = runs.open(ctx.chat.id);
    if (open.some(({ answeredIn }) => answeredIn === id)) return true;
    const run =
      open.find((other) => ctx.about === aboutRun(other.id) && (asks(other) || takesAnswer(other))) ??
      open.find((other) => waitsAfterTurnIn(other, ctx.about) && asks(other)) ??
      open.find((other) => addressed && other.asker?.id === ctx.person.id && asks(other));
    if (!run || !text.trim() || looksLikeCommand(text) || (addressed && isComplaint(text))) return false;
    const answer = await conversations.compose(ctx, message);
    // While its files were fetched, someone else may have answered.
    if (!stillAsks({ run: run.id, calls: run.calls })) return false;
    runs.answer(run.id, answer.text, ctx.person, id);
    answer.used();
    return true;
  }

  const shared = { role: 'member', group: 'runs', urgent: true } as const;
  return {
    listensAs: 'run-answers',
    listen,
    commands: [
      {
        name: '/runs',
        ...shared,
        ...listWords.help('runs'),
        keepsButton: true,
        run: (ctx, id) => (id ? show(ctx, named(ctx, id)) : list(ctx)),
      },
      { name: '/pause', ...shared, ...listWords.help('pause'), run: (ctx, id) => pauseOrContinue(ctx, 'pause', id) },
      {
        name: '/continue',
        ...shared,
        ...listWords.help('continue'),
        // Handled again after a crash, it could repeat a script that the crash interrupted.
        unrepeatable: true,
        run: (ctx, id) => pauseOrContinue(ctx, 'continue', id),
      },
    ],
    actions: [
      action({
        name: 'run',
        role: 'member',
        urgent: true,
        data: Control,
        check(data) {
          if (!stillApplies(data)) throw chatWords.refusal((t) => t.expired);
        },
        run({ person }, data) {
          if (!stillApplies(data)) return;
          if (data.wish === 'pause') runs.pause(data.run);
          else if (data.wish === 'continue') keepingButtons(data, () => runs.resume(data.run));
          else if (data.wish === 'cancel') void runs.cancel(data.run, person);
          else runs.apply(data.run, { type: 'reply', reply: { text: '', by: person, skipped: true } });
        },
      }),
      action({
        name: 'run-answer',
        role: 'member',
        urgent: true,
        data: Answered,
        check(data, form) {
          if (!stillAsks(data)) throw chatWords.refusal((t) => t.expired);
          if (!answerIn(data, form)) throw listWords.refusal((t) => t.emptyAnswer);
        },
        run: (ctx, data, form) =>
          stillAsks(data) && keepingButtons(data, () => runs.answer(data.run, answerIn(data, form), ctx.person)),
      }),
    ],
    live: (chat) =>
      runs.open(chat.id).flatMap((run) => {
        // Stopping a hidden run's turn ends the run too, so `/stop` does not offer the run separately.
        const covered = run.hidden && runBehind(runs.live(run).session?.current) === run.id;
        if (covered || !(isMoving(run) || run.phase.state === 'waiting-user')) return [];
        const stop = controlButton(common[chat.lang].stop, runs.view(run), 'cancel', 'danger');
        return { description: `${listWords[chat.lang].title}: ${excerpt(run.title)}`, stop };
      }),
    status: (chat) => runs.open(chat.id).map((run) => runRow(chat.lang, runs.view(run))),
  };
}
