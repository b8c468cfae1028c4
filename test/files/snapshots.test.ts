import { existsSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contents, scratchProject } from './project.ts';

const lines = (...changed: [number, string][]) =>
  Array.from({ length: 20 }, (_, n) => `${new Map(changed).get(n) ?? `line ${n}`}\n`).join('');

test('every kind of change is listed, taken back byte for byte, and brought back', async () => {
  const p = scratchProject({
    '文档/说明 "一".md': '你好\n',
    'old.txt': lines(),
    'run.sh': 'echo\n',
    'secret.key': 'key\n',
    'private.txt': 'mine\n',
    'was-file': 'file\n',
    'was-folder/inner.txt': 'inner\n',
    ':(top)*\n.txt': 'odd\n',
  });
  p.sh("printf '\\000\\377\\001' > logo.bin; ln -s old.txt link; chmod 600 secret.key private.txt");
  const original = contents(p.dir);
  const span = await p.turn([], () => {
    p.sh('mv old.txt new.txt; chmod +x run.sh; rm -r secret.key link was-file was-folder :*; ln -s run.sh link');
    p.sh("printf '\\000\\376' > logo.bin");
    p.write({
      '文档/说明 "一".md': '你好\n世界\n',
      'was-file/x/y': 'y\n',
      'was-folder': 'now\n',
      'private.txt': 'ours\n',
    });
  });
  const changed = contents(p.dir);

  const { files } = await p.snapshots.changes(p.dir, span);
  expect(files).toHaveLength(12);
  expect(files).toEqual(
    expect.arrayContaining([
      { path: 'new.txt', from: 'old.txt', status: 'renamed', added: 0, removed: 0, binary: false },
      { path: '文档/说明 "一".md', status: 'modified', added: 1, removed: 0, binary: false },
      { path: 'logo.bin', status: 'modified', added: 0, removed: 0, binary: true },
      { path: 'secret.key', status: 'deleted', added: 0, removed: 1, binary: false },
    ]),
  );
  expect(await p.snapshots.diff(p.dir, span)).toContain('+世界');

  const undone = await p.undo([span], 'all');
  expect([undone.failures, contents(p.dir)]).toEqual([[], original]);
  await p.undo([undone.span]);
  expect(contents(p.dir)).toEqual(changed);
});

test("a repository's filters, hooks, index and stash play no part, and the agent's commits are listed", async () => {
  const p = scratchProject({ 'dos.txt': 'a\r\nb\r\n$Id$\n', '.gitattributes': '* text=auto eol=lf ident filter=up\n' });
  p.sh('git init -q; git add .; git commit -qm first; git config --global filter.up.clean "tr a-z A-Z"');
  p.sh('git config --global filter.up.smudge "tr a-z A-Z"; git config --global core.autocrlf true');
  const span = await p.turn(['dos.txt'], () => p.sh('echo new > dos.txt; git commit -qam "Rewrite it"'));
  const repository = contents(p.at('.git'));
  expect((await p.snapshots.changes(p.dir, span)).commits).toEqual([
    { hash: p.sh('git rev-parse --short HEAD').trim(), subject: 'Rewrite it' },
  ]);
  await p.undo([span]);
  expect(p.read('dos.txt')).toBe('a\r\nb\r\n$Id$\n');
  expect(contents(p.at('.git'))).toEqual(repository);
});

test('files in nested repositories are covered, and their history is left alone', async () => {
  const p = scratchProject({ 'lib/a.txt': 'a\n', 'lib/deep/b.txt': 'b\n', swapped: 'file\n' });
  p.sh('git init -q empty; git init -q lib/deep; cd lib; git init -q; git add a.txt; git commit -qm a');
  const original = contents(p.dir);
  const span = await p.turn([], () => {
    p.sh('rm swapped; git init -q swapped; cd swapped; echo c > c; git add c; git commit -qm c');
    p.write({ 'lib/a.txt': 'A\n', 'lib/deep/b.txt': 'B\n' });
  });
  const paths = (await p.snapshots.changes(p.dir, span)).files.map(({ path }) => path);
  expect(paths).toEqual(['lib/a.txt', 'lib/deep/b.txt', 'swapped', 'swapped/c']);
  expect((await p.undo([span], 'all')).plan.conflicts).toEqual(['swapped']);
  expect(contents(p.dir)).toEqual({ ...original, swapped: undefined });
  expect(p.sh('git -C swapped log --format=%s')).toBe('c\n');
});

