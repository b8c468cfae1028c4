import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { signal } from '../support/processes.ts';
import { CLIS } from '../support/sandbox.ts';
import { inShop, lastContext } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';
import { playCrew, played } from './models.ts';

const UUID = /对话 [\da-f-]{36}/g;

test('plan, implement, review: a rejection goes back to the implementer, across a restart', async ({
  bot,
  chat,
  sandbox,
}) => {
  const project = await inShop(bot, chat, { git: true, files: { 'cart.js': 'cart\n' } });
  await chat.ask('/check echo checked $((6 * 7)) | tee check.log', { tone: 'done' });
  let restarted = false;
  const turns = playCrew(sandbox, project, {
    plan: ({ file }) =>
      `@@write ${project}/sneaked.js x ;; @@bash touch sneaked ;; @@write ${file} PLAN: add an export module`,
    async review({ file, asked }) {
      await until(() => restarted, 'the restart');
      writeFileSync(join(project, 'mine.txt'), 'by a person\n');
      return `@@write ${file} ${asked === 1 ? 'VERDICT: CHANGES\\nQuote the commas' : 'VERDICT: APPROVED\\nGood now'}`;
    },
    rework: () => `@@write ${project}/quote.js quoted`,
  });

  const proposal = await chat.ask('/code 从头开始做 CSV 导出', { button: '确认' });
  expect(proposal.text).toMatch(/1. 规划 · Claude Code · 只读\s+2. 实现 · Codex · 可改文件\s+3. 审查 · Claude Code/);
  expect(turns).toEqual([]);
  await chat.click(proposal, '确认');
  await until(() => turns.some(({ stage }) => stage === 'review'), 'the review');
  await bot.kill();
  restarted = true;
  await bot.start();
  const final = await chat.waitFor({ text: '审查结论：通过（返工 1 轮）', tone: 'done' });

  expect(played(turns)).toEqual([
    'claude plan',
    'codex implement',
    'codex report',
    'claude review',
    'codex rework',
    'codex report',
    'claude review',
  ]);
  const [, implement, , review, rework, , second] = turns;
  expect(implement.prompt).toContain('PLAN: add an export module');
  expect(review.prompt).toMatch(/REPORT: the work is done[\s\S]*\+first draft[\s\S]*passed[\s\S]*checked 42/);
  expect(review.context).not.toContain('You are the planning stage');
  expect(rework.prompt).toContain('Quote the commas');
  expect(rework.context).toContain('You are the implementation stage');
  expect(second.prompt).toMatch(/\+first draft[\s\S]*\+quoted/);
  expect(new Set(final.text.match(UUID)).size).toBe(3);
  expect(final.text).toMatch(/实现 · Codex[\s\S]*REPORT[\s\S]*改动了 2 个文件[\s\S]*echo checked/);
  expect((await sandbox.run('git', ['status', '--short', '--ignored'], { cwd: project })).stdout).toBe(
    '?? check.log\n?? export.js\n?? mine.txt\n?? quote.js',
  );
  expect(chat.messages(/(规划|实现|审查)完成/)).toHaveLength(5);
  expect(final.text).toMatch(/别人改动的 1 个文件\W+mine\.txt[\s\S]*检查写入的 1 个文件\W+check\.log/);
  expect(second.prompt).not.toMatch(/mine\.txt|added check\.log/);
  await chat.click(final, '看改动');
  await chat.next('+quoted');
  expect((await chat.ask('/diff', /\+first draft[\s\S]*\+quoted/)).text).not.toMatch(/mine\.txt|check\.log/);
  await chat.ask('/undo', { button: '确认', text: /export\.js[\s\S]*quote\.js/ });
});

