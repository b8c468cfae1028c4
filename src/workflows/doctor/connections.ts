import type { Finding } from '../../../cards/doctor.ts';
import { linkWords } from '../../../cards/machines/link.ts';
import type { ChannelHealth } from '../../chat/channel.ts';
import type { Config, FeishuConfig } from '../../config.ts';
import { topic } from './finding.ts';

/** Asks Feishu about the app's credentials and scopes. Only its channel knows how. */
export type AskFeishu = (app: FeishuConfig) => Promise<Finding[]>;

export async function checkApp({ feishu, nats }: Config, ask: AskFeishu, health?: ChannelHealth): Promise<Finding[]> {
  // A machine that has joined a hub has no app of its own.
  if (!feishu && nats) return [];
  if (!feishu) return [topic('feishu').warning((t) => t.noApp, 'larkmux setup')];
  return [...(await ask(feishu)), ...(health ? [checkConnection(health)] : [])];
}

/** The broker and, on a machine that has joined a hub, the way through that to Feishu. */
export function checkMachines({ nats, feishu }: Config, channels: Record<string, ChannelHealth> = {}): Finding[] {
  const check = (name: 'broker' | 'hub', health?: ChannelHealth): Finding[] =>
    health ? [{ ...checkConnection(health), topic: linkWords.phrase((t) => t[name]) }] : [];
  return nats ? [...check('broker', channels.nats), ...(feishu ? [] : check('hub', channels.feishu))] : [];
}

function checkConnection({ connected, problem }: ChannelHealth): Finding {
  const connection = topic('connection');
  if (connected && !problem) return connection.ok((t) => t.connected);
  return connection[connected ? 'warning' : 'problem']((t) => problem ?? t.disconnected);
}
