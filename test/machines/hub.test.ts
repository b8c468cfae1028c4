import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { Objm } from '@nats-io/obj';
import { connect } from '@nats-io/transport-node';
import { image, text } from '../../cards/card.ts';
import { probeBroker } from '../../src/channels/nats/connection.ts';
import { createChat } from '../support/chat.ts';
import { idleMachine, startOpenBroker } from '../support/machines.ts';
import { startRelay } from '../support/relay.ts';
import { test as base, expect, until } from '../support/test.ts';
import { startHub } from './rig.ts';

const YES = { id: 'card.yes', label: 'Yes', style: 'primary' };
const page = (words, actions = []) => ({ title: { text: 'Title', tone: 'waiting' }, content: [text(words)], actions });

const test = base.extend({
  rig: async ({ feishu }, use) => {
    const rig = await startHub(feishu);
    const relays = [];

    /** A machine that only records what reaches it, behind a network of its own. */
    async function start(name, { owner, ...options } = {}) {
      const relay = await startRelay(rig.broker.port);
      relays.push(relay);
      const local = idleMachine(owner);
      const channel = rig.machine(name, { local, port: relay.port, ...options });
      const [messages, clicks, recalls] = [[], [], []];
      channel.start({
        message: (message) => messages.some(({ id }) => id === message.id) || messages.push(message),
        recalled: (id) => recalls.push(id),
        click(click) {
          clicks.push(click);
          return { toast: { tone: 'success', text: 'Done' }, page: page('decided') };
        },
      });
      return {
        channel,
        relay,
        local,
        clicks,
        recalls,
        messages,
        texts: () => messages.map((message) => message.text),
        hears: (words) => until(() => messages.find((message) => message.text === words), `${name} to hear ${words}`),
        connected: () => until(() => channel.health().connected, `${name} to connect`),
      };
    }
    async function join(name, options) {
      const machine = await start(name, options);
      await machine.connected();
      return machine;
    }
    await use({ ...rig, start, join, team: createChat(feishu) });
    await rig.close();
    for (const relay of relays) relay.close();
  },
});

test('a machine reads and writes only what was passed to it', async ({ rig, feishu }) => {
  const { team, folder } = rig;
  const [laptop, gpu] = await Promise.all([rig.join('laptop'), rig.join('gpu')]);
  const lab = team.other('lab');
  await team.ask('/machine laptop', 'laptop now serves');
  await lab.ask('/machine gpu', 'gpu now serves');
  const file = { type: 'file', content: { file_key: feishu.attach(Buffer.from('plans')), file_name: 'plans.txt' } };
  await team.say(undefined, { ...file, mention: false });
  await Promise.all([team.say('for the laptop'), lab.say('for the gpu')]);
  const [theirs, own] = [await laptop.hears('for the laptop'), await gpu.hears('for the gpu')];
  const [attachment] = laptop.messages[0].attachments;
  const theirCard = await laptop.channel.send({ chat: theirs.chat, uuid: 'same' }, page('private', [YES]));
  expect(gpu.texts()).toEqual(['for the gpu']);

  const { channel } = gpu;
  const remedyOf = (work) => work.catch((error) => error.remedy);
  for (const chat of [
    theirs.chat,
    `${theirs.chat}/${theirs.id}`,
    `${theirs.chat}/${own.id}`,
    'feishu:ou_bob',
    'web:local',
  ]) {
    expect(await remedyOf(channel.send({ chat, uuid: chat }, page('stray'))), chat).toBe('give-up');
  }
  expect(await remedyOf(channel.edit(theirCard, page('stray')))).toBe('send-anew');
  expect([await channel.fetch(theirs.id), await channel.fetch(theirCard)]).toEqual([undefined, undefined]);
  for (const wanted of [
    attachment,
    { ...attachment, message: own.id },
    { kind: 'document', message: own.id, key: 'x' },
  ]) {
    expect((await channel.download(wanted, join(folder, 'taken'))).refused.en).toContain('not sent to this machine');
  }
  expect(readdirSync(folder)).not.toContain('taken');

  // The same uuid, the same button and a reply to the other chat's message all stay in its own chat.
  const card = await channel.send({ chat: own.chat, uuid: 'same', replyTo: theirs.id }, page('mine', [YES]));
  expect(feishu.message(card)).toMatchObject({ chat: lab.id, title: 'Title · gpu' });
  await lab.click(feishu.message(card), 'Yes');
  expect([laptop.clicks.length, gpu.clicks.length]).toEqual([0, 1]);
  expect(team.messages(/stray|mine/)).toEqual([]);

  // What it was passed, it may use: the sender's direct chat, and a quoted message with its file.
  await laptop.channel.send({ chat: laptop.channel.directChat(theirs.sender), uuid: 'link' }, page('for you alone'));
  const earlier = await lab.say(undefined, { ...file, deliver: false });
  await lab.say('see above', { replyTo: earlier.messageId });
  const quoted = await channel.fetch((await gpu.hears('see above')).parent);
  expect(await channel.download(quoted.attachments[0], join(folder, 'quoted'))).toEqual({});
  expect(readFileSync(join(folder, 'quoted'), 'utf8')).toBe('plans');
});

