import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { addressOf, openLocalChat } from '../local/api.ts';
import { writeFiles } from '../support/sandbox.ts';
import { expect, test, until } from '../support/test.ts';
import { addBareRemote, DRAFT, gitIn, isDraftRequest, openTopic } from './support.ts';

function writeScript(folder, name, line) {
  writeFiles(folder, { [name]: `#!/bin/sh\n${line}\n` });
  chmodSync(join(folder, name), 0o755);
  return join(folder, name);
}

test('only what was previewed is pushed, once, by git that runs nothing from the checkout', async ({
  bot,
  chat,
  claude,
  feishu,
  sandbox,
}) => {
  const project = await bot.project('shop', { files: { 'a.txt': 'one\n', 'old.txt': 'old\n' }, git: true });
  const bare = await addBareRemote(sandbox, project);
  const origin = gitIn(sandbox, bare);
  claude.script = (request) => {
    if (isDraftRequest(request)) return '@@http 400';
    if (request.prompt.includes('cannot be shipped')) return '@@say Both sides kept';
    if (request.prompt.includes('Add b')) return '@@write b.txt two ;; @@say Added';
  };
  await chat.ask('/project shop');
  // With two people to tell apart, larkmux learns the name of whoever speaks.
  await chat.ask('/allow ou_bob', 'ou_bob');
  const { topic, folder, branch, git } = await openTopic({ chat, sandbox, feishu }, 'Add b');
  writeFiles(project, { '.env': 'DB_PASSWORD=tulip7harbour\n' });
  writeFiles(folder, { id_rsa: 'key\n', 'inner/x': 'x\n', 'inner/.gitattributes': '* filter=x\n' });
  rmSync(join(folder, 'old.txt'));
  const inner = gitIn(sandbox, join(folder, 'inner'));
  await inner('init', '--quiet');
  await inner('add', '.');
  await inner('commit', '--quiet', '-m', 'Inner');
  await git('add', 'id_rsa', 'inner');
  await git(
    'commit',
    '--quiet',
    '-m',
    'Add a key',
    '-m',
    'Use tulip7harbour',
    '-m',
    'Co-authored-by: A <a@example.com>',
  );
  await git('rm', '--quiet', 'id_rsa');

  const ran = join(sandbox.root, 'ran');
  const trap = writeScript(sandbox.root, 'trap', `echo "$0 $*" >> ${ran}; cat`);
  const hooks = ['pre-commit', 'pre-push', 'reference-transaction', 'post-index-change'];
  for (const hook of hooks) writeScript(join(folder, '.git/hooks'), hook, `echo ${hook} >> ${ran}`);
  writeScript(join(project, '.git/hooks'), 'pre-push', `echo own >> ${ran}`);
  writeFiles(folder, { '.gitattributes': '*.txt filter=x diff=x\n', 'inner/x': 'y\n' });
  await inner('config', 'filter.x.clean', trap);
  const programs = ['core.fsmonitor', 'filter.x.clean', 'diff.x.textconv', 'remote.origin.receivepack', 'gpg.program'];
  for (const setting of programs) await git('config', setting, trap);
  await git('config', 'commit.gpgSign', 'true');
  await git('config', 'remote.origin.url', join(sandbox.root, 'elsewhere.git'));

  // An agent that cannot draft holds nothing up, and a key is named although a later commit deletes it.
  const stale = await topic.ask('/ship', { button: '确认' });
  expect(stale.text).toMatch(
    /标题: Add b[\s\S]*没能起草[\s\S]*Add a key[\s\S]*old\.txt[\s\S]*可能含有密钥[\s\S]*id_rsa/,
  );
  expect(stale.text).toContain('不会运行项目的 git 钩子：pre-push');
  writeFiles(folder, { 'late.txt': 'late\n' });
  await topic.click(stale, '确认');
  const refused = await topic.next('预览之后文件又变了');
  expect(await origin('branch', '--format=%(refname:short)')).toBe('main');

  // The server holds the push until the bot has been killed, and then drops it.
  const [reached, killed] = ['reached', 'killed'].map((name) => join(sandbox.root, name));
  writeScript(
    join(bare, 'hooks'),
    'pre-receive',
    `[ -e ${reached} ] && echo "https://forge.test/team/shop/pull/new/x" && exit 0
touch ${reached}; until [ -e ${killed} ]; do sleep 0.05; done; exit 1`,
  );
  await topic.click(refused, '重新预览');
  await topic.click(await topic.next({ text: 'late.txt', button: '确认' }), '确认');
  await until(() => existsSync(reached), 'the push');
  await bot.kill();
  writeFiles(sandbox.root, { killed: '' });
  writeFiles(folder, { 'later.txt': 'later\n' });
  await bot.start();
  await topic.waitFor({ text: 'forge.test/team/shop/pull/new/x', tone: 'done' });
  expect(topic.messages('已推送到 origin')).toHaveLength(1);
  expect(await origin('log', '--format=%s', branch)).toBe('Add b\nAdd a key\nStart');
  expect(await origin('log', '-1', '--format=%(trailers)', `${branch}~`)).toMatch(
    /^Co-authored.*\nRequested-by: alice \(feishu:ou_alice\)/,
  );
  expect(await origin('log', '-1', '--format=%b', `${branch}~`)).toMatch(/^Use \[secret\]\n/);
  expect(await git('rev-parse', 'HEAD')).toBe(await origin('rev-parse', branch));
  expect(await origin('ls-tree', '--name-only', branch)).toBe('.gitattributes\na.txt\nb.txt\ninner\nlate.txt');

  // A shipped commit is amended, which is known before there is anything to confirm.
  const shipped = await git('rev-parse', 'HEAD');
  const amended = await git('commit-tree', 'HEAD^{tree}', '-p', 'HEAD~', '-m', 'Amended');
  const moveHead = (commit) => git('-c', 'core.hooksPath=/dev/null', 'update-ref', 'HEAD', commit);
  await moveHead(amended);
  const behind = await topic.ask('/ship', { tone: 'waiting' });
  expect(behind.buttons).toEqual(['让智能体解决']);
  await topic.click(behind, '让智能体解决');
  await topic.next('Both sides kept');
  await moveHead(shipped);

  // Someone else pushes to the branch after the preview.
  const preview = await topic.ask('/ship', { text: 'later.txt', button: '确认' });
  const theirs = await origin('commit-tree', `${branch}^{tree}`, '-p', branch, '-m', 'Theirs');
  await origin('update-ref', `refs/heads/${branch}`, theirs);
  await topic.click(preview, '确认');
  await topic.click(await topic.next('推送被拒绝'), '让智能体解决');
  await topic.next('Both sides kept');
  await topic.ask('/branch', branch);
  expect(claude.requests.at(-1).prompt).toContain(`refs/remotes/origin/${branch}`);
  expect(await origin('rev-parse', branch)).toBe(theirs);
  expect(existsSync(ran) && readFileSync(ran, 'utf8')).toBe(false);
  expect(await git('log', '-1', '--format=%s', `origin/${branch}`)).toBe('Theirs');
});

