import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import Koa from 'koa';
import * as z from 'zod';
import { Refusal } from '../../cards/wording.ts';
import { ConfigError } from '../config.ts';
import type { Log } from '../log.ts';
import type { Routes } from '../route.ts';

/** The shorter of the Linux and macOS limits on a socket's path. */
const SOCKET_PATH_BYTES = 103;

/** The private socket for hooks and the CLI. It is also the home's lock: one that a crash left answers nobody. */
export class ControlSocket {
  private readonly server: Server;
  private mount: (routes: Routes) => void = () => {};

  constructor(
    private readonly path: string,
    log: Log,
  ) {
    const mounted = new Promise<Routes>((resolve) => {
      this.mount = resolve;
    });
    const app = new Koa().use(async (ctx) => {
      const hangUp = new AbortController();
      ctx.res.once('close', () => ctx.res.writableFinished || hangUp.abort());
      const route = (await mounted)[ctx.path.slice(1)];
      if (!route) return;
      try {
        const query = Object.fromEntries(new URLSearchParams(ctx.querystring));
        ctx.body = (await route({ body: await json(ctx.req), query, signal: hangUp.signal })) ?? {};
      } catch (error) {
        if (!(error instanceof z.ZodError || error instanceof Refusal)) throw error;
        ctx.status = 400;
        ctx.body = { error: error instanceof Refusal ? error.message : z.prettifyError(error) };
      }
    });
    app.on('error', (err: unknown) => log.warn({ err }, 'control call failed'));
    this.server = createServer(app.callback());
  }

  /** Takes the lock. Calls wait until `serve`. */
  async claim(): Promise<void> {
    if (Buffer.byteLength(this.path) > SOCKET_PATH_BYTES) {
      throw new ConfigError(`LARKMUX_HOME is too long to hold the socket ${this.path}. Choose a shorter path.`);
    }
    if (await answers(this.path)) {
      throw new ConfigError(`larkmux is already running on this home (${this.path}). Stop it, or set LARKMUX_HOME.`);
    }
    rmSync(this.path, { force: true });
    await once(this.server.listen(this.path), 'listening');
  }

  serve(routes: Routes): void {
    this.mount(routes);
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }
}

export async function answers(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, 'connect')
    .then(() => true)
    .catch(() => false)
    .finally(() => socket.destroy());
}