test('files and pictures cross through the object store, and are removed from it', async ({ rig, feishu }) => {
  const { team, folder, broker } = rig;
  const { channel, hears } = await rig.join('laptop');
  await team.say('/machine laptop');
  await team.say('hello');
  const { chat } = await hears('hello');
  // Three times what the broker takes in one message.
  const bytes = Buffer.alloc(3_000_000, 'larkmux');
  const path = join(folder, 'large');
  writeFileSync(path, bytes);

  const sent = await channel.sendFile({ chat, uuid: 'file' }, { path, name: 'large.bin' });
  expect(feishu.resource(feishu.message(sent).content.file_key).data.equals(bytes)).toBe(true);
  writeFileSync(path, Buffer.from('89504e470d0a1a0a', 'hex'));
  const pictures = { ...page(''), content: [image(path, 'the page'), image(join(folder, 'gone'), 'a lost picture')] };
  const card = await channel.send({ chat, uuid: 'picture' }, pictures);
  await channel.edit(card, { ...pictures, actions: [YES] });
  expect(JSON.stringify(feishu.message(card).content)).toMatch(/img_key.*a lost picture/);
  expect(feishu.calls.filter((call) => call.path.endsWith('/images'))).toHaveLength(1);

  const connection = await connect({ servers: broker.url });
  expect(await (await new Objm(connection).open('larkmux-laptop')).list()).toEqual([]);
  const streams = await (await jetstreamManager(connection)).streams.list().next();
  expect(streams.map(({ state }) => state.bytes < 2000)).toEqual([true, true]);
  await connection.close();
});

test('messages follow their chat, their topic and the card that they answer, and never run twice', async ({
  rig,
  feishu,
}) => {
  const { team } = rig;
  const [laptop, gpu] = await Promise.all([rig.join('laptop'), rig.join('gpu')]);
  await team.say('/machine ＬＡＰＴＯＰ。');
  const first = await team.say('first');
  const { chat, id } = await laptop.hears('first');
  const card = await laptop.channel.send({ chat, uuid: 'asks' }, page('Which?', [YES]));
  const topic = laptop.channel.openTopic({ id, chat }, 'first');
  await laptop.channel.send({ chat: topic, uuid: 'opens', replyTo: id }, page('in the topic'));

  const moved = await team.ask('/machine gpu', /gpu now serves.*running on laptop/s);
  await feishu.redeliver(first.event, { newEventId: true });
  await team.say('an answer', { replyTo: card, mention: false });
  await team.say('in the thread', { replyTo: id, mention: false });
  await team.say('second', { replyTo: moved.id, mention: false });
  await feishu.recall(first.messageId);
  expect((await team.click(feishu.message(card), 'Yes')).toast.content).toBe('Done');
  expect((await gpu.hears('second')).addressed).toBe(true);
  await until(() => laptop.recalls.includes(id), 'the recall');
  expect([laptop.texts(), gpu.texts()]).toEqual([['first', 'an answer', 'in the thread'], ['second']]);
  expect(laptop.messages[2].chat).toBe(topic);

  // In a topic group, the next topic starts where its starter last chose, and the old one stays.
  feishu.chat('forum', { topic: true });
  const forum = team.other('forum');
  const { threadId } = await forum.say('/machine laptop', { threadId: true });
  await forum.say('inherits', { threadId: true });
  await forum.say('/machine gpu', { threadId: true });
  await forum.say('stays', { threadId });
  await forum.say('follows', { threadId: true });
  await Promise.all([laptop.hears('inherits'), laptop.hears('stays'), gpu.hears('follows')]);

  // A file that comes with the move waits on the new machine.
  const files = [{ file_key: feishu.attach('notes'), file_name: 'notes.txt' }];
  await team.say(undefined, {
    type: 'post',
    content: { content: [[{ tag: 'text', text: '/machine laptop' }]], files },
  });
  await team.say('after the file');
  await laptop.hears('after the file');
  expect(laptop.messages.at(-2)).toMatchObject({ text: '', addressed: true, attachments: [{ name: 'notes.txt' }] });
});

