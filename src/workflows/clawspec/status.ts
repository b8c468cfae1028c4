import { unusable } from '../../../cards/agents.ts';
import {
  type ChangeView,
  statusCard,
  type WorkerView,
  workerCard,
  workerChoiceCard,
} from '../../../cards/clawspec/status.ts';
import { firstWord, unquote } from '../../chat/parse.ts';
import type { Context } from '../../chat/workflow.ts';
import type { Session } from '../../sessions/session.ts';
import { type Change, tasksOf, unplanned } from './change.ts';
import { openRun, type Parts, stage } from './parts.ts';
import { countDone } from './tasks.ts';
import { type Work, workerRole } from './work.ts';

export function viewOf(parts: Parts, change: Change): ChangeView {
  const tasks = tasksOf(change);
  const run = openRun(parts, change);
  return {
    ...change,
    stage: stage(parts, change),
    done: countDone(tasks),
    total: tasks.length,
    nextTask: tasks.find(({ done }) => !done)?.text,
    requirements: change.journal.filter(({ role }) => role === 'user').length,
    newer: unplanned(change).map(({ text }) => text),
    run: run && parts.runs.view(run),
  };
}

export function status(parts: Parts, work: Work, { chat, lang, reply }: Context): void {
  const own = parts.changes.of(chat.id);
  reply(
    statusCard(lang, {
      workspace: chat.workspace,
      project: chat.project?.name,
      worker: parts.agents.title(work.agent(chat)),
      change: own && viewOf(parts, own),
      elsewhere: !own && chat.project ? parts.changes.in(chat.project) : undefined,
    }),
  );
}

function phaseOf(session: Session | undefined, queued: boolean): WorkerView['phase'] {
  if (queued) return 'queued';
  if (session?.state === 'working' && session.current?.phase.state === 'sending') return 'connected';
  return session?.state ?? 'asleep';
}

function workerStatus(parts: Parts, work: Work, { chat, lang, reply }: Context): void {
  const { changes, runs, sessions, agents } = parts;
  const change = changes.of(chat.id);
  const run = change && openRun(parts, change);
  const live = run && runs.live(run);
  const agent = live?.session?.record.agent ?? work.agent(chat);
  const session =
    live?.session ??
    (change && sessions.find({ chat: chat.id, project: change.project, agent, role: workerRole(change) }));
  const aliveAt = session?.activity?.at ?? live?.aliveAt ?? session?.record.usedAt;
  const since = session?.current?.createdAt ?? run?.since;
  reply(
    workerCard(lang, {
      agent: agents.title(agent),
      phase: phaseOf(session, run?.phase.state === 'idle'),
      waitedMs: since && Date.now() - since,
      tmux: session?.record.name,
      pid: session?.driver?.pid(),
      silentMs: aliveAt && Date.now() - aliveAt,
      change: change && viewOf(parts, change),
    }),
  );
}

/** `worker`, `worker status`, `worker default` and `worker <agent>`. */
export async function worker(parts: Parts, work: Work, ctx: Context, args: string): Promise<void> {
  const { agents } = parts;
  const { chat, lang } = ctx;
  const { word } = firstWord(unquote(args));
  if (word === 'status') return workerStatus(parts, work, ctx);
  if (word) {
    ctx.project();
    const chosen = word === 'default' ? undefined : agents.pick(unquote(args));
    const health = chosen && !chosen.installed() ? await chosen.check() : undefined;
    if (chosen && health && health.state !== 'ready') throw unusable(chosen.title, health);
    work.choose(chat, chosen?.name);
  }
  const names = agents.enabled.map(({ name }) => name);
  ctx.reply(workerChoiceCard(lang, { current: work.agent(chat), usual: chat.agent, names, chosen: Boolean(word) }));
}
