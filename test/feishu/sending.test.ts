import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { image, markdown, mention, text } from '../../cards/card.ts';
import { describe, expect } from '../support/test.ts';
import { button, callsTo, page, test } from './rig.ts';

const hello = page([markdown('**hello**')]);
const refusal = (subCode, why = '') => ({
  msg: `Failed to create card content, ext=ErrCode: ${subCode}; ErrMsg: ${why}`,
});

function stopClock() {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
}

test.for([
  [230020, 400, 'retry'],
  [230049, 400, 'retry'],
  [2200, 500, 'retry'],
  [0, 'reset', 'retry'],
  [230002, 400, 'drop-chat'],
  [232009, 400, 'drop-chat'],
])('a send that meets %s (%s) ends in %s', async ([code, status, remedy], { link, feishu }) => {
  feishu.failNext('message.create', status, code);
  await expect(link.send(hello)).rejects.toMatchObject({ remedy });
  expect(callsTo(feishu, 'message.create')).toHaveLength(1);
});

test('a card that is recalled, deleted, too old or refused is sent anew, and a locked one is retried', async ({
  link,
  feishu,
}) => {
  const edit = (id) => expect(link.channel.edit(id, hello)).rejects;
  const [recalled, card] = [await link.send(hello), await link.send(hello)];
  await feishu.recall(recalled.id);
  await edit(recalled.id).toMatchObject({ remedy: 'send-anew' });
  feishu.failNext('message.patch', 400, 230110);
  await edit(card.id).toMatchObject({ remedy: 'send-anew' });
  feishu.failNext('message.patch', 400, 230099, 1, refusal(11310, 'card action is lock'));
  await edit(card.id).toMatchObject({ remedy: 'retry' });
  feishu.failNext('message.patch', 400, 230025, 2);
  await edit(card.id).toMatchObject({ remedy: 'send-anew' });
  feishu.advance(15 * 24 * 3600_000);
  await edit(card.id).toMatchObject({ remedy: 'send-anew' });
});

test('a revoked token is refreshed once for everyone', async ({ link, feishu }) => {
  feishu.expireTokens();
  await Promise.all(['a', 'b', 'c'].map((room) => link.send(hello, { chat: `feishu:oc_${room}` })));
  expect(callsTo(feishu, 'token')).toHaveLength(2);
  feishu.failNext('message.create', 400, 99991661, 2);
  await expect(link.send(hello)).rejects.toMatchObject({ remedy: 'retry' });
});

test('wrong credentials stop the calls and are explained, without the secret', async ({ link, feishu }) => {
  await link.stop();
  await link.start({ appSecret: 'not-the-secret' });
  await feishu.waitFor(() => link.heard.alerts.size > 0);
  const tokens = callsTo(feishu, 'token').length;
  await expect(link.send(hello)).rejects.toMatchObject({ remedy: 'retry' });
  expect(callsTo(feishu, 'token')).toHaveLength(tokens);
  expect(link.channel.health()).toMatchObject({
    connected: false,
    problem: expect.stringContaining('FEISHU_APP_SECRET'),
  });
  expect(link.heard.log.join()).not.toContain('not-the-secret');
});

test('a missing scope is named until a call works again', async ({ link, feishu }) => {
  feishu.failNext('message.create', 400, 99991672, 1, {
    msg: 'One of these scopes is required: [im:message:send, im:message]',
  });
  await expect(link.send(hello)).rejects.toThrow('scope im:message:send.');
  feishu.failNext('message.create', 400, 230027);
  await expect(link.send(hello)).rejects.toMatchObject({ remedy: 'retry' });
  expect(link.channel.health().problem).toContain('im:message:send_as_bot');
  expect(link.heard.alerts.size).toBe(2);
  await link.send(hello);
  expect(link.channel.health().problem).toBeUndefined();
});

test.for([99991400, 99991403])('after %s, no call is made until the wait is over', async (code, { link, feishu }) => {
  stopClock();
  feishu.failNext('message.create', 429, code);
  await expect(link.send(hello)).rejects.toMatchObject({ remedy: 'retry', waitMs: code === 99991400 ? 1000 : 60_000 });
  await expect(link.send(hello, { chat: 'feishu:oc_other' })).rejects.toMatchObject({ remedy: 'retry' });
  expect(callsTo(feishu, 'message.create')).toHaveLength(1);
  expect([...link.heard.alerts.values()].map(({ chat }) => chat)).toEqual(code === 99991403 ? ['web:local'] : []);
});

