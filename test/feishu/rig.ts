import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { FeishuChannel } from '../../src/channels/feishu/index.ts';
import { Store } from '../../src/store/store.ts';
import { test as base } from '../support/test.ts';

export const page = (content, actions = []) => ({ title: { text: 'Title', tone: 'done' }, content, actions });
export const button = (id, label = id) => ({ id, label, style: 'default' });
export const callsTo = (feishu, route) => feishu.calls.filter((call) => call.route === route);

/** The real channel against the stand-in, with all that it reports collected in `heard`. */
export const test = base.extend({
  monthlyCalls: 10_000,
  link: async ({ feishu, monthlyCalls }, use) => {
    const folder = mkdtempSync(join(tmpdir(), 'larkmux-feishu-'));
    const config = { appId: feishu.appId, appSecret: feishu.appSecret, baseUrl: feishu.url, monthlyCalls };
    const heard = { messages: [], clicks: [], recalled: [], alerts: new Map(), log: [] };
    const sink = {
      message: (message) => heard.messages.some(({ id }) => id === message.id) || heard.messages.push(message),
      click(click) {
        heard.clicks.push(click);
        return {
          toast: { tone: 'success', text: 'ok' },
          page: page([{ kind: 'text', text: 'clicked by al@example.com' }]),
        };
      },
      recalled: (id) => heard.recalled.push(id),
      alert: ({ key, text, chat }) => heard.alerts.set(key, { text: text.en, chat }),
    };
    let sent = 0;
    const link = {
      folder,
      heard,
      channel: null,
      texts: () => heard.messages.map(({ text }) => text),
      async start(overrides = {}) {
        const log = pino({ level: 'debug' }, { write: (line) => heard.log.push(line) });
        link.channel = new FeishuChannel({
          config: { ...config, ...overrides },
          store: new Store(folder),
          log,
          lang: 'en',
        });
        // It knows its scopes after one call, and the first time it also asks who it is.
        const ready = Math.max(2, link.channel.usage().calls + 1);
        link.channel.start(sink);
        if (overrides.appSecret) return;
        await feishu.connected();
        await feishu.waitFor(() => link.channel.usage().calls >= ready);
      },
      async stop() {
        await link.channel.stop();
        await feishu.waitFor(() => feishu.connections === 0);
      },
      /** Resolves to the message as Feishu has it. */
      async send(card, envelope = {}) {
        return feishu.message(
          await link.channel.send({ chat: 'feishu:oc_team', uuid: `u${sent++}`, ...envelope }, card),
        );
      },
    };
    await link.start();
    await use(link);
    await link.channel.stop();
    rmSync(folder, { recursive: true });
  },
});
