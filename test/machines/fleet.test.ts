import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectTo } from '../../src/channels/nats/connection.ts';
import { loadConfig } from '../../src/config.ts';
import { addBareRemote, gitIn } from '../ship/support.ts';
import { block } from '../support/feishu/material.ts';
import { healthOf, startMachines } from '../support/machines.ts';
import { holdModel, lastContext, promptsOf } from '../support/shop.ts';
import { test as base, expect, until } from '../support/test.ts';

const test = base.extend({
  /** Takes the arguments of `startMachines`, after the hub. */
  startFleet: async ({ stoppedBot: hub, task }, use) => {
    hub.env.LARKMUX_MACHINE = 'server';
    let fleet = null;
    await use(async (...args) => {
      fleet = await startMachines(hub, ...args);
      return fleet;
    });
    if (task.result?.state === 'fail') console.error(fleet?.report());
    await fleet?.close();
  },
});

const from =
  (name, wanted = /./) =>
  (message) =>
    message.title?.endsWith(` · ${name}`) && wanted.test(message.text);

test('a laptop joins a server, and all that a chat can do works there', async ({
  stoppedBot: hub,
  startFleet,
  chat,
  feishu,
}) => {
  const settings = { laptop: { LARKMUX_OWNERS: undefined, LARKMUX_PUBLIC_URL: 'https://laptop.example' } };
  const { laptop } = (await startFleet(['laptop'], { settings })).byName;
  const { claude } = laptop.sandbox;
  const shop = await laptop.project('shop', { git: true, files: { 'a.txt': 'one\n' } });
  const origin = gitIn(laptop.sandbox, await addBareRemote(laptop.sandbox, shop));
  await chat.ask('/allow @_user_1', from('server', /已允许/), { mention: ['bob'] });

  const list = await chat.ask('/machine', { button: '切换' });
  expect(list.text).toMatch(
    /server · 主机 · 当前.*laptop.*在线 · 0 个任务在运行 · 负载 \d+%.*项目：shop.*还没有管理员/s,
  );
  await chat.click(list, '切换');
  await chat.next(/现在由 laptop 负责.*\/pair/s);
  await chat.ask(/\/pair \w+/.exec(laptop.stdout)[0], from('laptop', /配对成功/));
  // Being named on the hub is not enough.
  await chat.ask('@@say no', from('laptop', /没有使用权限/), { user: 'bob' });
  await chat.direct('bob').ask('/machine laptop', '你还不能使用 laptop');
  await chat.ask('/project shop', from('laptop', /shop/));

  const content = { file_key: feishu.attach(Buffer.from('from the phone')), file_name: 'notes.txt' };
  await chat.say(undefined, { type: 'file', content, mention: false });
  const spec = feishu.document({ blocks: [block('image', { token: feishu.attach('a picture', 'image') })] });
  const approval = await chat.ask(`${spec.url}\n@@bash env > env.txt ;; @@askmulti`, { button: '允许' });
  const document = readFileSync(/\/[\w./-]+document\.md/.exec(lastContext(claude))[0], 'utf8');
  expect(readFileSync(/!\[\]\((.*)\)/.exec(document)[1], 'utf8')).toBe('a picture');
  expect(readFileSync(/\/[\w./-]+notes\.txt/.exec(lastContext(claude))[0], 'utf8')).toBe('from the phone');
  expect((await chat.click(approval, '允许', { user: 'bob' })).toast.type).toBe('error');
  expect((await chat.click(approval, '允许')).toast.type).toBe('success');
  await chat.press('提交', { form: { q0: ['0', '2'] } });
  await chat.next(from('laptop', /Auth, Export/));
  await chat.next({ tone: 'done' });
  const { password } = loadConfig(laptop.env, laptop.sandbox.root).nats;
  expect(readFileSync(join(shop, 'env.txt'), 'utf8')).not.toMatch(new RegExp(`${password}|FEISHU_`));

  writeFileSync(join(shop, 'build.bin'), Buffer.from([0, 255, 1]));
  const sent = await chat.ask('/file build.bin', ({ type }) => type === 'file');
  expect([...feishu.resource(sent.content.file_key).data]).toEqual([0, 255, 1]);
  await chat.ask('/doctor', from('laptop', /NATS\W+已连接.*经主机连接飞书\W+已连接/s));
  await chat.ask('/screen', from('laptop', /askmulti/));
  await chat.ask('/terminal', from('laptop'));
  await feishu.waitFor(() =>
    feishu
      .messages()
      .some(
        ({ chat: id, content }) =>
          id !== chat.id && JSON.stringify(content).includes('https://laptop.example/terminal'),
      ),
  );
  await chat.click(await chat.ask('/schedule 每天 9:00 @@say daily-report', { button: '确认' }), '确认');
  await chat.next(from('laptop', /定时任务已创建/));
  await chat.click(await chat.ask('/schedule', { button: '立即运行' }), '立即运行');
  await chat.next({ tone: 'done', text: 'daily-report' });

  await chat.ask('/allow @_user_1', from('laptop', /已允许/), { mention: ['bob'] });
  await chat.direct('bob').ask('/machine laptop', '现在由 laptop 负责');
  const { messageId } = await chat.say('/topic @@write b.txt two ;; @@say in-the-topic');
  const result = await chat.next({ tone: 'done', text: 'in-the-topic' });
  expect([result.threadId, existsSync(join(shop, 'b.txt'))]).toEqual([expect.any(String), false]);

  // The group moves on. The topic stays, and work that was left behind can still be stopped.
  const hold = holdModel(claude, 'left-behind');
  await chat.say('@@say left-behind');
  await until(() => hold.reached, 'the turn to start');
  await chat.ask('/machine server', /现在由 server 负责.*laptop 上还在进行的工作/s);
  await chat.ask('/status', from('server'));
  await chat.click(await chat.ask('/ship', { button: '确认' }, { replyTo: messageId }), '确认');
  await until(async () => (await origin('log', '--all', '--name-only')).includes('b.txt'), 'the push');
  await chat.ask('/stop', from('laptop', /已停止/));
  expect(promptsOf(claude).join()).not.toContain('@@say no');
  expect((await hub.cli(['machine', 'list'])).stdout).toMatch(/server \(hub\) +online.*\nlaptop +online.* shop/);
});

