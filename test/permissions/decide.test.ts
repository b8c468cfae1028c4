import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { toolCall } from '../../src/agents/claude/calls.ts';
import { grantsOf } from '../../src/agents/claude/grants.ts';
import { Hook } from '../../src/agents/claude/hooks.ts';
import { isDestructive } from '../../src/permissions/commands.ts';
import { isWider, MODES, policyOf, withinMode } from '../../src/permissions/modes.ts';
import { parseScript } from '../../src/permissions/shell.ts';
import { writeFiles } from '../support/sandbox.ts';
import { bash, permissionsIn } from './support.ts';

/** A project beside a folder of secrets, and the gate's verdict on Claude Code's tool calls there. */
function shopWith({ allow = [], rules = [], files = {} } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'decide-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const shop = writeFiles(join(root, 'shop'), { '.git/HEAD': '', 'src/a.ts': 'a', 'state/token': 't', ...files });
  symlinkSync(writeFiles(join(root, 'vault'), { key: 'k' }), join(shop, 'link'));
  const home = writeFiles(join(root, 'home'), { '.claude/settings.json': JSON.stringify({ permissions: { allow } }) });
  const launch = { env: { HOME: home }, cwd: shop, dir: join(root, 'driver'), readable: [join(shop, 'state/files')] };
  const permissions = permissionsIn(shop, { privatePaths: [join(shop, 'state')], rules: () => rules });
  const hookFor = (tool_name, tool_input, cwd = shop) => {
    const transcript_path = join(home, '.claude/projects/shop/mine.jsonl');
    return Hook.parse({
      hook_event_name: 'PreToolUse',
      session_id: 'mine',
      transcript_path,
      tool_name,
      tool_input,
      cwd,
    });
  };
  const callOf = (hook) => toolCall(hook, join(home, '.claude'));
  const verdict = async (kind, ...use) => {
    const hook = hookFor(...use);
    return (await permissions.gate({ kind, path: join(shop, 'notes') }, callOf(hook), grantsOf(hook, launch))).kind;
  };
  const always = async (...use) => rules.push((await permissions.review(callOf(hookFor(...use)))).rule);
  const expectAll = async (kind, expected, uses) => {
    for (const use of uses) expect(await verdict(kind, ...use), JSON.stringify(use)).toBe(expected);
  };
  return { root, shop, home, verdict, always, expectAll };
}

const run = (command, cwd?) => ['Bash', { command }, cwd];
const read = (file_path) => ['Read', { file_path }];
const write = (file_path) => ['Write', { file_path, content: '' }];
const fetch = (url) => ['WebFetch', { url }];

test('each mode treats each kind of call as the manual says', async () => {
  const { verdict } = shopWith();
  const modes = ['read-only', 'folder', 'ask', 'edits', 'auto', 'bypass'];
  for (const [use, expected] of [
    [read('src/a.ts'), 'allow allow allow allow allow allow'],
    [read('../vault/key'), 'ask deny ask ask agent-decides allow'],
    [fetch('https://example.test'), 'ask deny ask ask agent-decides allow'],
    [write('src/a.ts'), 'deny deny ask allow agent-decides allow'],
    [write('notes/a.md'), 'deny allow ask allow agent-decides allow'],
    [run('ls'), 'deny deny allow allow allow allow'],
    [run('make'), 'deny deny ask ask agent-decides allow'],
    [['NewInThisVersion', {}], 'deny deny ask ask agent-decides allow'],
  ]) {
    const verdicts = await Promise.all(modes.map((mode) => verdict(mode, ...use)));
    expect(verdicts.join(' '), JSON.stringify(use)).toBe(expected);
  }
});

