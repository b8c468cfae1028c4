import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { isRunning } from '../../src/pids.ts';
import { writeFiles } from '../support/sandbox.ts';
import { until } from '../support/until.ts';
import { test } from './rig.ts';

const BYPASS = { policy: { kind: 'bypass' } };
const tool = (name, input) => `@@tool ${name} ${JSON.stringify(input)}`;
const background = (command) => tool('Bash', { command, run_in_background: true });
const after = (file) => `until [ -e ${file} ]; do sleep 0.1; done`;
const server = (name) => `echo $$ > ${name}; echo "it's 开" | cat\nsleep 600`;

const pidOf = async (rig, name) => {
  const path = join(rig.project, name);
  return Number(await until(() => existsSync(path) && readFileSync(path, 'utf8')));
};
const jobOf = (rig, word) => until(() => rig.all('job').find(({ job }) => job.title.includes(word))?.job, word);
async function endOf(rig, word) {
  const { id } = await jobOf(rig, word);
  return (await until(() => rig.all('job-ended').find((event) => event.id === id), `the end of ${word}`)).outcome;
}

test('a background command is a job, and its end wakes a turn that is gated even while the bot is down', async ({
  rig,
}) => {
  writeFiles(rig.sandbox.home, { '.claude/settings.json': '{"permissions":{"allow":["Bash(touch:*)"]}}' });
  await rig.start();
  const timesOut = tool('Bash', { command: `${after('two')}; echo late`, timeout: 500 });
  const turn = await rig.send(`${background(`${after('one')}; echo bye; exit 3`)} ;; ${timesOut}`, BYPASS);
  await rig.outcome(turn);
  expect(rig.all('job', turn).map(({ job, call }) => [job.kind, call])).toEqual(
    rig.all('tool').map(({ call }) => ['command', call.id]),
  );
  expect([rig.all('job').length, rig.all('tool-done')]).toEqual([2, []]);

  await rig.driver.clear();
  await rig.turn('afresh');
  writeFiles(rig.project, { one: '' });
  const woke = await rig.next('woke');
  expect(woke.job).toBe((await jobOf(rig, 'bye')).id);
  expect((await rig.outcome(woke.turn)).text).toBe('TASK FINISHED');
  expect(await endOf(rig, 'bye')).toEqual({ kind: 'finished', ok: false, exitCode: 3, output: 'bye' });

  await rig.stop();
  rig.model.script = ({ prompt }) => (prompt.includes('TASK FINISHED') ? '@@bash touch woken' : undefined);
  writeFiles(rig.project, { two: '' });
  await rig.shows(/PreToolUse hook/);
  expect(existsSync(join(rig.project, 'woken'))).toBe(false);
  await rig.start();
  await rig.outcome((await rig.next('woke')).turn);
  expect(await endOf(rig, 'late')).toEqual({ kind: 'finished', ok: true, exitCode: 0, output: 'late' });
  expect([existsSync(join(rig.project, 'woken')), rig.all('desk')]).toEqual([true, []]);

  // One that ends during the agent's last words keeps the turn going, or a run would end without the real answer.
  rig.model.script = undefined;
  const last = await rig.send(`${background(after('three'))} ;; @@hold ;; @@say will report`, BYPASS);
  await until(() => rig.asked().at(-1).toolResult?.text.includes('background'), 'the last words to be asked for');
  writeFiles(rig.project, { three: '' });
  await endOf(rig, 'three');
  rig.model.release();
  expect(await rig.wrote(last)).toEqual([expect.stringMatching(/^will report/), 'TASK FINISHED']);
  expect(rig.all('woke')).toHaveLength(2);
});

