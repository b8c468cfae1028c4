import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { JSONRPCClient, type JSONRPCResponse } from 'json-rpc-2.0';
import { WebSocket } from 'ws';
import { codexWords } from '../../../cards/codex.ts';
import { Refusal } from '../../../cards/wording.ts';
import type { Env } from '../../env.ts';
import { orUndefined } from '../../errors.ts';
import {
  type CodexConfig,
  INITIALIZE,
  type Notification,
  type RpcId,
  type ServerRequest,
  type Thread,
} from './protocol.ts';

interface Listener {
  notified(notification: Notification): void;
  asked(request: ServerRequest): void;
  closed(): void;
}

interface Transport {
  send(text: string): void;
  close(): void;
}

/** Every call is answered at once, except that opening a long conversation reads it all. */
const TIMEOUT_MS = 60_000;
/** The code that the library gives to a call that got no answer. */
const UNANSWERED = 0;

/** JSON-RPC with an app-server. */
export class Rpc {
  listener?: Listener;
  open = true;
  /** Includes the server's version. */
  userAgent = '';
  private readonly client = new JSONRPCClient((message) => this.send(message));

  private constructor(private readonly transport: Transport) {}

  /** Joins a running server, over a WebSocket on its Unix socket. */
  static async connect(path: string): Promise<Rpc> {
    // Codex makes `path` a link to a socket whose own path is short enough to connect to.
    const target = realpathSync(path);
    const socket = new WebSocket('ws://localhost/', {
      createConnection: () => connect(target),
      handshakeTimeout: 10_000,
      perMessageDeflate: false,
      // The code that awaits a response runs before the message after it is delivered.
      allowSynchronousEvents: false,
    });
    const rpc = new Rpc({ send: (text) => socket.send(text), close: () => socket.terminate() });
    socket.on('message', (data) => rpc.receive(String(data)));
    // 'close' follows every error.
    socket.on('error', () => {});
    socket.on('close', () => rpc.closed());
    await once(socket, 'open');
    return rpc.initialize();
  }

  /** Starts a server that lives only for `use`. */
  static async withTemporaryServer<T>(codex: string, env: Env, use: (rpc: Rpc) => Promise<T>): Promise<T> {
    const options = { env, extendEnv: false, timeout: TIMEOUT_MS, reject: false, stderr: 'ignore' } as const;
    const server = execa(codex, ['app-server'], options);
    // The server exits at the end of its input.
    const rpc = new Rpc({ send: (text) => server.stdin.write(`${text}\n`), close: () => server.stdin.end() });
    createInterface(server.stdout).on('line', (line) => rpc.receive(line));
    const exited = server.then(() => rpc.closed());
    try {
      return await use(await rpc.initialize());
    } finally {
      rpc.close();
      await exited;
    }
  }

  async call<T = unknown>(method: string, params: object): Promise<T> {
    try {
      return await this.client.timeout(TIMEOUT_MS).request(method, params);
    } catch (error) {
      const { code, message } = error as { code: number; message: string };
      if (code === UNANSWERED) throw new Error(`Codex did not answer ${method}: ${message}`);
      throw codexWords.refusal((t) => t.refused(message));
    }
  }

  /** Undefined if Codex refuses, as it does for a thread that it has dropped. */
  tryCall<T>(method: string, params: object): Promise<T | undefined> {
    return this.call<T>(method, params).catch((error) =>
      error instanceof Refusal ? undefined : Promise.reject(error),
    );
  }

  /** Undefined for a thread that has gone since it was announced. */
  async readThread(threadId: string): Promise<Thread | undefined> {
    return (await this.tryCall<{ thread: Thread }>('thread/read', { threadId }))?.thread;
  }

  /** The settings that hold in a folder, from all of Codex's sources. */
  async readConfig(cwd?: string): Promise<CodexConfig> {
    return (await this.call<{ config: CodexConfig }>('config/read', { cwd })).config;
  }

  /** They hold from the thread's next turn on. */
  async updateSettings(threadId: string | undefined, settings: object): Promise<void> {
    await this.call('thread/settings/update', { threadId, ...settings });
  }

  reply(id: RpcId, result: object): void {
    if (this.open) this.send({ id, result });
  }

  /** The listener hears nothing more. */
  close(): void {
    this.listener = undefined;
    this.transport.close();
    this.closed();
  }

  private async initialize(): Promise<Rpc> {
    const hello = await this.call<{ userAgent: string }>('initialize', INITIALIZE).catch((error) => {
      this.close();
      throw error;
    });
    this.userAgent = hello.userAgent;
    this.send({ method: 'initialized' });
    return this;
  }

  private send(message: object): void {
    if (!this.open) throw new Error('the connection has closed');
    this.transport.send(JSON.stringify(message));
  }

  private receive(text: string): void {
    const message = orUndefined((): JSONRPCResponse | Notification | ServerRequest => JSON.parse(text));
    // A wrapper script may print lines of its own.
    if (!message || typeof message !== 'object') return;
    if (!('method' in message)) this.client.receive(message);
    else if ('id' in message) this.listener?.asked(message);
    else this.listener?.notified(message);
  }

  private closed(): void {
    this.open = false;
    this.client.rejectAllPendingRequests('the connection has closed');
    this.listener?.closed();
  }
}
