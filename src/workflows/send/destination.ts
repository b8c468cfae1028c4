import type { Person } from '../../../cards/card.ts';
import type { Policy } from '../../agents/agent.ts';
import { LOCAL_CHAT, LOCAL_PERSON, roomOf } from '../../chat/channel.ts';
import type { Chat } from '../../chat/chats.ts';
import { capped, ceilingForPrograms, policyOf } from '../../permissions/modes.ts';
import type { Checkout } from '../../projects/checkout.ts';
import type { Needs } from '../needs.ts';
import { namesChat, otherChat } from '../runs/caller.ts';

export type DestinationDependencies = Needs<'chats' | 'sessions' | 'conversations' | 'projects' | 'results' | 'access'>;

/** Where something from the command line runs, and who answers its requests. */
export interface Destination {
  chat: Chat;
  checkout: Checkout;
  agent: string;
  model?: string;
  policy: Policy;
  asker?: Person;
}

type Place = Pick<Destination, 'chat' | 'checkout'>;

/** Best first: chats that are in their project, then those that have worked in one, then the local chat. */
function places({ chats, sessions, conversations, projects }: DestinationDependencies): Place[] {
  const usedAt = (chat: Chat): number => conversations.existing(chat)?.usedAt ?? 0;
  const current = chats.all().sort((a, b) => usedAt(b) - usedAt(a));
  const former = sessions.loadAll().toSorted((a, b) => b.usedAt - a.usedAt);
  const local = chats.get(LOCAL_CHAT);
  return [
    ...current.flatMap((chat) => (chat.checkout ? { chat, checkout: chat.checkout } : [])),
    ...former.map(({ chat, checkout }) => ({ chat: chats.get(chat), checkout })),
    ...projects.list(local.workspace).map((project) => ({ chat: local, checkout: local.checkoutIn(project) })),
  ];
}

function lastAsker({ results, access }: DestinationDependencies, chat: Chat): Person | undefined {
  if (roomOf(chat.id) === LOCAL_CHAT) return LOCAL_PERSON;
  const asker = results.last(chat.id)?.asker;
  return asker && access.has(asker, 'member') ? asker : access.owners[0];
}

interface Wanted {
  /** A name or a path. */
  project: string;
  chat?: string;
  /** The caller's session, if it is one of ours. */
  from?: string;
}

export function findDestination(deps: DestinationDependencies, wanted: Wanted): Destination | undefined {
  const { project: name, chat: chatId, from } = wanted;
  const caller = deps.sessions.get(from ?? '');
  const home = caller && deps.chats.get(caller.chat);
  if (home && chatId && !namesChat(chatId, home.id)) throw otherChat();
  // A project's name means its own folder, unless a chat is named too. A branch goes by its own name or folder.
  const isMeant = ({ project, folder, branch }: Checkout): boolean =>
    [folder, branch].includes(name) ||
    ((project.name.toLowerCase() === name.toLowerCase() || project.path === name) &&
      Boolean(!branch || chatId || home));
  const found = places(deps).find(
    ({ chat, checkout }) =>
      isMeant(checkout) && deps.access.hears(chat.id) && (home || !chatId || namesChat(chatId, chat.id)),
  );
  if (!found) return undefined;
  // An agent that could prompt another chat's conversation could have it retold in its own.
  const place = home ? { chat: home, checkout: home.checkoutIn(found.checkout.project) } : found;
  return destinationAt(deps, place);
}

export function destinationAt(deps: DestinationDependencies, place: Place): Destination {
  const { models, agent } = place.chat.choicesIn(place.checkout.project);
  const mode = place.chat.modeIn(place.checkout);
  // `auto` and `bypass` apply only to people's own messages, since any agent can use the command line.
  const policy = capped(policyOf(mode), ceilingForPrograms(mode));
  return { ...place, agent, model: models[agent], policy, asker: lastAsker(deps, place.chat) };
}
