import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { test as base, expect } from 'vitest';
import { systemClock } from '../../src/clock.ts';
import { excludePlaceholders } from '../../src/permissions/sandbox/placeholders.ts';
import { Branches } from '../../src/projects/branches/index.ts';
import { branchName, folderName } from '../../src/projects/branches/names.ts';
import { remoteIn, settingsOf } from '../../src/projects/branches/source.ts';
import { Store } from '../../src/store/store.ts';
import { writeFiles } from '../support/sandbox.ts';

const GIT_CONFIG = '[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n';

const test = base.extend({
  world: async ({ task: _ }, use) => {
    const home = writeFiles(realpathSync(mkdtempSync(join(tmpdir(), 'lm-branches-'))), { '.gitconfig': GIT_CONFIG });
    const env = { PATH: process.env.PATH, HOME: home };
    const sh = (cwd, line) => execFileSync('sh', ['-ec', line], { cwd, env, stdio: 'pipe' }).toString().trim();
    const config = { home, childEnv: env, toolTimeoutMs: 60_000 };
    const open = () =>
      new Branches({ store: new Store(join(home, '.larkmux')), config, clock: systemClock, log: console });
    const branches = open();
    const repository = (name, files = { 'a.txt': 'one\n' }) => {
      const path = writeFiles(join(home, name), files);
      sh(path, 'git init -q; git add -A; git commit -qm Start');
      return path;
    };
    const create = (path, task = 'fix it', from = branches) =>
      from.create({
        cause: task,
        project: { name: 'shop', path },
        task,
        chat: 'web:local',
        asker: { id: 'web:local' },
      });
    await use({ home, config, sh, open, branches, repository, create });
    rmSync(home, { recursive: true });
  },
});

test('a branch is named from its task in any language, without links or keys', () => {
  expect(branchName('Fix the login timeout, please!', 'ab12')).toBe('fix-the-login-timeout-please-ab12');
  expect(branchName('add a health check, with a test', 'ab12')).toBe('add-a-health-check-ab12');
  expect(branchName('修复 购物车的折扣。', 'ab12')).toBe('修复-购物车的折扣-ab12');
  expect(branchName('see https://example.com/x?key=1 with sk-a1b2c3d4e5f6a7b8c9d0', 'ab12')).toBe('see-with-ab12');
  expect(branchName('🎉 ..', 'ab12')).toBe('task-ab12');
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 200 }), (task) => {
      expect(branchName(task, 'ab12')).toMatch(/^[\p{L}\p{N}][\p{L}\p{N}\p{M}-]{0,40}$/u);
      expect(folderName(task, 'ab12')).toMatch(/^[a-z\d][a-z\d-]{0,40}$/);
    }),
    { seed: 14 },
  );
});

test("wrecking a branch's repository harms neither the project nor another branch, and the reverse", async ({
  world: { sh, repository, create },
}) => {
  const project = repository('shop');
  sh(project, 'git branch side; git gc -q; echo two > a.txt; git stash -q; git commit -q --allow-empty -m Loose');
  const state = (cwd) => sh(cwd, 'git fsck --no-dangling; git for-each-ref; git stash list; git show HEAD:a.txt');
  const [wrecked, other] = await Promise.all([create(project, 'one'), create(project, 'two')]);
  const before = [state(project), state(other.root)];

  sh(
    wrecked.root,
    'git branch -D side main; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now',
  );
  sh(wrecked.root, 'chmod -R u+w .; find . -type f -exec sh -c "echo ruined > \\"\\$1\\"" sh {} \\;');
  expect([state(project), state(other.root)]).toEqual(before);

  rmSync(project, { recursive: true });
  expect(state(other.root)).toBe(before[1]);
});

test('a branch starts at an upstream that is ahead, and otherwise where the project is', async ({
  world: { home, config, sh, open, repository, create },
}) => {
  const origin = repository('origin');
  sh(home, 'git clone -q origin shop; cd shop; git remote set-url origin ../origin; git config user.name "A \\"B\\""');
  const project = join(home, 'shop');
  sh(origin, 'echo two > a.txt; git commit -qam Ahead');
  const ahead = await create(project, 'ahead');
  expect(ahead).toMatchObject({ base: 'main', start: { upstream: 'origin/main' } });
  expect(sh(ahead.root, 'cat a.txt; git config user.name; git remote; git status -s')).toBe('two\nA "B"\norigin');
  expect(sh(project, 'git rev-list --count --all')).toBe('1');
  expect(remoteIn(await settingsOf(config, project), ahead.base)).toEqual({ name: 'origin', url: origin });
  expect(await create(project, 'ahead', open())).toEqual(ahead);

  const own = sh(project, 'git commit -q --allow-empty -m Diverged; git rev-parse HEAD');
  expect((await create(project, 'diverged')).baseCommit).toBe(own);
  rmSync(origin, { recursive: true });
  expect((await create(project, 'unreachable')).baseCommit).toBe(own);
  sh(project, 'git checkout -q --detach');
  expect(await create(project, 'detached')).toMatchObject({ base: undefined, baseCommit: own });

  sh(home, 'git init -q empty; mkdir shop/untracked');
  for (const path of ['empty', 'shop/untracked']) await expect(create(join(home, path))).rejects.toThrow(/no commit/);
});

