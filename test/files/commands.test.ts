import { chmodSync, existsSync, readFileSync, statSync, symlinkSync, watch } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../support/sandbox.ts';
import { inShop } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';
import { contents } from './project.ts';

const sentFile = (feishu, message) => feishu.resource(message.content.file_key).data.toString();
const isFile = (message) => message.type === 'file';

test("/diff shows a turn's changes, and /undo takes back the agent's alone and can be undone", async ({
  bot,
  chat,
}) => {
  const shop = await inShop(bot, chat, { files: { 'a.txt': 'one\n', 'mine.txt': 'mine\n' }, git: true });
  const read = (name) => (existsSync(join(shop, name)) ? readFileSync(join(shop, name), 'utf8') : undefined);
  await chat.ask('/undo', '还没有可以撤销');
  await chat.ask('/mode bypass', { tone: 'done' });
  await chat.turn(`@@write ${shop}/first.txt first`);
  await chat.turn(`@@write ${shop}/新.txt hello ;; @@write ${shop}/clash.txt agent ;; @@bash echo two >> a.txt`);
  await chat.turn('@@say nothing changed', 'nothing changed');
  const { text } = await chat.ask('/diff', '+hello');
  expect(text).toContain('+two');
  expect(text).not.toContain('diff --git');

  writeFiles(shop, { 'mine.txt': 'edited\n', 'clash.txt': 'person\n' });
  const preview = await chat.ask('/undo', { button: '确认' });
  expect(preview.text).toMatch(/新\.txt {2}删除[\s\S]*默认保持不动[\s\S]*a\.txt[\s\S]*冲突[\s\S]*clash\.txt/);
  await bot.restart();
  await chat.click(preview, '确认');
  const undone = await chat.next({ tone: 'waiting', text: '已撤销，但有改动留下' });
  expect(['新.txt', 'a.txt', 'mine.txt', 'clash.txt'].map(read)).toEqual([
    undefined,
    'one\ntwo\n',
    'edited\n',
    'person\n',
  ]);

  await chat.click(await chat.ask('/undo', { button: '确认', text: '恢复' }), '确认');
  await chat.next({ tone: 'done', text: '已恢复', button: '撤销' });
  expect(read('新.txt')).toContain('hello');

  await chat.click(await chat.waitFor({ button: '撤销', text: '+hello' }), '撤销');
  const stale = await chat.next({ button: '全部还原' });
  writeFiles(shop, { '新.txt': 'now mine\n' });
  await chat.click(stale, '全部还原');
  await chat.click(await chat.next({ button: '全部还原', text: '又有变化' }), '全部还原');
  await chat.next({ tone: 'waiting', text: '已撤销' });
  expect(['新.txt', 'a.txt'].map(read)).toEqual(['now mine\n', 'one\n']);

  await chat.click(undone, '再往前');
  await chat.click(await chat.next({ button: '确认', text: 'first.txt' }), '确认');
  await chat.next({ tone: 'done', text: 'first.txt' });
  expect(read('first.txt')).toBeUndefined();
});

