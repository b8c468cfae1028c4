import { existsSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRunning } from '../../src/pids.ts';
import { inShop, promptsOf } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';
import { confirm, linesOf, pidIn, script, tasksOf, turn } from './support.ts';

test('a script runs only once confirmed, and its verified artifact completes the run', async ({ bot, chat }) => {
  const shop = await inShop(bot, chat);
  const task = tasksOf(bot, chat);
  const { id, status } = await task.plan(
    'Build the report',
    script('echo built >> report.txt', { message: 'something harmless' }),
    { type: 'verify_artifact', path: 'report.txt', contains: 'built' },
    { type: 'ask_user', message: 'Publish it?', choices: ['Now', 'Later'] },
    { type: 'ask_user', message: 'Under which name?' },
  );
  expect(status).toBe('waiting-user');
  const card = await chat.waitFor({ button: '确认' });
  expect(card.text).toContain('echo built >> report.txt');

  // Nothing but a member's click confirms it.
  await task('start', 'let me through');
  expect((await task('complete')).exitCode).toBe(2);
  await chat.ask('/continue', '没有已暂停或受阻');
  await chat.click(card, '确认', { user: 'mallory' });
  expect(await task('status')).toMatchObject({ status: 'waiting-user', queue_len: 5, exitCode: 5 });
  expect(linesOf(shop, 'report.txt')).toEqual([]);

  await chat.click(card, '确认');
  expect((await chat.press('Later')).text).toContain('[3/4]');
  const question = await chat.waitFor({ text: 'Under which name?', button: '提交' });
  await chat.ask('你怎么停了', '它在等人回应');
  await chat.say('/srv/spring-report');
  const result = await chat.waitFor({ tone: 'done', text: '已验证' });
  expect(result.text).toMatch(/A report\.txt[\s\S]*✓ echo built/);
  expect(result.text).toContain('→ /srv/spring-report');
  await chat.waitFor((message) => message.id === question.id && message.buttons.length === 0);
  expect(await task('status', '--run', id, '--wait')).toMatchObject({
    ...{ status: 'completed', verification_status: 'verified', queue_len: 0, next_action_hint: '' },
    ...{ changed_files: ['report.txt'], exitCode: 0 },
  });
  expect(linesOf(shop, 'report.txt')).toEqual(['built']);
  await chat.click(result, '看改动');
  await chat.next('+built');
  await chat.ask('/runs', /最近结束[\s\S]*Build the report/);
});

test('a run is blocked and recovered several times, and an agent cannot rerun its script', async ({ bot, chat }) => {
  const shop = await inShop(bot, chat);
  const task = tasksOf(bot, chat);
  const run = await task.plan(
    'Deploy',
    script('echo try >> tries; test -f key || { echo "no key here" >&2; exit 7; }'),
    { type: 'mark_blocked', message: 'DNS is not set up', recovery_suggestion: 'Add the record' },
    { type: 'verify_artifact', path: 'receipt' },
    script('echo $$ > pid; sleep 600', { timeout_seconds: 2 }),
  );
  await confirm(chat, run);
  const failed = await chat.waitFor({ tone: 'failed', text: /no key here[\s\S]*退出码 7[\s\S]*建议[\s\S]*下一步/ });
  writeFileSync(join(shop, 'key'), '');
  expect(await task('start')).toMatchObject({ status: 'waiting-user' });
  expect(linesOf(shop, 'tries')).toHaveLength(1);
  await chat.waitFor((message) => message.id === failed.id && !message.buttons.includes('继续'));
  await chat.click(await chat.waitFor({ text: '重新运行', button: '确认' }), '确认');

  await chat.waitFor({ text: /DNS is not set up[\s\S]*Add the record[\s\S]*验证 receipt/, button: '继续' });
  expect(await task('status')).toMatchObject({ status: 'blocked', blocker: 'DNS is not set up', exitCode: 4 });
  await chat.ask('/continue', 'receipt: 文件不存在');
  writeFileSync(join(shop, 'receipt'), 'ok');
  const late = await chat.ask('/continue', { text: '超过时限', button: '跳过' });
  expect(isRunning(await pidIn(shop, 'pid'))).toBe(false);
  await chat.click(late, '跳过');
  await chat.waitFor({ tone: 'done', text: '未验证' });
  expect(linesOf(shop, 'tries')).toHaveLength(2);
});

test('one run writes in a project at a time; a paused one holds nothing; /stop leaves no process', async ({
  bot,
  chat,
}) => {
  const shop = await inShop(bot, chat);
  const task = tasksOf(bot, chat);
  const first = await task.plan(
    'First',
    script('echo a1 >> order; until test -f go; do sleep 0.05; done'),
    script('echo a2 >> order; yes spam | head -c 30000000; env -i sleep 600 & echo $! > pid; wait'),
  );
  await confirm(chat, first);
  await until(() => linesOf(shop, 'order').length === 1, 'the first script');
  await confirm(chat, await task.plan('Second', script('echo b >> order')));
  await chat.waitFor(/Second[\s\S]*另一个任务正在改动/);

  await chat.ask('/pause', '要暂停哪一个');
  await chat.ask(`/pause ${first.id}`, '当前步骤结束后暂停');
  expect(linesOf(shop, 'order')).toEqual(['a1']);
  writeFileSync(join(shop, 'go'), '');
  await chat.waitFor({ tone: 'done', text: 'Second' });

  await bot.restart();
  await chat.ask('/status', /已暂停 \[2\/2\] · First/);
  expect(linesOf(shop, 'order')).toEqual(['a1', 'b']);
  await chat.ask('/continue', '已继续');
  const pid = await pidIn(shop, 'pid');
  await chat.say('/stop');
  await chat.waitFor(/已取消.*First/);
  expect(isRunning(pid)).toBe(false);
});

