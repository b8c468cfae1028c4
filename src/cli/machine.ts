import { once } from 'node:events';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { hostname, networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { type MachineView, machineState } from '../../cards/machines/cards.ts';
import { linkWords } from '../../cards/machines/link.ts';
import { VERSION } from '../channels/nats/protocol.ts';
import { isLoopback, MACHINE_NAME, NAME_RULE } from '../channels/nats/settings.ts';
import { type Config, loadConfig } from '../config.ts';
import { Broker, type BrokerAddress, findServer } from '../hub/broker.ts';
import { toCode } from '../hub/invitation.ts';
import { Presence } from '../hub/presence.ts';
import { Store } from '../store/store.ts';
import { callBot } from './control.ts';
import { CliError, EXIT } from './exit.ts';
import { saveSettings } from './saved-settings.ts';
import { printTable } from './table.ts';

/** Next to the local chat's port. It avoids 4222, where Debian's package starts a server of its own. */
const DEFAULT_PORT = 7718;

function onHub(): { config: Config; store: Store; broker: Broker } {
  const config = loadConfig();
  if (!config.feishu) {
    throw new CliError(
      'run this on the hub: the machine with the Feishu app. `larkmux setup` connects one.',
      EXIT.usage,
    );
  }
  const store = new Store(config.stateDir);
  return { config, store, broker: new Broker(store, config.childEnv) };
}

/** Has a running hub catch up with the broker's accounts. Undefined if none is running. */
const askHub = (): Promise<MachineView[] | undefined> => callBot<MachineView[]>('machines').catch(() => undefined);

export async function add(typed: string, options: { address?: string; replace?: boolean }): Promise<void> {
  const { config, store, broker } = onHub();
  const { nats } = config;
  const name = typed.toLowerCase();
  if (!MACHINE_NAME.test(name)) throw new CliError(`"${typed}" cannot be a name; expected ${NAME_RULE}.`, EXIT.usage);
  if (name === config.machine) throw new CliError(`${name} is the hub's own name. Choose another.`, EXIT.usage);
  if (Object.hasOwn(broker.machines, name) && !options.replace) {
    throw new CliError(`${name} has been added already. To give it new credentials, add --replace.`, EXIT.usage);
  }
  if (nats && (nats.user || !isLoopback(nats.host))) {
    const advice = `Give ${name} a user there, or unset it to let the hub run its own.`;
    throw new CliError(`LARKMUX_NATS_URL names a broker that the hub does not run. ${advice}`, EXIT.usage);
  }
  if (!findServer(config.childEnv)) throw new CliError(linkWords.en.noServer);

  const usualPort = nats?.port ?? DEFAULT_PORT;
  const address = options.address
    ? readAddress(options.address, usualPort)
    : (Object.values(broker.machines).at(-1)?.address ?? { host: ownAddress(), port: usualPort });
  const port = nats?.port ?? address.port;
  if (!(await broker.pid())) await requireFree(port);
  const password = await broker.admit(name, address, port);
  store.folder(`machines/${name}`);
  if (!nats) saveSettings(config, { LARKMUX_NATS_URL: `tls://127.0.0.1:${port}` });

  const where = `${address.host}:${address.port}`;
  const code = toCode({ url: `tls://${name}:${password}@${where}`, certificate: broker.certificate });
  const lines = [
    `Added ${name}.${(await askHub()) ? '' : ' Start larkmux here, or restart it, to make it the hub.'}`,
    `${name} will connect to ${where}, so let that port through any firewall.`,
    'For another address, repeat this with --replace --address <host[:port]>.',
    '',
    `Run this on ${name}. It holds a password, so do not post it in a group:`,
    '',
    `larkmux machine join ${code}`,
  ];
  console.log(lines.join('\n'));
}

export async function remove(typed: string): Promise<void> {
  const { config, broker } = onHub();
  const name = typed.toLowerCase();
  const folder = join(config.stateDir, 'machines', name);
  if (!MACHINE_NAME.test(name) || !existsSync(folder)) {
    throw new CliError(`there is no machine called ${typed}. \`larkmux machine list\` shows them.`, EXIT.usage);
  }
  const hasAccount = Object.hasOwn(broker.machines, name);
  if (hasAccount) await broker.revoke(name, config.nats?.port ?? DEFAULT_PORT);
  rmSync(folder, { recursive: true, force: true });
  await askHub();
  console.log(
    hasAccount
      ? `Removed ${name}. Its credentials no longer work, and its chats are asked to choose another machine.`
      : `Forgot ${name}. The hub does not run this broker, so take away its access there, or it will join again.`,
  );
}

export async function list({ json }: { json?: boolean }): Promise<void> {
  const { config, store } = onHub();
  const hub = { name: config.machine, version: VERSION };
  const stored = readdirSync(store.folder('machines')).map(
    (name) => new Presence(name, new Store(store.folder(`machines/${name}`)), hub).view,
  );
  const views = (await askHub()) ?? stored;
  if (json) return console.log(JSON.stringify(views, null, 2));
  if (stored.length === 0) return console.log('There is only this machine. Add one with `larkmux machine add <name>`.');
  const rows = views.map((view) => [
    view.isHub ? `${view.name} (hub)` : view.name,
    machineState('en', view),
    view.facts?.projects.join(', ') ?? '',
  ]);
  printTable([['NAME', 'STATE', 'PROJECTS'], ...rows]);
  for (const { problem } of stored) if (problem) console.log(problem('en'));
}

function readAddress(typed: string, usualPort: number): BrokerAddress {
  const url = URL.parse(`tls://${typed.trim().replace(/^\w+:\/\//, '')}`);
  if (!url?.hostname || url.port === '0' || ['0.0.0.0', '[::]'].includes(url.hostname)) {
    const expected = "this machine's name or address as the other sees it, such as 10.0.0.5 or server.example.com:7718";
    throw new CliError(`--address is "${typed}"; expected ${expected}.`, EXIT.usage);
  }
  return { host: url.hostname, port: Number(url.port || usualPort) };
}

function ownAddress(): string {
  const addresses = Object.values(networkInterfaces()).flatMap((all) => all ?? []);
  return addresses.find(({ family, internal }) => family === 'IPv4' && !internal)?.address ?? hostname();
}

async function requireFree(port: number): Promise<void> {
  const probe = createServer().listen(port, '127.0.0.1');
  await once(probe, 'listening').catch((error: Error) => {
    const advice = 'Stop what uses it, or choose another with --address <host>:<port> and LARKMUX_NATS_URL unset.';
    throw new CliError(`the broker cannot have port ${port} (${error.message}). ${advice}`);
  });
  await once(probe.close(), 'close');
}