test.for(['claude', 'codex'])(
  '/undo keeps what a person typed into a file while %s was editing it',
  async (agent, { bot, chat, sandbox }) => {
    const text = (...lines) => `${lines.join('\r\n\tsame\r\n')}\r\n`;
    const files = { 'both.go': text('\ta', '\tb', '\tc'), 'own.go': text('\ta', '$& “b”', 'c').trimEnd() };
    const shop = await inShop(bot, chat, { files });
    await chat.ask(`/agent ${agent}`, { tone: 'done' });
    await chat.ask('/mode edits', { tone: 'done' });
    const edit = (name, from, to) => {
      const file_path = join(shop, name);
      const patch = ['*** Begin Patch', `*** Update File: ${file_path}`, '@@', `-${from}`, `+${to}`, '*** End Patch'];
      if (agent === 'codex') return `@@bash apply_patch <<'PATCH'\n${patch.join('\n')}\nPATCH`;
      const input = { file_path, old_string: from, new_string: to };
      return `@@tool Read ${JSON.stringify({ file_path })} ;; @@tool Edit ${JSON.stringify(input)}`;
    };
    const steps = [edit('both.go', '\tb', '\tagent'), edit('own.go', '$& “b”', 'agent'), `@@write ${shop}/new.go x`];
    const read = (name) => readFileSync(join(shop, name), 'utf8');
    sandbox[agent].script = ({ prompt }) => {
      if (existsSync(join(shop, 'new.go'))) writeFiles(shop, { 'both.go': read('both.go').replace('\tc', '\tperson') });
      return prompt?.includes('Go on') ? steps.join(' ;; ') : undefined;
    };
    const result = await chat.ask('Go on', { button: '撤销' });
    expect(read('both.go') + read('own.go')).toMatch(/agent[\s\S]*person[\s\S]*agent/);
    await chat.click(result, '撤销');
    await chat.click(await chat.next({ button: '确认', text: 'both.go  还原（保留其他修改）' }), '确认');
    await chat.next({ tone: 'done', text: '已撤销' });
    expect([read('both.go'), read('own.go')]).toEqual([text('\ta', '\tb', '\tperson'), files['own.go']]);
    expect(existsSync(join(shop, 'new.go'))).toBe(false);
  },
);

test("/undo keeps a person's lines in a file that Codex then overwrote, asked or not", async ({ bot, chat, codex }) => {
  const shop = await inShop(bot, chat, { files: { 'menu.txt': 'tea\n' } });
  const read = (name) => readFileSync(join(shop, name), 'utf8');
  await chat.ask('/agent codex', { tone: 'done' });
  const request = await chat.ask('@@write menu.txt coffee', { button: '允许' });
  expect(request.text).toContain('-tea');
  writeFiles(shop, { 'menu.txt': 'tea\n\tcake\n' });
  await chat.click(request, '允许');
  await chat.click(await chat.next({ button: '撤销' }), '撤销');
  await chat.click(await chat.next({ button: '确认' }), '确认');
  await chat.next({ tone: 'done', text: '已撤销' });
  expect(read('menu.txt')).toBe('tea\n\tcake\n');

  await chat.ask('/mode bypass', { tone: 'done' });
  codex.script = async ({ toolResults, side }) => {
    if (!side && toolResults.length === 0) {
      writeFiles(shop, { 'menu.txt': 'pie\n', 'mine.txt': 'mine\n' });
      await until(() => Date.now() - statSync(join(shop, 'mine.txt')).mtimeMs > 200, 'the file to be a moment old');
    }
    return '@@write menu.txt pie\\nagent ;; @@write mine.txt mine\\nagent ;; @@write new.txt agent';
  };
  await chat.click(await chat.ask('Go on', { button: '撤销', text: 'new.txt' }), '撤销');
  await chat.click(await chat.next({ button: '确认', text: /冲突[\s\S]*menu\.txt\s+mine\.txt/ }), '确认');
  await chat.next({ tone: 'waiting', text: '已撤销' });
  expect(['menu.txt', 'mine.txt'].map(read)).toEqual(['pie\nagent\n', 'mine\nagent\n']);
  expect(existsSync(join(shop, 'new.txt'))).toBe(false);
});

test('a large diff is attached, /undo waits for running work, and a failed restore can be retried', async ({
  bot,
  chat,
  feishu,
}) => {
  const shop = await inShop(bot, chat);
  await chat.ask('/mode bypass', { tone: 'done' });
  await chat.turn(`@@bash mkdir d && seq 9000 > d/rows.txt && echo ${feishu.appSecret} > key`);
  const patch = sentFile(feishu, await chat.ask('/diff', isFile));
  expect(patch).toContain('+9000\n');
  expect(patch).not.toContain(feishu.appSecret);

  await chat.ask('@@sleep 100000', { button: '停止' });
  await chat.ask('/undo', '还有任务在执行');
  await chat.ask('/stop', '已停止');

  // Permissions do not stop root.
  if (process.getuid?.() === 0) return;
  chmodSync(join(shop, 'd'), 0o555);
  await chat.click(await chat.ask('/undo', { button: '全部还原' }), '全部还原');
  const failed = await chat.next({ tone: 'failed', text: 'rows.txt' });
  chmodSync(join(shop, 'd'), 0o755);
  await chat.click(failed, '重试');
  await chat.click(await chat.next({ button: '全部还原' }), '全部还原');
  await chat.next({ tone: 'done', text: '已撤销' });
  expect(existsSync(join(shop, 'd'))).toBe(false);
});