test('bursts stay within the limits of a room, a message and the app', async ({ link, feishu }) => {
  const { id } = await link.send(hello);
  await Promise.all([
    ...Array.from({ length: 8 }, () => link.send(hello)),
    ...Array.from({ length: 8 }, () => link.channel.edit(id, hello)),
    ...Array.from({ length: 60 }, (_, room) => link.send(hello, { chat: `feishu:oc_${room}` })),
  ]);
  expect(feishu.rejected).toEqual([]);
  expect(feishu.messages()).toHaveLength(69);
});

test('a refused card becomes a simpler card, then text, then a file, and keeps its buttons', async ({
  link,
  feishu,
}) => {
  const card = page([mention([{ id: 'ou_alice' }]), markdown('**b** <at user_id="all">')], [button('allow')]);
  feishu.failNext('message.create', 400, 230099, 1, refusal(200621));
  const simpler = await link.send(card);
  expect(simpler).toMatchObject({ type: 'interactive', buttons: ['allow'], pings: ['ou_alice'] });
  expect(JSON.stringify(simpler.content)).toContain('"plain_text","content":"**b**');
  feishu.failNext('message.create', 400, 230099, 1, refusal(100290));
  expect(await link.send(card)).toMatchObject({ buttons: ['allow'], pings: [] });

  feishu.failNext('message.create', 400, 230025, 2);
  expect((await link.send(card, { chat: 'feishu:oc_b' })).buttons).toEqual(['allow']);
  expect(feishu.messages('b')[0]).toMatchObject({ type: 'text', pings: [], text: expect.stringContaining('**b**') });

  feishu.failNext('message.create', 400, 230025, 3);
  const file = await link.send(hello, { chat: 'feishu:oc_c' });
  expect(String(feishu.resource(file.content.file_key).data)).toBe('Title\n\n**hello**');
});

test('an answer to a recalled message goes to the chat, and a lost response makes no second message', async ({
  link,
  feishu,
}) => {
  const { messageId: replyTo } = await feishu.say({ chat: 'team', text: 'oops' });
  await feishu.recall(replyTo);
  feishu.failNext('message.create', 'reset', 0, 1, { applied: true });
  await expect(link.send(hello, { replyTo, uuid: 'same' })).rejects.toMatchObject({ remedy: 'retry' });
  await link.send(hello, { replyTo, uuid: 'same' });
  expect(feishu.messages('team').filter(({ fromBot }) => fromBot)).toHaveLength(1);
  expect(link.heard.recalled).toEqual([replyTo]);
});

test('a message whose response was lost is not repeated hours later, and one that never arrived is sent', async ({
  link,
  feishu,
}) => {
  stopClock();
  const path = join(link.folder, 'report.txt');
  writeFileSync(path, 'figures');
  const inThread = await feishu.say({ text: 'aside', threadId: true });
  const inGroup = await feishu.say({ text: 'question' });
  const chat = 'feishu:oc_team';
  const sends = [
    (card) => link.channel.send({ chat, uuid: 'thread', replyTo: inThread.messageId }, card),
    (card) => link.channel.send({ chat, uuid: 'reply', replyTo: inGroup.messageId }, card),
    () => link.channel.sendFile({ chat, uuid: 'file' }, { path, name: 'report.txt' }),
    // It reads like the confirmed one just before it, and Feishu does not take it.
    () => link.channel.send({ chat, uuid: 'twin' }, hello),
  ];
  const fromBot = () => feishu.messages('team').flatMap(({ id, fromBot }) => (fromBot ? [id] : []));
  vi.advanceTimersByTime(1000);
  await link.send(hello);
  vi.advanceTimersByTime(1000);
  feishu.failNext(/message\.(create|reply)/, 'reset', 0, 3, { applied: true });
  feishu.failNext('message.create', 'reset', 0);
  for (const send of sends) await expect(send(page([text('working')]))).rejects.toMatchObject({ remedy: 'retry' });
  const taken = fromBot().slice(1);

  await link.stop();
  vi.advanceTimersByTime(2 * 3600_000);
  await link.start();
  const ids = [];
  for (const send of sends) ids.push(await send(page([text('done')])));
  expect(ids).toEqual([...taken, expect.any(String)]);
  expect(fromBot().slice(1)).toEqual(ids);
  const mayRepeat = (id) => /可能已经发过|may have had this/.test(JSON.stringify(feishu.message(id).content));
  expect(ids.filter(mayRepeat)).toEqual([]);

  // Where history cannot be read, the card is sent again and says so.
  await feishu.say({ chat: 'other', text: 'hello' });
  const unsure = () => link.channel.send({ chat: 'feishu:oc_other', uuid: 'unsure' }, page([text('unsure')]));
  feishu.failNext('message.create', 'reset', 0, 1, { applied: true });
  await expect(unsure()).rejects.toMatchObject({ remedy: 'retry' });
  await link.stop();
  vi.advanceTimersByTime(2 * 3600_000);
  feishu.failNext('message.list', 400, 230027, 100);
  await link.start();
  expect(mayRepeat(await unsure())).toBe(true);
});

