import { readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../support/sandbox.ts';
import { expect, test, until } from '../support/test.ts';
import { gate, journalOf, plannedChange, read } from './agents.ts';

test('discussion changes nothing, and planning only its own folder, with errors handed back twice', async ({
  bot,
  chat,
  sandbox,
  feishu,
}) => {
  const { project, team } = await plannedChange({ bot, chat, sandbox }, '');
  await chat.ask('/mode bypass', '模式已设为 bypass');
  await chat.turn(`@@write ${project}/talk.txt no`);
  await chat.ask('cs-detach', '已分离');
  await chat.say('off the record', { mention: false });
  await chat.turn(`@@write ${project}/ordinary.txt yes`);
  await chat.ask('cs-attach', '已接入');
  const slip = await chat.say('wrong chat, sorry', { mention: false });
  await until(() => journalOf(project).some(({ text }) => text.includes('wrong chat')), 'the entry');
  await feishu.recall(slip.messageId);
  // The same words twice, to the bot and to the room, each time with a file of their own.
  for (const [name, mention] of Object.entries({ draft: true, sketch: false })) {
    const file = { file_key: feishu.attach(Buffer.from(`a ${name}`), 'file'), file_name: `${name}.txt` };
    await chat.say(undefined, { type: 'file', content: file, mention: false });
    await (mention
      ? chat.turn('make it look like this', 'Understood')
      : chat.say('make it look like this', { mention }));
  }

  team.onPlan = () => `@@write ${project}/code.txt no ;; @@bash touch ${project}/ran.txt ;; @@say Planned.`;
  await chat.ask('cs-plan', { tone: 'failed', text: '没有通过校验' });
  expect(team.of('plan').map(({ prompt }) => /did not pass[\s\S]*tasks/.test(prompt))).toEqual([false, true, true]);
  expect(team.of('plan')[0].prompt).not.toMatch(/off the record|wrong chat/);
  const shown = [...team.of('plan')[0].prompt.matchAll(/- (\S+\.txt)\s+make it look like this/g)];
  expect(shown.map(([, path]) => read(path))).toEqual(['a draft', 'a sketch']);
  expect(
    ['talk.txt', 'code.txt', 'ran.txt', 'ordinary.txt'].filter((name) => read(project, name) !== undefined),
  ).toEqual(['ordinary.txt']);
  expect((await sandbox.run('git', ['status', '--porcelain'], { cwd: project })).stdout).not.toContain('.openclaw');

  const [planning, working] = [gate(), gate()];
  team.onPlan = () => planning.opened;
  await chat.say('cs-continue');
  await until(() => team.of('plan').length === 4, 'planning to begin');
  await chat.say('/login sent while planning', { mention: false });
  const secondSlip = await chat.say('wrong chat again', { mention: false });
  await chat.ask('cs-work', '正在规划');
  await feishu.recall(secondSlip.messageId);
  await until(() => !journalOf(project).some(({ text }) => text.includes('wrong chat')), 'the entry to go');
  await bot.kill();
  planning.open();
  await bot.start();
  await chat.next({ text: /规划完成[\s\S]*规划已过期[\s\S]*sent while planning/, button: '规划' });

  team.onTask = () => working.opened;
  await chat.ask('cs-plan', { button: '开始' });
  await chat.ask('cs-work', '开始任务');
  await chat.say('sent while working', { mention: false });
  await chat.ask('cs-plan', '任务正在执行');
  await chat.ask('cs-continue', { button: '暂停', text: '0/' });
  working.open();
  const end = await chat.next({ tone: 'done', text: /规划已过期[\s\S]*sent while working/ });
  expect(end.buttons).not.toContain('归档');
});

test('Codex plans inside the change folder too', async ({ bot, chat, sandbox }) => {
  const { project, team } = await plannedChange({ bot, chat, sandbox }, '');
  await chat.ask('/agent codex', { tone: 'done' });
  team.onPlan = ({ usual }) => `@@write ${project}/code.txt no ;; ${usual()}`;
  await chat.ask('cs-plan', { button: '开始', text: '1.1 Print the greeting' });
  expect([team.turns[0].agent, read(project, 'code.txt')]).toEqual(['codex', undefined]);
});

test('tasks are counted as OpenSpec counts them, and its refusal to archive is shown', async ({
  bot,
  chat,
  sandbox,
}) => {
  const tasks = '* [x] 1.1 Parent\r\n  + [ ] 1.1.1 Nested\r\n1. [X] Numbered\r\n- [a link](x)\r\n';
  const { project, team } = await plannedChange({ bot, chat, sandbox }, tasks);
  await chat.ask('cs-status', '2/3');
  await chat.ask('/clawspec archive', /还有 1 项任务未完成[\s\S]*1\.1\.1 Nested/);

  const spec = read(team.folder, 'specs/greeting/spec.md');
  writeFiles(team.folder, {
    'tasks.md': tasks.replace('[ ]', '[x]'),
    'specs/greeting/spec.md': spec.replace('ADDED', 'MODIFIED'),
  });
  await chat.ask('/clawspec archive', /OpenSpec 没有完成[\s\S]*MODIFIED/);
  await chat.ask('cs-status', /greet[\s\S]*3\/3/);
  writeFiles(team.folder, { 'specs/greeting/spec.md': spec });

  // The bot dies while OpenSpec is at work.
  const watcher = watch(join(project, 'openspec/specs'), () => bot.running && process.kill(bot.pid, 'SIGKILL'));
  await chat.say('/clawspec archive');
  await until(() => !bot.running, 'the crash');
  watcher.close();
  await bot.start();
  await chat.next('已归档');
  await chat.ask('cs-plan', '没有进行中的变更');
  expect([chat.messages('已归档').length, readdirSync(join(project, 'openspec/changes/archive')).length]).toEqual([
    1, 1,
  ]);
  expect(read(project, 'openspec/specs/greeting/spec.md').match(/Greet at start-up/g)).toHaveLength(1);
});
