import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { connect } from 'node:net';
import { WebSocket } from 'ws';
import { codexWords } from '../../../cards/codex.ts';
import { INITIALIZE, type Notification, type RpcId, type ServerRequest } from './protocol.ts';

export interface Listener {
  notified(notification: Notification): void;
  asked(request: ServerRequest): void;
  closed(): void;
}

export interface Response {
  id: RpcId;
  result?: unknown;
  error?: { message: string };
}

export const refusalIn = ({ error }: Response): Error | undefined =>
  error && codexWords.refusal((t) => t.refused(error.message));

/** Every call is answered at once, except that opening a long conversation reads it all. */
const TIMEOUT_MS = 60_000;

/** JSON-RPC with the app-server, over a WebSocket on its Unix socket. */
export class Rpc {
  listener?: Listener;
  /** Includes the server's version. */
  userAgent = '';
  private readonly waiting = new Map<RpcId, (result: unknown, error?: Error) => void>();
  private calls = 0;

  private constructor(private readonly socket: WebSocket) {
    socket.on('message', (data) => this.receive(JSON.parse(String(data))));
    // 'close' follows every error.
    socket.on('error', () => {});
    socket.on('close', () => {
      for (const settle of this.waiting.values()) settle(undefined, new Error('the connection to Codex has closed'));
      this.listener?.closed();
    });
  }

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
    const rpc = new Rpc(socket);
    await once(socket, 'open');
    const hello = await rpc.call<{ userAgent: string }>('initialize', INITIALIZE).catch((error) => {
      rpc.close();
      throw error;
    });
    rpc.userAgent = hello.userAgent;
    rpc.send({ method: 'initialized' });
    return rpc;
  }

  get open(): boolean {
    return this.socket.readyState === WebSocket.OPEN;
  }

  call<T = unknown>(method: string, params: object): Promise<T> {
    const id = ++this.calls;
    return new Promise((resolve, reject) => {
      const settle = (result: unknown, error?: Error): void => {
        clearTimeout(timer);
        this.waiting.delete(id);
        if (error) reject(error);
        else resolve(result as T);
      };
      const timer = setTimeout(
        () => settle(undefined, new Error(`Codex did not answer ${method}`)),
        this.open ? TIMEOUT_MS : 0,
      );
      this.waiting.set(id, settle);
      this.send({ id, method, params });
    });
  }

  reply(id: RpcId, result: object): void {
    this.send({ id, result });
  }

  /** The listener hears nothing more. */
  close(): void {
    this.listener = undefined;
    this.socket.terminate();
  }

  private send(message: object): void {
    this.socket.send(JSON.stringify(message));
  }

  private receive(message: Response | Notification | ServerRequest): void {
    if (!('method' in message)) this.waiting.get(message.id)?.(message.result, refusalIn(message));
    else if ('id' in message) this.listener?.asked(message);
    else this.listener?.notified(message);
  }
}
