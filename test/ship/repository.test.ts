import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/clock.ts';
import { Branches } from '../../src/projects/branches/index.ts';
import { findContents } from '../../src/projects/shipping/contents.ts';
import { reword, withTrailers } from '../../src/projects/shipping/credit.ts';
import { mergeLocally, push } from '../../src/projects/shipping/deliver.ts';
import { skippedHooks } from '../../src/projects/shipping/hooks.ts';
import { findPlaces, Repository } from '../../src/projects/shipping/repository.ts';
import { branchOff, fetchTips, findRoute } from '../../src/projects/shipping/route.ts';
import { adoptCommit, captureWork, makeCommit } from '../../src/projects/shipping/work.ts';
import { Store } from '../../src/store/store.ts';
import { writeFiles } from '../support/sandbox.ts';

/** A repository with a remote, whose folder `web` is the project, and a branch of it. */
async function setUp() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'larkmux-ship-')));
  onTestFinished(() => rmSync(home, { recursive: true }));
  writeFiles(home, { '.gitconfig': '[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\n' });
  const config = { home, childEnv: { PATH: '/usr/bin:/bin', HOME: home }, toolTimeoutMs: 60_000 };
  const sh = (cwd, line) =>
    execFileSync('sh', ['-ec', line], { cwd, env: config.childEnv, stdio: 'pipe' }).toString().trim();
  const top = writeFiles(join(home, 'mono'), { 'web/a': 'a', 'web/d/x': 'x', 'web/.npmrc': 'old', 'api/b': 'b' });
  sh(
    top,
    'git init -q; git add -A; git commit -qm Start; git clone -q --bare . ../origin; git remote add origin ../origin',
  );
  sh(top, 'git commit -q --allow-empty -m Unpushed');
  const project = { name: 'web', path: join(top, 'web') };
  const branches = new Branches({ store: new Store(join(home, '.larkmux')), config, clock: systemClock, log: console });
  const branch = await branches.create({ cause: 'c', project, task: 'task', chat: 'chat', asker: { id: 'alice' } });
  const open = async (own) => new Repository(config, await findPlaces(config, { project }, own));
  const another = (cause) => branches.create({ cause, project, task: cause, chat: cause, asker: { id: 'bob' } });
  return { home, config, sh, top, branches, branch, open, another };
}

test('any kind of change is previewed and committed, secrets are named, and a refused push says why', async () => {
  const { home, config, sh, branch, open } = await setUp();
  sh(
    branch.folder,
    `rm -r a d; mkdir a; echo s3cr3t > 'a/折 *'; ln -s /nowhere d; echo new > .npmrc; git init -q inner`,
  );
  const repository = await open(branch);
  const route = await findRoute(config, repository.places, branch);
  const work = await captureWork(repository, false);
  expect(work).toMatchObject({ secretFiles: ['web/.npmrc'], nested: ['web/inner/'] });
  const contents = await findContents(repository, route, work, (text) => text.includes('s3cr3t'));
  expect(contents).toMatchObject({ commits: ['Unpushed'], unpublished: [], suspects: ['web/a/折 *'] });
  expect(contents.files.map(({ path }) => path)).toEqual(['web/a', 'web/a/折 *', 'web/d', 'web/d/x']);
  // The project has this commit, so its message cannot be changed.
  const { suspectCommits } = await findContents(repository, route, work, (text) => text.includes('Unpushed'));
  expect(suspectCommits).toEqual([expect.stringMatching(/^\w{7} Unpushed$/)]);

  const commit = await makeCommit(repository, work, 'Change\n');
  await adoptCommit(repository, work, commit);
  expect(sh(branch.root, 'git status --short')).toBe('M web/.npmrc\n?? web/inner/');
  sh(home, `printf '#!/bin/sh\\necho Too big; exit 1' > origin/hooks/pre-receive; chmod +x origin/hooks/pre-receive`);
  await expect(push(repository, route, 'origin', commit)).rejects.toMatchObject({
    obstacle: { kind: 'declined', detail: expect.stringContaining('Too big') },
  });
});

test('the hooks that shipping passes over are named, wherever they are kept', async () => {
  const { sh, top, branch, open } = await setUp();
  const repository = await open(branch);
  const skipped = (commit = true) => skippedHooks(repository, { commit, push: true });
  const hook = (path, line) => sh(top, `printf '#!/bin/sh\\n${line}\\n' > ${path}; chmod +x ${path}`);
  hook('.git/hooks/pre-push', 'git lfs pre-push "$@"');
  expect(await skipped()).toEqual([]);
  hook('.git/hooks/pre-commit', 'npm run lint');
  expect([await skipped(), await skipped(false)]).toEqual([['pre-commit'], []]);

  sh(top, 'mkdir -p .husky/_; git config core.hooksPath .husky/_; echo npm test > .husky/pre-push');
  for (const name of ['pre-commit', 'commit-msg', 'pre-push']) hook(`.husky/_/${name}`, '. h');
  expect(await skipped()).toEqual(['pre-push']);
});

test('in the project’s own folder, the rest of its repository is left alone', async () => {
  const { sh, top, open } = await setUp();
  sh(top, 'echo 2 > web/a; echo 2 > api/b');
  const { tree } = await captureWork(await open(), false);
  expect(sh(top, `git diff --name-only HEAD ${tree}; git diff --cached --name-only`)).toBe('web/a');
});

