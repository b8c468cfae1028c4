import { setTimeout as sleep } from 'node:timers/promises';
import { startFloor } from '../floor.ts';
import { alternate, amountRow, elapsed, GAP_MS, median, ratioRow, repeat } from '../measure.ts';
import { AGENTS, prose, type Stage, timeTurn, warmChat } from '../stage.ts';

const INPUTS: Record<string, (say: string) => string> = {
  'one line': (say) => say,
  '2 KB each way': (say) => `${say}\n${prose(2000)}`,
  '50 KB prompt': (say) => `${prose(50_000)}\n${say}`,
};

/** A message to its answer, with an instant model, beside the floor. */
export async function roundtrip({ report, size, withWorld }: Stage): Promise<void> {
  for (const agent of AGENTS) {
    await withWorld({ LARKMUX_AGENT: agent }, async (world) => {
      const floor = await startFloor(world.sandbox, agent);
      try {
        const chat = await warmChat(world, 'shop');
        await floor.turn('@@say ready');
        for (const [name, prompt] of Object.entries(INPUTS)) {
          // A few long prompts are enough to fill a context window, and compaction is not what is timed.
          const count = name === '50 KB prompt' ? size(7, 2) : size(25, 4);
          const bare = (): Promise<number> => elapsed(() => floor.turn(prompt('@@say pong')));
          const [ours, theirs] = await alternate(count, () => timeTurn(chat, prompt), bare);
          report(ratioRow(`Warm round trip, ${agent}, ${name}`, ours, ['the floor', theirs], 1.5));
        }
        await sleep(GAP_MS);
        const calls = await repeat(size(3, 2), async () => {
          const before = world.feishu.billed;
          await timeTurn(chat, (say) => `@@sleep 300 ;; ${say}`);
          await sleep(GAP_MS);
          return world.feishu.billed - before;
        });
        report(amountRow(`API calls for a short turn, ${agent}`, median(calls), '', 2));
      } finally {
        floor.close();
      }
    });
  }
}
