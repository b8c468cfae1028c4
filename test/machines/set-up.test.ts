import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { readConfig } from '../../src/config.ts';
import { freePort } from '../support/ports.ts';
import { expect, test, until } from '../support/test.ts';

const read = (env) => readConfig({ HOME: '/nonexistent', ...env }, '/nonexistent');

test.for([
  ['nats://127.0.0.1:4222', { host: '127.0.0.1', port: 4222, tls: false }],
  ['localhost', { host: 'localhost', port: 4222 }],
  ['nats://[::1]:5000', { host: '[::1]', port: 5000 }],
  ['tls://laptop:p%40ssword-1@hub.example:7718', { tls: true, user: 'laptop', password: 'p@ssword-1' }],
])('LARKMUX_NATS_URL=%s is taken, and kept from agents', ([url, nats]) => {
  const { config, problems } = read({ LARKMUX_NATS_URL: url });
  expect([problems, config.childEnv.LARKMUX_NATS_URL]).toEqual([[], undefined]);
  expect(config.nats).toMatchObject(nats);
  expect(config.secrets).toEqual(nats.password ? [nats.password] : []);
});

test.for([
  ['nats://laptop:hunter2hunter2@hub.example', /needs TLS and credentials/],
  ['tls://hub.example', /needs TLS and credentials/],
  ['nats://127.0.0.1.example', /needs TLS and credentials/],
  ['nats://0.0.0.0:4222', /needs TLS and credentials/],
  ['https://laptop:hunter2hunter2@hub.example', /not understood/],
  ['tls://laptop:hunter2hunter2@hub.example:port', /not understood/],
])('LARKMUX_NATS_URL=%s is refused, without showing its password', ([url, reason]) => {
  const { config, problems } = read({ LARKMUX_NATS_URL: url });
  expect([config.nats, problems]).toEqual([undefined, [expect.stringMatching(reason)]]);
  expect(problems[0]).not.toContain('hunter2');
});

test('larkmux machine saves private settings, and says what is wrong with a name, a port or a code', async ({
  stoppedBot: hub,
  sandbox,
}) => {
  const machine = async (args, env) => (await hub.cli(['machine', ...args], { env })).all;
  const elsewhere = { FEISHU_APP_ID: '', FEISHU_APP_SECRET: '', LARKMUX_HOME: join(sandbox.root, 'laptop') };
  const taken = createServer().listen(0, '127.0.0.1');
  await once(taken, 'listening');
  expect(await machine(['add', 'laptop', '--address', `127.0.0.1:${taken.address().port}`])).toContain(
    'cannot have port',
  );
  taken.close();
  expect(await machine(['add', '../laptop'])).toContain('cannot be a name');
  expect(await machine(['add', 'laptop'], elsewhere)).toContain('run this on the hub');

  const port = await freePort();
  const added = await machine(['add', 'Laptop', '--address', `127.0.0.1:${port}`]);
  expect(added).toMatch(/Added laptop\. Start larkmux here, or restart it/);
  expect(readFileSync(join(sandbox.stateDir, 'settings.env'), 'utf8')).toBe(
    `LARKMUX_NATS_URL='tls://127.0.0.1:${port}'\n`,
  );
  expect(['key.pem', 'nats.conf'].map((name) => statSync(join(sandbox.stateDir, 'broker', name)).mode & 0o777)).toEqual(
    [0o600, 0o600],
  );
  expect(await machine(['add', 'laptop'])).toContain('--replace');
  expect(await machine(['list'])).toMatch(/laptop +has not joined yet/);

  const code = added.split(' ').at(-1);
  expect(await machine(['join', code])).toContain('a second hub');
  expect(await machine(['join', code.slice(0, -20)], elsewhere)).toContain('not a whole code');

  // The command as printed, before the hub has been started.
  const env = { ...hub.env, ...elsewhere };
  const laptop = sandbox.run(process.execPath, [hub.program, 'machine', 'join', code], { env, reject: false });
  let printed = '';
  laptop.stdout.on('data', (chunk) => {
    printed += chunk;
  });
  await until(() => printed.includes('Projects'), 'the laptop to start');
  expect(printed).toMatch(/This machine is now laptop.*Cannot reach the broker.*Machine +laptop/s);
  expect((await sandbox.run('ps', ['-ww', '-o', 'args=', '-p', String(laptop.pid)])).stdout).not.toContain(
    code.slice(0, 40),
  );
  await hub.start();
  await until(async () => /laptop +online/.test(await machine(['list'])), 'the laptop to come online');
  laptop.kill();
  await Promise.all([laptop, hub.stop()]);
  const doctor = await hub.cli(['doctor'], { env: { ...elsewhere, PATH: sandbox.pathWithoutAgents } });
  expect(doctor.stdout).toMatch(/✗ Broker: Cannot reach the broker at 127/);
  expect(doctor.stdout).not.toContain('larkmux setup');
});
