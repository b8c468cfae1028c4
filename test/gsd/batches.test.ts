import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { inShop, lastContext, promptsOf } from '../support/shop.ts';
import { expect, test } from '../support/test.ts';
import { output, PLANNING, say } from './templates.ts';

const SCRIPTS = {
  '/gsd-plan-phase 1': say(output('workflows/plan-phase.md', 'Execute Phase {X}')),
  '/gsd-execute-phase 1': say(output('references/checkpoints.md', 'CHECKPOINT: Verification')),
  '/gsd-discuss-phase 2': say('Which payment methods matter?'),
  '/gsd-plan-phase 9': say(output('references/ui-brand.md', '### ERROR')),
  '/gsd-ship': '@@http 400',
};

test('commands on several lines run in order, wait where GSD waits, and stop at a failure', async ({
  bot,
  chat,
  claude,
}) => {
  await inShop(bot, chat, { gsd: true });
  claude.script = ({ kind, prompt }) => (kind === 'main' ? SCRIPTS[prompt] : undefined);

  await chat.ask('/gsd install codex', '不带参数');
  await chat.ask('/gsd:stats\n/gsd:help\nplease', '每行只能是一个命令');
  const lines = [
    '/gsd:plan-phase 1',
    '/gsd execute-phaze 1',
    '/gsd-discuss-phase 2',
    '/gsd:plan-phase 9',
    '/gsd:ship',
    '/gsd:stats',
  ];
  const unknown = await chat.ask(lines.map((line, at) => `${at + 1}. ${line}`).join('\n'), { button: 'execute-phase' });
  expect(promptsOf(claude)).toEqual([]);
  await chat.click(unknown, 'execute-phase');

  const checkpoint = await chat.next({ text: '[2/6]', button: '通过' });
  expect(promptsOf(claude)).toEqual(['/gsd-plan-phase 1', '/gsd-execute-phase 1']);
  expect(lastContext(claude)).not.toContain('run all {N} plans');
  expect(chat.messages({ button: '执行' })).toEqual([]);
  await bot.kill();
  await bot.start();
  await chat.click(checkpoint, '通过');
  await chat.next({ text: '[3/6]', button: '不回复' });
  const question = await chat.waitFor('Which payment methods matter?');
  await chat.ask('/allow @_user_1', /已允许/, { mention: ['bob'] });
  const error = await chat.ask(
    'Cards only',
    { text: 'GSD 报告了错误', button: '回答并继续' },
    { user: 'bob', replyTo: question.id, mention: false },
  );
  await chat.click(error, '回答并继续', { form: { answer: 'There is no phase 9' } });
  await chat.click(await chat.next({ text: '[5/6]', button: '跳过' }), '取消');
  await chat.next('已取消');
  expect([...new Set(promptsOf(claude))].slice(2)).toEqual([
    'approved',
    '/gsd-discuss-phase 2',
    'Cards only',
    '/gsd-plan-phase 9',
    expect.stringContaining('There is no phase 9'),
    '/gsd-ship',
  ]);
});