test('in the project’s own folder, the base branch is never pushed and a new branch is offered', async ({
  bot,
  chat,
  claude,
  sandbox,
}) => {
  const project = await bot.project('shop', { files: { 'a.txt': 'one\n' }, git: true });
  const origin = gitIn(sandbox, await addBareRemote(sandbox, project));
  const own = gitIn(sandbox, project);
  claude.script = (request) => (isDraftRequest(request) ? DRAFT : undefined);
  await chat.ask('/project shop');
  await chat.ask('/check test -e ../go || sleep 600; echo broken; false');
  writeFiles(project, { 'a.txt': 'two\n' });
  await chat.click(await chat.ask('/ship', '从不推送基础分支'), '建分支并预览');
  await until(() => claude.requests.some(isDraftRequest), 'the draft');
  await chat.ask('/stop', '已停止，没有交付');

  writeFiles(sandbox.workspace, { go: '' });
  const preview = await chat.ask('/ship', { text: /检查没有通过[\s\S]*broken/, button: '确认' });
  await chat.click(preview, '确认');
  await chat.next('已推送到 origin');
  const branch = await own('branch', '--show-current');
  // Nobody had to be told apart, so her name was not known before.
  expect(await origin('log', '-1', '--format=%b', branch)).toContain('Requested-by: alice (feishu:ou_alice)');
  expect(await origin('log', '--format=%s', branch)).toBe('Add the coupon table\nStart');
  expect([await origin('log', '--format=%s', 'main'), await own('status', '--porcelain')]).toEqual(['Start', '']);

  // The local chat's person is credited under git's name for them.
  writeFiles(project, { 'a.txt': 'three\n' });
  const local = await openLocalChat(addressOf(bot));
  await local.say('/project shop');
  await local.say('/ship');
  const { id: message, page } = await local.card('waiting', '交付预览');
  await local.call('clicks', JSON.stringify({ message, button: page.actions[0].id }));
  await local.card('done', '已推送到 origin');
  local.close();
  expect(await origin('log', '-1', '--format=%b', branch)).toContain('Requested-by: Tester (web:local)');
});
