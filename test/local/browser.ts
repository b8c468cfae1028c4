import { chromium } from 'playwright-core';
import which from 'which';

const BROWSERS = [
  'chromium',
  'chromium-browser',
  'google-chrome',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

export const PHONE = { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true };

export function launchBrowser() {
  const candidates = process.env.CHROME_BIN ? [process.env.CHROME_BIN] : BROWSERS;
  const executablePath = candidates.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!executablePath) throw new Error('The browser tests need Chromium or Chrome on PATH, or CHROME_BIN.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** Sends a message from the page. */
export async function say(page, text) {
  await page.locator('textarea').fill(text);
  await page.locator('.composer .send').click();
}

/** The newest card of a tone that holds some text. */
export const card = (page, tone, text = '') => page.locator(`.card.${tone}`, { hasText: text }).last();

export const press = (scope, name) => scope.getByRole('button', { name, exact: true }).last().click();
