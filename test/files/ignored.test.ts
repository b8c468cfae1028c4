import { existsSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { contents, scratchProject } from './project.ts';

const RULE = "echo 'keys*' >>";
const FIRST = 'git commit -q --allow-empty -m first';

// Where the rule is, how the project is set up, and the command that adds the rule.
test.for([
  ['.gitignore', '', `${RULE} .gitignore`],
  ['the global excludes', 'git init -q', `${RULE} ~/rules; git config --global core.excludesFile '~/rules'`],
  ['the default global excludes, with no repository', '', `mkdir -p ~/.config/git; ${RULE} ~/.config/git/ignore`],
  [
    "a linked worktree's info/exclude",
    `git init -q ../main; cd ../main; ${FIRST}; git worktree add -q ../shop`,
    `${RULE} ../main/.git/info/exclude`,
  ],
  ['the .gitignore of a folder above', 'git init -q ..', `${RULE} ../.gitignore`],
  ["a nested repository's info/exclude", 'git init -q; git init -q lib', `${RULE} lib/.git/info/exclude`],
])('a file that is ignored now, by %s, is in no diff', async ([, setUp, ignore]) => {
  const p = scratchProject();
  p.sh(setUp);
  const earlier = await p.turn([], () => p.write({ 'lib/keys': 'SECRET=0\n', 'lib/keys.d/a': 'SECRET=1\n' }));
  const span = await p.turn([], () => {
    p.sh(ignore);
    p.write({ 'lib/keys': 'SECRET=2\n', 'lib/keys.new/b': 'SECRET=3\n', 'lib/code': 'shown\n' });
    p.sh('rm -r lib/keys.d');
  });
  const patch = await p.snapshots.diff(p.dir, span);
  expect(patch).toContain('+shown');
  expect(patch + (await p.snapshots.diff(p.dir, earlier))).not.toContain('SECRET');
  expect((await p.snapshots.changes(p.dir, span)).uncovered).toEqual(['lib/keys.new/']);
  const covered = ['lib/keys', 'lib/keys2', 'lib/code'].map((path) => p.snapshots.covers(p.dir, [p.at(path)]));
  expect(await Promise.all(covered)).toEqual([false, false, true]);
});

test("a running sandbox's placeholders are not reported as a change, though a real file among them is", async () => {
  const p = scratchProject({ a: 'one\n' });
  p.sh('git init -q; echo /.claude >> .git/info/exclude');
  const uncoveredAfter = async (command) =>
    (await p.snapshots.changes(p.dir, await p.turn([], () => p.sh(command)))).uncovered;
  expect(await uncoveredAfter('mkdir -p .claude/.cc-writes; touch .claude/hooks; chmod 444 .claude/hooks')).toEqual([]);
  expect(await uncoveredAfter('echo mine > .claude/notes.md')).toEqual(['.claude/']);
});

test.for(['true', 'git init -q; echo "*.lock" >> .git/info/exclude'])(
  "the lock on Claude Code's wake-ups is not a change (%s)",
  async (setUp) => {
    const p = scratchProject({ '.claude/settings.json': '{}' });
    p.sh(setUp);
    const span = await p.turn([], () => p.sh('echo 1 > .claude/scheduled_tasks.lock'));
    expect(await p.snapshots.changes(p.dir, span)).toMatchObject({ files: [], uncovered: [] });
  },
);

test('a project that a repository above it ignores whole is still covered', async () => {
  const p = scratchProject({ '../.gitignore': '*\n' });
  p.sh('git init -q ..');
  const span = await p.turn([], () => p.write({ a: 'shown\n' }));
  expect(await p.snapshots.diff(p.dir, span)).toContain('+shown');
});

test('a topic’s whole diff starts at its own base, and has a submodule as it is staged', async () => {
  const p = scratchProject({ a: 'one\n', 'lib/l': 'one\n' });
  p.sh('cd lib; git init -q; git add .; git commit -qm one');
  p.sh('git init -qb main; git add .; git commit -qm one; git checkout -qb dev; touch d; git add d; git commit -qm d');
  const start = { base: 'dev', baseCommit: p.sh('git rev-parse HEAD').trim() };
  p.sh('touch later; git add later; git commit -qm later; git checkout -qb work; echo two >> a');
  p.sh('git -C lib commit -q --allow-empty -m two; git commit -qam two; git -C lib checkout -q HEAD~');

  const { changes } = await p.snapshots.diffAgainst(p.dir, await p.snapshots.baseOfBranch(p.dir, start));
  expect(changes.files.map(({ path }) => path)).toEqual(['a', 'lib']);
});

test('a diff against a ref has new files, no ignored ones, and leaves the repository alone', async () => {
  const p = scratchProject({ a: 'one\n', keys: 'SECRET=1\n', link: 'file\n', same: 'same\n' });
  p.sh('git init -qb main; git add .; git commit -qm one; git checkout -qb work; echo two >> a; git commit -qam two');
  p.sh('git checkout -q main; echo later > later; git add .; git commit -qm later; git checkout -q work');
  p.sh('git rm -q --cached keys; echo keys > .gitignore; rm link; ln -s a link; touch same');
  p.sh('git config filter.run.clean "touch ../ran"; git config filter.run.required true');
  p.write({ 新: 'new\n', '.gitattributes': '* filter=run\n', 'node_modules/x': 'dependency\n', '.env': 'SECRET=2\n' });
  const { index } = contents(p.at('.git'));

  const branch = await p.snapshots.diffAgainst(p.dir, await p.snapshots.baseOfBranch(p.dir));
  const listed = ['.env', '.gitattributes', '.gitignore', 'a', 'keys', 'link', '新'];
  expect(branch.changes.files.map(({ path }) => path)).toEqual(listed);
  expect(branch.patch).toMatch(/\+two[\s\S]*-file[\s\S]*\+new/);
  expect(branch.patch).not.toMatch(/SECRET|later/);
  expect((await p.snapshots.diffAgainst(p.dir, 'main')).patch).toContain('-later');
  for (const ref of ['nothing', '--output=x', 'main..work', '^main']) {
    expect(await p.snapshots.diffAgainst(p.dir, ref), ref).toBeUndefined();
  }
  expect([contents(p.at('.git')).index, existsSync(p.at('../ran'))]).toEqual([index, false]);
});

test('an edit is not covered once a rule of any form, in any place, has come to match its file', async () => {
  const p = scratchProject({ 'a.txt': '' });
  p.sh('git init -q');
  await p.snapshots.take(p.dir);
  const covers = (name) => p.snapshots.covers(p.dir, [p.at(name)]);
  for (const [file, rule, name] of [
    ['.gitignore', '*.py[cod]\r', 'a.pyc'],
    ['src/.gitignore', '/out/**/x?', 'src/out/deep/x1'],
    ['茶/.gitignore', '密钥', '茶/密钥'],
    ['lib/.gitignore', '*.*\n!*.ts', 'lib/a.js'],
    ['.gitignore', '*~\n[Bb]in/', 'Bin/a'],
    ['.git/info/exclude', String.raw`\#my\ notes`, '#my notes'],
    ['../../.config/git/ignore', '*.local', 'b.local'],
  ]) {
    expect(await covers(name), name).toBe(true);
    p.write({ [file]: `${rule}\n` });
    expect(await covers(name), name).toBe(false);
  }
  expect(await Promise.all(['lib/a.ts', 'a.py', 'node_modules/a.js'].map(covers))).toEqual([true, true, false]);
});

test("a change to git's settings or index counts at once, however long the old ones had held", async () => {
  const p = scratchProject({ '.gitignore': '*.log\n', 'kept.log': 'one\n' });
  // With this clock, every file has long been as it is.
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
  onTestFinished(() => vi.useRealTimers());
  const rules = (name) => `echo ${name} > ~/${name}-rules; git config`;
  for (const [name, change] of [
    ['user', `${rules('user')} --global core.excludesFile '~/user-rules'`],
    ['above', 'git init -q ..; echo above > ../.gitignore; git config include.path later'],
    ['included', `${rules('included')} -f ../.git/later core.excludesFile '~/included-rules'`],
    ['own', `git init -q; ${rules('own')} core.excludesFile '~/own-rules'`],
  ]) {
    expect(await p.snapshots.covers(p.dir, [p.at(name)]), name).toBe(true);
    const span = await p.turn([], () => p.sh(`${change}; echo SECRET > ${name}`));
    expect((await p.snapshots.changes(p.dir, span)).uncovered).toContain(name);
    p.sh(`rm ${name}`);
  }
  await p.turn([], () => p.sh('git add -f kept.log'));
  expect(await p.snapshots.covers(p.dir, [p.at('kept.log')])).toBe(true);
});

test('a folder that ignores all but some of its files shows those', async () => {
  const p = scratchProject();
  p.write({ 'lib/.gitignore': '*\n!*.ts\n' });
  const span = await p.turn([], () => p.write({ 'lib/a.ts': 'shown\n', 'lib/keys': 'SECRET=1\n' }));
  const patch = await p.snapshots.diff(p.dir, span);
  expect(patch).toContain('+shown');
  expect(patch).not.toContain('SECRET');
});

test("a running sandbox's empty folders are not a change that cannot be undone", async () => {
  const p = scratchProject();
  p.write({ '.gitignore': '.agents\n.codex\n' });
  const span = await p.turn([], () => p.sh('mkdir .agents .codex; echo own > .codex/config.toml'));
  expect((await p.snapshots.changes(p.dir, span)).uncovered).toEqual(['.codex/']);
});
