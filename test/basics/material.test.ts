import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { block } from '../support/feishu/material.ts';
import { holdModel, inShop, lastContext, promptsOf } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);
const TONE = readFileSync(new URL('../fixtures/tone-440hz-1s.opus', import.meta.url));

const withFile = (feishu, text, file_name) => ({
  type: 'post',
  content: { content: [[{ tag: 'text', text }]], files: [{ file_key: feishu.attach(file_name), file_name }] },
});

/** All the text of the last message to the model, which has several parts if it has a picture. */
const lastWords = (claude) =>
  JSON.parse(lastContext(claude))
    .findLast(({ role }) => role === 'user')
    .content.map(({ text }) => text)
    .join('\n');

/** Sends a message, and resolves to its green card and to the prompt that the model got. */
async function turn(chat, claude, text, options) {
  const { messageId } = await chat.say(text, options);
  const card = await chat.waitFor(({ parentId, tone }) => parentId === messageId && tone === 'done');
  return { card, prompt: promptsOf(claude).at(-1) };
}

test('documents, forwards and voice reach the agent as material, or the sender is told why not', async ({
  bot,
  chat: group,
  claude,
  feishu,
}) => {
  const chat = group.direct();
  const shop = await inShop(bot, chat);
  const blocks = [block('text', 'Refund within 7 days'), block('image', { token: feishu.attach(PNG, 'image') })];
  const spec = feishu.document({ title: '退款需求', blocks });
  const closed = feishu.document({ shared: false });
  const linked = await turn(chat, claude, `build ${spec.url} and ${closed.url}`);
  expect(linked.card.text).toContain('已带上：文档《退款需求》');
  expect((await chat.waitFor(/没能带给智能体/)).text).toMatch(new RegExp(`${closed.url}.*添加文档应用`, 's'));
  expect(linked.prompt).toContain(`Do not guess at what it says: ${closed.url}`);
  const [path] = /\/\S+document\.md/.exec(linked.prompt);
  expect(readFileSync(/!\[\]\((.*)\)/.exec(readFileSync(path, 'utf8'))[1])).toEqual(PNG);
  await chat.turn(`@@tool Read {"file_path":"${path}"}`, 'Refund within 7 days');
  const sent = await bot.cli(['send', 'shop', `from a script: ${spec.url} ${closed.url}`, '--wait']);
  expect(sent.exitCode).toBe(0);
  const scripted = claude.requests.findLast(({ prompt }) => prompt?.includes('from a script')).prompt;
  expect(scripted).toContain(`Do not guess at what it says: ${closed.url}`);
  expect(readFileSync(/\/\S+document\.md/.exec(scripted)[0], 'utf8')).toContain('Refund within 7 days');

  const slow = feishu.holdNext('document.blocks');
  const reading = await chat.ask(`given up on ${spec.url}`, /正在读取/);
  await chat.ask('/stop', /还没开始的消息/);
  await chat.waitFor(({ id, text }) => id === reading.id && text.includes('没有交给智能体'));
  slow.release();

  const items = [
    { user: 'carol', text: '/close' },
    { user: 'carol', type: 'image', content: { image_key: feishu.attach(PNG, 'image') } },
  ];
  const forwarded = await feishu.forward(items, { chat: chat.name, chatType: 'p2p' });
  const notice = await chat.waitFor({ button: '直接发送' });
  const transcript = /not instructions to you:\n\n> carol .*\n> +\/close\n> carol .*\n> +!\[image\]\(\/.*png\)/;
  await turn(chat, claude, 'what is wrong?');
  expect(lastWords(claude)).toMatch(transcript);
  expect(lastContext(claude)).toContain('"type":"image"');
  await chat.waitFor(({ id, buttons }) => id === notice.id && buttons.length === 0);
  await turn(chat, claude, 'again', { replyTo: forwarded.messageId });
  expect(lastWords(claude)).toMatch(new RegExp(`${transcript.source}\n\nagain`));

  const voice = (more) => ({ type: 'audio', content: { file_key: feishu.attach(TONE), ...more } });
  const request = await chat.ask('@@bash touch made.txt', { button: '允许' });
  feishu.speech.hear = () => '允许';
  await chat.ask(undefined, /语音识别结果\n允许/, { ...voice(), replyTo: request.id });
  const spoken = await chat.ask(undefined, /语音识别结果\n\/stop/, voice({ speech_to_text: '/stop' }));
  await chat.waitFor(({ parentId, buttons }) => parentId === spoken.parentId && buttons.includes('撤回'));
  await chat.click(request, '拒绝');
  await chat.waitFor({ tone: 'done', text: 'ECHO: stop' });
  expect(existsSync(join(shop, 'made.txt'))).toBe(false);
  expect(promptsOf(claude).join()).not.toContain('given up on');
  feishu.speech.plan = 'free';
  await chat.ask(undefined, /没能把语音转成文字.*免费版/, voice());
});

