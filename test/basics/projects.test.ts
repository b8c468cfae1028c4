import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lastContext, promptsOf } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';

test('in an empty workspace a project is made for the first message, and trusted unasked', async ({
  chat,
  sandbox,
  feishu,
}) => {
  await chat.turn('@@say hello', 'hello');
  expect(existsSync(join(sandbox.workspace, 'default'))).toBe(true);
  expect((await sandbox.panes()).map(({ session }) => session)).toEqual(['gsd-default']);
  expect(chat.messages(/信任/)).toEqual([]);

  await until(async () => (await chat.ask('/status', /状态/)).text.includes('空闲'), 'the session to be idle');
  const before = feishu.billed;
  await chat.turn('@@say again', 'again');
  // A third call is an edit that showed progress, on a machine slow enough to have some.
  expect(
    feishu.calls
      .filter(({ billed }) => billed)
      .slice(before)
      .filter(({ method }) => method === 'POST'),
  ).toHaveLength(1);
});

test('a chat with no project gets a picker, and its messages run in order afterwards', async ({
  bot,
  chat,
  claude,
}) => {
  await bot.project('shop');
  await bot.project('blog');
  const picker = await chat.ask('@@say first', { button: 'shop' });
  expect(picker.buttons.toSorted()).toEqual(['blog', 'shop']);
  await chat.ask('@@say second', (card) => card !== picker && card.buttons.includes('shop'));
  await chat.ask('/queue', /2 条消息在排队.*first.*second/s);

  await bot.kill();
  await bot.start();
  await chat.click(picker, 'shop');
  await chat.next({ tone: 'done', text: 'second' });
  expect(promptsOf(claude)).toEqual(['@@say first', '@@say second']);
});

test('names with spaces, dots and Chinese work, and no name leads out of the workspace', async ({ chat, sandbox }) => {
  await chat.ask('/project “我的 app.v2”', /已创建项目 我的 app\.v2/);
  await chat.turn('@@say 你好', '你好');
  expect((await sandbox.panes()).map(({ session }) => session)).toEqual(['gsd-我的-app-v2']);
  await chat.ask('/project 我的 APP.v2', /已切换到 我的 app\.v2/);

  symlinkSync(sandbox.home, join(sandbox.workspace, 'link'));
  for (const name of ['../out', '/etc', 'link', 'link/inner', '.larkmux', '.'])
    await chat.ask(`/project ${name}`, /没有执行/);
  expect(readdirSync(sandbox.workspace).toSorted()).toEqual(['.larkmux', 'link', '我的 app.v2']);
  expect(existsSync(join(sandbox.root, 'out'))).toBe(false);

  rmSync(join(sandbox.workspace, '我的 app.v2'), { recursive: true });
  await chat.ask('@@say gone', /不见了/);
  await chat.say('/project 我的 app.v2');
  await chat.press('新建 我的 app.v2');
  await chat.next(/已创建项目/);
  await chat.say('@@bash touch back');
  await chat.press('允许');
  await chat.next({ tone: 'done', text: /RESULT/ });
  expect(readdirSync(join(sandbox.workspace, '我的 app.v2'))).toEqual(['back']);
});

test('a clone is not trusted until someone says so, and a failed one leaves nothing', async ({
  bot,
  chat,
  sandbox,
}) => {
  const origin = await bot.project('origin', { files: { 'a.txt': 'x' }, git: true, trusted: false });
  await sandbox.run('git', ['clone', '--bare', origin, join(sandbox.root, 'shop.git')]);
  await chat.ask(`/project file://${sandbox.root}/missing.git`, { tone: 'failed', text: /克隆失败/ });
  expect(readdirSync(sandbox.workspace).toSorted()).toEqual(['.larkmux', 'origin']);

  await chat.ask(`/project file://${sandbox.root}/shop.git`, /已克隆 shop/);
  expect(existsSync(join(sandbox.workspace, 'shop/a.txt'))).toBe(true);
  const orphaned = await chat.waitFor({ button: '信任' });
  await bot.killTmux();
  await chat.waitFor((card) => card === orphaned && /已关闭/.test(card.text));
  const trust = await chat.ask('@@say refused', { button: '信任' });
  await chat.click(trust, '取消');
  await chat.next({ tone: 'failed', text: /没有信任/ });

  await chat.say('@@say trusted');
  await chat.press('信任');
  await chat.next({ tone: 'done', text: 'trusted' });
});

test('a topic starts with the project and its own opening message, and never shares a conversation', async ({
  bot,
  chat,
  claude,
  feishu,
  sandbox,
}) => {
  await bot.project('shop');
  feishu.chat('team', { topic: true });
  const first = await chat.say('/project shop');
  await chat.turn('@@say first-secret', 'first-secret', { threadId: first.threadId });

  const { threadId } = await chat.say('the cart is empty', { user: 'carol', mention: false });
  await chat.turn('fix this', 'ECHO', { threadId });
  await chat.turn('and test it', 'ECHO', { threadId });
  expect(promptsOf(claude)).toEqual([
    '@@say first-secret',
    expect.stringMatching(/> the cart is empty\s+fix this/),
    'and test it',
  ]);
  expect(lastContext(claude)).not.toContain('first-secret');
  expect((await sandbox.panes()).map(({ session }) => session).toSorted()).toEqual(['gsd-shop', 'gsd-shop-2']);
});

test('/stop withdraws a held message, and one held for days asks before it runs', async ({
  bot,
  chat,
  claude,
  sandbox,
}) => {
  await bot.project('shop');
  await chat.ask('@@say withdrawn', { button: 'shop' });
  await chat.ask('/stop', '已撤回 1 条');
  await chat.ask('@@say forgotten', { button: 'shop' });
  await bot.stop();
  const record = join(sandbox.stateDir, 'chats', `${encodeURIComponent('feishu:oc_team')}.json`);
  writeFileSync(
    record,
    readFileSync(record, 'utf8').replace(/"sentAt":\d+/, `"sentAt":${Date.now() - 3 * 86_400_000}`),
  );
  await bot.start();
  const card = await chat.ask('/project shop', { text: 'forgotten', button: '确认' });
  await chat.turn('@@say new', 'new');
  await chat.click(card, '确认');
  await chat.next({ text: 'forgotten', tone: 'done' });
  expect(promptsOf(claude)).toEqual(['@@say new', '@@say forgotten']);
});
