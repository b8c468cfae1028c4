import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { playCrew } from '../crew/models.ts';
import { holdModel, inShop, lastContext, promptsOf } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';

test.override({ settings: { TZ: 'Asia/Shanghai' } });

const PREVIEW = { text: '新建定时任务', button: '确认' };
const stateOf = (bot, folder) => join(bot.env.LARKMUX_HOME, '.larkmux', folder);
const stored = (bot, folder) => readdirSync(stateOf(bot, folder)).filter((name) => name.endsWith('.json'));

const failuresOf = (bot) =>
  JSON.parse(readFileSync(join(stateOf(bot, 'schedules'), stored(bot, 'schedules')[0]))).data.failures.length;

async function schedule(chat, text, options = {}) {
  const preview = await chat.ask(`/schedule ${text}`, PREVIEW, options);
  await chat.click(preview, '确认', options);
  await chat.next('定时任务已创建');
  return preview;
}

async function press(chat, label, options = {}) {
  await chat.click(await chat.ask('/schedule', { button: label }), label, options);
}

/** Makes the one schedule a single time that passed this long ago, while the bot was down. */
async function sleepPast(bot, minutes) {
  await bot.kill();
  const path = join(stateOf(bot, 'schedules'), stored(bot, 'schedules')[0]);
  const document = JSON.parse(readFileSync(path, 'utf8'));
  const at = Date.now() - minutes * 60_000;
  Object.assign(document.data, { when: { kind: 'once', zone: 'Asia/Shanghai', at }, handledUpTo: at - 1 });
  writeFileSync(path, JSON.stringify(document));
  await bot.start();
}

test('a schedule is asked about, confirmed, and runs once on a branch that can be shipped', async ({
  bot,
  chat,
  claude,
}) => {
  const shop = await inShop(bot, chat, { git: true, files: { 'a.txt': 'a' } });
  await chat.ask('/mode edits', '模式已设为');
  await chat.ask('/schedule 每天 9:00 /undo', '不能定时运行');
  await chat.click(await chat.ask('/schedule 每天 6 点 @@write report.md done', { button: '18:00' }), '18:00');
  const preview = await chat.next(PREVIEW);
  expect(preview.text).toMatch(/Asia\/Shanghai.*(?:18:00.*){3}edits/s);
  expect(stored(bot, 'schedules')).toEqual([]);
  await chat.click(preview, '确认');
  await chat.next('定时任务已创建');

  await sleepPast(bot, 61);
  await chat.waitFor({ text: '没有补跑', button: '立即运行' });
  expect((await chat.ask('/schedule', { button: '删除' })).text).toContain('不会再自动运行');
  const hold = holdModel(claude, 'report.md');
  await sleepPast(bot, 59);
  await until(() => hold.reached, 'the tick to reach the model');
  await bot.kill();
  await bot.start();
  const { toast } = await chat.click(await chat.ask('/schedule', '正在运行'), '立即运行');
  expect(JSON.stringify(toast)).toContain('还没结束');
  hold.release();

  const kept = await chat.waitFor('改动在分支');
  const result = await chat.waitFor({ text: /定时：.*report\.md/s, button: '看改动' });
  expect([promptsOf(claude).length, stored(bot, 'branches').length]).toEqual([1, 1]);
  expect(existsSync(join(shop, 'report.md'))).toBe(false);
  await chat.click(result, '看改动');
  await chat.next('+done');
  await chat.turn('@@bash cat report.md', 'RESULT: done', { replyTo: result.id });
  expect(result.buttons).toContain('交付');
  expect(result.text).toContain('shop · write-report-md');
  await chat.click(kept, '交付');
  await chat.next({ text: 'report.md', button: '确认' });
  await chat.ask('/schedule', '还没有定时任务');

  // One that changes nothing leaves no branch behind.
  await schedule(chat, '1 秒后 @@say all quiet');
  const quiet = await chat.waitFor({ text: 'all quiet', tone: 'done' });
  await until(() => stored(bot, 'ticks').length === 0, 'the tick to close');
  expect(stored(bot, 'branches')).toHaveLength(1);
  expect(lastContext(claude)).not.toContain('report.md done');
  await chat.turn('why?', '', { replyTo: quiet.id });
  expect(promptsOf(claude).at(-1)).toMatch(/> all quiet.*why\?/s);

  // One that leaves a job says so, and what the job changes later is offered too.
  const go = join(shop, '../go');
  const job = { command: `until [ -e ${go} ]; do sleep 0.1; done; touch late.txt`, run_in_background: true };
  await chat.ask('/mode bypass', '模式已设为');
  await schedule(chat, `1 秒后 @@tool Bash ${JSON.stringify(job)} ;; @@say under way`);
  expect((await chat.waitFor({ text: 'under way', tone: 'done' })).text).toMatch(/仍在后台运行.*until/s);
  await until(() => stored(bot, 'schedules').length === 0, 'the run to be over');
  writeFileSync(go, '');
  await chat.waitFor({ text: 'TASK FINISHED', tone: 'done' });
  await chat.waitFor({ text: /后台任务已结束.*A late\.txt/s });
  await bot.restart();
  await chat.waitFor({ text: /改动在分支.*until/s, button: '交付' });
});

