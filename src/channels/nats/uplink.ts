import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { errors, type NatsConnection } from '@nats-io/transport-node';
import { linkWords } from '../../../cards/machines/link.ts';
import { explain } from '../../../cards/wording.ts';
import { type Channel, type ChannelHealth, DeliveryError } from '../../chat/channel.ts';
import type { LocalMachine } from '../../chat/machine.ts';
import type { Log } from '../../log.ts';
import type { Store } from '../../store/store.ts';
import { BrokerConnection, connectTo, listen, Unreachable, whileOpen } from './connection.ts';
import { FileBucket, TRANSFER_MS } from './files.ts';
import {
  fromAnswer,
  HELLO_MS,
  type Hello,
  type HubAnswer,
  type RemoteCall,
  type RemoteMethod,
  subject,
  VERSION,
  type Welcome,
} from './protocol.ts';
import type { NatsConfig } from './settings.ts';

const HELLO_ANSWER_MS = 10_000;
/** The pause after the hub has refused the machine. A hub that was only away announces its return at once. */
const HELLO_AGAIN_MS = 5000;
/** Hellos are more frequent while the hub has lost Feishu, so that this machine soon learns of its recovery. */
const UNHEALTHY_HELLO_MS = 1000;
/** How long a call waits for the link to come back. */
const PATIENCE_MS = 60_000;
const BYE_MS = 500;

/** One connection that the hub has welcomed. */
export interface WelcomedLink {
  files: FileBucket;
  call<M extends RemoteMethod>(method: M, ...args: Parameters<Channel[M]>): Promise<Awaited<ReturnType<Channel[M]>>>;
}

export interface NatsOptions {
  nats: NatsConfig;
  machine: string;
  store: Store;
  log: Log;
  /** Not called before `start`. */
  local(): LocalMachine;
  version?: string;
}

/** A machine's side of its link to the hub. */
export class Uplink {
  readonly broker: BrokerConnection;
  /** What the hub last said of Feishu. */
  welcome?: Welcome;
  private readonly installation: string;
  private current?: { link: WelcomedLink; connection: NatsConnection };
  private problem?: string;
  /** The people whom the hub was last told of, as JSON. */
  private announced?: string;
  private readonly changes = new EventEmitter().setMaxListeners(0);

  constructor(
    private readonly deps: NatsOptions,
    /** Starts to take what the hub sends. */
    private readonly receive: (connection: NatsConnection) => Promise<void>,
  ) {
    this.installation = deps.store.constant('installation', randomUUID);
    this.broker = new BrokerConnection({
      log: deps.log,
      open: () => connectTo(deps.nats, deps.store.root),
      use: async (connection) => void this.serve(connection).catch((err) => this.drop(connection, err)),
    });
  }

  health(): ChannelHealth {
    if (this.current && this.welcome) return this.welcome.health;
    return { connected: false, problem: this.broker.live ? this.problem : linkWords.en.hubBehindBroker };
  }

  async stop(): Promise<void> {
    const connection = this.current?.connection;
    if (connection && !connection.isClosed()) {
      connection.publish(subject(this.deps.machine, 'bye'));
      await Promise.race([connection.flush().catch(() => {}), sleep(BYE_MS)]);
    }
    await this.broker.stop();
  }

  /** Does the work once the hub can be reached, and again if the link fails meanwhile. Every call is safe to repeat. */
  async use<T>(work: (link: WelcomedLink) => Promise<T>): Promise<T> {
    for (const giveUpAt = Date.now() + PATIENCE_MS; ; ) {
      if (!this.current) await this.nextLink(giveUpAt);
      const { current } = this;
      try {
        if (current) return await work(current.link);
      } catch (error) {
        if (!(error instanceof Unreachable) || Date.now() > giveUpAt) throw error;
        if (current) await this.drop(current.connection, error);
      }
    }
  }

  private async nextLink(giveUpAt: number): Promise<void> {
    const signal = AbortSignal.timeout(Math.max(0, giveUpAt - Date.now()));
    await once(this.changes, 'linked', { signal }).catch(() => {
      throw new Unreachable(this.broker.health().problem ?? this.problem ?? 'no answer');
    });
  }

  private async serve(connection: NatsConnection): Promise<void> {
    const { machine, log, local } = this.deps;
    const id = randomUUID();
    const pause = (ms: number): Promise<void> => whileOpen(connection, sleep(ms, undefined, { ref: false }));
    listen(connection, subject(machine, 'reset'), log, () => connection.close());
    while (!(await this.sayHello(connection, id))) await pause(HELLO_AGAIN_MS);

    listen(connection, subject(machine, 'facts'), log, (msg) => msg.respond(JSON.stringify(local().facts())));
    await this.receive(connection);
    const files = await FileBucket.open(connection, machine);
    const call: WelcomedLink['call'] = async (method, ...args) => {
      // Someone who reads that they are allowed here may send `/machine` at once, so the hub has to know first.
      if (JSON.stringify(local().people()) !== this.announced) await this.sayHello(connection, id);
      return this.ask<never>(connection, 'call', { connectionId: id, method, args }, TRANSFER_MS);
    };
    this.current = { connection, link: { files, call } };
    this.changes.emit('linked');
    log.info('connected to the hub');

    do await pause(this.welcome?.health.connected ? HELLO_MS : UNHEALTHY_HELLO_MS);
    while (await this.sayHello(connection, id));
    throw new Unreachable(this.problem ?? 'no answer');
  }

  private async drop(connection: NatsConnection, err: unknown): Promise<void> {
    if (this.current?.connection === connection) {
      this.deps.log.warn({ reason: explain('en', err) }, 'lost the hub');
      this.current = undefined;
    } else if (!connection.isClosed()) this.fail(explain('en', err));
    await connection.close();
  }

  /** Resolves to whether the hub welcomed it. */
  private async sayHello(connection: NatsConnection, connectionId: string): Promise<boolean> {
    const { version = VERSION, local } = this.deps;
    const people = JSON.stringify(local().people());
    try {
      const hello = { version, installation: this.installation, connectionId, facts: local().facts(), now: Date.now() };
      this.welcome = await this.ask<Welcome>(connection, 'hello', hello, HELLO_ANSWER_MS);
      this.announced = people;
      this.problem = undefined;
      return true;
    } catch (error) {
      if (!connection.isClosed()) this.fail(error instanceof Unreachable ? linkWords.en.noHub : explain('en', error));
      return false;
    }
  }

  private fail(problem: string): void {
    if (problem !== this.problem) this.deps.log.warn({ problem }, 'not connected to the hub');
    this.problem = problem;
  }

  private async ask<T>(
    connection: NatsConnection,
    name: 'hello' | 'call',
    body: Hello | RemoteCall,
    timeout: number,
  ): Promise<T> {
    const reply = await connection
      .request(subject(this.deps.machine, name), JSON.stringify(body), { timeout })
      .catch((error: unknown) => {
        // Too large for the broker, so trying again would hold up the chat for ever.
        if (error instanceof errors.InvalidArgumentError) throw new DeliveryError(error.message, 'give-up');
        throw new Unreachable(explain('en', error));
      });
    return fromAnswer(reply.json<HubAnswer<T>>());
  }
}
