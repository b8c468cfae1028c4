import { inject } from 'vitest';
import { startDemo } from '../../demo/demo.ts';
import { build } from '../support/build.ts';
import { expect, test } from '../support/test.ts';
import { card, launchBrowser, press } from './browser.ts';

test('the demo says that it is scripted, and its buttons alone lead through an approval and a change', async ({
  onTestFinished,
}) => {
  const demo = await startDemo(await build(inject('buildFolder')), 'en');
  onTestFinished(demo.close);
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(demo.address);
  expect(await page.locator('.banner').innerText()).toContain('scripted');
  const trySample = async (text) => {
    await page.locator('.samples button', { hasText: text }).click();
    await press(page, 'Send');
  };

  await trySample('Run the tests');
  await press(page, 'Allow');
  await card(page, 'done', 'pass 1').waitFor();

  await trySample('/clawspec proposal');
  await press(page, 'Plan');
  await press(page, 'Start');
  await press(page, 'Archive');
  await card(page, 'done', /archived/i).waitFor();
});