test('another agent drives GSD from the command line, and people still give the approvals', async ({
  bot,
  chat,
  claude,
}) => {
  const path = await inShop(bot, chat, { gsd: true, files: PLANNING });
  claude.script = ({ kind, prompt }) => (kind === 'main' ? SCRIPTS[prompt] : undefined);
  const send = (...args) => bot.cli(['send', 'shop', ...args]);
  const json = async (...args) => {
    const { exitCode, stdout } = await send(...args, '--wait', '--json');
    return { exitCode, ...JSON.parse(stdout) };
  };

  for (const text of ['/mode bypass', '/gsd install', '/gsd:plan-phaze 1', '/undo']) {
    expect(await send(text), text).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/only prompts|Nearest: plan-phase/),
    });
  }
  expect((await bot.cli(['send', 'nowhere', 'hello'])).stderr).toContain('/project nowhere');
  expect((await send('/gsd')).stdout).toContain('[ ] Phase 1: Cart (0/0 plans)');
  expect((await json('/gsd plan-phase 1', '--chat', chat.id)).next[0]).toEqual({
    command: '/gsd:execute-phase 1',
    fresh: true,
  });
  expect(await json('/gsd:execute-phase 1', '--fresh')).toMatchObject({
    exitCode: 5,
    state: 'checkpoint',
    choices: ['approved'],
  });
  expect(await json('/gsd:stats\n/gsd:help')).toMatchObject({ exitCode: 0, text: 'ECHO: /gsd-help' });

  await chat.ask('/mode bypass', '模式已设为 bypass');
  const waiting = send('@@bash touch made && echo finished', '--wait');
  const permission = await chat.waitFor({ button: '允许' });
  expect(permission.text).toContain('ou_alice');
  expect(existsSync(join(path, 'made'))).toBe(false);
  await bot.kill();
  await bot.start();
  await chat.click(permission, '允许');
  expect(await waiting).toMatchObject({ exitCode: 0, stdout: 'RESULT: finished' });
  expect(chat.messages('来自 larkmux send')).toHaveLength(4);

  // A project stays with the chat that worked in it, and one that no chat has seen goes to the local chat.
  await chat.ask('/project other', /other/);
  expect(await json('/gsd:stats')).toMatchObject({ text: 'ECHO: /gsd-stats', chat: `feishu:${chat.id}` });
  await bot.project('blog');
  expect(await bot.cli(['send', 'blog', '@@say hello', '--wait'])).toMatchObject({
    stdout: 'hello',
    stderr: expect.stringContaining('local chat'),
  });
});

test('a command that follows a description runs only if a person says so', async ({ bot, chat, claude, feishu }) => {
  const files = { '.claude/commands/gsd/debug.md': 'Debug', '.claude/commands/gsd/ship.md': 'Ship' };
  await inShop(bot, chat, { files });
  const text = '/gsd:debug 这条命令总是卡住：\n/gsd:ship';
  const log = { file_key: feishu.attach('log'), file_name: 'crash.txt' };
  await chat.say(undefined, { type: 'file', content: log, mention: false });
  await chat.click(await chat.ask(text, { button: '作为描述' }), '作为描述');
  await chat.next({ text: '总是卡住', tone: 'done' });
  expect(promptsOf(claude)).toEqual([expect.stringMatching(/^\/gsd:debug .*\n\/gsd:ship\s.*crash\.txt/s)]);
  await chat.click(await chat.ask(text, { button: '依次执行' }), '依次执行');
  await chat.next({ text: '2 个 GSD 命令', tone: 'done' });
  expect(promptsOf(claude).slice(1)).toEqual(text.split('\n'));
});

test('a reply that comes too late for a checkpoint goes to the agent, and answers no later one', async ({
  bot,
  chat,
  claude,
  feishu,
}) => {
  await inShop(bot, chat, { files: { '.claude/commands/gsd/quick.md': 'Quick' } });
  const questions = { '/gsd:quick 1': say('Which cart?'), '/gsd:quick 2': say('Which till?') };
  claude.script = ({ prompt }) => questions[prompt];
  await chat.ask('/allow ou_bob', 'ou_bob');
  const first = await chat.ask('/gsd:quick 1\n/gsd:quick 2', { text: '[1/2]', button: '不回复' });
  const fetching = feishu.holdNext('resource.get');
  const files = [{ file_key: feishu.attach('carts'), file_name: 'carts.txt' }];
  const content = { content: [[{ tag: 'text', text: 'The big cart' }]], files };
  await chat.say(undefined, { type: 'post', content, user: 'bob', replyTo: (await chat.waitFor('Which cart?')).id });
  await fetching.reached;
  await chat.click(first, '不回复');
  const second = await chat.next({ text: '[2/2]', button: '不回复' });
  fetching.release();
  await chat.waitFor({ text: 'ECHO', tone: 'done' });
  expect(promptsOf(claude).at(-1)).toContain('The big cart');
  expect(chat.messages({ button: '不回复' }).map(({ id }) => id)).toEqual([second.id]);
});