test('what reaches outside the project, or sets something to run later, asks even in edits mode', async () => {
  const { root, shop, home, expectAll } = shopWith();
  await expectAll('edits', 'ask', [
    read('link/key'),
    read('state/token'),
    read(join(home, '.claude/projects/shop/theirs.jsonl')),
    ['Glob', { pattern: `${root}/vault/*` }],
    ['Glob', { pattern: '{src,../vault}/*' }],
    ['Grep', { pattern: 'k' }, root],
    ['LSP', { filePath: `${root}/vault/key` }],
    ['Agent', { prompt: 'x', isolation: 'worktree' }],
    ['Monitor', { ws: { url: 'wss://example.test' } }],
    ['Monitor', { command: 'make' }],
    ['PowerShell', { command: 'ls' }],
    ...['CronCreate', 'ScheduleWakeup', 'EnterWorktree', 'Workflow', 'SendMessage', 'WebSearch'].map((name) => [
      name,
      {},
    ]),
    ...['.git', 'src/.git', '.githooks/pre-commit', '.mcp.json', 'state/token', 'link/key'].map(write),
    write(join(home, '.claude/plans/outside-plan-mode.md')),
    write(join(home, '.claude/projects/shop/memory/MEMORY.md')),
    ...['cat state/token', 'cd link && ls', 'find . -delete', 'sort -o a a', 'uniq a b', 'git branch x'].map((it) =>
      run(it),
    ),
  ]);
  await expectAll('ask', 'allow', [
    read('state/files/photo.png'),
    read(join(home, '.claude/projects/shop/mine/tool-results/1.txt')),
    ['Glob', { pattern: 'src/**/*.{ts,js}' }],
    run(`cd ${shop}/src && find . -name '*.ts' | sort | head -3`),
    run('git branch --show-current'),
  ]);
});

test('git is no plain read where its settings name a program', async () => {
  for (const [config, expected] of [
    ['[core]\n\tbare = false\n\thooksPath = .husky/_\n[remote "origin"]\n\turl = x', 'allow'],
    ['[core]\n\tfsmonitor = ./watch.sh', 'ask'],
    ['[core]\n\thooksPath = scripts', 'ask'],
    ['[diff "doc"]\n\ttextconv = ./show.sh', 'ask'],
    ['[include]\n\tpath = ../team.gitconfig', 'ask'],
  ]) {
    await shopWith({ files: { '.git/config': config } }).expectAll('ask', expected, [run('git status')]);
  }
});

test("the user's own allow rules run unasked, and cover no more than they say", async () => {
  const commands = ['Bash(npm run:*)', 'Bash(git commit *)', 'Bash(make * test)', 'Bash(rm *.tmp)', 'Bash(cd *)'];
  const others = ['Edit(/docs/**)', 'Edit(*.md)', 'Edit(link/**)', 'Read(~/notes/**)', 'WebFetch(domain:docs.test)'];
  const { home, expectAll } = shopWith({ allow: [...commands, ...others, 'mcp__board', 'CronCreate'] });
  await expectAll('ask', 'allow', [
    run('npm run build 2>&1 | tail -5'),
    run('cd src && npm run'),
    run(`git commit -m "$(cat <<'EOF'\nFix it (again)\n\nIt's done.\nEOF\n)"`),
    run('make -j2 test'),
    run('rm *.tmp'),
    write('docs/a/b.txt'),
    write('src/NOTES.md'),
    read(join(home, 'notes/a')),
    fetch('https://docs.test/page'),
    ['mcp__board__post', {}],
    ['CronCreate', {}],
  ]);
  await expectAll('ask', 'ask', [
    ...['npm runx', 'npm run a; touch b', 'npm run a > b', 'npm run $(touch b)'].map((it) => run(it)),
    run('cd link && npm run a'),
    run('cd link; cat key'),
    run(`git commit -m "$(cat <<'EOF'\na\nEOF\ntouch b\nEOF\n)"`),
    ...['docs.txt', 'link/key', '.claude/commands/a.md'].map(write),
    write(join(home, 'notes/a')),
    fetch('https://docs.test.other.test/'),
    fetch('https://docs.test@other.test/'),
    ['mcp__boardroom__post', {}],
  ]);
  await expectAll('read-only', 'deny', [run('npm run build'), write('docs/a')]);
});

