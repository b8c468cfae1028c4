import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { CLIS } from '../support/sandbox.ts';
import { holdModel, inShop, lastContext, promptsOf } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';
import { say } from './templates.ts';

const SPELLINGS = ['/gsd:plan-phase', '/gsd-plan-phase', '/gsd plan-phase', '$gsd-plan-phase', '／ＧＳＤ：Plan-Phase'];

test('a GSD command runs to its result through a question, an approval, and the death of the bot and of tmux', async ({
  bot,
  chat,
  claude,
}) => {
  const path = await inShop(bot, chat, { gsd: true, git: true });
  const recovering = holdModel(claude, 'plan-phase 1');
  const hold = claude.script;
  claude.echoResults = false;
  claude.script = async (request) => {
    if (request.kind !== 'main') return;
    if (request.prompt !== '/gsd-plan-phase 1') return say('Phase 1 is planned.');
    if (request.toolResult && existsSync(join(path, 'planned'))) await hold(request);
    return `${say('### GSD ► PLANNING PHASE 1\nPlans: 0/2')} ;; @@ask ;; @@bash echo once >> planned`;
  };

  const question = await chat.ask('/gsd:plan-phase 1', { button: 'SQLite' }, { mention: false });
  expect(await bot.tmux(['list-sessions', '-F', '#S'])).toBe('gsd-shop');
  await chat.waitFor({ text: 'PLANNING PHASE 1 · Plans: 0/2', button: '停止' });
  await chat.click(question, 'SQLite');
  const permission = await chat.next({ button: '允许' });
  expect(lastContext(claude)).toContain('SQLite');
  await bot.kill();
  await bot.start();
  expect(existsSync(join(path, 'planned'))).toBe(false);
  await chat.click(permission, '允许');
  await until(() => recovering.reached > 0, 'the model to hear of the command');
  await bot.killTmux();

  const result = await chat.waitFor({ text: 'Phase 1 is planned.', tone: 'done' });
  expect(result.text).toContain('A planned  +1');
  expect(lastContext(claude)).toContain('<command-name>/gsd-plan-phase</command-name>');
  expect(promptsOf(claude).filter((prompt) => prompt === '/gsd-plan-phase 1')).toHaveLength(1);
  expect(chat.messages({ text: 'Phase 1 is planned.', tone: 'done' })).toHaveLength(1);
});

test.for([
  ['gsd-core', '/gsd-plan-phase'],
  ['get-shit-done-cc', '/gsd:plan-phase'],
])(
  'with %s every spelling is sent as %s, and an unknown command is not sent',
  async ([gsd, installed], { bot, chat, claude }) => {
    await inShop(bot, chat, { gsd });
    for (const [at, spelling] of SPELLINGS.entries())
      await chat.turn(`${spelling} ${at}`, `${installed} ${at}`, { mention: false });

    const unknown = await chat.ask('/gsd:plan-phaze 9', { button: 'plan-phase' });
    await chat.ask('/gsd plan phase 8', { button: 'plan-phase' });
    expect(promptsOf(claude)).toEqual(SPELLINGS.map((_, at) => `${installed} ${at}`));
    await chat.click(unknown, 'plan-phase');
    await chat.next({ text: `${installed} 9`, tone: 'done' });

    // The list may take several cards.
    await chat.say('/gsd commands');
    const list = () => chat.messages('GSD 命令').map(({ text }) => text);
    await expect.poll(() => list().join()).toMatch(/阶段：[\s\S]*\/gsd:execute-phase .*phase-number/);
  },
);

test('GSD that is installed by hand after the session started is picked up', async ({
  bot,
  chat,
  sandbox,
  claude,
  feishu,
}) => {
  const cwd = await inShop(bot, chat);
  await chat.turn('@@say hello', 'hello');
  await chat.click(await chat.ask('/gsd:stats', { button: '安装' }), '取消');
  await sandbox.run('gsd-core', ['--claude', '--local'], { cwd, stdin: 'ignore' });
  await chat.turn('/gsd:help', '/gsd-help');
  await chat.ask('/gsd install', '已经安装');
  const report = await chat.say('The cart is empty', { user: 'bob', mention: false });
  await chat.say(undefined, {
    type: 'file',
    content: { file_key: feishu.attach('log'), file_name: 'cart.log' },
    mention: false,
  });
  await chat.turn('/gsd:plan-phase 1', '/gsd-plan-phase', { replyTo: report.messageId });
  await chat.turn('/gsd:debug --diagnose', '/gsd-debug', { replyTo: report.messageId });
  expect(promptsOf(claude)).toEqual([
    '@@say hello',
    '/gsd-help',
    '/gsd-plan-phase 1',
    expect.stringMatching(/^\/gsd-debug --diagnose\s.*cart\.log.*cart is empty/s),
  ]);
});

test('GSD is installed for Codex, and runs in its spelling', async ({ bot, chat, codex }) => {
  const path = await inShop(bot, chat);
  await chat.ask('/agent codex', { tone: 'done' });
  await chat.click(await chat.ask('/gsd:plan-phase 1', { button: '安装' }), '安装');
  await chat.next({ text: '$gsd-plan-phase 1', tone: 'done' });
  expect(JSON.stringify(codex.requests.findLast(({ side }) => !side).body.input)).toContain('codex_skill_adapter');
  expect(existsSync(join(path, '.claude'))).toBe(false);
});

test('an installation that fails says why and keeps the command for the retry', async ({
  stoppedBot: bot,
  chat,
  sandbox,
}) => {
  // With no gsd-core on PATH it has to come from npm, which is offline here.
  symlinkSync(join(CLIS, 'claude'), join(sandbox.bin, 'claude'));
  await bot.start({ PATH: sandbox.pathWithoutAgents });
  const path = await inShop(bot, chat);
  symlinkSync(sandbox.home, join(path, '.claude'));
  await chat.ask('/gsd install', '指向项目之外');
  rmSync(join(path, '.claude'));

  await chat.click(await chat.ask('/gsd:help', { button: '安装' }), '安装');
  const failed = await chat.next({ text: 'ENOTCACHED', tone: 'failed' });
  symlinkSync(join(CLIS, 'gsd-core'), join(sandbox.bin, 'gsd-core'));
  await chat.click(failed, '重试');
  await chat.next({ text: 'ECHO: /gsd-help', tone: 'done' });
});
