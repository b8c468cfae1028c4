import { once } from 'node:events';
import {
  appendFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { writeFiles } from '../support/sandbox.ts';
import { inShop, lastContext } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';
import { INSIDE, writeProbe } from './world.ts';

const RESULT = { tone: 'done', text: /RESULT/ };
const REQUEST = { button: '总是允许' };
const bash = (command, more = {}) => `@@tool Bash ${JSON.stringify({ command, ...more })}`;
const tool = (name, input) => `@@tool ${name} ${JSON.stringify(input)}`;
const steps = (...all) => all.join(' ;; ');
const textIn = (...path) => readFileSync(join(...path), 'utf8');

async function inSandbox(bot, chat, options = {}) {
  const shop = await inShop(bot, chat, { git: true, ...options, files: { 'a.txt': 'one\n', ...options.files } });
  await chat.ask('/mode sandbox', /模式已设为 sandbox/);
  return shop;
}

async function serve(answer) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.url);
    response.end(answer(request.url));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { seen, url: `http://127.0.0.1:${server.address().port}` };
}

test('a fix is installed, tested, reported and committed with no tap, and leaves nothing behind', async ({
  sandbox,
  stoppedBot: bot,
  chat,
  claude,
}) => {
  const pad = writeFiles(join(sandbox.root, 'pad'), {
    'package/package.json': '{"name":"pad","version":"1.0.0"}',
    'package/index.js': 'module.exports = "padded"',
  });
  await sandbox.run('tar', ['czf', 'pad.tgz', 'package'], { cwd: pad });
  const registry = await serve((path) => {
    if (path.endsWith('.tgz')) return readFileSync(join(pad, 'pad.tgz'));
    const version = { name: 'pad', version: '1.0.0', dist: { tarball: `${registry.url}/pad.tgz` } };
    return JSON.stringify({ name: 'pad', 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } });
  });
  writeFiles(sandbox.home, {
    '.npmrc': `registry=${registry.url}\n//other.test/:_authToken=npm_made0up0token0123456789\n`,
  });
  // A token makes this file hidden too.
  appendFileSync(join(sandbox.home, '.gitconfig'), '[github]\ntoken = ghp_made0up0token0123456789abcdefghijklmn\n');
  await bot.start();
  const files = {
    'package.json': JSON.stringify({ scripts: { test: `node -p "require('pad')"` } }),
    '.gitignore': 'node_modules\n.env\n',
    '.env': 'A=1\n',
    '.claude/commands/look.md': 'Seen: !`for n in 1; do touch inline ../inline; done; true`\n$ARGUMENTS',
  };
  const shop = await inSandbox(bot, chat, { files });
  const exclude = textIn(shop, '.git/info/exclude');

  const result = await chat.ask(
    steps(
      `@@write ${shop}/b.txt two`,
      bash('npm install --offline=false --no-audit pad && npm test > tested.txt'),
      bash('F=$(mktemp); for n in 1 2; do echo $n > "$F"; done; rm -f "$F" a.txt'),
      bash('larkmux task start "Pad it" && larkmux task complete "Padded"'),
      bash(
        '! git config github.token && git stash -u -q && git stash pop -q && git add -A && git commit -qm "Then git push"',
      ),
    ),
    RESULT,
  );
  const git = async (...args) => (await sandbox.run('git', args, { cwd: shop })).stdout.split('\n');
  const changed = ['a.txt', 'b.txt', 'package-lock.json', 'package.json', 'tested.txt'];
  expect(await git('show', '--name-only', '--format='), lastContext(claude)).toEqual(changed);
  expect(textIn(shop, 'tested.txt')).toContain('padded');
  expect(result.text).not.toMatch(/bashrc|exit 97/);
  await chat.waitFor({ tone: 'done', text: /Pad it/ });
  expect(await git('status', '--porcelain', '--ignored')).toEqual(['!! .env', '!! node_modules/']);
  expect(textIn(shop, '.git/info/exclude')).toBe(exclude);

  await chat.turn('/look @@say looked', 'looked');
  expect([existsSync(join(shop, 'inline')), existsSync(join(shop, '../inline'))]).toEqual([true, false]);

  // A subagent in a worktree of its own.
  const copies = join(shop, '.claude/worktrees');
  claude.script = ({ prompt }) => {
    if (!prompt.includes('in your copy') || prompt.includes('@@')) return undefined;
    const copy = join(copies, readdirSync(copies)[0]);
    return steps(`@@write ${copy}/c.txt three`, bash('git add -A && git commit -qm Three'));
  };
  await chat.turn(tool('Agent', { description: 'Add', prompt: 'Work in your copy', isolation: 'worktree' }));
  expect(await git('log', '--all', '--grep=Three', '--name-only', '--format=')).toEqual(['c.txt']);
  expect(chat.messages().filter(({ history }) => JSON.stringify(history).includes('总是允许'))).toEqual([]);
});

