import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../support/sandbox.ts';
import { expect, test, until } from '../support/test.ts';
import { boxes, gate, journalOf, plannedChange, read } from './agents.ts';

test('work survives a killed bot and a killed worker, and blocks on a task that gets nowhere', async ({
  bot,
  chat,
  sandbox,
}) => {
  const { project, team } = await plannedChange({ bot, chat, sandbox }, boxes('One', 'Two', 'Three'));
  const first = gate();
  team.onTask = ({ line }) => {
    if (line === 1) return first.opened;
    if (line === 2 && team.of('task').length === 2) return '@@sleep 100000';
    return line === 3 ? `@@say ${'I looked around. '.repeat(200)}All done! (I need a password.)` : undefined;
  };
  await chat.ask('cs-work', '开始任务 [1/3]');
  await until(() => team.of('task').length === 1, 'the first task');
  const worker = await bot.panePid('gsd-shop-work');
  await bot.kill();
  first.open();
  await bot.start();
  await until(() => team.of('task').length === 2, 'the second task');
  expect(await bot.panePid('gsd-shop-work')).toBe(worker);

  process.kill(worker, 'SIGKILL');
  await chat.next({ tone: 'failed', text: /连续 3 轮[\s\S]*I need a password/ });
  expect(team.of('task').map(({ line }) => line)).toEqual([1, 2, 2, 3, 3, 3]);
  expect((await chat.waitFor({ text: /受阻[\s\S]*✓ One/ })).text.match(/. Three.*/g)[0]).toBe('▶ Three');
  await chat.ask('cs-status', /受阻[\s\S]*2\/3/);

  // An answer is no new requirement, and a question can be brought back from the list.
  const blocked = await chat.waitFor({ button: '回答并继续' });
  const question = '@@say Which database?\\n**A.** one\\n**B.** two\\n\\nLet me know.';
  team.onTask = ({ prompt }) => (prompt.includes('staging') ? undefined : question);
  await chat.ask(
    'It is in the vault',
    { tone: 'waiting', text: '执行者在问', button: '回答并继续' },
    { replyTo: blocked.id, mention: false },
  );
  expect(team.of('task').at(-1).prompt).toMatch(/I need a password[\s\S]*It is in the vault[\s\S]*Task 3 of 3/);
  await chat.click(await chat.ask('/runs', { button: '回答' }), '回答');
  await chat.next({ text: '执行者在问', button: '回答并继续' });
  await chat.waitFor({ tone: 'neutral', text: /见下方[\s\S]*执行者在问/ });
  await chat.ask('cs-continue：The small one', { text: '执行者在问', button: '回答并继续' });
  expect(team.of('task').at(-1).prompt).toContain('The small one');
  const end = await chat.ask('Use staging', { tone: 'done', button: '归档' });
  expect(end.text.match(/. Three/g)).toEqual(['✓ Three']);
  await chat.waitFor({ tone: 'neutral', text: /已处理[\s\S]*→ Use staging/ });
  expect(chat.messages(/受阻 \[/).filter(({ tone }) => tone === 'failed')).toEqual([]);
  expect(chat.messages(/(开始|完成)任务/).map(({ title }) => title)).toEqual([1, 2, 3].map((n) => `完成任务 [${n}/3]`));
  expect(read(project, 'task-3.txt')).toContain('work');

  const [run] = /\b[\da-f]{10}\b/.exec(end.text);
  await chat.ask(`/undo ${run}`, { button: '确认', text: /task-1\.txt[\s\S]*task-3\.txt/ });
  await chat.click(end, '撤销');
  await chat.click(await chat.next({ button: '确认' }), '确认');
  await chat.next({ tone: 'done', text: '已撤销' });
  expect([read(project, 'task-1.txt'), read(team.folder, 'tasks.md')]).toEqual([
    undefined,
    boxes('One', 'Two', 'Three'),
  ]);

  await chat.click(await chat.ask('/undo', { button: '确认' }), '确认');
  await chat.next({ tone: 'done', text: '已恢复' });
  expect((await bot.cli(['clean', '--days', '0'])).exitCode).toBe(0);
  await chat.ask('cs-cancel', { button: '确认', text: /task-1\.txt[\s\S]*task-3\.txt/ });
});

test("cancel stops the worker and takes back its work, keeps people's, and can be undone", async ({
  bot,
  chat,
  sandbox,
}) => {
  const lines = (first, last) => `${first}\nb\nc\nd\n${last}\n`;
  const { project, team } = await plannedChange({ bot, chat, sandbox }, boxes('One', 'Two', 'Three'), {
    'app.txt': lines('a', 'e'),
  });
  const edit = (from, to) =>
    `@@tool Edit ${JSON.stringify({ file_path: `${project}/app.txt`, old_string: from, new_string: to })}`;
  team.onTask = ({ line, usual }) =>
    [
      `@@tool Read {"file_path":"${project}/app.txt"} ;; ${edit('a', 'agent')} ;; ${usual()}`,
      undefined,
      `@@write ${project}/half.txt x ;; @@sleep 100000`,
    ][line - 1];
  await chat.say('a requirement', { mention: false });
  team.tasks = read(team.folder, 'tasks.md');
  await chat.click(await chat.ask('cs-plan', { button: '开始' }), '开始');
  // The file exists before the hook that names it as the worker's has run. The model hears of it only after.
  await until(
    () => sandbox.claude.requests.some(({ toolResult }) => toolResult?.text.includes('half.txt')),
    'the third task to be under way',
  );
  writeFiles(project, {
    'app.txt': lines('agent', 'person'),
    'task-2.txt': 'rewritten by a person\n',
    'mine.txt': 'mine\n',
  });
  const state = () =>
    ['app.txt', 'task-1.txt', 'task-2.txt', 'half.txt', 'mine.txt'].map((name) => read(project, name));
  const before = state();

  await chat.say("don't run cs-cancel", { mention: false });
  await chat.click(await chat.ask('cs-cancel', { button: '确认', text: /task-1\.txt[\s\S]*half\.txt/ }), '确认');
  expect((await chat.next({ tone: 'waiting', text: '已放弃变更' })).text).toMatch(/冲突[\s\S]*task-2\.txt/);
  const cancelled = [lines('a', 'person'), undefined, 'rewritten by a person\n', undefined, 'mine\n'];
  expect([state(), existsSync(team.folder)]).toEqual([cancelled, false]);
  await chat.ask('cs-work', '没有进行中的变更');
  await until(() => chat.messages('开始任务').length === 0, 'no task to look under way');

  await bot.restart();
  await chat.click(await chat.ask('/undo', { button: '确认' }), '确认');
  await chat.next({ tone: 'done', text: '已恢复' });
  expect(state()).toEqual(before);
  await chat.ask('cs-status', /greet[\s\S]*2 条[\s\S]*2\/3/);

  await chat.click(await chat.ask('/undo', { button: '确认' }), '确认');
  await chat.next({ tone: 'done', text: '已撤销' });
  expect([state(), existsSync(team.folder)]).toEqual([cancelled, false]);
});

test('a failed check is shown, repaired or archived knowingly, and talk can be struck out', async ({
  bot,
  chat,
  sandbox,
}) => {
  const { project, team } = await plannedChange({ bot, chat, sandbox }, boxes('One'));
  await chat.ask('/check date > check.log; test -f fixed.txt || { echo not yet; exit 1; }', '已设置');
  await chat.ask('cs-work quickly', { text: '不带参数', button: '/clawspec work' });
  const red = await chat.ask('cs-work greet', { tone: 'failed', text: '检查未通过', button: '修复' });
  expect(red.text).not.toMatch(/已完成|归档/);
  const status = await chat.ask('cs-status', { tone: 'failed', text: /检查未通过[\s\S]*not yet/, button: '修复' });
  await chat.click(status, '看文档');
  await chat.next(/proposal\.md[\s\S]*Greet at start-up[\s\S]*tasks\.md/);

  const usual = sandbox.claude.script;
  sandbox.claude.script = (request) =>
    request.prompt?.includes('asked you to repair') ? `@@write ${project}/fixed.txt x ;; @@say Fixed` : usual(request);
  await chat.click(await chat.ask('/clawspec archive', { text: '仍然归档', button: '修复' }), '修复');
  const green = await chat.next({ tone: 'done', text: '已验证', button: '归档' });

  for (const words of ['Looks good to me, thanks', 'Lunch?', 'At noon']) await chat.say(words, { mention: false });
  await chat.click(await chat.ask('/clawspec archive', { text: /\(1\) Lunch\?\s+\(2\) At noon/ }), '划掉 2');
  await chat.click(await chat.next({ text: /已从需求里划掉[\s\S]*Lunch/ }), '划掉');
  await chat.next({ text: '任务已全部完成', button: '归档' });
  expect(journalOf(project)).toEqual([]);

  rmSync(`${project}/fixed.txt`);
  await chat.ask('/check', { tone: 'failed', text: 'not yet' });
  await chat.click(await chat.ask('/clawspec archive', { text: '仍然归档', button: '确认' }), '确认');
  await chat.click(await chat.next({ tone: 'waiting', text: /已归档[\s\S]*检查仍未通过/ }), '看记录');
  expect((await chat.next(/progress\.md[\s\S]*Did 1/)).text).not.toContain('check.log');
  expect(existsSync(team.folder)).toBe(false);
  await chat.ask('/diff', /已归档的变更「greet」[\s\S]*fixed\.txt/);
  await chat.click(red, '撤销');
  expect((await chat.next({ text: /已归档的变更[\s\S]*task-1\.txt/, button: '确认' })).text).not.toContain('tasks.md');

  await chat.ask('/clawspec proposal greet Again', /openspec\/changes\/greet-2[\s\S]*加了编号/);
  await chat.click(green, '归档');
  await chat.next('所属的变更已经结束');
});

test('a change whose project was deleted can still be cancelled', async ({ bot, chat, sandbox }) => {
  const { project } = await plannedChange({ bot, chat, sandbox }, boxes('One'));
  rmSync(project, { recursive: true, maxRetries: 5 });
  await chat.click(await chat.ask('cs-cancel', { button: '确认', text: '无法还原文件' }), '确认');
  await chat.next('已放弃变更');
  await chat.ask('/project blog', '已创建项目');
});

test('a worker that adds a task for each one it ticks is stopped', async ({ bot, chat, sandbox }) => {
  const { team } = await plannedChange({ bot, chat, sandbox }, boxes('Task 1'));
  team.onTask = ({ line }) => {
    const ticked = read(team.folder, 'tasks.md').replace('[ ]', '[x]');
    writeFiles(team.folder, { 'tasks.md': ticked + boxes(`Task ${line + 1}`) });
    return '@@say One more to go.';
  };
  await chat.ask('cs-work', { tone: 'failed', text: '任务没有变少' });
  expect(team.of('task')).toHaveLength(12);
});

test('a worker that archives the change by itself leaves a way to finish', async ({ bot, chat, sandbox }) => {
  const { project, team } = await plannedChange({ bot, chat, sandbox }, boxes('One'));
  team.onTask = () => {
    writeFiles(team.folder, { 'tasks.md': '- [x] One\n' });
    mkdirSync(join(project, 'openspec/changes/archive'), { recursive: true });
    renameSync(team.folder, join(project, 'openspec/changes/archive/2026-01-01-greet'));
    return '@@say Done and archived.';
  };
  await chat.ask('cs-work', { tone: 'failed', text: /tasks\.md 不见了[\s\S]*\/clawspec archive/ });
  await chat.ask('cs-plan', /变更目录.*不见了.*\/clawspec archive/);
  await chat.ask('/clawspec archive', '已归档：greet');
});
