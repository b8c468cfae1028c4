import { join } from 'node:path';
import { Tmux } from '../../src/tmux/tmux.ts';
import { writeFiles } from '../support/sandbox.ts';
import { expect, test, until } from '../support/test.ts';

const [shop, blog] = [{ session: 'gsd-shop' }, { session: 'gsd-blog' }];

/** What people do at a desk, one after another. `%0` is shop's program and `%1` is blog's. */
const REARRANGEMENTS = [
  'split-window -t %0 cat',
  'set -w -t %0 synchronize-panes on',
  'resize-pane -Z -t %2',
  'swap-pane -s %0 -t %2',
  'rename-window -t %0 mine',
  'new-window -t gsd-shop: -n main cat',
  'swap-pane -s %0 -t %1',
  'rename-session -t gsd-shop other',
  'rename-session -t gsd-blog gsd-shop',
  'join-pane -s %1 -t %0',
  'copy-mode -t %0',
];

function programs({ home, env, tmuxSocket, stateDir }) {
  writeFiles(stateDir);
  return {
    start: () => new Tmux(tmuxSocket, env),
    program: (name) => ({ argv: ['sh', '-c', `echo ${name}; exec cat`], cwd: home, env: { PATH: env.PATH } }),
  };
}

test("only a program's own pane is read, typed in and ended, however people rearrange tmux", async ({ sandbox }) => {
  const { start, program } = programs(sandbox);
  const tmux = start();
  const { pid } = await tmux.open(shop, program('shop'));
  await tmux.open(blog, program('blog'));
  await until(async () => (await tmux.capture(shop)) && tmux.capture(blog), 'both programs');

  let typed = 'shop\n';
  for (const step of REARRANGEMENTS) {
    await sandbox.tmux(step.split(' '));
    expect(await tmux.keys(shop, ['x']), step).toBe(true);
    typed += 'x';
    await expect.poll(() => start().capture(shop), { message: step }).toBe(typed);
  }
  for (const id of ['%1', '%2', '%3']) expect(await sandbox.tmux(['capture-pane', '-p', '-t', id])).not.toContain('x');
  expect((await start().pane(shop)).pid).toBe(pid);

  await tmux.kill(shop.session);
  expect((await tmux.list()).map(({ session }) => session)).toEqual(['gsd-blog']);
  await tmux.open(shop, program('again'));
  await expect.poll(() => tmux.capture(shop)).toBe('again');

  await sandbox.tmux(['respawn-pane', '-k', '-t', '%1', 'cat']);
  expect([await tmux.keys(blog, ['x']), await tmux.pane(blog)]).toEqual([false, undefined]);
  await sandbox.tmux(['split-window', '-t', 'gsd-shop:', 'cat', ';', 'kill-pane', '-t', '%4']);
  expect([await tmux.keys(shop, ['x']), await tmux.capture(shop)]).toEqual([false, '']);
});

test('programs that an older larkmux left running are found, beside the shells of people', async ({ sandbox }) => {
  const { start } = programs(sandbox);
  const old = (name) => {
    writeFiles(sandbox.stateDir, { [`launch-${name}.sh`]: `echo ${name}; exec cat` });
    return ['/usr/bin/env', '-i', '/bin/sh', join(sandbox.stateDir, `launch-${name}.sh`)];
  };
  await sandbox.tmux(['new-session', '-d', '-s', 'gsd-shop', '-n', 'main', ...old('claude')]);
  await sandbox.tmux(['new-session', '-d', '-s', 'gsd-blog', '-n', 'server', ...old('server')]);
  await sandbox.tmux(['new-window', '-t', 'gsd-blog:', '-n', 'main', ...old('codex')]);
  for (const step of ['split-window -b -t %0 cat', 'rename-window -t %0 mine', 'swap-pane -s %1 -t %2']) {
    await sandbox.tmux(step.split(' '));
  }

  const tmux = start();
  const screens = () => Promise.all([shop, blog, { ...blog, window: 'server' }].map((one) => tmux.capture(one)));
  await expect.poll(screens).toEqual(['claude', 'codex', 'server']);
});

test.for(['claude', 'codex'])(
  'with a shell focused beside %s, messages, /screen and /key reach only the agent, whose history is kept',
  async (agent, { bot, chat, sandbox }) => {
    await bot.project('shop');
    await chat.say(`/agent ${agent}`);
    await chat.say('/project shop');
    await chat.turn('@@say first-answer', 'first-answer');
    await chat.ask('/screen', '的屏幕');
    await until(async () => (await bot.tmux(['capture-pane', '-p'])).includes('first-answer'), 'the terminal');
    const shell = await bot.tmux(['split-window', '-bh', '-PF', '#{pane_id}', 'echo my-shell; cat']);
    await bot.tmux(['rename-window', 'mine', ';', 'rename-session', 'desk']);
    await bot.restart();

    await chat.turn('@@say second-answer', 'second-answer');
    const screen = await chat.ask('/screen', 'first-answer');
    expect(screen.text).not.toContain('my-shell');
    await chat.ask('/key y', 'first-answer');
    expect((await bot.tmux(['capture-pane', '-p', '-t', shell.trim()])).trim()).toBe('my-shell');

    await chat.turn(`@@say ${'filler\\n\\n'.repeat(40)}`, 'filler');
    const tmux = new Tmux(sandbox.tmuxSocket, sandbox.env);
    await until(async () => !(await tmux.capture(shop)).includes('second-answer'), 'the answer to scroll away');
    expect((await tmux.picture(shop, 500)).lines.join('\n')).toContain('second-answer');
  },
);
