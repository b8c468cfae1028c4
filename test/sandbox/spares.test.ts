import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Snapshots } from '../../src/projects/snapshots/index.ts';
import { Spares } from '../../src/projects/spares.ts';
import { Store } from '../../src/store/store.ts';
import { writeFiles } from '../support/sandbox.ts';

test('a job’s deletion is reported once, also after a restart, and no link leads the way back elsewhere', async () => {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'larkmux-spares-')));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const files = { '.gitignore': 'data\n*.log\n.env\n', 'data/a.db': 'orders', 'run.log': 'noise', '.env': 'A=1' };
  const folder = writeFiles(join(home, 'shop'), files);
  const store = new Store(join(home, 'state'));
  const config = { stateDir: store.root, childEnv: { PATH: '/usr/bin:/bin', HOME: home }, toolTimeoutMs: 60_000 };
  const snapshots = new Snapshots(store, config);
  await snapshots.take(folder);
  await new Spares({ store, snapshots, log: console }).keep('session', { chat: 'team', folder });

  const spares = new Spares({ store, snapshots, log: console });
  const losses = [];
  spares.events.on('lost', (loss) => losses.push(loss));
  writeFiles(folder, { '.env': 'A=22' });
  spares.check('session', { goOn: true, edited: [join(folder, '.env')] });
  for (const name of ['data', 'run.log']) rmSync(join(folder, name), { recursive: true });
  spares.check('session', { goOn: true });
  spares.check('session');
  expect(losses).toMatchObject([{ chat: 'team', names: ['data/a.db'] }]);
  expect(readdirSync(store.folder('spares'))).toHaveLength(1);

  const elsewhere = writeFiles(join(home, 'elsewhere'));
  symlinkSync(elsewhere, join(folder, 'data'));
  expect(spares.bringBack(losses[0].id, 'first tap')).toEqual({ restored: [], failed: ['data/a.db'] });
  expect(readdirSync(elsewhere)).toEqual([]);
  rmSync(join(folder, 'data'));
  expect(spares.bringBack(losses[0].id, 'second tap')).toEqual({ restored: ['data/a.db'], failed: [] });
  expect(readFileSync(join(folder, 'data/a.db'), 'utf8')).toBe('orders');
});