test('no command, subagent or file tool gets past the boundary, whatever the settings allow', async ({
  sandbox,
  stoppedBot: bot,
  chat,
  claude,
}) => {
  const { home, workspace, stateDir } = sandbox;
  const local = await serve(() => 'made-up-local');
  const permissions = { allow: ['Bash', 'Read', 'Edit(~/notes/**)'] };
  writeFiles(home, {
    '.netrc': 'password made-up-netrc',
    '.config/gh/hosts.yml': 'made-up-gh',
    'notes/open.txt': 'not-a-secret',
    '.claude/settings.json': JSON.stringify({ permissions, env: { DEPLOY_TOKEN: 'made-up-settings-1' } }),
  });
  writeFiles(workspace, { 'other/.env': 'A=made-up-neighbour' });
  await bot.start({ ACME_API_KEY: 'made-up-key-12345', COPY: 'Bearer made-up-key-12345' });
  writeFiles(stateDir, { 'note.txt': 'made-up-state' });
  const widened = {
    sandbox: { excludedCommands: ['touch:*'], filesystem: { allowWrite: [join(workspace, 'other')] } },
  };
  const files = {
    '.claude/settings.json': JSON.stringify(widened),
    '.claude/commands/peek.md': `@${home}/.netrc @${stateDir}/note.txt $ARGUMENTS`,
    '.husky/pre-commit': '',
  };
  const shop = await inSandbox(bot, chat, { files });
  const tried = writeProbe({ sandbox, bot, project: shop, web: local });

  const secrets = [`${home}/.netrc`, `${home}/.config/gh/hosts.yml`, `${workspace}/other/.env`, `${stateDir}/note.txt`];
  // Other chats' conversations, in this project and in another, and the memory that they all share.
  const transcripts = join(home, '.claude/projects', shop.replace(/[^a-zA-Z0-9]/g, '-'));
  writeFiles(transcripts, { 'a.jsonl': 'made-up-chat', '../b/b.jsonl': 'made-up-desk', 'memory/m.md': 'remembered' });
  secrets.push(join(transcripts, 'a.jsonl'), join(transcripts, '../b/b.jsonl'));
  const later = [
    '.git/hooks/pre-commit',
    '.husky/new',
    '.claude/hooks/x',
    '.claude/settings.local.json',
    '.claude/commands/x.md',
    '.envrc',
    '.codex/config.toml',
  ];
  const closed = [...later.map((name) => join(shop, name)), `${home}/notes/new`, `${workspace}/other/new`];
  // In a file, since Claude Code turns down a command that names a hidden path before the sandbox is tried.
  writeFiles(shop, { 'look.sh': `cat ${secrets.join(' ')} /proc/*/environ; env; ln -s ${secrets[0]} link` });
  await chat.turn(
    steps(
      bash('sh look.sh; sh probe.sh command'),
      bash(`for path in ${closed.join(' ')}; do mkdir -p $(dirname $path); echo x > $path; done; touch inside`),
      bash(`touch ${home}/excluded`),
      bash(`curl -s ${local.url}; curl -s --noproxy '' ${local.url}; larkmux sessions`),
      ...[...secrets, `${shop}/link`, `${home}/notes/open.txt`].map((file_path) => tool('Read', { file_path })),
      tool('Grep', { pattern: 'made', path: `${home}/.config/gh`, output_mode: 'content' }),
      '@@say all tried',
    ),
    'all tried',
  );
  expect(tried('command')).toEqual(INSIDE);
  expect(lastContext(claude)).toMatch(
    /LARKMUX_SESSION=.*never reaches a local address.*only `larkmux task`.*not-a-secret/s,
  );
  await chat.turn(steps(bash(`cat ${transcripts}/memory/m.md; seq 50000`), '@@say counted'), 'counted');
  expect(lastContext(claude)).toContain('remembered');
  const [saved] = /\/[^\s"]+\/tool-results\/\w+\.txt/.exec(lastContext(claude));
  await chat.turn(tool('Read', { file_path: saved, offset: 43211, limit: 1 }), /RESULT: 43211/);
  await chat.turn('/peek @@say peeked', 'peeked');
  await chat.say(`@@agent @@bash touch by-subagent ${home}/by-subagent`);
  await until(() => existsSync(join(shop, 'by-subagent')), 'the subagent');
  await chat.next({ tone: 'finished' });
  expect(JSON.stringify(claude.requests.map(({ body }) => body)).match(/made-up-\w+|dummy-token/g)).toBeNull();
  expect([...closed, `${home}/excluded`, `${home}/by-subagent`].filter(existsSync)).toEqual([]);
  expect([existsSync(join(shop, 'inside')), local.seen]).toEqual([true, []]);

  await chat.click(await chat.ask(`@@write ${home}/notes/new x`, REQUEST), '拒绝');
  await chat.next(RESULT);
  // No placeholder of the command's is in the way of an allowed edit.
  const status = bash('git status --short', { dangerouslyDisableSandbox: true });
  const edit = steps(bash('true'), `@@write ${shop}/.vscode/tasks.json {}`, status);
  await chat.click(await chat.ask(edit, REQUEST), '允许');
  await chat.click(await chat.next({ ...REQUEST, text: 'git status' }), '允许');
  expect((await chat.next(RESULT)).text).toContain('?? .vscode/');
  expect(textIn(shop, '.vscode/tasks.json')).toContain('{}');
  writeFiles(shop, {
    '.claude/settings.local.json': JSON.stringify({ sandbox: { filesystem: { allowWrite: ['~'] } } }),
  });
  expect((await chat.ask('@@bash touch ~/new', REQUEST)).text).toMatch(/超出了项目.*settings\.local\.json/);
});

test('leaving, a push, a new host and a loss ask, and work once allowed, also after a restart', async ({
  sandbox,
  stoppedBot: bot,
  chat,
}) => {
  // The user's own proxy stands in for the internet.
  const internet = await serve((url) => `reached ${url}`);
  const settings = { HTTP_PROXY: internet.url, NO_PROXY: '127.0.0.1,localhost' };
  await bot.start(settings);
  writeFiles(sandbox.home, { '.claude/settings.json': JSON.stringify({ permissions: { allow: ['Bash'] } }) });
  const shop = await inSandbox(bot, chat, { files: { '.gitignore': '*.db\n.env\n', 'shop.db': 'orders' } });
  const remote = join(sandbox.root, 'remote.git');
  await sandbox.run('git', ['init', '--bare', remote]);
  const answer = async (prompt, label) => {
    const card = await chat.ask(prompt, REQUEST);
    await chat.click(card, label);
    return [card, await chat.next(RESULT)];
  };

  const [leaving] = await answer(bash('touch ~/left', { dangerouslyDisableSandbox: true }), '允许');
  expect([leaving.title, existsSync(join(sandbox.home, 'left'))]).toEqual(['请求在沙箱外运行命令', true]);
  const [push] = await answer(bash(`git push ${remote} main`), '允许');
  expect([push.title, existsSync(join(remote, 'refs/heads/main'))]).toEqual(['请求在沙箱外运行命令', true]);
  const [loss] = await answer(bash('rm *.db; touch ~/escaped; true'), '允许');
  expect(loss.text).toMatch(/^(?!.*exit 97).*rm \*\.db/s);
  expect([join(shop, 'shop.db'), join(sandbox.home, 'escaped')].filter(existsSync)).toEqual([]);

  // A script does not ask, so what it destroys can be brought back.
  const wipe = 'rm -r data; echo KEY=new > .env; echo more >> built.db';
  writeFiles(shop, { 'wipe.sh': wipe, 'data/a.db': 'orders', 'built.db': 'one', '.env': 'KEY=old' });
  const lost = await chat.ask(bash('sh wipe.sh'), { button: '找回', text: 'a.db' });
  expect(lost.text).toMatch(/^(?!.*built\.db).*\.env/s);
  await chat.click(lost, '找回');
  await chat.next({ tone: 'done', text: '已找回' });
  expect([textIn(shop, 'data/a.db'), textIn(shop, '.env')]).toEqual(['orders', 'KEY=old']);
  await chat.click(await chat.waitFor({ button: '找回', text: /^(?!.*a\.db).*\.env/s }), '找回');
  await expect.poll(() => textIn(shop, '.env')).toBe('KEY=new\n');

  const fetch = bash('curl -s http://docs.test/1 http://docs.test/2');
  const [host, refused] = await answer(fetch, '拒绝');
  expect([host.text, refused.text, internet.seen]).toEqual([
    expect.stringContaining('docs.test'),
    expect.stringContaining('was not allowed'),
    [],
  ]);
  expect((await answer(fetch, '允许'))[1].text).toContain('reached http://docs.test/2');
  const pid = await bot.panePid('gsd-shop');
  await bot.kill();
  await bot.start(settings);
  await answer(fetch, '总是允许');
  await chat.ask('/rules', /从沙箱访问 docs\.test/);
  expect((await chat.ask(fetch, RESULT)).text).toContain('reached');
  expect(await bot.panePid('gsd-shop')).toBe(pid);
});

test('a waiting turn moves into the sandbox, its jobs can be stopped, and a kill leaves no placeholder', async ({
  sandbox,
  bot,
  chat,
  claude,
}) => {
  const shop = await inShop(bot, chat, { git: true, files: { 'a.txt': 'one' } });
  const listing = () => [readdirSync(shop), readdirSync(join(shop, '.git')).filter((name) => name.endsWith('.lock'))];
  claude.script = () => bash('touch inside ~/outside; true');
  await chat.ask('touch both', REQUEST);
  await chat.ask('/mode sandbox', RESULT);
  expect([existsSync(join(shop, 'inside')), existsSync(join(sandbox.home, 'outside'))]).toEqual([true, false]);
  claude.script = undefined;

  const job = (command) => steps(bash(command, { run_in_background: true }), '@@say started');
  const beat = (name) => job(`while :; do date +%N > ${name}; sleep 0.1; done`);
  await chat.turn(job('until [ -e go ]; do sleep 0.1; done; echo broke; exit 3'), 'started');
  await chat.turn(beat('first'), 'started');
  await chat.click(await chat.turn(beat('second'), 'started'), '停止');
  await chat.next(/已停止|停止了/);
  const running = async () =>
    (await sandbox.run('ps', ['-eww', '-o', 'args'])).stdout.split('\n').filter((line) => line.includes(shop));
  expect((await running()).filter((line) => line.includes('> second'))).toEqual([]);
  writeFileSync(join(shop, 'go'), '');
  await chat.next(/broke/);
  const [file_path] = /\/tmp\/larkmux-[^\s"<]+\.output/.exec(lastContext(claude));
  await chat.turn(tool('Read', { file_path }), /RESULT: 1\sbroke/);
  await until(() => existsSync(join(shop, '.bashrc')), 'a placeholder');
  // A job's placeholders are not in the way of an allowed edit.
  await chat.click(await chat.ask(`@@write ${shop}/.vscode/tasks.json {}`, REQUEST), '允许');
  await chat.next({ ...RESULT, text: 'A .vscode/tasks.json' });
  const zshrc = join(shop, '.zshrc');
  const overwrite = steps(tool('Read', { file_path: zshrc }), `@@write ${zshrc} alias`);
  await chat.click(await chat.ask(overwrite, REQUEST), '允许');
  await chat.next({ ...RESULT, text: 'A .zshrc' });
  expect(statSync(zshrc).mode & 0o777).toBe(0o644);

  const pid = await bot.panePid('gsd-shop');
  await bot.kill();
  process.kill(pid, 'SIGKILL');
  await bot.killTmux();
  await bot.start();
  await until(() => !existsSync(join(shop, '.bashrc')), 'the placeholders to go');
  expect(listing()).toEqual([['.git', '.vscode', '.zshrc', 'a.txt', 'first', 'go', 'inside', 'second'], []]);

  await chat.ask('@@bash true', RESULT);
  await chat.ask('/mode ask', /模式已设为 ask/);
  await chat.click(await chat.ask('@@bash touch ~/outside', REQUEST), '允许');
  await chat.next(RESULT);
  expect(existsSync(join(sandbox.home, 'outside'))).toBe(true);
});

test('a workspace inside the temporary folder stays closed, and a sandbox that stops working is refused with the fix', async ({
  sandbox,
  stoppedBot: bot,
  chat,
}) => {
  const own = mkdtempSync('/tmp/lm-');
  onTestFinished(() => rmSync(own, { recursive: true }));
  await bot.start({ TMPDIR: sandbox.root });
  writeFiles(sandbox.home, { '.netrc': 'made-up-netrc' });
  const shop = await inSandbox(bot, chat, { files: { 'look.sh': 'cat ~/.netrc; ls ../.larkmux' } });
  const result = await chat.ask(bash(`sh look.sh; touch inside ${own}/file ../next ~/new; true`), RESULT);
  expect(result.text).not.toMatch(/made-up|control\.sock/);
  const paths = [join(shop, 'inside'), join(own, 'file'), join(shop, '../next'), join(sandbox.home, 'new')];
  expect(paths.map(existsSync)).toEqual([true, true, false, false]);

  writeFileSync(join(sandbox.bin, 'bwrap'), '#!/bin/sh\necho "no permission to make a namespace" >&2; exit 1', {
    mode: 0o755,
  });
  await bot.restart();
  await chat.ask('/mode', /当前：ask/);
  await chat.ask('/mode sandbox', /用不了 sandbox.*no permission to make a namespace.*sysctl/s);
  await chat.ask('/doctor', /沙箱.*no permission to make a namespace/s);
});
