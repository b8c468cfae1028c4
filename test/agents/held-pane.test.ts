import { vi } from 'vitest';
import { Tmux } from '../../src/tmux/tmux.ts';
import { writeFiles } from '../support/sandbox.ts';
import { expect, test, until } from '../support/test.ts';

// One random id in sixteen starts with a zero.
vi.mock('node:crypto', async (original) => {
  const crypto = await original();
  return { ...crypto, randomUUID: () => `0${crypto.randomUUID().slice(1)}` };
});

test('a program that waits to be seen starts only when it is released, whatever its random id', async ({ sandbox }) => {
  const { home, env, stateDir, tmuxSocket } = sandbox;
  writeFiles(stateDir);
  const tmux = new Tmux(tmuxSocket, env);
  const target = { session: 'gsd-shop' };
  const argv = ['sh', '-c', 'echo "started [$(cat seen)]"; exec cat'];
  await tmux.open(target, { argv, cwd: home, env, onlyOnceSeen: true });
  expect(await tmux.capture(target)).toBe('');

  writeFiles(home, { seen: 'once seen' });
  expect(await tmux.release(target)).toBe(true);
  expect(await until(() => tmux.capture(target))).toBe('started [once seen]');
  expect(await tmux.release(target)).toBe(false);
});
