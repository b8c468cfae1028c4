import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { holdModel, inShop } from '../support/shop.ts';
import { answered, expect, SUBSCRIBER, sleepPastReset, subscriptionLimit, test, until, WAIT } from './support.ts';

const HOUR_MS = 3600_000;

test('a GSD batch in sandbox mode goes through two limits, a killed bot and a killed tmux server, untouched', async ({
  stoppedBot: bot,
  sandbox,
  chat,
  claude,
}) => {
  await bot.start(SUBSCRIBER);
  const path = await inShop(bot, chat, { gsd: true, git: true });
  await chat.ask('/mode sandbox', '模式已设为');
  const phaseOf = ({ prompt }) => /^\/gsd-plan-phase (\d)$/.exec(prompt)?.[1];
  claude.echoResults = false;
  claude.script = (request) => {
    if (request.kind !== 'main') return undefined;
    return phaseOf(request) ? `@@bash echo ${phaseOf(request)} >> steps.txt ;; @@say Planned.` : '@@say Finished it.';
  };
  // The first limit comes in the middle of a step, and the second before a step has begun.
  const triggers = [(request) => phaseOf(request) === '2' && request.toolResult, (request) => phaseOf(request) === '3'];
  let resetsAt = 0;
  claude.refuse = (request) => {
    if (request.kind !== 'main') return undefined;
    if (triggers[0]?.(request) && triggers.shift()) resetsAt = Date.now() + (request.toolResult ? HOUR_MS : 3000);
    return Date.now() < resetsAt && subscriptionLimit(resetsAt);
  };

  const batch = [1, 2, 3, 4].map((phase) => `/gsd:plan-phase ${phase}`).join('\n');
  const first = await chat.ask(batch, { ...WAIT, text: 'plan-phase 2' });
  expect(first.text).toMatch(/自动继续.*You've hit your limit · resets/s);
  resetsAt = 0;
  await sleepPastReset(bot, sandbox);
  await chat.waitFor({ ...WAIT, text: 'plan-phase 3' });
  expect(await bot.killTmux()).toBe(true);
  await chat.waitFor({ tone: 'done', text: '[4/4]' });

  expect(readFileSync(join(path, 'steps.txt'), 'utf8')).toBe('1\n2\n3\n4\n');
  expect(answered(claude)).toEqual([
    '/gsd-plan-phase 1',
    '/gsd-plan-phase 2',
    expect.stringMatching(/^A usage limit interrupted.*plan-phase 2$/s),
    '/gsd-plan-phase 3',
    '/gsd-plan-phase 4',
  ]);
  expect(claude.requests.filter(({ status }) => status === 429)).toHaveLength(2);
  const tones = chat.messages().map(({ history }) => history.map(({ tone }) => tone));
  expect(tones.filter((shown) => shown.includes('waiting'))).toHaveLength(2);
  expect(tones.flat()).not.toContain('failed');
});

test('messages wait in order behind a limit, a button or a message tries at once, and /stop ends the wait', async ({
  stoppedBot: bot,
  chat,
  claude,
  feishu,
}) => {
  await bot.start({ ...SUBSCRIBER, LARKMUX_STALE_SECONDS: '3' });
  await inShop(bot, chat);
  const limit = () => subscriptionLimit(Date.now() + HOUR_MS);
  const refusals = () => claude.requests.filter(({ kind, status }) => kind === 'main' && status === 429).length;
  claude.refuse = limit;
  const card = await chat.ask('first', WAIT);
  await chat.say('second');
  await chat.next((message) => message.id === card.id && message.buttons.includes('立即重试') && refusals() === 2);
  expect((await chat.ask('/status', '等待额度恢复 · ')).text).toContain('1 条排队');
  await chat.ask('/usage', '额度已用完');

  // Another chat on the same account meets the limit too, and goes on as soon as this one gets through.
  const colleagues = chat.other('colleagues');
  await colleagues.ask('/project shop', /shop/);
  await colleagues.ask('third', WAIT);
  claude.refuse = undefined;
  claude.headers = {
    'anthropic-ratelimit-unified-status': 'allowed',
    'anthropic-ratelimit-unified-5h-utilization': '0.37',
    'anthropic-ratelimit-unified-5h-reset': String(Math.ceil((Date.now() + HOUR_MS) / 1000)),
  };
  await chat.press('立即重试');
  await chat.next({ tone: 'done', text: 'ECHO: second' });
  await colleagues.next({ tone: 'done', text: 'ECHO: third' });
  expect(answered(claude).filter((prompt) => prompt !== 'third')).toEqual(['first', 'second']);

  claude.refuse = limit;
  await chat.ask('fourth', WAIT);
  await chat.ask('fifth', '排队中');
  await chat.next(WAIT);
  await chat.ask('fifth again', '排队中');
  await chat.next(WAIT);
  await chat.ask('/stop', { text: '已停止', button: /继续|重试/ });
  await chat.waitFor(/已撤回 2 条.*fifth\n.*fifth again/s);

  // A recall reaches a message that is about to meet the limit, and one that waits for it while the bot is down.
  const hasStopped = ({ messageId }) =>
    chat.waitFor(({ parentId, text }) => parentId === messageId && /已停止|已撤回/.test(text));
  claude.refuse = undefined;
  const hold = holdModel(claude, 'regretted');
  const early = await chat.say('regretted at once @@bash ls');
  await until(() => hold.reached, 'the turn to begin');
  await feishu.recall(early.messageId);
  await chat.ask('/queue');
  claude.refuse = limit;
  hold.release();
  await hasStopped(early);
  const { parentId: messageId } = await chat.ask('recalled later', WAIT);
  await bot.kill();
  feishu.recall(messageId, { deliver: false });
  await bot.start();
  await hasStopped({ messageId });

  claude.refuse = undefined;
  await chat.turn('sixth', 'ECHO: sixth');
  expect(answered(claude).slice(3)).toEqual(['regretted at once @@bash ls', 'sixth']);
  await expect
    .poll(async () => (await chat.ask('/usage', '本月用量')).text, { interval: 500 })
    .toContain('5 小时额度剩余 63%');
  expect(chat.messages({ tone: 'waiting' })).toEqual([]);
  expect(chat.messages({ tone: 'failed' })).toEqual([]);

  // Another model also frees work that has a conversation of its own.
  claude.refuse = ({ body }) => !body.model.includes('haiku') && limit();
  await chat.click(await chat.ask('/schedule 1 秒后 @@say by night', { button: '确认' }), '确认');
  await chat.next({ button: '立即重试' });
  await chat.say('/model haiku');
  await chat.next({ tone: 'done', text: /^by night$/m });
});

test("other providers' limits are waits, in their own words, and an empty balance is not", async ({
  stoppedBot: bot,
  chat,
  claude,
  codex,
}) => {
  await bot.start({ CLAUDE_CODE_MAX_RETRIES: '0', TZ: 'Asia/Tokyo' });
  await inShop(bot, chat);
  claude.refuse = () => ({ message: '[1113][余额不足或无可用资源包,请充值。]' });
  await chat.ask('one', { tone: 'failed', text: '余额不足' });

  const tomorrow = new Date(Date.now() + 24 * HOUR_MS).toISOString().slice(0, 10);
  claude.refuse = () => ({ message: `[1308][已达到 5 小时的使用上限。您的限额将在 ${tomorrow} 19:41:44 重置。]` });
  expect((await chat.ask('two', WAIT)).text).toMatch(/20:41.*已达到 5 小时的使用上限/s);
  await chat.ask('/stop', '已停止');

  claude.refuse = () => ({ status: 403, message: "You've reached your usage limit for this billing cycle." });
  await chat.ask('three', { ...WAIT, text: 'billing cycle' });
  await chat.ask('/stop', '已停止');

  await chat.ask('/agent codex', '已切换');
  const resets_at = Date.parse(`${tomorrow}T12:30:00Z`) / 1000;
  codex.refuse = () => ({ error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at } });
  expect((await chat.ask('four', WAIT)).text).toMatch(/21:3[01].*hit your usage limit/s);
  codex.refuse = undefined;
  await chat.press('立即重试');
  await chat.next({ tone: 'done', text: 'ECHO: four' });
});
