import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { script, tasksOf, turn } from '../runs/support.ts';
import { holdModel, inShop, promptsOf } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';

const bob = { user: 'bob' };
const hourAgo = () => ({ createTime: Date.now() - 3600_000 });
const allowBob = (chat) => chat.ask('/allow ou_bob', 'ou_bob');

/** The three ways to take back what bob has sent. Each resolves once the bot has acted on it. */
const waysOf = (chat, feishu) => ({
  stop: () => chat.ask('/stop', '还没开始的消息'),
  async recall(...sent) {
    for (const { messageId } of sent.toReversed()) await feishu.recall(messageId);
  },
  async revoke() {
    await chat.ask('/revoke ou_bob', '还没开始的消息');
    // Being let in again brings nothing back.
    await allowBob(chat);
  },
});

/** Sends text with a picture, in one message. */
const sayWithPicture = (chat, feishu, text, options = {}) => {
  const picture = { tag: 'img', image_key: feishu.attach(Buffer.from(text), 'image') };
  return chat.say(undefined, { type: 'post', content: { content: [[{ tag: 'text', text }, picture]] }, ...options });
};

/** Messages run in order, so once a new one has been answered, any that was going to run has. */
async function expectOnly(chat, claude, earlier = []) {
  await chat.turn('@@say the-end', 'the-end');
  expect(promptsOf(claude).map((text) => text.replace(/^\[From \w+\]/, '').trim())).toEqual([
    ...earlier,
    '@@say the-end',
  ]);
}

test('a message that is fetching its file or its quote is taken back, with the messages and clicks behind it', async ({
  bot,
  chat,
  claude,
  feishu,
}) => {
  await inShop(bot, chat);
  await allowBob(chat);
  const remark = await chat.say('a remark', { mention: false });
  const stages = {
    'resource.get': () => sayWithPicture(chat, feishu, 'with a file', bob),
    'message.get': () => chat.say('with a quote', { ...bob, replyTo: remark.messageId }),
  };
  for (const takeBack of Object.values(waysOf(chat, feishu))) {
    for (const [route, send] of Object.entries(stages)) {
      const typo = await chat.say('/nonesuch', bob);
      const offer = await chat.waitFor(({ parentId }) => parentId === typo.messageId);
      const fetching = feishu.holdNext(route);
      const slow = await send();
      await fetching.reached;
      const behind = await chat.say('behind it', bob);
      expect(await chat.click(offer, '当作文字', bob)).toMatchObject({ toast: { type: 'success' } });
      await takeBack(slow, typo, behind);
      // The chat does not wait for the download that nobody wants.
      await chat.ask('/queue', '没有排队的消息');
      fetching.release();
    }
  }
  await expectOnly(chat, claude);
});

test('a click that is dropped with its person leaves the button for the others', async ({ bot, chat, feishu }) => {
  await inShop(bot, chat);
  await allowBob(chat);
  const offer = await chat.ask('/nonesuch', { button: '当作文字' });
  const fetching = feishu.holdNext('resource.get');
  await sayWithPicture(chat, feishu, 'slow', bob);
  await fetching.reached;
  await chat.click(offer, '当作文字', bob);
  await chat.ask('/revoke ou_bob', '已撤回 2 条');
  fetching.release();
  await chat.press('当作文字');
  await chat.next({ tone: 'done', text: /ECHO.*nonesuch/ });
});

test('/stop drops what waits behind a slow command, says what, and keeps what is sent after it', async ({
  bot,
  chat,
  claude,
}) => {
  await inShop(bot, chat);
  const remote = createServer().listen(0, '127.0.0.1');
  await once(remote, 'listening');
  const connected = once(remote, 'connection');
  await chat.ask(`/project git://127.0.0.1:${remote.address().port}/slow.git`, { tone: 'working' });
  const [clone] = await connected;
  await chat.say('before the stop');
  await chat.say('talk among people', { mention: false });
  await chat.say('/stop');
  await chat.say('@@say after');
  expect((await chat.waitFor('已撤回 1 条')).text).toContain('before the stop');
  clone.destroy();
  remote.close();
  await expectOnly(chat, claude, ['@@say after']);
});

