import { test as base, expect, inject } from 'vitest';
import { createBot } from './bot.ts';
import { build } from './build.ts';
import { createChat } from './chat.ts';
import { startFeishu } from './feishu/index.ts';
import { createSandbox } from './sandbox.ts';
import { report } from './world.ts';

export { describe, expect } from 'vitest';
export { until } from './until.ts';

/** Each test gets a world of its own, and only the parts that it names. */
export const test = base.extend({
  /** For a file or a `describe`: `test.override({ settings: { LARKMUX_LANG: 'en' } })`. */
  settings: {},
  feishuOptions: {},

  sandbox: async ({ task: _ }, use) => {
    const sandbox = await createSandbox();
    await use(sandbox);
    await sandbox.close();
  },
  claude: ({ sandbox }, use) => use(sandbox.claude),
  codex: ({ sandbox }, use) => use(sandbox.codex),

  feishu: async ({ feishuOptions, onTestFinished }, use) => {
    const feishu = await startFeishu(feishuOptions);
    onTestFinished(() => {
      const unknown = feishu.unknown.map(({ method, path }) => `${method} ${path}`);
      expect(unknown, 'calls to routes that Feishu does not have').toEqual([]);
    });
    await use(feishu);
    await feishu.close();
  },

  /** The bot before its first start, for a test that prepares something or passes settings to `start`. */
  stoppedBot: async ({ sandbox, feishu, settings, task }, use) => {
    const bot = createBot({ program: await build(inject('buildFolder')), sandbox, feishu, settings });
    await use(bot);
    if (task.result?.state === 'fail') console.error(await report({ bot, feishu, sandbox }));
    await bot.kill();
  },

  bot: async ({ stoppedBot }, use) => {
    await stoppedBot.start();
    await use(stoppedBot);
  },

  /** The group `team`, with the owner alice speaking. Its first message starts the bot, if nothing else has. */
  chat: ({ stoppedBot, feishu }, use) => {
    let starting = null;
    const ready = () => {
      if (stoppedBot.starts === 0) starting = stoppedBot.start();
      return starting;
    };
    return use(createChat(feishu, 'team', {}, ready));
  },
});
