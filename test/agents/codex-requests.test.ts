import fc from 'fast-check';
import { expect } from 'vitest';
import { unwrap } from '../../src/agents/codex/calls.ts';
import { shellWord } from '../../src/tmux/syntax.ts';
import { until } from '../support/until.ts';
import { test } from './codex.ts';

test('reads without asking or a snapshot, even when read-only', async ({ seat }) => {
  for (const kind of ['ask', 'read-only']) {
    expect((await seat.turn('@@bash cat README.md', { policy: { kind } })).text).toContain('sells tea');
    expect([seat.all('request'), seat.snapshotted]).toEqual([[], false]);
  }
});

test('asks before reading outside the project, and runs an allowed command exactly once, quick or slow', async ({
  seat,
}) => {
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

test('under auto, writes in the project after a snapshot, and asks to leave it', async ({ seat }) => {
  await seat.send('@@bash touch inside ;; @@escalate touch ../outside', { policy: { kind: 'auto' } });
  expect(seat.snapshotted).toBe(true);
  expect((await seat.answer({ kind: 'deny' })).call.detail).toBe('touch ../outside');
  await seat.outcome();
  expect([seat.read('inside'), seat.read('../outside')]).toEqual(['', undefined]);
});

test('a patch that moves a file names both ends', async ({ seat }) => {
  const patch = '*** Update File: README.md\n*** Move to: ../gone.md\n@@\n-The shop sells tea.\n+Closed.';
  await seat.send(`@@bash apply_patch <<'P'\n*** Begin Patch\n${patch}\n*** End Patch\nP`, {
    policy: { kind: 'edits' },
  });
  const { call } = await seat.answer({ kind: 'deny' });
  expect(call.paths).toEqual([seat.path('README.md'), seat.path('../gone.md')]);
  expect(call.diff).toMatch(/-The shop sells tea\.\n\+Closed\.\n$/);
  await seat.outcome();
});

test('asks questions, even under bypass', async ({ seat }) => {
  await seat.send('@@ask Which cup?', { policy: { kind: 'bypass' } });
  const { questions } = await seat.answer({ kind: 'answers', answers: [['Blue']] });
  expect(questions).toMatchObject([{ question: 'Which cup?', options: [{ label: 'Red' }, { label: 'Blue' }] }]);
  expect((await seat.outcome()).text).toContain('Blue');
});

test('shows a question that the model asks in passing, and keeps an unanswered one in the reply', async ({ seat }) => {
  const ask = '@@tool request_user_input_async {"questions":[{"title":"Which leaf?","options":["Green","Black"]}]}';
  await seat.send(`${ask} ;; @@escalate true`);
  await until(() => seat.all('request').length === 2);
  const { questions } = await seat.answer({ kind: 'answers', answers: [['Black']] });
  expect(questions).toMatchObject([{ question: 'Which leaf?', options: [{ label: 'Green' }, { label: 'Black' }] }]);
  await seat.answer({ kind: 'allow' });
  expect((await seat.outcome()).text).toBe('ECHO: > Which leaf?\nBlack');
  expect((await seat.turn(ask)).text).toMatch(/^Which leaf\?.*RESULT/s);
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
