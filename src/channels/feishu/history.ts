import * as z from 'zod';
import { DAY_MS } from '../../clock.ts';
import { type Api, type ApiCall, data } from './api.ts';
import { hasFault, withRetries } from './errors.ts';
import { HistoryItem, type Incoming } from './incoming.ts';
import type { Room } from './rooms.ts';

const HistoryPage = data(
  z.object({
    // One item of an unknown shape must not hide the rest.
    items: z
      .array(HistoryItem.nullable().catch(null))
      .nullish()
      .transform((items) => (items ?? []).filter((item) => item !== null)),
    has_more: z.boolean().optional(),
    page_token: z.string().nullish(),
  }),
);

/** The inbox remembers message ids for seven days, so anything older could be handled twice. */
const OLDEST_MS = 6.5 * DAY_MS;
/** A thread that has been quiet this much longer than its room is not worth a call. */
const THREAD_MS = DAY_MS;
/** Without this, a card reads back as a placeholder. */
const WHOLE_CARDS = { card_msg_content_type: 'user_card_content' };

async function list(api: Api, kind: 'chat' | 'thread', id: string, since: number): Promise<Incoming[]> {
  const query = {
    container_id_type: kind,
    container_id: id,
    // Threads cannot be asked for by time, so both are read backwards.
    start_time: kind === 'chat' ? Math.floor(since / 1000) : undefined,
    sort_type: 'ByCreateTimeDesc',
    page_size: 50,
    ...WHOLE_CARDS,
  };
  const found: Incoming[] = [];
  for (let token: string | undefined; ; ) {
    const call = { method: 'GET', endpoint: 'im/v1/messages', query: { ...query, page_token: token } } as const;
    const { items, has_more, page_token } = await api.call(call, HistoryPage);
    const recent = items.filter(({ sentAt }) => sentAt >= since);
    found.push(...recent);
    if (!has_more || !page_token || recent.length !== items.length) return found.reverse();
    token = page_token;
  }
}

/** All that was written since a time in a room, in these threads of it and in any new ones, oldest first. */
export async function readSince(api: Api, room: string, threads: string[], since: number): Promise<Incoming[]> {
  const found = await list(api, 'chat', room, since);
  for (const thread of new Set([...threads, ...found.flatMap(({ thread }) => thread ?? [])])) {
    try {
      found.push(...(await list(api, 'thread', thread, since)));
    } catch (error) {
      if (!hasFault(error, 'invalid', 'gone')) throw error;
    }
  }
  return [...new Map(found.map((message) => [message.id, message])).values()].sort((a, b) => a.sentAt - b.sentAt);
}

/** What may have been missed in a room and its live threads. */
export function readHistory(api: Api, room: Room): Promise<Incoming[]> {
  const live = room.threads.filter(({ activeAt }) => activeAt > room.activeAt - THREAD_MS).map(({ id }) => id);
  return readSince(api, room.id, live, Math.max(room.cursor, Date.now() - OLDEST_MS));
}

function getMessage(api: Api, id: string): Promise<z.infer<typeof HistoryPage>> {
  const call: ApiCall = {
    method: 'GET',
    endpoint: 'im/v1/messages/:id',
    ids: [id],
    query: { ...WHOLE_CARDS, with_sender_name: 'true' },
  };
  return withRetries(() => api.call(call, HistoryPage));
}

/** A message, and after it all that it holds if it is a merged forward. Empty if the message is gone. */
export async function readWithParts(api: Api, id: string): Promise<Incoming[]> {
  try {
    return (await getMessage(api, id)).items;
  } catch (error) {
    if (!hasFault(error, 'gone', 'invalid')) throw error;
    return [];
  }
}

export const readMessage = async (api: Api, id: string): Promise<Incoming | undefined> =>
  (await readWithParts(api, id))[0];

/** False if the app may not read the message: such an app has only the recall event to go by. */
export async function wasRecalled(api: Api, id: string): Promise<boolean> {
  try {
    return (await getMessage(api, id)).items[0]?.recalled ?? false;
  } catch (error) {
    if (!hasFault(error, 'gone', 'invalid', 'scope', 'removed', 'quota')) throw error;
    return error.fault === 'gone';
  }
}
