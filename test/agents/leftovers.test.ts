import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isRunning } from '../../src/pids.ts';
import { signal } from '../support/processes.ts';
import { CLIS, writeFiles } from '../support/sandbox.ts';
import { until } from '../support/until.ts';
import { takeSeat } from './seat.ts';

const BYPASS = { policy: { kind: 'bypass' } };

/** An agent with a process of its own that is slow to end, as the whole program is when its pane has just died. */
async function slowToEnd(name) {
  const seat = await takeSeat(name);
  onTestFinished(() => seat.leave());
  seat.reportOnFailure();
  const bin = writeFiles(join(seat.sandbox.root, 'wrappers'));
  const script = `#!/bin/sh\n(trap '' HUP; sleep 600 > /dev/null 2>&1 &)\nexec ${join(CLIS, name)} "$@"\n`;
  writeFileSync(join(bin, name), script, { mode: 0o755 });
  seat.sandbox.env.PATH = [bin, seat.sandbox.env.PATH].join(delimiter);
  await seat.start();
  return seat;
}

test('when Claude Code dies as a turn ends, neither it nor a known job is taken for a new job', async () => {
  const seat = await slowToEnd('claude');
  const server = JSON.stringify({ command: 'sleep 500', run_in_background: true });
  await seat.send(`@@tool Bash ${server} ;; @@hold ;; @@say started`, BYPASS);
  await seat.next('job');
  const pid = seat.driver.pid();
  await seat.driver.detach();
  seat.model.release();
  const spool = join(seat.dir, 'events');
  const isStop = (name) => /"hook_event_name":"Stop".*\}\s*$/s.test(readFileSync(join(spool, name), 'utf8'));
  await until(() => readdirSync(spool).some(isStop), "the turn's last hook");
  signal(pid);
  await until(() => !isRunning(pid), 'Claude Code to die');
  await seat.sandbox.tmux(['kill-server']);

  expect(await seat.start()).toBe('launched');
  expect((await seat.outcome()).text).toContain('started');
  expect(seat.all('job').map(({ job }) => job.title)).toEqual(['sleep 500']);
});

test("what remains of Codex's terminal program is not taken for a job", async () => {
  const seat = await slowToEnd('codex');
  await seat.turn('@@say hello');
  const tui = await until(async () => {
    const pane = await seat.context.tmux.pane({ session: 'gsd-shop', window: 'main' });
    return (await seat.driver.terminal.screen()).includes('hello') && pane;
  });
  signal(tui.pid);
  await until(() => !isRunning(tui.pid), 'the terminal program to die');
  await seat.turn('@@bash true', BYPASS);
  expect(seat.all('job')).toEqual([]);
});