test('ignored, huge and outside files are named as not covered, and never removed or shown', async () => {
  const p = scratchProject({
    '.gitignore': '.env\ndata/\n*.log\n',
    '.env': 'TOKEN=1\n',
    'data/rows': 'row\n',
    'a.log': '',
  });
  p.write({ 'node_modules/x/index.js': '', grows: 'small\n', 'src/a.ts': '', 'huge.bin': 'x'.repeat(11 * 2 ** 20) });
  p.sh('ln -s .. up');
  await p.snapshots.take(p.dir);
  const covers = (path: string) => p.snapshots.covers(p.dir, [p.at('src/a.ts'), p.at(path)]);
  for (const path of ['.env', 'data/new', 'new.log', 'huge.bin', 'node_modules/x/index.js', 'up/x', '.git/config']) {
    expect(await covers(path), path).toBe(false);
  }
  for (const path of ['src/new/file.ts', ':odd', '.gitignore']) expect(await covers(path), path).toBe(true);

  const span = await p.turn(['.gitignore', '.env', 'data/rows', 'grows', '../outside'], async () => {
    p.write({ '.gitignore': '*.log\n', 'a.log': 'more\n', grows: 'x'.repeat(11 * 2 ** 20) });
    expect(await covers('.env')).toBe(false);
  });
  const changes = await p.snapshots.changes(p.dir, span);
  expect(changes.files.map(({ path }) => path)).toEqual(['.gitignore']);
  expect(changes.uncovered).toEqual(['.env', p.at('../outside'), 'a.log', 'data/', 'data/rows', 'grows']);
  expect(await p.snapshots.diff(p.dir, span)).not.toMatch(/TOKEN|row/);
  await p.undo([span], 'all');
  expect([p.read('.env'), p.read('data/rows'), p.read('grows').length]).toEqual(['TOKEN=1\n', 'row\n', 11 * 2 ** 20]);
});

test('ignoring a saved file does not take it out of reach', async () => {
  const p = scratchProject({ 'src/a.ts': 'a\n', 'src/b.ts': 'b\n' });
  const original = contents(p.dir);
  const span = await p.turn([], () => p.sh('echo src/ > .gitignore; echo A > src/a.ts; rm src/b.ts'));
  await p.undo([span], 'all');
  expect(contents(p.dir)).toEqual(original);
});

test('an ignored file is covered if the repository tracks it', async () => {
  const p = scratchProject({
    '.gitignore': 'dist/\n*.lock\n',
    'dist/a.js': 'a\n',
    'dist/b.js': 'b\n',
    'x.lock': 'x\n',
  });
  p.write({ 'node_modules/patched/index.js': 'p\n' });
  p.sh('git init -q; git add -f dist/a.js x.lock node_modules; git config core.fsmonitor "touch ../ran #"');
  const original = contents(p.dir);
  const span = await p.turn([], () => p.sh('echo A > dist/a.js; rm x.lock; echo P > node_modules/patched/index.js'));
  const covered = await Promise.all(['dist/a.js', 'dist/b.js'].map((path) => p.snapshots.covers(p.dir, [p.at(path)])));
  expect(covered).toEqual([true, false]);
  const undone = await p.undo([span], 'all');
  expect([contents(p.dir), existsSync(p.at('../ran'))]).toEqual([original, false]);
  await p.undo([undone.span]);
  expect([p.read('dist/a.js'), existsSync(p.at('x.lock'))]).toEqual(['A\n', false]);
});

