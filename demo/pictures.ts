// Takes the pictures in docs/images from the demo: npm run build && npx tsx demo/pictures.ts
import { assetPath } from '../src/assets.ts';
import { card, launchBrowser, PHONE, say } from '../test/local/browser.ts';
import { startDemo } from './demo.ts';
import { demoWords } from './words.ts';

const program = process.argv[2] ?? assetPath('dist/larkmux.js');
const browser = await launchBrowser();

for (const lang of ['en', 'zh'] as const) {
  const demo = await startDemo(program, lang);
  const [discount = '', , , proposal = ''] = demoWords[lang].samples;
  const page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
  const take = (name: string): Promise<Buffer> =>
    page.screenshot({
      path: assetPath(`docs/images/${name}${lang === 'zh' ? '.zh' : ''}.png`),
      style: 'body { font-family: "Noto Sans CJK SC", system-ui } .toast { display: none }',
    });
  try {
    await page.goto(demo.address);
    await say(page, discount);
    await page.locator('aside button.item').waitFor();
    await card(page, 'waiting', 'percentOff').waitFor();
    await take('desktop');

    await card(page, 'waiting', 'percentOff').locator('.primary').click();
    await card(page, 'done', 'total(items, 20)').waitFor();
    await page.setViewportSize({ ...PHONE.viewport, height: 720 });
    await page.emulateMedia({ colorScheme: 'dark' });
    await say(page, proposal);
    await card(page, 'done', 'openspec/changes').locator('.primary').click();
    await card(page, 'done', demoWords[lang].tasks[1]).waitFor();
    await take('phone');
  } finally {
    await demo.close();
  }
}
await browser.close();
