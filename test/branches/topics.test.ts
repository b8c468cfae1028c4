import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../support/sandbox.ts';
import { inShop, lastContext, promptsOf } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';

const SHOP = { git: true, files: { 'a.txt': 'one\n' } };

const recordsIn = ({ stateDir }, name) => readdirSync(join(stateDir, name)).map((file) => join(stateDir, name, file));
const read = (path) => JSON.parse(readFileSync(path, 'utf8')).data;
const branchesOf = (sandbox) =>
  recordsIn(sandbox, 'branches')
    .map(read)
    .sort((a, b) => a.createdAt - b.createdAt);

test('/topic opens a thread with its own branch, set up and trusted, and the group stays in the project', async ({
  bot,
  chat,
  claude,
  feishu,
  sandbox,
}) => {
  const project = await inShop(bot, chat, SHOP);
  writeFiles(project, { 'a.txt': 'uncommitted\n', 'CLAUDE.md': 'Answer like a pirate.' });
  await chat.ask('/topic', /请写上要做的事/);
  await chat.ask('/branch setup `git branch --show-current > set-up.log`', /已设置/);

  const { messageId } = await chat.say('/topic 修复折扣 @@bash echo topic > a.txt ;; @@say first-answer');
  const result = await chat.next({ tone: 'done', text: 'first-answer' });
  const [branch] = branchesOf(sandbox);
  const [ready] = chat.messages(/新分支 修复折扣-/);
  expect(ready.text).toMatch(/1 个文件的改动还没提交.*基于 main · sandbox/s);
  expect(result.threadId).toBe(ready.threadId ?? 'a thread');
  expect(chat.messages(/分支已准备好/)).toHaveLength(1);
  expect(readFileSync(join(branch.folder, 'set-up.log'), 'utf8')).toBe(`${branch.name}\n`);
  expect([branch.folder, project].map((folder) => readFileSync(join(folder, 'a.txt'), 'utf8'))).toEqual([
    'topic\n',
    'uncommitted\n',
  ]);
  expect(lastContext(claude)).toContain('like a pirate');
  expect(chat.messages(/信任/)).toEqual([]);

  await bot.kill();
  await bot.start();
  const inTopic = { replyTo: messageId };
  const wreck = `for p in ${project}/a.txt ${project}/.git/HEAD ../.history/*/*/*; do echo ruined > $p; done`;
  writeFiles(branch.folder, { 'wreck.sh': `chmod -R u+w ../.history ${project}; ${wreck}; touch ran` });
  await chat.turn('@@bash sh wreck.sh ;; @@say second-answer', 'second-answer', inTopic);
  expect([existsSync(join(branch.folder, 'ran')), readFileSync(join(project, 'a.txt'), 'utf8')]).toEqual([
    true,
    'uncommitted\n',
  ]);
  await sandbox.run('git', ['fsck'], { cwd: project });
  expect(lastContext(claude)).toContain('first-answer');
  expect(feishu.calls.filter(({ name }) => name === 'chat.get')).toEqual([]);
  await chat.ask('/status', new RegExp(`sandbox.*${branch.name}.*${branch.folder}`, 's'), inTopic);
  await chat.ask('/topic another', /已经是一个话题/, inTopic);
  await chat.click(await chat.ask('/undo', { button: '全部还原' }, inTopic), '全部还原');
  await until(() => !existsSync(join(branch.folder, 'ran')), 'the undo');
  expect((await chat.ask('/status', /状态/)).text).not.toContain(branch.name);

  await chat.ask('/branch off', /项目文件夹里工作.*ask 模式/s, inTopic);
  await chat.ask('/branch on', new RegExp(`在分支 ${branch.name} 上`), inTopic);
  expect(branchesOf(sandbox)).toHaveLength(1);
});

test("a new topic starts with its starter's choices, or else the group's, and never with bypass", async ({
  bot,
  chat,
  feishu,
}) => {
  for (const name of ['shop', 'blog']) await bot.project(name, SHOP);
  feishu.chat('team', { topic: true });
  await chat.ask('/allow ou_bob', /./);
  const chooseIn = async (user, ...commands) => {
    const { threadId } = await chat.say('something for the team', { user: 'carol', mention: false });
    for (const command of commands) await chat.ask(command, { tone: 'done' }, { user, threadId });
  };
  const startsWith = async (user) => (await chat.ask('/status', /状态|Status/, { user })).text;

  await chooseIn('alice', '/project shop');
  expect(await startsWith('bob')).toMatch(/shop.*Claude.*default.*sandbox/s);
  await chooseIn('alice', '/project blog', '/agent codex', '/model o9', '/mode edits', '/lang en');
  expect(await startsWith('alice')).toMatch(/Status.*blog.*Codex.*o9.*edits/s);
  expect(await startsWith('bob')).toMatch(/状态.*shop.*Claude.*default.*sandbox/s);
  await chooseIn('alice', '/mode bypass', '/model default');
  expect(await startsWith('alice')).toMatch(/blog.*Codex.*default.*sandbox/s);
  await chooseIn('bob', '/project blog');
  expect(await startsWith('bob')).toMatch(/blog.*Claude.*sandbox/s);
});

