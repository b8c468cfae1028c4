import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { findServer } from '../../src/hub/broker.ts';
import { createBot } from './bot.ts';
import { freePort } from './ports.ts';
import { signal } from './processes.ts';
import { startRelay } from './relay.ts';
import { createSandbox } from './sandbox.ts';
import { until } from './until.ts';

/** An empty nats-server on loopback with no accounts, as someone might run by hand. */
export async function startOpenBroker(more = []) {
  const folder = mkdtempSync(join(tmpdir(), 'larkmux-nats-'));
  const port = await freePort();
  const args = ['-js', '-a', '127.0.0.1', '-p', String(port), '-sd', folder, ...more];
  const child = spawn(findServer({ PATH: process.env.PATH }), args, { env: {}, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'close');
  const abandon = () => child.kill('SIGKILL');
  process.once('exit', abandon);
  for await (const line of createInterface(child.stderr)) if (line.includes('Server is ready')) break;
  child.stderr.resume();
  return {
    port,
    url: `nats://127.0.0.1:${port}`,
    async close() {
      process.off('exit', abandon);
      abandon();
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}

/** A larkmux without agents or projects, as the link between machines sees it. */
export function idleMachine(owner = 'alice') {
  const people = () => ({ owners: [{ id: `feishu:ou_${owner}` }], members: [] });
  const redrawn = [];
  return {
    people,
    facts: () => ({ ...people(), projects: [], turns: 0, load: 0 }),
    isBusy: () => false,
    redraw: (message) => redrawn.push(message),
    redrawn,
  };
}

/** What `/healthz` says. */
export const healthOf = async (bot) => (await fetch(`${bot.url}/healthz`)).json();

/**
 * Makes a bot that has not been started the hub of these machines, as a person would: `machine add` there, `machine
 * join` here. Then starts them all. Each machine is a bot (`kill`, `start`, `cli`, `project`) with its own `sandbox`,
 * and a `relay` as its network. `settings` are by machine; alice owns each unless they say otherwise.
 */
export async function startMachines(hub, names = ['laptop', 'gpu'], { settings = {}, direct = false } = {}) {
  const port = await freePort();
  hub.env.LARKMUX_NATS_URL = `tls://127.0.0.1:${port}`;
  const byName = {};

  const fleet = {
    port,
    /** The machines by name. */
    byName,

    /** Adds a machine, also while the hub runs, and leaves it to be started. */
    async add(name) {
      const [sandbox, relay] = await Promise.all([createSandbox(), startRelay(port)]);
      const machine = createBot({ program: hub.program, sandbox, settings: settings[name] });
      byName[name] = Object.assign(machine, { name, sandbox, relay });
      const added = await hub.cli(['machine', 'add', name, '--address', `127.0.0.1:${direct ? port : relay.port}`]);
      machine.code = /^larkmux machine join (\S+)$/m.exec(added.stdout)?.[1];
      const joined = await machine.cli(['machine', 'join', '--no-start', machine.code ?? '']);
      if (joined.exitCode !== 0) throw new Error(`${name} did not join:\n${added.all}\n${joined.all}`);
      return machine;
    },

    /** Resolves once these machines, or all that run, can reach Feishu through the hub. */
    async connected(machines = Object.values(byName).filter(({ running }) => running)) {
      for (const machine of machines)
        await until(async () => (await healthOf(machine)).ok, `${machine.name} to connect`);
    },

    brokerPid: () => Number(readFileSync(join(hub.env.LARKMUX_HOME, '.larkmux/broker/nats.pid'), 'utf8')),
    /** As a crash would. A running hub starts it again. */
    killBroker: () => signal(fleet.brokerPid()),

    /** The end of each machine's log, for a failure report. */
    report: () =>
      Object.values(byName)
        .map(
          ({ name, log }) =>
            `════ ${name} log\n${log
              .slice(-15)
              .map((line) => line.slice(0, 600))
              .join('\n')}`,
        )
        .join('\n'),

    async close() {
      await hub.stop();
      for (const machine of Object.values(byName)) {
        await machine.kill();
        machine.relay.close();
        await machine.sandbox.close();
      }
    },
  };

  for (const name of names) await fleet.add(name);
  await hub.start();
  await Promise.all(Object.values(byName).map((machine) => machine.start()));
  await fleet.connected();
  return fleet;
}
