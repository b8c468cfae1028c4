import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import { onTestFinished, vi } from 'vitest';
import { Tmux } from '../../src/tmux/tmux.ts';
import { writeFiles } from '../support/sandbox.ts';
import { expect, test, until } from '../support/test.ts';

/** One random id in sixteen starts with a zero. For the rest of this test, all do. */
function startIdsWithZero() {
  const { randomUUID } = crypto;
  const spy = vi.spyOn(crypto, 'randomUUID').mockImplementation(() => `0${randomUUID().slice(1)}`);
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
  });
  return spy;
}

test('a program that waits to be seen starts only when it is released, whatever its random id', async ({ sandbox }) => {
  const { home, env, stateDir, tmuxSocket } = sandbox;
  const ids = startIdsWithZero();
  writeFiles(stateDir);
  const tmux = new Tmux(tmuxSocket, env);
  const target = { session: 'gsd-shop' };
  const argv = ['sh', '-c', 'echo "started [$(cat seen)]"; exec cat'];
  await tmux.open(target, { argv, cwd: home, env, onlyOnceSeen: true });
  expect(ids).toHaveBeenCalled();
  expect(await tmux.capture(target)).toBe('');

  writeFiles(home, { seen: 'once seen' });
  expect(await tmux.release(target)).toBe(true);
  expect(await until(() => tmux.capture(target))).toBe('started [once seen]');
  expect(await tmux.release(target)).toBe(false);
});
