import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, renameSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import Koa from 'koa';
import * as z from 'zod';
import { Refusal } from '../../cards/wording.ts';
import { ConfigError } from '../config.ts';
import type { Log } from '../log.ts';
import type { Routes } from '../route.ts';

/** The shorter of the Linux and macOS limits on a socket's path. */
const SOCKET_PATH_BYTES = 103;

/** Starts the name of a socket that is not yet in place. With its eight digits, it is no longer than the final name. */
const CANDIDATE = 'new-';
const BACK_OFF_MS = 50;

/** The private socket for hooks and the CLI. It is also the home's lock, which is free if nothing answers on it. */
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
    while (!(await this.tryToLock())) {
      if (await answers(this.path)) {
        throw new ConfigError(`it is already running on this home (${this.path}). Stop it, or set LARKMUX_HOME.`);
      }
      await sleep(Math.random() * BACK_OFF_MS);
    }
  }

  /**
   * Two starts could both find the socket dead, and each replace the other's. So each first listens under a name of
   * its own, and moves into place only if it then hears nobody else.
   */
  private async tryToLock(): Promise<boolean> {
    const folder = dirname(this.path);
    const own = `${CANDIDATE}${randomBytes(4).toString('hex')}`;
    await once(this.server.listen(join(folder, own)), 'listening');
    const rivals = readdirSync(folder).filter((name) => name.startsWith(CANDIDATE) && name !== own);
    // Check the final path last, since a rival may be renaming its socket to it at this moment.
    for (const path of [...rivals.map((name) => join(folder, name)), this.path]) {
      if (await answers(path)) {
        this.server.close();
        return false;
      }
    }
    renameSync(join(folder, own), this.path);
    return true;
  }

  serve(routes: Routes): void {
    this.mount(routes);
  }

  close(): void {
    if (this.server.listening) rmSync(this.path, { force: true });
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
