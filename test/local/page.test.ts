import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, until } from '../support/test.ts';
import { addressOf } from './api.ts';
import { card, PHONE, press, say } from './browser.ts';
import { test } from './page.ts';

const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

test('a turn, an approval, a form and attachments work in the browser, and HTML stays text', async ({
  bot,
  claude,
  page,
}) => {
  const project = await bot.project('shop');
  await page.goto(addressOf(bot));
  await say(page, '/project shop');
  expect(page.url()).not.toContain('token');

  const html = '<img src=x onerror=alert(1)> <b>Array<string></b> [x](javascript:alert(1)) ![y](./y.png)';
  await say(
    page,
    `@@say **bold：**这里 ${html} [docs](https://example.com/) ![logo](https://example.com/a.png)\\n\\n<script>alert(2)</script>\\n\\n- [x] ticked\\n\\n| a |\\n|--:|\\n| README.md<br>two |`,
  );
  const answer = card(page, 'done', 'bold').locator('.markdown');
  expect(await answer.innerText()).toContain(html.replace('![y](./y.png)', 'y (./y.png)'));
  expect(await answer.innerText()).toContain('<script>alert(2)</script>');
  expect(await answer.locator('p *').evaluateAll((all) => all.map((one) => one.href ?? one.tagName))).toEqual([
    'STRONG',
    'SPAN',
    'https://example.com/',
    'https://example.com/a.png',
  ]);

  expect(await answer.locator('li.ticked, td.right').allInnerTexts()).toEqual(['ticked', 'README.md\ntwo']);

  await say(page, `@@write ${join(project, 'proof.txt')} approved`);
  expect(await page.locator('aside button.item p').innerText()).toBe('proof.txt');
  expect(await page.title()).toBe('(1) larkmux');
  await press(card(page, 'waiting', 'proof.txt'), '允许');
  await card(page, 'done', 'RESULT').waitFor();
  expect(readFileSync(join(project, 'proof.txt'), 'utf8')).toBe('approved\n');

  // On a narrow phone, a long text has the card's width, and its button goes below.
  await page.setViewportSize({ width: 360, height: 800 });
  const offer = page.locator('.row', { hasText: '改用沙箱' }).first();
  expect((await offer.locator('.text').boundingBox()).width).toBe((await offer.boundingBox()).width);

  await page.setViewportSize(PHONE.viewport);
  await say(page, '@@askmany');
  const form = page.locator('.card form');
  await form.getByLabel('Redis').click();
  await form.getByLabel('Redis').click();
  expect(await form.locator(':checked').count()).toBe(0);
  await form.getByRole('textbox').first().fill('Oracle');
  await form.getByLabel('Auth').check();
  await form.getByLabel('Export').check();
  await say(page, '/help');
  await page.locator('.card', { hasText: '/doctor' }).waitFor();
  expect(
    await page.evaluate(() =>
      [...document.querySelectorAll('.scroller')].some((one) => one.scrollWidth > one.clientWidth),
    ),
  ).toBe(false);
  await press(form, '提交');
  expect(await card(page, 'done', 'Oracle').innerText()).toMatch(/Auth.*Export/);

  await say(page, '@@plan');
  await page.getByLabel('意见').fill('no new packages');
  await press(card(page, 'waiting', 'Add the endpoint'), '批准');
  await until(
    () => claude.requests.some(({ body }) => JSON.stringify(body).includes('no new packages')),
    'the comment',
  );
  await card(page, 'done', 'approved your plan').waitFor();

  await say(page, '@@ask');
  await press(page.locator('.message', { has: page.locator('.card.waiting') }), '回复');
  await say(page, 'neither of those');
  await card(page, 'done', 'neither of those').waitFor();

  await press(page.locator('.from-person', { hasText: '/project shop' }), '回复');
  await say(page, 'about this');
  await until(() => claude.requests.find(({ prompt }) => /> \/project shop.*about this/s.test(prompt)), 'the quote');

  await page.locator('input[type=file]').setInputFiles([
    { name: '像素.png', mimeType: 'image/png', buffer: PIXEL },
    { name: 'notes.html', mimeType: 'text/html', buffer: Buffer.from('<h1>notes</h1>') },
  ]);
  await say(page, 'look at these');
  const request = await until(
    () => claude.requests.find(({ body }) => JSON.stringify(body).includes('notes.html')),
    'the files',
  );
  expect(readFileSync(/\/[^\s"\\]*notes\.html/.exec(JSON.stringify(request.body))[0], 'utf8')).toBe('<h1>notes</h1>');
  await expect.poll(() => page.getByAltText('像素.png').evaluate((image) => image.naturalWidth)).toBe(1);
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.locator('.file', { hasText: 'notes.html' }).click(),
  ]);
  expect(readFileSync(await download.path(), 'utf8')).toBe('<h1>notes</h1>');
});

test('the page refuses a wrong token, leaves Enter to an input method, and outlives a restart', async ({
  bot,
  page,
}) => {
  await page.goto(`${bot.url}/#token=wrong`);
  await page.getByText('这个令牌不对。').waitFor();
  await page.getByLabel('地址或令牌').fill(` ${addressOf(bot)} `);
  await press(page, '进入');

  const input = page.locator('textarea');
  await input.fill('/hel');
  await input.dispatchEvent('keydown', { key: 'Enter', isComposing: true });
  await input.dispatchEvent('keydown', { key: 'Enter', keyCode: 229 });
  await input.press('Tab');
  await input.press('Enter');
  await page.locator('.card', { hasText: '/doctor' }).waitFor();
  expect(await page.locator('.bubble').allInnerTexts()).toEqual(['/help']);

  await bot.stop();
  await page.getByText('正在重连').waitFor();
  await say(page, '/lang en');
  await page.getByText('没有发出').waitFor();
  await bot.start({ LARKMUX_PORT: new URL(bot.url).port });
  await page.getByText('已连接').waitFor();
  await press(page, '重试');
  await page.getByText('Local chat', { exact: true }).waitFor();
  await expect.poll(() => page.locator('.bubble').allInnerTexts()).toEqual(['/help', '/lang en']);
});

test('a terminal link goes to its asker alone, and only an owner can type', async ({ bot, chat, feishu, page }) => {
  await bot.project('shop');
  await chat.say('/project shop');
  await chat.turn('@@say first-answer', 'first-answer');
  await chat.ask('/allow @_user_1', { tone: 'done' }, { mention: ['bob'] });
  const size = () => bot.tmux(['list-windows', '-t', 'gsd-shop', '-F', '#{window_width}x#{window_height}']);
  const pane = () => bot.tmux(['capture-pane', '-p', '-t', 'gsd-shop']);
  const before = await size();
  const linkFor = async (user) => {
    await chat.ask('/terminal', '私聊', { user });
    const message = await chat.direct(user).waitFor('打开终端');
    return /http:[^\s)"\\]+/.exec(JSON.stringify(message.content))[0];
  };

  const membersLink = await linkFor('bob');
  await page.goto(membersLink);
  await page.locator('.screen', { hasText: 'first-answer' }).waitFor();
  expect(await page.getByRole('button', { name: '接管' }).count()).toBe(0);
  await page.locator('.xterm').click();
  await page.keyboard.type('watcher');

  await page.goto(await linkFor('alice'));
  await press(page, '接管');
  await page.getByText('控制中').waitFor();
  await page.keyboard.type('typed-by-owner');
  await expect.poll(pane).toContain('typed-by-owner');
  expect(await pane()).not.toContain('watcher');
  await page.keyboard.press('Control+u');
  await expect.poll(pane).not.toContain('typed-by-owner');

  await chat.turn('@@say second-answer', 'second-answer');
  await page.locator('.screen', { hasText: 'second-answer' }).waitFor();
  expect(await size()).toBe(before);
  expect(JSON.stringify(feishu.messages('team'))).not.toContain('token=');

  await chat.ask('/revoke @_user_1', { tone: 'done' }, { mention: ['bob'] });
  await page.goto(membersLink);
  await page.getByText('链接已过期').waitFor();
  await expect.poll(() => bot.tmux(['list-clients'])).toBe('');
});
