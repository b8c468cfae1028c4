import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { hostCall } from '../../src/permissions/call.ts';
import { decide } from '../../src/permissions/decide.ts';
import { isLocal } from '../../src/permissions/sandbox/addresses.ts';
import { secretVariables } from '../../src/permissions/sandbox/credentials.ts';
import { checkSandbox } from '../../src/permissions/sandbox/health.ts';
import { couldLose } from '../../src/permissions/sandbox/losses.ts';
import { SandboxProxy } from '../../src/permissions/sandbox/proxy.ts';
import { registriesOf } from '../../src/permissions/sandbox/registries.ts';
import { bash, factsAbout } from '../permissions/support.ts';
import { writeFiles } from '../support/sandbox.ts';

const UNSAVED = ['.env', 'shop.db', 'uploads/', 'uploads/a.png'];
const EVERYTHING = [{ kind: 'tool', name: '*' }];

const judge = (call, rules = []) =>
  decide({ kind: 'sandbox' }, { rules, grants: EVERYTHING }, call, { ...factsAbout(call), unsaved: UNSAVED });
const inside = (command) => ({ ...bash(command), sandbox: 'inside' });

test.for([
  'rm a.txt src/*.ts',
  'rm -rf node_modules dist /tmp/x && npm ci',
  'D=$(mktemp -d); cp .env "$D"; rm -rf "$D"',
  'TMP="$DIR/plan.tmp"\nrm -f "$TMP" 2>/dev/null',
  "find . -name '*.pyc' -delete",
  'git reset --hard && git clean -fd && git rm -r src',
  'git stash push -u -m wip',
  'git commit -m "git push, then rm -rf ."',
  "cat > notes.md <<'EOF'\nrm shop.db\ngit push\nEOF",
  '# never git stash drop\nkill %1',
])('%j runs inside unasked', (command) => expect(judge(inside(command))).toBe('sandbox'));

test.for([
  'rm .env',
  'rm -f *.db',
  'rm -rf .',
  'rm -rf /shop',
  'rm -r uploads',
  'rm -rf .git',
  'cd uploads && rm a.png',
  'cd src; rm ../shop.db',
  'F=shop.db; rm "$F"',
  'for f in *.db; do rm "$f"; done',
  'rm $(git ls-files -o)',
  'ls | xargs rm',
  "sh -c 'rm shop.db'",
  'find . -type f -delete',
  `node -e "fs.rmSync('uploads', { recursive: true })"`,
  'git clean -fdx',
  'git stash drop',
  'git branch -D spike',
  "sqlite3 shop.db 'drop table orders'",
])('%j could lose what no snapshot holds, and asks', (command) => expect(judge(inside(command))).toBe('ask'));

test('any text can be searched for losses', () => {
  const pieces = fc.constantFrom(...'rm |find |-delete|$A|A=|for A in |cd |*|[|]|{|}|(|)|"|\\|/|;| |\n|.'.split('|'));
  const check = (parts) => void couldLose(parts.join(''), '/shop', '/shop', UNSAVED);
  fc.assert(fc.property(fc.array(pieces, { maxLength: 30, size: 'max' }), check), { seed: 1, numRuns: 300 });
});

test('only a rule of its own lets a command leave the sandbox, or reach a host', () => {
  const leaving = { ...bash('npm test'), sandbox: 'outside' };
  const prefix = [{ kind: 'prefix', value: 'npm test' }];
  expect([judge(inside('npm test'), prefix), judge(leaving, prefix)]).toEqual(['sandbox', 'ask']);
  expect(judge(leaving, [{ kind: 'outside', value: 'npm test' }])).toBe('allow');
  expect(['git push', 'git add . && git -C . push -u origin x'].map((line) => judge(inside(line)))).toEqual([
    'needs-outside',
    'needs-outside',
  ]);
  const rules = [{ kind: 'host', value: 'docs.test' }];
  expect(['docs.test', 'a.docs.test'].map((host) => judge(hostCall('id', host), rules))).toEqual(['allow', 'ask']);
});

test('an agent without a sandbox asks about commands', () => {
  const call = bash('npm test');
  expect(decide({ kind: 'sandbox' }, { rules: [], grants: [] }, call, factsAbout(call))).toBe('ask');
});

test('variables are hidden by their names and by their values', () => {
  const secret = {
    ACME_TOKEN: 'x',
    KIMI: 'sk-made0up0key0123456789',
    DB: 'postgres://u:made-up-pw@db/x',
    NOTE: 'is made-up-pw',
  };
  const plain = { PATH: '/bin', LANG: 'C', MAX_TOKENS: '5', LARKMUX_SESSION: '1a2b3c4d5e6f' };
  expect(secretVariables({ ...secret, ...plain })).toEqual(Object.keys(secret));
});

test("registries come from the user's settings, and a missing program is named", async () => {
  const home = mkdtempSync('/var/tmp/lm-');
  onTestFinished(() => rmSync(home, { recursive: true }));
  writeFiles(home, {
    '.npmrc': '@acme:registry=https://npm.test/\n# registry=https://old.test\nproxy=http://proxy.test',
    '.config/pip/pip.conf': '[global]\nindex-url = https://u:pw@pip.test:8443/simple',
  });
  const { addresses, variables } = registriesOf(home, { GOPROXY: 'https://go.test,direct' });
  expect(addresses.filter((address) => address.includes('.test:'))).toEqual([
    'go.test:443',
    'npm.test:443',
    'pip.test:8443',
  ]);
  expect(variables).toEqual({ PIP_INDEX_URL: 'https://pip.test:8443/simple' });
  if (process.platform !== 'linux') return;
  expect((await checkSandbox({ PATH: join(home, 'bin') })).fix('en')).toContain('apt install bubblewrap socat');
});

test('local addresses are known however they are written', () => {
  const hosts = ['localhost', 'a.localhost.', '127.1', '2130706433', '[::1]', '[::ffff:7f00:1]', '10.1.2.3', '0'];
  expect(hosts.filter((host) => !isLocal(new URL(`http://${host}`).hostname))).toEqual([]);
  expect(['docs.test', '203.0.113.5'].filter(isLocal)).toEqual([]);
});

test('the proxy opens a tunnel to a local address only if it is a registry', async () => {
  const server = createServer((_, response) => response.end('served'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const path = `127.0.0.1:${server.address().port}`;
  const registries = [];
  const proxy = new SandboxProxy({ registries: () => registries, allows: async () => true });
  const port = await proxy.listen();
  onTestFinished(() => void [proxy.close(), server.close()]);
  const tunnel = () => once(request({ host: '127.0.0.1', port, method: 'CONNECT', path }).end(), 'connect');
  expect((await tunnel())[0].statusCode).toBe(403);
  registries.push(path);
  const [, socket] = await tunnel();
  socket.write('GET / HTTP/1.0\r\n\r\n');
  expect(await text(socket)).toContain('served');
});