test('nothing is lost or doubled when the hub, a machine, the broker or the network fails', async ({
  stoppedBot: hub,
  startFleet,
  chat,
  feishu,
  sandbox,
}) => {
  const fleet = await startFleet(['laptop', 'gpu']);
  const { laptop, gpu } = fleet.byName;
  const { claude } = laptop.sandbox;
  const shop = await laptop.project('shop');
  const lab = chat.other('lab');
  await Promise.all([chat.say('/machine laptop'), lab.say('/machine gpu')]);
  await chat.ask('/project shop', from('laptop', /shop/));

  const approval = await chat.ask('@@bash echo ran >> runs.txt ;; @@say first', { button: '允许' });
  await laptop.kill();
  expect((await chat.click(approval, '允许')).toast).toEqual({
    type: 'error',
    content: expect.stringContaining('没有生效'),
  });
  await chat.ask('@@say second', /laptop 现在离线.*已保留/s);
  await feishu.recall((await chat.say('@@say recalled')).messageId);
  await chat.say('@@say old', { createTime: Date.now() - 20 * 60_000 });
  await chat.ask('/machine', /laptop · 当前.*离线/s);
  const gpuCard = await lab.ask('/status', from('gpu'));

  // As in a power cut on the server, which also loses what the broker had not yet synced.
  await hub.kill();
  fleet.killBroker();
  rmSync(join(sandbox.stateDir, 'broker/jetstream'), { recursive: true, maxRetries: 5 });
  await chat.say('@@say third');
  await Promise.all([hub.start(), laptop.start()]);
  await fleet.connected();
  await chat.waitFor(from('laptop', /20 ?分/));
  // The click gets through and its answer does not, so the card has to catch up by itself.
  laptop.relay.stall({ fromTarget: false });
  expect((await chat.click(approval, '允许')).toast.type).toBe('error');
  laptop.relay.cut();
  laptop.relay.restore();
  await chat.waitFor(({ id, buttons }) => id === approval.id && buttons.length === 0);
  await chat.waitFor({ tone: 'done', text: 'third' });

  // An answer that is ready while the hub is away, with the broker left running.
  const hold = holdModel(claude, 'fourth');
  await chat.say('@@say fourth');
  await until(() => hold.reached, 'the turn to start');
  const broker = fleet.brokerPid();
  await hub.kill();
  hold.release();
  await hub.start();
  await chat.waitFor({ tone: 'done', text: 'fourth' });
  expect(fleet.brokerPid()).toBe(broker);

  laptop.relay.cut();
  await chat.say('@@say fifth');
  await expect.poll(async () => (await healthOf(laptop)).channels.nats.problem).toContain('Cannot reach the broker');
  fleet.killBroker();
  await chat.say('@@say sixth');
  laptop.relay.restore();
  await chat.waitFor({ tone: 'done', text: 'sixth' });

  const words = ['first', 'second', 'third', 'fourth', 'fifth', 'sixth'];
  expect(promptsOf(claude).map((prompt) => /@@say (\w+)\s*$/.exec(prompt)?.[1])).toEqual(words);
  expect(words.map((text) => chat.messages({ tone: 'done', text }).length)).toEqual([1, 1, 1, 1, 1, 1]);
  expect(readFileSync(join(shop, 'runs.txt'), 'utf8')).toBe('ran\n');

  // Each machine has an account of its own, behind TLS, and none has the Feishu secret.
  const access = loadConfig(gpu.env, gpu.sandbox.root);
  const connection = await connectTo(access.nats, access.stateDir);
  const streams = (await connection.request('$JS.API.STREAM.NAMES')).json().streams;
  expect([connection.info.tls_required, streams.sort()]).toEqual([true, ['OBJ_larkmux-gpu', 'larkmux-gpu']]);
  await connection.close();
  await expect(connectTo({ ...access.nats, user: undefined, password: undefined }, access.stateDir)).rejects.toThrow(
    /refuses/,
  );
  const files = readdirSync(access.stateDir, { recursive: true }).map((name) => join(access.stateDir, name));
  const stored = files.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, 'utf8'));
  expect(stored.join()).not.toContain(feishu.appSecret);

  expect((await hub.cli(['machine', 'remove', 'gpu'])).stdout).toContain('Removed gpu');
  await lab.ask('/status', /gpu 已被移除.*没有执行/s);
  await expect.poll(async () => (await healthOf(gpu)).channels.nats.problem).toContain('it may have been removed');
  await fleet.connected([laptop]);
  expect((await healthOf(hub)).channels.nats).toEqual({ connected: true });

  // The hub takes a further machine, and new credentials for one, without a restart.
  const desk = await fleet.add('desk');
  await desk.start();
  await fleet.connected([desk, laptop]);
  await lab.ask('/machine desk', /desk/);
  await lab.ask('/help', from('desk'));
  await lab.ask('do that again', /gpu 已被移除.*没有执行/s, { replyTo: gpuCard.id });
  await hub.cli(['machine', 'add', 'desk', '--replace', '--address', `127.0.0.1:${desk.relay.port}`]);
  await expect.poll(async () => (await healthOf(desk)).channels.nats.problem).toContain('it may have been removed');
});
