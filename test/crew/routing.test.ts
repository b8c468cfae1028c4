import fc from 'fast-check';
import { expect, test } from 'vitest';
import { route } from '../../src/workflows/crew/routing.ts';

const AGENTS = ['claude', 'codex', 'gemini'];

function routed(task) {
  const { kind, lookup, pipeline, seats } = route(task, AGENTS);
  if (kind === 'lookup') return `${lookup.about} ${lookup.subject}`.trim();
  return [pipeline ?? kind, ...seats.map(({ agent }) => agent)].join(' ');
}

const TABLE = {
  'light claude': [
    'review 一下 src/cart.ts',
    '审查最近的修改',
    '这段代码质量怎么样',
    '对登录接口做安全检查',
    '给这次修改做个 review',
    '分析购物车的逻辑',
    '解释一下这个测试为什么失败',
    '这个测试为什么失败？',
    '登录是怎么实现的',
    '缓存的原理',
    '实现原理是什么',
    '优化方案',
    '修改后的代码审查一下',
    '修复后的代码帮我审查一下',
    '规划下一个版本',
    '给出一个优化方案',
    '设计订单接口',
    '评估升级 React 的风险',
    '读代码 src/a.ts',
    '看一下 cart.ts',
    '查看 README',
    '看看有没有安全问题',
    '排查一下超时，不要改代码',
    '排查一下超时，不要改任何东西',
    '排查一下超时，先不要改',
    "diagnose the timeout, don't change any code",
    'ＲＥＶＩＥＷ　ｃａｒｔ．ｔｓ',
    '给购物车改版出个方案，先别动代码',
    '测试覆盖得够不够？',
    '这段代码有什么可以优化的地方',
    '这个文件有多少行',
    '新加的接口是否需要鉴权',
    '别用 codex，修一下登录',
    'do we need to upgrade React?',
    'give me a second opinion on this change',
    'compare the two update strategies',
    'Review the fix in cart.ts',
    'explain how the cache is updated',
    'Why does the test fail?',
    'how do I add a route',
    'analyze the checkout flow',
    'write a plan for the migration',
    'evaluate moving to Postgres',
    'take a look at cart.ts',
    'is there a race in cart.ts',
    'which files handle login',
    'diagnose the timeout but don’t change anything',
    '用 claude 修复登录的 bug',
    '让Claude Code加个按钮',
    'ask claude to fix the login bug',
    'add a logout button with Claude',
  ],
  'light codex': [
    '把按钮改成蓝色',
    '修一下登录',
    '加一个退出按钮',
    '实现导出功能',
    '按方案实现登录',
    '给 review 页面加个按钮',
    '加个注释说明为什么要重试',
    '重构 parse 函数',
    '优化这个查询',
    '写测试',
    '跑测试',
    '给 cart.ts 补单元测试',
    '查 bug',
    '修bug',
    '看一下登录的 bug 并修复',
    '更新 CLAUDE.md',
    '修复 claude 的驱动',
    '修复登录，不要改测试',
    '删掉 a.ts 里多余的几行',
    '把 README 翻译成英文',
    '能不能加个导出按钮',
    '删除前弹窗确认是否继续',
    'address the review comments',
    'get rid of the unused imports',
    "don't use claude, explain the cache",
    'fix the typo',
    'Add a review page',
    'implement the design in spec.md',
    'refactor parseDate',
    'write tests for the cart',
    'run the tests',
    'find the bug in cart.ts',
    'the login page is broken',
    'fix the claude driver',
    'add a line count to the footer',
    '用 codex 审查 cart.ts',
    'codex: explain the cache',
    'review cart.ts using Codex',
  ],
  'light gemini': ['让 gemini 解释一下缓存', 'use gemini to fix the typo'],
  'heavy claude': ['审查整个项目的安全性', '分析一下架构', 'review the whole codebase'],
  'heavy codex': ['给所有接口写测试', 'rename userId across the codebase'],
  'improve claude codex': [
    '重构整个订单模块',
    '重构订单模块，接口不要改',
    '优化项目架构',
    '先分析再优化查询',
    'refactor the payment module',
    'improve error handling across multiple files',
  ],
  'reviewed codex claude': [
    '实现导出功能并 review',
    '开发登录页，完成后做质量检查',
    '加个搜索框，写完审查一下',
    'implement CSV export and review it',
    'implement CSV export + review',
    "implement CSV export and review it, don't touch any tests",
    '实现导出并 review，不要改任何测试',
    'build a login page with code review',
  ],
  'feature claude codex claude': [
    '从头开始做一个博客',
    '从头开始一个博客',
    '开发一个涉及多模块的积分功能',
    '先设计方案，然后实现退款',
    'build a blog from scratch',
    'plan and implement refunds',
  ],
  'bug claude codex claude': [
    '排查下单偶发超时',
    '诊断内存泄漏',
    '修复一个跨模块的复杂 bug',
    '定位并修复登录失败',
    '订单偶尔重复，找出原因并修复',
    'figure out why orders are duplicated and fix it',
    'diagnose the memory leak',
    'investigate why checkout hangs',
  ],
  'improve claude claude': ['用 claude 重构整个订单模块'],
  'reviewed claude codex': ['claude 实现导出，codex 审查', 'have claude implement export, then ask codex to review'],
  'reviewed codex gemini': ['实现导出，让 gemini 审查'],
  lines: ['这个项目有多少行代码？', '查行数', 'how many lines of code are there?'],
  'lines src/a.ts': ['src/a.ts有多少行', '统计一下 src/a.ts 的行数', 'How many lines in src/a.ts?', 'wc -l src/a.ts'],
  'lines 说明文件.md': ['说明文件.md 有几行', '“说明文件.md”有几行'],
  files: ['查文件列表', '看一下目录结构', 'list the files', 'ls', 'show the directory structure'],
  'files src': ['src 目录下有哪些文件', '列出 src 里的文件', 'what files are in src?'],
  history: ['查 git 记录', '看看最近的提交', '最近提交了什么', 'git log', 'show recent commits'],
  'history 5': ['最近 5 条提交记录', 'last 5 commits'],
  'exists package.json': ['有没有 package.json', 'package.json 存在吗？', 'does package.json exist?'],
  'exists Dockerfile': ['Dockerfile 是否存在', 'Is there a Dockerfile?'],
};

test.each(Object.entries(TABLE))('tasks that go to: %s', (expected, tasks) => {
  const wrong = tasks.filter((task) => routed(task) !== expected).map((task) => `${task} → ${routed(task)}`);
  expect(wrong).toEqual([]);
});

test('an agent that is named ahead of a task takes every part of it', () => {
  const plain = Object.values(TABLE)
    .flat()
    .filter((task) => !/claude|codex|gemini/i.test(task));
  const naming = fc.constantFrom('用 gemini ', '让Gemini来', 'ask gemini to ', 'gemini: ', 'use gemini, ');
  const property = fc.property(naming, fc.constantFrom(...plain), (prefix, task) => {
    expect(routed(prefix + task)).toMatch(/^\w+( gemini)+$/);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
