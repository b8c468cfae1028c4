import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRunning } from '../../src/pids.ts';
import { holdModel, inShop, lastContext, promptsOf } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';

test('an answer given while the bot was dead arrives once, from the same session, and the queue goes on', async ({
  bot,
  chat,
  claude,
}) => {
  await inShop(bot, chat);
  const hold = holdModel(claude, 'slow');
  await chat.say('slow one');
  await chat.ask('queued one', /排队中/);
  await until(() => hold.reached, 'the model to be asked');
  const pid = await bot.panePid();
  await bot.kill();
  hold.release();
  await until(async () => (await bot.tmux(['capture-pane', '-p'])).includes('ECHO: slow one'), 'the answer on screen');

  await bot.start();
  await chat.waitFor({ tone: 'done', text: 'ECHO: queued one' });
  expect(chat.messages('ECHO: slow one')).toHaveLength(1);
  expect(promptsOf(claude)).toEqual(['slow one', 'queued one']);
  expect(await bot.panePid()).toBe(pid);
});

test('an approval still works after the bot is killed, and runs once; so does a stop', async ({
  bot,
  chat,
  claude,
}) => {
  const shop = await inShop(bot, chat);
  const request = await chat.ask('@@bash echo ran >> log', { button: '允许' });
  await bot.kill();
  await bot.start();
  await chat.click(request, '允许');
  await bot.kill();
  await bot.start();
  await chat.waitFor({ tone: 'done', text: /RESULT/ });
  expect(readFileSync(join(shop, 'log'), 'utf8')).toBe('ran\n');
  expect(chat.messages(/请求运行命令/)).toHaveLength(1);

  // With tmux held still, the stop is stored but cannot reach the agent before the bot dies.
  await chat.say('@@bash echo $$ > pid; sleep 600');
  await chat.press('允许');
  const pid = Number(await until(() => existsSync(join(shop, 'pid')) && readFileSync(join(shop, 'pid'), 'utf8')));
  const server = Number(await bot.tmux(['display-message', '-p', '#{pid}']));
  process.kill(server, 'SIGSTOP');
  await chat.ask('/stop', /已发出停止指令/);
  await bot.kill();
  process.kill(server, 'SIGCONT');
  await bot.start();
  const stopped = await chat.waitFor(/停止了这个任务/);
  await until(() => !isRunning(pid), 'the command to end');

  // The command never finished, but it had begun, so the agent is not simply given the same prompt.
  claude.script = ({ kind }) => (kind === 'main' ? '@@say carried on' : undefined);
  await chat.click(stopped, '继续');
  await chat.next({ tone: 'done', text: 'carried on' });
  expect(promptsOf(claude).at(-1)).toMatch(/^(?!@@bash).*sleep 600/s);
});

test('a killed CLI, a killed tmux and a reboot each resume the conversation, and say so', async ({
  bot,
  chat,
  claude,
}) => {
  await inShop(bot, chat);
  await chat.turn('@@say remember kiwi', 'kiwi');
  const faults = {
    cli: async () => process.kill(await bot.panePid(), 'SIGKILL'),
    tmux: () => bot.killTmux(),
    async reboot() {
      const pid = await bot.panePid();
      await bot.kill();
      process.kill(pid, 'SIGKILL');
      await bot.killTmux();
      await bot.start();
    },
  };
  for (const [name, fault] of Object.entries(faults)) {
    claude.script = ({ prompt }) => (prompt.includes('was ended in the middle') ? `@@say survived ${name}` : undefined);
    const request = await chat.ask(`@@bash touch ${name}`, { button: '允许' });
    await fault();
    const result = await chat.waitFor({ tone: 'done', text: `survived ${name}` });
    expect(result.text).toContain('已在原对话中恢复');
    expect(lastContext(claude)).toContain('remember kiwi');
    await chat.waitFor((card) => card === request && card.buttons.length === 0);
  }

  await bot.killTmux();
  expect((await chat.turn('@@say after idle loss', 'after idle loss')).text).toContain('已在原对话中恢复');
});

test('a CLI that dies before it takes a prompt gets it again, once; one that keeps dying ends in a red card', async ({
  bot,
  chat,
  claude,
}) => {
  await inShop(bot, chat);
  await chat.turn('@@say warm', 'warm');
  const pid = await bot.panePid();
  // A stopped process would be continued by tmux, so it is the server that is held still.
  const server = Number(await bot.tmux(['display-message', '-p', '#{pid}']));
  process.kill(server, 'SIGSTOP');
  await chat.ask('never taken', { tone: 'working' });
  process.kill(pid, 'SIGKILL');
  process.kill(server, 'SIGCONT');
  await chat.waitFor({ tone: 'done', text: 'ECHO: never taken' });
  expect(promptsOf(claude)).toEqual(['@@say warm', 'never taken']);

  claude.script = async ({ kind }) => void (kind === 'main' && process.kill(await bot.panePid(), 'SIGKILL'));
  const failed = await chat.ask('doomed', { tone: 'failed' });
  expect(failed.text).toContain('没能恢复');
  claude.script = undefined;
  await chat.turn('@@say back', 'back');
});

