import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { isAcknowledgement, splitProposal } from '../../src/workflows/clawspec/parse.ts';
import { freshCounts, next } from '../../src/workflows/clawspec/progress.ts';
import { parseTasks } from '../../src/workflows/clawspec/tasks.ts';
import { REPO } from '../support/sandbox.ts';
import { expect, test, until } from '../support/test.ts';
import { read } from './agents.ts';

const changesIn = (project) => readdirSync(join(project, 'openspec/changes')).filter((name) => name !== 'archive');

test('commands work as people type them', async ({ bot, chat, sandbox }) => {
  const project = await bot.project('my app');
  await chat.ask('/clawspec', 'cs-plan');
  await chat.ask('/clawspec workspace D:\\clawspec\\workspace', '绝对路径');
  await chat.ask('/clawspec use ../outside', { text: '之外', button: '添加为项目' });
  await chat.ask('/clawspec use shop fix the cart', { button: '新建 shop fix the cart' });
  expect(readdirSync(sandbox.workspace)).not.toContain('shop fix the cart');
  await chat.press('新建 shop fix the cart');
  await chat.next('已选择项目 shop fix the cart');
  await chat.ask('/clawspec use “my app”', '已选择项目 my app');
  await chat.ask('CS-PLAN。', '没有进行中的变更', { mention: false });
  await chat.ask("/clawspec proposal x user's login", /已创建变更：x[\s\S]*user.*s login/);
  expect(read(project, 'openspec/changes/x/README.md')).toContain("user's login");
  await chat.ask('`cs-work`', '还没有完整的规划', { mention: false });
  await chat.ask('／clawspec STATUS', '讨论需求');
  await chat.ask('cs-wrok', '是想用 work');
  await chat.ask('cs-pause，先停 一下', /pause 不带参数.*先停 一下/, { mention: false });
  await chat.ask('cs-work吧', '是想用 work', { mention: false });
  await chat.ask('/clawspec worker：codex', '执行者已设为 codex');
  await chat.ask('cs-deattach', '已分离');
  await chat.ask('/clawspec worker gpt', 'codex');
  await chat.ask('/clawspec doctor', 'OpenSpec');
  expect(read(project, '.openclaw/clawspec/planning-journal.jsonl')).toBe('');

  await chat.click(await chat.ask('/clawspec cancel', { button: '确认' }), '确认');
  await chat.next('已放弃变更');
  await chat.ask('/clawspec proposal 用户登录 支持邮箱', '已创建变更：用户登录');
  expect(changesIn(project)).toEqual([expect.stringMatching(/^change-[0-9a-f]{6}$/)]);
  await bot.stop();
  expect((await bot.cli(['projects'])).stdout).toMatch(new RegExp(`${sandbox.workspace} +my app +change-`));
});

test('a repository has one unfinished change, which no chat walks away from and an owner can take over', async ({
  bot,
  chat,
  sandbox,
}) => {
  const project = await bot.project('shop', { git: true, files: { 'web/index.html': '' } });
  symlinkSync(project, join(sandbox.workspace, 'alias'));
  const chats = [chat, chat.other('ops')];
  await chat.ask('/allow @_user_1', '已允许', { mention: ['bob'] });
  await chat.ask('/clawspec workspace /tmp', '管理员', { user: 'bob' });
  await chat.ask('/clawspec use shop', '已选择项目');
  await chats[1].ask('/clawspec use alias', '已选择项目');
  const answers = await Promise.all(
    chats.map((one, n) => one.ask(`/clawspec proposal change${n}`, /已创建变更|未完成的变更/)),
  );
  expect(changesIn(project)).toHaveLength(1);
  const [holder, other] = answers[0].tone === 'done' ? chats : chats.toReversed();

  for (const leave of [
    '/project blog',
    '/clawspec use blog',
    `/clawspec workspace ${sandbox.root}/other`,
    '/clawspec proposal more',
  ]) {
    await holder.ask(leave, '还没有结束');
  }
  await other.ask('/project shop/web', { tone: 'done' });
  const refusal = await other.ask('/clawspec proposal inner', { button: '接管' });

  await holder.say('from a stranger', { user: 'mallory', mention: false });
  await holder.say('from a member', { user: 'bob', mention: false });
  await until(() => read(project, '.openclaw/clawspec/planning-journal.jsonl'), 'the entry');
  await bot.restart();
  expect((await other.click(refusal, '接管', { user: 'bob' })).toast.content).toContain('管理员');
  await other.click(refusal, '接管');
  expect((await other.next('from a member')).text).not.toContain('stranger');
  await holder.waitFor('已被接管');
  await holder.ask('/project blog', '已创建项目');
});

