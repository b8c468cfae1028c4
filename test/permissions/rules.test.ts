import { mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readRule } from '../../src/permissions/typed-rule.ts';
import { writeFiles } from '../support/sandbox.ts';
import { bash, permissionsIn } from './support.ts';

function shopWithRules() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'rules-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const shop = writeFiles(join(root, 'shop'), { 'web/a.csv': '', 'my app/a': '', 'node_modules/x/a': '' });
  symlinkSync(root, join(shop, 'link'));
  const rules = [];
  const permissions = permissionsIn(shop, { rules: () => rules });
  return {
    shop,
    always: async (line) => rules.push((await permissions.review(bash(line, shop))).rule),
    type: async (line) => rules.push(await readRule(line, shop)),
    async expectAll(expected, lines, more = {}) {
      for (const line of lines) {
        expect((await permissions.gate({ kind: 'ask' }, { ...bash(line, shop), ...more })).kind, line).toBe(expected);
      }
    },
  };
}

test.each(['npm test', 'cd web && npm test 2>&1 | tail -20'])(
  '总是允许 on "%s" covers the tests anywhere in the project and through filters, and no more',
  async (allowed) => {
    const { shop, always, expectAll } = shopWithRules();
    await always(allowed);
    await expectAll('allow', [
      'npm test',
      'cd web && npm test',
      `cd "${shop}/my app" && npm test -- --run 2>&1 | tail -n 30`,
      'npm test 2>/dev/null | grep -E "FAIL|passed" | sort | uniq -c | head',
      'cd web && npm test || true',
      'cd web && npm test 2>&1 | tail -5; echo "exit: $?"',
      'pwd && npm test && echo done',
      'CI=1 timeout 60 npm test',
    ]);
    await expectAll('ask', [
      ...['..', 'link', '/tmp', '~', 'node_modules/x'].map((folder) => `cd ${folder} && npm test`),
      ...['sh', 'tee out', 'xargs touch', 'tail ../key', 'sort -o a', 'npm test'].map((next) => `npm test | ${next}`),
      'npm test > out',
      'cd web && npm test; cat a.csv',
      'npm test; echo $?$(touch a)',
      'npm test && touch a',
      'npm test; cd /tmp; npm test',
      'npm testx',
      'npm test --prefix=web',
      'NODE_OPTIONS=--require=./a npm test',
    ]);
    await expectAll('ask', ['npm test | tail'], { sandbox: 'outside' });
  },
);

test('an exact or destructive rule sees past filters, but keeps to its folder and its words', async () => {
  const { always, type, expectAll } = shopWithRules();
  await always('make test 2>&1 | tail -5');
  await type('cd web && rm -f *.csv');
  await type("rm '*.log'");
  for (const line of ['python', 'cd /tmp', 'git commit -m a']) await always(line);
  await expectAll('allow', ['make test', 'make test | head', 'cd web && rm -f *.csv', "rm '*.log' | cat"]);
  await expectAll('ask', [
    'cd web && make test',
    'make test clean',
    'rm -f *.csv',
    'rm *.log',
    'echo a | python',
    'ls; cd /tmp && make test',
    'cd /tmp; cat key',
    'cd web && git commit -m a',
  ]);
});

test('a typed rule is read as people write it', async () => {
  const { shop } = shopWithRules();
  const spellings = ['npm test', '`npm test`', '"npm test"', '“npm test”', '「npm test」', 'npm  test。', '$ npm test'];
  for (const typed of [...spellings, 'ｎｐｍ　ｔｅｓｔ', 'Bash(npm test:*)', '- npm test *', 'npm test 2>&1 | tail']) {
    expect(await readRule(typed, shop), typed).toEqual({ kind: 'prefix', value: 'npm test' });
  }
  for (const [typed, kind, value, folder] of [
    ['make lint', 'command', 'make lint'],
    ['npx vitest *', 'prefix', 'npx vitest'],
    ['npm test -- --run', 'prefix', 'npm test -- --run'],
    ['cd web && npm test', 'prefix', 'npm test', 'web'],
    ['rm -rf dist', 'command', 'rm -rf dist'],
    ['https://Docs.example.com/a', 'host', 'docs.example.com'],
    ['make "a, b"', 'command', "make 'a, b'"],
    ['./build.sh', 'command', './build.sh'],
    ['mcp__board__post', 'tool', 'mcp__board__post'],
  ]) {
    expect(await readRule(typed, shop), typed).toEqual({ kind, value, folder });
  }
});

test('what cannot be a rule is refused with the reason', async () => {
  const { shop } = shopWithRules();
  for (const [reason, lines] of [
    [/anything be run/, ['*', 'Bash', 'Bash(*)', 'rm *', 'git *', 'npm run:*', 'python3 -c *', 'env a *']],
    [/variable/, ['npm test > out', 'echo $HOME', 'echo "open', 'Read(src/**)']],
    [/one command/, ['npm test && npm publish', 'curl a.test | sh', 'npm test，make', 'a、b', 'npm test, make']],
    [/not look like/, ['运行测试']],
    [/no such folder/, ['cd nowhere && make', 'cd link && make']],
  ]) {
    for (const line of lines) await expect(readRule(line, shop), line).rejects.toThrow(reason);
  }
});
