import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import WebSocket from 'ws';
import { until } from '../support/until.ts';

/** The local chat's address, token included, as the bot printed it. */
export const addressOf = (bot) => /http:\S+#token=\S+/.exec(bot.stdout)[0];

/** Talks to the bot as its page does, without a browser. */
export async function openLocalChat(address) {
  const [origin, token] = address.split('/#token=');
  const entries = new Map();
  let pageState = null;
  const socket = new WebSocket(`${origin.replace('http', 'ws')}/api/updates`, ['larkmux', token]);
  socket.on('message', (data) => {
    const update = JSON.parse(String(data));
    if (update.type === 'state') pageState = update;
    for (const entry of update.entries ?? (update.entry ? [update.entry] : [])) entries.set(entry.id, entry);
  });
  await once(socket, 'open');
  const call = (path, body = undefined) =>
    fetch(`${origin}/api/${path}`, {
      method: body ? 'POST' : 'GET',
      headers: { Authorization: `Bearer ${token}` },
      body,
    });
  return {
    token,
    call,
    entries: () => [...entries.values()],
    pageState: () => pageState,
    say: (text, more = {}) => call('messages', JSON.stringify({ id: `web_${randomUUID()}`, text, ...more })),
    card: (tone, text = '') =>
      until(
        () =>
          [...entries.values()].findLast(
            ({ page }) => page?.title.tone === tone && JSON.stringify(page).includes(text),
          ),
        `a ${tone} card with ${text}`,
      ),
    close: () => socket.terminate(),
  };
}
