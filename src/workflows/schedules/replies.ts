import { prompt } from '../../assets.ts';
import type { Message } from '../../chat/channel.ts';
import { looksLikeCommand } from '../../chat/parse.ts';
import type { Context } from '../../chat/workflow.ts';
import { isFolder } from '../../projects/projects.ts';
import { runOf } from '../../runs/display.ts';
import { runId } from '../../runs/run.ts';
import { wholeText } from '../../sessions/results.ts';
import { asQuote } from '../material/sections.ts';
import type { Needs } from '../needs.ts';
import { isTickCause } from './tick.ts';

export type ScheduleReplyDependencies = Needs<'runs' | 'results' | 'sessions' | 'conversations'>;

/** A reply to a tick's report. The chat's own agent has not seen that report, and does not work on its branch. */
export async function hearReply(deps: ScheduleReplyDependencies, ctx: Context, message: Message): Promise<boolean> {
  const { runs, results, sessions, conversations } = deps;
  if (!ctx.about || !message.text.trim() || looksLikeCommand(message.text)) return false;
  // A run's cards are about the run, and a turn's about its session, whose role is the tick's cause.
  const run = runs.get(runOf(ctx.about) ?? runId(sessions.get(ctx.about)?.role ?? ''));
  const last = run?.log.findLast(({ turn }) => turn);
  if (!run?.worker || !isTickCause(run.worker.role) || !last?.turn) return false;

  const session = isFolder(run.checkout.folder) ? sessions.get(last.turn.session) : undefined;
  const result = results.get(last.id);
  const quote = asQuote(result ? wholeText(result) : last.text);
  await conversations.say(ctx, message, session ? { session } : { wrap: (text) => prompt('quoted', { quote, text }) });
  return true;
}
