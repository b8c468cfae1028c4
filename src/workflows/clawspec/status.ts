import { changeWords } from '../../../cards/clawspec/change.ts';
import {
  type ChangeView,
  statusCard,
  type WorkerView,
  workerCard,
  workerChoiceCard,
} from '../../../cards/clawspec/status.ts';
import { excerpt } from '../../../cards/common.ts';
import { firstWord, unquote } from '../../chat/parse.ts';
import type { Context } from '../../chat/workflow.ts';
import type { Session } from '../../sessions/session.ts';
import { pickUsable } from '../basics/choices.ts';
import type { Needs } from '../needs.ts';
import { type Change, tasksOf, unplanned } from './change.ts';
import type { Stages } from './stages.ts';
import { countDone } from './tasks.ts';
import { type WorkRuns, workerRole } from './work.ts';

export interface StatusDependencies extends Needs<'changes' | 'runs' | 'sessions' | 'agents'> {
  stages: Stages;
}

export function viewOf(deps: StatusDependencies, change: Change): ChangeView {
  const tasks = tasksOf(change);
  const run = deps.stages.openRun(change);
  return {
    ...change,
    stage: deps.stages.of(change),
    done: countDone(tasks),
    total: tasks.length,
    nextTask: tasks.find(({ done }) => !done)?.text,
    requirements: change.journal.filter(({ role }) => role === 'user').length,
    newer: unplanned(change),
    failedCheck: deps.stages.failedCheck(change),
    run: run && deps.runs.view(run),
  };
}

export function status(deps: StatusDependencies, work: WorkRuns, { chat, lang, reply }: Context): void {
  const own = deps.changes.of(chat.id);
  reply(
    statusCard(lang, {
      workspace: chat.workspace,
      project: chat.project?.name,
      worker: deps.agents.title(work.agent(chat)),
      change: own && viewOf(deps, own),
      elsewhere: !own && chat.checkout ? deps.changes.in(chat.checkout) : undefined,
    }),
  );
}

function phaseOf(session: Session | undefined, queued: boolean): WorkerView['phase'] {
  if (queued) return 'queued';
  if (session?.state === 'working' && session.current?.phase.state === 'sending') return 'connected';
  return session?.state ?? 'asleep';
}

function workerStatus(deps: StatusDependencies, work: WorkRuns, { chat, lang, reply }: Context): void {
  const { changes, runs, sessions, agents } = deps;
  const change = changes.of(chat.id);
  const run = change && deps.stages.openRun(change);
  const live = run && runs.live(run);
  const agent = live?.session?.agent ?? work.agent(chat);
  const session =
    live?.session ??
    (change && sessions.find({ chat: chat.id, checkout: change.checkout, agent, role: workerRole(change) }));
  const aliveAt = session?.activity?.at ?? live?.aliveAt ?? session?.usedAt;
  const since = session?.current?.createdAt ?? run?.since;
  reply(
    workerCard(lang, {
      agent: agents.title(agent),
      phase: phaseOf(session, run?.phase.state === 'idle'),
      waitedMs: since && Date.now() - since,
      tmux: session?.name,
      pid: session?.driver?.pid(),
      silentMs: aliveAt && Date.now() - aliveAt,
      change: change && viewOf(deps, change),
    }),
  );
}

/** `worker`, `worker status`, `worker default` and `worker <agent>`. */
export async function worker(deps: StatusDependencies, work: WorkRuns, ctx: Context, args: string): Promise<void> {
  const { agents } = deps;
  const { chat, lang } = ctx;
  const { word, rest } = firstWord(unquote(args));
  if (rest && (word === 'status' || word === 'default'))
    throw changeWords.refusal((t) => t.noArguments(`worker ${word}`, excerpt(rest)));
  if (word === 'status') return workerStatus(deps, work, ctx);
  if (word) {
    ctx.checkout();
    const chosen = word === 'default' ? undefined : await pickUsable(agents, args);
    work.choose(chat, chosen?.name);
  }
  const names = agents.enabled.map(({ name }) => name);
  ctx.reply(workerChoiceCard(lang, { current: work.agent(chat), usual: chat.agent, names, chosen: Boolean(word) }));
}
