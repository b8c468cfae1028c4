import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { systemClock } from '../../src/clock.ts';
import { nextActivity } from '../../src/sessions/activity.ts';
import { Pacer } from '../../src/sessions/pacer.ts';
import { Progress } from '../../src/sessions/progress.ts';
import { SilenceWatch } from '../../src/sessions/silence.ts';
import { newTurn } from '../../src/sessions/turn.ts';

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

/** The seconds at which a card is drawn during the first minute. */
function drawn({ working = true, busy = false, low = false }) {
  const seconds = [];
  const start = Date.now();
  const draw = () => seconds.push((Date.now() - start) / 1000);
  const pacer = new Pacer({ draw, longestGapMs: 10_000, isQuotaLow: () => low }, systemClock);
  for (let tick = 0; tick < 120; tick++) {
    pacer.setState('same', working);
    if (busy) pacer.soon();
    vi.advanceTimersByTime(500);
  }
  pacer.stop();
  return seconds;
}

test('a card is edited less and less often, more rarely on a low quota, and not while it waits for a person', () => {
  expect(drawn({ busy: true })).toEqual([0, 1, 3, 7, 15, 25, 35, 45, 55]);
  expect(drawn({})).toEqual([0, 10, 20, 30, 40, 50, 60]);
  expect(drawn({ low: true })).toEqual([0, 50]);
  expect(drawn({ working: false })).toEqual([0]);
});

test('a silence is reported once, counted from the last sign of life', () => {
  const reported = [];
  const watch = new SilenceWatch(1000, () => reported.push([Date.now(), watch.silentMs]), systemClock);
  vi.advanceTimersByTime(900);
  watch.alive();
  vi.advanceTimersByTime(5000);
  watch.watchAgain();
  vi.advanceTimersByTime(1000);
  expect(reported).toEqual([
    [1900, 1000],
    [6900, 6000],
  ]);
});

test("a retry's cause is shown at once, however late in a turn, and its counts alone are not worth an edit", () => {
  const shown = [];
  const show = (_key, _replyTo, card) => shown.push(JSON.stringify(card));
  const poster = { session: 's', where: 'shop', lang: () => 'en', show, isQuotaLow: () => false };
  const config = { progressMs: 60_000, staleMs: 600_000 };
  const turn = newTurn({ id: 't', title: 'go', text: 'go', policy: { kind: 'ask' } }, 0);
  const progress = new Progress({ poster, clock: systemClock, config }, { turn, waiting: false });
  const hear = (activity) => progress.update({ turn, waiting: false, activity: { tools: [], at: 0, ...activity } });
  for (let second = 0; second < 32; second++) {
    hear({ text: `line ${second}` });
    vi.advanceTimersByTime(1000);
  }

  shown.length = 0;
  hear({ retrying: 'API error · retrying in 1s · attempt 1/10' });
  hear({ retrying: '401 Invalid key · retrying in 2s · attempt 3/10' });
  hear({ retrying: '401 Invalid key · retrying in 4s · attempt 4/10' });
  expect(shown).toEqual([expect.stringContaining('API error'), expect.stringContaining('401 Invalid key')]);
  progress.end();
});

test('a command that died with its program is no longer shown as running once the turn is taken up again', () => {
  const hear = (activity, event) => nextActivity(activity, { turn: 't', ...event }, 0, '/shop');
  const running = hear(undefined, { type: 'tool', call: { id: 'a', name: 'Bash', kind: 'command', detail: 'make' } });
  expect(running.tools).toMatchObject([{ detail: 'make' }]);
  expect(hear(running, { type: 'accepted' }).tools).toEqual([]);
});