test('a branch that /ship makes in the project’s folder goes back to the branch that it left', async () => {
  const { config, sh, top, open } = await setUp();
  sh(top, 'git checkout -qb develop; git push -q origin develop');
  const repository = await open();
  await branchOff(repository, 'fix.it');
  expect(await findRoute(config, repository.places)).toMatchObject({ branch: 'fix.it', base: 'develop' });

  sh(top, 'git remote remove origin; git branch -D develop; git checkout -q main; git branch -m dev');
  await branchOff(repository, 'again');
  expect(await findRoute(config, repository.places)).toEqual({ branch: 'again', base: 'dev' });
});

test('a topic ships from any branch of the agent’s, unless that would leave its own commits out', async () => {
  const { config, sh, branch, open } = await setUp();
  const { places } = await open(branch);
  const routeAfter = (line) => {
    sh(branch.root, line);
    return findRoute(config, places, branch);
  };
  const route = { branch: branch.name, base: 'main' };
  expect(await routeAfter('git commit -q --allow-empty -m Work; git checkout -qb other')).toMatchObject(route);
  await expect(routeAfter('git checkout -q main')).rejects.toThrow('switched away');
  expect(await routeAfter(`git checkout -q ${branch.name}; git branch -m renamed`)).toMatchObject(route);
});

test('a submodule that lags behind is not shipped as a step back, and work inside one is named and kept', async () => {
  const { home, sh, top, branches, open, another } = await setUp();
  sh(home, 'git init -q lib; cd lib; echo 1 > l; git add l; git commit -qm One');
  sh(top, `git -c protocol.file.allow=always submodule -q add ${home}/lib lib`);
  // As usual, the submodule is on none of its branches.
  sh(top, 'git -C lib checkout -q --detach; git -C lib commit -q --allow-empty -m Two; git commit -qam Library');
  const branch = await another('library');
  const repository = await open(branch);
  const after = async (line) => {
    sh(branch.root, line);
    const { uncommitted, submodules } = await captureWork(repository, false);
    return { uncommitted, submodules, unshipped: (await branches.unshipped(branch)).files };
  };
  expect(await after('true')).toEqual({ uncommitted: false, submodules: [], unshipped: [] });
  expect(await after('git -C lib checkout -q HEAD~')).toEqual({
    uncommitted: false,
    submodules: ['lib'],
    unshipped: [],
  });
  expect(await after('git add lib')).toEqual({ uncommitted: true, submodules: [], unshipped: ['lib'] });

  const kept = { uncommitted: false, submodules: ['lib'], unshipped: ['lib'] };
  expect(await after('git commit -qm Older; echo 2 > lib/l')).toEqual(kept);
  expect(await after('git -C lib commit -qam Patch; git commit -qam Patched')).toEqual(kept);
});

test('a branch whose git folder leads to the project’s is refused', async () => {
  const { sh, top, branch, open } = await setUp();
  const repository = await open(branch);
  sh(branch.root, `echo ${top}/.git > .git/commondir`);
  await expect(captureWork(repository, false)).rejects.toThrow('leads elsewhere');
  sh(branch.root, `rm .git/commondir; ln -s ${top}/.git/refs/heads .git/refs/heads/other`);
  await expect(captureWork(repository, false)).rejects.toThrow('leads elsewhere');
});

test('topics that ship at the same moment all get through', async () => {
  const { home, config, sh, top, open, another } = await setUp();
  const names = ['one', 'two', 'three'];
  const topics = [];
  for (const name of names) {
    const branch = await another(name);
    const commit = sh(branch.folder, `touch ${name}; git add -A; git commit -qm ${name}; git rev-parse HEAD`);
    const repository = await open(branch);
    await repository.importCommit(commit);
    topics.push({ repository, commit, route: await findRoute(config, repository.places, branch) });
  }
  sh(top, 'git fetch -q origin');
  const tip = sh(
    join(home, 'origin'),
    'git branch -f main $(git commit-tree main: -p main -m Moved); git rev-parse main',
  );
  const tips = await Promise.all(topics.map(({ repository, route }) => fetchTips(repository, route)));
  expect(tips.map(({ base }) => base)).toEqual([tip, tip, tip]);

  const merge = ({ repository, route, commit }) =>
    mergeLocally(repository, { ...route, remote: undefined }, commit, 'Merge\n');
  await Promise.all(topics.map(merge));
  expect(sh(top, 'git status --short; ls web').split('\n')).toEqual(['a', 'd', ...names.toSorted()]);
});

test('a commit made without the user’s key is signed when it is shipped, and keeps its author and time', async () => {
  const { home, sh, top, branch, open } = await setUp();
  const signer = `cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo made-up-signature`;
  writeFileSync(join(home, 'gpg'), `#!/bin/sh\n${signer}\n`, { mode: 0o755 });
  const author = `--author '张三 <z@example.com>' --date '2020-01-02T03:04:05+08:00'`;
  const head = sh(branch.root, `git commit -q --allow-empty -m Work ${author}; git rev-parse HEAD`);
  sh(top, `git config commit.gpgSign true; git config gpg.program ${home}/gpg`);
  const copy = await reword(await open(branch), head, [head], (text) => withTrailers(text, ['Requested-by: alice']));
  const [before, after] = [head, copy].map((commit) => sh(branch.root, `git cat-file commit ${commit}`));
  expect(after).toBe(`${before.replace('\n\n', '\ngpgsig made-up-signature\n\n')}\n\nRequested-by: alice`);
});
