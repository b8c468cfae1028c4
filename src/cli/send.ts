import { existsSync, realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { spell } from '../../cards/gsd/follow-up.ts';
import { LOCAL_CHAT } from '../chat/channel.ts';
import type { SendInput, Sent } from '../workflows/send/index.ts';
import type { Receipt } from '../workflows/send/receipt.ts';
import { callBot } from './control.ts';
import { CliError, EXIT } from './exit.ts';

type Options = Pick<SendInput, 'chat' | 'fresh'> & { json?: boolean; wait?: boolean };

/** Long enough for a service manager to restart the bot. */
const RESTART_MS = 60_000;
const POLL_MS = 500;
/** As in `.`, `../shop`, `/srv/shop` and `shop/`. Anything else is the name of a project or a branch. */
const PATH = /^\.{0,2}(\/|$)|\/$/;

const EXITS: Record<Sent['state'], number> = {
  accepted: EXIT.ok,
  answered: EXIT.ok,
  overview: EXIT.ok,
  checkpoint: EXIT.waiting,
  blocked: EXIT.blocked,
  failed: EXIT.failed,
  stopped: EXIT.failed,
};

/** The agent works on through a restart of the bot, so `--wait` reconnects. */
async function deliver(input: SendInput, wait?: boolean): Promise<Sent> {
  const sent = await callBot<Sent>('send', input);
  if (sent.state === 'accepted' && sent.chat === LOCAL_CHAT)
    console.error('Any question or approval will wait in the local chat, whose address larkmux prints when it starts.');
  if (!wait || sent.state !== 'accepted') return sent;
  for (let tries = RESTART_MS / POLL_MS; ; tries--) {
    try {
      return { ...sent, ...(await callBot<Receipt>('send-wait', { id: sent.id, run: sent.run })) };
    } catch (error) {
      if (tries === 0 || !(error instanceof CliError && error.exitCode === EXIT.notRunning)) throw error;
      await sleep(POLL_MS);
    }
  }
}

function describe(sent: Sent): string {
  if (sent.state === 'accepted')
    return `Sent to ${sent.branch ?? sent.project}. Progress and the answer go to the chat ${sent.chat}.`;
  if (sent.state !== 'overview') return sent.text ?? sent.blocker ?? 'It was stopped.';
  const { position, offers } = sent.overview;
  const phases = sent.overview.phases.map(
    ({ complete, number, name, plansDone, plans }) =>
      `[${complete ? 'x' : ' '}] Phase ${number}: ${name} (${plansDone}/${plans} plans)`,
  );
  return [...phases, ...position, ...offers.map((offer) => `Next: ${spell(offer)}`)].join('\n');
}

export async function send(typed: string, text: string, { json, wait, ...options }: Options): Promise<void> {
  // The bot does not know the folder that a relative path starts from.
  const project = PATH.test(typed) && existsSync(typed) ? realpathSync(typed) : typed;
  const sent = await deliver({ ...options, project, text, from: process.env.LARKMUX_SESSION }, wait);
  console.log(json ? JSON.stringify(sent) : describe(sent));
  process.exitCode = EXITS[sent.state];
}