test('an idle session sleeps, and wakes in the same conversation', async ({
  stoppedBot: bot,
  chat,
  claude,
  sandbox,
}) => {
  await bot.start({ LARKMUX_SLEEP_SECONDS: '1' });
  await inShop(bot, chat);
  await chat.turn('@@say remember fig', 'fig');
  await until(async () => (await sandbox.panes()).length === 0, 'the session to sleep');
  expect((await chat.turn('@@say awake', 'awake')).text).not.toContain('中断');
  expect(lastContext(claude)).toContain('remember fig');
});

test('a message from long ago is run only when confirmed', async ({ bot, chat, claude }) => {
  await inShop(bot, chat);
  const card = await chat.ask('@@say old wish', { button: '确认' }, { createTime: Date.now() - 3_600_000 });
  await chat.turn('@@say new wish', 'new wish');
  expect(promptsOf(claude)).toEqual(['@@say new wish']);
  await chat.click(card, '确认');
  await chat.next({ tone: 'done', text: 'old wish' });
});

test('a cut-off state file is set aside and reported, and a newer one is refused untouched', async ({
  bot,
  chat,
  sandbox,
}) => {
  await chat.ask('/allow @_user_1', /已允许/, { mention: ['bob'] });
  await bot.stop();
  const path = join(sandbox.stateDir, 'access.json');
  const cut = readFileSync(path, 'utf8').slice(0, 30);
  writeFileSync(path, cut);
  await bot.start();
  await chat.direct().waitFor(/状态文件无法读取.*access\.json\.damaged/s);
  const kept = readdirSync(sandbox.stateDir).find((name) => name.startsWith('access.json.damaged'));
  expect(readFileSync(join(sandbox.stateDir, kept), 'utf8')).toBe(cut);
  await bot.stop();

  for (const name of ['access.json', 'chats/newer.json', 'format.json']) {
    const newer = JSON.stringify({ format: 99, data: { shape: 'unknown' } });
    writeFileSync(join(sandbox.stateDir, name), newer);
    const refused = await bot.cli(['start']);
    expect([refused.exitCode, refused.stderr]).toEqual([
      1,
      expect.stringContaining(`${name} was written by a newer larkmux`),
    ]);
    expect(readFileSync(join(sandbox.stateDir, name), 'utf8')).toBe(newer);
    rmSync(join(sandbox.stateDir, name));
  }
});

test.runIf(existsSync('/dev/full'))(
  'on a full disk a message is refused with the reason, and nothing stored is harmed',
  async ({ bot, chat, claude, feishu, sandbox }) => {
    await inShop(bot, chat);
    // Each write goes through a draft, and every write to /dev/full fails for lack of space.
    const fill = (path) => symlinkSync('/dev/full', join(sandbox.stateDir, `${path}.draft`));
    fill('inbox/om_full.json');
    const refused = await chat.say('@@say unstored', { messageId: 'om_full' });
    await chat.next(/磁盘已满/);
    await feishu.redeliver(refused.event);

    fill(`chats/${encodeURIComponent('feishu:oc_team')}.json`);
    await chat.ask('/mode edits', /磁盘已满/);
    await bot.restart();
    expect((await chat.ask('/status', /状态/)).text).toMatch(/shop.*ask/s);
    await chat.turn('@@say room again', 'room again');
    expect(promptsOf(claude)).toEqual(['@@say room again']);
  },
);

test('an agent that is missing, takes no prompt or is logged out is named, with the fix or the screen', async ({
  stoppedBot: bot,
  chat,
  sandbox,
}) => {
  await bot.project('shop');
  await bot.start({ PATH: sandbox.pathWithoutAgents, ANTHROPIC_AUTH_TOKEN: undefined, LARKMUX_ACCEPT_SECONDS: '4' });
  const picker = await chat.ask('held for a project', { button: 'shop' });
  await chat.click(picker, 'shop');
  const missing = await chat.next({ tone: 'failed', text: /npm install -g/ });

  const screen = ['Loading for ever', '─'.repeat(120), '❯\u00a0', '─'.repeat(120)].join('\n');
  writeFileSync(join(sandbox.bin, 'claude'), `#!/bin/sh\necho '${screen}'\nexec sleep 600\n`, { mode: 0o755 });
  await chat.click(missing, '重试');
  const late = await chat.next({ tone: 'failed', text: /4 秒内没有接收.*Loading for ever/s });
  await until(async () => (await sandbox.panes()).length === 0, 'the session to be closed');

  await bot.restart({ PATH: sandbox.env.PATH, LARKMUX_ACCEPT_SECONDS: undefined });
  await chat.click(late, '重试');
  await chat.next({ tone: 'failed', text: /重新登录/ });
});

test('a conversation that was cut off before its first line was saved starts afresh', async ({
  bot,
  chat,
  sandbox,
}) => {
  await inShop(bot, chat);
  await chat.turn('@@say first', 'first');
  await chat.ask('/close', /已关闭/);
  const folder = join(sandbox.home, '.claude/projects');
  const transcripts = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.jsonl'));
  for (const name of transcripts) writeFileSync(join(folder, name), '{"type":"mode"}\n');
  expect((await chat.ask('@@say second', { tone: 'finished' })).title).toBe('已完成');
});
