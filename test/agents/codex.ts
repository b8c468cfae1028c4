import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, test as base, expect } from 'vitest';
import { until } from '../support/until.ts';
import { takeSeat } from './seat.ts';

async function takeCodexSeat() {
  const seat = await takeSeat('codex');
  const configPath = join(seat.sandbox.home, '.codex/config.toml');
  // A sandbox of the user's own choosing, an untrusted project, one quick retry, and no patience for a thread left alone.
  const [untrusting] = readFileSync(configPath, 'utf8').split('\n[projects');
  const config = `sandbox_mode = "workspace-write"\nthread_unload_delay_secs = 0\n${untrusting}request_max_retries = 0\nstream_max_retries = 1\n`;
  writeFileSync(configPath, config);
  const onScreen = (text) => until(async () => (await seat.driver.terminal.screen()).match(text), String(text));
  let pings = 0;

  return Object.assign(seat, {
    config,
    configPath,
    onScreen,
    asked: (prompt) => seat.model.requests.filter((it) => it.prompt === prompt && !it.side),
    type: (text) => seat.context.tmux.send({ session: 'gsd-shop' }, [{ paste: text }, { key: 'Enter' }]),

    /** The terminal program starts after the server and lags behind it. This waits until it is live and idle. */
    async atDesk() {
      await onScreen((await seat.turn(`ping ${pings++}.`)).text);
      await onScreen(new RegExp(`${(await seat.turn(`ping ${pings++}.`)).text}.*Worked`, 's'));
    },

    /** Codex writes its conversation down in the background, so neither its screen nor a request proves that it has. */
    onDisk(pattern) {
      const folder = join(seat.sandbox.home, '.codex/sessions');
      const holds = (name) => name.endsWith('.jsonl') && pattern.test(readFileSync(join(folder, name), 'utf8'));
      return until(() => existsSync(folder) && readdirSync(folder, { recursive: true }).some(holds), String(pattern));
    },

    /** Lets go as a killed bot does, and adopts again once `meanwhile` is done. */
    async away(meanwhile) {
      await seat.driver.detach();
      seat.events = [];
      await meanwhile();
      return seat.start();
    },

    expectSettingsUntouched() {
      // The terminal program itself notes that it has looked for a screen reader.
      expect(readFileSync(configPath, 'utf8').replace(/\n\[tui\]\nscreen_reader.*\n/, '')).toBe(config);
    },
  });
}

let shared: Awaited<ReturnType<typeof takeCodexSeat>> | undefined;
afterAll(() => shared?.leave());

async function failed(task, seat) {
  if (task.result?.state !== 'fail') return false;
  console.log(seat.events.map((it) => JSON.stringify(it)).join('\n'), await seat.sandbox.screens());
  return true;
}

export const test = base.extend({
  /** A running Codex. A file's tests share it to save time, but none needs another, and a failure gets it replaced. */
  seat: async ({ task }, use) => {
    if (!shared) {
      shared = await takeCodexSeat();
      await shared.start();
    }
    const seat = shared;
    await use(seat);
    if (!(await failed(task, seat))) return seat.expectSettingsUntouched();
    shared = undefined;
    await seat.leave();
  },

  /** A test's own, with Codex not yet started. */
  stopped: async ({ task }, use) => {
    const seat = await takeCodexSeat();
    await use(seat);
    await failed(task, seat);
    await seat.leave();
  },
});
