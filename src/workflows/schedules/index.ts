import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { type Block, command, type Person, row, shortcut } from '../../../cards/card.ts';
import { createdCard, type ListedView, listCard } from '../../../cards/schedules/cards.ts';
import { scheduleWords } from '../../../cards/schedules/words.ts';
import type { ChatId } from '../../chat/channel.ts';
import type { Chat } from '../../chat/chats.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import { HOUR_MS } from '../../clock.ts';
import { isWider } from '../../permissions/modes.ts';
import type { Route } from '../../route.ts';
import type { Needs } from '../needs.ts';
import { type CallerDependencies, CallSource, callerOf, refusal } from '../runs/caller.ts';
import { cardKeyOf, idFor, type SchedulePreviews } from './previews.ts';
import { hearReply, type ScheduleReplyDependencies } from './replies.ts';
import { CHAT_LIMIT, Previewed, type Schedule, ScheduleDraft } from './schedule.ts';
import { tickCause } from './tick.ts';
import { type TickDependencies, Ticks } from './ticks.ts';
import { Timer } from './timer.ts';
import { nextDue } from './when/times.ts';

interface Dependencies extends TickDependencies, ScheduleReplyDependencies, CallerDependencies, Needs<'clock'> {
  schedulePreviews: SchedulePreviews;
}

/** `list` is the key of the list that the button is on, which is then drawn again. */
const Control = z.object({
  id: z.string(),
  wish: z.enum(['pause', 'resume', 'run', 'delete']),
  list: z.string().optional(),
});
type Control = z.infer<typeof Control>;

const LIST = /^(?:list|ls|列表|查看)?$/i;

/** What `larkmux schedule` gets back. */
export interface Scheduled {
  chat: ChatId;
  /** What became of a request for a new one. */
  text?: string;
  schedules: { when: string; what: string; project: string; next?: string; paused?: string }[];
}

