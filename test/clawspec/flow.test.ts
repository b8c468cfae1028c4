import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, until } from '../support/test.ts';
import { boxes, gate, journalOf, read, scriptAgents } from './agents.ts';

test.for(['claude', 'codex'])(
  'the quick start, with a pause and a second round, with %s',
  async (agent, { bot, chat, sandbox }) => {
    const workspace = join(sandbox.root, 'elsewhere');
    const project = join(workspace, 'demo-app');
    const team = scriptAgents(sandbox, project, 'add-login-flow');
    await chat.ask(`/clawspec workspace "${workspace}"`, '已设置工作区');
    await chat.ask('/clawspec use "demo-app"', '已初始化 OpenSpec');
    await chat.ask('/clawspec proposal add-login-flow "Build login and session handling"', '已创建变更');
    await chat.ask(`/clawspec worker ${agent}`, `执行者已设为 ${agent}`);
    await chat.ask('/check test -f task-1.txt', /task-1/);

    await chat.say('支持邮箱加密码登录。', { mention: false });
    await chat.say('好的', { mention: false });
    await chat.turn('access token 15 分钟过期。', 'Understood');
    await chat.ask('cs-work', '还没有完整的规划');
    const plan = await chat.ask('cs-plan', { button: '开始' });
    expect(plan.text).toContain('1.2 Test the greeting');
    expect(team.of('plan')[0].prompt).toMatch(
      /Build login[\s\S]*openspec-propose[\s\S]*支持邮箱[\s\S]*15 分钟[\s\S]*<artifact id="tasks"/,
    );
    expect(journalOf(project)).toEqual(
      [
        ['user', '支持邮箱加密码登录。'],
        ['user', 'access token 15 分钟过期。'],
        ['assistant', expect.stringContaining('Understood')],
      ].map(([role, text]) => ({
        timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
        changeName: 'add-login-flow',
        role,
        text,
      })),
    );

    const first = gate();
    team.onTask = () => first.opened;
    await chat.click(plan, '开始');
    await until(() => team.of('task').length, 'the first task');
    await chat.ask('cs-status', /执行中[\s\S]*0\/2/);
    expect((await chat.ask('/clawspec worker status', 'gsd-demo-app-work')).text).toMatch(/pid\W+\d+/);
    await chat.ask('/clawspec archive', '任务正在执行');
    await chat.ask('/clawspec pause', '当前步骤结束后暂停');
    first.open();
    await chat.next({ text: '已暂停', button: '继续' });
    expect(team.of('task')).toHaveLength(1);
    await chat.ask('/clawspec continue', { tone: 'done', button: '归档', text: 'test -f task-1.txt' });
    expect(chat.messages('完成任务').map(({ title }) => title)).toEqual(['完成任务 [1/2]', '完成任务 [2/2]']);

    await chat.say('还需要 refresh token。', { mention: false });
    await chat.ask('cs-work', /规划已过期[\s\S]*refresh token/);
    await chat.ask('/clawspec archive', '规划已过期');
    team.tasks = read(team.folder, 'tasks.md') + boxes('2.1 Refresh tokens');
    await chat.ask('cs-plan', { button: '开始', text: '2.1 Refresh tokens' });
    await chat.click(await chat.ask('cs-work', { tone: 'done', button: '归档' }), '归档');
    await chat.next('已归档');

    expect(team.of('task').map(({ agent, line }) => [agent, line])).toEqual([1, 2, 3].map((line) => [agent, line]));
    const lastAsked = JSON.stringify(
      sandbox[agent].requests.findLast(({ prompt }) => prompt?.includes('Task 3 of 3')).body,
    );
    expect(lastAsked).toContain('Task 1 of 2');
    expect(existsSync(team.folder)).toBe(false);
    expect(read(project, 'openspec/specs/greeting/spec.md')).toContain('Greet at start-up');
    const archives = join(project, '.openclaw/clawspec/archives');
    const bundle = join(archives, readdirSync(archives)[0]);
    expect(read(bundle, 'progress.md')).toContain('3/3');
    expect(read(bundle, 'changed-files.md')).toMatch(/task-1\.txt[\s\S]*task-3\.txt/);
    expect(read(bundle, 'decision-log.md')).toContain('Did 2.');
    expect(chat.messages({ button: '允许' })).toEqual([]);
    expect(JSON.parse((await bot.cli(['projects', '--json'])).stdout)).toEqual([
      { chat: 'feishu:oc_team', workspace, project: 'demo-app' },
    ]);
  },
);
