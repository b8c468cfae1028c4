import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { CLIENT_ID_PREFIX } from '../../src/agents/codex/items.ts';
import { Memory } from '../../src/agents/codex/memory.ts';
import { Rpc } from '../../src/agents/codex/rpc.ts';
import { until } from '../support/until.ts';
import { test } from './codex.ts';

test('a turn lasts as long as its subagents, across a restart, and stop ends them', async ({ seat }) => {
  const spawn = (name) => `@@tool collaboration.spawn_agent {"task_name":"${name}","message":"go","fork_turns":"none"}`;
  const isChild = ({ body }) => body.client_metadata.thread_id !== seat.conversation;
  seat.model.script = async (request) => {
    if (isChild(request)) return '@@write by-child leaf';
    // An instant model could finish before its subagent had begun.
    if (request.toolResults.length > 0) await seat.next('request');
  };
  await seat.send(spawn('first'));
  await seat.next('request');
  await seat.next('text', ({ text }) => text.startsWith('RESULT'));
  expect(await seat.away(() => {})).toBe('adopted');
  expect(seat.all('ended')).toEqual([]);
  expect((await seat.answer({ kind: 'allow' })).call.diff).toContain('+leaf');
  expect((await seat.outcome()).text).toMatch(/first.*A by-child/s);

  await seat.send(spawn('second'));
  const { id } = await seat.next('request');
  await seat.driver.interrupt();
  expect(await seat.next('request-closed')).toMatchObject({ id });
  seat.model.script = undefined;
  expect((await seat.turn('alone')).text).toBe('ECHO: alone');
});

test('delivers a turn that was approved and finished while the bot was away', async ({ seat }) => {
  await seat.send('@@write away.txt tea');
  const { id } = await seat.next('request');
  const started = await seat.away(async () => {
    await seat.onScreen('Yes, proceed');
    await seat.driver.terminal.keys(['y']);
    await seat.onScreen('A away.txt');
  });
  await seat.driver.prompt(seat.prompt);
  expect([started, (await seat.outcome()).text]).toEqual(['adopted', expect.stringContaining('A away.txt')]);
  expect(seat.all('request-closed')).toMatchObject([{ id }]);
  expect(seat.all('tool-done')).toMatchObject([{ ok: true, call: { paths: [seat.path('away.txt')] } }]);
  expect(seat.all('accepted')).toHaveLength(1);
});

test('runs a prompt exactly once, whenever the bot lets go', async ({ seat }) => {
  for (const ms of [0, 1, 3, 10, 30, 60]) {
    const sending = seat.send(`once after ${ms}`);
    // Not a wait for anything: it moves the moment of the cut.
    await new Promise((resolve) => setTimeout(resolve, ms));
    await seat.driver.detach();
    await sending;
    await seat.start();
    if (seat.all('ended').length === 0) await seat.driver.prompt(seat.prompt);
    expect((await seat.outcome()).text).toBe(`ECHO: once after ${ms}`);
    expect(seat.asked(`once after ${ms}`)).toHaveLength(1);
  }
});

test('a prompt that left just before the bot died, and begins only after the restart, is not sent again', async ({
  seat,
}) => {
  await seat.turn('hello');
  const prompt = { turn: 'late', text: 'late to begin', images: [], policy: seat.policy };
  const deadBot = await Rpc.connect(join(seat.dir, 'codex.sock'));
  onTestFinished(() => {
    vi.restoreAllMocks();
    deadBot.close();
  });
  const input = [{ type: 'text', text: prompt.text }];
  const begin = () =>
    deadBot.call('turn/start', {
      threadId: seat.conversation,
      clientUserMessageId: CLIENT_ID_PREFIX + prompt.turn,
      input,
    });
  await seat.away(() => {
    new Memory(seat.dir).note({ sent: prompt.turn });
    // The clock stands still once the driver starts to wait, and only then does the prompt arrive.
    vi.spyOn(AbortSignal, 'timeout').mockImplementationOnce(() => {
      void begin();
      return new AbortController().signal;
    });
  });
  await seat.driver.prompt(prompt);
  expect((await seat.outcome('late')).text).toBe('ECHO: late to begin');
  expect(seat.asked(prompt.text)).toHaveLength(1);
});

test('delivers a turn that finished between the death of the bot and that of the server', async ({ seat }) => {
  await seat.atDesk();
  let release = null;
  seat.model.script = () => new Promise((resolve) => (release = resolve));
  await seat.send('slow');
  await until(() => release);
  seat.model.script = undefined;
  const started = await seat.away(async () => {
    release('@@say just in time');
    await seat.onScreen(/just in time.*Worked/s);
    await seat.onDisk(/"last_agent_message":"just in time"/);
    await seat.sandbox.tmux(['kill-server']);
    await until(() => seat.processes().length === 0, 'Codex to end with tmux');
  });
  expect([started, (await seat.outcome()).text]).toEqual(['launched', 'just in time']);
});

test('says that a prompt was taken when the bot and the server died together', async ({ seat }) => {
  await seat.send('@@sleep 600000');
  await until(() => seat.asked('@@sleep 600000').length > 0);
  await seat.onDisk(new RegExp(`larkmux:${seat.prompt.turn}`));
  expect(await seat.away(() => seat.sandbox.tmux(['kill-server']))).toBe('launched');
  expect([seat.all('accepted'), seat.all('ended')]).toEqual([[{ type: 'accepted', turn: seat.prompt.turn }], []]);
});
