import type { Finding } from '../../../cards/doctor.ts';
import type { ChannelHealth } from '../../chat/channel.ts';
import type { Config } from '../../config.ts';
import { topic } from './finding.ts';

export async function checkApp({ feishu }: Config, health: ChannelHealth | undefined): Promise<Finding[]> {
  if (!feishu) return [topic((t) => t.topics.feishu).warning((t) => t.noApp, 'larkmux setup')];
  return health ? [checkConnection(health)] : [];
}

function checkConnection({ connected, problem }: ChannelHealth): Finding {
  const connection = topic((t) => t.topics.connection);
  if (connected && !problem) return connection.ok((t) => t.connected);
  return connection[connected ? 'warning' : 'problem']((t) => problem ?? t.disconnected);
}
