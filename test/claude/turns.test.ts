import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeFiles } from '../support/sandbox.ts';
import { until } from '../support/until.ts';
import { test } from './rig.ts';

const BYPASS = { policy: { kind: 'bypass' } };
const after = (file) => `until [ -e ${file} ]; do sleep 0.1; done`;
const hook = (command) => [{ hooks: [{ type: 'command', command }] }];

test('all that the agent wrote is reported in order, also if the bot was down, and every token is counted', async ({
  rig,
}) => {
  rig.model.echoResults = false;
  await rig.start();
  let turn = await rig.send(
    '@@say the cause\\nis this ;; @@bash true ;; @@say also ;; @@bash false && grep a b ;; @@say see above',
    BYPASS,
  );
  expect(await rig.wrote(turn)).toEqual(['the cause\nis this', 'also', 'see above']);
  // Claude Code takes the exit code for that of grep, and calls it a success with no matches.
  expect(rig.all('tool-done', turn)).toMatchObject([
    { ok: true, exitCode: 0 },
    { ok: false, exitCode: 1 },
  ]);

  turn = await rig.send(`@@say before ;; @@bash ${after('go')} ;; @@say after`, BYPASS);
  await rig.shows(/● before/);
  await rig.shows(/Running…/);
  await rig.stop();
  writeFiles(rig.project, { go: '' });
  await rig.shows(/● after[\s\S]*done/);
  await rig.start();
  expect(await rig.wrote(turn)).toEqual(['before', 'after']);

  const output = (of) => rig.all('usage', of).reduce((sum, { tokens }) => sum + tokens.output, 0);
  await expect.poll(() => output(), { timeout: 10_000 }).toBe(rig.asked().length * 10);
  turn = await rig.send('', { command: 'compact' });
  await rig.outcome(turn);
  await expect.poll(() => output(turn), { timeout: 10_000 }).toBe(10);
});

test('what is typed at the desk is a turn of its own, with its text', async ({ rig }) => {
  const deskTurn = async () => {
    const { turn, text } = await rig.next('desk');
    return [text, (await rig.outcome(turn)).text];
  };
  await rig.start();
  let turn = await rig.send('@@say for the chat ;; @@hold');
  await rig.next('text');
  await rig.atDesk('@@say for the desk');
  await rig.shows(/for the desk/);
  rig.model.release();
  expect(await rig.wrote(turn)).toEqual(['for the chat']);
  expect(await deskTurn()).toEqual(['@@say for the desk', 'for the desk']);

  await rig.shows(/● for the desk[\s\S]*done/);
  await rig.tmux.keys(rig.target, ['!']);
  await rig.shows(/^!\u00a0/m);
  await rig.atDesk('echo x');
  expect(await deskTurn()).toEqual(['!echo x', expect.stringContaining('<bash-stdout>x')]);

  turn = await rig.send(`@@agent @@bash ${after('go')} ;; @@say delegated`, BYPASS);
  await rig.shows(/Waiting for 1 background/);
  await rig.atDesk('@@say meanwhile');
  expect(await deskTurn()).toEqual(['@@say meanwhile', 'meanwhile']);
  writeFiles(rig.project, { go: '' });
  expect(await rig.wrote(turn)).toEqual([expect.stringMatching(/^delegated/), 'TASK FINISHED']);
  expect(rig.all('woke')).toEqual([]);
});

test("the user's slow hooks are waited for visibly, and a denied or stopped plan leaves no plan mode", async ({
  rig,
}) => {
  const hooks = {
    SessionStart: hook(after('started')),
    Stop: hook(`grep -q slow || exit 0; ${after('go')}; touch finished`),
  };
  writeFiles(rig.sandbox.home, { '.claude/settings.json': JSON.stringify({ hooks }) });
  await rig.start();
  let turn = await rig.send('@@say slow');
  expect((await rig.next('busy')).turn).toBe(turn);
  writeFiles(rig.project, { started: '' });
  await rig.outcome(turn);
  const next = rig.send('next');
  const busy = await rig.next('busy');
  writeFiles(rig.project, { go: '' });
  expect(busy).toMatchObject({ turn: await next, notice: expect.stringContaining('Stop hook') });
  expect([(await rig.outcome(busy.turn)).text, existsSync(join(rig.project, 'finished'))]).toEqual([
    'ECHO: next',
    true,
  ]);

  for (const refuse of [({ id }) => rig.driver.answer(id, { kind: 'deny' }), () => rig.driver.interrupt()]) {
    turn = await rig.send('@@plan');
    await refuse(await rig.next('request'));
    await rig.outcome(turn);
    expect(rig.all('tool-refused', turn)).toHaveLength(1);
    await rig.shows(/manual mode on/);
  }
  await rig.tmux.keys(rig.target, ['BTab']);
  await rig.shows(/accept edits on/);
  await rig.turn('hi');
  expect(await rig.driver.terminal.screen()).toContain('manual mode on');
});

test('a failure whose hook comes late fails the same way, and does not fail the next turn', async ({ rig }) => {
  // Every hook begins with `cat`. This one holds a failure back for as long as the test says.
  const gate = join(rig.project, 'late');
  const cat = `#!/bin/sh
body=$(/bin/cat "$@")
case $body in *'"StopFailure"'*) while [ -e '${gate}' ]; do sleep 0.1; done ;; esac
printf '%s\\n' "$body"`;
  writeFileSync(join(rig.sandbox.bin, 'cat'), cat, { mode: 0o755 });
  await rig.start({ env: { ...rig.sandbox.env, CLAUDE_CODE_MAX_RETRIES: '0' } });
  const onTime = [await rig.turn('@@http 529'), await rig.turn('@@http 401')];
  expect(onTime).toMatchObject([{ retryable: true }, { retryable: false, cause: 'login' }]);
  writeFileSync(gate, '');
  expect([await rig.turn('@@http 529'), await rig.turn('@@http 401')]).toEqual(onTime);

  const turn = await rig.send('@@hold ;; @@say fine');
  await rig.next('accepted');
  const notes = () => readFileSync(join(rig.dir, 'claude.json'), 'utf8');
  const before = notes();
  await rig.sandbox.run('rm', [gate]);
  await until(() => notes() !== before, 'the late hook');
  rig.model.release();
  expect(await rig.outcome(turn)).toEqual({ kind: 'answered', text: 'fine' });
});
