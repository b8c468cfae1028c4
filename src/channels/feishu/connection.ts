import { type EventDispatcher, type HttpInstance, type Logger, WSClient } from '@larksuiteoapi/node-sdk';
import type { AxiosRequestConfig } from 'axios';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import * as z from 'zod';
import { feishuWords } from '../../../cards/feishu.ts';
import type { Phrase } from '../../../cards/wording.ts';
import { type BackOff, backOffMs } from '../../back-off.ts';
import type { FeishuConfig } from '../../config.ts';
import type { Log } from '../../log.ts';
import { type Api, data } from './api.ts';

export interface ConnectionEvents {
  /** A connection has opened, if only to replace a silent one. */
  opened(): void;
  /** Events may have been missed for this long. Unset on the first connection. */
  connected(gapMs?: number): void;
  /** Nothing has arrived for a while, which may or may not mean that nothing was sent. */
  silent(): void;
}

const PONG_SECONDS = 15;
const CONNECT_MS = 15_000;
const RETRY: BackOff = { firstMs: 250, longestMs: 15_000 };
/** A connection that lasts this long clears the back-off. */
const STABLE_MS = 5000;
/** Counted in ping intervals (90 s) of silence. Replacing a connection is free; reading history is billed. */
const REPLACE_EVERY = 4;
const REPORT_AT = [1, 8, 40];

const Endpoint = data(z.object({ ClientConfig: z.object({ PingInterval: z.number().positive() }) }));

/** The SDK's own log lines hold whole events and the connection's ticket. */
export function sdkLogger(log: Log): Logger {
  const drop = (): void => {};
  const keep = (...pieces: unknown[]): void => log.debug({ sdk: pieces.flat().join(' ') }, 'feishu sdk');
  return { error: keep, warn: keep, info: drop, debug: drop, trace: drop };
}

/**
 * The long connection. The SDK would wait up to 90 s between attempts and give up on some errors, so each of its
 * clients is used for one connection only. A connection can also answer pings yet deliver nothing, so a silent one
 * is replaced.
 */
export class FeishuConnection {
  problem?: Phrase;
  private live?: WSClient;
  private opening?: WSClient;
  private timer?: NodeJS.Timeout;
  private failures = 0;
  private silences = 0;
  private pingMs = 90_000;
  private openedAt = 0;
  private lostAt?: number;

  constructor(
    private readonly deps: { config: FeishuConfig; api: Api; log: Log },
    private readonly dispatcher: EventDispatcher,
    private readonly events: ConnectionEvents,
  ) {}

  get connected(): boolean {
    return this.live !== undefined;
  }

  heard(): void {
    this.silences = 0;
    if (this.live && !this.opening) this.watch();
  }

  open(): void {
    const { config, log } = this.deps;
    const proxy = getProxyForUrl(config.baseUrl);
    // Deferred, because the SDK sets its own retry timer after calling back.
    const lost = (reason: string): void => queueMicrotask(() => this.lose(client, reason));
    const client: WSClient = new WSClient({
      appId: config.appId,
      appSecret: config.appSecret,
      domain: config.baseUrl,
      logger: sdkLogger(log),
      agent: proxy ? new HttpsProxyAgent(proxy) : undefined,
      httpInstance: { request: (request: AxiosRequestConfig) => this.endpoint(request, lost) } as HttpInstance,
      handshakeTimeoutMs: CONNECT_MS,
      wsConfig: { pingTimeout: PONG_SECONDS },
      onReady: () => this.adopt(client),
      onError: (error) => lost(error.message),
      onReconnecting: () => lost('the connection was closed'),
    });
    this.opening = client;
    this.after(CONNECT_MS, () => lost('no answer'));
    void client.start({ eventDispatcher: this.dispatcher });
  }

  close(): void {
    clearTimeout(this.timer);
    for (const client of [this.live, this.opening]) client?.close({ force: true });
    this.live = this.opening = undefined;
  }

  private async endpoint(request: AxiosRequestConfig, lost: (reason: string) => void): Promise<unknown> {
    try {
      const body = await this.deps.api.request(request);
      this.pingMs = Endpoint.parse(body).ClientConfig.PingInterval * 1000;
      return body;
    } catch (error) {
      lost((error as Error).message);
      throw error;
    }
  }

  private adopt(client: WSClient): void {
    const replaced = this.live;
    replaced?.close({ force: true });
    [this.live, this.opening, this.problem, this.openedAt] = [client, undefined, undefined, Date.now()];
    this.watch();
    this.events.opened();
    if (replaced) {
      if (REPORT_AT.includes(this.silences)) this.events.silent();
    } else {
      this.deps.log.info('connected to Feishu');
      this.events.connected(this.lostAt && Date.now() - this.lostAt);
    }
  }

  private watch(): void {
    this.after(this.pingMs, () => {
      if (++this.silences === 1 || this.silences % REPLACE_EVERY === 0) this.open();
      else this.watch();
    });
  }

  private lose(client: WSClient, reason: string): void {
    if (client !== this.live && client !== this.opening) return;
    if (this.live) {
      this.lostAt = Date.now();
      if (Date.now() - this.openedAt > STABLE_MS) this.failures = 0;
    }
    this.close();
    if (!this.problem || this.failures === 1) this.deps.log.warn({ reason }, 'not connected to Feishu');
    this.problem = feishuWords.phrase((t) => t.disconnected(reason));
    this.after(backOffMs(this.failures++, RETRY), () => this.open());
  }

  private after(ms: number, next: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(next, ms);
  }
}
