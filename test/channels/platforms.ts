import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { FeishuChannel } from '../../src/channels/feishu/index.ts';
import { createWebChannel } from '../../src/channels/web/channel.ts';
import { startHub } from '../machines/rig.ts';
import { until } from '../support/until.ts';

function inFeishu(feishu) {
  let last = null;
  return {
    group: { chatType: 'group', mention: true },
    async say(text, { file, ...where }) {
      const content = file && { file_key: feishu.attach(file.bytes), file_name: file.name };
      last = await feishu.say({ chatType: 'p2p', ...where, ...(file ? { type: 'file', content } : { text }) });
    },
    redeliver: () => feishu.redeliver(last.event),
    recall: (message) => feishu.recall(message),
    click: async (messageId, { label }) => (await feishu.click({ messageId, label })).toast.content,
    shown: () => feishu.messages().flatMap(({ fromBot, text }) => (fromBot ? text : [])),
    fileIn: (message) => feishu.resource(feishu.message(message).content.file_key).data,
    async lose(message) {
      await feishu.recall(message);
      return message;
    },
  };
}

/**
 * Each channel, with what a person can do at its far end. To join the contract suite, add an entry with:
 *   channel                      not yet started
 *   say(text, { file })          in a direct chat; resolves once the sink has the message
 *   redeliver()                  the last message again
 *   click(message, button)       resolves to the toast's text
 *   shown(), fileIn(message)     the text of each of the bot's cards; the bytes of a file that it sent
 *   lose(message)                resolves to the id of a message that can no longer be edited
 *   group, recall(message)       where the channel has them: the options for `say` in a group; a recall
 *   close()                      where it has started something besides the channel
 */
export const PLATFORMS = {
  feishu({ store, log, feishu }) {
    const config = { appId: feishu.appId, appSecret: feishu.appSecret, baseUrl: feishu.url, monthlyCalls: 0 };
    return { ...inFeishu(feishu), channel: new FeishuChannel({ config, store, log, lang: 'en' }) };
  },

  /** A machine, a real broker, and a hub in front of Feishu. */
  async nats({ feishu, heard }) {
    const { machine, close } = await startHub(feishu);
    const people = inFeishu(feishu);
    const channel = machine('laptop');
    /** Feishu is answered once the hub has stored an event, which is before the machine has it. */
    const arriving =
      (list, act) =>
      async (...args) => {
        const before = list.length;
        await act(...args);
        await until(() => list.length > before, 'the event to reach the machine');
      };
    return {
      ...people,
      channel,
      close,
      say: arriving(heard.messages, async (text, options) => {
        await feishu.say({ chatType: 'p2p', ...options, text: '/machine laptop' });
        await people.say(text, options);
      }),
      redeliver: arriving(heard.messages, people.redeliver),
      recall: arriving(heard.recalled, people.recall),
      shown: () => people.shown().filter((text) => !text.includes('now serves this chat')),
    };
  },

  web({ store, log }) {
    const channel = createWebChannel({ store, log });
    const { history } = channel;
    let last = null;
    return {
      channel,
      async say(text, { file }) {
        const kept = file && (await history.keep(Readable.from([file.bytes])));
        last = { id: randomUUID(), text, files: file ? [{ kind: 'file', name: file.name, ...kept }] : [] };
        channel.post(last);
      },
      redeliver: () => channel.post(last),
      click: (message, { id }) => channel.click({ message, button: id }).text,
      shown: () => history.all().flatMap(({ page }) => (page ? JSON.stringify(page) : [])),
      fileIn: (message) => readFileSync(history.path(history.get(message).files[0].key)),
      lose: () => 'web_out-of-history',
    };
  },
};
