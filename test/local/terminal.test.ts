import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import WebSocket from 'ws';
import { expect, until } from '../support/test.ts';
import { addressOf } from './api.ts';
import { card, PHONE, press, say } from './browser.ts';
import { test } from './page.ts';

const shows = (page, text) => page.locator('.screen', { hasText: text }).waitFor();

async function linkFor(chat, user) {
  const before = chat.direct(user).messages('打开终端').length;
  await chat.ask('/terminal GSD-Shop', '私聊', { user });
  const message = await until(() => chat.direct(user).messages('打开终端')[before], 'the link');
  return /http:[^\s)"\\]+/.exec(JSON.stringify(message.content))[0];
}

/** A proxy that serves the bot under the path /bot. */
async function startProxy(botPort) {
  const strip = ({ url }) => url.replace(/^\/bot/, '');
  const proxy = createServer((from, to) => {
    const options = { host: '127.0.0.1', port: botPort(), path: strip(from), headers: from.headers };
    from.pipe(request(options, (answer) => answer.pipe(to.writeHead(answer.statusCode, answer.headers))));
  }).on('upgrade', (from, socket) => {
    const bot = connect(botPort(), '127.0.0.1').on('error', () => socket.destroy());
    const headers = Object.entries(from.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    bot.write(`GET ${strip(from)} HTTP/1.1\r\n${headers.join('')}\r\n`);
    socket.on('error', () => bot.destroy());
    socket.pipe(bot).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${proxy.address().port}/bot`, close: () => proxy.close() };
}

test("behind a proxy, a member's link shows one agent's pane, readably on a phone, until that session ends", async ({
  stoppedBot: bot,
  chat,
  page,
  onTestFinished,
}) => {
  const proxy = await startProxy(() => new URL(bot.url).port);
  onTestFinished(proxy.close);
  await bot.start({ LARKMUX_PUBLIC_URL: proxy.url });
  await bot.project('shop');
  await chat.say('/project shop');
  await chat.turn(`@@say top-line${'\\n\\nfiller'.repeat(40)}\\n\\nlast-line`, 'last-line');
  await chat.ask('/allow @_user_1', { tone: 'done' }, { mention: ['bob'] });
  await bot.tmux(['split-window', 'echo private-shell; cat']);
  const link = await linkFor(chat, 'bob');
  expect(link).toContain(`${proxy.url}/terminal#`);

  await page.setViewportSize(PHONE.viewport);
  await page.goto(link);
  await shows(page, 'last-line');
  const rows = page.locator('.xterm-rows');
  expect(await rows.innerText()).not.toContain('private-shell');
  expect(await rows.evaluate((node) => Number.parseFloat(getComputedStyle(node).fontSize))).toBeGreaterThanOrEqual(12);
  const top = async () => (await rows.locator('> div', { hasText: 'top-line' }).last().boundingBox()).y;
  await expect.poll(top).toBeLessThan(0);
  await page.mouse.move(200, 400);
  await page.mouse.wheel(0, -5000);
  await expect.poll(top).toBeGreaterThan(0);

  // The page offers a member no control, and neither does the bot.
  const socket = new WebSocket(`${bot.url.replace('http', 'ws')}/api/terminal`, ['larkmux', link.split('token=')[1]]);
  const frames = [];
  await once(
    socket.on('message', (frame) => frames.push(String(frame))),
    'open',
  );
  socket.send(JSON.stringify({ type: 'control', on: true }));
  await until(() => frames.includes('{"type":"control","on":false}'), 'the refusal');
  expect(await bot.tmux(['list-clients'])).toBe('');

  await chat.ask('/close', '会话已关闭');
  await page.getByText('再发送 /terminal').waitFor();
  expect(await page.content()).not.toContain('last-line');
  const other = chat.other('other');
  await other.say('/project shop');
  await other.turn('@@say another-chat', 'another-chat');
  expect(await bot.tmux(['list-sessions', '-F', '#S'])).toBe('gsd-shop');
  await page.reload();
  await page.getByText('终端已关闭').waitFor();
  expect(await page.content()).not.toContain('another-chat');
});

test('typing goes to the terminal after any button, and any link can be ended', async ({ bot, page }) => {
  await bot.project('shop');
  await page.goto(addressOf(bot));
  await say(page, '/project shop');
  await say(page, '@@say first-answer');
  await card(page, 'done', 'first-answer').waitFor();
  const open = async (opener) => {
    await page.bringToFront();
    const [terminal] = await Promise.all([page.context().waitForEvent('page'), opener.click()]);
    await shows(terminal, 'first-answer');
    return terminal;
  };
  const isCleared = async (terminal) => {
    await terminal.getByText('链接已过期或作废').waitFor();
    expect(await terminal.content()).not.toContain('first-answer');
    await terminal.reload();
    await terminal.getByText('链接已过期或作废').waitFor();
    await terminal.close();
  };
  const overviewButton = page.locator('aside').getByRole('button', { name: '终端' });

  const terminal = await open(overviewButton);
  await terminal.setViewportSize(PHONE.viewport);
  await press(terminal, '接管');
  await terminal.getByText('控制中').waitFor();
  for (const [index, name] of ['⏎', '→', '缩放'].entries()) {
    await press(terminal, name);
    await terminal.keyboard.type(`no wait${index} `);
    await expect.poll(() => bot.tmux(['capture-pane', '-p'])).toContain(`no wait${index}`);
  }
  await press(terminal, '作废链接');
  await isCleared(terminal);

  await say(page, '/terminal');
  const fromCard = await open(page.getByRole('link', { name: '打开终端' }));
  const fromOverview = await open(overviewButton);
  await page.bringToFront();
  await press(page, '作废链接');
  await isCleared(fromCard);
  await shows(fromOverview, 'first-answer');
  await say(page, '/revoke');
  await isCleared(fromOverview);
  await expect.poll(() => bot.tmux(['list-clients'])).toBe('');
});