test("the agents' set-up, listed ignored files, hooks and submodules come along, and are never shipped", async ({
  world: { sh, branches, repository, create },
}) => {
  const library = repository('library', { 'lib.txt': 'library\n' });
  const root = repository('mono', { 'web/a.txt': 'one\n', '.gitignore': '.env*\nnode_modules\n' });
  sh(root, `git -c protocol.file.allow=always submodule -q add ${library} web/lib; git commit -qm Library`);
  const carried = ['AGENTS.md', 'web/CLAUDE.md', 'web/docs/AGENTS.md', 'web/.claude/skills/a [b]/SKILL.md', 'web/.env'];
  const stayed = ['web/.env.production', 'web/draft.txt', 'web/node_modules/x/CLAUDE.md'];
  writeFiles(root, Object.fromEntries([...carried, ...stayed].map((path) => [path, 'text'])));
  writeFiles(root, { 'web/.worktreeinclude': '.env\ndraft.txt\n', '.git/hooks/pre-commit': '#!/bin/sh\nexit 1\n' });
  writeFiles(root, { 'web/.claude/commands/plan.md': `@${root}/web/.claude/plan.md` });
  sh(root, 'chmod +x .git/hooks/pre-commit');
  rmSync(library, { recursive: true });

  const branch = await create(join(root, 'web'));
  expect(branch).toMatchObject({ folder: join(branch.root, 'web'), start: { leftBehind: 1, missingSubmodules: [] } });
  expect([...carried, ...stayed].filter((path) => existsSync(join(branch.root, path)))).toEqual(carried);
  expect(sh(branch.folder, 'cat .claude/commands/plan.md')).toBe(`@${branch.folder}/.claude/plan.md`);
  expect(readFileSync(join(branch.folder, 'lib/lib.txt'), 'utf8')).toBe('library\n');
  expect(sh(branch.root, 'find . -type f -links +1; git -C web/lib remote get-url origin')).toBe(library);
  expect(await branches.unshipped(branch)).toEqual({ files: [], commits: 0 });
  expect(() => sh(branch.root, 'git commit --allow-empty -m Refused')).toThrow();
});

test('a sandbox at work in the project leaves no trace in a new branch', async ({
  world: { sh, repository, create },
}) => {
  const project = repository('shop');
  sh(project, 'echo own >> .git/info/exclude; touch .mcp.json; chmod 444 .mcp.json');
  excludePlaceholders(project);
  const { root } = await create(project);
  expect(existsSync(join(root, '.mcp.json'))).toBe(false);
  writeFiles(root, { '.husky/pre-commit': 'lint', '.mcp.json': '{}', own: 'ignored' });
  expect(sh(root, 'git status --short')).toBe('?? .husky/\n?? .mcp.json');
});

test("ClawSpec's notes are not work to ship, but the plan of a cancelled change keeps its branch", async ({
  world: { branches, repository, create },
}) => {
  const branch = await create(repository('shop'));
  const plan = '.openclaw/clawspec/archives/greet-1/change/tasks.md';
  writeFiles(join(branch.root, '.openclaw/clawspec'), { '.gitignore': '*', 'progress.md': 'done' });
  writeFiles(branch.root, { [plan]: '- [ ] Greet' });
  expect(await branches.unshipped({ ...branch, preparedAt: 0 })).toEqual({ files: [plan], commits: 0 });
});

test('a branch commits under the name that its project’s folder has', async ({
  world: { home, sh, repository, create },
}) => {
  const project = repository('shop');
  writeFiles(home, { work: '[user]\nemail = work@example.com\n' });
  sh(home, `git config --global includeIf.gitdir:${project}/.path ${home}/work`);
  const { root } = await create(project);
  expect(sh(root, 'git commit -q --allow-empty -m Work; git log -1 --format=%ae')).toBe('work@example.com');
});

test('a submodule that the project has at an older commit is left for git to fetch', async ({
  world: { sh, repository, create },
}) => {
  const [library, project] = [repository('library'), repository('shop')];
  const submodule = 'git -c protocol.file.allow=always submodule -q';
  sh(project, `${submodule} add ${library} lib`);
  const newer = sh(library, 'echo two > a.txt; git commit -qam Two; git rev-parse HEAD');
  sh(project, `git update-index --cacheinfo 160000,${newer},lib; git commit -qm Newer`);
  const { root, start } = await create(project);
  expect([start.missingSubmodules, sh(root, 'git status --short')]).toEqual([['lib'], '']);
  expect(sh(root, `${submodule} update --init; cat lib/a.txt`)).toBe('two');
});

test('work is unshipped until it is pushed or in the project, wherever in the branch it is', async ({
  world: { home, sh, branches, repository, create },
}) => {
  const project = repository('shop', { 'a.txt': 'one\n', '.gitignore': 'out\nnode_modules\n' });
  sh(project, `git init -q --bare ${home}/origin; git remote add origin ${home}/origin`);
  sh(project, 'git checkout -qb local; git commit -q --allow-empty -m Local; git checkout -q main');
  const branch = await create(project);
  const after = (line) => {
    sh(branch.root, line);
    return branches.unshipped(branch);
  };
  const nothing = { files: [], commits: 0 };
  expect(await after('mkdir node_modules; echo x > node_modules/x')).toEqual(nothing);
  expect(await after('echo two > a.txt; echo new > b.txt')).toEqual({ files: ['a.txt', 'b.txt'], commits: 0 });
  expect((await after('git stash -qu')).commits).toBeGreaterThan(0);
  expect(await after('git stash pop -q; git add -A; git commit -qm Work; git checkout -q main')).toMatchObject({
    commits: 1,
  });
  expect(await after(`git push -q origin ${branch.name}`)).toEqual(nothing);
  expect(await after('git checkout -q --detach; git commit -q --allow-empty -m More')).toMatchObject({ commits: 1 });
  expect(await after(`git -C ${project} pull -q ${branch.root} HEAD`)).toEqual(nothing);
  expect(await after('mkdir out; echo findings > out/report.md')).toEqual({ files: ['out/report.md'], commits: 0 });

  await branches.remove(branch.id, 'discarded');
  expect([branches.all, sh(home, 'find .branches -type f')]).toEqual([[], '']);
});
