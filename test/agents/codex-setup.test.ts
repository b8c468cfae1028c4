import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect } from 'vitest';
import { Refusal } from '../../cards/wording.ts';
import { codexAgent } from '../../src/agents/codex/index.ts';
import { Rpc } from '../../src/agents/codex/rpc.ts';
import { signal } from '../support/processes.ts';
import { writeFiles } from '../support/sandbox.ts';
import { test } from './codex.ts';

test('lists conversations, continues one in a copy, and starts afresh for one that is gone', async ({
  stopped: seat,
}) => {
  writeFiles(seat.project, {
    '.codex/skills/gsd-brew/SKILL.md': '---\nname: gsd-brew\ndescription: Brews\n---\nWarm the pot first.\n',
  });
  await seat.start();
  await seat.turn('the first');
  await seat.driver.clear();
  await seat.turn('a fresh start');
  const original = seat.conversation;
  await seat.driver.close();
  const listed = await seat.agent.conversations(seat.project);
  expect(listed.map(({ title }) => title)).toEqual(['a fresh start', 'the first']);
  expect(listed[0].id).toBe(original);
  await seat.start({ fork: true });
  await seat.turn('in the copy');
  expect(seat.conversation).not.toBe(original);
  expect(seat.shown('in the copy')).toContain('a fresh start');
  await seat.driver.close();
  await seat.start({ conversation: '01a2d547-39fe-76d1-a814-a951127a09ed' });
  await seat.turn('anew', { command: 'gsd-brew' });
  expect(seat.shown('anew')).not.toContain('a fresh start');
  expect(seat.shown('anew')).toContain('Warm the pot first.');
});

test("a command that the user's rules allow is snapshotted first, and cannot leave read-only or a folder", async ({
  stopped: seat,
}) => {
  writeFiles(seat.sandbox.home, { '.codex/rules/default.rules': 'prefix_rule(pattern=["touch"], decision="allow")' });
  await seat.start();
  await seat.turn('@@bash touch ruled', { policy: { kind: 'read-only' } });
  await seat.turn('@@bash touch ruled notes/kept', { policy: { kind: 'folder', path: seat.path('notes') } });
  expect([seat.read('ruled'), seat.read('notes/kept')]).toEqual([undefined, '']);
  await seat.turn('@@bash touch ruled');
  expect([seat.read('ruled'), seat.snapshotted]).toEqual(['', true]);
  await seat.send('@@write unruled x');
  await seat.answer({ kind: 'deny' });
  await seat.outcome();
  expect(seat.read('unruled')).toBeUndefined();
  seat.expectSettingsUntouched();
});

test("keeps hidden what the user's own permission profile hides", async ({ stopped: seat }) => {
  const vault = writeFiles(join(seat.sandbox.root, 'vault'), { recipe: 'three leaves' });
  const profile = `default_permissions = "mine"\npermissions.mine.filesystem = { ":root" = "read", ":workspace_roots" = "write", "${vault}" = "deny" }`;
  const own = seat.config.replace(/^sandbox_mode.*/, profile);
  writeFileSync(seat.configPath, own);
  await seat.start();
  await seat.turn('begun');
  await seat.driver.close();
  await seat.start();
  await seat.turn('with no sandbox', { policy: { kind: 'bypass' } });
  for (const kind of ['ask', 'read-only', 'auto']) {
    await seat.send(`@@bash cat README.md ${vault}/recipe 2>/dev/null; true`, { policy: { kind } });
    if (kind === 'ask') await seat.answer({ kind: 'allow' });
    const { text } = await seat.outcome();
    expect(text).toContain('sells tea');
    expect(text).not.toContain('three leaves');
  }
  await seat.turn('@@bash touch loose notes/tight', { policy: { kind: 'folder', path: seat.path('notes') } });
  expect([seat.read('loose'), seat.read('notes/tight')]).toEqual([undefined, '']);
  expect(readFileSync(seat.configPath, 'utf8')).not.toContain('trust_level');
});

test('being killed as it starts is a fault worth another try', async ({ stopped: seat }) => {
  const starting = seat.start().catch((error) => error);
  while (!seat.driver.pid()) await setImmediate();
  signal(seat.driver.pid());
  expect(await starting).toSatisfy((error) => error instanceof Error && !(error instanceof Refusal));
});

test('names what is wrong with an installation', async ({ stopped: seat }) => {
  const { env, root, pathWithoutAgents, offline } = seat.sandbox;
  const health = (more) => codexAgent({ ...seat.context, env: { ...env, ...more } }).check();
  expect(await health({})).toEqual({ state: 'ready', version: '0.177.4' });
  expect(await health({ PATH: pathWithoutAgents })).toMatchObject({ state: 'missing' });
  expect(
    await health({
      CODEX_HOME: writeFiles(join(root, 'empty'), { 'config.toml': seat.config.replace(/^model_provider.*/m, '') }),
    }),
  ).toMatchObject({ state: 'logged-out' });

  const old = writeFiles(join(root, 'old'));
  writeFileSync(join(old, 'codex'), '#!/bin/sh\necho codex-cli 0.46.0\n', { mode: 0o755 });
  const PATH = `${old}:${pathWithoutAgents}`;
  expect(await health({ PATH })).toMatchObject({ state: 'unsupported', version: '0.46.0' });
  await expect(seat.start({ env: { ...env, PATH } })).rejects.toThrow('0.46.0');
  writeFileSync(seat.configPath, 'model = [');
  await expect(seat.start({ env: { ...env, ...offline } })).rejects.toThrow('config.toml');
  expect((await health(offline)).fix).toContain('config.toml');
  expect(await seat.sandbox.panes()).toEqual([]);
});

test('whatever a wrapper script prints before it starts Codex is passed over', async ({ stopped: seat }) => {
  const wrapper = seat.path('wrapper');
  writeFileSync(wrapper, `#!/bin/sh\nprintf '%s\\n' '{proxy} on' 42 null\nexec codex "$@"\n`, { mode: 0o700 });
  const userAgent = await Rpc.withTemporaryServer(wrapper, seat.sandbox.env, async (rpc) => rpc.userAgent);
  expect(userAgent).toContain('larkmux');
});
