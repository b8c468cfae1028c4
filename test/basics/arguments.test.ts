import { inShop } from '../support/shop.ts';
import { expect, test } from '../support/test.ts';

test('words after a command are used or refused, and only a decision uses a button up', async ({ bot, chat }) => {
  const shop = await inShop(bot, chat);
  for (const name of ['/close', '/status', '/queue', '/jobs', '/usage', '/screen']) {
    await chat.ask(`${name} gsd-other`, `${name} 后面不能带内容`);
  }
  const refusals = {
    '/mode bypass and fix the cart': '这个模式',
    '/agent codex 修一下购物车': '只写名称',
    '/lang fr': '没有 fr 这种语言',
    '/revoke bob': /@ 对方.*ou_/,
    '/resume all of them': { tone: 'waiting' },
    '/doctor fix everything': { tone: 'waiting' },
    '/stop use pnpm instead': '请把「use pnpm instead」另发一条',
    '/project remove': '/project remove <名称>',
    '/project shop 修一下购物车': { button: '新建 shop 修一下购物车' },
    '/project shop，修一下购物车': { button: '新建 shop，修一下购物车' },
    '/project git.example/acme/shop': { button: '新建 git.example/acme/shop' },
    '/project list': '当前项目：shop',
    '/key 下，翻页。': '不认识按键 翻页。可用',
  };
  for (const [typed, wanted] of Object.entries(refusals)) await chat.ask(typed, wanted);
  await chat.ask('/rules list。', 'shop 的规则');
  for (const typed of ['/history：芒果 Pie', '/history芒果 Pie']) {
    await chat.click(await chat.ask(typed, { button: '/history' }), '/history');
    await chat.next('没有找到包含「芒果 Pie」');
  }
  expect((await chat.ask('/status ？', /状态/)).text).toMatch(/Claude Code.*ask/s);
  expect((await chat.ask('/help diff', '/diff')).text).not.toContain('/undo');

  const sent = await bot.cli(['send', './', '@@say from here', '--wait'], { cwd: shop });
  expect(sent.all).toBe('from here');
  expect((await bot.cli(['send', 'shop', ' '])).stderr).toBe('larkmux: the text is empty.');
  expect((await bot.cli(['send', 'shop', 'hi', '--chat', 'oc_typo'])).stderr).toMatch(/oc_typo.*larkmux projects/);

  await bot.project('list');
  await chat.other('lists').ask('/project list', { tone: 'done', text: 'list' });

  const help = await chat.ask('/help', { button: '状态' });
  for (let round = 0; round < 2; round++) {
    await chat.click(help, '状态');
    await chat.next({ text: 'Claude Code' });
  }
  expect(help.buttons).toContain('状态');

  await chat.ask('@@bash touch a', { button: '允许' });
  const queued = await chat.ask('later', { button: '插入' });
  await chat.click(queued, '插入');
  await chat.next('现在无法插入');
  await chat.waitFor((card) => card === queued && card.buttons.includes('插入'));
});
