import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { FeishuChannel } from '../../src/channels/feishu/index.ts';
import { NatsChannel } from '../../src/channels/nats/index.ts';
import { Access } from '../../src/chat/access.ts';
import { Channels } from '../../src/chat/channels.ts';
import { Chats } from '../../src/chat/chats.ts';
import { Inbox } from '../../src/chat/inbox.ts';
import { Outbox } from '../../src/chat/outbox.ts';
import { Reception } from '../../src/chat/reception.ts';
import { Router } from '../../src/chat/router.ts';
import { TakeBacks } from '../../src/chat/take-back.ts';
import { systemClock } from '../../src/clock.ts';
import { loadConfig } from '../../src/config.ts';
import { Hub } from '../../src/hub/index.ts';
import { Secrets } from '../../src/secrets/index.ts';
import { Store } from '../../src/store/store.ts';
import { machineWorkflow } from '../../src/workflows/machines.ts';
import { idleMachine, startOpenBroker } from '../support/machines.ts';
import { until } from '../support/until.ts';

const log = pino({ level: process.env.LARKMUX_LOG_LEVEL ?? 'silent' });

/** The real hub and Feishu channel in this process, on an empty broker, with `/machine` as its only command. */
export async function startHub(feishu) {
  const folder = mkdtempSync(join(tmpdir(), 'larkmux-hub-'));
  const broker = await startOpenBroker();
  const config = loadConfig(
    {
      FEISHU_APP_ID: feishu.appId,
      FEISHU_APP_SECRET: feishu.appSecret,
      FEISHU_DOMAIN: feishu.url,
      LARKMUX_HOME: folder,
      LARKMUX_NATS_URL: broker.url,
      LARKMUX_OWNERS: 'ou_alice',
      LARKMUX_LANG: 'en',
      LARKMUX_MONTHLY_CALLS: '0',
    },
    folder,
  );
  const store = new Store(config.stateDir);
  const channel = new FeishuChannel({ config: config.feishu, store, log, lang: 'en' });
  const channels = new Channels([channel]);
  const chats = new Chats(store, config, { works: false });
  const access = new Access(store, config);
  const outbox = new Outbox(store, channels, chats, new Secrets({ store, log, foldersOf: () => [] }), log);
  const takeBacks = new TakeBacks(store, access, channels, log);
  const router = new Router({ chats, access, outbox, takeBacks }, log);
  const inbox = new Inbox(store, router, takeBacks, log);
  const parts = { config, store, log, channels, chats, access, outbox, takeBacks, router, inbox };
  const timers = new Set();
  const clock = {
    now: Date.now,
    after(delayMs, callback) {
      const timer = { delayMs, callback, cancel: systemClock.after(delayMs, () => timers.delete(timer) && callback()) };
      timers.add(timer);
      return () => timers.delete(timer) && timer.cancel();
    },
  };
  const hub = new Hub({
    ...parts,
    clock,
    nats: config.nats,
    channel,
    reception: new Reception(parts),
    local: idleMachine(),
  });
  router.register(machineWorkflow(parts, hub));
  hub.machines.start();
  channel.start(hub.switchboard);
  await until(() => channel.health().connected && hub.machines.health().connected, 'the hub to connect');

  const machines = [];
  return {
    hub,
    folder,
    broker,

    /** Has the hub's timers of up to this length run out now. */
    skip(ms) {
      for (const timer of [...timers]) if (timer.delayMs <= ms && timers.delete(timer)) timer.callback();
    },

    /** A machine's channel, not yet started. `port` is that of a relay. */
    machine(name, { local = idleMachine(), port = broker.port, home = name, ...options } = {}) {
      const own = new Store(join(folder, home));
      const nats = { ...config.nats, port };
      machines.push(new NatsChannel({ nats, machine: name, store: own, log, local: () => local, ...options }));
      return machines.at(-1);
    },

    async close() {
      await Promise.all(machines.map((machine) => machine.stop()));
      await Promise.all([hub.machines.stop(), channel.stop()]);
      await broker.close();
      rmSync(folder, { recursive: true, maxRetries: 3 });
    },
  };
}
