import { randomUUID } from 'node:crypto';
import { jetstream, jetstreamManager, RetentionPolicy, StorageType } from '@nats-io/jetstream';
import { errors, type NatsConnection } from '@nats-io/transport-node';
import { type MachineView, machineWords } from '../../cards/machines/cards.ts';
import { linkWords } from '../../cards/machines/link.ts';
import type { Lang } from '../../cards/wording.ts';
import { BrokerConnection, listen, Unreachable } from '../channels/nats/connection.ts';
import { FileBucket } from '../channels/nats/files.ts';
import {
  CALLS,
  ClickAnswer,
  type MachineEvent,
  RemoteCall,
  respond,
  streamOf,
  subject,
  type TimedClick,
  type Welcome,
} from '../channels/nats/protocol.ts';
import { type Click, type ClickReply, DeliveryError, type Message } from '../chat/channel.ts';
import { MachineFacts } from '../chat/machine.ts';
import type { Store } from '../store/store.ts';
import type { Absences } from './absences.ts';
import { Gateway } from './gateway.ts';
import { Grants } from './grants.ts';
import type { Needs } from './needs.ts';
import { PendingEvents } from './pending-events.ts';
import type { Placements } from './placements.ts';
import { Presence } from './presence.ts';

export interface MachineNeeds extends Needs<'hub' | 'channel' | 'access' | 'clock' | 'log'> {
  placements: Placements;
  absences: Absences;
}

interface Dependencies extends MachineNeeds {
  name: string;
  /** The machine's own folder on the hub. */
  store: Store;
  connect(): Promise<NatsConnection>;
}

/** Feishu allows three seconds, and the answer still has to travel back to it. */
const CLICK_MS = 2000;
const FACTS_MS = 1000;
/** Long enough for a machine to reconnect after the hub or the broker has restarted. */
const TAKE_MS = 4000;
/** Long enough for a machine to restart, or to change networks. */
const VANISHED_MS = 60_000;

/** Another machine, as the hub sees it. */
export class Machine {
  readonly presence: Presence;
  readonly grants: Grants;
  private readonly gateway: Gateway;
  private readonly pending: PendingEvents;
  private readonly connection: BrokerConnection;
  /** Set once the broker has all that this machine needs. */
  private ready?: { connection: NatsConnection; files: FileBucket };
  private linkedAt = Date.now();
  private cancelWatch = (): void => {};

  constructor(private readonly deps: Dependencies) {
    const { name, store, log } = deps;
    this.presence = new Presence(name, store, deps.hub);
    this.grants = new Grants(store);
    this.gateway = new Gateway({ ...deps, grants: this.grants, files: () => this.files });
    this.connection = new BrokerConnection({ log, open: deps.connect, use: (connection) => this.serve(connection) });
    this.pending = new PendingEvents({
      store,
      clock: deps.clock,
      publish: (event) => this.publish(event),
      patienceMs: () => this.patienceMs,
      notTaken: (message) => deps.absences.offline(this.presence, message),
    });
  }

  get name(): string {
    return this.deps.name;
  }

  start(): void {
    this.connection.start();
  }

  stop(): Promise<void> {
    this.cancelWatch();
    this.pending.stop();
    return this.connection.stop();
  }

  /** Returns once the message is stored. `awaited` has the chat told if the machine is away. */
  pass(message: Message, options: { awaited: boolean; onlyIfBusy?: boolean }): void {
    const { channel } = this.deps;
    const direct = channel.isDirect(message.chat);
    this.grants.allowMessage(message);
    const event = { kind: 'message', id: randomUUID(), message, direct, onlyIfBusy: options.onlyIfBusy } as const;
    this.pending.add(event, options.awaited);
  }

  recalled(message: string): void {
    this.pending.add({ kind: 'recalled', id: randomUUID(), message }, false);
  }