test('an OpenSpec call that hangs is stopped, and leaves no change behind', async ({ stoppedBot, chat, sandbox }) => {
  const project = await stoppedBot.project('shop', { files: { 'openspec/changes/archive/.gitkeep': '' } });
  // Reading a pipe that nobody writes to never ends.
  await sandbox.run('mkfifo', [join(project, 'openspec/config.yaml')]);
  await stoppedBot.start({ LARKMUX_TOOL_TIMEOUT_SECONDS: '2' });
  await chat.ask('/clawspec use shop', '已选择项目');
  await chat.ask('/clawspec proposal slow', /openspec new 超过 2 秒/);
  await chat.ask('/project blog', '已创建项目');
});

test("any tasks.md is read as OpenSpec's own parser reads it", async () => {
  const { parseTaskLines } = await import(join(REPO, 'node_modules/@fission-ai/openspec/dist/utils/task-progress.js'));
  const of = fc.constantFrom;
  const line = fc.tuple(
    of('', '  ', '\t', '> ', '\ufeff'),
    of('-', '*', '+', '1.', '12)', '#', ''),
    of('', ' '),
    of('[ ]', '[x]', '[X]', '[ x ]', '[]', '[~]', '[WIP]', '[x x]', '[  ]', '[完]', '[[]', '[', ''),
    of(' 1.1 Do it', '(link)', '[ref]', 'tight', ' [x] twice ', ''),
    of('\n', '\r\n'),
  );
  const property = fc.property(fc.array(line), (lines) => {
    const markdown = lines.flat().join('');
    expect(parseTasks(markdown).map(({ done, text }) => ({ done, description: text }))).toEqual(
      parseTaskLines(markdown),
    );
    expect(parseTasks(markdown.replace(/\r?\n/g, '\r'))).toEqual(parseTasks(markdown));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  ['add-login：支持邮箱，还有短信', 'add-login', '支持邮箱，还有短信'],
  ['邮箱登录，token 15 分钟过期', '邮箱登录', 'token 15 分钟过期'],
  ['add-login: by email, or phone', 'add-login', 'by email, or phone'],
  ['“登录，注册”：都用邮箱', '登录，注册', '都用邮箱'],
])('the proposal %s has a name and a description', (typed, title, description) => {
  expect(splitProposal(typed)).toEqual({ title, description });
});

test('a task counts as done once it is ticked, even if the same turn has reopened another', () => {
  const task = (tag) => ({ type: 'spawn_subtask', title: tag, tag });
  const run = { lang: 'en', data: freshCounts({ done: 1, total: 2 }) };
  const after = (open, doneTags) =>
    next(run, { step: task('two'), text: '' }, { done: 1, total: 2, step: task(open), doneTags }).data.last;
  expect(after('one', ['two'])).toMatchObject({ title: 'two', ticked: true });
  expect(after('two', ['one'])).toMatchObject({ title: 'two', ticked: false });
});

test('a bare acknowledgement is no requirement, but a short requirement is', () => {
  const texts = [
    '好的',
    'OK!',
    '嗯嗯，收到',
    '👍',
    '+1',
    'thank you',
    '[THUMBSUP]',
    '可以的，谢谢你',
    'sounds good',
    '[赞][捂脸]',
    'Looks good to me, thanks',
    '看起来不错，辛苦了',
    '[支持导出]',
    'Looks good, add a logout',
    '[export]',
    '不行',
    '用 go',
    '好的，再加注册',
    'no',
    '15',
    'C++',
  ];
  expect(texts.filter((text) => !isAcknowledgement(text))).toEqual(texts.slice(12));
});
