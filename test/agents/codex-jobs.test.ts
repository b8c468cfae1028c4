import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { Rpc } from '../../src/agents/codex/rpc.ts';
import { writeFiles } from '../support/sandbox.ts';
import { until } from '../support/until.ts';
import { test } from './codex.ts';

const BYPASS = { policy: { kind: 'bypass' } };
const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.05; done`;
const sleeper = (name) => `echo $$ > ${name}; exec sleep 600`;
const pidIn = async (seat, name) => Number(await until(() => seat.read(name)));
const endOf = async (seat, { job }) => (await seat.next('job-ended', ({ id }) => id === job.id)).outcome;
const outputTokens = (events) => events.reduce((sum, event) => sum + (event.tokens?.output ?? 0), 0);
const spawn = (name) => `@@tool collaboration.spawn_agent {"task_name":"${name}","message":"go","fork_turns":"none"}`;
const isChild = (seat, { body }) => body.client_metadata.thread_id !== seat.conversation;

test('a command that outlives its turn is a job, heard from after /new and after a restart', async ({ seat }) => {
  const commands = ['one', 'two', 'three'].map((name) => `${waitFor(name)}; echo ${name} burnt; exit 3`);
  await seat.turn(commands.map((command) => `@@background ${command}`).join(' ;; '), BYPASS);
  const jobs = commands.map((command) => seat.all('job').find(({ job }) => job.title === command));
  expect(jobs.map(({ call }) => call)).toEqual(seat.all('tool').map(({ call }) => call.id));
  expect(seat.all('tool-done')).toEqual([]);
  const burnt = (name) => ({ kind: 'finished', ok: false, exitCode: 3, output: `${name} burnt\n` });

  await seat.driver.clear();
  writeFiles(seat.project, { one: '' });
  expect(await endOf(seat, jobs[0])).toEqual(burnt('one'));

  await seat.away(async () => {
    writeFiles(seat.project, { two: '' });
    await seat.onDisk(/two burnt\\n/);
  });
  expect(seat.all('job-ended')).toEqual([{ type: 'job-ended', id: jobs[1].job.id, outcome: burnt('two') }]);
  writeFiles(seat.project, { three: '' });
  expect(await endOf(seat, jobs[2])).toEqual(burnt('three'));
});

test('a job outlives the first look at the terminal while the bot is away', async ({ seat }) => {
  await seat.driver.clear();
  await seat.turn(`@@background ${waitFor('seen')} ;; @@say serving`, BYPASS);
  const [job] = seat.all('job');
  expect(await seat.away(() => seat.onScreen('• serving'))).toBe('adopted');
  writeFiles(seat.project, { seen: '' });
  expect(await endOf(seat, job)).toMatchObject({ kind: 'finished', exitCode: 0 });
});

test('stopping a turn spares the jobs of earlier ones, and each job can be stopped alone', async ({ seat }) => {
  const daemon = (name) => `@@bash setsid sh -c '${sleeper(name)}' >/dev/null 2>&1 & ${waitFor(name)}`;
  await seat.turn(`@@background ${sleeper('server')} ;; ${daemon('daemon')}`, BYPASS);
  const [server, left] = seat.all('job');
  expect([server.job.title, left.job.title]).toEqual([sleeper('server'), 'sleep 600']);

  await seat.send(`@@background ${sleeper('own')} ;; ${daemon('own-daemon')} ;; @@bash ${sleeper('last')}`, BYPASS);
  const pids = await Promise.all(['server', 'daemon', 'own', 'own-daemon', 'last'].map((name) => pidIn(seat, name)));
  const alive = () => pids.filter((pid) => seat.processes().includes(pid));
  await seat.driver.interrupt();
  await expect.poll(alive).toEqual(pids.slice(0, 2));
  expect([seat.all('job'), seat.all('job-ended')]).toEqual([[], []]);

  await seat.away(() => {});
  await seat.driver.stopJob(left.job.id);
  expect([await endOf(seat, left), alive()]).toEqual([{ kind: 'stopped' }, [pids[0]]]);
  await seat.driver.stopJob(server.job.id);
  expect(await endOf(seat, server)).toEqual({ kind: 'stopped' });
  await expect.poll(alive).toEqual([]);
  expect(seat.all('job-ended')).toHaveLength(2);
});

test('a subagent is a job that can be stopped alone', async ({ seat }) => {
  seat.model.script = async (request) => {
    if (isChild(seat, request)) return `@@bash ${sleeper('child')}`;
    if (request.toolResults.length > 0) await pidIn(seat, 'child');
  };
  await seat.send(spawn('taster'), BYPASS);
  const started = await seat.next('job');
  expect(started.job).toMatchObject({ kind: 'subagent', title: 'taster' });
  const pid = await pidIn(seat, 'child');
  await seat.driver.stopJob(started.job.id);
  expect([await endOf(seat, started), (await seat.outcome()).kind]).toEqual([{ kind: 'stopped' }, 'answered']);
  await until(() => !seat.processes().includes(pid), "the subagent's command to end");
  seat.model.script = undefined;
});

test('a turn that ends while the bot is down is told whole, with its job, and counted once', async ({ seat }) => {
  const before = seat.model.requests.length;
  seat.model.script = async (request) => {
    if (request.side) return undefined;
    if (isChild(seat, request)) return '@@say tasted';
    if (request.toolResults.length === 1) await until(() => seat.read('bot-down') === '');
    if (request.toolResults.length < 3) return undefined;
    await seat.onDisk(/"last_agent_message":"tasted"/);
    return undefined;
  };
  const late = `@@background ${sleeper('late')}`;
  const steps = ['@@say diagnosis', '@@bash true', '@@say more', spawn('critic'), late];
  await seat.send(steps.join(' ;; '), BYPASS);
  await seat.next('usage');
  const heard = seat.events;
  await seat.away(async () => {
    writeFiles(seat.project, { 'bot-down': '' });
    await seat.onDisk(new RegExp(`${seat.prompt.turn}.*"last_agent_message":"RESULT`, 's'));
  });
  seat.model.script = undefined;
  expect((await seat.outcome()).text).toMatch(/^RESULT/);
  expect(seat.all('said').map(({ text }) => text)).toEqual(['diagnosis', 'more', expect.stringMatching(/^RESULT/)]);
  const started = await seat.next('job', ({ job }) => job.kind === 'command');
  const responses = seat.model.requests.slice(before).filter((request) => !request.side).length;
  expect([responses, outputTokens([...heard, ...seat.events])]).toEqual([5, 50]);
  await seat.away(() => {});
  expect(seat.events.filter(({ type }) => type !== 'conversation' && type !== 'model')).toEqual([]);
  await seat.driver.stopJob(started.job.id);
});

