import { helpCard, infoWords, type StatusView, someHelpCard, statusCard } from '../../../cards/basics/info.ts';
import { DEFAULT_PROFILE, describe } from '../../agents/accounts/profiles.ts';
import type { Chat } from '../../chat/chats.ts';
import { firstWord } from '../../chat/parse.ts';
import type { Context, Workflow } from '../../chat/workflow.ts';
import type { Session } from '../../sessions/session.ts';
import type { Needs } from '../needs.ts';

type Dependencies = Needs<'router' | 'sessions' | 'conversations' | 'profiles' | 'agents'>;

export interface SessionSummary {
  name?: string;
  chat: string;
  project: string;
  path: string;
  agent: string;
  state: Session['state'];
  pid?: number;
  conversation?: string;
}

const summarise = ({ name, chat, checkout, agent, conversation, state, driver }: Session): SessionSummary => ({
  name,
  chat,
  project: checkout.project.name,
  path: checkout.folder,
  agent,
  conversation,
  state,
  pid: driver?.pid(),
});

/** Commands that show information and change nothing. */
export function infoWorkflow({ router, sessions, conversations, profiles, agents }: Dependencies): Workflow {
  function help({ lang, reply }: Context, args: string): void {
    const commands = router.commands.flatMap(({ name, group, role, summary, usage }) =>
      summary ? { name, group, ownerOnly: role === 'owner', summary: summary(lang), usage: usage?.(lang) } : [],
    );
    const { word } = firstWord(args);
    const asked = commands.filter(({ name, group }) => name.includes(word) || group === word);
    reply(word && asked.length > 0 ? someHelpCard(lang, asked) : helpCard(lang, commands));
  }

  /** The chat's choices, and what is really in use where that is known to be something else. */
  function accountOf(chat: Chat, own?: Session): Pick<StatusView, 'profile' | 'fallback' | 'model' | 'answering'> {
    const chosen = chat.choicesIn(chat.project).profiles[chat.agent] ?? DEFAULT_PROFILE;
    const { profile: used, model: answered, asked } = own?.ranOn ?? {};
    const fallback = used?.standsInFor === chosen ? used.name : undefined;
    const profile = profiles.find(fallback ?? chosen);
    const model = fallback ? undefined : chat.model();
    const isCurrent = fallback || ((used?.name ?? DEFAULT_PROFILE) === chosen && asked === model);
    const expected = model || !profile ? undefined : describe(profile).model;
    return { profile: chosen, fallback, model, answering: (isCurrent ? answered : undefined) ?? expected };
  }

  function status({ chat, lang, reply }: Context): void {
    const own = conversations.existing(chat);
    const shown = sessions.of(chat.id).filter((session) => session === own || session.state !== 'asleep');
    const view = {
      project: chat.project?.name,
      folder: chat.checkout?.folder,
      agent: agents.title(chat.agent),
      ...accountOf(chat, own),
      mode: chat.mode,
      sessions: shown.map(({ name, state, current, queue, requests }) => ({
        name,
        state,
        turn: current && { title: current.title, elapsedMs: Date.now() - (current.startedAt ?? current.createdAt) },
        resumesAt: state === 'limited' ? current?.wait?.until : undefined,
        queued: queue.length,
        waitingFor: requests.open.flatMap(({ asker }) => asker ?? []).slice(0, 1),
      })),
      more: router.status(chat),
    };
    reply(statusCard(lang, view));
  }

  const basic = { role: 'member', group: 'basics', urgent: true, keepsButton: true } as const;
  return {
    commands: [
      { name: '/help', ...basic, ...infoWords.help('help'), run: help },
      { name: '/status', ...basic, ...infoWords.help('status'), noArguments: true, run: status },
    ],
    routes: { sessions: (): SessionSummary[] => sessions.loadAll().map(summarise) },
  };
}
