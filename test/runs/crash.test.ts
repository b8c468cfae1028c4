import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { isRunning } from '../../src/pids.ts';
import { inShop, promptsOf } from '../support/shop.ts';
import { expect, test, until } from '../support/test.ts';
import { linesOf, pidIn, script, tasksOf, turn } from './support.ts';

const SEED = 4;

test('a bot that is killed at every step boundary does each step once', async ({ bot, chat, claude }) => {
  const shop = await inShop(bot, chat);
  const steps = [
    script('echo one >> done'),
    turn('@@say two'),
    { type: 'verify_artifact', path: 'done' },
    { type: 'spawn_subtask', message: '@@say four' },
    script('echo five >> done'),
    turn('@@say six'),
    { type: 'verify_artifact', path: 'done', contains: 'five' },
  ];
  const { id } = await tasksOf(bot, chat).plan('Survive', ...steps);
  const stored = () => {
    try {
      return JSON.parse(readFileSync(join(bot.env.LARKMUX_HOME, `.larkmux/runs/${id}.json`), 'utf8')).data;
    } catch {
      return { queue: [], phase: {} };
    }
  };

  /** Until this many steps are left. A script that a kill cut off is a person's to judge, by what it did. */
  async function reach(left) {
    for (let run = stored(); run.queue.length > left; run = stored()) {
      if (run.phase.state === 'blocked') {
        const word = /echo (\w+)/.exec(run.queue[0].command)[1];
        const card = await chat.waitFor({ text: new RegExp(`不知道它做到了哪一步[^]*echo ${word}`), button: '跳过' });
        await chat.click(card, linesOf(shop, 'done').includes(word) ? '跳过' : '继续');
        await until(() => stored().calls > run.calls || stored().phase.state !== 'blocked', 'the run to go on');
      }
      await sleep(1);
    }
  }

  await chat.press('确认');
  // The seed chooses how far past each boundary the kill lands.
  const delays = fc.sample(fc.nat(40), { seed: SEED, numRuns: steps.length + 1 });
  for (const [done, delay] of delays.entries()) {
    await reach(steps.length - done);
    await sleep(delay);
    await bot.kill();
    await bot.start();
  }

  await chat.waitFor({ tone: 'done', text: '[7/7]' });
  expect(linesOf(shop, 'done')).toEqual(['one', 'five']);
  expect(promptsOf(claude).map((prompt) => /@@say (\w+)/.exec(prompt)[1])).toEqual(['two', 'four', 'six']);
  expect(chat.messages({ tone: 'done', text: 'Survive' })).toHaveLength(1);
});

test('a script that a crash cut off is ended, and not repeated until a person says so', async ({ bot, chat }) => {
  const shop = await inShop(bot, chat);
  await tasksOf(bot, chat).plan('Migrate', script('echo go >> runs; test -f pid || { echo $$ > pid; sleep 600; }'));
  await chat.press('确认');
  const pid = await pidIn(shop, 'pid');
  await bot.kill();
  await bot.start();
  await chat.waitFor({ text: '不知道它做到了哪一步', button: '继续' });
  expect(isRunning(pid)).toBe(false);
  await bot.restart();
  await chat.ask('/runs', /长任务[\s\S]*受阻/);
  expect(linesOf(shop, 'runs')).toEqual(['go']);
  await chat.ask('/continue', { tone: 'done' });
  expect(linesOf(shop, 'runs')).toEqual(['go', 'go']);
});
