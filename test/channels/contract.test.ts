import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { text } from '../../cards/card.ts';
import { channelOf, DeliveryError } from '../../src/chat/channel.ts';
import { MessageSchema } from '../../src/chat/message.ts';
import { Store } from '../../src/store/store.ts';
import { test as base, describe, expect, until } from '../support/test.ts';
import { PLATFORMS } from './platforms.ts';

const YES = { id: 'card.yes', label: 'Yes', style: 'primary' };
const page = (words, actions = []) => ({ title: { text: 'Title', tone: 'waiting' }, content: [text(words)], actions });

/** Passes a value on as a wire would, and fails if that changes it. */
function overWire(value) {
  const copy = JSON.parse(JSON.stringify(value));
  expect(copy).toEqual(value);
  return copy;
}

describe.each(Object.keys(PLATFORMS))('the %s channel', (name) => {
  const test = base.extend({
    rig: async ({ feishu }, use) => {
      const folder = mkdtempSync(join(tmpdir(), 'larkmux-channel-'));
      const heard = { messages: [], clicks: [], recalled: [] };
      const sink = {
        message: (message) => heard.messages.push(overWire(message)),
        recalled: (id) => heard.recalled.push(id),
        alert: overWire,
        click(click) {
          heard.clicks.push(overWire(click));
          return { toast: { tone: 'success', text: 'Done' }, page: page('decided') };
        },
      };
      const platform = await PLATFORMS[name]({
        store: new Store(folder),
        log: pino({ level: 'silent' }),
        feishu,
        heard,
      });
      const { channel } = platform;
      expect(channel.health().connected).toBe(false);
      channel.start(sink);
      await until(() => channel.health().connected, 'the channel to connect');
      /** Resolves to the message as the sink got it. */
      const say = async (words, options = {}) => {
        await platform.say(words, options);
        return heard.messages.at(-1);
      };
      await use({ ...platform, say, heard, folder });
      await channel.stop();
      await platform.close?.();
      rmSync(folder, { recursive: true });
    },
  });

  test('hands on what a person says, under ids that name the channel and survive a redelivery', async ({ rig }) => {
    const message = await rig.say('你好 *there*');
    expect(MessageSchema.parse(message)).toEqual(message);
    expect(message).toMatchObject({ text: '你好 *there*', addressed: true, attachments: [] });
    expect([channelOf(message.chat), channelOf(message.sender.id)]).toEqual([rig.channel.name, rig.channel.name]);
    await rig.redeliver();
    expect(rig.heard.messages).toEqual([message, message]);
    expect((await rig.say('again')).id).not.toBe(message.id);
  });

  test('knows which chats are direct, and has groups and recalls if it says so', async ({ rig }) => {
    const { channel, heard } = rig;
    const { id, chat, sender } = await rig.say('alone');
    expect([channel.isDirect(chat), channel.directChat(sender)]).toEqual([true, chat]);
    expect(channel.isDirect(`${channel.name}:unknown`)).toBe(false);
    expect(overWire(channel.abilities)).toMatchObject({ groups: Boolean(rig.group), recall: Boolean(rig.recall) });
    if (rig.group) expect(channel.isDirect((await rig.say('together', rig.group)).chat)).toBe(false);
    expect(await channel.wasRecalled(id)).toBe(false);
    await rig.recall?.(id);
    expect(await channel.wasRecalled(id)).toBe(channel.abilities.recall);
    expect(heard.recalled).toEqual(rig.recall ? [id] : []);
  });

  test('makes one message of one uuid, edits it, and says when it cannot', async ({ rig }) => {
    const { channel } = rig;
    const { id: replyTo, chat } = await rig.say('hello');
    const envelope = { chat, replyTo, uuid: 'one' };
    const message = await channel.send(envelope, page('first'));
    expect(await channel.send(envelope, page('first'))).toBe(message);
    await channel.edit(message, page('second'));
    expect(rig.shown()).toEqual([expect.stringContaining('second')]);
    expect(overWire(await channel.fetch(message)).text).toContain('second');

    const error = await channel.edit(await rig.lose(message), page('third')).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(DeliveryError);
    expect(error.remedy).toBe('send-anew');
    expect(await channel.fetch('unknown')).toBeUndefined();
  });

  test('splits a long card without losing a line, and puts its buttons last', ({ rig }) => {
    const lines = Array.from({ length: 1500 }, (_, index) => `line ${index} of a long answer;`);
    const pages = overWire(rig.channel.paginate(page(lines.join('\n'), [YES])));
    expect(JSON.stringify(pages).match(/line \d+ of a long answer;/g)).toEqual(lines);
    expect(pages.flatMap(({ actions }) => actions)).toEqual([YES]);
    expect(pages.at(-1).actions).toEqual([YES]);
  });

  test('hands on a click, and shows the reply to it', async ({ rig }) => {
    const { chat, sender } = await rig.say('hello');
    const message = await rig.channel.send({ chat, uuid: 'asks' }, page('Sure?', [YES]));
    expect(await rig.click(message, YES)).toBe('Done');
    expect(rig.heard.clicks).toEqual([{ message, room: chat, person: sender, button: YES.id }]);
    await until(() => rig.shown()[0].includes('decided'), 'the card to be replaced');
  });

  test('carries files both ways, byte for byte', async ({ rig }) => {
    const { channel, folder } = rig;
    const bytes = Buffer.from([0, 255, 10, 13, 128]);
    const { chat, attachments } = await rig.say('', { file: { name: '报表.bin', bytes } });
    expect(attachments).toMatchObject([{ kind: 'file', name: '报表.bin' }]);
    await channel.download(attachments[0], join(folder, 'received'));
    expect(readFileSync(join(folder, 'received'))).toEqual(bytes);

    writeFileSync(join(folder, 'sent'), bytes);
    const message = await channel.sendFile({ chat, uuid: 'file' }, { path: join(folder, 'sent'), name: 'a.bin' });
    expect(rig.fileIn(message)).toEqual(bytes);
  });
});
