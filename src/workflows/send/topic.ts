import type { Card } from '../../../cards/card.ts';
import { LOCAL_PERSON, roomOf } from '../../chat/channel.ts';
import type { Outbox } from '../../chat/outbox.ts';
import { pollUntil } from '../../poll.ts';
import type { Needs } from '../needs.ts';
import { refusal } from '../runs/caller.ts';
import { programContext } from './context.ts';
import { type Destination, type DestinationDependencies, destinationAt } from './destination.ts';

export type TopicDependencies = DestinationDependencies & Needs<'branches' | 'channels' | 'outbox' | 'router'>;

const DELIVERY_MS = 30_000;
const POLL_MS = 50;

async function messageOf(outbox: Outbox, key: string): Promise<string | undefined> {
  await pollUntil(() => outbox.messagesOf(key).length > 0, { everyMs: POLL_MS, limitMs: DELIVERY_MS });
  return outbox.messagesOf(key)[0];
}

/** A thread needs a message to hang from, and a program has none. So `opening` is posted, and the topic opens under it. */
export async function openTopic(
  deps: TopicDependencies,
  from: Destination,
  { id, task, opening }: { id: string; task: string; opening: Card },
): Promise<Destination> {
  const { branches, channels, chats, outbox, router } = deps;
  const { project } = from.checkout;
  const room = roomOf(from.chat.id);
  outbox.once(id, { chat: room }, opening);
  const message = await messageOf(outbox, id);
  const opened = message && channels.of(room).openTopic({ id: message, chat: room }, task);
  if (!opened) throw refusal('the chat cannot be reached, so no topic was opened and nothing has started.');

  const chat = chats.get(opened);
  chats.start(chat, from.asker ?? LOCAL_PERSON);
  // It gets the choices of the chat that was addressed, and not those that some person last made in another topic.
  const { workspace, preferences } = from.chat.record;
  chat.update((record) => Object.assign(record, { workspace, preferences, project }));
  if (await branches.canBranch(project)) {
    await router.run(programContext(outbox, `${id}/topic`, task, { ...from, chat }), '/branch', `on ${task}`);
  } else chat.setPlace(project, { state: 'project-folder' });
  return { ...destinationAt(deps, { chat, checkout: chat.checkoutIn(project) }), asker: from.asker };
}