test('held messages are taken back while they wait for a project, and while they are being released', async ({
  bot,
  chat: team,
  claude,
  feishu,
}) => {
  await bot.project('shop');
  await allowBob(team);
  for (const name of ['stop', 'recall', 'revoke']) {
    const chat = team.other(name);
    const takeBack = waysOf(chat, feishu)[name];
    const held = await chat.say('held', bob);
    await chat.next({ button: 'shop' });
    await takeBack(held);

    const first = await sayWithPicture(chat, feishu, 'being released', bob);
    const second = await chat.say('next to be released', bob);
    const fetching = feishu.holdNext('resource.get');
    await chat.say('/project shop');
    await fetching.reached;
    await takeBack(first, second);
    fetching.release();
    await chat.ask('/stop', '现在没有任务在执行');
  }
  expect(promptsOf(claude)).toEqual([]);
});

test('a card that awaits 确认 loses its buttons when its message is taken back', async ({
  bot,
  chat,
  claude,
  feishu,
}) => {
  await inShop(bot, chat);
  await allowBob(chat);
  for (const takeBack of Object.values(waysOf(chat, feishu))) {
    const sent = [await chat.say('old', { ...bob, ...hourAgo() }), await chat.say('/code 从头开始做 CSV 导出', bob)];
    const cards = [];
    for (const { messageId } of sent) {
      cards.push(await chat.waitFor(({ parentId, buttons }) => parentId === messageId && buttons.includes('确认')));
    }
    await takeBack(...sent);
    for (const card of cards) {
      await chat.waitFor(({ id, text, buttons }) => id === card.id && text.includes('不会执行') && !buttons.length);
      // A phone may still show the card as it was.
      expect(await chat.click(card, '确认', { version: 0 })).toMatchObject({ toast: { type: 'warning' } });
    }
  }
  await expectOnly(chat, claude);
});

test('a turn that waits for folder trust or in the queue is taken back, and a running one is left', async ({
  bot,
  chat,
  claude,
  feishu,
}) => {
  const shop = await inShop(bot, chat, { trusted: false, files: { 'a.txt': 'one' } });
  await allowBob(chat);
  await chat.waitFor({ button: '信任' });
  const { recall, revoke } = waysOf(chat, feishu);
  for (const takeBack of [recall, revoke, () => chat.ask('/stop', '已发出停止指令')]) {
    const sent = await chat.say('awaits trust', bob);
    const card = await chat.waitFor(({ parentId, buttons }) => parentId === sent.messageId && buttons.includes('停止'));
    await takeBack(sent);
    await chat.waitFor(({ id, buttons }) => id === card.id && !buttons.includes('停止'));
  }

  const model = holdModel(claude, 'running');
  const running = await chat.say('@@say running', bob);
  await chat.press('信任');
  await until(() => model.reached, 'the turn to run');
  await chat.ask('queued', '排队中', bob);
  await chat.ask('@@say mine', '排队中');
  await recall(running);
  await revoke();
  model.release();
  await chat.waitFor({ tone: 'done', text: 'running' });
  await expectOnly(chat, claude, ['@@say running', '@@say mine']);

  // Nor may a job that they left behind set the agent to work.
  await allowBob(chat);
  await chat.ask('/mode bypass', '模式已设为');
  const job = { command: 'until [ -e go ]; do sleep 0.1; done', run_in_background: true };
  await chat.ask(`@@tool Bash ${JSON.stringify(job)} ;; @@say left`, { tone: 'done', text: '仍在后台运行' }, bob);
  await chat.ask('/revoke ou_bob', '已取消权限');
  writeFileSync(join(shop, 'go'), '');
  await chat.next(/ou_bob.*已没有权限/s);
});

