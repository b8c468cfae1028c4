import { expect, test } from '../support/test.ts';
import { soak } from './soak.ts';
import { stories } from './story.ts';

test('under every kind of fault, no work is lost, doubled, reordered, stuck or run unapproved', async ({
  bot,
  chat,
  feishu,
  sandbox,
  claude,
  codex,
}) => {
  const world = { bot, chat, feishu, sandbox, claude, codex };
  const result = await soak(world, { seed: 'suite', size: 20, chats: 2 });
  expect(result.problems, stories(world, result)).toEqual([]);
}, 300_000);
