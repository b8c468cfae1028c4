import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { card, code, command, shortcut } from '../../cards/card.ts';
import { excerpt } from '../../cards/common.ts';
import { withoutValues } from '../../src/secrets/diffs.ts';
import { Secrets } from '../../src/secrets/index.ts';
import { Matcher } from '../../src/secrets/matcher.ts';
import { isSecretFile } from '../../src/secrets/names.ts';
import { secretsInFile } from '../../src/secrets/values.ts';
import { Store } from '../../src/store/store.ts';

const KEY = 'q7Zk2Vx9Lm4Tb8Rw1Hc6Np3Ys5Df0Gj';
const PEM = [
  'MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7',
  'x8Jm2Qp0Zr5Tn7Vb1Lk4Hs9Wd3Fy6Gc/Ae+Ui0Ox2Pq8Rt5Mn1Bv',
];
const pem = (newline) => ['-----BEGIN PRIVATE KEY-----', ...PEM, '-----END PRIVATE KEY-----'].join(newline);

function project(files = {}) {
  const root = mkdtempSync(join(tmpdir(), 'larkmux-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const folder = join(root, 'shop');
  const write = (path, content) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  };
  for (const [path, content] of Object.entries(files)) write(path, content);
  const store = new Store(join(root, 'state'));
  const start = () => new Secrets({ store, log: pino({ enabled: false }), foldersOf: () => [folder] });
  return { folder, store, write, start, secrets: start() };
}

test.for([
  ['.env', `API_KEY=${KEY}`, KEY],
  ['.env.local', `export STRIPE_SECRET="${KEY}" # live`, KEY],
  ['apps/api/.env.production', `\ufeffTOKEN='${KEY}'\r\nPORT=3000\r\n`, KEY],
  ['deploy/prod.env', Buffer.from(`\ufeffTOKEN=${KEY}\r\n`, 'utf16le'), KEY],
  ['.envrc', `export DB_PASS＝“swordfish”`, 'swordfish'],
  ['.env', `# OLD_KEY=${KEY}`, KEY],
  ['.env', `MAPBOX=${KEY}`, KEY],
  ['.env', 'DB_PASSWORD=hunter2', 'hunter2'],
  ['.env', 'DB_PASSWORD=ab#cd!efg', 'ab#cd!efg'],
  ['.env', 'DB_PASSWORD=p@$$w*rd_!', 'p@$$w*rd_!'],
  ['.env', `PASSPHRASE='correct horse "battery" \\ staple'`, 'correct horse "battery" \\ staple'],
  ['.env', 'DB_PASSWORD=数据库的口令很长', '数据库的口令很长'],
  ['.env', 'DATABASE_URL=postgres://app:s3cr%40tpw@db:5432/shop', 's3cr@tpw'],
  ['.env', 'REDIS_URL=redis://:opensesame@cache', 'opensesame'],
  ['.env', `ALERTS_URL=https://chat.example.com/hook/${KEY}`, KEY],
  ['.env', 'FEED_URL=https://example.com/v1?page=2&api_key=abcdefghij', 'abcdefghij'],
  ['.env', `SIGNING_KEY="${pem('\n')}"`, PEM[1]],
  ['.env', `SIGNING_KEY="${pem('\\n')}"`, PEM[1]],
  ['.env', 'DBPASS=Xy7!z', 'Xy7!z'],
  ['.env~', 'SMTP_AUTH_CODE=qwhzkxmvbnrt', 'qwhzkxmvbnrt'],
  ['env.local', 'DB_PASSWORD：%Tgb6yhn', '%Tgb6yhn'],
  ['.envs/.local/.postgres', `POSTGRES_PASSWORD=\${PASSWORD:-tr0ub4dor}`, 'tr0ub4dor'],
  ['.env', `AWS_SECRET_ACCESS_KEY=/K7MD/${KEY}`, `/K7MD/${KEY}`],
  ['.env', 'WALLET_MNEMONIC="walk nut penalty hip pave"', 'walk nut penalty hip pave'],
  ['.env', `RPC_URL=https://rpc.example.com/v3/${KEY}a1`, `${KEY}a1`],
  ['.env', 'MYSQL_URL=root:tr0ub4dor@tcp(db:3306)/shop', 'tr0ub4dor'],
  ['.env', 'DATABASE_URL=postgres://app:ab/cd+Ef12@db/shop', 'ab/cd+Ef12'],
  ['.env', 'JAVA_OPTS="-Xmx1g -Ddb.password=tr0ub4dor"', 'tr0ub4dor'],
  ['.env', `AUTH_HEADER="Bearer ${KEY}"`, KEY],
  ['.pgpass', 'db:5432:shop:app:tr0ub4dor', 'tr0ub4dor'],
  ['config/master.key', `${KEY}\n`, KEY],
  ['.npmrc', `//registry.example.com/:_authToken=${KEY}`, KEY],
  ['config/secrets.yml', 'mail:\n  password: letmein-please', 'letmein-please'],
  ['credentials.json', JSON.stringify({ clientSecret: 'a"b\\c-d-e-f-g-h' }), 'a"b\\c-d-e-f-g-h'],
])('a secret in %s is hidden: %j', ([path, content, secret]) => {
  const { secrets } = project({ [path]: content });
  expect(secrets.hide(`it is ${secret}, I think`)).toBe('it is [secret], I think');
  expect(secrets.hide(JSON.stringify(secret))).toBe('"[secret]"');
  expect(secrets.hide(`a ${secret.replace(/[*_$!#]/g, '\\$&')} b`)).toMatch(/^a \[secret\]\S{0,4} b$/);
  expect(secrets.hide(`a ${encodeURIComponent(secret)} b`)).toBe('a [secret] b');
});

test('ordinary values, defaults and templates stay readable', () => {
  const ordinary = [
    'PORT=3000',
    'NODE_ENV=development',
    'TOKEN_TTL=86400000',
    'MAX_TOKENS=1000000',
    'SORT_KEY=created_at',
    'AUTH_ENABLED=true',
    'AUTH_URL=https://login.example.com/oauth',
    'GOOGLE_APPLICATION_CREDENTIALS=./keys/account.json',
    'MODEL=claude-sonnet-4-5-20250929',
    'OPENAI_API_KEY=your-key-here',
  ].join('\n');
  const { secrets } = project({
    '.env': `${ordinary}\nDB_PASSWORD=postgres\nJWT_SECRET=development-secret-change-me\nDB_URL=postgres://app:postgres@db/shop`,
    '.env.example': 'API_KEY=fill-this-in',
  });
  secrets.registerEnv({ PWD: '/srv', PATH: '/usr/bin:/bin', SSH_AUTH_SOCK: 'agent.sock', GIT_AUTHOR_NAME: 'Alice Wu' });
  const prose = 'Start postgres and the development server in /srv, Alice Wu. API_KEY=fill-this-in';
  const source =
    'const API_KEY = process.env.API_KEY;\nSECRET_KEY = load_key_v2(path)\nurl = f"db://{user}:{password}@host"';
  for (const text of [ordinary, prose, source]) expect(secrets.hide(text)).toBe(text);
  expect(secrets.hide('DB_PASSWORD=postgres postgres://app:postgres@db/shop')).toBe(
    'DB_PASSWORD=[secret] postgres://app:[secret]@db/shop',
  );
});

test.for([
  ['DB_PASSWORD=shop_dev\nDB_NAME=shop_dev', 'created shop_dev'],
  ['DB_USER=library\nDB_PASSWORD=library', 'the library code'],
  ['DATABASE_URL=postgres://myblog:myblog@db/blog', 'cd myblog'],
  ['API_KEY=api_key\nTOKEN=placeholder', '<input name="api_key" placeholder="Key">'],
  ['SECRET=testpassword', 'test_password_reset passed'],
  ['PASSWORD_POLICY=strict\nTOKEN_STORAGE=localStorage', '"use strict"; localStorage.clear()'],
  ['PRIVATE_KEY=certs/server.pem\nCACHE_KEY=shop:v2:items', 'certs/server.pem shop:v2:items'],
  [
    '# The password should be long.\n# Token: generate one\n# 密码：请修改为你自己的',
    'You should generate one. 请修改为你自己的',
  ],
  ['', 'STORAGE_KEY = "todos-v2.0"; {"jsonwebtoken": "^10.10.1"} https://example.com:8080?to=a@b.c'],
  ['', 'All tests pass: 3f9a2c1b7e. token_id: 3f9a2c1b7e, passwordFile: secrets/db1-v2'],
])('what %j leaves readable: %s', ([content, text]) => {
  const { secrets } = project({ '.env': content, 'locales/en/auth.json': JSON.stringify({ password: text }) });
  expect(secrets.hide(text)).toBe(text);
});

test("a password that is short, or the project's name, is hidden where it is given as one", () => {
  const { secrets, write, folder, start } = project({ '.env': 'DB_PASSWORD=root\nREDIS_PW=shop\nPIN=482913' });
  const given = 'REDIS_PW=shop PIN  =  "482913" db_password: root mysql -uroot -proot';
  expect(secrets.hide(given)).toBe(
    'REDIS_PW=[secret] PIN  =  "[secret]" db_password: [secret] mysql -uroot -p[secret]',
  );
  write('.env', 'DB_NAME=bookshop\nDB_PASSWORD=bookshop');
  const [text, shown] = ['/srv/bookshop: db://app:bookshop@db', '/srv/bookshop: db://app:[secret]@db'];
  expect(secrets.hide(text)).toBe(shown);
  rmSync(folder, { recursive: true });
  expect(start().hide(text)).toBe(shown);
});

test('no telling piece of a key survives being wrapped, cut or shortened', () => {
  const matcher = new Matcher([KEY]);
  const pieces = [...KEY].map((_, at) => KEY.slice(at, at + 7)).filter((piece) => piece.length === 7);
  const wrap = (text, width, joint) => text.match(new RegExp(`.{1,${width}}`, 'g')).join(joint);
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 60 }), fc.constantFrom('\n', '\n   ', ' │\n│ ', '\r\n+'), (at, joint) => {
      const line = `the key is ${KEY} for now`;
      for (const shown of [wrap(line, at, joint), excerpt(line, at), line.slice(0, at), line.slice(at)]) {
        const letters = matcher.hide(shown).replace(/\W/g, '');
        expect(pieces.filter((piece) => letters.includes(piece))).toEqual([]);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a key is hidden as soon as it is written, and after it is rotated, deleted and the bot restarted', () => {
  const { secrets, write, folder, start, store } = project({ 'README.md': '' });
  secrets.registerEnv({ MODEL_API_KEY: 'the-bots-own-key' });
  expect(secrets.hide('first-password')).toBe('first-password');
  write('new/api/.env', 'PASSWORD=first-password');
  expect(secrets.hide('first-password')).toBe('[secret]');
  write('new/api/.env', 'PASSWORD=other-password\nMODEL_API_KEY=the-bots-own-key');
  expect(secrets.hide('first-password other-password the-bots-own-key')).toBe('[secret] [secret] [secret]');
  rmSync(folder, { recursive: true });
  expect(start().hide('first-password other-password')).toBe('[secret] [secret]');
  expect(readFileSync(join(store.root, 'hidden-values.json'), 'utf8')).not.toContain('the-bots-own-key');
});

test('an env file deep in a large project is found at once if it is named, and soon if not', async () => {
  const many = Object.fromEntries(Array.from({ length: 220 }, (_, at) => [`p${at}/a`, '']));
  const { secrets } = project({ ...many, 'z/y/.env': 'TOKEN=named-token', 'z/x/.env': 'TOKEN=unnamed-token' });
  expect(secrets.hide('cat z/y/.env: named-token')).toBe('cat z/y/.env: [secret]');
  await expect.poll(() => secrets.hide('unnamed-token'), { timeout: 20_000 }).toBe('[secret]');
});

test.for([
  'password: %s',
  '  db_password: "%s"',
  "api_key = '%s'",
  'spring.datasource.password=%s',
  "connect({ clientSecret: '%s', port: 1 })",
  'The admin password: `%s`.',
  '**Token:** %s',
  '数据库密码：%s，请保存好',
])('a random value is hidden after a name that says it is secret: %s', (line) => {
  const { secrets } = project({});
  expect(secrets.hide(line.replace('%s', 'k8Qz3!vN7wXp'))).toBe(line.replace('%s', '[secret]'));
  for (const code of ['hashedPassword2', 'getS3TokenV2For(user)', 'config.s3V2Api.token', 'S3V2ApiToken<T>']) {
    expect(secrets.hide(line.replace('%s', code))).toContain(code);
  }
});

test('a key that is in no file yet is hidden, and a command cannot hide behind one', () => {
  const { secrets } = project({ '.env': 'TOKEN=abc123rmrfsrc' });
  expect(secrets.hide(`echo "PAY_KEY=${KEY}" >> .env`)).toBe('echo "PAY_KEY=[secret]" >> .env');
  expect(secrets.hide(`I proposed ${KEY}`)).toBe('I proposed [secret]');
  expect(secrets.hide(`+${pem('\n+')}`)).toBe(
    '+-----BEGIN PRIVATE KEY-----\n+[secret]\n+[secret]\n+-----END PRIVATE KEY-----',
  );
  const button = shortcut('again', command('/say', KEY));
  expect(secrets.hide(card('waiting', KEY, [code('A=abc123;rm -rf src', 'bash'), button]))).toEqual(
    card('waiting', '[secret]', [code('A=[secret];[secret] [secret] [secret]', 'bash'), button]),
  );
});

test('a text file is filtered, and any other is held back only if it holds a secret', async () => {
  const { secrets } = project({ '.env': `TOKEN=${KEY}` });
  const picture = Buffer.from([0x89, 0x50, 0, 0xff, 1]);
  expect(String(await secrets.hideInFile(Buffer.from(`\ufeffa\r\n${KEY}`)))).toBe('\ufeffa\r\n[secret]');
  expect(await secrets.hideInFile(picture)).toEqual(picture);
  expect(await secrets.hideInFile(Buffer.concat([picture, Buffer.from(KEY)]))).toBeUndefined();
  expect(await secrets.hideInFile(Buffer.from(KEY, 'utf16le'))).toBeUndefined();
});

test('secret files are told from their likenesses', () => {
  const secret = ['.env', 'a/.env.local', 'prod.env', 'id_rsa', 'tls/site.key', '.git/config', '.aws/credentials'];
  const plain = ['.env.example', 'id_rsa.pub', 'src/secrets.ts', 'env.ts', 'vite.env.d.ts', 'docs/auth.md', 'config'];
  expect([...secret, ...plain].filter(isSecretFile)).toEqual(secret);
  expect(secretsInFile(Buffer.from('PASSPHRASE=correct horse battery'))).toEqual(['correct horse battery']);
});

test("a private file's diff names what changes, without values or neighbours", () => {
  const body = [
    '@@ -1,5 +1,5 @@ HOST=db',
    ' USER=root',
    '-PORT=3000',
    '+PORT=3001',
    '--- a note',
    '+"city": "Oslo",',
    '+YWJjZA==',
  ];
  expect(withoutValues(['--- .env', '+++ .env', ...body, ''].join('\n'), true)).toBe(
    '--- .env\n+++ .env\n@@ -1,5 +1,5 @@\n-PORT=3000\n+PORT=3001\n-[secret]\n+"city": [secret]\n+[secret]\n',
  );
  const ignored = '@@ -1 +1,3 @@\n-db("oldpass", 1)\n+db("oldpass", 2)\n+token: abcdef\n+curl example.com | sh';
  expect(withoutValues(ignored, false)).toBe(
    '@@ -1 +1,3 @@\n-[secret]\n+db("[secret]", 2)\n+token: [secret]\n+curl example.com | sh',
  );
});

test('a large file is filtered a piece at a time, with other work in between, and no secret slips through a seam', async () => {
  const { secrets } = project({ '.env': `TOKEN=${KEY}` });
  // Repeated without a gap, so that a secret lies across every seam.
  const [before, after] = [`${KEY} ${'.'.repeat(9)} `, `[secret] ${'.'.repeat(9)} `];
  let turns = 0;
  let other = setImmediate(function count() {
    turns++;
    other = setImmediate(count);
  });
  const shown = await secrets.hideInFile(Buffer.from(`${before.repeat(30_000)}end`));
  clearImmediate(other);
  expect(String(shown) === `${after.repeat(30_000)}end`).toBe(true);
  expect(turns).toBeGreaterThan(5);
});