/** `/schedule` and `larkmux schedule`. */
export function scheduleWorkflow(deps: Dependencies): Workflow {
  const { schedules, schedulePreviews: previews, clock, takeBacks } = deps;
  const ticks = new Ticks(deps);
  const timer = new Timer({ ...deps, ticks });

  function listed(schedule: Schedule): ListedView {
    const { when, handledUpTo, paused, failures, id } = schedule;
    const next = paused ? undefined : nextDue(when, handledUpTo);
    return { ...previews.outline(schedule), next, paused, failures: failures.length, running: ticks.isRunning(id) };
  }

  function showList(ctx: Context, key: string, deleted?: Schedule): void {
    const view = { key, schedules: schedules.all(ctx.chat.id).map(listed), limit: CHAT_LIMIT, deleted };
    ctx.show(key, listCard(ctx.lang, view));
    deps.outbox.rearm(key);
  }

  async function ask(ctx: Context, args: string): Promise<void> {
    if (LIST.test(args)) return showList(ctx, `${ctx.id}/schedules`);
    const { chat, person: asker } = ctx;
    const id = idFor(ctx.id);
    const reading = previews.read(args);
    const asking = { id, chat: chat.id, project: ctx.project(), agent: chat.agent, asker };
    const card = await previews.cardFor(asking, reading);
    if (!deps.outbox.has(cardKeyOf(id))) ctx.show(cardKeyOf(id), card);
  }

  /** A single time that passed while its preview waited still runs, as one that was missed would. */
  function requireConfirmable({ id, chat, when }: Previewed): void {
    if (schedules.get(id)) return;
    schedules.requireRoom(chat);
    if (when.kind === 'once' && when.at <= clock.now() - HOUR_MS) throw scheduleWords.refusal((t) => t.past);
  }

  function confirm(ctx: Context, previewed: Previewed): void {
    requireConfirmable(previewed);
    const { id, when } = previewed;
    const now = clock.now();
    const handledUpTo = when.kind === 'once' ? Math.min(now, when.at - 1) : now;
    if (!schedules.get(id))
      schedules.put({ ...previewed, confirmedBy: ctx.person, createdAt: now, handledUpTo, failures: [] });
    ctx.show(cardKeyOf(id), createdCard(ctx.lang, previews.view(previewed), ctx.person));
    timer.look();
  }

  function requireControllable({ id, wish }: Control): Schedule {
    const schedule = schedules.get(id);
    if (!schedule) throw scheduleWords.refusal((t) => t.gone);
    if (wish === 'run' && ticks.isRunning(id)) throw scheduleWords.refusal((t) => t.stillRunning);
    return schedule;
  }

  /** Whoever resumes a schedule answers for it from then on. What came due while it was paused is not made up for. */
  function resume({ id, paused, handledUpTo }: Schedule, by: Person): void {
    if (!paused) return;
    const from = Math.max(handledUpTo + 1, clock.now());
    schedules.update(id, { paused: undefined, failures: [], handledUpTo: from, asker: by, confirmedBy: by });
  }

  function control(ctx: Context, data: Control): void {
    const { id, wish, list = `${ctx.id}/schedules` } = data;
    const schedule = requireControllable(data);
    if (wish === 'pause') schedules.update(id, { paused: schedule.paused ?? 'person' });
    else if (wish === 'resume') resume(schedule, ctx.person);
    else if (wish === 'delete') schedules.delete(id);
    else ticks.begin(schedule, tickCause(id, ctx.id), ctx.person);
    timer.look();
    // A run announces itself.
    if (data.list || wish !== 'run') showList(ctx, list, wish === 'delete' ? schedule : undefined);
  }

  /** Any program can call this, so it only ever leads to a preview. */
  const fromProgram: Route = async ({ body }): Promise<Scheduled> => {
    const { text: typed, ...call } = CallSource.extend({ text: z.string().trim() }).parse(body);
    const { chat, checkout, session, outsideWorkspace } = callerOf(deps, call);
    if (typed && outsideWorkspace)
      throw refusal(`a schedule needs a project. Run this inside a folder of ${chat.workspace}, or pass --chat.`);
    const turn = session?.current;
    const wanted = {
      // An agent that repeats its call in one turn gets one preview.
      cause: turn ? `${turn.id}/${typed}` : randomUUID(),
      chat: chat.id,
      project: checkout.project,
      agent: session?.agent ?? chat.choicesIn(checkout.project).agent,
      asker: turn?.asker,
      replyTo: turn?.replyTo,
    };
    const text = LIST.test(typed) ? undefined : await previews.proposeFor(wanted, previews.read(typed));
    const existing = schedules
      .all(chat.id)
      .map(listed)
      .map(({ words, what, project, next, paused }) => ({
        when: words,
        what,
        project,
        next: next === undefined ? undefined : new Date(next).toISOString(),
        paused,
      }));
    return { chat: chat.id, text, schedules: existing };
  };

  function status({ id, lang }: Chat): Block[] {
    const t = scheduleWords[lang];
    const { length } = schedules.all(id);
    return length > 0 ? [row(`${t.list}: ${length}`, shortcut(t.list, command('/schedule')))] : [];
  }

  return {
    commands: [{ name: '/schedule', role: 'member', group: 'runs', ...scheduleWords.help('schedule'), run: ask }],
    // Routes under `task/` can be reached from inside the sandbox.
    routes: { 'task/schedule': fromProgram },
    listensAs: 'schedules',
    listen: (ctx, message) => hearReply(deps, ctx, message),
    status,
    start() {
      takeBacks.events.on('takenBack', ({ reason }) => reason === 'no-access' && timer.look());
      timer.look();
    },
    actions: [
      action({
        name: 'schedule-time',
        role: 'member',
        data: ScheduleDraft,
        run: async (ctx, draft) => ctx.show(cardKeyOf(draft.id), await previews.preview(draft)),
      }),
      action({
        name: 'schedule-confirm',
        role: ({ ceiling }) => (isWider(ceiling, { kind: 'sandbox' }) ? 'owner' : 'member'),
        data: Previewed,
        check: requireConfirmable,
        run: confirm,
      }),
      action({
        name: 'schedule-control',
        role: 'member',
        data: Control,
        check: (data) => void requireControllable(data),
        run: control,
      }),
    ],
  };
}
