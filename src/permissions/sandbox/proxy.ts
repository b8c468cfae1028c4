import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from 'node:http';
import { request as secureRequest } from 'node:https';
import { type AddressInfo, connect, type LookupFunction, type Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { prompt } from '../../assets.ts';
import type { Env } from '../../env.ts';
import { bareHost, isLocal } from './addresses.ts';
import { addressOf } from './registries.ts';

export interface ProxySources {
  /** `Boundary.registries`. These are open without asking, even at a local address. */
  registries(): string[];
  /** Whether any other host may be reached. The connection is held until this resolves. */
  allows(host: string): Promise<boolean>;
  /** Where the user's own proxy settings are, for a machine that has no other way out. */
  env?: Env;
  /** Hosts that exist only here, and how each answers. */
  services?: Record<string, (call: IncomingMessage, response: ServerResponse) => Promise<void>>;
}

class Forbidden extends Error {}

/** A sandbox's only way to the network: an HTTP proxy on the loopback address. */
export class SandboxProxy {
  private readonly server: Server;
  private readonly sockets = new Set<Duplex>();

  constructor(private readonly sources: ProxySources) {
    // A request may wait for a person, so it has no time limit.
    this.server = createServer({ requestTimeout: 0 }, (call, response) => {
      this.forward(call, response).catch((error: Error) => {
        if (response.headersSent) response.destroy();
        else response.writeHead(statusOf(error)).end(`${error.message}\n`);
      });
    });
    this.server.on('connection', (socket) => {
      this.sockets.add(socket);
      socket.on('close', () => this.sockets.delete(socket)).on('error', () => socket.destroy());
    });
    this.server.on('connect', (call, client, head) => {
      this.tunnel(call, client, head).catch((error: Error) => {
        // Tools show the status line of a refused tunnel, and not its body.
        client.end(`HTTP/1.1 ${statusOf(error)} ${error.message.replace(/\s+/g, ' ')}\r\n\r\n`);
      });
    });
  }

  /** Resolves to the port, and rejects if the one asked for is taken. */
  async listen(port = 0): Promise<number> {
    await once(this.server.listen(port, '127.0.0.1'), 'listening');
    return (this.server.address() as AddressInfo).port;
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private async forward(call: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(call.url ?? '');
    const service = new Map(Object.entries(this.sources.services ?? {})).get(url.hostname);
    if (service) return service(call, response);
    const upstream = this.upstreamFor(url);
    const lookup = await this.admit(url, upstream);
    const { 'proxy-connection': _, 'proxy-authorization': __, ...passedOn } = call.headers;
    const headers = { ...passedOn, host: url.host };
    const options = { method: call.method, agent: false };
    const outgoing = upstream
      ? send(upstream)(upstream.origin, { ...options, path: url.href, headers: { ...headers, ...loginTo(upstream) } })
      : send(url)(url, { ...options, headers, lookup });
    response.once('close', () => outgoing.destroy());
    const [answer] = (await once(call.pipe(outgoing).on('error', ignore), 'response')) as [IncomingMessage];
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), ignore);
  }

  private async tunnel(call: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const url = new URL(`https://${call.url}`);
    const upstream = this.upstreamFor(url);
    const lookup = await this.admit(url, upstream);
    const remote = upstream ? await tunnelThrough(upstream, addressOf(url)) : await connectTo(url, lookup);
    client.write('HTTP/1.1 200 Connection established\r\n\r\n');
    remote.write(head);
    pipeline(client, remote, client, () => remote.destroy());
  }

  /** Throws unless the host may be reached. Gives a look-up that can only find the addresses that were checked. */
  private async admit(url: URL, upstream: URL | undefined): Promise<LookupFunction | undefined> {
    const host = url.hostname;
    if (this.sources.registries().includes(addressOf(url))) return undefined;
    if (isLocal(host)) throw new Forbidden(prompt('sandbox-local-address', { host }));
    // Before the name is looked up, since a look-up already carries the name out.
    if (!(await this.sources.allows(host))) throw new Forbidden(prompt('sandbox-host-refused', { host }));
    if (upstream) return undefined;
    const found = await lookup(bareHost(host), { all: true });
    const [first] = found;
    if (!first || found.some(({ address }) => isLocal(address)))
      throw new Forbidden(prompt('sandbox-local-address', { host }));
    return (_, { all }, done) => (all ? done(null, found) : done(null, first.address, first.family));
  }

  private upstreamFor({ protocol, hostname, host }: URL): URL | undefined {
    const { env = {} } = this.sources;
    const setting = (name: string): string => env[name] ?? env[name.toUpperCase()] ?? '';
    const direct = setting('no_proxy')
      .toLowerCase()
      .split(/[\s,]+/);
    const isDirect = (entry: string): boolean =>
      entry === '*' || entry === host || `.${hostname}`.endsWith(`.${entry.replace(/^\*?\./, '')}`);
    const proxy = setting(`${protocol.slice(0, -1)}_proxy`) || setting('all_proxy');
    const address = proxy.includes('://') ? proxy : `http://${proxy}`;
    const usable = /^https?:/.test(address) && URL.canParse(address);
    return usable && !isLocal(hostname) && !direct.filter(Boolean).some(isDirect) ? new URL(address) : undefined;
  }
}

const ignore = (): void => {};
const statusOf = (error: Error): number => (error instanceof Forbidden ? 403 : 502);
const send = ({ protocol }: URL): typeof request => (protocol === 'https:' ? secureRequest : request);

function loginTo({ username, password }: URL): Record<string, string> {
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  return username ? { 'proxy-authorization': `Basic ${login}` } : {};
}

async function connectTo(url: URL, lookup: LookupFunction | undefined): Promise<Socket> {
  const socket = connect({ host: bareHost(url.hostname), port: Number(url.port || 443), lookup });
  await once(socket, 'connect');
  return socket;
}

async function tunnelThrough(proxy: URL, address: string): Promise<Socket> {
  const headers = { host: address, ...loginTo(proxy) };
  const call = send(proxy)(proxy.origin, { method: 'CONNECT', path: address, headers, agent: false }).end();
  const [{ statusCode }, socket, head] = (await once(call, 'connect')) as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`${proxy.host} answered ${statusCode}`);
  }
  socket.unshift(head);
  return socket;
}
