import { VERSION } from '../channels/nats/protocol.ts';
import type { NatsConfig } from '../channels/nats/settings.ts';
import type { Access } from '../chat/access.ts';
import { type Channel, channelOf, type Sink } from '../chat/channel.ts';
import type { Chats } from '../chat/chats.ts';
import type { LocalMachine } from '../chat/machine.ts';
import type { Outbox } from '../chat/outbox.ts';
import type { Outgoing } from '../chat/outgoing.ts';
import type { Registry } from '../chat/registry.ts';
import type { TakeBacks } from '../chat/take-back.ts';
import type { Clock } from '../clock.ts';
import type { Config } from '../config.ts';
import type { Log } from '../log.ts';
import type { Store } from '../store/store.ts';
import { Absences } from './absences.ts';
import { Chooser } from './chooser.ts';
import { Machines } from './machines.ts';
import { Placements } from './placements.ts';
import { Switchboard } from './switchboard.ts';
import { ABOUT_MACHINES } from './tell.ts';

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

/** Lets one Feishu app front several machines. The channel reports to `switchboard` in place of the reception. */
export class Hub {
  readonly machines: Machines;
  readonly chooser: Chooser;
  readonly switchboard: Switchboard;

  constructor(private readonly deps: HubDependencies) {
    const placements = new Placements(deps.store, deps.chats);
    const shared = {
      ...deps,
      placements,
      absences: new Absences(deps),
      hub: { name: deps.config.machine, version: VERSION },
    };
    this.machines = new Machines({
      ...shared,
      env: deps.config.childEnv,
      alert: (alert) => deps.reception.alert(alert),
    });
    this.chooser = new Chooser({ ...shared, machines: this.machines });
    this.switchboard = new Switchboard({ ...shared, machines: this.machines, chooser: this.chooser });
  }

  /** The name to put on one of the hub's own cards, where it could be taken for another machine's. */
  nameOn({ chat, about }: Outgoing): string | undefined {
    const { channel, config } = this.deps;
    const isNeeded = this.machines.count > 0 && channelOf(chat) === channel.name && about !== ABOUT_MACHINES;
    return isNeeded ? config.machine : undefined;
  }
}