test('analyse, implement: a missing file is asked for in the same conversation, and replies continue a stage', async ({
  bot,
  chat,
  sandbox,
  claude,
  feishu,
}) => {
  const project = await inShop(bot, chat);
  const turns = playCrew(sandbox, project, {
    analyse: () =>
      `@@tool Read {"file_path":"${/^- (\/.*)$/m.exec(turns[0].prompt)[1]}"} ;; @@say The cart does too much`,
    missing: ({ file }) => `@@write ${file} ANALYSIS: split the cart${'\\nand more'.repeat(400)}\\nTHE END`,
  });
  const content = { file_key: feishu.attach('Keep the totals'), file_name: 'notes.txt' };
  await chat.say(undefined, { type: 'file', content, mention: false });
  await chat.click(await chat.ask('/code refactor the cart module', { button: '确认' }), '确认');
  await chat.next({ text: '改动了 1 个文件', tone: 'done' });
  expect(played(turns)).toEqual(['claude analyse', 'claude missing', 'codex implement', 'codex report']);
  expect(turns[1].context).toMatch(/Keep the totals.*The cart does too much/);
  expect(turns[2].prompt).toContain('notes.txt');

  const stage = await chat.waitFor('分析完成');
  await chat.click(stage, '全文');
  await chat.next('THE END');
  const reply = { replyTo: stage.id, mention: false };
  await chat.turn(`@@write ${project}/sneaked.js x ;; @@say Because it is large`, 'Because it is large', reply);
  expect(lastContext(claude)).toContain('The cart does too much');
  expect(lastContext(claude)).not.toContain('may be gone');
  expect(existsSync(join(project, 'sneaked.js'))).toBe(false);

  await bot.kill();
  for (const { pid } of await sandbox.panes()) signal(pid);
  await bot.killTmux();
  rmSync(join(sandbox.home, '.claude/projects'), { recursive: true, maxRetries: 5 });
  await bot.start();
  await chat.turn('@@say Still large', 'Still large', reply);
  expect(lastContext(claude)).toMatch(/refactor the cart module.*ANALYSIS: split the cart/);
  expect(lastContext(claude)).not.toContain('The cart does too much');
});