test('stopping a job or a turn spares the other jobs and wakes nobody, and a relaunch says what it ends', async ({
  rig,
}) => {
  const command = `setsid sh -c 'echo $$ > helper; exec sleep 604' >/dev/null 2>&1 &`;
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command }] }] };
  writeFiles(rig.sandbox.home, { '.claude/settings.json': JSON.stringify({ hooks }) });
  await rig.start();
  const steps = [
    background(server('first')),
    background(server('second')),
    tool('Monitor', { command: 'echo $$ > watch; sleep 600', description: 'watch', timeout_ms: 600_000 }),
    `@@agent ${background(server('delegated'))}`,
    '@@bash nohup sleep 601 >/dev/null 2>&1 & echo $! > left',
    '@@bash (sleep 602; true) & echo $! > subshell',
  ];
  await rig.turn(steps.join(' ;; '), BYPASS);
  const names = ['first', 'second', 'watch', 'delegated', 'left', 'subshell'];
  const pids = await Promise.all(names.map((name) => pidOf(rig, name)));
  const alive = () => names.filter((_, index) => isRunning(pids[index]));
  expect((await jobOf(rig, '602')).title).toBe('(sleep 602; true) & echo $! > subshell');
  await rig.stop();
  await rig.start();

  for (const word of ['> first', '> watch', '> delegated', '602']) {
    await rig.driver.stopJob((await jobOf(rig, word)).id);
    expect(await endOf(rig, word)).toEqual({ kind: 'stopped' });
  }
  expect(alive()).toEqual(['second', 'left']);
  await rig.turn('hello');
  expect(JSON.stringify(rig.asked().at(-1).body.messages)).toContain('A person stopped your background task');

  const pid = rig.driver.pid();
  for (const [name, start] of [
    ['own', `${background(server('own'))} ;; @@sleep 60000`],
    ['orphan', '@@bash sleep 603 & echo $! > orphan ;; @@sleep 60000'],
    ['sub', `@@agent @@bash ${server('sub')}`],
  ]) {
    const turn = await rig.send(start, BYPASS);
    const own = await pidOf(rig, name);
    if (name === 'orphan') await rig.next('tool-done');
    else await rig.next('job');
    await rig.driver.interrupt();
    expect([await rig.outcome(turn), isRunning(own)]).toEqual([{ kind: 'stopped' }, false]);
  }
  expect(await endOf(rig, '> own')).toEqual({ kind: 'stopped' });
  expect(isRunning(await pidOf(rig, 'helper')), "what the user's hook started").toBe(true);

  // The news of a job that ends during a command waits in Claude Code's queue, and Esc sets it off.
  const last = await rig.send(`${background(after('busy'))} ;; @@bash touch busy; sleep 600`, BYPASS);
  expect((await endOf(rig, '-e busy')).kind).toBe('finished');
  await rig.driver.interrupt();
  expect(await rig.outcome(last)).toEqual({ kind: 'stopped' });

  writeFiles(rig.project, { '.claude/commands/late.md': 'Installed later' });
  expect((await rig.turn('', { command: 'late', policy: { kind: 'auto' } })).text).toMatch(/^ECHO: \/late/);
  await rig.shows(/auto mode on/);
  expect([rig.driver.pid(), alive(), rig.all('woke'), rig.all('desk')]).toEqual([pid, ['second', 'left'], [], []]);

  await rig.turn('hi', { model: 'haiku' });
  expect([await endOf(rig, '> second'), alive()]).toEqual([{ kind: 'relaunched' }, ['left']]);
  process.kill(pids[names.indexOf('left')]);
  expect((await endOf(rig, '601')).kind).toBe('finished');
});

test('one subagent can be stopped while another finishes', async ({ rig }) => {
  await rig.start();
  const turn = await rig.send(
    `@@agent @@bash ${server('slow')} ;;; @@bash touch more ;; @@agent @@bash ${after('go')}`,
    BYPASS,
  );
  const pid = await pidOf(rig, 'slow');
  const [first, second] = await until(() => rig.all('job').length === 2 && rig.all('job').map(({ job }) => job));
  await rig.driver.stopJob(first.id);
  writeFiles(rig.project, { go: '' });
  expect((await rig.outcome(turn)).text).toBe('TASK FINISHED');
  expect([first.kind, isRunning(pid), existsSync(join(rig.project, 'more'))]).toEqual(['subagent', false, false]);
  expect(rig.all('job-ended')).toMatchObject([
    { id: first.id, outcome: { kind: 'stopped' } },
    { id: second.id, outcome: { kind: 'finished', ok: true } },
  ]);
});

test('wake-ups are jobs that outlast a relaunch, and one that was stopped never reaches the model', async ({ rig }) => {
  const cron = (prompt) => tool('CronCreate', { cron: '0 0 1 1 *', prompt });
  const later = tool('ScheduleWakeup', { delaySeconds: 3000, reason: 'r', prompt: 'look again', noop: false });
  const reached = (text) => rig.asked().filter(({ prompt }) => prompt === text).length;
  await rig.start();
  await rig.turn(`${cron('water the "plants"')} ;; ${cron('feed the cat')} ;; ${later} ;; @@say set`, BYPASS);
  expect(rig.all('job').map(({ job }) => job)).toMatchObject(
    Array(3).fill({ kind: 'wake-up', dueAt: expect.any(Number) }),
  );
  await rig.turn('hi', { model: 'haiku' });
  await rig.driver.stopJob((await jobOf(rig, 'plants')).id);

  // A wake-up comes as a prompt like any other, so typing its text saves waiting for the hour.
  await rig.atDesk('water the "plants"');
  await rig.shows(/blocked by hook[\s\S]*❯\u00a0water/);
  await rig.tmux.keys(rig.target, ['C-c']);
  await rig.shows(/^❯\u00a0?$/m);
  await rig.atDesk('feed the cat');
  const woke = await rig.next('woke');
  await rig.outcome(woke.turn);
  expect([woke.job, reached('water the "plants"')]).toEqual([(await jobOf(rig, 'cat')).id, 0]);
  expect((await rig.turn('water the "plants"')).text).toContain('plants');
  expect([await endOf(rig, 'look again'), await endOf(rig, 'plants'), rig.all('job-ended').length]).toEqual([
    { kind: 'relaunched' },
    { kind: 'stopped' },
    2,
  ]);

  // Claude Code takes them up again with the conversation, but the session has given them up.
  await rig.driver.close();
  await rig.start();
  await rig.atDesk('feed the cat');
  await rig.shows(/blocked by hook[\s\S]*❯\u00a0feed/);
  await rig.turn('bye');
  expect([reached('feed the cat'), rig.all('job').length, rig.all('desk')]).toEqual([1, 3, []]);
});