test('a rule holds in the folder where it was given, and for arguments inside the project', async () => {
  const { shop, always, expectAll } = shopWith();
  const scratch = writeFiles(join(shop, 'scratch'));
  await always(...run('rm -f *.csv', scratch));
  await always(...run('pytest'));
  await expectAll('ask', 'allow', [run('rm -f *.csv', scratch), run('pytest -x src'), run(`cd ${shop} && pytest`)]);
  const wider = ['pytest link', 'pytest ../vault', 'pytest --basetemp=src', 'pytest -c/tmp/x', 'cd link && pytest'];
  await expectAll('ask', 'ask', [run('rm -f *.csv'), run('pytest', join(shop, '..')), ...wider.map((it) => run(it))]);
  await expectAll('read-only', 'deny', [run('pytest')]);

  rmSync(scratch, { recursive: true });
  symlinkSync(join(shop, 'src'), scratch);
  await expectAll('ask', 'ask', [run('rm -f *.csv', scratch)]);
});

test('rules that version 0.1.0 saved still hold', async () => {
  const rules = [];
  const { shop, expectAll } = shopWith({ rules });
  rules.push(
    { kind: 'command', value: 'touch a' },
    { kind: 'command', value: `cd '${shop}/src' && make` },
    { kind: 'prefix', value: 'git commit' },
    { kind: 'edits', value: '' },
    { kind: 'call', value: 'WebFetch https://docs.test/' },
    { kind: 'tool', value: 'mcp__board__post' },
    { kind: 'call', value: 'board Allow it?\n{}' },
  );
  await expectAll('ask', 'allow', [
    run('touch a'),
    run('make', join(shop, 'src')),
    run(`git commit -m '${'long '.repeat(100)}'`),
    write('src/a.ts'),
    fetch('https://docs.test/'),
    ['mcp__board__post', { text: 'any' }],
  ]);
  const codexTool = {
    id: '',
    name: 'board',
    kind: 'other',
    detail: 'Allow it?\n{}',
    paths: [],
    mcpTool: 'mcp__board__it',
  };
  expect(await permissionsIn(shop, { rules: () => rules }).gate({ kind: 'ask' }, codexTool)).toEqual({ kind: 'allow' });
});

test("no turn has more than the chat's mode, except that confirmed work may edit", async () => {
  for (const before of MODES) {
    for (const now of MODES) {
      const left = withinMode(policyOf(before), now);
      expect(isWider(left, policyOf(now)) || isWider(left, policyOf(before)), `${before}, then ${now}`).toBe(false);
    }
    expect(withinMode(policyOf(before, true), 'plan').kind).toBe('edits');
  }
  let mode = 'bypass';
  const narrowedDuringSnapshot = permissionsIn('/shop', { mode: () => mode, beforeWrite: async () => (mode = 'ask') });
  expect(await narrowedDuringSnapshot.gate({ kind: 'bypass' }, bash('make'))).toEqual({ kind: 'ask' });
});

test('quoting does not hide a destructive command from its mark', () => {
  for (const command of ["r''m -r src", '\\rm a', 'git "reset" --hard', `python -c "shutil.rmtree('a')"`])
    expect(isDestructive(bash(command)), command).toBe(true);
});

test('a word that larkmux takes as plain is the word that bash sees', () => {
  const piece = fc.constantFrom(...'ab茶 \'"\\$`~*=:#!{}(),-\t');
  const texts = fc.sample(fc.string({ unit: piece, minLength: 1, maxLength: 7 }), { seed: 1, numRuns: 6000 });
  const plain = texts
    .map((text) => ({ text, words: parseScript(`show ${text}`)?.[0].words.slice(1) }))
    .filter(({ words }) => words?.every(({ expands }) => !expands));
  expect(plain.length).toBeGreaterThan(300);
  const input = ['show() { for w; do printf "<%s>" "$w"; done; echo; }', ...plain.map(({ text }) => `show ${text}`)];
  const seen = execFileSync('bash', { input: input.join('\n'), encoding: 'utf8' })
    .split('\n')
    .slice(0, -1);
  expect(seen).toEqual(plain.map(({ words }) => words.map(({ text }) => `<${text}>`).join('')));
});
