import { EventEmitter, once } from 'node:events';
import { statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { vi } from 'vitest';
import WebSocket from 'ws';
import { LINK_MINUTES } from '../../cards/terminal.ts';
import { systemClock } from '../../src/clock.ts';
import { createLog } from '../../src/log.ts';
import { answers, ControlSocket } from '../../src/server/control.ts';
import { Terminals } from '../../src/server/terminals.ts';
import { Tmux } from '../../src/tmux/tmux.ts';
import { writeFiles } from '../support/sandbox.ts';
import { expect, test } from '../support/test.ts';
import { addressOf, openLocalChat } from './api.ts';

async function statusOf(url, headers, method = 'GET') {
  const call = request(url, { method, headers, agent: false });
  const [response] = await once(call.end(), 'response');
  call.destroy();
  return response.statusCode;
}

async function socketStatus(bot, token, headers = {}) {
  const socket = new WebSocket(`${bot.url.replace('http', 'ws')}/api/updates`, ['larkmux', token], { headers });
  const [, response] = await once(socket, 'unexpected-response');
  response.destroy();
  return response.statusCode;
}

test('the server answers only its own page, and keeps the local chat across a crash', async ({
  stoppedBot: bot,
  sandbox,
}) => {
  await bot.start({ LARKMUX_PUBLIC_URL: 'https://bot.example' });
  const chat = await openLocalChat(addressOf(bot));
  const allowed = { Authorization: `Bearer ${chat.token}` };
  const probe = (headers) => statusOf(`${bot.url}/api/token`, headers);

  expect(await probe(allowed)).toBe(200);
  expect(await probe({ ...allowed, Host: 'bot.example', Origin: 'https://bot.example' })).toBe(200);
  expect(await probe({})).toBe(401);
  expect(await probe({ Authorization: 'Bearer wrong' })).toBe(401);
  expect(await probe({ ...allowed, Host: 'other.example' })).toBe(403);
  expect(await probe({ ...allowed, Origin: 'http://127.0.0.1:1' })).toBe(403);
  expect(await socketStatus(bot, 'wrong')).toBe(401);
  expect(await socketStatus(bot, chat.token, { Origin: 'https://other.example' })).toBe(403);
  expect(await statusOf(`${bot.url}/api/files`, { ...allowed, 'Content-Length': 2 ** 30 }, 'POST')).toBe(413);
  expect((await chat.call('messages', '{')).status).toBe(400);
  expect((await chat.call('files/..%2Fweb-token.json')).status).toBe(404);
  expect((await fetch(bot.url)).headers.get('content-security-policy')).toContain("default-src 'none'");
  expect(statSync(join(sandbox.stateDir, 'web-token.json')).mode & 0o777).toBe(0o600);
  await expect
    .poll(async () => (await fetch(`${bot.url}/healthz`)).json())
    .toMatchObject({ ok: true, channels: { feishu: { connected: true } }, backlog: { inbox: 0, outbox: 0 } });

  const elsewhere = { LARKMUX_HOME: join(sandbox.root, 'other'), LARKMUX_PORT: new URL(bot.url).port };
  const second = await bot.cli(['start'], { env: elsewhere });
  expect([second.exitCode, second.stderr]).toEqual([1, expect.stringMatching(/is taken.*LARKMUX_PORT/)]);

  const misplaced = await bot.cli(['start'], { env: { LARKMUX_HOME: join(sandbox.stateDir, 'format.json') } });
  expect([misplaced.exitCode, misplaced.stderr]).toEqual([1, expect.stringContaining('set LARKMUX_HOME')]);

  const twin = await bot.cli(['start']);
  expect([twin.exitCode, twin.stderr]).toEqual([1, expect.stringContaining('already running')]);

  await chat.say('/help', { id: 'web_sent-twice' });
  await chat.card('neutral', '/doctor');
  await bot.kill();
  await bot.start();
  const again = await openLocalChat(addressOf(bot));
  await again.say('/help', { id: 'web_sent-twice' });
  await again.say('/lang en');
  await again.card('done');
  expect(again.token).toBe(chat.token);
  expect(again.entries().map(({ from, text }) => text || from)).toEqual(['/help', 'bot', '/lang en', 'bot']);
  expect(bot.log.join('\n')).not.toContain(chat.token);
});

test('of several starts at the same instant, over what a crash left, exactly one gets the home', async ({
  sandbox,
}) => {
  const path = join(writeFiles(sandbox.stateDir, { 'control.sock': '', 'new-00000000': '' }), 'control.sock');
  const starts = Array.from({ length: 4 }, () => new ControlSocket(path, createLog('silent', [])));
  const claims = await Promise.allSettled(starts.map((start) => start.claim()));
  const refusals = claims.flatMap(({ reason }) => reason?.message ?? []);
  expect(refusals).toEqual(Array(3).fill(expect.stringContaining('already running')));
  expect(await answers(path)).toBe(true);
  for (const start of starts) start.close();
  expect(await answers(path)).toBe(false);
});

test('a terminal link opens for ten minutes, and an open terminal lasts an hour', async ({
  sandbox,
  onTestFinished,
}) => {
  writeFiles(sandbox.stateDir);
  const tmux = new Tmux(sandbox.tmuxSocket, sandbox.env);
  await tmux.open({ session: 'shop' }, { argv: ['cat'], cwd: '/', env: sandbox.env });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const log = createLog('silent', []);
  const terminals = new Terminals({ tmux, secrets: { hide: (text) => text }, clock: systemClock, log });
  const [, token] = (await terminals.invite('shop', { lang: 'en', role: () => 'owner' })).split('#token=');
  const open = async () => {
    const told = [];
    const send = (frame) => typeof frame === 'string' && told.push(JSON.parse(frame));
    const page = Object.assign(new EventEmitter(), { send, close: () => page.emit('close') });
    terminals.attach(page, token);
    return told;
  };
  const expired = { type: 'closed', reason: 'expired' };

  vi.advanceTimersByTime(LINK_MINUTES * 60_000 - 1);
  const early = await open();
  vi.advanceTimersByTime(1);
  expect(await open()).toEqual([expired]);
  expect(early[0]).toMatchObject({ type: 'attached' });
  vi.advanceTimersByTime(3600_000);
  expect(early.at(-1)).toEqual(expired);
  vi.useRealTimers();
});
