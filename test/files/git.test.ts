import { expect, test } from 'vitest';
import { explain } from '../../cards/wording.ts';
import { loadConfig } from '../../src/config.ts';
import { git } from '../../src/projects/git.ts';
import { Projects } from '../../src/projects/projects.ts';
import { Snapshots } from '../../src/projects/snapshots/index.ts';
import { Store } from '../../src/store/store.ts';
import { scratchProject } from './project.ts';

const said = (work) => work.then(expect.unreachable, (error) => explain('en', error));

test('without git, a snapshot and a clone say to install it, and a missing folder is not blamed on git', async () => {
  const { root, dir, at } = scratchProject({ 'a.txt': 'one' });
  const config = loadConfig({ PATH: at('no-programs'), HOME: root }, root);
  const store = new Store(config.stateDir);
  expect(await said(new Snapshots(store, config).take(dir))).toContain('apt install git');
  expect(await said(new Projects(store, config).clone(config.home, at('blog.git')))).toContain('apt install git');

  const withGit = loadConfig({ PATH: process.env.PATH, HOME: root }, root);
  expect(await said(git(withGit, ['status'], { cwd: at('gone') }))).toContain(`${at('gone')} no longer exists`);
});
