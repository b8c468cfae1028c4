import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ConnectionOptions, connect, type Msg, type NatsConnection } from '@nats-io/transport-node';
import { linkWords } from '../../../cards/machines/link.ts';
import { explain, Refusal } from '../../../cards/wording.ts';
import { type BackOff, backOffMs } from '../../back-off.ts';
import { type ChannelHealth, DeliveryError } from '../../chat/channel.ts';
import { unlessAborted } from '../../chat/take-back.ts';
import type { Log } from '../../log.ts';
import { CERTIFICATE_NAME, certificatePath, isLoopback, type NatsConfig } from './settings.ts';

const CONNECT_MS = 5000;
/** A network that drops packets silently is noticed after three of these. */
const PING_MS = 5000;
const RETRY: BackOff = { firstMs: 50, longestMs: 2000 };
/** Fewer failures than this are normal while the broker is starting. */
const FAILURES_TO_LOG = 5;
/** A connection that lasts this long clears the back-off. */
const STABLE_MS = 1000;

/** The link failed, not the call. The same call may work on the next connection. */
export class Unreachable extends DeliveryError {
  constructor(reason: string) {
    super(linkWords.en.unreachable(reason), 'retry');
  }
}

/** Whoever reached such a broker could speak as an owner, and so run commands here. */
export class OpenBroker extends Refusal {
  constructor() {
    super(linkWords.phrase((t) => t.openBroker));
  }
}

/** One connection, with no retries. The error says what to do. */
export async function connectTo(nats: NatsConfig, stateDir: string): Promise<NatsConnection> {
  const caFile = certificatePath(stateDir);
  const trust = existsSync(caFile) ? { caFile, servername: CERTIFICATE_NAME } : {};
  const address = `${nats.host}:${nats.port}`;
  const options: ConnectionOptions = {
    servers: address,
    user: nats.user,
    pass: nats.password,
    tls: nats.tls ? trust : undefined,
    timeout: CONNECT_MS,
    pingInterval: PING_MS,
    reconnect: false,
    noAsyncTraces: true,
  };
  const connection = await connect(options).catch((error: unknown) => {
    const reason = explain('en', error);
    if (/authoriz/i.test(reason)) throw linkWords.refusal((t) => t.notAdmitted(address));
    if (/certificate/i.test(reason)) throw linkWords.refusal((t) => t.wrongCertificate(address));
    throw linkWords.refusal((t) => t.noBroker(address, reason));
  });
  const { host = '', auth_required } = connection.info ?? {};
  if (auth_required || isLoopback(host)) return connection;
  await connection.close();
  throw new OpenBroker();
}

/** Tries once, for the doctor and for a machine that is joining. */
export async function probeBroker(nats: NatsConfig, stateDir: string): Promise<ChannelHealth> {
  try {
    await (await connectTo(nats, stateDir)).close();
    return { connected: true };
  } catch (error) {
    return { connected: false, problem: explain('en', error) };
  }
}

/** Stops waiting for `work` when the connection closes. */
export const whileOpen = <T>(connection: NatsConnection, work: Promise<T>): Promise<T> =>
  unlessAborted(closing(connection), work);

/** One signal for each connection, since a wait on `closed()` itself would be kept until the connection ends. */
const signals = new WeakMap<NatsConnection, AbortSignal>();

function closing(connection: NatsConnection): AbortSignal {
  const known = signals.get(connection);
  if (known) return known;
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  void connection.closed().then(() => controller.abort(new Unreachable('the connection was closed')));
  signals.set(connection, controller.signal);
  return controller.signal;
}

/** Calls `handle` for each message on a subject. A failure is logged, and does not affect later messages. */
export function listen(connection: NatsConnection, subject: string, log: Log, handle: (msg: Msg) => unknown): void {
  async function receive(error: Error | null, msg: Msg): Promise<void> {
    try {
      if (error) throw error;
      await handle(msg);
    } catch (err) {
      log.warn({ err, subject }, 'could not handle a message from the broker');
    }
  }
  connection.subscribe(subject, { callback: (error, msg) => void receive(error, msg) });
}

interface Dependencies {
  log: Log;
  open(): Promise<NatsConnection>;
  /** Sets the connection up. It is kept until it closes, or until this throws. */
  use(connection: NatsConnection): Promise<void>;
}

/**
 * Keeps a connection to the broker. The client could reconnect by itself, but it would then send what it had buffered,
 * however stale. Here each connection starts afresh.
 */
export class BrokerConnection {
  live?: NatsConnection;
  private problem?: string;
  private readonly stopping = new AbortController();

  constructor(private readonly deps: Dependencies) {}

  start(): void {
    void this.keepConnected();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.live?.close();
  }

  health(): ChannelHealth {
    return { connected: this.live !== undefined, problem: this.problem };
  }

  private async keepConnected(): Promise<void> {
    const { signal } = this.stopping;
    for (let failures = 0; !signal.aborted; failures++) {
      if ((await this.connectOnce()) > STABLE_MS) failures = 0;
      if (failures === FAILURES_TO_LOG) this.deps.log.warn({ problem: this.problem }, 'not connected to the broker');
      await sleep(backOffMs(failures + 1, RETRY), undefined, { signal }).catch(() => {});
    }
  }

  /** Resolves to how long the connection lasted. */
  private async connectOnce(): Promise<number> {
    let openedAt: number | undefined;
    try {
      this.live = await this.deps.open();
      openedAt = Date.now();
      if (this.stopping.signal.aborted) return 0;
      await this.deps.use(this.live);
      this.problem = undefined;
      await this.live.closed();
    } catch (error) {
      this.problem = this.live?.isClosed() ? undefined : explain('en', error);
    } finally {
      await this.live?.close();
      this.live = undefined;
    }
    return openedAt ? Date.now() - openedAt : 0;
  }
}
