import { join } from 'node:path';
import { expect } from 'vitest';
import { Rpc } from '../../src/agents/codex/rpc.ts';
import { test } from '../agents/codex.ts';
import { until } from '../support/until.ts';

test('allowing a bare shell does not let Codex type commands into it', async ({ seat }) => {
  seat.model.script = ({ toolResults: [started = ''] }) => {
    const typing = { session_id: Number(/session ID (\d+)/.exec(started)?.[1] ?? 0), chars: 'touch typed\n' };
    const shell = { cmd: 'sh', tty: true, yield_time_ms: 300 };
    return `@@tool exec_command ${JSON.stringify(shell)} ;; @@tool write_stdin ${JSON.stringify(typing)}`;
  };
  await seat.send('open a shell');
  await seat.next('accepted');
  await until(() => seat.all('request').length + seat.all('ended').length);
  if (seat.all('request').length > 0) await seat.answer({ kind: 'allow' });
  await seat.outcome();
  seat.model.script = undefined;
  expect(seat.read('typed')).toBeUndefined();
});

test('once the chat has left bypass, a turn typed at the desk asks', async ({ seat }) => {
  await seat.atDesk();
  await seat.turn('last in bypass', { policy: { kind: 'bypass' } });
  await seat.onScreen(/ECHO: last in bypass.*Worked/s);
  seat.policy = { kind: 'ask' };
  await seat.driver.narrow(seat.policy);
  // The terminal program sends the settings that it last heard of. It hears in order, so a new name shows that it has.
  const other = await Rpc.connect(join(seat.dir, 'codex.sock'));
  await other.call('thread/name/set', { threadId: seat.conversation, name: 'narrowed' });
  other.close();
  await seat.onScreen('narrowed');
  await seat.type('@@bash touch at-desk');
  expect((await seat.answer({ kind: 'deny' })).call.detail).toBe('touch at-desk');
  await seat.outcome((await seat.next('desk')).turn);
  expect(seat.read('at-desk')).toBeUndefined();
});

test('a prompt that the terminal sends before it has heard that the chat left bypass is stopped', async ({ seat }) => {
  await seat.turn('last in bypass', { policy: { kind: 'bypass' } });
  seat.policy = { kind: 'ask' };
  await seat.driver.narrow(seat.policy);
  const terminal = await Rpc.connect(join(seat.dir, 'codex.sock'));
  const type = async (text, settings) => {
    await terminal.call('turn/start', { threadId: seat.conversation, input: [{ type: 'text', text }], ...settings });
    return (await seat.next('desk', (event) => event.text === text)).turn;
  };
  const outdated = { approvalPolicy: 'never', sandboxPolicy: { type: 'dangerFullAccess' } };
  expect(await seat.outcome(await type('@@sleep 2000 ;; @@bash touch too-soon', outdated))).toEqual({
    kind: 'stopped',
  });

  // Nor do its settings stay for the next one.
  const next = await type('@@bash touch later');
  terminal.close();
  expect((await seat.answer({ kind: 'deny' })).call.detail).toBe('touch later');
  expect((await seat.outcome(next)).kind).toBe('answered');
  expect([seat.read('too-soon'), seat.read('later')]).toEqual([undefined, undefined]);
});