test("each machine's own people decide who can move to it", async ({ rig }) => {
  const { team } = rig;
  const [desk] = await Promise.all([rig.join('desk', { owner: 'bob' }), rig.join('laptop')]);
  await team.ask('/machine desk', /You may not use desk yet/);
  await team.ask('/machine lapotp', /no machine called lapotp.*hub, desk, laptop/);
  await team.ask('/machine desk', /only those who may use it can move/, { user: 'bob' });
  expect((await team.ask('/machine', /not allowed yet/, { user: 'mallory' })).text).not.toMatch(/desk|laptop/);

  const bob = team.direct('bob');
  expect((await bob.ask('/machine', /desk/)).text).not.toContain('laptop');
  await bob.ask('/machine hub', /You may not use hub yet/);
  await bob.ask('/machine desk', 'desk now serves');
  await bob.say('mine');
  await desk.hears('mine');
  expect(desk.texts()).toEqual(['mine']);
});

test('a click is answered in time whatever the network does, and a late one does nothing', async ({ rig, feishu }) => {
  const { team } = rig;
  const laptop = await rig.join('laptop');
  await team.say('/machine laptop');
  await team.say('hello');
  const { chat } = await laptop.hears('hello');
  const card = feishu.message(await laptop.channel.send({ chat, uuid: 'asks' }, page('Sure?', [YES])));
  const unanswered = { type: 'error', content: expect.stringContaining('did not answer in time') };

  laptop.relay.stall();
  expect((await team.click(card, 'Yes')).toast).toEqual(unanswered);
  await team.say('behind the click');
  laptop.relay.restore();
  await laptop.hears('behind the click');
  expect(laptop.clicks).toEqual([]);

  // It takes effect, and the answer is lost: the machine has to show the outcome by an edit.
  laptop.relay.stall({ fromTarget: false });
  const clicking = team.click(card, 'Yes');
  await until(() => laptop.clicks.length === 1, 'the click');
  laptop.relay.cut();
  expect((await clicking).toast).toEqual(unanswered);
  expect(laptop.local.redrawn).toEqual([card.id]);
  expect((await team.click(card, 'Yes')).toast.content).toContain('offline, so this click did nothing');
  expect(card.buttons).toEqual(['Yes']);
});

test('what a broken connection had on its way arrives once, and in order', async ({ rig, feishu }) => {
  const { team } = rig;
  const laptop = await rig.join('laptop');
  await team.say('/machine laptop');
  await team.say('zero');
  const { chat } = await laptop.hears('zero');
  const held = feishu.holdNext('message.create');
  const sending = laptop.channel.send({ chat, uuid: 'once' }, page('only once'));
  await held.reached;

  laptop.relay.stall();
  for (const words of ['one', 'two']) await team.say(words);
  laptop.relay.cut();
  await team.say('three');
  laptop.relay.restore();
  await laptop.hears('three');
  held.release();
  expect([await sending]).toEqual(team.messages('only once').map(({ id }) => id));
  expect(laptop.texts()).toEqual(['zero', 'one', 'two', 'three']);
});

