import type { Person } from '../../../cards/card.ts';
import type { Policy } from '../../agents/agent.ts';
import { LOCAL_CHAT, LOCAL_PERSON } from '../../chat/channel.ts';
import type { Chat } from '../../chat/chats.ts';
import type { Project } from '../../projects/projects.ts';
import { namesChat } from '../runs/caller.ts';
import type { Services } from '../services.ts';

/** Where something from the command line runs, and who answers its requests. */
export interface Destination {
  chat: Chat;
  project: Project;
  agent: string;
  model?: string;
  policy: Policy;
  asker?: Person;
}

type Place = Pick<Destination, 'chat' | 'project'>;

/** Best first: chats that are in their project, then those that have worked in one, then the local chat. */
function places({ chats, sessions, conversations, projects }: Services): Place[] {
  const usedAt = (chat: Chat): number => conversations.existing(chat)?.record.usedAt ?? 0;
  const current = chats.all().sort((a, b) => usedAt(b) - usedAt(a));
  const former = sessions.all.map(({ record }) => record).sort((a, b) => b.usedAt - a.usedAt);
  const local = chats.get(LOCAL_CHAT);
  return [
    ...current.flatMap((chat) => (chat.project ? { chat, project: chat.project } : [])),
    ...former.map(({ chat, project }) => ({ chat: chats.get(chat), project })),
    ...projects.list(local.workspace).map((project) => ({ chat: local, project })),
  ];
}

function lastAsker({ results, access }: Services, chat: Chat): Person | undefined {
  if (chat.id === LOCAL_CHAT) return LOCAL_PERSON;
  const [past] = results.history(chat.id);
  const asker = past && results.get(past.id)?.asker;
  return asker && access.has(asker, 'member') ? asker : access.owners[0];
}

/** `name` is a project's name or path. */
export function findDestination(services: Services, name: string, chatId?: string): Destination | undefined {
  const { access, conversations } = services;
  const place = places(services).find(
    ({ chat, project }) =>
      (project.name.toLowerCase() === name.toLowerCase() || project.path === name) &&
      access.hears(chat.id) &&
      (!chatId || namesChat(chatId, chat.id)),
  );
  if (!place) return undefined;
  const { mode, models, agent } = place.chat.choicesIn(place.project);
  // The modes that ask nobody are for people's own messages.
  const policy = conversations.policy({ mode: mode === 'auto' || mode === 'bypass' ? 'edits' : mode });
  return { ...place, agent, model: models[agent], policy, asker: lastAsker(services, place.chat) };
}
