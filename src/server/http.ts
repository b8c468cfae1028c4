import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { extname } from 'node:path';
import type { Duplex } from 'node:stream';
import Router from '@koa/router';
import Koa, { type Middleware } from 'koa';
import type { WebSocket, WebSocketServer } from 'ws';
import { Refusal } from '../../cards/wording.ts';
import { SUBPROTOCOL } from '../channels/web/protocol.ts';
import { LOCAL_CHAT } from '../chat/channel.ts';
import type { Channels } from '../chat/channels.ts';
import type { Inbox } from '../chat/inbox.ts';
import type { Registry } from '../chat/registry.ts';
import { type Config, ConfigError } from '../config.ts';
import { errorCode } from '../errors.ts';
import { type Log, tryOrLog } from '../log.ts';
import type { Secrets } from '../secrets/index.ts';
import type { Store } from '../store/store.ts';
import type { Viewer } from '../tmux/pty.ts';
import { type ApiDependencies, apiRouter } from './api.ts';
import { Feed } from './feed.ts';
import { Guard, SECURITY_HEADERS } from './guard.ts';
import { type OverviewDependencies, overview } from './overview.ts';

interface Dependencies extends ApiDependencies, OverviewDependencies {
  config: Config;
  store: Store;
  log: Log;
  secrets: Secrets;
  channels: Channels;
  inbox: Inbox;
  router: Registry;
  /** Serves `POST /feishu/events`. It gets the body unread, and must check the sender itself. */
  webhook?: Middleware;
}

/** The one TCP port: health, the local chat, the browser terminal and Feishu's webhook. */
export class HttpServer {
  private readonly guard: Guard;
  private readonly feed: Feed;
  private readonly server: Server;
  private sockets?: WebSocketServer;

  constructor(private readonly deps: Dependencies) {
    const { config, store, log, web, chats, router, secrets, sessions, runs, branches } = deps;
    this.guard = new Guard(store, config);
    secrets.register(this.guard.token);
    this.feed = new Feed(web, (browserLang) => {
      const lang = chats.get(LOCAL_CHAT).langIn(browserLang);
      const commands = router.commands.flatMap(({ name, summary }) =>
        summary ? { name, summary: summary(lang) } : [],
      );
      return { lang, commands, overview: secrets.hide(overview(deps)) };
    });
    const changed = (): void => this.feed.changed();
    sessions.events.on('changed', changed);
    runs.events.on('changed', changed);
    branches.events.on('changed', changed);
    branches.events.on('removed', changed);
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
    const { host, port } = this.deps.config;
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

  /** A short-lived link to one session's terminal. */
  async terminalLink(session: string, viewer: Viewer): Promise<string> {
    return `${this.deps.config.publicUrl ?? this.localUrl()}/${await this.deps.terminals.invite(session, viewer)}`;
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
    const { log, chats, channels, inbox, outbox, webhook } = this.deps;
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
        ctx.throw(409, error.say(chats.get(LOCAL_CHAT).lang));
      });
    });
    const withoutToken = new Router()
      .get('/healthz', (ctx) => {
        const health = channels.health();
        const ok = Object.values(health).every((channel) => channel.connected);
        ctx.status = ok ? 200 : 503;
        // The backlog counts messages that are stored but not yet handled, and not yet sent.
        ctx.body = { ok, channels: health, backlog: { inbox: inbox.backlog, outbox: outbox.backlog } };
      })
      .get(/^\/(terminal|[a-z]+\.(?:js|css|svg))?$/, async (ctx) => {
        const name = ctx.path.slice(1) || 'chat';
        const file = extname(name) ? name : `${name}.html`;
        // The build puts the page beside the bundle.
        const content = await readFile(new URL(`web/${file}`, import.meta.url)).catch(() => ctx.throw(404));
        ctx.type = extname(file);
        ctx.body = content;
      });
    app.use(withoutToken.routes()).use(apiRouter(this.deps, this.guard).routes());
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
      if (terminal) this.deps.terminals.attach(page, token);
      else this.joinChat(page, new URLSearchParams(query).get('lang'));
    });
  }

  private joinChat(page: WebSocket, wanted: string | null): void {
    const browserLang = (['zh', 'en'] as const).find((lang) => lang === wanted);
    this.feed.join(page, browserLang);
    const { chats, log } = this.deps;
    if (!browserLang) return;
    tryOrLog(log, "could not store the browser's language", () => chats.get(LOCAL_CHAT).followBrowser(browserLang));
  }
}
