import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeFiles } from '../support/sandbox.ts';
import { expect, test } from '../support/test.ts';
import { DRAFT, gitIn, isDraftRequest, openTopic } from './support.ts';

/** What either model does. It merges the refs that it is given, as a real one would. */
function play(request) {
  const { prompt } = request;
  if (isDraftRequest(request)) return DRAFT;
  const commit = (text) =>
    `echo ${text} > a.txt && echo ${text} > ../api/${text} && git add -A .. && git commit -qm ${text}`;
  if (prompt.includes('Greet in English')) return `@@bash ${commit('hello')} && git branch backup ;; @@say Greeted`;
  if (prompt.includes('Greet in Chinese'))
    return `@@bash ${commit('nihao')} ;; @@write b.txt topic ;; @@background sleep 600 ;; @@say Greeted`;
  if (prompt.includes('cannot be shipped until'))
    return `@@bash git add -A && git commit -qm Rest; git merge --no-edit ${/^refs\S+/m.exec(prompt)} ;; @@say Stuck`;
  if (prompt.includes('is unfinished')) return '@@bash echo both > a.txt && git commit -qam Resolve ;; @@say Kept both';
}

test('two people and two agents work on one folder of a repository with no remote, and both end up merged', async ({
  bot,
  chat,
  claude,
  codex,
  feishu,
  sandbox,
}) => {
  const top = await bot.project('mono', { files: { 'web/a.txt': 'one\n', 'api/x': 'x\n' }, git: true });
  const project = writeFiles(join(top, 'web'), {
    '.codex/config.toml': 'developer_instructions = "Answer like a pirate."\n',
  });
  const own = gitIn(sandbox, top);
  Object.assign(claude, { script: play });
  Object.assign(codex, { script: play });
  await chat.ask(`/project add ${project}`, /web/);
  await chat.ask('/allow @_user_1', /已允许/, { mention: ['bob'] });
  const alice = await openTopic({ chat, sandbox, feishu }, 'Greet in English');
  await chat.ask('/agent codex', /Codex/, { user: 'bob' });
  const bob = await openTopic({ chat, sandbox, feishu }, 'Greet in Chinese', 'bob');
  expect(JSON.stringify(codex.requests)).toContain('like a pirate');
  const greetings = [top, alice.folder, bob.folder].map((folder) => readFileSync(join(folder, 'web/a.txt'), 'utf8'));
  expect(greetings).toEqual(['one\n', 'hello\n', 'nihao\n']);
  expect([top, bob.folder].map((folder) => existsSync(join(folder, 'web/b.txt')))).toEqual([false, true]);
  expect(readdirSync(alice.folder)).toEqual(['.git', 'api', 'web']);

  await alice.topic.ask('/diff all', /A api\/hello.*M web\/a\.txt/s);
  await alice.topic.click(await alice.topic.ask('/ship', { text: 'api/hello', button: '确认' }), '确认');
  await alice.topic.next(/已合并到 main[\s\S]*已经清理/);
  const preview = await bob.topic.ask('/ship', { text: /Add coupons.*与 main 冲突.*a\.txt/s, button: '确认' });
  await bob.topic.ask('/jobs', { text: 'sleep 600', button: '停止' });
  expect((await bob.topic.click(preview, '确认')).toast.type).toBe('error');
  await bot.kill();
  await bot.start();
  await bob.topic.click(preview, '确认', { user: 'alice' });
  await bob.topic.click(await bob.topic.next(/有冲突，没有合并[\s\S]*a\.txt/), '让智能体解决');
  await bob.topic.next({ text: /CONFLICT.*Stuck/s, tone: 'done' });
  await bob.topic.click(await bob.topic.ask('/ship', { text: '还没做完', button: '让智能体解决' }), '让智能体解决');
  await bob.topic.next({ text: 'Kept both', tone: 'done' });

  // Meanwhile someone works at the desk, in the project's own folder.
  writeFiles(project, { 'b.txt': 'mine\n', 'c.txt': 'c\n', 'notes.txt': 'mine\n' });
  await own('add', 'web/c.txt');
  await own('commit', '--quiet', '-m', 'Later on main');
  const resolved = await bob.topic.ask('/ship', { text: 'Resolve', button: '确认' });
  await bob.topic.click(resolved, '确认', { user: 'alice' });
  const obstructed = await bob.topic.next(/未提交的改动[\s\S]*b\.txt/);
  expect(readFileSync(join(project, 'b.txt'), 'utf8')).toBe('mine\n');
  rmSync(join(project, 'b.txt'));
  await bob.topic.click(obstructed, '重试', { user: 'alice' });
  await bob.topic.next(/已合并到 main[\s\S]*已经清理/);
  await bob.topic.next(/sleep 600.*分支已清理，后台任务随之结束/s);
  expect(await own('status', '--porcelain')).toBe('?? web/.codex/\n?? web/notes.txt');
  const merged = ['web/a.txt', 'web/b.txt', 'web/c.txt', 'api/hello', 'api/nihao'].map((path) => `main:${path}`);
  expect(await own('show', ...merged)).toBe('both\ntopic\nc\nhello\nnihao');
  expect(readdirSync(dirname(bob.folder))).toEqual(['.history']);
  expect(chat.messages(({ history }) => JSON.stringify(history).includes('总是允许'))).toEqual([]);
  await own('fsck', '--no-dangling');
});
