import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promptsOf } from '../support/shop.ts';
import { expect, test } from '../support/test.ts';

test('the pairing code makes one owner, once, and guessing it is cut off', async ({
  stoppedBot: bot,
  chat,
  feishu,
}) => {
  await bot.start({ LARKMUX_OWNERS: undefined });
  const [, code] = await feishu.waitFor(() => /\/pair ([A-Z0-9]{8})/.exec(bot.stdout));
  await chat.ask('hello', /还没有管理员/);

  const mallory = chat.direct('mallory');
  await mallory.ask('/pair', '/pair <配对码>');
  for (let left = 4; left >= 0; left--) await mallory.ask('/pair WRONG', new RegExp(`再试 ${left} 次`));
  await mallory.ask(`/pair ${code}`, /锁定/);

  await chat.ask(`／PAIR ${code.toLowerCase()}。`, /配对成功/, { mention: false });
  await chat.ask(`/pair ${code}`, /不再有效/, { user: 'bob' });
  await bot.restart();
  expect(bot.stdout).not.toContain('/pair');
  await chat.ask('/status', /状态/);
});

test('only named people are heard, by message or by click', async ({ bot, chat, claude }) => {
  const shop = await bot.project('shop');
  await chat.ask('/project shop', /已切换/);

  const told = await chat.ask('@@say stranger', /没有使用权限/, { user: 'bob' });
  expect(JSON.stringify(told.content)).toContain('ou_alice');
  await chat.say('/status', { user: 'bob' });
  await chat.say('chatter', { user: 'carol', mention: false });

  const request = await chat.ask('@@bash touch made', { button: '允许' });
  expect(chat.messages(/没有使用权限/)).toHaveLength(1);
  expect((await chat.click(request, '允许', { user: 'bob' })).toast.type).toBe('error');
  expect(request.buttons).toContain('允许');
  expect(existsSync(join(shop, 'made'))).toBe(false);

  await chat.ask('/allow @_user_1', /已允许/, { mention: ['bob'] });
  await chat.ask('/allow @_user_1', /只有管理员/, { user: 'bob', mention: ['carol'] });
  await chat.ask('/mode bypass', /只有管理员/, { user: 'bob' });
  await chat.click(request, '允许', { user: 'bob' });
  await chat.next({ tone: 'done', text: /RESULT/ });
  expect(existsSync(join(shop, 'made'))).toBe(true);

  await chat.ask('/revoke @_user_1', /已取消权限/, { mention: ['bob'] });
  await chat.ask('/revoke ou_bobb', { tone: 'neutral', text: '本来就不在名单上' });
  await chat.say('@@say revoked', { user: 'bob' });
  await chat.turn('@@say last', 'last');
  expect(promptsOf(claude).join()).not.toMatch(/stranger|revoked/);
});

test('other chats are ignored, and the app secret reaches no agent, log or state file', async ({
  stoppedBot: bot,
  chat,
  feishu,
  sandbox,
}) => {
  await bot.start({ LARKMUX_ALLOWED_CHATS: 'oc_team' });
  await chat.other('elsewhere').say('/status');
  await chat.say('@@bash env');
  await chat.press('允许');
  const answer = await chat.next({ tone: 'done', text: /RESULT/ });
  expect(answer.text).toContain('LARKMUX_SESSION');
  expect(chat.other('elsewhere').messages()).toEqual([]);

  const files = readdirSync(sandbox.stateDir, { recursive: true }).map((name) => join(sandbox.stateDir, name));
  const stored = files.filter(
    (path) => statSync(path, { throwIfNoEntry: false })?.isFile() && !path.endsWith('.draft'),
  );
  await bot.stop();
  const everything = [answer.text, ...bot.log, ...stored.filter(existsSync).map((path) => readFileSync(path, 'utf8'))];
  expect(everything.join('\n')).not.toContain(feishu.appSecret);
  expect(statSync(sandbox.stateDir).mode & 0o777).toBe(0o700);

  await bot.start();
  await chat.turn(`@@say I found ${feishu.appSecret}`, 'I found [secret]');
});