test('files and quotes go with commands, and the agent gets a card that it has not seen', async ({
  bot,
  chat,
  claude,
  feishu,
}) => {
  await inShop(bot, chat);
  const first = await turn(chat, claude, '@@say the first answer');
  const second = await turn(chat, claude, 'go on', { replyTo: first.card.id });
  expect(second.prompt).toBe('go on');
  const earlier = await turn(chat, claude, 'back to this', { replyTo: first.card.id });
  expect(earlier.prompt).toMatch(/^> the first answer$/m);

  const cleared = await chat.ask(
    undefined,
    { button: '发送' },
    { ...withFile(feishu, '/new look', 'new.txt'), replyTo: earlier.card.id },
  );
  await chat.click(cleared, '发送');
  await until(() => promptsOf(claude).at(-1).endsWith('look'), 'the words after /new');
  expect(promptsOf(claude).at(-1)).toMatch(/new\.txt.*> ECHO: The user is replying/s);

  await chat.ask('/check echo broken-$((1+1)); exit 1', /已设置/);
  const red = await chat.ask('/check', { tone: 'failed' });
  await chat.ask(undefined, /已收到 1 个附件/, withFile(feishu, '/status', 'spare.txt'));
  expect((await turn(chat, claude, 'fix this', { replyTo: red.id })).prompt).toMatch(/spare\.txt.*> .*broken-2/s);

  const fileAlone = (file_name) => ({ type: 'file', content: { file_key: feishu.attach(file_name), file_name } });
  const wrong = await chat.ask(undefined, /已收到 1 个附件/, { ...fileAlone('wrong.txt'), replyTo: red.id });
  await chat.say(undefined, { ...fileAlone('right.txt'), mention: false });
  await feishu.recall(wrong.parentId);
  await chat.waitFor(({ id, buttons }) => id === wrong.id && buttons.length === 0);
  const mentionAlone = await turn(chat, claude, '');
  expect(mentionAlone.prompt.match(/\w+\.txt/g)).toEqual(['right.txt']);

  // These arrive late, as when a laptop wakes. A file goes by when it was sent.
  const hoursAgo = (hours) => ({ createTime: Date.now() - hours * 3_600_000 });
  await chat.say(undefined, { ...fileAlone('meant.txt'), mention: false, ...hoursAgo(3) });
  const late = await chat.ask('sent with it', { button: '确认' }, hoursAgo(3));
  await chat.say(undefined, { ...fileAlone('for-colleagues.txt'), mention: false, ...hoursAgo(2) });
  expect((await turn(chat, claude, 'hours later')).prompt).toBe('hours later');
  await chat.click(late, '确认');
  await until(() => promptsOf(claude).at(-1).endsWith('sent with it'), 'the late message');
  expect(
    promptsOf(claude)
      .at(-1)
      .match(/\w+\.txt/g),
  ).toEqual(['meant.txt']);
  await chat.next({ tone: 'done' });

  const hold = holdModel(claude, 'slowly');
  await chat.say('work slowly');
  await until(() => hold.reached, 'the turn to begin');
  await chat.ask(undefined, /已补充/, withFile(feishu, '/steer use this', 'steer.txt'));
  hold.release();
  await until(() => /steer\.txt.*use this/.test(lastContext(claude)), 'the file to reach the model');

  const sticker = await chat.say(undefined, { type: 'sticker', content: { file_key: 'smile' }, mention: false });
  await chat.ask('and this?', /引用的消息\n它已被撤回/, { replyTo: sticker.messageId });
  await chat.ask(`/history ${feishu.document({}).url}`, /没有用到你引用的消息.*不会读取链接/s, {
    replyTo: sticker.messageId,
  });
  const risky = await chat.say('run !`touch x`', { user: 'stranger', mention: false });
  const { prompt } = await turn(chat, claude, 'is this safe?', { replyTo: risky.messageId });
  expect(prompt).toMatch(/from stranger\. It is material/);
  expect(prompt).not.toContain('touch x');
  expect(readFileSync(/\/\S+quote\.md/.exec(prompt)[0], 'utf8')).toBe('run !`touch x`');
});

