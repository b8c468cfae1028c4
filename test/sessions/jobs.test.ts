import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRunning } from '../../src/pids.ts';
import { inShop } from '../support/shop.ts';
import { describe, expect, test, until } from '../support/test.ts';

const IN_BACKGROUND = {
  claude: (command) => `@@tool Bash ${JSON.stringify({ command, run_in_background: true })}`,
  codex: (cmd) => `@@tool exec_command ${JSON.stringify({ cmd, yield_time_ms: 250 })}`,
};
const afterGo = (command) => `until [ -e ../go ]; do sleep 0.1; done; ${command}`;
const server = (name) => `sh -c 'echo $$ > ../${name}; exec sleep 600'`;

const pidOf = (shop, name) =>
  until(() => existsSync(join(shop, '..', name)) && Number(readFileSync(join(shop, '..', name))), name);

async function inBypass(bot, chat) {
  const shop = await inShop(bot, chat, { files: { 'data.txt': 'old\n' }, git: true });
  await chat.ask('/mode bypass', /模式已设为/);
  return shop;
}

describe.each(['claude', 'codex'])('%s', (agent) => {
  test.override({ settings: { LARKMUX_AGENT: agent } });
  const start = (command) => `${IN_BACKGROUND[agent](command)} ;; @@say started`;

  test('a command that outlives its turn is listed, survives a restart, is reported and can be undone', async ({
    bot,
    chat,
  }) => {
    const shop = await inBypass(bot, chat);
    const result = await chat.turn(start(afterGo('echo new > data.txt; echo migration broke; exit 3')), 'started');
    expect([result.text, result.buttons]).toEqual([expect.stringMatching(/仍在后台运行.*data\.txt/s), ['停止']]);
    await chat.ask('/jobs', { text: /1 项后台任务.*data\.txt/s, button: '停止' });
    await chat.ask('/status', /后台运行中.*data\.txt/s);
    await chat.turn(`@@write ${shop}/later.txt kept`, 'later.txt');

    await bot.kill();
    writeFileSync(join(shop, '../go'), '');
    await until(() => readFileSync(join(shop, 'data.txt'), 'utf8') === 'new\n', 'the command to write');
    await bot.start();
    const ended = await chat.waitFor({ tone: 'failed', text: '后台任务失败' });
    expect(ended.text).toMatch(/退出码 3.*改动了 1 个文件.*data\.txt/s);
    expect(ended.pings).toEqual(['ou_alice']);
    await until(async () => /空闲/.test((await chat.ask('/status', /状态/)).text), 'the session to fall idle');

    await chat.click(ended, '撤销');
    await chat.press('全部还原');
    await until(() => readFileSync(join(shop, 'data.txt'), 'utf8') === 'old\n', 'the undo');
    expect(existsSync(join(shop, 'later.txt'))).toBe(true);
    expect(chat.messages('后台任务失败')).toHaveLength(1);
  });

  test('/stop stops one server and leaves the other, and /close says that it ended the rest', async ({ bot, chat }) => {
    const shop = await inBypass(bot, chat);
    await chat.turn(start(server('api')), 'started');
    const api = await pidOf(shop, 'api');
    await chat.ask('/stop', /后台任务已停止/);
    await until(() => !isRunning(api), 'the server to end');
    await chat.ask('/jobs', /没有后台任务/);

    await chat.turn(start(server('web')), /started.*web/s);
    const second = await chat.turn(start(server('docs')), /started.*docs/s);
    const [web, docs] = [await pidOf(shop, 'web'), await pidOf(shop, 'docs')];
    await chat.ask('/stop', /要停止哪一个.*web.*docs/s);
    await chat.click(second, '停止');
    await chat.next(/后台任务已停止.*docs/s);
    expect([isRunning(web), isRunning(docs)]).toEqual([true, false]);

    await chat.ask('/close', /web.*关闭了会话/s);
    await until(() => !isRunning(web), 'the other server to end');
  });
});

test('neither the idle timer nor leaving the project or agent ends a job, and a lost or relaunched agent says so', async ({
  stoppedBot: bot,
  chat,
  sandbox,
}) => {
  await bot.start({ LARKMUX_SLEEP_SECONDS: '1' });
  const shop = await inBypass(bot, chat);
  await chat.turn(`${IN_BACKGROUND.claude(server('api'))} ;; @@say started`, 'started');
  const api = await pidOf(shop, 'api');
  await chat.ask('/agent codex', /codex/);
  await chat.ask('/project blog', /已创建项目/);
  await chat.turn('@@say hello', 'hello');
  // The blog's session fell idle later than the shop's would have, so its sleep shows that the timer has passed.
  await until(async () => !(await sandbox.panes()).some(({ session }) => session === 'gsd-blog'), 'the blog to sleep');
  expect(isRunning(api)).toBe(true);
  await chat.ask('/jobs', /api/);

  await bot.killTmux();
  expect((await chat.next(/后台任务被中断.*api.*意外退出/s)).pings).toEqual(['ou_alice']);

  await chat.ask('/project shop', /shop/);
  await chat.ask('/agent claude', /claude/);
  await chat.turn(`${IN_BACKGROUND.claude(server('web'))} ;; @@say started`, /started.*web/s);
  await chat.ask('/model haiku', /后台任务/);
  await chat.turn('@@say on haiku', 'on haiku');
  await chat.next(/后台任务被中断.*web.*重新启动/s);
});

test('a turn that a finished job starts has the asker, thread and mode of the turn that caused it', async ({
  bot,
  chat,
  claude,
}) => {
  const shop = await inBypass(bot, chat);
  await chat.ask('/allow @_user_1', /已允许/, { mention: ['bob'] });
  const asBob = { user: 'bob', threadId: 'migration' };
  const started = await chat.turn(`${IN_BACKGROUND.claude(afterGo('true'))} ;; @@say started`, 'started', asBob);
  await chat.turn('@@say something else', 'something else');

  claude.script = ({ prompt }) =>
    /TASK FINISHED/.test(prompt) ? '@@bash touch woken ;; @@ask ;; @@say all set' : undefined;
  writeFileSync(join(shop, '../go'), '');
  const question = await chat.next({ button: 'SQLite' });
  expect(existsSync(join(shop, 'woken'))).toBe(true);
  // The job's end comes before what the agent makes of it.
  const order = chat.messages(/后台任务已结束|until/).map(({ text }) => text.includes('后台任务已结束'));
  expect(order.slice(1, 3)).toEqual([true, false]);
  await chat.click(question, 'SQLite');
  const answer = await chat.next({ tone: 'done', text: 'all set' });
  expect([question.pings, answer.pings]).toEqual([['ou_bob'], ['ou_bob']]);
  expect([question.threadId, answer.threadId]).toEqual([started.threadId, started.threadId]);
  expect(started.threadId).toBeTruthy();
  expect(answer.text).not.toContain('终端输入');
  expect(chat.messages({ button: '允许' })).toEqual([]);
});