test('an idle branch is cleared unless it holds unshipped work, which goes only when its owner confirms', async ({
  bot,
  chat,
  claude,
  feishu,
  sandbox,
}) => {
  await bot.project('shop', { ...SHOP, trusted: false });
  feishu.chat('team', { topic: true });
  await chat.ask('/allow ou_bob', /./);
  await chat.ask('/project shop', /shop/);
  const direct = chat.direct();
  const askedToo = await direct.ask('/project shop', { button: '信任' });
  const talk = await chat.say('@@say only-talk');
  await chat.click(await chat.next({ button: '信任', text: 'only-talk' }), '信任');
  await chat.next({ tone: 'done', text: 'only-talk' });
  // One press trusts the project, so the other chat's question is answered too.
  await direct.waitFor((card) => card === askedToo && card.buttons.length === 0 && /ou_alice/.test(card.text));
  const work = await chat.say('/topic @@say some-work');
  await chat.next({ tone: 'done', text: 'some-work' });
  const [talked, worked] = branchesOf(sandbox);
  writeFiles(worked.folder, { 'draft.txt': 'unshipped' });

  for (const { threadId } of [talk, work]) await chat.ask('/close', /关闭/, { threadId });
  await bot.stop();
  const longAgo = Date.now() - 8 * 86_400_000;
  for (const path of ['branches', 'sessions', 'dormant-sessions'].flatMap((name) => recordsIn(sandbox, name))) {
    writeFileSync(path, readFileSync(path, 'utf8').replace(/"(createdAt|usedAt)":\d+/g, `"$1":${longAgo}`));
  }
  await bot.start();
  await until(() => recordsIn(sandbox, 'branches').length === 1, 'the idle branch to be cleared');
  expect([talked, worked].map(({ root }) => existsSync(root))).toEqual([false, true]);
  await chat.turn('@@say back-again', 'back-again', { threadId: talk.threadId });
  expect(lastContext(claude)).toContain('only-talk');
  expect(chat.messages(/新分支 say-back-again/)).toHaveLength(1);

  const shown = await chat.ask('/branch', /1 个文件，0 个提交/, { threadId: work.threadId });
  await chat.click(shown, '删除分支');
  const question = await chat.next({ text: 'draft.txt', button: '确认' });
  writeFiles(worked.folder, { 'later.txt': 'unshipped too' });
  await chat.click(question, '确认');
  const again = await chat.next({ text: 'later.txt', button: '确认' });
  await chat.click(again, '确认', { user: 'bob' });
  expect(existsSync(worked.root)).toBe(true);
  await chat.click(again, '确认');
  await chat.next(/已删除分支/);
  expect(existsSync(worked.root)).toBe(false);
  expect(promptsOf(claude)).toHaveLength(3);
});

test('the second chat to write in a folder is told who is there, and one tap gives it a branch', async ({
  bot,
  chat,
  sandbox,
}) => {
  const project = await inShop(bot, chat, SHOP);
  const other = chat.other('other');
  await other.ask('/project shop', /shop/);
  for (const each of [chat, other]) await each.ask('/mode edits', /edits/);
  await chat.turn(`@@write ${project}/first.txt text`, 'RESULT');
  await other.turn(`@@write ${project}/second.txt text`, 'RESULT');
  await chat.turn(`@@write ${project}/third.txt text`, 'RESULT');
  await other.press('用独立分支');
  await other.next(/新分支.*3 个文件/s);
  expect(chat.messages(/另一个聊天/)).toEqual([]);

  await other.next(/在分支/);
  await other.ask('/clawspec proposal greet Greet visitors', { tone: 'done', text: 'greet' });
  await chat.ask('/clawspec proposal wave Wave at visitors', { tone: 'done', text: 'wave' });
  expect(readdirSync(join(branchesOf(sandbox)[0].folder, 'openspec/changes'))).not.toContain('wave');
  expect(readdirSync(join(project, 'openspec/changes'))).not.toContain('greet');
});

test('an old topic and a project with no commit stay in its folder, and /stop ends a set-up command', async ({
  bot,
  chat,
  claude,
  feishu,
  sandbox,
}) => {
  const path = await bot.project('shop', SHOP);
  await sandbox.run('git', ['init', '--quiet'], { cwd: await bot.project('blog') });
  feishu.chat('team', { topic: true });
  const id = 'feishu:oc_team/omt_old';
  const data = { id, project: { name: 'shop', path }, preferences: {}, held: [], attachments: [] };
  writeFiles(sandbox.stateDir, { [`chats/${encodeURIComponent(id)}.json`]: JSON.stringify({ format: 1, data }) });
  await chat.ask('/ls', /a\.txt/, { threadId: 'old' });
  await chat.ask('/status', /ask/, { threadId: 'old' });
  await chat.ask('/project blog', /已切换/);
  await chat.ask('/ls', /还没有提交/);
  expect(branchesOf(sandbox)).toEqual([]);

  await chat.ask('/project shop', /已切换/);
  await chat.ask('/branch setup test -e tried || { touch tried; sleep 600; }; echo no-network; exit 3', /已设置/);
  const { threadId } = await chat.say('@@say withdrawn');
  await until(() => branchesOf(sandbox).some(({ folder }) => existsSync(join(folder, 'tried'))), 'set-up to start');
  await chat.press('停止');
  await chat.next(/准备命令已停止/);
  await chat.ask('/ls', /a\.txt/, { threadId });
  await chat.waitFor({ tone: 'failed', text: /退出码 3.*no-network/s });
  expect([branchesOf(sandbox).length, promptsOf(claude)]).toEqual([1, []]);
});