  /** Never rejects, and never reports success unless the machine has. */
  async click(click: Click, lang: Lang): Promise<ClickReply> {
    const { name, presence, ready } = this;
    const failed = (why: 'clickOffline' | 'clickUnanswered'): ClickReply => ({
      toast: { tone: 'error', text: machineWords[lang][why](name) },
    });
    if (!ready || !presence.online) return failed('clickOffline');
    try {
      this.grants.allowPerson(click.person);
      const timed: TimedClick = { click, deadline: presence.now + CLICK_MS };
      const answer = await ready.connection.request(subject(name, 'click'), JSON.stringify(timed), {
        timeout: CLICK_MS,
      });
      const { toast, page } = ClickAnswer.parse(answer.json());
      const reply = { toast, page: page && (await this.gateway.toHubPage(page)) };
      answer.respond();
      return reply;
    } catch (error) {
      return failed(isUnheard(error) ? 'clickOffline' : 'clickUnanswered');
    }
  }

  /** Asks the machine, so that one which has just gone does not show as online. */
  async freshView(): Promise<MachineView> {
    const { name, presence, ready } = this;
    try {
      if (!ready || !presence.online) return presence.view;
      const answer = await ready.connection.request(subject(name, 'facts'), '', { timeout: FACTS_MS });
      presence.markSeen(MachineFacts.parse(answer.json()));
      return presence.view;
    } catch {
      return { ...presence.view, online: false };
    }
  }

  /** How long to wait before a chat is told that the machine is offline. Just after connecting, the hub cannot know. */
  private get patienceMs(): number {
    if (this.presence.mismatch) return 0;
    return this.presence.online ? TAKE_MS : Math.max(0, this.linkedAt + TAKE_MS - Date.now());
  }

  private get files(): FileBucket {
    if (!this.ready) throw new Unreachable('the broker is away');
    return this.ready.files;
  }

  private async serve(connection: NatsConnection): Promise<void> {
    const { name, log } = this.deps;
    const manager = await jetstreamManager(connection).catch((error: unknown) => {
      throw connection.info?.jetstream ? error : linkWords.refusal((t) => t.noJetStream);
    });
    await manager.streams.add({
      name: streamOf(name),
      subjects: [subject(name, 'events')],
      retention: RetentionPolicy.Workqueue,
      storage: StorageType.File,
    });
    this.ready = { connection, files: await FileBucket.open(connection, name) };
    void connection.closed().then(() => {
      this.ready = undefined;
      this.linkedAt = Date.now();
      this.presence.lost();
    });
    listen(connection, subject(name, 'taken'), log, (msg) => this.pending.taken(msg.string()));
    // Before the machine is welcomed, so that it gets a message and its recall together.
    await this.pending.publishAgain(() => manager.streams.purge(streamOf(name)));
    listen(connection, subject(name, 'hello'), log, (msg) => respond(msg, () => this.welcome(msg.json())));
    listen(connection, subject(name, 'call'), log, (msg) => respond(msg, () => this.carryOut(msg.json())));
    listen(connection, subject(name, 'bye'), log, () => this.presence.lost());
    connection.publish(subject(name, 'reset'));
  }

  private welcome(body: unknown): Welcome {
    const { channel, clock, absences } = this.deps;
    this.presence.hello(body);
    this.cancelWatch();
    this.cancelWatch = clock.after(VANISHED_MS, () => {
      for (const chat of this.gateway.takeBusyChats()) absences.vanished(this.presence, chat);
    });
    return { health: channel.health(), usage: channel.usage() };
  }

  private carryOut(body: unknown): unknown {
    const { connectionId, method, args } = RemoteCall.parse(body);
    if (connectionId !== this.presence.connectionId)
      throw new DeliveryError('This connection has been replaced.', 'retry');
    return Reflect.apply(this.gateway[method], this.gateway, CALLS[method].parse(args));
  }

  private async publish(event: MachineEvent): Promise<boolean> {
    const connection = this.ready?.connection;
    if (!connection) return false;
    try {
      await jetstream(connection).publish(subject(this.name, 'events'), JSON.stringify(event));
      return true;
    } catch (err) {
      if (err instanceof errors.InvalidArgumentError && event.kind === 'message') {
        this.pending.taken(event.id);
        this.deps.absences.tooLarge(this.name, event.message);
        return true;
      }
      this.deps.log.warn({ err, machine: this.name }, 'the broker did not take an event');
      // The next connection creates what may be missing, and publishes it again.
      await connection.close();
      return false;
    }
  }
}

/** Nobody was listening, so the request certainly had no effect. */
const isUnheard = (error: unknown): boolean => error instanceof errors.RequestError && error.isNoResponders();
