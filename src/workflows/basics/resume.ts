import * as z from 'zod';
import { resumeCard, resumeWords } from '../../../cards/basics/resume.ts';
import { notice } from '../../../cards/common.ts';
import { explain } from '../../../cards/wording.ts';
import type { PastConversation } from '../../agents/agent.ts';
import { firstWord } from '../../chat/parse.ts';
import { isOwnerAlone } from '../../chat/privacy.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import { requireSameCheckout } from '../conversations.ts';
import type { Needs } from '../needs.ts';
import { type OriginDependencies, Origins } from './origins.ts';

type Dependencies = OriginDependencies & Needs<'conversations' | 'agents' | 'channels'>;

const LISTED = 10;
/** Agents list no more than this, and other chats' conversations and workers' count towards it. */
const AGENT_LISTS = 50;
const TURNS_SEARCHED = 500;
const WITH_DESK = ['all', 'desk', '全部'];

const Choice = z.object({ project: z.string(), agent: z.string(), id: z.string() });

/** `/resume`. A chat continues its own conversations. One that was begun at a desk is an owner's to bring in. */
export function resumeWorkflow(deps: Dependencies): Workflow {
  const { conversations, sessions, agents, channels, results } = deps;
  const origins = new Origins(deps);

  function mayContinue({ chat }: Context, id: string, withDesk: boolean): boolean {
    const origin = origins.of(id);
    return origin ? origin.chat === chat.id && !origin.worker : withDesk;
  }

  /** The chat's conversations that have dropped off the end of an agent's list, from the turns that it had in them. */
  function olderThan(listed: PastConversation[], ctx: Context, agent: string): PastConversation[] {
    if (listed.length < AGENT_LISTS) return [];
    const { folder } = ctx.checkout();
    const older = new Map<string, PastConversation>();
    let searched = 0;
    for (const past of results.history(ctx.chat.id)) {
      if (++searched > TURNS_SEARCHED) break;
      const turn = results.get(past.id);
      const id = turn?.agent === agent && turn.checkout.folder === folder ? turn.conversation : undefined;
      if (id) older.set(id, { id, title: past.title, updatedAt: older.get(id)?.updatedAt ?? past.at });
    }
    for (const { id } of listed) older.delete(id);
    return [...older.values()];
  }

  async function list(ctx: Context, args: string): Promise<void> {
    const { folder } = ctx.checkout();
    const { word, rest } = firstWord(args);
    if (args && (rest || !WITH_DESK.includes(word))) throw resumeWords.refusal((t) => t.badArgument);
    if (args && !ctx.isOwner) throw resumeWords.refusal((t) => t.ownersOnly);
    const withDesk = Boolean(args) || isOwnerAlone(ctx, channels);
    await origins.complete();
    const failures: { agent: string; error: string }[] = [];
    const lists = await Promise.all(
      agents.enabled.map(async (agent) => {
        const found = await agent.conversations(folder).catch((error: unknown) => {
          failures.push({ agent: agent.title, error: explain(ctx.lang, error) });
          return [];
        });
        const all = [...found, ...olderThan(found, ctx, agent.name)];
        return all.map((past) => ({ ...past, agent: agent.name, agentTitle: agent.title }));
      }),
    );
    const recent = lists
      .flat()
      .filter(({ id }) => mayContinue(ctx, id, withDesk))
      .sort((a, b) => b.updatedAt - a.updatedAt)
      .slice(0, LISTED)
      .map((past) => ({ ...past, title: origins.of(past.id)?.title ?? past.title, desk: !origins.of(past.id) }));
    ctx.reply(
      resumeCard(ctx.lang, {
        project: folder,
        current: conversations.existing(ctx.chat)?.conversation,
        now: Date.now(),
        conversations: recent,
        failures,
        offersDesk: ctx.isOwner && !withDesk,
      }),
    );
  }

  async function resume(ctx: Context, { project, agent, id }: z.infer<typeof Choice>): Promise<void> {
    requireSameCheckout(ctx, project);
    await origins.complete();
    if (!mayContinue(ctx, id, ctx.isOwner)) throw resumeWords.refusal((t) => t.notOurs);
    const session = sessions.open({ chat: ctx.chat.id, checkout: ctx.checkout(), agent });
    const holder = sessions.loadAll().find((other) => other !== session && other.conversation === id);
    if (holder && (holder.chat !== ctx.chat.id || holder.state !== 'asleep')) throw resumeWords.refusal((t) => t.inUse);
    await session.switchTo(id);
    conversations.handOver(ctx, () => ctx.chat.prefer((preferences) => Object.assign(preferences, { agent })));
    ctx.reply(notice('done', resumeWords[ctx.lang].resumed, resumeWords[ctx.lang].carryOn));
  }

  return {
    commands: [
      {
        name: '/resume',
        role: 'member',
        group: 'sessions',
        ...resumeWords.help('resume'),
        keepsButton: true,
        run: list,
      },
    ],
    actions: [
      // Refused at the click, a member does not use up the button that an owner asked for.
      action({ name: 'resume', role: ({ id }) => (origins.of(id) ? 'member' : 'owner'), data: Choice, run: resume }),
    ],
    start: () => void origins.complete().catch((err: unknown) => deps.log.warn({ err }, 'could not read old turns')),
  };
}
