import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contents, scratchProject } from './project.ts';

const MANY = Object.fromEntries(Array.from({ length: 1100 }, (_, n) => [`src/module/file${n}.generated.ts`, `${n}\n`]));
/** Git reads a file again if it is as new as the index, which would hide any trust that is misplaced. */
const SETTLE = 'find . -name .git -prune -o -exec touch -h -t 202001010000 {} +; git update-index -q --refresh || true';

/** Deletes every file and the repository, and takes that back. */
async function loseAndUndo(p) {
  const span = await p.turn([], () => p.sh('git gc -q --prune=now; rm -rf .git .gitattributes .gitignore *'));
  await p.snapshots.prune();
  expect((await p.undo([span], 'all')).failures).toEqual([]);
}

test("a large project's first snapshot borrows from its repository, yet is exact and outlasts it", async () => {
  const p = scratchProject({
    ...MANY,
    '.gitattributes': '*.dos text eol=crlf\n*.id ident\n*.up filter=lfs\n',
    '.gitignore': 'kept.log\n',
    'kept.log': 'tracked though ignored\n',
    'lines.dos': 'a\r\nb\r\n',
    'once-converted.txt': 'a\r\nb\r\n',
    'same-length.id': '$Id$\n',
    'same-length.up': 'lower\n',
    'assumed.txt': 'before\n',
    'skipped.txt': 'before\n',
    'edited.txt': 'before\n',
    'private.key': 'key\n',
    'huge.bin': 'x'.repeat(11 * 2 ** 20),
  });
  p.sh('ln -s edited.txt link; chmod 600 private.key; git init -q; git config filter.lfs.clean "tr a-z A-Z"');
  p.sh(`${SETTLE}; git -c core.autocrlf=true add -f .; git commit -qm first; git gc -q`);
  p.sh('git update-index --assume-unchanged assumed.txt; git update-index --skip-worktree skipped.txt');
  p.write({ 'assumed.txt': 'after!\n', 'skipped.txt': 'after!\n', 'edited.txt': 'after!\n', 'new.txt': 'new\n' });
  const { 'huge.bin': _, ...original } = contents(p.dir);

  await p.snapshots.prepare(p.dir);
  const [pack] = readdirSync(p.at('.git/objects/pack')).filter((name) => name.endsWith('.pack'));
  expect(readdirSync(join(p.vault(), 'objects/pack')).filter((name) => name.endsWith('.pack'))).toEqual([pack]);
  expect(statSync(p.at(`.git/objects/pack/${pack}`)).nlink).toBe(2);
  expect(await p.snapshots.unsaved(p.dir)).toEqual(['huge.bin']);
  await loseAndUndo(p);
  expect(contents(p.dir)).toEqual(original);
  expect(existsSync(p.at('huge.bin'))).toBe(false);
});

test('files that a filter once wrote are read, though no attribute names it any longer', async () => {
  const p = scratchProject({ ...MANY, 'note.txt': 'lower\n' });
  p.sh('git init -q; git config filter.up.clean "tr a-z A-Z"; echo "note.txt filter=up" > .git/info/attributes');
  p.sh(`${SETTLE}; git add .; git commit -qm first; rm .git/info/attributes`);
  const span = await p.turn([], () => p.sh('rm note.txt'));
  await p.undo([span], 'all');
  expect(p.read('note.txt')).toBe('lower\n');
});

test.for([
  ['in the usual form', 'true'],
  ['with shortened names', 'git update-index --index-version 4'],
  ['with one entry for a folder', 'git sparse-checkout set --cone --sparse-index src'],
])('an index %s is borrowed from', async ([, change]) => {
  const names = Array.from({ length: 8 }, (_, n) => `src/茶${'x'.repeat(n)}`);
  const p = scratchProject({ ...MANY, ...Object.fromEntries(names.map((name) => [name, 'a\r\n'])), 'docs/a': 'a\n' });
  p.sh(`git init -q; ${SETTLE}; git -c core.autocrlf=true add .; git commit -qm first; ${change}`);
  const original = contents(p.dir);
  const span = await p.turn([], () => p.sh('rm src/茶*'));
  const stored = p.sh('git rev-parse HEAD:src/module/file1.generated.ts').replace(/(..)(.*)\n/, '$1/$2');
  expect(statSync(p.at(`.git/objects/${stored}`)).nlink).toBe(2);
  // Reading every file would have made a pack.
  expect(readdirSync(join(p.vault(), 'objects/pack'))).toEqual([]);
  await p.undo([span], 'all');
  expect(contents(p.dir)).toEqual(original);
});

test.for([
  ['a split index', 'git init -q; git config core.splitIndex true'],
  ['SHA-256 names', 'git init -q --object-format=sha256'],
])('a repository with %s is read file by file, and its snapshots can be pruned', async ([, init]) => {
  const p = scratchProject(MANY);
  p.sh(`${init}; git add .; git commit -qm first; git gc -q`);
  const span = await p.turn([], () => p.sh('rm src/module/file1.generated.ts'));
  await p.snapshots.prune();
  await p.undo([span], 'all');
  expect(p.read('src/module/file1.generated.ts')).toBe('1\n');
});