test('an image is uploaded once, a bad one is described, and files go both ways', async ({ link, feishu }) => {
  const [good, bad, empty] = ['a.png', 'b.png', 'c.txt'].map((name) => join(link.folder, name));
  writeFileSync(good, Buffer.from('89504e470d0a1a0a', 'hex'));
  writeFileSync(bad, 'not a picture');
  writeFileSync(empty, '');
  const card = page([image(good, 'chart'), image(bad, 'broken')]);
  const sent = await link.send(card);
  await link.channel.edit(sent.id, card);
  expect(sent.content.body.elements.map(({ tag }) => tag)).toEqual(['img', 'div']);
  expect(callsTo(feishu, 'image.upload')).toHaveLength(2);

  const send = (path) =>
    link.channel.sendFile({ chat: 'feishu:oc_team', uuid: path.slice(-9) }, { path, name: '报告.txt' });
  expect(feishu.resource(feishu.message(await send(bad)).content.file_key)).toMatchObject({ name: '报告.txt' });
  await expect(send(empty)).rejects.toMatchObject({ remedy: 'give-up', message: expect.stringContaining('empty') });

  await feishu.say({ type: 'file', content: { file_key: feishu.attach('{"code":1}'), file_name: 'x.json' } });
  const [attachment] = link.heard.messages[0].attachments;
  feishu.failNext('resource.get', 503, 2200);
  await link.channel.download(attachment, empty);
  expect(readFileSync(empty, 'utf8')).toBe('{"code":1}');
  await expect(link.channel.download({ ...attachment, key: 'other' }, empty)).rejects.toThrow('234003');
});

describe('with a content audit', () => {
  test.override({ feishuOptions: { dlp: /\w@\w+\.\w|1[3-9]\d{9}/ } });

  test('addresses and phone numbers are masked, and the card says so', async ({ link, feishu }) => {
    const sent = await link.send(page([text('Ask bob@example.com or 13812345678 about 2026-01-02.')]));
    expect(sent.text).toMatch(/Ask b•••＠e•••\.com or 138•••78 about 2026-01-02\.\n.*masked/);
    await link.channel.edit(sent.id, page([markdown('eve@example.org')], [button('ok')]));
    expect(sent.text).toContain('e•••＠e•••.org');
    await link.stop();
    await link.start();
    await feishu.click({ messageId: sent.id, label: 'ok' });
    expect(sent.text).toContain('clicked by a•••＠e•••.com');
  });
});

describe('with a small quota', () => {
  test.override({ monthlyCalls: 5 });

  test('calls are counted across restarts, and owners are told at 80%', async ({ link, feishu }) => {
    await link.send(hello);
    expect(link.heard.alerts.size).toBe(0);
    await link.stop();
    await link.start();
    await feishu.waitFor(() => link.heard.alerts.size > 0);
    expect(link.channel.usage()).toEqual({ calls: 4, limit: 5 });
    expect([...link.heard.alerts.values()]).toEqual([{ text: expect.stringContaining('4 of'), chat: undefined }]);
  });
});
