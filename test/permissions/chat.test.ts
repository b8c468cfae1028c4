import { appendFileSync, existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../support/sandbox.ts';
import { holdModel, inShop } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';

const RESULT = { tone: 'done', text: /RESULT/ };
const REQUEST = { button: '总是允许' };

async function refuse(chat, card) {
  await chat.click(card, '拒绝');
  await chat.next(RESULT);
}

test('what Claude Code would allow by itself asks, a rule keeps to its folder, and a card says what is lost', async ({
  sandbox,
  bot,
  chat,
}) => {
  const permissions = { deny: ['Bash(touch forbidden)'] };
  writeFiles(sandbox.home, { '.claude/settings.json': JSON.stringify({ permissions }) });
  const files = { 'keep.csv': 'keep', 'scratch/old.csv': 'old', 'big.log': 'a line of the log\n'.repeat(700_000) };
  const shop = await inShop(bot, chat, { files });

  const cron = await chat.ask(
    '@@tool ScheduleWakeup {"delaySeconds":3000,"reason":"r","prompt":"tidy up","noop":false}',
    REQUEST,
  );
  expect([cron.title, cron.text]).toEqual(['请求设置定时任务', expect.stringContaining('prompt: "tidy up"')]);
  await refuse(chat, cron);
  expect((await chat.ask('@@bash touch forbidden', RESULT)).text).toContain('denied');

  const big = join(shop, 'big.log');
  const overwrite = await chat.ask(`@@tool Read {"file_path":"${big}","limit":1} ;; @@write ${big} gone`, REQUEST);
  expect(overwrite.title).toMatch(/危险.*覆盖文件/);
  expect(overwrite.text).toMatch(/big\.log 现有的全部内容（12\.0 MB）将被替换.*无法撤销/);
  await refuse(chat, overwrite);
  expect(statSync(big).size).toBe(files['big.log'].length);

  await chat.say('@@bash cd scratch ;; @@bash rm -f *.csv');
  const remove = await chat.next(REQUEST);
  expect(remove.text).toMatch(/在 scratch 里运行.*rm -f \*\.csv/s);
  expect(remove.text.match(/rm -f/g)).toHaveLength(1);
  await chat.click(remove, '总是允许');
  await chat.next(RESULT);
  await chat.ask('/rules', /在 scratch 里.*rm -f/);
  await chat.ask('@@bash rm -f *.csv', RESULT);
  await refuse(chat, await chat.ask(`@@bash cd ${shop} ;; @@bash rm -f *.csv`, REQUEST));
  expect(['scratch/old.csv', 'keep.csv'].map((name) => existsSync(join(shop, name)))).toEqual([false, true]);
});

test('a rule keeps to its folder in Codex too, and everyday reads do not ask', async ({ bot, chat }) => {
  const shop = await inShop(bot, chat, { files: { 'keep.csv': 'GET /api/users\n', 'scratch/old.csv': 'old' } });
  await chat.ask('/agent codex', /codex/);
  const removeIn = (folder) =>
    `@@tool exec_command ${JSON.stringify({ cmd: 'rm *.csv', workdir: join(shop, folder) })}`;
  await chat.click(await chat.ask(removeIn('scratch'), { ...REQUEST, text: /在 scratch 里/ }), '总是允许');
  await chat.next(RESULT);
  await chat.ask(removeIn('scratch'), RESULT);
  await chat.click(await chat.ask(removeIn('.'), REQUEST), '拒绝');
  await chat.next({ tone: 'finished' });
  expect(existsSync(join(shop, 'scratch/old.csv'))).toBe(false);
  await chat.ask('@@bash echo ---; grep /api/users *.csv', { tone: 'done', text: 'GET /api/users' });
});

test('leaving bypass reaches the running turn and the queued one, across a restart', async ({ bot, chat, claude }) => {
  const shop = await inShop(bot, chat);
  await chat.ask('/mode bypass', /模式已设为 bypass/);
  const hold = holdModel(claude, 'running');
  await chat.say('@@bash touch running');
  await until(() => hold.reached);
  await chat.ask('@@bash touch queued', /排队中/);
  await chat.ask('/mode ask', /立即/);
  await bot.restart();
  hold.release();
  for (const text of ['touch running', 'touch queued']) await refuse(chat, await chat.waitFor({ ...REQUEST, text }));
  expect(['running', 'queued'].filter((name) => existsSync(join(shop, name)))).toEqual([]);
});

test('leaving bypass stops a Codex turn that would not ask, and what follows asks', async ({ bot, chat, codex }) => {
  const shop = await inShop(bot, chat);
  await chat.ask('/agent codex', /codex/);
  await chat.ask('/mode bypass', /模式已设为 bypass/);
  const hold = holdModel(codex, 'running');
  await chat.say('@@bash touch running');
  await until(() => hold.reached);
  await chat.ask('@@bash touch queued', /排队中/);
  await chat.ask('/mode ask', /已经停止/);
  const queued = await chat.waitFor({ ...REQUEST, text: 'touch queued' });
  hold.release();
  await refuse(chat, queued);
  await chat.click(await chat.waitFor({ button: '继续' }), '继续');
  await refuse(chat, await chat.next({ ...REQUEST, text: 'touch running' }));
  expect(['running', 'queued'].filter((name) => existsSync(join(shop, name)))).toEqual([]);
});

test('总是允许 on a Codex MCP tool covers that tool, and no other runs on its own say-so', async ({
  sandbox,
  bot,
  chat,
}) => {
  const server = { command: process.execPath, args: [join(import.meta.dirname, 'mcp-server.mjs')] };
  const entry = Object.entries(server).map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`);
  appendFileSync(join(sandbox.home, '.codex/config.toml'), `\n[mcp_servers.board]\n${entry.join('')}`);
  await inShop(bot, chat, { files: { '.gitignore': '*.db\n', 'shop.db': 'orders\n' }, git: true });
  await chat.ask('/agent codex', /codex/);
  const post = await chat.ask('@@tool mcp__board.post {"text":"one"}', REQUEST);
  expect(post.title).toBe('请求使用 board 的 post');
  await chat.click(post, '总是允许');
  await chat.next({ tone: 'done', text: 'post did one' });
  await chat.ask('@@tool mcp__board.post {"text":"two"}', { tone: 'done', text: 'post did two' });
  await refuse(chat, await chat.ask('@@tool mcp__board.purge {"text":"all"}', REQUEST));

  const overwrite = await chat.ask('@@write shop.db empty', REQUEST);
  expect(overwrite.text).toMatch(/shop\.db 现有的全部内容（7 B）将被替换.*无法撤销/);
  await refuse(chat, overwrite);

  await chat.ask('/mode bypass', /模式已设为 bypass/);
  await chat.ask('@@tool mcp__board.purge {"text":"all"}', { tone: 'done', text: 'purge did all' });
});

test("a deleted project's rules do not pass to a new one of its name", async ({ bot, chat }) => {
  const shop = await inShop(bot, chat);
  await chat.click(await chat.ask('@@bash touch a', REQUEST), '总是允许');
  await chat.next(RESULT);
  rmSync(shop, { recursive: true });
  await chat.ask('/project shop', /shop/);
  await chat.ask('/rules', /还没有规则/);

  await chat.ask('/rules add touch', /touch/);
  await chat.ask('/rules', /touch/);
  rmSync(shop, { recursive: true });
  await chat.ask('/clawspec use shop', { tone: 'done', text: /shop/ });
  await chat.ask('/rules', /还没有规则/);
});