test("people's edits are kept: merged where they can be, named where they cannot", async () => {
  const p = scratchProject({
    merged: lines(),
    clash: lines(),
    theirs: 'old\n',
    moved: 'far\n'.repeat(9),
    'd/f': 'f\n',
  });
  const first = await p.turn(['merged', 'clash', 'made', 'renamed', 'd/f'], () => {
    p.write({ merged: lines([1, 'agent']), clash: lines([1, 'agent']), made: 'new\n', theirs: 'during\n' });
    p.sh('mv moved renamed; echo more >> renamed; rm -r d');
  });
  p.write({ merged: lines([1, 'agent'], [9, 'person']), clash: lines([1, 'person']), made: 'new\nmine\n' });
  p.sh('mkdir ../elsewhere; ln -s ../elsewhere d');
  const second = await p.turn(['merged'], () => p.write({ merged: lines([1, 'agent'], [9, 'person'], [18, 'again']) }));

  const { plan } = await p.undo([first, second]);
  expect(plan.conflicts.sort()).toEqual(['clash', 'd/f', 'made']);
  expect(['merged', 'clash', 'made', 'theirs', 'moved'].map(p.read)).toEqual([
    lines([9, 'person']),
    lines([1, 'person']),
    'new\nmine\n',
    'during\n',
    'far\n'.repeat(9),
  ]);
  expect(readdirSync(p.at('../elsewhere'))).toEqual([]);
});

test('what a person does to a file during the turn in which the agent edits it is kept too', async () => {
  const p = scratchProject({ both: lines(), clash: lines(), 'run.sh': lines(), gone: lines(), short: 'one\n' });
  const span = await p.turn([], () => {
    p.write({ both: lines([3, 'earlier']), gone: lines([0, 'person']) });
    p.tool('turn', 'both', lines([3, 'earlier'], [5, 'agent']));
    for (const name of ['clash', 'run.sh', 'made']) p.tool('turn', name, lines([5, 'agent']));
    p.tool('turn', 'gone');
    p.write({ redone: 'person\n' });
    p.tool('turn', 'redone');
    p.tool('turn', 'redone', 'person\nagent\n');
    p.tool('turn', 'moved', 'two\n', 'short');
    p.write({ both: `top\n${lines([3, 'earlier'], [5, 'agent'], [7, 'later'])}`, clash: lines([5, 'agent, mine']) });
    p.sh('chmod +x run.sh; echo mine >> made');
  });
  const spans = [{ ...span, turn: 'turn' }];
  const changed = contents(p.dir);
  const undone = await p.undo(spans);
  expect(undone.plan.conflicts).toEqual(['clash', 'made']);
  expect(contents(p.dir)).toEqual({
    both: changed.both.replace('agent', 'line 5'),
    clash: changed.clash,
    made: changed.made,
    'run.sh': changed['run.sh'].replace('agent', 'line 5'),
    gone: expect.stringContaining(lines([0, 'person'])),
    redone: expect.stringMatching(/ person\n$/),
    short: expect.stringMatching(/ one\n$/),
  });
  await p.undo([undone.span]);
  await p.undo(spans, 'all');
  expect(['both', 'clash', 'gone'].map(p.read)).toEqual([lines(), lines(), lines()]);
});

test('a file that an edit tool overwrote and reported as new is left as a conflict', async () => {
  const p = scratchProject({ old: 'start\n' });
  const span = await p.turn([], () => {
    p.tool('turn', 'twice', 'agent\n', 'twice', 'unasked');
    // What the tool read first, a person's line included, goes unreported.
    p.sh('rm old twice');
    for (const name of ['old', 'twice']) p.tool('turn', name, 'person\nagent\n', name, 'unasked');
  });
  const spans = [{ ...span, turn: 'turn' }];
  expect((await p.undo(spans)).plan).toMatchObject({ edits: [], conflicts: ['old', 'twice'] });
  await p.undo(spans, 'all');
  expect([p.read('old'), existsSync(p.at('twice'))]).toEqual(['start\n', false]);
});

test('code that the agent moved stays in its new file while it cannot go back to the old one', async () => {
  const p = scratchProject({ 'a.ts': 'first();\nhelper();\nlast();\n' });
  const span = await p.turn(['a.ts', 'b.ts', 'c.ts'], () =>
    p.write({ 'a.ts': 'first();\nimport b;\nlast();\n', 'b.ts': 'export\nhelper();\n', 'c.ts': 'other();\n' }),
  );
  p.write({ 'a.ts': 'first();\nimport b, mine;\nlast();\n' });
  expect((await p.undo([span])).plan.conflicts).toEqual(['a.ts', 'b.ts']);
  expect(Object.keys(contents(p.dir))).toEqual(['a.ts', 'b.ts']);
});

