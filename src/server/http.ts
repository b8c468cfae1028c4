import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { extname } from 'node:path';
import type { Duplex } from 'node:stream';
import Router from '@koa/router';
import Koa, { type Middleware } from 'koa';
import type { WebSocket, WebSocketServer } from 'ws';
import { type Lang, Refusal } from '../../cards/wording.ts';
import type { WebChannel } from '../channels/web/channel.ts';
import { type Overview, type PageState, SUBPROTOCOL } from '../channels/web/protocol.ts';
import { type ChannelHealth, LOCAL_PERSON } from '../chat/channel.ts';
import type { Chat } from '../chat/chats.ts';
import { type Config, ConfigError } from '../config.ts';
import { errorCode } from '../errors.ts';
import type { Log } from '../log.ts';
import type { Secrets } from '../secrets/index.ts';
import type { Store } from '../store/store.ts';
import type { Viewer } from '../tmux/pty.ts';
import type { AnyCard } from './any-card.ts';
import { apiRouter } from './api.ts';
import { Feed } from './feed.ts';
import { Guard, SECURITY_HEADERS } from './guard.ts';
import type { Terminals } from './terminals.ts';

interface Health {
  channels: Record<string, ChannelHealth>;
  /** Messages stored but not yet handled, and not yet sent. */
  backlog: { inbox: number; outbox: number };
}

export interface HttpOptions {
  config: Config;
  store: Store;
  log: Log;
  web: WebChannel;
  secrets: Pick<Secrets, 'register' | 'hide'>;
  health(): Health;
  overview(): Overview;
  terminals: Terminals;
  anyCard: AnyCard;
  localChat(): Pick<Chat, 'lang' | 'langIn' | 'followBrowser'>;
  /** What the page offers while a command is being typed. */
  commands(lang: Lang): PageState['commands'];
  /** Serves `POST /feishu/events`. It gets the body unread, and must check the sender itself. */
  webhook?: Middleware;
}

/** The one TCP port: health, the local chat, the browser terminal and Feishu's webhook. */
export class HttpServer {
  private readonly guard: Guard;
  private readonly feed: Feed;
  private readonly server: Server;
  private sockets?: WebSocketServer;

  constructor(private readonly options: HttpOptions) {
    const { config, store, log, web, localChat, commands, overview, secrets } = options;
    this.guard = new Guard(store, config);
    secrets.register(this.guard.token);
    this.feed = new Feed(web, (browserLang) => {
      const lang = localChat().langIn(browserLang);
      return { lang, commands: commands(lang), overview: secrets.hide(overview()) };
    });
    this.server = createServer(this.app().callback()).on('upgrade', (request, socket, head) => {
      socket.on('error', () => socket.destroy());
      this.upgrade(request, socket, head).catch((err) => {
        log.warn({ err }, 'WebSocket not opened');
        socket.destroy();
      });
    });
  }

  /** Resolves to the local chat's address, token included. */
  async start(): Promise<string> {
    const { host, port } = this.options.config;
    try {
      await once(this.server.listen(port, host), 'listening');
    } catch (error) {
      throw new ConfigError(
        errorCode(error) === 'EADDRINUSE'
          ? `Port ${port} on ${host} is taken. Stop the program that uses it, or set LARKMUX_PORT to another port.`
          : `Cannot listen on ${host}, port ${port} (${errorCode(error)}). Check LARKMUX_HOST and LARKMUX_PORT.`,
      );
    }
    // A fragment is never sent, so no proxy logs the token.
    return `${this.localUrl()}/#token=${this.guard.token}`;
  }

  /** Call when the overview may have changed. It costs nothing while no page is open. */
  changed(): void {
    this.feed.changed();
  }

  /** A short-lived link to one session's terminal. */
  async terminalLink(session: string, viewer: Viewer): Promise<string> {
    return `${this.options.config.publicUrl ?? this.localUrl()}/${await this.options.terminals.invite(session, viewer)}`;
  }

  close(): void {
    for (const socket of this.sockets?.clients ?? []) socket.terminate();
    this.server.close();
    this.server.closeAllConnections();
  }

  private localUrl(): string {
    const { address, port } = this.server.address() as AddressInfo;
    const host = ['0.0.0.0', '::'].includes(address) ? '127.0.0.1' : address;
    return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  }

  private app(): Koa {
    const { web, log, localChat, health, webhook, terminals, anyCard } = this.options;
    const app = new Koa().on('error', (err: Error & { expose?: boolean }) => {
      if (!err.expose) log.warn({ err }, 'HTTP request failed');
    });
    // Feishu arrives through whatever tunnel or proxy there is, under any host name.
    if (webhook) app.use(new Router().post('/feishu/events', webhook).routes());
    app.use(async (ctx, next) => {
      ctx.set(SECURITY_HEADERS);
      const reason = this.guard.reasonToRefuse(ctx.req);
      if (reason) ctx.throw(403, reason);
      await next().catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        ctx.throw(409, error.say(localChat().lang));
      });
    });
    const withoutToken = new Router()
      .get('/healthz', (ctx) => {
        const report = health();
        const ok = Object.values(report.channels).every((channel) => channel.connected);
        ctx.status = ok ? 200 : 503;
        ctx.body = { ok, ...report };
      })
      .get(/^\/(terminal|[a-z]+\.(?:js|css|svg))?$/, async (ctx) => {
        const name = ctx.path.slice(1) || 'chat';
        const file = extname(name) ? name : `${name}.html`;
        // The build puts the page beside the bundle.
        const content = await readFile(new URL(`web/${file}`, import.meta.url)).catch(() => ctx.throw(404));
        ctx.type = extname(file);
        ctx.body = content;
      });
    const owner = (): Viewer => ({ person: LOCAL_PERSON.id, lang: localChat().lang, role: () => 'owner' });
    const api = apiRouter({
      web,
      guard: this.guard,
      anyCard,
      lang: () => localChat().lang,
      terminalPath: (session) => terminals.invite(session, owner()),
    });
    app.use(withoutToken.routes()).use(api.routes());
    return app;
  }

  private async upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const refuse = (status: number): void => void socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n\r\n`);
    const token = request.headers['sec-websocket-protocol']?.split(',')[1]?.trim() ?? '';
    const [path, query] = (request.url ?? '').split('?');
    const terminal = path === '/api/terminal';
    if (this.guard.reasonToRefuse(request)) return refuse(403);
    if (!terminal && path !== '/api/updates') return refuse(404);
    if (!terminal && !this.guard.accepts(token)) return refuse(401);
    const { WebSocketServer } = await import('ws');
    this.sockets ??= new WebSocketServer({ noServer: true, maxPayload: 2 ** 20, handleProtocols: () => SUBPROTOCOL });
    this.sockets.handleUpgrade(request, socket, head, (page) => {
      page.on('error', () => page.terminate());
      // Notices a phone that dropped off without closing the connection.
      request.socket.setKeepAlive(true, 30_000);
      if (terminal) this.options.terminals.attach(page, token);
      else this.joinChat(page, new URLSearchParams(query).get('lang'));
    });
  }

  private joinChat(page: WebSocket, wanted: string | null): void {
    const browserLang = (['zh', 'en'] as const).find((lang) => lang === wanted);
    this.feed.join(page, browserLang);
    try {
      if (browserLang) this.options.localChat().followBrowser(browserLang);
    } catch (err) {
      this.options.log.warn({ err }, "could not store the browser's language");
    }
  }
}
