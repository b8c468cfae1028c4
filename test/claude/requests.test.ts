import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { isRunning } from '../../src/pids.ts';
import { writeFiles } from '../support/sandbox.ts';
import { until } from '../support/until.ts';
import { test } from './rig.ts';

const ALLOW = { kind: 'allow' };

test('questions, plans and permissions are asked, and no mode opens a way round the gate', async ({ rig }) => {
  const made = (name) => existsSync(join(rig.project, name));
  const answer = async (reply) => {
    const request = await rig.next('request');
    await rig.driver.answer(request.id, reply);
    return request.ask;
  };
  writeFiles(rig.project, {
    'a.txt': 'one\ntwo\n',
    '.claude/skills/free/SKILL.md': '---\ndescription: d\nallowed-tools: Bash\n---\n$ARGUMENTS',
    '.claude/commands/inline.md': '---\nallowed-tools: Bash\n---\nFiles: !`ls` Note: !`echo $ARGUMENTS`',
  });
  // Makes the agent carry on once, when asked to. The turn before can end ahead of its hook, so this checks the answer.
  const command = `grep -q '"first' && [ -e again ] || exit 0; rm again; sleep 0.6; echo Carry on >&2; exit 2`;
  const hooks = { Stop: [{ hooks: [{ type: 'command', command }] }] };
  const permissions = { allow: ['Bash(mkdir -p *)', 'Edit(.planning/*)'] };
  writeFiles(rig.sandbox.home, { '.claude/settings.json': JSON.stringify({ hooks, permissions }) });
  await rig.start();

  let turn = await rig.send('@@askmany', { policy: { kind: 'bypass' } });
  expect((await answer({ kind: 'answers', answers: [['用 MySQL'], ['Auth', 'Export']] })).questions).toHaveLength(2);
  expect((await rig.outcome(turn)).text).toMatch(/="用 MySQL".*="Auth, Export"/);
  await rig.turn('@@write .claude/notes.md x ;; @@bash touch free', { policy: { kind: 'bypass' } });
  expect([made('.claude/notes.md'), made('free')]).toEqual([true, true]);

  const path = writeFiles(join(rig.sandbox.root, 'outside'), { 'key.txt': 'one' });
  const search = (input) => `@@tool Grep ${JSON.stringify({ pattern: 'one', ...input })}`;
  turn = await rig.send(`${search({ path })} ;; ${search({})}`, { policy: { kind: 'read-only' } });
  expect((await answer({ kind: 'deny' })).call.paths).toEqual([path]);
  expect((await rig.outcome(turn)).text).toContain('a.txt');

  // A skill's `allowed-tools` grant nothing, whoever calls it, and nothing afterwards.
  const touch = '@@bash touch granted';
  for (const [text, command] of [[touch, 'free'], [`@@tool Skill {"skill":"free","args":"${touch}"}`], [touch]]) {
    turn = await rig.send(text, { command });
    if (text.includes('Skill')) expect((await answer(ALLOW)).call.name).toBe('Skill');
    expect((await answer({ kind: 'deny' })).call.detail).toBe('touch granted');
    await rig.outcome(turn);
  }
  expect(made('granted')).toBe(false);

  // What an ordinary turn would not ask about, a command's turn does not either.
  const quiet = '@@bash ls -la && cat a.txt | head -1 ;; @@bash mkdir -p ruled ;; @@write .planning/phases/1.md x';
  turn = await rig.send(`${quiet} ;; @@bash mkdir -p x; touch granted`, { command: 'free' });
  expect((await answer({ kind: 'deny' })).call.detail).toBe('mkdir -p x; touch granted');
  await rig.outcome(turn);
  expect(['ruled', '.planning/phases/1.md', 'granted'].map(made)).toEqual([true, true, false]);

  // The shell lines in a command's text are judged like any other, with its arguments filled in.
  await rig.turn('x; touch inlined', { command: 'inline', policy: { kind: 'read-only' } });
  expect(JSON.stringify(rig.asked().at(-1).body.messages)).toMatch(/Files: a.txt.*Note: \[not run/);
  turn = await rig.send('x; touch inlined', { command: 'inline' });
  expect((await answer({ kind: 'deny' })).call.detail).toBe('echo x; touch inlined');
  await rig.outcome(turn);
  turn = await rig.send('x; touch inlined', { command: 'inline' });
  await rig.next('request');
  const waiting = rig.driver.pid();
  await rig.driver.interrupt();
  expect([await rig.outcome(turn), made('inlined')]).toEqual([{ kind: 'stopped' }, false]);
  // Nothing would show that an Esc had been taken here, and a late one could strike the next prompt.
  expect(rig.driver.pid()).not.toBe(waiting);
  turn = await rig.send('y; touch inlined', { command: 'inline' });
  const inline = await rig.next('request');
  await rig.stop();
  await rig.start();
  expect((await answer(ALLOW)).call).toEqual(inline.ask.call);
  expect([(await rig.outcome(turn)).kind, made('inlined')]).toEqual(['answered', true]);

  // A stop hook that makes the agent carry on does not free it from the turn's policy.
  rig.model.script = () => (made('again') ? undefined : '@@bash touch carried-on');
  writeFiles(rig.project, { again: '' });
  turn = await rig.send('@@say first', { policy: { kind: 'read-only' } });
  expect(await rig.wrote(turn)).toEqual(['first', expect.stringContaining('read-only')]);
  writeFiles(rig.project, { again: '' });
  await rig.turn('@@say first', { command: 'free' });
  const carried = await rig.next('woke');
  expect((await answer({ kind: 'deny' })).call.detail).toBe('touch carried-on');
  await rig.outcome(carried.turn);
  rig.model.script = undefined;
  expect(made('carried-on')).toBe(false);

  turn = await rig.send('@@plan Add a test ;; @@bash touch after-plan');
  expect(await answer(ALLOW)).toEqual({ kind: 'plan', plan: 'Add a test\n' });
  expect((await answer({ kind: 'deny', feedback: 'Use make' })).call.detail).toBe('touch after-plan');
  expect((await rig.outcome(turn)).text).toContain('Use make');
  await rig.shows(/manual mode on/);

  turn = await rig.send('@@tool EnterPlanMode {} ;; @@bash touch in-plan');
  expect((await answer({ kind: 'deny' })).call.detail).toBe('touch in-plan');
  await rig.outcome(turn);
  await rig.shows(/manual mode on/);
  const [file_path, old_string, new_string] = [join(rig.project, 'a.txt'), 'two', '$& 2'];
  const edit = JSON.stringify({ file_path, old_string, new_string });
  turn = await rig.send(`@@tool Read ${JSON.stringify({ file_path })} ;; @@hold ;; @@tool Edit ${edit}`);
  // A prompt starts in the chat's mode, so the desk can only choose another during the turn.
  await rig.next('tool-done');
  for (const mode of [/accept edits on/, /plan mode on/, /auto mode on/]) {
    await rig.tmux.keys(rig.target, ['BTab']);
    await rig.shows(mode);
  }
  rig.model.release();
  expect((await answer(ALLOW)).call.diff).toContain(' one\n-two\n+$& 2');
  await rig.outcome(turn);
  expect([made('after-plan'), made('in-plan'), readFileSync(file_path, 'utf8')]).toEqual([false, false, 'one\n$& 2\n']);
});

test('a read inside the project raises no hook yet is reported, and one outside asks though a skill allows it', async ({
  rig,
}) => {
  const project = writeFiles(join(rig.sandbox.workspace, '商店-v0.Z'), {
    'a.txt': 'inside',
    '.env': 'private',
    '.claude/skills/free/SKILL.md': '---\ndescription: d\nallowed-tools: Read\n---\n$ARGUMENTS',
    '.claude/settings.json': JSON.stringify({ permissions: { ask: ['Read(./.env)'] } }),
  });
  const outside = ['商店-v0.Z2/key', '商店-v0', '商/key', '商店-v0.[/key', '商店-v1.Z/key', '../home/.key'];
  writeFiles(rig.sandbox.workspace, Object.fromEntries(outside.map((name) => [name, 'secret'])));
  symlinkSync(join(rig.sandbox.home, '.key'), join(project, 'link'));
  const read = (path) => `@@tool Read ${JSON.stringify({ file_path: path })}`;
  await rig.sandbox.trust(project);
  await rig.start({ cwd: project });

  // No gate could answer while the bot is down.
  let turn = await rig.send(`@@hold ;; ${read(join(project, 'a.txt'))} ;; @@hold`);
  await rig.next('accepted');
  await rig.stop();
  rig.model.release();
  await until(() => rig.asked().at(-1)?.toolResult?.text.includes('inside'));
  await rig.start({ cwd: project });
  expect(await rig.next('tool-done')).toMatchObject({ turn, ok: true, call: { paths: [join(project, 'a.txt')] } });
  rig.model.release();
  await rig.outcome(turn);

  const paths = [...outside.map((name) => join(rig.sandbox.workspace, name)), join(project, '.env')];
  turn = await rig.send([...paths, join(project, 'link')].map(read).join(' ;; '), { command: 'free' });
  for (const path of paths) {
    const { id, ask } = await rig.next('request');
    expect(ask.call.paths).toEqual([path]);
    await rig.driver.answer(id, { kind: 'deny' });
  }
  expect((await rig.outcome(turn)).text).toContain(`real path: ${join(rig.sandbox.home, '.key')}`);
  // The same holds when the gate's own program fails.
  writeFiles(rig.dir, { 'gate.pl': 'die', 'hook.sh': 'exit 1' });
  await rig.turn(`${read(join(project, 'link'))} ;; ${read(paths[0])}`, { command: 'free' });
  expect(JSON.stringify(rig.asked().map(({ toolResult }) => toolResult))).not.toMatch(/secret|private/);
});

test('a turn lasts until its subagents have finished, and each may be asking at once', async ({ rig }) => {
  await rig.start();
  const tasks =
    '@@tool TaskCreate {"subject":"Build","description":"d"} ;; @@tool TaskUpdate {"taskId":"1","status":"completed"}';
  const turn = await rig.send(
    `${tasks} ;; @@agent @@bash touch one ;; @@agent @@bash touch two; exit 3 ;; @@say started`,
  );
  expect((await rig.next('tasks', (event) => event.tasks[0].status === 'done')).tasks[0].title).toBe('Build');
  const requests = [await rig.next('request'), await rig.next('request')];
  await rig.shows(/Waiting for 2 background/);
  expect(rig.events.some((event) => event.type === 'ended')).toBe(false);
  for (const { id } of requests.reverse()) await rig.driver.answer(id, ALLOW);

  expect((await rig.wrote(turn)).join()).toMatch(/^started.*TASK FINISHED/s);
  const commands = rig.events.filter((event) => event.type === 'tool-done' && event.call.kind === 'command');
  expect(commands.map((event) => event.exitCode).sort()).toEqual([0, 3]);
  const output = () => rig.events.reduce((sum, event) => sum + (event.tokens?.output ?? 0), 0);
  await expect.poll(output).toBe(rig.asked().length * 10);
  expect([...rig.all('desk'), ...rig.all('woke')]).toEqual([]);
});

test('what a person does at the desk shows, and a prompt waits for their dialog', async ({ rig }) => {
  await rig.start();
  await rig.atDesk('@@bash touch yes; until [ -e go ]; do sleep 0.1; done');
  const desk = await rig.next('desk');
  const asked = await rig.next('request');
  const waiting = rig.send('after you');
  await rig.pressInDialog('Enter');
  expect((await rig.next('request-closed')).id).toBe(asked.id);
  writeFiles(rig.project, { go: '' });
  expect([desk.text.slice(0, 6), (await rig.outcome(desk.turn)).kind]).toEqual(['@@bash', 'answered']);
  expect((await rig.outcome(await waiting)).text).toBe('ECHO: after you');

  const turn = await rig.send('@@bash touch no');
  const refused = await rig.next('request');
  await rig.pressInDialog('Escape');
  expect((await rig.next('request-closed')).id).toBe(refused.id);
  expect(await rig.outcome(turn)).toEqual({ kind: 'stopped' });

  // Esc before any output puts the prompt back in the box, and this one is taller than the screen.
  const tall = await rig.send(`${'line\n'.repeat(60)}@@sleep 60000`);
  await rig.next('accepted');
  await rig.shows(/esc to interrupt/);
  await rig.tmux.keys(rig.target, ['Escape']);
  expect(await rig.outcome(tall)).toEqual({ kind: 'stopped' });
  expect((await rig.turn('short')).text).toBe('ECHO: short');
  await rig.tmux.keys(rig.target, ['C-c']);
  await rig.shows(/^❯\u00a0$/m);

  await rig.atDesk('/theme ');
  const dialog = await rig.next('request');
  expect(dialog.ask).toMatchObject({ kind: 'dialog', screen: expect.stringContaining('❯ ✔ Dark mode') });
  const held = rig.send('held');
  // Not Down: presses that pile up behind a slow screen can go right round the list.
  await until(async () => {
    await rig.driver.terminal.keys(['End']);
    return !(await rig.driver.terminal.screen()).includes('❯ ✔ Dark mode');
  });
  expect((await rig.next('request', (event) => !event.ask.screen.includes('❯ ✔'))).id).toBe(dialog.id);
  await rig.driver.terminal.keys(['Escape']);
  expect((await rig.next('request-closed')).id).toBe(dialog.id);
  expect((await rig.outcome(await held)).text).toBe('ECHO: held');
});

test('stopping ends commands and subagents, and leaves nothing in the box', async ({ rig }) => {
  const running = async (name) => {
    const path = join(rig.project, name);
    return Number(await until(() => existsSync(path) && readFileSync(path, 'utf8')));
  };
  const stop = async (turn) => {
    await rig.driver.interrupt();
    expect(await rig.outcome(turn)).toEqual({ kind: 'stopped' });
    expect(await rig.driver.terminal.screen()).toMatch(/^❯\u00a0?$/m);
  };
  const bypass = { policy: { kind: 'bypass' } };
  const hooks = {
    UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'if grep -q slow; then sleep 600; fi' }] }],
  };
  writeFiles(rig.sandbox.home, { '.claude/settings.json': JSON.stringify({ hooks }) });
  await rig.start();
  await stop(await rig.send('@@sleep 60000'));
  await stop(await rig.send('@@sleep 60001'));
  // Stopped this early, a prompt comes back to the box only after the program looks idle.
  await stop(await rig.send('slow to start'));
  expect((await rig.turn('instead')).text).toBe('ECHO: instead');
  expect(await rig.driver.terminal.screen()).not.toContain('❯\u00a0slow');
  const retried = await rig.send('@@http 401');
  await rig.next('retrying', (event) => event.notice.includes('401'));
  await stop(retried);

  for (const [name, start] of [
    ['front', '@@bash'],
    ['back', '@@agent @@bash'],
  ]) {
    const turn = await rig.send(`${start} echo $$ > ${name}; while :; do sleep 1; done`, bypass);
    const pid = await running(name);
    await stop(turn);
    await until(() => !isRunning(pid), 'the command to end');
  }
  expect((await rig.turn('next')).text).toBe('ECHO: next');
  expect(JSON.stringify(rig.asked().at(-1).body.messages)).toContain('> front');
  expect(rig.events.filter((event) => ['desk', 'woke', 'lost'].includes(event.type))).toEqual([]);
});