test('a resumed or forked conversation counts only new tokens, those of /compact included', async ({ seat }) => {
  await seat.turn('earlier');
  for (const fork of [false, true]) {
    await seat.driver.close();
    await seat.start({ fork });
    await seat.turn('', { command: 'compact' });
    expect(outputTokens(seat.events)).toBe(10);
    await seat.turn('later');
    expect(outputTokens(seat.events)).toBe(10);
  }
});

test('a goal is a wake-up: its turns are begun by the agent, until it is stopped', async ({ seat }) => {
  await seat.atDesk();
  let turns = 0;
  seat.model.script = () => (turns++ < 2 ? undefined : new Promise(() => {}));
  await seat.type('/goal Brew');
  const goal = await seat.next('job');
  expect(goal.job).toMatchObject({ kind: 'wake-up', title: 'Brew' });
  const woke = await seat.next('woke', ({ job }) => job === goal.job.id);
  expect(seat.all('desk')).toEqual([]);
  expect((await seat.outcome(woke.turn)).kind).toBe('answered');
  await until(() => turns === 3, 'a third turn');
  await seat.driver.stopJob(goal.job.id);
  await seat.driver.interrupt();
  expect(await endOf(seat, goal)).toEqual({ kind: 'stopped' });
  seat.model.script = undefined;
  expect((await seat.turn('at rest')).text).toBe('ECHO: at rest');
  expect(seat.all('job')).toEqual([]);
});

test('a server whose notes predate jobs is adopted with its commands, and dying ends them', async ({ seat }) => {
  await seat.turn(`@@background ${sleeper('old')}`, BYPASS);
  const started = await seat.next('job');
  const path = join(seat.dir, 'codex.json');
  const adopted = await seat.away(() => {
    const { jobs, counted, ...older } = JSON.parse(readFileSync(path, 'utf8'));
    writeFileSync(path, JSON.stringify(older));
  });
  expect([adopted, seat.all('job'), seat.all('usage')]).toEqual(['adopted', [started], []]);
  expect(await seat.away(() => seat.sandbox.tmux(['kill-server']))).toBe('launched');
  expect(await endOf(seat, started)).toEqual({ kind: 'relaunched' });
});

test('a slow hook is reported as what the agent is busy with, and one that blocks gives its reason', async ({
  stopped: seat,
}) => {
  const guard = 'if grep -q customer; then echo No names >&2; exit 2; fi';
  const hook = (event) =>
    `\n[[hooks.${event}]]\n[[hooks.${event}.hooks]]\ntype = "command"\ncommand = "${guard}; ${waitFor(event)}"\n`;
  appendFileSync(seat.configPath, hook('UserPromptSubmit') + hook('Stop'));
  const listed = await Rpc.withTemporaryServer('codex', seat.sandbox.env, (rpc) =>
    rpc.call('hooks/list', { cwds: [seat.project] }),
  );
  for (const { key, currentHash } of listed.data[0].hooks) {
    appendFileSync(seat.configPath, `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`);
  }
  await seat.start();
  await seat.send('hooked');
  for (const event of ['UserPromptSubmit', 'Stop']) {
    const busy = await seat.next('busy', ({ notice }) => notice.toLowerCase().includes(event.toLowerCase()));
    expect(busy.turn).toBe(seat.prompt.turn);
    writeFiles(seat.project, { [event]: '' });
  }
  expect((await seat.outcome()).text).toBe('ECHO: hooked');
  expect(await seat.turn('about a customer')).toMatchObject({
    kind: 'failed',
    cause: 'hook',
    error: expect.stringContaining('No names'),
  });
});