test('implement, review: the pipeline and its agents can be changed, and two rounds of rework are the most', async ({
  bot,
  chat,
  sandbox,
}) => {
  const project = await inShop(bot, chat);
  const turns = playCrew(sandbox, project, {
    review: ({ file, asked }) =>
      `@@write ${project}/sneaked.js x ;; @@write ${file} VERDICT: CHANGES\\nStill wrong in try ${asked}`,
    rework: ({ asked }) => `@@write ${project}/try-${asked}.js again`,
  });
  await chat.click(await chat.ask('/code 排查导出失败', { button: '确认' }), '加审查');
  await chat.click(await chat.next('请确认分工: 实现 → 审查'), '确认', {
    form: { implement: 'claude', review: 'codex' },
  });
  const final = await chat.next({ text: '审查未通过', tone: 'failed' });
  const round = ['claude report', 'codex review'];
  expect(played(turns)).toEqual(['claude implement', ...round, 'claude rework', ...round, 'claude rework', ...round]);
  expect(final.text).toContain('Still wrong');
  expect(readdirSync(project)).toEqual(['export.js', 'try-1.js', 'try-2.js']);
  const [archived] = readdirSync(join(sandbox.stateDir, 'handover'));
  expect(await bot.cli(['task', 'status', '--run', archived, '--wait'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('审查未通过'),
  });
  await chat.ask('/runs nonsense', '没有编号为 nonsense');
  const list = await chat.ask('/runs', { text: '审查未通过', button: '结果' });
  expect(list.text).not.toContain('已完成');
  await chat.click(list, '结果');
  await chat.next({ tone: 'failed', text: 'Still wrong', button: '看改动' });
  await chat.turn('Deal with that @@say On it', 'On it', { replyTo: final.id });
  expect(lastContext(sandbox.claude)).toContain('Still wrong in try 3');

  await chat.ask('/mode edits', '模式已设为 edits');
  await chat.ask(`/code 用 claude 修一下 @@write ${project}/a.js one`, { text: '已完成 · 未验证', button: '检查' });
  await chat.ask('/check test ! -e b.js', '已设置');
  await chat.ask(`/code 用 claude 修一下 @@write ${project}/b.js two`, { text: '检查未通过', button: '修复' });
});

test('locate, fix, verify: without Codex, Claude does it all and the cards say so', async ({
  stoppedBot: bot,
  chat,
  sandbox,
}) => {
  symlinkSync(join(CLIS, 'claude'), join(sandbox.bin, 'claude'));
  await bot.start({ PATH: sandbox.pathWithoutAgents, LARKMUX_LANG: 'en' });
  const project = await inShop(bot, chat, { git: true });
  const turns = playCrew(sandbox, project, {
    verify: ({ file }) => `@@write ${file} Looks fine, I suppose`,
    missing: ({ file, asked }) => (asked < 3 ? '@@say No' : `@@write ${file} **Verdict:** approved, no changes needed`),
  });
  const notice = 'Codex is not available, so Claude Code does its part.';
  await chat.ask('/code fix the typo @@say Fixed', notice);
  await chat.next({ text: 'Fixed', tone: 'done' });

  await chat.click(await chat.ask('/code diagnose the wrong total', { text: notice, button: 'Confirm' }), 'Confirm');
  const blocked = await chat.next({ text: 'asked twice', button: 'Answer and continue' });
  await chat.say('Start with the verdict', { replyTo: blocked.id, mention: false });
  expect((await chat.next({ text: 'Verdict: approved', tone: 'done' })).text).toContain(notice);
  expect(played(turns)).toEqual(
    ['locate', 'fix', 'report', 'verify', 'missing', 'missing', 'missing'].map((stage) => `claude ${stage}`),
  );
  expect(turns.at(-1).prompt).toContain('Start with the verdict');
  expect(turns[1].prompt).toContain('CAUSE: the total is off by one');
  expect(readFileSync(join(project, 'total.js'), 'utf8')).toBe('fixed\n');

  // Someone who moves to a branch before confirming wants the work done there.
  const proposal = await chat.ask('/code refactor the cart module', { button: 'Confirm' });
  await chat.ask('/branch on cart', { tone: 'done' });
  await chat.click(proposal, 'Confirm');
  await until(() => turns.some(({ stage }) => stage === 'analyse'), 'the first stage');
  const { body } = sandbox.claude.requests.find(({ prompt }) => prompt?.startsWith('You are the analysis stage'));
  expect(/working directory: ([^\s\\]+)/.exec(JSON.stringify(body))[1]).toContain('/.branches/');
});

test('plain questions need no agent, a light task runs at once, and a heavy one in the background', async ({
  bot,
  chat,
  claude,
  codex,
  sandbox,
}) => {
  const files = {
    'src/cart.js': 'a\nb\nc',
    'src/pay.js': 'a\n',
    'src/icons/logo.png': '\0',
    'src/__init__.py': '',
    'dist/big.js': 'x\n'.repeat(99),
    '.gitignore': 'dist\n',
  };
  await inShop(bot, chat, { files, git: true });
  await chat.ask('/code', '请在 /code 后面写上任务');
  await chat.ask('/code 项目有多少行代码？', '3 个文本文件，共 5 行');
  await chat.ask('/code how many lines in cart.js', '1 个文本文件，共 3 行');
  await chat.ask('/code src 下有哪些文件', 'pay.js');
  await chat.ask('/code 查 git 记录', 'Start');
  await chat.ask('/code 有没有 pay.js', /没有 pay.js[\s\S]*src\/pay.js/);
  await chat.ask('/code logo.png 在吗', 'src/icons/logo.png');
  await chat.ask('/code is there an icons folder', 'src/icons/');
  await chat.ask('/code is there a `__init__.py`', 'src/__init__.py');
  await chat.ask('/code does src/pay.js exist?', '有 src/pay.js');
  await chat.ask('/code does ../../home/.gitconfig exist', { text: '.gitconfig', tone: 'waiting' });
  await chat.ask('/code 让 gemini 看一下', { text: 'gemini', tone: 'waiting' });
  expect([...claude.requests.filter(({ kind }) => kind === 'main'), ...codex.requests]).toEqual([]);

  const settings = join(sandbox.home, '.codex/config.toml');
  const loggedIn = readFileSync(settings, 'utf8');
  writeFileSync(settings, loggedIn.replace(/^model_provider.*/m, ''));
  await chat.turn('/code 修一下标题 @@say 代劳了', /代劳了[\s\S]*Claude Code/);
  await chat.waitFor('Codex 不可用，改由 Claude Code 来做');
  writeFileSync(settings, loggedIn);

  const done = await chat.turn('/code 修一下按钮 @@say 修好了', '修好了');
  const [first] = chat.messages(/交给 Codex|修一下按钮/);
  expect(first.text).toMatch(/交给 Codex\s+原因：需要定位并修复/);
  await chat.turn('@@say 也改了', /也改了[\s\S]*Codex/, { replyTo: done.id, mention: false });
  expect(JSON.stringify(codex.requests.findLast(({ side }) => !side).body.input)).toContain('修好了');

  const heavy = await chat.ask('/code 审查整个项目 @@bash touch probe ;; @@say 没有问题', { button: '允许' });
  await chat.waitFor(/交给 Claude Code[\s\S]*后台/);
  await chat.turn('@@say 我还在', '我还在');
  await chat.click(heavy, '拒绝');
  const result = await chat.next({ text: /对话 [\s\S]*没有问题/, tone: 'done' });

  // A reply gets the mode of its card's project, not of the one that the chat has moved to.
  await chat.ask('/project blog', '已创建项目');
  await chat.ask('/mode bypass', '模式已设为 bypass');
  await chat.ask('@@bash touch wide', { text: 'touch wide', button: '允许' }, { replyTo: result.id, mention: false });
});
