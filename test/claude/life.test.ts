import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { isRunning } from '../../src/pids.ts';
import { writeFiles } from '../support/sandbox.ts';
import { until } from '../support/until.ts';
import { test } from './rig.ts';

const count = (rig, prompt) => rig.asked().filter((request) => request.prompt === prompt && !request.toolResult).length;

test('first-run dialogs are asked, and trust names the folder that it would really cover', async ({ rig }) => {
  await rig.sandbox.run('git', ['init', rig.sandbox.workspace]);
  const declined = expect(rig.start({}, { trusted: false })).rejects.toThrow(/was not trusted/);
  const wide = await rig.next('request');
  expect(wide.ask).toEqual({ kind: 'trust', folder: rig.sandbox.workspace });
  await rig.driver.answer(wide.id, { kind: 'deny' });
  await declined;
  expect(await rig.tmux.list()).toEqual([]);

  await rig.sandbox.run('git', ['init', rig.project]);
  const { ANTHROPIC_AUTH_TOKEN, ...env } = { ...rig.sandbox.env, ANTHROPIC_API_KEY: `sk-ant-${'0'.repeat(30)}` };
  const abandoned = rig.start({ env }, { trusted: false }).catch(() => {});
  const trust = await rig.next('request');
  expect(trust.ask).toEqual({ kind: 'trust', folder: rig.project });
  await rig.stop();
  await abandoned;
  const started = rig.start({ env }, { trusted: false });
  expect((await rig.next('request')).id).toBe(trust.id);
  await rig.driver.answer(trust.id, { kind: 'allow' });
  expect((await rig.next('request')).ask.screen).toContain('Detected a custom API key');
  await rig.pressInDialog('Enter', /custom API key/);
  expect(await started).toBe('adopted');
  expect([rig.project, rig.sandbox.workspace].map(rig.agent.trusts)).toEqual([true, false]);
  expect(await rig.turn('hi')).toMatchObject({ kind: 'failed', cause: 'login', retryable: false });
});

test('a missing program, a missing login and disabled hooks are each named', async ({ rig }) => {
  const { env, home, pathWithoutAgents } = rig.sandbox;
  await expect(rig.start({ env: { ...env, PATH: pathWithoutAgents } })).rejects.toThrow(/npm install -g/);
  expect(await rig.agent.check()).toMatchObject({ state: 'ready', version: expect.stringMatching(/^2\./) });
  delete env.ANTHROPIC_AUTH_TOKEN;
  expect((await rig.agent.check()).state).toBe('logged-out');

  writeFiles(home, { '.claude/settings.json': '\uFEFF{"disableAllHooks": true}' });
  expect((await rig.agent.check()).state).toBe('hooks-disabled');
  await expect(rig.start()).rejects.toThrow(`"disableAllHooks": false (${home}/.claude/settings.json)`);
});

test('a restarted bot hears what it missed, runs nothing twice, and lets nothing through meanwhile', async ({
  rig,
}) => {
  const made = (name) => existsSync(join(rig.project, name));
  // The user's own rule would allow this; only the gate stands in the way.
  writeFiles(rig.sandbox.home, { '.claude/settings.json': '{"permissions":{"allow":["Bash(touch:*)"]}}' });
  await rig.start();

  let turn = await rig.send('@@say one');
  await rig.stop();
  await rig.shows(/● one[\s\S]*done/);
  await rig.atDesk('@@bash touch at-desk');
  await rig.shows(/RESULT[\s\S]*done/);
  expect([await rig.start(), made('at-desk')]).toEqual(['adopted', true]);
  await rig.send('@@say one', { turn });
  expect((await rig.outcome(turn)).text).toBe('one');
  expect((await rig.outcome((await rig.next('desk')).turn)).kind).toBe('answered');

  turn = await rig.send('@@hold ;; @@bash touch gated', { policy: { kind: 'read-only' } });
  await rig.next('accepted');
  await rig.stop();
  rig.model.release();
  await rig.shows(/PreToolUse hook/);
  await rig.start();
  expect([(await rig.outcome(turn)).kind, made('gated')]).toEqual(['answered', false]);

  turn = await rig.send('@@bash mkdir asked');
  const request = await rig.next('request');
  await rig.stop();
  await rig.start();
  expect(await rig.next('request')).toEqual(request);
  await rig.driver.answer(request.id, { kind: 'allow' });
  expect([(await rig.outcome(turn)).kind, made('asked')]).toEqual(['answered', true]);

  // The chat's turn ends while the bot is down, and then the desk is free again.
  turn = await rig.send('@@hold ;; @@say last words');
  await rig.next('accepted');
  await rig.stop();
  rig.model.release();
  await rig.shows(/● last words[\s\S]*done/);
  await rig.atDesk('@@bash touch later');
  await until(() => made('later'));
  await rig.sandbox.tmux(['kill-server']);
  expect(await rig.start()).toBe('launched');
  expect((await rig.outcome(turn)).text).toBe('last words');
  expect(count(rig, '@@say one')).toBe(1);
});

test('the conversation survives a new model, a fork and a death, which leaves no process behind', async ({ rig }) => {
  const history = () => JSON.stringify(rig.asked().at(-1).body.messages);
  await rig.start();
  await rig.turn('remember plums');
  const original = rig.events.find((event) => event.type === 'conversation').id;
  await rig.turn('hi', { model: 'haiku' });
  expect([rig.asked().at(-1).body.model, history()]).toEqual([
    expect.stringContaining('haiku'),
    expect.stringContaining('plums'),
  ]);
  await rig.turn('@@bash nohup sleep 600 >/dev/null 2>&1 & echo $! > orphan', { policy: { kind: 'bypass' } });
  expect(rig.asked().at(-1).body.model).not.toContain('haiku');

  const orphan = Number(readFileSync(join(rig.project, 'orphan'), 'utf8'));
  process.kill(rig.driver.pid(), 'SIGKILL');
  await rig.next('lost');
  expect([isRunning(orphan), await rig.tmux.list()]).toEqual([false, []]);

  await rig.start({ fork: true });
  await rig.turn('in the copy', { policy: { kind: 'auto' } });
  expect(history()).toContain('plums');
  expect(rig.events.findLast((event) => event.type === 'conversation').id).not.toBe(original);
  process.kill((await rig.tmux.pane(rig.target)).serverPid, 'SIGKILL');
  await rig.next('lost');

  await rig.start({ conversation: '00000000-0000-4000-8000-000000000000' });
  await rig.turn('afresh');
  expect(history()).not.toContain('plums');
});