test('a schedule has no more rights than its confirmer, and pauses when it keeps failing or they lose access', async ({
  bot,
  chat,
  claude,
}) => {
  const shop = await inShop(bot, chat);
  const bob = { user: 'bob' };
  await chat.ask('/allow @_user_1', /已允许/, { mention: ['bob'] });
  await chat.ask('/mode bypass', '模式已设为');
  const owners = await chat.ask('/schedule 0 0 1 1 * tidy up', { ...PREVIEW, text: 'bypass' });
  expect(JSON.stringify((await chat.click(owners, '确认', bob)).toast)).toContain('管理员');
  await chat.click(owners, '取消');

  expect((await schedule(chat, '0 0 1 1 * @@bash touch made', bob)).text).toContain('edits');
  await press(chat, '立即运行');
  await chat.click(await chat.next({ button: '允许' }), '拒绝');
  await chat.next({ text: '定时：', tone: 'done' });
  expect(existsSync(join(shop, 'made'))).toBe(false);
  await chat.ask('/revoke @_user_1', '创建它的人已没有权限', { mention: ['bob'] });
  await press(chat, '恢复');
  await chat.next('下次');

  claude.script = ({ kind }) => (kind === 'main' ? '@@http 400' : undefined);
  for (const failures of [1, 2, 3]) {
    await press(chat, '立即运行');
    await until(() => failuresOf(bot) === failures, 'the tick to fail');
  }
  await chat.waitFor({ text: '连续失败了 3 次', button: '恢复' });
  expect(stored(bot, 'runs')).toHaveLength(1);
  await press(chat, '删除');
  await chat.next('已删除');
});

test('a scheduled pipeline that its review rejects counts as a failure', async ({ bot, chat, sandbox }) => {
  playCrew(sandbox, await inShop(bot, chat), {
    review: ({ file }) => `@@write ${file} VERDICT: CHANGES\\nStill wrong`,
    rework: () => '@@say It is right as it is',
  });
  await chat.ask('/mode edits', '模式已设为');
  await schedule(chat, '0 0 1 1 * /code 实现导出并 review');
  await press(chat, '立即运行');
  await chat.next({ text: '审查未通过', tone: 'failed' });
  await until(() => failuresOf(bot) === 1, 'the failure to be counted');
});

test("an agent's reminder becomes a schedule in any mode, and the agent is told that it waits for a person", async ({
  bot,
  chat,
}) => {
  await inShop(bot, chat);
  await chat.ask('/mode bypass', '模式已设为');
  const create = (cron, more = {}) =>
    `@@tool CronCreate ${JSON.stringify({ cron, prompt: 'water the plants', ...more })}`;
  await chat.turn(create('0 9 * * *'), 'Nothing is scheduled yet');
  await chat.ask('/jobs', '没有');
  expect(stored(bot, 'schedules')).toEqual([]);
  await chat.press('确认');
  await chat.next('定时任务已创建');
  await chat.turn(create('0 9 * * *', { prompt: '/undo' }), 'cannot be scheduled');

  await chat.turn(
    `@@bash larkmux schedule 'at 7: feed the cat' && larkmux schedule`,
    /Nothing is scheduled yet.*water the plants/s,
  );
  await chat.waitFor({ text: 'feed the cat', button: '19:00' });
  await chat.ask('/mode plan', '模式已设为');
  await chat.ask(create('0 9 1 1 *', { recurring: false }), { text: /仅一次.*plan/s, button: '确认' });
  expect(stored(bot, 'schedules')).toHaveLength(1);
});
