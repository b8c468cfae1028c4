import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Accounts } from '../../src/sessions/accounts.ts';
import { StateMachine } from '../../src/sessions/machine/machine.ts';
import { newRecord } from '../../src/sessions/record.ts';
import { attemptId } from '../../src/sessions/turn.ts';
import { Waiter } from '../../src/sessions/waiter.ts';
import { Store } from '../../src/store/store.ts';

const MINUTE_MS = 60_000;

/** A session's machine and waiter, on a clock whose timers stand still during `sleep`, as a laptop's do. */
function world(onTestFinished) {
  const folder = mkdtempSync(join(tmpdir(), 'limits-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const timers = new Set();
  let [now, awake] = [Date.parse('2026-10-23T10:00:00Z'), 0];
  const clock = {
    now: () => now,
    after(delayMs, callback) {
      const timer = { due: awake + delayMs, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  };
  const profiles = { all: () => [], find: () => undefined };
  const accounts = new Accounts({ store: new Store(folder), profiles, config: { fallback: [] }, clock });
  const account = { agent: 'claude', profile: 'default' };

  function session() {
    const sent = [];
    const machine = new StateMachine(newRecord({ id: 's', agent: 'claude' }, now), clock, {
      store() {},
      perform: ({ type }) => type === 'send' && waiter.admits(turn()) && sent.push(now),
      changed: () => waiter.watch(),
    });
    const waiter = new Waiter({
      machine,
      accounts,
      clock,
      switcher: { chosenFor: () => account },
    });
    const turn = () => machine.record.turns[0];
    machine.dispatch({ type: 'submit', spec: { id: 't', origin: { kind: 'run' } } });
    const refuse = (error) =>
      waiter.hear({ type: 'ended', turn: attemptId(turn()), outcome: { kind: 'failed', error } });
    return { sent, refuse };
  }

  function pass(ms) {
    for (let left = ms; left > 0; left -= 1000) {
      [now, awake] = [now + 1000, awake + 1000];
      for (const timer of [...timers]) if (timer.due <= awake && timers.delete(timer)) timer.callback();
    }
  }
  const sleep = (ms) => {
    now += ms;
  };
  return { session, pass, sleep };
}

test.for([
  ['no stated time', 'usage limit exceeded (2056)', [0.5, 1, 2, 4, 8, 16, 30, 30, 30]],
  ['a time that is always wrong', 'Rate limit reached. Try again in 13s', [0.25, 0.5, 1, 2, 4, 8, 16, 30, 30]],
])('with %s, tries grow further apart, up to half an hour', ([, error, gaps], { onTestFinished }) => {
  const { session, pass } = world(onTestFinished);
  const { sent, refuse } = session();
  for (let tries = 1; tries <= 9; tries++) {
    refuse(error);
    for (let seconds = 0; sent.length === tries && seconds < 3600; seconds++) pass(1000);
  }
  expect(sent.slice(1).map((at, index) => (at - sent[index]) / MINUTE_MS)).toEqual(gaps);
});

test('a run waits out a limit that another has met, and both go on once when the machine wakes after the reset', ({
  onTestFinished,
}) => {
  const { session, pass, sleep } = world(onTestFinished);
  const first = session();
  first.refuse("You've hit your limit · resets 3pm (UTC)");
  const second = session();
  const tries = () => [first.sent.length, second.sent.length];
  pass(60 * MINUTE_MS);
  expect(tries()).toEqual([1, 0]);
  sleep(8 * 60 * MINUTE_MS);
  pass(MINUTE_MS / 2);
  expect(tries()).toEqual([2, 1]);
  pass(60 * MINUTE_MS);
  expect(tries()).toEqual([2, 1]);
});
