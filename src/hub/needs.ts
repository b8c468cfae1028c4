import type { NatsConfig } from '../channels/nats/settings.ts';
import type { Access } from '../chat/access.ts';
import type { Channel, Sink } from '../chat/channel.ts';
import type { Chats } from '../chat/chats.ts';
import type { LocalMachine } from '../chat/machine.ts';
import type { Outbox } from '../chat/outbox.ts';
import type { Registry } from '../chat/registry.ts';
import type { TakeBacks } from '../chat/take-back.ts';
import type { Clock } from '../clock.ts';
import type { Config } from '../config.ts';
import type { Log } from '../log.ts';
import type { Store } from '../store/store.ts';

/** The parts of the larkmux that the hub runs in. */
export interface HubDependencies {
  config: Pick<Config, 'machine' | 'childEnv'>;
  nats: NatsConfig;
  /** Feishu. */
  channel: Channel;
  reception: Sink;
  router: Registry;
  access: Access;
  chats: Chats;
  outbox: Outbox;
  takeBacks: TakeBacks;
  local: LocalMachine;
  store: Store;
  log: Log;
  clock: Clock;
}

type Shared = HubDependencies & { hub: { name: string; version: string } };

/** The parts that one file of the hub uses. It can reach no others. */
export type Needs<Name extends keyof Shared> = Pick<Shared, Name>;
