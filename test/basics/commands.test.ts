import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { holdModel, inShop, lastContext, promptsOf } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

test('a command is the first word, however it is typed, and other text needs to be addressed', async ({
  bot,
  chat,
  claude,
  feishu,
}) => {
  await inShop(bot, chat, { files: { '.claude/commands/deploy.md': 'Deploy to $ARGUMENTS' } });
  for (const typed of ['／STATUS', '`/status`', '/status。', '  /Status '])
    await chat.ask(typed, /智能体/, { mention: false });
  await chat.say('not for the bot', { mention: false });
  await chat.say('/deploy for another bot', { mention: false });
  const answer = await chat.turn("don't run /stop", 'ECHO');
  await chat.turn('a reply needs no mention', 'ECHO: a reply', { mention: false, replyTo: answer.id });
  await chat.turn('/etc/hosts is a path', 'ECHO: /etc/hosts');
  await chat.click(await chat.ask('/deplyo staging', /没有 \/deplyo/), '/deploy');
  await chat.next({ tone: 'done' });
  expect(lastContext(claude)).toContain('Deploy to staging');
  expect(promptsOf(claude).map((text) => text.trim())).toEqual([
    "don't run /stop",
    'a reply needs no mention',
    '/etc/hosts is a path',
    '/deploy staging',
  ]);

  const picture = { tag: 'img', image_key: feishu.attach(PNG, 'image') };
  const content = { title: '', content: [[{ tag: 'text', text: '/deploy this page' }], [picture]] };
  await chat.turn('', '', { type: 'post', content });
  expect(lastContext(claude)).toMatch(/Deploy to .*\.png.*this page/);

  expect((await chat.ask('/help', /使用帮助/)).text).toMatch(/\/project.*\/allow/s);
  await chat.ask('/lang en', /Switched to English/);
  await chat.ask('@@bash touch a', { button: 'Always allow' });

  await chat.ask('/project blog', /Created blog/);
  await chat.click(await chat.ask('go ahead', /a card from shop/, { replyTo: answer.id }), 'Switch back');
  await chat.next(/Switched to shop/);
});

test('/new, /resume, /close and /compact manage the conversation; /history and /usage recall it', async ({
  bot,
  chat,
  claude,
  sandbox,
}) => {
  const shop = await inShop(bot, chat);
  await sandbox.run('claude', ['--print', 'talk about mango'], { cwd: shop, stdin: 'ignore' });
  await chat.turn('talk about melon', 'melon');
  await chat.ask('/clear then: /status', /智能体/);
  await chat.click(await chat.ask('/new talk about lime', /还没有发给/), '发送');
  await chat.next({ tone: 'done', text: 'ECHO: talk about lime' });
  expect(lastContext(claude)).not.toMatch(/mango|melon/);

  const list = await until(async () => {
    const card = await chat.ask('/resume all', /继续哪个对话/);
    return card.buttons.length > 1 && card;
  }, 'the earlier conversations to be listed');
  // The one that was begun outside larkmux is the oldest, and so the last.
  let offered = 0;
  await chat.click(list, '继续', { predicate: () => ++offered === 2 });
  await chat.next(/已切换对话/);
  await chat.turn('@@say resumed', 'resumed');
  await chat.ask('@@bash touch never', { button: '允许' });
  await chat.ask('never sent', /排队中.*打字不能批准/s);
  await chat.ask('/close', /会话已关闭/);
  expect(await sandbox.panes()).toEqual([]);
  await chat.turn('@@say reopened', 'reopened');
  expect(lastContext(claude)).toContain('mango');
  expect(lastContext(claude)).not.toMatch(/lime|never sent/);

  await chat.turn('/compact', '对话已压缩');
  const history = await chat.ask('/history LIME', /历史记录/);
  expect(history.text).not.toContain('mango');
  await chat.click(history, '再来一次');
  await chat.next({ tone: 'done', text: 'ECHO: talk about lime' });
  expect(lastContext(claude)).toContain('Stub summary');
  expect((await chat.ask('/usage', /本月用量/)).text).toMatch(/Claude Code.*输入 [1-9].*飞书调用.*\d+ \/ 10,000/s);
});

