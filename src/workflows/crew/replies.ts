import { prompt } from '../../assets.ts';
import type { Message } from '../../chat/channel.ts';
import { looksLikeCommand } from '../../chat/parse.ts';
import type { Context } from '../../chat/workflow.ts';
import { takesAnswer } from '../../runs/answer.ts';
import { aboutRun } from '../../runs/display.ts';
import type { Run } from '../../runs/run.ts';
import type { Session } from '../../sessions/session.ts';
import type { Needs } from '../needs.ts';
import { closingReview, handoversOf } from './brief.ts';
import type { Crews } from './crews.ts';
import { CODE_TURN } from './light.ts';
import { type Crew, folderOf, stageKey } from './pipeline.ts';
import { builds, type Seat } from './routing.ts';

export interface CrewReplyDependencies extends Needs<'sessions' | 'conversations' | 'agents' | 'store'> {
  crews: Crews;
}

/** The role of the session in which an agent other than the chat's own does light tasks. */
export const GUEST = 'crew';

/** A reply to a card of the crew's continues the conversation that the card is about. */
export function replies(deps: CrewReplyDependencies): (ctx: Context, message: Message) => Promise<boolean> {
  const { sessions, conversations, agents, crews, store } = deps;

  /** The stage that a card is about. The run's own card stands for the stage that builds. */
  function stageAbout(about: string): { run: Run<Crew>; seat: Seat } | undefined {
    const [, id = '', role] = /^(?:crew|run)\/(\w+)(?:\/(\w+))?$/.exec(about) ?? [];
    const run = id ? crews.get(id) : undefined;
    const begun = run?.data.seats.slice(0, run.data.at + 1) ?? [];
    const seat = role
      ? run?.data.seats.find((other) => other.role === role)
      : (begun.find((other) => builds(other.role)) ?? begun[0]);
    return run && seat && { run, seat };
  }

  /** Whether the agent has forgotten the stage's conversation, and has to be told the task again. */
  async function hasExpired({ agent, checkout, conversation, current }: Session): Promise<boolean> {
    if (current) return false;
    const known = await agents.get(agent).conversations(checkout.folder);
    return !known.some(({ id }) => id === conversation);
  }

  async function continueStage(ctx: Context, message: Message, run: Run<Crew>, { role, agent }: Seat): Promise<void> {
    const { chat, checkout, data: crew } = run;
    const session = sessions.open({ chat, checkout, agent, role: stageKey(run.id, role), suffix: role });
    const context = (await hasExpired(session)) && { stage: role, task: crew.task, handovers: await handoversOf(crew) };
    const review = builds(role) ? await closingReview(crew) : undefined;
    const wrap = (text: string): string => {
      if (context) return prompt('crew/afresh', { ...context, text });
      return review ? prompt('crew/after-review', { review, text }) : text;
    };
    const reads = crew.seats.length > 1 && !builds(role);
    store.folder(`handover/${run.id}/${role}`);
    await conversations.say(ctx, message, {
      session,
      wrap,
      turn: reads
        ? { policy: { kind: 'folder', path: folderOf(crew, role) }, origin: { kind: 'crew' } }
        : { origin: CODE_TURN },
    });
  }

  return async (ctx, message) => {
    if (!ctx.about || !message.text.trim() || looksLikeCommand(message.text)) return false;
    const session = sessions.get(ctx.about);
    const stage = stageAbout(session?.role ?? ctx.about);
    // A reply to a blocked run's own card answers the run.
    if (stage && ctx.about === aboutRun(stage.run.id) && takesAnswer(stage.run)) return false;
    const guest = session?.role === GUEST;
    if (stage) await continueStage(ctx, message, stage.run, stage.seat);
    else if (guest) await conversations.say(ctx, message, { session, turn: { origin: CODE_TURN } });
    return stage !== undefined || guest;
  };
}