test('a run that has not begun is cancelled, and one that has begins no further step', async ({
  bot,
  chat,
  claude,
  feishu,
}) => {
  const shop = await inShop(bot, chat, { files: { '.claude/commands/gsd/progress.md': 'Report progress' } });
  await allowBob(chat);
  await chat.ask('/check touch checked', 'touch checked');
  const task = tasksOf(bot, chat);
  const { recall, revoke } = waysOf(chat, feishu);

  // The run's first step waits in the session's queue, and the check waits for that run.
  const busy = holdModel(claude, 'busy');
  await chat.say('@@say busy');
  await until(() => busy.reached, 'the turn to run');
  for (const takeBack of [recall, revoke]) {
    const sent = [await chat.say('/gsd:progress\n/gsd:progress', bob), await chat.say('/check', bob)];
    await until(async () => (await task('dispatch')).runs.length === 2, 'both runs');
    await takeBack(...sent);
    await until(async () => (await task('dispatch')).runs.length === 0, 'both runs to end');
  }
  expect(existsSync(join(shop, 'checked'))).toBe(false);

  const step = holdModel(claude, '');
  const begun = await chat.say('/gsd:progress\n/gsd:progress', bob);
  busy.release();
  await until(() => step.reached, 'the first step');
  await recall(begun);
  step.release();
  await until(async () => (await task('status')).status === 'paused', 'the run to pause');
  expect(promptsOf(claude)).toHaveLength(2);
});

test('nothing that waited starts after a restart that drops its owner or its chat', async ({
  stoppedBot: bot,
  chat,
  claude,
  feishu,
}) => {
  await bot.start({ LARKMUX_OWNERS: 'ou_bob,ou_alice' });
  const [dropped, empty] = [chat.other('dropped'), chat.other('empty')];
  await inShop(bot, chat);
  await dropped.ask('/project shop', 'shop');
  await empty.ask('held', { button: 'shop' }, bob);
  const planned = await tasksOf(bot, chat).plan('Ship it', script('touch shipped'), turn('a step'));
  const model = holdModel(claude, 'running');
  await chat.say('@@say running');
  await until(() => model.reached, 'the turn to run');
  await chat.ask('queued', '排队中', bob);
  const fetching = feishu.holdNext('resource.get');
  await sayWithPicture(dropped, feishu, 'in the inbox');
  await fetching.reached;

  await bot.kill();
  fetching.release();
  model.release();
  await bot.start({ LARKMUX_OWNERS: 'ou_alice', LARKMUX_ALLOWED_CHATS: 'oc_team,oc_empty' });
  await allowBob(chat);
  await empty.ask('/project shop', 'shop');
  await empty.ask('/stop', '现在没有任务在执行');
  await expectOnly(chat, claude, ['@@say running']);
  expect(feishu.calls.filter(({ route }) => route === 'resource.get')).toHaveLength(1);
  expect(await tasksOf(bot, chat)('status', '--run', planned.id)).toMatchObject({ status: 'cancelled' });
});

test('a message sent and recalled while the bot is down does not run, whichever event comes first', async ({
  bot,
  chat,
  claude,
  feishu,
}) => {
  await inShop(bot, chat);
  await bot.stop();
  // The bot has never heard from the last chat, so it does not read that one's history.
  const missed = [];
  for (const room of [chat, chat, chat.other('new')]) {
    missed.push(await room.say('recalled', { deliver: false }));
    await feishu.recall(missed.at(-1).messageId, { deliver: false });
  }
  await chat.say('@@say kept', { deliver: false });
  await bot.start();
  await feishu.recall(missed[0].messageId);
  for (const { event } of missed) await feishu.redeliver(event);
  await chat.other('new').ask('/stop', '现在没有任务在执行');
  await expectOnly(chat, claude, ['@@say kept']);
});

test('a waiting message that is recalled while the bot is down does not run after the restart', async ({
  bot,
  chat,
  claude,
  feishu,
}) => {
  await inShop(bot, chat);
  const model = holdModel(claude, 'running');
  await chat.say('@@say running');
  await until(() => model.reached, 'the turn to run');
  const queued = await chat.ask('queued', '排队中');
  const remark = await chat.say('a remark', { mention: false });
  const fetching = feishu.holdNext('message.get');
  const quoting = await chat.say('in the inbox', { replyTo: remark.messageId });
  await fetching.reached;
  // History is read from the last message on, so it will not mention the two before.
  await chat.say('another remark', { mention: false });
  await bot.stop();
  for (const id of [queued.parentId, quoting.messageId]) await feishu.recall(id, { deliver: false });
  fetching.release();
  await bot.start();
  await chat.waitFor(({ id, text }) => id === queued.id && text.includes('已撤回'));
  model.release();
  await expectOnly(chat, claude, ['@@say running']);
});
