import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Snapshots } from '../../src/projects/snapshots/index.ts';
import { Spares } from '../../src/projects/spares.ts';
import { Store } from '../../src/store/store.ts';
import { scratchProject } from '../files/project.ts';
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

/** A project with these files, all ignored, whose spares have just been made. */
async function guarded(files, stateIn = tmpdir()) {
  const [home, state] = [tmpdir(), stateIn].map((place) => realpathSync(mkdtempSync(join(place, 'larkmux-spares-'))));
  onTestFinished(() => [home, state].forEach((path) => void rmSync(path, { recursive: true })));
  const ignored = Object.keys(files).map((name) => name.split('/')[0]);
  const folder = writeFiles(join(home, 'shop'), { ...files, '.gitignore': ignored.join('\n') });
  const store = new Store(state);
  const config = { stateDir: state, childEnv: { PATH: '/usr/bin:/bin', HOME: home }, toolTimeoutMs: 60_000 };
  const snapshots = new Snapshots(store, config);
  await snapshots.take(folder);
  const spares = new Spares({ store, snapshots, log: console });
  await spares.keep('session', { chat: 'team', folder });
  return function loseAll() {
    const lost = [];
    spares.events.on('lost', ({ names }) => lost.push(...names));
    for (const name of ignored) rmSync(join(folder, name), { recursive: true, force: true });
    spares.check('session');
    return lost;
  };
}

test('what a build or a test run clears away is no loss', async () => {
  const folders = ['node_modules', 'dist', '.nuxt', '.svelte-kit', '_build', 'bin/Debug', 'test-results', 'data'];
  const loseAll = await guarded(Object.fromEntries(folders.map((name) => [`${name}/file`, 'content'])));
  expect(loseAll()).toEqual(['data/file']);
});

test('what a tool makes again may be deleted unasked, but logs and temporary files only unreported', async () => {
  const generated = ['venv/bin/python', '.cache/a', 'test-results/a', 'coverage/a', 'main.o'];
  const scratch = ['run.log', 'tmp/notes'];
  const files = Object.fromEntries([...generated, ...scratch].map((name) => [name, 'content']));
  const ignored = Object.keys(files).map((name) => name.split('/')[0]);
  const { snapshots, dir } = scratchProject({ ...files, '.gitignore': ignored.join('\n') });
  await snapshots.take(dir);
  expect(await snapshots.unsaved(dir)).toEqual(['run.log', 'tmp/', 'tmp/notes']);
  expect((await guarded(files))()).toEqual([]);
});

test.runIf(existsSync('/dev/shm'))('only so much is copied from another disk, and small files always', async () => {
  const clips = Array.from({ length: 6 }, (_, n) => [`data/clip${n}`, Buffer.alloc(8 * 2 ** 20)]);
  const loseAll = await guarded({ ...Object.fromEntries(clips), 'data/notes/plan': 'small' }, '/dev/shm');
  expect(loseAll()).toEqual([...clips.slice(0, 4).map(([name]) => name), 'data/notes/plan']);
});
