import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { NatsConnection } from '@nats-io/transport-node';
import { linkWords } from '../../cards/machines/link.ts';
import { inEveryLanguage } from '../../cards/wording.ts';
import { BrokerConnection, connectTo, listen, OpenBroker } from '../channels/nats/connection.ts';
import { respond, subject } from '../channels/nats/protocol.ts';
import { MACHINE_NAME } from '../channels/nats/settings.ts';
import type { ChannelHealth } from '../chat/channel.ts';
import { Store } from '../store/store.ts';
import { Broker } from './broker.ts';
import { Machine, type MachineNeeds } from './machine.ts';
import type { Needs } from './needs.ts';

type Dependencies = MachineNeeds & Needs<'config' | 'nats' | 'store' | 'reception'>;

/** The other machines, each with a folder under `machines/` and a connection of its own to the broker. */
export class Machines {
  private readonly byName = new Map<string, Machine>();
  private readonly broker: Broker;
  /** The hub's own connection. It keeps the hub's broker running, and notices new machines on an outside broker. */
  private readonly lobby: BrokerConnection;

  constructor(private readonly deps: Dependencies) {
    this.broker = new Broker(deps.store, deps.config.childEnv);
    this.lobby = new BrokerConnection({
      log: deps.log,
      open: () => this.openLobby(),
      use: async (connection) => this.watch(connection),
    });
  }

  get all(): Machine[] {
    return [...this.byName.values()].sort((a, b) => a.name.localeCompare(b.name));
  }

  get count(): number {
    return this.byName.size;
  }

  get(name: string): Machine | undefined {
    return this.byName.get(name);
  }

  start(): void {
    this.lobby.start();
    void this.reload();
  }

  async stop(): Promise<void> {
    await Promise.all([this.lobby.stop(), ...this.all.map((machine) => machine.stop())]);
    if (this.ownsBroker) await this.broker.stop();
  }

  health(): ChannelHealth {
    return this.lobby.health();
  }

  /** Catches up with `larkmux machine add` and `remove`. */
  async reload(): Promise<void> {
    const names = this.ownsBroker ? Object.keys(this.broker.machines) : readdirSync(this.deps.store.folder('machines'));
    for (const name of names) this.link(name);
    const removed = this.all.filter(({ name }) => !names.includes(name));
    for (const { name } of removed) this.byName.delete(name);
    await Promise.all(removed.map((machine) => machine.stop()));
    await this.broker.stopIfOutdated(this.deps.nats.port);
  }

  private get ownsBroker(): boolean {
    return this.broker.isMeantBy(this.deps.nats);
  }

  private link(name: string): void {
    if (this.byName.has(name) || !MACHINE_NAME.test(name)) return;
    const machine = new Machine({
      ...this.deps,
      name,
      store: new Store(join(this.deps.store.root, 'machines', name)),
      connect: () => this.connect(name),
    });
    this.byName.set(name, machine);
    machine.start();
  }

  private connect(machine?: string): Promise<NatsConnection> {
    const { nats, store } = this.deps;
    return connectTo(this.ownsBroker ? this.broker.accessFor(nats.port, machine) : nats, store.root);
  }

  private async openLobby(): Promise<NatsConnection> {
    if (this.ownsBroker) await this.broker.ensureRunning(this.deps.nats.port);
    return this.connect().catch((error: unknown) => {
      if (error instanceof OpenBroker)
        this.deps.reception.alert({ key: 'open-broker', text: inEveryLanguage(error.say) });
      throw this.broker.failure ?? error;
    });
  }

  private watch(connection: NatsConnection): void {
    const { hub, log } = this.deps;
    if (!connection.info?.jetstream) throw linkWords.refusal((t) => t.noJetStream);
    listen(connection, subject('*', 'hello'), log, async (msg) => {
      const [, name = ''] = msg.subject.split('.');
      // The new link tells the machine to connect again, and answers that hello.
      if (name !== hub.name) return this.link(name);
      await respond(msg, () => Promise.reject(linkWords.refusal((t) => t.nameInUse(name))));
    });
  }
}