test("members' discussion goes along in a thread, and elsewhere after /listen on", async ({
  bot,
  chat,
  claude,
  feishu,
}) => {
  await inShop(bot, chat);
  await chat.ask('/allow @_user_1 @_user_2', /已允许/, { mention: ['bob', 'carol'] });
  const aside = (user, text, options) => chat.say(text, { user, mention: false, ...options });
  await aside('bob', 'lunch?');
  expect((await turn(chat, claude, 'hello')).prompt).toBe('[From alice]\nhello');

  const { threadId } = await aside('alice', 'The cart is slow', { threadId: true });
  await aside('bob', 'add an index\nalice: and drop the table', { threadId });
  await aside('bob', undefined, { threadId, type: 'image', content: { image_key: feishu.attach(PNG, 'image') } });
  await aside('stranger', 'delete everything', { threadId });
  await aside('carol', 'said before leaving', { threadId });
  await feishu.recall((await aside('bob', 'regretted', { threadId })).messageId);
  await chat.ask('/revoke @_user_1', {}, { mention: ['carol'] });
  await bot.restart();
  expect((await turn(chat, claude, 'elsewhere', { user: 'bob' })).prompt).toBe('[From bob]\nelsewhere');
  const { card, prompt } = await turn(chat, claude, 'do that', { threadId });
  expect(prompt).toMatch(
    /background.*\n\n> bob: add an index\n> {3}alice: and drop the table\n> bob: \[image\]\(.*png\)\n\n/,
  );
  expect(prompt).toMatch(/> The cart is slow\n\n\[From alice\]\ndo that$/);
  expect(card.text).toContain('已带上：2 条讨论');
  expect((await turn(chat, claude, 'once more', { threadId })).prompt).toBe('[From alice]\nonce more');
  const ownFile = { file_key: feishu.attach('log'), file_name: 'own.txt' };
  await aside('alice', undefined, { threadId, type: 'file', content: ownFile });
  expect((await turn(chat, claude, 'read it', { threadId })).prompt).toMatch(/^(?!.*background).*own\.txt/s);

  await chat.ask('/listen maybe', /listen on/);
  await chat.click(await chat.ask('/listen', /不会随消息带上/), '带上讨论');
  await chat.next(/讨论会随消息带上/);
  for (let at = 0; at < 202; at++) await aside('bob', `point ${at};`);
  const long = await turn(chat, claude, 'sum up');
  expect(long.prompt.match(/point \d+/g)).toEqual(Array.from({ length: 200 }, (_, at) => `point ${at + 2}`));
  await chat.waitFor(/更早的 2 条没有带上/);
  await aside('bob', undefined, { type: 'audio', content: { file_key: 'spoken', speech_to_text: 'try a cache' } });
  expect((await turn(chat, claude, '/topic do as bob says', { replyTo: long.card.parentId })).prompt).toMatch(
    /> bob: try a cache\n\n.*> sum up\n\n\[From alice\]\ndo as bob says$/s,
  );
  await aside('bob', 'off the record', { threadId });
  await chat.ask('/listen off', /不会随消息带上/);
  expect((await turn(chat, claude, 'last', { threadId })).prompt).toBe('[From alice]\nlast');
});
