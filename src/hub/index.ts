import { VERSION } from '../channels/nats/protocol.ts';
import { channelOf } from '../chat/channel.ts';
import type { Outgoing } from '../chat/outgoing.ts';
import { Absences } from './absences.ts';
import { Chooser } from './chooser.ts';
import { Machines } from './machines.ts';
import type { HubDependencies } from './needs.ts';
import { Placements } from './placements.ts';
import { Switchboard } from './switchboard.ts';
import { ABOUT_MACHINES } from './tell.ts';

/** Lets one Feishu app front several machines. The channel reports to `switchboard` in place of the reception. */
export class Hub {
  readonly machines: Machines;
  readonly chooser: Chooser;
  readonly switchboard: Switchboard;

  constructor(private readonly deps: HubDependencies) {
    const shared = {
      ...deps,
      placements: new Placements(deps.store, deps.chats),
      absences: new Absences(deps),
      hub: { name: deps.config.machine, version: VERSION },
    };
    this.machines = new Machines(shared);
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