test('a machine of another version, or with a name that is in use, is refused and told why', async ({ rig }) => {
  const { team } = rig;
  await rig.join('laptop');
  const refused = [
    [await rig.start('old', { version: '0.0.9' }), /old runs larkmux 0\.0\.9.*Update larkmux on old/],
    [await rig.start('new', { version: '10.0.0' }), /Update larkmux on hub/],
    [await rig.start('laptop', { home: 'second-laptop' }), /Another computer is online as laptop/],
    [await rig.start('hub'), /Another computer is online as hub/],
  ];
  for (const [{ channel }, reason] of refused) {
    await expect.poll(() => channel.health()).toEqual({ connected: false, problem: expect.stringMatching(reason) });
  }
  await team.ask('/machine', /Update larkmux on hub.*Update larkmux on old/s);
  await team.say('/machine old');
  await team.ask('waits', /old is offline.*Update larkmux on old/s);
  await refused[0][0].channel.stop();
  expect(refused[0][0].messages).toEqual([]);
  await (await rig.join('old')).hears('waits');
});

test('a broker that other computers can use without a password is refused', async ({ onTestFinished }) => {
  // It listens on loopback only, and reports another address, as one that listens everywhere does.
  const elsewhere = ['--client_advertise', 'broker.test'];
  const [open, closed] = await Promise.all(
    [[], ['--user', 'u', '--pass', 'p']].map((more) => startOpenBroker([...elsewhere, ...more])),
  );
  onTestFinished(() => Promise.all([open.close(), closed.close()]));
  const probe = ({ port }, login) => probeBroker({ host: '127.0.0.1', port, tls: false, ...login }, '/nowhere');
  expect(await probe(open)).toEqual({ connected: false, problem: expect.stringContaining('does not use it') });
  expect(await probe(closed, { user: 'u', password: 'p' })).toEqual({ connected: true });
});

test('a chat is told once that its machine is away, if it has work there or speaks to it', async ({ rig }) => {
  const laptop = await rig.join('laptop');
  const chats = ['busy', 'finished', 'speaks'].map((name) => rig.team.other(name));
  const [busy, finished, speaks] = chats;
  const working = { ...page('at work'), title: { text: 'Working', tone: 'working' } };
  for (const chat of chats) {
    await chat.say('/machine laptop');
    await chat.say(chat.name);
    const { chat: id } = await laptop.hears(chat.name);
    const card = await laptop.channel.send({ chat: id, uuid: id }, working);
    if (chat !== busy) await laptop.channel.edit(card, page('ended'));
  }

  laptop.relay.stall();
  await finished.say('among ourselves', { mention: false });
  await finished.say('a stranger', { user: 'mallory' });
  const createTime = Date.now();
  for (const words of ['one', 'two']) await speaks.say(words, { createTime });
  rig.skip(60_000);
  await Promise.all([
    busy.waitFor(/laptop is offline.*work in progress/s),
    speaks.waitFor(/laptop is offline.*is kept/s),
  ]);
  // Cards keep their order, so any further notice would come before this list.
  await Promise.all(chats.map((chat) => chat.ask('/machine', /laptop · serves this chat.*offline, last seen/s)));
  expect(chats.map((chat) => chat.messages(/laptop is offline/).length)).toEqual([1, 0, 1]);
  laptop.relay.restore();
  await laptop.hears('two');
});

test('someone whom only their own machine has named gets no button that the hub would refuse', async ({ rig }) => {
  const laptop = await rig.join('laptop', { owner: 'bob' });
  const bob = rig.team.direct('bob');
  await bob.ask('/machine laptop', /laptop now serves/);
  laptop.relay.stall();
  await bob.say('hello');
  rig.skip(60_000);
  const notice = await bob.waitFor(/laptop is offline/);
  expect(notice).toMatchObject({ buttons: [], text: expect.stringContaining('Send /machine') });
  laptop.relay.restore();
});
