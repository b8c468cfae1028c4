import { isRunning } from '../../src/pids.ts';
import { holdModel, inShop, lastContext, promptsOf } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';
import { confirm, linesOf, tasksOf, turn } from './support.ts';

test("a run that changes code ends with the owner's check, whose failure goes back twice at most", async ({
  bot,
  chat,
  claude,
}) => {
  const files = { 'package.json': '{"scripts":{"test":"vitest"}}', 'pnpm-lock.yaml': '' };
  const shop = await inShop(bot, chat, { files });
  const task = tasksOf(bot, chat);
  await chat.ask('/allow @_user_1', /已允许/, { mention: ['bob'] });
  await chat.ask('/check true', '只有管理员可以设置', { user: 'bob' });
  await chat.ask('/check', { text: 'pnpm test', button: '使用' });
  await chat.ask('/check `grep -q “good” a.txt || { echo a is bad; exit 1; }`', '智能体写的代码');
  await chat.ask('/mode edits', '模式已设为 edits');
  const write = async (goal, step) => {
    await confirm(chat, await task.plan(goal, turn(step)));
    return chat.waitFor({ tone: 'finished', text: new RegExp(`(已完成|检查未通过).*${goal}`) });
  };

  claude.script = ({ prompt }) => (prompt.includes('a is bad') ? `@@write ${shop}/a.txt good` : undefined);
  expect((await write('Repaired', `@@write ${shop}/b.txt one`)).text).toContain('已验证');
  expect(linesOf(shop, 'a.txt')).toEqual(['good']);
  expect((await write('Idle', '@@say All done, trust me.')).text).toContain('没有改动');

  const replacing = await chat.ask('/check echo still red; exit 1', {
    button: '确认',
    text: /a is bad[\s\S]*still red/,
  });
  await chat.ask('/check 看看结果', '不像是命令');
  await chat.ask('/check status', /a is bad[\s\S]*上次通过/, { user: 'bob' });
  await chat.click(replacing, '确认');
  await chat.next('已设置');
  const failed = await write('Hopeless', `@@write ${shop}/c.txt one ;; @@say the\\nreport`);
  expect(failed.text).toMatch(/ECHO: The project's check failed.*the\nreport/s);
  expect(failed).toMatchObject({ tone: 'failed', text: expect.stringMatching(/检查未通过[\s\S]*still red/) });
  expect(promptsOf(claude).filter((prompt) => prompt.includes('still red'))).toHaveLength(2);
  expect(await task('status')).toMatchObject({ verification_status: 'unverified', exitCode: 1 });

  await chat.ask('/check off', { text: /已取消[\s\S]*still red/, button: '恢复' });
  await chat.ask('/check test -f d.txt', '已设置');
  const red = await chat.ask('/check', { tone: 'failed', button: '修复' }, { user: 'bob' });
  claude.script = ({ prompt }) => (prompt.includes('asked you to repair') ? `@@write ${shop}/d.txt x` : undefined);
  await chat.click(red, '修复');
  await chat.next({ tone: 'done', text: /已验证[\s\S]*d\.txt/ });
  await chat.click(failed, '修复');
  await chat.next('没有要修复的了');
});

test("an agent's plan reports to its own chat, and its subtask works in a session of its own", async ({
  bot,
  chat,
  claude,
}) => {
  await inShop(bot, chat);
  const plan = {
    goal: 'Survey',
    action_queue: [
      { type: 'ask_user', message: 'Which part?', choices: ['Cart'] },
      { type: 'spawn_subtask', message: 'survey it' },
    ],
  };
  await chat.say(`@@bash larkmux task plan '${JSON.stringify(plan)}' ;; @@say handed-over`);
  await chat.press('允许');
  await chat.waitFor({ tone: 'done', text: 'handed-over' });
  expect(lastContext(claude)).toContain('execution-state');

  const worker = holdModel(claude, 'They answered: Cart');
  await chat.press('Cart');
  await until(() => worker.reached, 'the subtask');
  expect(lastContext(claude)).not.toContain('handed-over');
  await chat.turn('@@say still free', 'still free');

  const own = holdModel(claude, 'slow');
  await chat.say('slow');
  await until(() => own.reached, 'the turn');
  await chat.click(await chat.ask('/stop', /slow[\s\S]*Survey/), '停止');
  await chat.next({ tone: 'neutral', text: '已停止' });
  own.release();
  worker.release();
  await chat.waitFor({ tone: 'done', text: /没有改动 · Survey/ });
  const names = async () => (await bot.tmux(['list-sessions', '-F', '#S'])).split('\n');
  await until(async () => !(await names()).includes('gsd-shop-task'), 'the worker to sleep');
});

test('a passing fault is retried up to a cap, a real one blocks at once, and silence is only reported', async ({
  stoppedBot: bot,
  chat,
  claude,
}) => {
  await bot.start({ CLAUDE_CODE_MAX_RETRIES: '0', LARKMUX_STALE_SECONDS: '1' });
  await inShop(bot, chat);
  await chat.turn('@@say ready', 'ready');
  const task = tasksOf(bot, chat);
  let answer = '@@http 529';
  claude.script = ({ kind }) => (kind === 'main' ? answer : undefined);
  await task.plan('Flaky', turn('work'));
  await chat.waitFor({ text: '多次重试后仍然失败', button: '继续' });
  const tries = () => lastContext(claude).match(/Goal: Flaky/g).length;
  expect(tries()).toBe(4);

  answer = '@@http 403';
  await chat.ask('/continue', { text: /\b403\b/, button: '继续' });
  expect(tries()).toBe(5);

  const silent = holdModel(claude, 'work');
  await chat.say('/continue');
  await until(() => silent.reached, 'the turn');
  await chat.next({ tone: 'waiting', text: '没有动静' });
  await expect.poll(() => task('status')).toMatchObject({ status: 'stale', exitCode: 4 });
  silent.release();
  await chat.waitFor({ tone: 'done', text: 'Flaky' });
  expect(silent.reached).toBe(1);
});

test('a run that an agent opened and walked away from is taken up again', async ({ bot, chat, claude }) => {
  await inShop(bot, chat);
  await chat.say('@@bash larkmux task start Tidy the cart && touch half-done ;; @@say bye');
  await chat.press('允许');
  await chat.waitFor({ tone: 'done', text: 'bye' });
  await tasksOf(bot)('watchdog', '0');
  await chat.waitFor({ tone: 'done', text: /未验证 · Tidy the cart[\s\S]*A half-done/ });
  expect(promptsOf(claude).at(-1)).toContain('Goal: Tidy the cart');
  expect(chat.messages('没有动静')).toMatchObject([{ tone: 'neutral', title: '已处理 · Tidy the cart' }]);

  // One that it leaves with a promise does not have to go stale first.
  claude.echoResults = false;
  await chat.say('@@bash larkmux task start Sweep up ;; @@say 我继续做。');
  await chat.press('允许');
  await chat.waitFor({ tone: 'done', text: /已完成.*Sweep up/ });
  expect(promptsOf(claude).at(-1)).toContain('Goal: Sweep up');
  expect(chat.messages('没有动静')).toHaveLength(1);
});

test('a worker that is killed mid-step carries on, and a step that reports a blocker is not done', async ({
  bot,
  chat,
  claude,
}) => {
  await inShop(bot, chat);
  let answer = '@@sleep 600000';
  claude.script = ({ kind }) => (kind === 'main' ? answer : undefined);
  await tasksOf(bot, chat).plan('Ship', { type: 'spawn_subtask', message: 'upload' });
  await until(() => promptsOf(claude).length === 1, 'the subtask');
  answer = '@@bash larkmux task block no token --suggest "Add one" ;; @@say sorry';
  await bot.killTmux();
  await chat.press('允许');
  await chat.waitFor({ text: /no token[\s\S]*Add one[\s\S]*下一步\W+upload/, button: '继续' });
  answer = '@@say uploaded';
  await chat.ask('/continue', { tone: 'done', text: 'uploaded' });
  expect(promptsOf(claude).at(-1)).toContain('did not finish');
});

// Only on Linux can a dead process that its parent has not reaped be told from a live one.
test.runIf(process.platform === 'linux')(
  'the watchdog reloads a step whose session died unnoticed, and dispatch ends the wait before a retry',
  async ({ stoppedBot: bot, chat, claude }) => {
    await bot.start({ CLAUDE_CODE_MAX_RETRIES: '0', LARKMUX_LANG: 'en' });
    await inShop(bot, chat);
    const task = tasksOf(bot, chat);
    // The session dies in the third attempt, since only the wait after that one is long enough to be sure to see.
    let [attempts, died] = [0, false];
    claude.script = ({ kind, body }) => {
      if (kind !== 'main') return undefined;
      attempts = JSON.stringify(body.messages).match(/Goal: Ship/g).length;
      return died ? '@@say uploaded' : attempts < 3 ? '@@http 529' : '@@sleep 600000';
    };
    await task.plan('Ship', turn('upload'));
    await until(async () => {
      await task('dispatch');
      return attempts === 3;
    }, 'the third attempt');

    died = true;
    const pids = await bot.tmux(['list-panes', '-t', 'gsd-shop', '-F', '#{pid} #{pane_pid}']);
    const [server, agent] = pids.trim().split(' ').map(Number);
    process.kill(server, 'SIGSTOP');
    try {
      process.kill(agent, 'SIGKILL');
      await until(() => !isRunning(agent), 'the agent to die');
      expect(await task('watchdog', '0')).toMatchObject({ runs: [{ status: 'stale' }] });
    } finally {
      process.kill(server, 'SIGCONT');
    }
    await chat.waitFor(/\(3\/3\)[\s\S]*The session had died/);
    await task('dispatch');
    await chat.waitFor({ tone: 'done', text: /nothing changed · Ship[\s\S]*uploaded/ }, { timeoutMs: 45_000 });
    expect(chat.messages(/\p{Script=Han}/u)).toEqual([]);
  },
);
