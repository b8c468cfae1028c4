import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { Refusal } from '../../cards/wording.ts';
import { unwrap } from '../../src/agents/codex/calls.ts';
import { codexAgent } from '../../src/agents/codex/index.ts';
import { shellWord } from '../../src/tmux/syntax.ts';
import { signal } from '../support/processes.ts';
import { writeFiles } from '../support/sandbox.ts';
import { until } from '../support/until.ts';
import { takeSeat } from './seat.ts';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

describe('Codex', () => {
  let seat: Awaited<ReturnType<typeof takeSeat>>;
  let config: string;
  const configPath = () => join(seat.sandbox.home, '.codex/config.toml');
  const onScreen = (text) => until(async () => (await seat.driver.terminal.screen()).includes(text), text);
  const asked = (prompt) => seat.model.requests.filter((it) => it.prompt === prompt && !it.side);
  async function type(text) {
    await seat.context.tmux.send({ session: 'gsd-shop' }, [{ paste: text }, { key: 'Enter' }]);
  }
  /** Lets go as a killed bot does, and adopts again once `meanwhile` is done. */
  async function away(meanwhile) {
    await seat.driver.detach();
    seat.events = [];
    await meanwhile();
    return seat.start();
  }

  beforeAll(async () => {
    seat = await takeSeat('codex');
    // A sandbox of the user's own choosing, an untrusted project, and one quick retry.
    config = `sandbox_mode = "workspace-write"\n${readFileSync(configPath(), 'utf8').split('\n[projects')[0]}request_max_retries = 0\nstream_max_retries = 1\n`;
    writeFileSync(configPath(), config);
    await seat.start();
  });
  beforeEach(() => seat.reportOnFailure());
  afterAll(() => seat.leave());

  test('reads without asking or a snapshot, even when read-only', async () => {
    for (const kind of ['ask', 'read-only']) {
      expect((await seat.turn('@@bash cat README.md', { policy: { kind } })).text).toContain('sells tea');
      expect([seat.all('request'), seat.snapshotted]).toEqual([[], false]);
    }
  });

  test('asks before reading outside the project, and runs an allowed command exactly once, quick or slow', async () => {
    // Any sandbox of Codex's would stop a command at this folder.
    await seat.sandbox.run('git', ['init', seat.project]);
    await seat.send('@@bash ls .. ;; @@bash echo 1 >> once && touch .git/quick ;; @@bash sleep 0.5; touch .git/slow');
    expect((await seat.answer({ kind: 'deny' })).call.detail).toBe('ls ..');
    await seat.answer({ kind: 'allow' });
    await seat.answer({ kind: 'allow' });
    await seat.outcome();
    expect(['once', '.git/quick', '.git/slow'].map(seat.read)).toEqual(['1\n', '', '']);
    await seat.turn('@@escalate touch escaped', { policy: { kind: 'read-only' } });
    expect([seat.read('escaped'), seat.all('request')]).toEqual([undefined, []]);
  });

  test('under auto, writes in the project after a snapshot, and asks to leave it', async () => {
    await seat.send('@@bash touch inside ;; @@escalate touch ../outside', { policy: { kind: 'auto' } });
    expect(seat.snapshotted).toBe(true);
    expect((await seat.answer({ kind: 'deny' })).call.detail).toBe('touch ../outside');
    await seat.outcome();
    expect([seat.read('inside'), seat.read('../outside')]).toEqual(['', undefined]);
  });

  test('a patch that moves a file names both ends', async () => {
    const patch = '*** Update File: README.md\n*** Move to: ../gone.md\n@@\n-The shop sells tea.\n+Closed.';
    await seat.send(`@@bash apply_patch <<'P'\n*** Begin Patch\n${patch}\n*** End Patch\nP`, {
      policy: { kind: 'edits' },
    });
    const { call } = await seat.answer({ kind: 'deny' });
    expect(call.paths).toEqual([seat.path('README.md'), seat.path('../gone.md')]);
    expect(call.diff).toMatch(/-The shop sells tea\.\n\+Closed\.\n$/);
    await seat.outcome();
  });

  test('asks questions, even under bypass', async () => {
    await seat.send('@@ask Which cup?', { policy: { kind: 'bypass' } });
    const { questions } = await seat.answer({ kind: 'answers', answers: [['Blue']] });
    expect(questions).toMatchObject([{ question: 'Which cup?', options: [{ label: 'Red' }, { label: 'Blue' }] }]);
    expect((await seat.outcome()).text).toContain('Blue');
  });

  test('shows a question that the model asks in passing, and keeps an unanswered one in the reply', async () => {
    const ask = '@@tool request_user_input_async {"questions":[{"title":"Which leaf?","options":["Green","Black"]}]}';
    await seat.send(`${ask} ;; @@escalate true`);
    await until(() => seat.all('request').length === 2);
    const { questions } = await seat.answer({ kind: 'answers', answers: [['Black']] });
    expect(questions).toMatchObject([{ question: 'Which leaf?', options: [{ label: 'Green' }, { label: 'Black' }] }]);
    await seat.answer({ kind: 'allow' });
    expect((await seat.outcome()).text).toBe('ECHO: > Which leaf?\nBlack');
    expect((await seat.turn(ask)).text).toMatch(/^Which leaf\?.*RESULT/s);
  });

  test('a turn lasts as long as its subagents, across a restart, and stop ends them', async () => {
    const spawn = (name) =>
      `@@tool collaboration.spawn_agent {"task_name":"${name}","message":"go","fork_turns":"none"}`;
    const isChild = ({ body }) => body.client_metadata.thread_id !== seat.conversation;
    seat.model.script = (request) => (isChild(request) ? '@@write by-child leaf' : undefined);
    await seat.send(spawn('first'));
    await seat.next('request');
    await seat.next('text', ({ text }) => text.startsWith('RESULT'));
    expect(await away(() => {})).toBe('adopted');
    expect(seat.all('ended')).toEqual([]);
    expect((await seat.answer({ kind: 'allow' })).call.diff).toContain('+leaf');
    expect((await seat.outcome()).text).toMatch(/first.*A by-child/s);

    await seat.send(spawn('second'));
    const { id } = await seat.next('request');
    await seat.driver.interrupt();
    expect(await seat.next('request-closed')).toMatchObject({ id });
    seat.model.script = undefined;
    expect((await seat.turn('alone')).text).toBe('ECHO: alone');
  });

  test('takes words into a running turn, and only then', async () => {
    await seat.send('@@escalate true');
    await seat.next('request');
    expect(await seat.driver.steer('and milk')).toBe(true);
    await seat.answer({ kind: 'allow' });
    expect((await seat.outcome()).text).toBe('ECHO: and milk');
    expect(await seat.driver.steer('too late')).toBe(false);
  });

  test('sees images, and uses the chosen model until told otherwise', async () => {
    writeFiles(seat.sandbox.root, { 'cup.png': Buffer.from(PIXEL, 'base64') });
    await seat.turn('usual');
    await seat.turn('look', { images: [join(seat.sandbox.root, 'cup.png')], model: 'gpt-5.5' });
    expect(seat.model.requests.at(-1).body.model).toBe('gpt-5.5');
    expect(JSON.stringify(seat.model.requests.at(-1).body)).toContain('data:image/png');
    await seat.turn('usual again');
    expect(asked('usual again')[0].body.model).toBe(asked('usual')[0].body.model);
  });

  test('runs a skill that was installed after it started', async () => {
    const skill = '---\nname: gsd-brew\ndescription: Brews\n---\nWarm the pot first.\n';
    writeFiles(seat.project, { '.codex/skills/gsd-brew/SKILL.md': skill });
    expect(await seat.agent.commands(seat.project)).toMatchObject([{ name: 'gsd-brew', description: 'Brews' }]);
    expect((await seat.turn('oolong', { command: 'gsd-brew' })).text).toBe('ECHO: $gsd-brew oolong');
    expect(seat.shown('$gsd-brew')).toContain('Warm the pot first.');
    expect(seat.shown('$gsd-brew')).toContain('openspec-propose');
  });

  test('names a refused key while it retries, and tells passing faults from lasting ones', async () => {
    expect(await seat.turn('@@http 401')).toMatchObject({ kind: 'failed', passing: false, cause: 'login' });
    expect(seat.all('retrying')[0].notice).toContain('401');
    expect(await seat.turn('@@http 429')).toMatchObject({ kind: 'failed', passing: true });
    expect(await seat.turn('@@http 500')).toMatchObject({ kind: 'failed', passing: true });
  });

  test('compacts, and keeps the instructions', async () => {
    expect((await seat.turn('', { command: 'compact' })).kind).toBe('answered');
    await seat.turn('after compacting');
    expect(seat.shown('after compacting')).toContain('Always mind the teapot.');
    expect(seat.shown('after compacting')).not.toContain('function_call_output');
  });

  test('reports a turn typed at the desk and an approval given there, and a prompt waits for it', async () => {
    await onScreen('ECHO: after compacting');
    await type('@@escalate touch desk');
    const { turn, text } = await seat.next('desk');
    const { id } = await seat.next('request');
    expect(text).toBe('@@escalate touch desk');
    const sent = seat.send('from the phone');
    await onScreen('Yes, proceed');
    await seat.driver.terminal.keys(['y']);
    await sent;
    expect(await seat.next('request-closed')).toMatchObject({ id });
    expect((await seat.outcome(turn)).text).toContain('RESULT');
    expect([(await seat.outcome()).text, seat.read('desk')]).toEqual(['ECHO: from the phone', '']);
  });

  test('delivers a turn that was approved and finished while the bot was away', async () => {
    await seat.send('@@write away.txt tea');
    const { id } = await seat.next('request');
    const started = await away(async () => {
      await onScreen('Yes, proceed');
      await seat.driver.terminal.keys(['y']);
      await onScreen('A away.txt');
    });
    await seat.driver.prompt(seat.prompt);
    expect([started, (await seat.outcome()).text]).toEqual(['adopted', expect.stringContaining('A away.txt')]);
    expect(seat.all('request-closed')).toMatchObject([{ id }]);
    expect(seat.all('tool-done')).toMatchObject([{ ok: true, call: { paths: [seat.path('away.txt')] } }]);
    expect(seat.all('accepted')).toHaveLength(1);
  });

  test('runs a prompt exactly once, whenever the bot lets go', async () => {
    for (const ms of [0, 1, 3, 10, 30, 60]) {
      const sending = seat.send(`once after ${ms}`);
      // Not a wait for anything: it moves the moment of the cut.
      await new Promise((resolve) => setTimeout(resolve, ms));
      await seat.driver.detach();
      await sending;
      await seat.start();
      if (seat.all('ended').length === 0) await seat.driver.prompt(seat.prompt);
      expect((await seat.outcome()).text).toBe(`ECHO: once after ${ms}`);
      expect(asked(`once after ${ms}`)).toHaveLength(1);
    }
  });

  test('delivers a turn that finished between the death of the bot and that of the server', async () => {
    let release = null;
    seat.model.script = () => new Promise((resolve) => (release = resolve));
    await seat.send('slow');
    await until(() => release);
    seat.model.script = undefined;
    const started = await away(async () => {
      release('@@say just in time');
      await until(async () => /just in time\s+Worked/.test(await seat.driver.terminal.screen()));
      await seat.sandbox.tmux(['kill-server']);
      await until(() => seat.processes().length === 0, 'Codex to end with tmux');
    });
    expect([started, (await seat.outcome()).text]).toEqual(['launched', 'just in time']);
  });

  test('says that a prompt was taken when the bot and the server died together', async () => {
    await seat.send('@@sleep 600000');
    await until(() => asked('@@sleep 600000').length > 0);
    expect(await away(() => seat.sandbox.tmux(['kill-server']))).toBe('launched');
    expect([seat.all('accepted'), seat.all('ended')]).toEqual([[{ type: 'accepted', turn: seat.prompt.turn }], []]);
  });

  test('follows /new in the terminal', async () => {
    const before = seat.conversation;
    await onScreen('just in time');
    await type('/new');
    await until(() => seat.conversation !== before, 'a new conversation');
    await seat.turn('a fresh start');
    expect(seat.shown('a fresh start')).not.toContain('just in time');
    await onScreen('ECHO: a fresh start');
  });

  test('opens the terminal again when a person quits it', async () => {
    const before = seat.processes();
    await type('/quit');
    await until(() => before.some((pid) => !seat.processes().includes(pid)), 'the terminal program to exit');
    await seat.turn('after quitting');
    await onScreen('ECHO: after quitting');
  });

  test('reopens a terminal that was killed', async () => {
    signal((await seat.context.tmux.pane({ session: 'gsd-shop' })).pid);
    await until(async () => (await seat.context.tmux.pane({ session: 'gsd-shop' })).dead);
    await seat.turn('on a new screen');
    await onScreen('ECHO: on a new screen');
  });

  test('lists conversations, continues one in a copy, and starts afresh for one that is gone', async () => {
    const original = seat.conversation;
    await seat.driver.close();
    const listed = await seat.agent.conversations(seat.project);
    expect(listed.map(({ title }) => title)).toEqual(['a fresh start', '@@bash cat README.md']);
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

  test("a command that the user's rules allow is snapshotted first, and cannot leave read-only or a folder", async () => {
    await seat.driver.close();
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
  });

  test("leaves the user's settings as they were", () => {
    // The TUI itself notes that it has looked for a screen reader.
    expect(readFileSync(configPath(), 'utf8').replace(/\n\[tui\]\nscreen_reader.*\n/, '')).toBe(config);
  });

  test("keeps hidden what the user's own permission profile hides", async () => {
    await seat.driver.close();
    const vault = writeFiles(join(seat.sandbox.root, 'vault'), { recipe: 'three leaves' });
    const profile = `default_permissions = "mine"\npermissions.mine.filesystem = { ":root" = "read", ":workspace_roots" = "write", "${vault}" = "deny" }`;
    const own = config.replace(/^sandbox_mode.*/, profile);
    writeFileSync(configPath(), own);
    await seat.start({ conversation: undefined });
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
    expect(readFileSync(configPath(), 'utf8')).not.toContain('trust_level');
  });

  test('being killed as it starts is a fault worth another try', async () => {
    await seat.driver.close();
    const starting = seat.start().catch((error) => error);
    while (!seat.driver.pid()) await setImmediate();
    signal(seat.driver.pid());
    expect(await starting).toSatisfy((error) => error instanceof Error && !(error instanceof Refusal));
  });

  test('names what is wrong with an installation', async () => {
    await seat.driver.close();
    const { env, root, pathWithoutAgents } = seat.sandbox;
    const health = (more) => codexAgent({ ...seat.context, env: { ...env, ...more } }).check();
    expect(await health({})).toEqual({ state: 'ready', version: '0.177.4' });
    expect(await health({ PATH: pathWithoutAgents })).toMatchObject({ state: 'missing' });
    expect(
      await health({
        CODEX_HOME: writeFiles(join(root, 'empty'), { 'config.toml': config.replace(/^model_provider.*/m, '') }),
      }),
    ).toMatchObject({ state: 'logged-out' });

    const old = writeFiles(join(root, 'old'));
    writeFileSync(join(old, 'codex'), '#!/bin/sh\necho codex-cli 0.46.0\n', { mode: 0o755 });
    const PATH = `${old}:${pathWithoutAgents}`;
    expect(await health({ PATH })).toMatchObject({ state: 'unsupported', version: '0.46.0' });
    await expect(seat.start({ env: { ...env, PATH } })).rejects.toThrow('0.46.0');
    writeFileSync(configPath(), 'model = [');
    await expect(seat.start()).rejects.toThrow('config.toml');
    expect((await health({})).fix).toContain('config.toml');
    expect(await seat.sandbox.panes()).toEqual([]);
  });
});

test('a command is shown without its shell only when that is exact', () => {
  const script = fc.string({ minLength: 1 }).filter((text) => !text.includes("'"));
  fc.assert(
    fc.property(script, (text) => unwrap(`/bin/bash -lc ${shellWord(text)}`) === text),
    { seed: 1 },
  );
  for (const command of ['/bin/bash -lc ls extra', './bash -lc ls', "/bin/bash -lc 'ls", '/bin/bash -i -c ls']) {
    expect(unwrap(command)).toBe(command);
  }
});