test('an edit between the preview and the confirmation stops the restore', async () => {
  const p = scratchProject({ a: 'a\n' });
  const restore = { spans: [await p.turn(['a'], () => p.write({ a: 'b\n' }))] };
  const { written } = await p.snapshots.preview(p.dir, restore);
  p.write({ a: 'c\n' });
  expect(
    await p.snapshots.restore(p.dir, restore, { reach: 'written', fingerprint: written.fingerprint }),
  ).toMatchObject({
    kind: 'outdated',
    plans: { written: { edits: [], conflicts: ['a'] } },
  });
  expect(p.read('a')).toBe('c\n');
});

test('snapshots go on after a crash left a lock and a cut-off index, and when taken all at once', async () => {
  const p = scratchProject({ a: 'a\n', b: 'b\n' });
  const before = await p.snapshots.take(p.dir);
  writeFileSync(join(p.vault(), 'index.lock'), '');
  writeFileSync(join(p.vault(), 'index'), 'DIRC');
  rmSync(p.at('b'));
  const restarted = p.reopen();
  const ids = await Promise.all([1, 2, 3].map(() => restarted.take(p.dir)));
  expect(new Set(ids).size).toBe(1);
  const { files } = await restarted.changes(p.dir, { before, after: ids[0], written: [] });
  expect(files).toMatchObject([{ path: 'b', status: 'deleted' }]);

  // Git keeps most of an index in a second file, which can be lost by itself.
  p.sh(`rm '${p.vault()}'/sharedindex.*; echo c > c`);
  const later = await restarted.changes(p.dir, { before: ids[0], after: await restarted.take(p.dir), written: [] });
  expect(later.files).toMatchObject([{ path: 'c', status: 'added' }]);
});

test('old snapshots are pruned, unless their project is held', async () => {
  const p = scratchProject({ a: 'a\n' });
  const old = await p.turn(['a'], () => p.write({ a: 'b\n' }));
  const recent = await p.turn(['a'], () => p.write({ a: 'c\n' }));
  const vault = p.vault();
  const age = (...paths: string[]) => paths.map((path) => utimesSync(join(vault, path), 0, 0));
  age(`refs/taken/${old.before}`, `objects/${old.before.slice(0, 2)}/${old.before.slice(2)}`);
  p.snapshots.hold(p.dir, true);
  await p.snapshots.prune();
  expect(await p.snapshots.diff(p.dir, old)).toContain('+b');
  p.snapshots.hold(p.dir, false);
  await p.snapshots.prune();
  await expect(p.snapshots.diff(p.dir, old)).rejects.toThrow('expired');
  expect(await p.snapshots.diff(p.dir, recent)).toContain('+c');

  age(`refs/taken/${recent.before}`, `refs/taken/${recent.after}`);
  await p.snapshots.prune();
  expect(existsSync(vault)).toBe(false);
  await p.undo([await p.turn(['a'], () => p.write({ a: 'd\n' }))]);
  expect(p.read('a')).toBe('c\n');
});

test('a first snapshot of many files, which is packed, brings each back exactly', async () => {
  const many = Array.from({ length: 1200 }, (_, n) => [`d${n % 30}/f${n}.txt`, `file ${n}\r\n`]);
  const p = scratchProject({ ...Object.fromEntries(many), empty: '', 'd7/large': 'x'.repeat(100_000) });
  p.sh("printf '\\000\\377' > logo.bin; ln -s empty link");
  const original = contents(p.dir);
  const span = await p.turn([], () => p.sh('rm -r d7 empty logo.bin link; echo more >> d1/f1.txt'));
  expect(await p.snapshots.diff(p.dir, span)).toContain('+more');
  await p.undo([span], 'all');
  expect(contents(p.dir)).toEqual(original);
});