test('agent and model are remembered, and each agent keeps its conversation', async ({ bot, chat, claude, codex }) => {
  await inShop(bot, chat);
  await chat.ask('/model haiku', /模型已设为 haiku/);
  await chat.ask('/model --evil', /不像是模型名/);
  await chat.turn('remember plum', 'plum');
  await chat.click(await chat.ask('/agent', { button: 'codex' }), 'codex');
  await chat.next(/已切换到 codex/);
  await chat.turn('remember pear', 'pear');
  expect(codex.requests.some(({ prompt }) => prompt === 'remember pear')).toBe(true);

  await bot.restart();
  await chat.ask('/status', /Codex/);
  await chat.ask('/agent gemini', /LARKMUX_AGENTS/);
  await chat.ask('/agent Claude-Code', /已切换到 claude/);
  await chat.turn('@@say back', 'back');
  expect(lastContext(claude)).toContain('plum');
  expect(claude.requests.findLast(({ kind }) => kind === 'main').body.model).toContain('haiku');
});

test('attachments wait for text and reach the agent in order; only pictures inside the project come back', async ({
  bot,
  chat,
  claude,
  feishu,
  sandbox,
}) => {
  const shop = await inShop(bot, chat, { git: true, files: { 'a.txt': 'x' } });
  const hold = holdModel(claude, 'long job');
  await chat.say('long job');
  const pictures = [1, 2, 3].map((n) => Buffer.concat([PNG, Buffer.from([n])]));
  for (const bytes of pictures)
    await chat.say(undefined, { type: 'image', content: { image_key: feishu.attach(bytes, 'image') }, mention: false });
  const asked = await chat.say('compare these');
  hold.release();
  await chat.next(({ parentId, tone }) => parentId === asked.messageId && tone === 'done');
  const paths = [...lastContext(claude).matchAll(/\\n- (\/[^\\]*\.png)/g)].map(([, path]) => path);
  expect(paths.map((path) => readFileSync(path))).toEqual(pictures);
  expect(lastContext(claude).match(/"type":"image"/g)).toHaveLength(3);

  const content = { file_key: feishu.attach(Buffer.from('figures')), file_name: '../$(报表) 1.txt' };
  const file = await chat.say(undefined, { type: 'file', content, mention: false, user: 'stranger' });
  await chat.turn('read this', 'ECHO', { replyTo: file.messageId });
  const [, saved] = /^- (\/.*)$/m.exec(promptsOf(claude).at(-1));
  expect(saved).toMatch(/^[\p{L}\w./-]+报表_1\.txt$/u);
  const answer = await chat.turn(`@@tool Read {"file_path":"${saved}"}`, 'figures');
  expect((await sandbox.run('git', ['status', '--porcelain'], { cwd: shop })).stdout).toBe('');

  // The click is answered while the download behind it still has five seconds to go.
  const slow = { file_key: feishu.attach(Buffer.from('slow')), file_name: 'slow.txt' };
  const received = await chat.ask(undefined, /已收到 1 个附件/, { type: 'file', content: slow, replyTo: answer.id });
  feishu.delayNext('resource.get', 5000);
  expect(await chat.click(received, '直接发送')).toMatchObject({ applied: true, toast: { type: 'success' } });
  expect(promptsOf(claude).join()).not.toContain('slow.txt');
  const regretted = await chat.say('regretted');
  await feishu.recall(regretted.messageId);
  await chat.next({ tone: 'done', text: 'slow.txt' });

  const direct = chat.direct();
  await direct.ask(undefined, /已收到 1 个附件/, { type: 'file', content });
  await direct.ask(undefined, /还不能处理这种消息/, { type: 'sticker', content: { file_key: 'file_x' } });

  writeFileSync(join(shop, 'chart.png'), PNG);
  writeFileSync(join(sandbox.home, 'private.png'), PNG);
  symlinkSync(join(sandbox.home, 'private.png'), join(shop, 'link.png'));
  const reply = await chat.turn(
    '@@say ![chart](./chart.png) ![x](link.png) ![y](../../home/private.png) ![z](none.png)',
    'chart',
  );
  expect(JSON.stringify(reply.content).match(/"tag":"img"/g)).toHaveLength(1);
  expect(promptsOf(claude)).not.toContain('regretted');
});

