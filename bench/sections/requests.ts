import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../../test/support/feishu/util.ts';
import { GAP_MS, repeat, timeRow } from '../measure.ts';
import { AGENTS, prose, type Stage, warmChat } from '../stage.ts';

const INPUTS: Record<string, string> = {
  command: '@@bash touch approved-#',
  '20 KB file': `@@write approved-#.txt ${prose(20_000)}`,
};

/** Both halves of an approval. Each includes the agent's own share, up to the model's side of the wire. */
export async function requests({ report, size, withWorld }: Stage): Promise<void> {
  for (const agent of AGENTS) {
    await withWorld({ LARKMUX_AGENT: agent }, async (world) => {
      const chat = await warmChat(world, 'shop');
      const model = world[agent];
      for (const [name, directive] of Object.entries(INPUTS)) {
        const approve = async (index: number): Promise<{ toCard: number; toAgent: number }> => {
          const prompt = `Approve ${name} ${index}`;
          model.script = (request) => (request.prompt === prompt ? directive.replace('#', String(index)) : undefined);
          const card = await chat.ask(prompt, { button: '允许' });
          const shownAt = card.history.at(-1).at;
          await sleep(GAP_MS);
          const clickedAt = now();
          await chat.click(card, '允许');
          await chat.next({ tone: 'done', text: 'RESULT' });
          const [call, result] = model.requests.filter((request) => request.prompt === prompt);
          return { toCard: shownAt - call.finishedAt, toAgent: result.receivedAt - clickedAt };
        };
        const times = await repeat(size(10, 2), approve, GAP_MS);
        report(
          timeRow(
            `Request to card, ${agent}, ${name}`,
            times.map(({ toCard }) => toCard),
            100,
          ),
        );
        report(
          timeRow(
            `Click to the model's next call, ${agent}, ${name}`,
            times.map(({ toAgent }) => toAgent),
            100,
          ),
        );
      }
    });
  }
}
