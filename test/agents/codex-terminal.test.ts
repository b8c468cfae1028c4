import { expect } from 'vitest';
import { signal } from '../support/processes.ts';
import { writeFiles } from '../support/sandbox.ts';
import { until } from '../support/until.ts';
import { test } from './codex.ts';

const waitFor = (file) => `@@bash until [ -e ${file} ]; do sleep 0.05; done`;

test('reports a turn typed at the desk and an approval given there, and a prompt waits for it', async ({ seat }) => {
  await seat.atDesk();
  await seat.type('@@escalate touch desk');
  const { turn, text } = await seat.next('desk');
  const { id } = await seat.next('request');
  expect(text).toBe('@@escalate touch desk');
  const sent = seat.send('from the phone');
  await seat.onScreen('Yes, proceed');
  await seat.driver.terminal.keys(['y']);
  await sent;
  expect(await seat.next('request-closed')).toMatchObject({ id });
  expect((await seat.outcome(turn)).text).toContain('RESULT');
  expect([(await seat.outcome()).text, seat.read('desk')]).toEqual(['ECHO: from the phone', '']);
});

test('the first look at the terminal shows the conversation, and a picture of it starts it too', async ({ seat }) => {
  await seat.driver.clear();
  await seat.turn('unseen so far');
  expect(await seat.driver.terminal.screen()).toContain('ECHO: unseen so far');
  await seat.driver.clear();
  await seat.turn('in a browser');
  const picture = async () => (await seat.context.tmux.picture({ session: 'gsd-shop' }, 0)).lines.join('\n');
  await until(async () => (await picture()).includes('ECHO: in a browser'), 'a picture of the answer');
});

test('follows /new in the terminal', async ({ seat }) => {
  const before = seat.conversation;
  await seat.atDesk();
  await seat.type('/new');
  await until(() => seat.conversation !== before, 'a new conversation');
  await seat.turn('a fresh start');
  expect(seat.shown('a fresh start')).not.toContain('ECHO: ping');
  await seat.onScreen('ECHO: a fresh start');
});

test('opens the terminal again when a person quits it', async ({ seat }) => {
  await seat.atDesk();
  const before = seat.processes();
  await seat.type('/quit');
  await until(() => before.some((pid) => !seat.processes().includes(pid)), 'the terminal program to exit');
  await until(() => seat.processes().some((pid) => !before.includes(pid)), 'another to start');
  await seat.turn('after quitting');
  await seat.onScreen('ECHO: after quitting');
});

test('reopens a terminal that was killed', async ({ seat }) => {
  await until(() => seat.context.tmux.pane({ session: 'gsd-shop', window: 'main' }));
  signal((await seat.context.tmux.pane({ session: 'gsd-shop', window: 'main' })).pid);
  await until(async () => (await seat.context.tmux.pane({ session: 'gsd-shop', window: 'main' })).dead);
  await seat.turn('on a new screen');
  await seat.onScreen('ECHO: on a new screen');
});

test('words and ! commands typed at the desk are turns of their own, also during a turn from the chat', async ({
  seat,
}) => {
  await seat.atDesk();
  await seat.type('!echo alone');
  await seat.outcome((await seat.next('desk', ({ text }) => text === '!echo alone')).turn);

  await seat.send(`@@say for the phone ;; ${waitFor('typed')}`, {
    policy: { kind: 'bypass' },
  });
  await seat.next('tool');
  await seat.type('!echo mean$((1))while');
  await seat.onScreen('mean1while');
  await seat.type('from the desk');
  await seat.onScreen(/submitted.*from the desk/s);
  writeFiles(seat.project, { typed: '' });
  await until(() => seat.all('ended').length === 3, 'three turns');
  expect(seat.all('desk').map(({ text }) => text)).toEqual(['from the desk', '!echo mean$((1))while']);
  const turns = [seat.prompt, ...seat.all('desk')].map(({ turn }) => turn);
  expect(seat.all('ended').map(({ turn }) => turn)).toEqual(turns);
  expect(seat.all('ended').map(({ outcome }) => outcome.text)).toEqual(['for the phone', 'ECHO: from the desk', '']);
  expect(seat.all('tool-done').at(-1)).toMatchObject({ turn: turns[2], output: 'mean1while\n' });
});

test('a prompt from the chat leaves the Plan mode that was chosen at the desk', async ({ seat }) => {
  await seat.atDesk();
  await seat.type('/plan');
  await seat.onScreen('Plan mode');
  await seat.type('planning');
  await seat.outcome((await seat.next('desk')).turn);
  await seat.away(() => {});
  await seat.turn('working');
  const lastMode = (prompt) => seat.shown(prompt).split('<collaboration_mode>#').at(-1).slice(0, 40);
  expect([lastMode('planning'), lastMode('working')]).toEqual([
    expect.stringContaining('Plan'),
    expect.stringContaining('Default'),
  ]);
});

test('a turn that words from the desk have ended is not told again after a restart', async ({ seat }) => {
  await seat.atDesk();
  await seat.send(waitFor('joined'), { policy: { kind: 'bypass' } });
  await seat.next('tool');
  await seat.type(waitFor('restarted'));
  await seat.onScreen(/submitted.*restarted/s);
  writeFiles(seat.project, { joined: '' });
  const second = await seat.next('desk');
  await seat.away(() => {});
  writeFiles(seat.project, { restarted: '' });
  await seat.outcome(second.turn);
  expect(seat.events.filter(({ turn }) => turn && turn !== second.turn)).toEqual([]);
});