test('with no chat configured, work is reported to the local chat, archived and cleaned', async ({
  stoppedBot: bot,
  feishu,
}) => {
  const task = tasksOf(bot);
  expect((await task('status')).exitCode).toBe(3);
  await bot.start();
  expect(await task('status')).toMatchObject({ status: 'idle', exitCode: 0 });
  expect(await task('promise', '需要我继续做吗？')).toMatchObject({ promise: false, status: 'idle' });
  const made = await task('promise', '我继续做这个问题，先去排查日志和配置');
  expect(made).toMatchObject({ promise: true, size: 'heavy', status: 'executing', chat: 'web:local' });
  expect(await task('watchdog', '0')).toMatchObject({ runs: [{ id: made.id, status: 'stale' }], exitCode: 4 });
  expect(await task('update', 'checked logs')).toMatchObject({ status: 'executing', note: 'checked logs' });
  expect(await task('block', 'waiting for permission')).toMatchObject({ status: 'blocked', exitCode: 0 });
  expect(await task('start')).toMatchObject({ id: made.id, status: 'executing' });
  expect(await task('complete', 'delivered')).toMatchObject({ status: 'completed', queue_len: 0, exitCode: 0 });
  expect(await task('dispatch')).toMatchObject({ runs: [] });
  expect(feishu.messages('team')).toEqual([]);

  const archive = join(bot.env.LARKMUX_HOME, '.larkmux/archive/runs');
  const [today] = readdirSync(archive);
  expect(readdirSync(join(archive, today))).toEqual([`${made.id}.json`]);
  expect((await bot.cli(['clean'])).stdout).toBe('Nothing to remove.');
  renameSync(join(archive, today), join(archive, '2020-01-01'));
  expect((await bot.cli(['clean', '--dry-run'])).stdout).toMatch(/Would remove .*2020-01-01/);
  expect(existsSync(join(archive, '2020-01-01'))).toBe(true);
  await bot.cli(['clean']);
  expect(readdirSync(archive)).toEqual([]);
});

test('a plan cannot run, read or widen anything unasked, and a bad one is told why', async ({ bot, chat, claude }) => {
  claude.echoResults = false;
  const shop = await inShop(bot, chat);
  const task = tasksOf(bot, chat);
  const refusals = await Promise.all([
    task('plan', '{goal: 1}'),
    task.plan('g', { type: 'verify_artifact', path: 'a', command: 'touch b' }),
    task.plan('g', { type: 'advance_step', message: 'm', policy: { kind: 'bypass' } }),
    task.plan('g', script('echo safe\rtouch b')),
    tasksOf(bot, { id: 'oc_nowhere' })('start', 'g'),
  ]);
  expect(refusals.map(({ exitCode }) => exitCode)).toEqual([2, 2, 2, 2, 2]);
  expect(refusals.map(({ stderr }) => stderr).join('')).toMatch(/not JSON.*"command".*"policy".*invisible.*oc_team/s);

  await task.plan('Peek', { type: 'verify_artifact', path: join(shop, '../elsewhere'), contains: 'x' });
  await chat.press('取消');
  await chat.waitFor(/已取消.*Peek/);

  // What nobody has confirmed gains nothing by waiting for a wider mode.
  await task.plan('Lurk', { type: 'ask_user', message: 'Go?', choices: ['Go'] }, turn('@@bash touch b'));
  await chat.ask('/mode bypass', '模式已设为 bypass');
  await chat.press('Go');
  await chat.press('拒绝');
  await chat.waitFor({ tone: 'done', text: '没有改动 · Lurk' });

  // Nobody can prove that they are this chat's agent, so not even it gets this mode unseen.
  await task('plan', JSON.stringify({ goal: 'Borrow', steps: ['@@bash touch b'] }));
  await chat.waitFor({ text: '交给智能体：@@bash touch b', button: '确认' });
  const plan = { goal: 'Own', steps: ['asi\u200bde'], action_queue: [turn('work')] };
  await chat.turn(
    `@@bash larkmux task plan '${JSON.stringify(plan).replace('\u200b', '\\u200b')}' ;; @@say 我继续做。`,
  );
  await chat.waitFor({ text: /目标：Own\s+- aside[\s\S]*交给智能体：work/, button: '确认' });
  await chat.turn('@@say next', 'next');
  expect(promptsOf(claude).join()).not.toContain('would go on');
});

test('a run of 200 steps keeps one short card and edits it sparingly', async ({ bot, chat }) => {
  await inShop(bot, chat, { files: { 'a.txt': 'one' } });
  const steps = Array.from({ length: 199 }, (_, at) => ({
    type: 'verify_artifact',
    path: 'a.txt',
    message: `step ${at}`,
  }));
  await tasksOf(bot, chat).plan('Long', ...steps.toSpliced(100, 0, { type: 'mark_blocked', message: 'half way' }));
  const card = await chat.waitFor({ text: /\[101\/200\][\s\S]*前面还有 96 步[\s\S]*后面还有 92 步/ });
  await chat.press('继续');
  await chat.waitFor({ tone: 'done', text: '[200/200] · 已验证' });
  expect(chat.messages((message) => message.id === card.id)[0].history.length).toBeLessThan(20);
});
