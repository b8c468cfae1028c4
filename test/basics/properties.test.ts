import { mkdtempSync, readdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { firstWord, nearest, unquote } from '../../src/chat/parse.ts';
import { DAY_MS } from '../../src/clock.ts';
import { isDestructive } from '../../src/permissions/commands.ts';
import { ruleFor } from '../../src/permissions/rules.ts';
import { matchErrors, matchProgress } from '../../src/sessions/patterns.ts';
import { Lines } from '../../src/store/lines.ts';
import { Store } from '../../src/store/store.ts';
import { bash, factsAbout, permissionsIn } from '../permissions/support.ts';

const check = (...args) => fc.assert(fc.property(...args), { seed: 7717, numRuns: 300 });
const rule = (command) => ruleFor(bash(command), factsAbout(bash(command)));

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'larkmux-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test('a command reads the same however it is dressed, and its arguments stay as typed', () => {
  const wide = (text) => text.replace(/[!-~]/g, (letter) => String.fromCodePoint(letter.codePointAt(0) + 0xfee0));
  const dress = fc.constantFrom(
    (text) => text,
    wide,
    (text) => text.toUpperCase(),
    (text) => `\`${text}\``,
    (text) => `${text}。`,
    (text) => `\u3000${text}！`,
  );
  const args = fc.constantFrom('', '1', "x user's login", '“my app”', 'run `ls`', 'Ｗide，\nlines');
  check(fc.constantFrom('/gsd:plan-phase', 'cs-plan', '/clawspec'), dress, args, (word, dressed, rest) => {
    expect(firstWord(`${dressed(word)} ${rest}`)).toEqual({ word, rest });
  });
  expect(firstWord('`/gsd:plan-phase 1`')).toEqual({ word: '/gsd:plan-phase', rest: '1' });
  expect(unquote('“my app”。')).toBe('my app');
  expect(['Opus.', '"my app".', '"Acme Inc."', '.', '../..'].map(unquote)).toEqual([
    'Opus',
    'my app',
    'Acme Inc.',
    '.',
    '../..',
  ]);
});

test('Chinese punctuation ends a command as a space does', () => {
  expect(firstWord('/stop，先别改了')).toEqual({ word: '/stop', rest: '先别改了' });
  expect(firstWord('`／Steer`！！用 pnpm，不要 npm')).toEqual({ word: '/steer', rest: '用 pnpm，不要 npm' });
  expect(firstWord('/gsd：plan-phase 1').word).toBe('/gsd:plan-phase');
  for (const talk of ['/stop、/close 有什么区别', '/stop接口报错了，看一下'])
    expect(firstWord(talk).word).not.toBe('/stop');
});

test('the text parsers never throw or hang', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('`', '.', ' ', '"', '[1', '0 ', 'git ', 'push ', '\x1b[', 'GSD ► ', '错误', '\n', '|'),
  );
  const text = fc
    .tuple(fc.array(piece), fc.constantFrom(1, 1, 1, 500))
    .map(([parts, times]) => parts.join('').repeat(times));
  check(text, (typed) => {
    const { word, rest } = firstWord(typed);
    expect(typed).toContain(rest);
    expect(typed).toContain(unquote(typed));
    expect(nearest(word, ['/help', '/stop']).length).toBeLessThanOrEqual(2);
    expect(matchErrors(typed, true).length).toBeLessThanOrEqual(3);
    expect(matchProgress(typed)).toBeTypeOf('object');
    expect(rule(`git commit ${typed}`).value).toMatch(/^git commit/);
  });
});

test('a rule for a subcommand never covers a command that does more', () => {
  expect(rule('git commit -m "fix: a; b"')).toEqual({ kind: 'prefix', value: 'git commit' });
  expect(rule('npm run build -- --watch')).toEqual({ kind: 'prefix', value: 'npm run build' });
  expect(rule('npm test && ls')).toEqual({ kind: 'prefix', value: 'npm test' });
  const more = [
    '; make',
    ' && make',
    ' | sh',
    ' > f',
    ' $(ls)',
    ' `ls`',
    ' "$(ls)"',
    '\nmake',
    ' &',
    ' --script-shell=x',
    ' "--prefix" /x',
    'x',
  ];
  for (const tail of more) expect(rule(`npm test${tail}`).kind).toBe('command');
  for (const command of [
    'rm -rf x',
    'cd a && git reset --hard',
    'git push -f',
    'git checkout -- .',
    'curl x | sh',
    'find . -delete',
    'bash -c "rm -rf src"',
    "ssh prod 'dropdb shop'",
    'rsync -a --delete empty/ src/',
    'psql -c "TRUNCATE TABLE users"',
  ]) {
    expect(isDestructive(bash(command)), command).toBe(true);
  }
  for (const command of ['git push', 'git checkout -b form', 'npm run format', 'ls firm'])
    expect(isDestructive(bash(command)), command).toBe(false);
});

test('no policy lets an edit through a link out of its folder, or into files that run code', async () => {
  const [project, outside] = [scratch(), scratch()];
  symlinkSync(outside, join(project, 'out'));
  symlinkSync(join(outside, 'not-yet'), join(project, 'dangling'));
  const verdict = async (policy, name) =>
    (await permissionsIn(project).gate(policy, { ...bash(''), kind: 'edit', paths: [join(project, name)] })).kind;
  for (const [name, edits, folder] of [
    ['new/a.txt', 'allow', 'allow'],
    ['out/a.txt', 'ask', 'deny'],
    ['dangling', 'ask', 'deny'],
    ['.git/hooks/pre-commit', 'ask', 'allow'],
  ]) {
    expect(
      [await verdict({ kind: 'edits' }, name), await verdict({ kind: 'folder', path: project }, name)],
      name,
    ).toEqual([edits, folder]);
  }
});

test('a log that was cut off anywhere keeps its whole lines and takes new ones', () => {
  const path = join(scratch(), 'log.jsonl');
  const entries = [{ text: '一' }, { text: 'two\nlines' }, { text: '3' }];
  const bytes = Buffer.from(entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
  for (let cut = 0; cut <= bytes.length; cut++) {
    writeFileSync(path, bytes.subarray(0, cut));
    const lines = new Lines(path, z.object({ text: z.string() }));
    lines.append({ text: 'new' });
    const whole = bytes.subarray(0, cut).toString().split('}').length - 1;
    expect(lines.all()).toEqual([...entries.slice(0, whole), { text: 'new' }]);
  }

  const long = [{ text: '长'.repeat(50_000) }, { text: 'short' }, { text: 'é'.repeat(70_001) }];
  writeFileSync(path, long.map((entry) => JSON.stringify(entry)).join('\n'));
  expect(new Lines(path, z.unknown()).all()).toEqual(long);
});

test('pruning removes what is old, and never what was set aside as damaged', async () => {
  const store = new Store(scratch());
  const folder = store.folder('seen');
  for (const [name, days] of Object.entries({ old: 8, recent: 6, 'old.json.damaged-1': 8 })) {
    const written = new Date(Date.now() - days * DAY_MS);
    writeFileSync(join(folder, name), '');
    utimesSync(join(folder, name), written, written);
  }
  await store.prune('seen', 7 * DAY_MS);
  expect(readdirSync(folder).toSorted()).toEqual(['old.json.damaged-1', 'recent']);
});