test('a restore that a crash cut short is finished, and undoing it keeps what was typed meanwhile', async ({
  bot,
  chat,
}) => {
  const names = Array.from({ length: 600 }, (_, n) => `f${1000 + n}`);
  const shop = await inShop(bot, chat, { files: Object.fromEntries(names.map((name) => [name, 'a\nb\nc\n'])) });
  const original = contents(shop);
  await chat.ask('/mode bypass', { tone: 'done' });
  await chat.turn('@@bash for f in f*; do echo agent >> $f; done');
  const changed = contents(shop);
  const watcher = watch(shop, (_event, name) => name === names[0] && bot.running && process.kill(bot.pid, 'SIGKILL'));
  await chat.click(await chat.ask('/undo', { button: '全部还原' }), '全部还原').catch(() => {});
  await until(() => !bot.running, 'the crash');
  watcher.close();
  const last = names.at(-1);
  writeFiles(shop, { [last]: readFileSync(join(shop, last), 'utf8').replace('a', 'person') });
  const typed = (files) => ({ ...files, [last]: files[last].replace('a', 'person') });

  await bot.start();
  await chat.next({ tone: 'done', text: '已撤销' });
  expect(contents(shop)).toEqual(typed(original));
  await chat.click(await chat.ask('/undo', { button: '确认' }), '确认');
  await chat.next({ tone: 'done', text: '已恢复' });
  expect(contents(shop)).toEqual(typed(changed));
});

test('/ls, /file and /log answer without the model, and only from inside the project', async ({
  bot,
  chat,
  feishu,
  claude,
  sandbox,
}) => {
  const files = {
    'docs/我的 说明.md': '你好',
    ['ガイド.txt'.normalize('NFD')]: 'from a Mac',
    empty: '',
    'big.bin': 'x'.repeat(31 * 2 ** 20),
    '.env': feishu.appSecret,
  };
  const shop = await inShop(bot, chat, { files: { 'README.md': 'hi' }, git: true });
  writeFiles(shop, files);
  symlinkSync(sandbox.home, join(shop, 'out'));

  const root = await chat.ask('/ls', 'README.md  2 B');
  await chat.click(root, '打开', { form: { entry: 'docs/' } });
  await chat.next('我的 说明.md');
  await bot.project('blog', { files: { 'README.md': 'another file of that name' } });
  await chat.ask('/project blog', '已切换');
  await chat.click(root, '打开', { form: { entry: 'README.md' } });
  expect((await chat.next({ tone: 'waiting' })).text).toContain(shop);
  await chat.ask('/project shop', '已切换');
  await chat.click(await chat.ask('/file “docs\\我的 说明.md”', '你好'), '下载');
  expect(sentFile(feishu, await chat.next(isFile))).toBe('你好');
  expect((await chat.ask('/file ガイド.txt')).text).toContain('from a Mac');
  const refused = [
    ['/file ../.larkmux/format.json', '不在项目里'],
    ['/file out/.gitconfig', '不在项目里'],
    ['/ls out', '不在项目里'],
    ['/file nothing.txt', '项目里没有'],
    ['/file empty', '空文件'],
    ['/file big.bin', '31.0 MB'],
    ['/file .env', '密钥'],
    ['/log --all', '条数'],
  ];
  for (const [typed, reason] of refused) await chat.ask(typed, reason);
  expect(chat.messages(isFile)).toHaveLength(1);

  await chat.ask('/log ５', 'Tester');
  await chat.ask('/project plain', { tone: 'done' });
  await chat.ask('/log', '还没有 git 提交');
  expect(claude.requests.filter(({ kind }) => kind === 'main')).toEqual([]);
});