test('the desk and the chat share a session and its dialogs, and members press no key past a request', async ({
  bot,
  chat,
  claude,
  sandbox,
}) => {
  await inShop(bot, chat);
  await chat.ask('/allow @_user_1', /已允许/, { mention: ['bob'] });
  await chat.turn('@@say on screen', 'on screen');
  await chat.ask('/screen', /gsd-shop 的屏幕.*on screen/s);
  expect((await bot.cli(['sessions'])).stdout).toMatch(/gsd-shop +\w+ +claude +feishu:oc_team +shop/);
  expect((await bot.cli(['attach', 'nothing'])).stderr).toContain('gsd-shop');

  // A second tmux session stands in for the person's terminal.
  await bot.tmux([
    'new-session',
    '-d',
    '-s',
    'desk',
    '-e',
    `LARKMUX_HOME=${sandbox.workspace}`,
    process.execPath,
    bot.program,
    'attach',
    'shop',
  ]);
  const desk = (text) => until(async () => (await bot.tmux(['capture-pane', '-p', '-t', 'desk'])).includes(text), text);
  await desk('on screen');
  await bot.tmux(['send-keys', '-t', 'desk', '-l', '@@bash touch typed']);
  await desk('touch typed');
  await bot.tmux(['send-keys', '-t', 'desk', 'Enter']);
  const request = await chat.waitFor({ button: '允许' });
  await chat.ask('/key enter', /成员只能/, { user: 'bob' });
  await chat.ask('/key rm', /不认识按键/);
  await until(async () => {
    await chat.ask('/key enter', /屏幕/);
    return request.buttons.length === 0;
  }, 'the terminal to take the key');
  expect((await chat.waitFor({ tone: 'done', text: /RESULT/ })).text).toContain('终端输入: @@bash touch typed');

  await bot.tmux(['send-keys', '-t', 'desk', '-l', '/theme ']);
  await desk('/theme');
  await bot.tmux(['send-keys', '-t', 'desk', 'Enter']);
  const dialog = await chat.waitFor({ button: '向下', text: '❯ ✔ Dark mode' });
  await chat.ask('given up on', /等待回应/);
  await chat.ask('/stop', /停止了这个任务/);
  await chat.ask('held', /等待回应/);
  const selected = () => /❯.*/.exec(dialog.text.slice(dialog.text.indexOf('Auto')))?.[0];
  for (let presses = 0; presses < 2; presses++) {
    const before = selected();
    await chat.click(dialog, '向下', { user: 'bob' });
    await chat.next((card) => card === dialog && card.buttons.includes('向下') && selected() !== before);
  }
  await chat.click(dialog, 'Esc');
  await chat.next({ tone: 'done', text: /ECHO: .*\nheld/ });
  expect([dialog.buttons, promptsOf(claude).join().includes('given up on')]).toEqual([[], false]);
});

test('a command with a dot in its name runs, and no command is taken for an answer', async ({ bot, chat, claude }) => {
  await inShop(bot, chat, { files: { '.claude/commands/speckit.plan.md': 'Plan the $ARGUMENTS\n' } });
  await chat.turn('/speckit.plan cart', 'cart');
  expect(lastContext(claude)).toContain('Plan the cart');

  const question = await chat.ask('@@ask', { button: 'SQLite' });
  for (const text of ['/stpo', '/speckit.plan tax']) await chat.ask(text, '像是命令', { mention: false });
  await chat.turn('/api', '/api', { replyTo: question.id });
  expect(lastContext(claude)).not.toContain('stpo');
});
