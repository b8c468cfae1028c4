import { existsSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { boxes, plannedChange } from '../clawspec/agents.ts';
import { playCrew, played } from '../crew/models.ts';
import { writeFiles } from '../support/sandbox.ts';
import { inShop } from '../support/shop.ts';
import { expect, test } from '../support/test.ts';
import { INSIDE, startWeb, writeProbe } from './world.ts';

test("the project's check and a run's scripts keep to the boundary, and never run without it", async ({
  bot,
  chat,
  sandbox,
}) => {
  const project = await inShop(bot, chat, { git: true });
  const tried = writeProbe({ sandbox, bot, project, web: await startWeb() });
  // These hooks are missing, and so is the protected folder that they belong in.
  await sandbox.run('git', ['config', 'core.hooksPath', '.husky/_'], { cwd: project });
  await chat.ask('/mode sandbox', '模式已设为');
  await chat.ask('/check sh probe.sh check', '已设置');
  await chat.ask('/check', { tone: 'done', text: '已验证' });
  expect(tried('check')).toEqual(INSIDE);

  const script = { type: 'run_script', command: 'sh probe.sh script && git add -A && git commit -qm Tried; exit 3' };
  await bot.cli(['task', 'plan', JSON.stringify({ goal: 'Try', action_queue: [script] }), '--chat', chat.id]);
  await chat.press('确认');
  await chat.click(await chat.next({ tone: 'failed', button: '取消任务' }), '取消任务');
  expect(tried('script')).toEqual(INSIDE);
  const committed = await sandbox.run('git', ['ls-tree', '--name-only', 'HEAD'], { cwd: project });
  expect(committed.stdout.split('\n')).toEqual(readdirSync(project).filter((name) => name !== '.git'));

  writeFiles(project, { '.gitignore': 'big.db\n', 'big.db': 'x'.repeat(300_000) });
  await chat.click(await chat.ask('/check rm big.db', { button: '确认' }), '确认');
  await chat.next('已设置');
  await chat.click(await chat.ask('/check', { button: '找回' }), '找回');
  await chat.next('已找回');
  expect(statSync(join(project, 'big.db')).size).toBe(300_000);

  if (process.platform !== 'linux') return;
  symlinkSync('/bin/false', join(sandbox.bin, 'bwrap'));
  await bot.restart();
  await chat.click(await chat.ask('/check touch uncontained', { button: '确认' }), '确认');
  await chat.next('已设置');
  await chat.ask('/check', { tone: 'failed', text: '沙箱' });
  expect(existsSync(join(project, 'uncontained'))).toBe(false);
});

test('work that larkmux starts for a chat in sandbox mode runs there unasked', async ({ bot, chat, sandbox }) => {
  const { project, team } = await plannedChange({ bot, chat, sandbox }, boxes('One'));
  writeFiles(project, { '.claude/commands/gsd-stats.md': 'Count.\n', '.claude/commands/gsd-help.md': 'Help.\n' });
  await chat.ask('/mode sandbox', '模式已设为');
  const touch = (name) => `@@bash touch ${name} ~/${name}`;

  team.onTask = () => {
    writeFiles(team.folder, { 'tasks.md': '- [x] 1.1 One\n' });
    return touch('by-cs-work');
  };
  await chat.ask('cs-work', { tone: 'done', button: '归档' });
  await chat.ask('cs-detach');

  const turns = playCrew(sandbox, project, {
    implement: () => touch('by-implementer'),
    review: ({ file }) => `@@write ${file} VERDICT: APPROVED`,
  });
  await chat.click(await chat.ask('/code 从头开始做 CSV 导出', { button: '确认' }), '确认');
  await chat.next({ tone: 'done', text: '审查结论' });
  expect(played(turns)).toEqual(expect.arrayContaining(['codex implement']));

  sandbox.claude.script = ({ prompt }) => {
    if (prompt.includes('that you would go on')) return touch('by-promise');
    return prompt.startsWith('/gsd-stats') ? touch('by-batch') : undefined;
  };
  await chat.turn('@@say 我来收尾。', '让它接着做了');
  await chat.ask('/gsd:help\n/gsd:stats', { tone: 'done', text: '2/2' });
  await bot.cli(['send', 'shop', touch('by-send'), '--wait'], { reject: true });

  const madeIn = (folder) => readdirSync(folder).filter((name) => name.startsWith('by-'));
  expect(madeIn(project)).toEqual(['by-batch', 'by-cs-work', 'by-implementer', 'by-promise', 'by-send']);
  expect(madeIn(sandbox.home)).toEqual([]);
});
