import { appendFileSync, chmodSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../support/sandbox.ts';
import { inShop } from '../support/shop.ts';
import { expect, test } from '../support/test.ts';

const NO_APP = { FEISHU_APP_ID: undefined, FEISHU_APP_SECRET: undefined };

function addProgram(folder, name, script) {
  chmodSync(join(writeFiles(folder, { [name]: `#!/bin/sh\n${script}\n` }), name), 0o755);
}

test('a first start says where to chat, how to connect Feishu and what to install', async ({
  stoppedBot: bot,
  sandbox,
}) => {
  const bin = join(sandbox.root, 'bare');
  addProgram(bin, 'dnf', 'exit 1');
  addProgram(bin, 'codex', 'echo codex-cli 0.1.0');
  await bot.start({ ...NO_APP, PATH: bin });

  expect(bot.stdout).toMatch(/Local chat +http:\S+#token=.*larkmux setup/s);
  const health = await fetch(`${bot.url}/healthz`);
  expect([health.status, (await health.json()).channels]).toEqual([200, { web: { connected: true } }]);
  await expect.poll(() => bot.stdout).toMatch(/tmux: Not installed.*\n +(sudo )?(dnf install -y|brew install) tmux/);
  await expect
    .poll(() => bot.stdout)
    .toMatch(/Claude Code: Not installed.*\n +npm install -g @anthropic-ai\/claude-code/);
  await expect.poll(() => bot.stdout).toMatch(/Codex 0\.1\.0: larkmux cannot drive this version/);

  addProgram(bin, 'claude', 'echo "2.1.199 (Claude Code)"');
  expect((await bot.cli(['doctor'])).stdout).toContain('Claude Code 2.1.199: larkmux cannot drive this version');
});

test('the doctor names each fault with the bot stopped and its settings wrong, and repairs only what is safe', async ({
  stoppedBot: bot,
  sandbox,
}) => {
  writeFiles(sandbox.root, { '.env': '\ufeffexport LARKMUX_PROGRESS_SECONDS = "soon"\r\n' });
  writeFiles(sandbox.home, { '.claude/settings.json': '{"disableAllHooks":true}' });
  writeFiles(sandbox.stateDir, { 'chats/one.json': '{"format":1,"da' });
  chmodSync(sandbox.stateDir, 0o755);
  const env = { LARKMUX_AGENTS: 'claude', FEISHU_APP_SECRET: 'not-the-secret' };

  const { exitCode, stdout } = await bot.cli(['doctor'], { env });
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/✗ Settings: LARKMUX_PROGRESS_SECONDS is "soon"; expected a whole number/);
  expect(stdout).toMatch(/✗ Claude Code \S+ Hooks are disabled.*\n.*disableAllHooks/);
  expect(stdout).toMatch(/✗ Feishu app: .*FEISHU_APP_SECRET/);
  expect(stdout).toMatch(/✗ State files: .*\n.*chats\/one\.json/);
  expect(stdout).toMatch(/! Bot: Not running/);
  expect(stdout).not.toContain('not-the-secret');
  expect(statSync(sandbox.stateDir).mode & 0o777).toBe(0o755);

  expect((await bot.cli(['doctor', '--fxi'])).exitCode).toBe(2);
  expect((await bot.cli(['doctor', '--fix'], { env })).stdout).toContain('✓ State files: repaired');
  expect(statSync(sandbox.stateDir).mode & 0o777).toBe(0o700);
  expect(readFileSync(join(sandbox.stateDir, 'chats/one.json'), 'utf8')).toBe('{"format":1,"da');
});

/** Runs its arguments as on an older kernel: a seccomp filter answers Landlock's system call, 444, with ENOSYS. */
const WITHOUT_LANDLOCK = `
  my ($PRCTL, $NO_NEW_PRIVS, $SECCOMP, $FILTER) = (${process.arch === 'arm64' ? 167 : 157}, 38, 22, 2);
  my @load_call = (0x20, 0, 0, 0);
  my @skip_unless_landlock = (0x15, 0, 1, 444);
  my @return_enosys = (0x06, 0, 0, 0x50026);
  my @allow = (0x06, 0, 0, 0x7fff0000);
  my $steps = pack('(SCCL)*', @load_call, @skip_unless_landlock, @return_enosys, @allow);
  syscall($PRCTL, $NO_NEW_PRIVS, 1, 0, 0, 0) == 0 or die $!;
  syscall($PRCTL, $SECCOMP, $FILTER, my $filter = pack('S x6 P', 4, $steps), 0, 0) == 0 or die $!;
  exec @ARGV;`;

test.runIf(process.platform === 'linux')(
  'the doctor warns when the kernel has no Landlock',
  async ({ stoppedBot: bot, sandbox }) => {
    const env = { ...bot.env, ...NO_APP, LARKMUX_AGENTS: 'claude' };
    const doctor = [process.execPath, bot.program, 'doctor'];
    const { exitCode, stdout } = await sandbox.run('perl', ['-e', WITHOUT_LANDLOCK, ...doctor], { env, reject: false });
    expect(stdout).toMatch(/! Sandbox: The sandbox works, but .*Landlock/);
    expect(exitCode).toBe(0);
  },
);

test('/doctor reports in the chat, and only an owner can have it repair', async ({ bot, chat, sandbox }) => {
  await chat.ask('/allow @_user_1', { tone: 'done' }, { mention: ['bob'] });
  chmodSync(sandbox.stateDir, 0o755);
  const report = await chat.ask('/doctor', { button: '修复' }, { user: 'bob' });
  for (const topic of ['tmux', 'Claude Code', 'Codex', 'OpenSpec', '飞书应用', '飞书连接', '磁盘'])
    expect(report.text).toContain(`✓ ${topic}`);

  await chat.ask('/doctor fix', '管理员', { user: 'bob' });
  expect(statSync(sandbox.stateDir).mode & 0o777).toBe(0o755);
  await chat.click(report, '修复');
  await chat.next({ tone: 'done', text: /一切正常.*已修复/s });
  expect(statSync(sandbox.stateDir).mode & 0o777).toBe(0o700);
  expect(bot.running).toBe(true);
});

test("a start names a logged-out agent, and the doctor names a project's setting or a broken file as the cause", async ({
  stoppedBot: bot,
  chat,
  sandbox,
}) => {
  await bot.start({ ANTHROPIC_AUTH_TOKEN: undefined, ...sandbox.offline });
  await expect.poll(() => bot.stdout).toMatch(/Claude Code \S+ Not logged in.*\n +claude auth login/);

  const shop = await inShop(bot, chat, { files: { '.claude/settings.json': '{"disableAllHooks":true}' } });
  appendFileSync(join(sandbox.home, '.codex/config.toml'), 'broken = = 1\n');
  const report = await chat.ask('/doctor', { button: '再查一次' });
  expect(report.text).toMatch(/hooks 被禁用了.*shop\/\.claude\/settings\.json.*Codex.*无法启动.*config\.toml:\d+/s);
  expect(report.text).not.toContain('还没有登录');
  writeFiles(shop, { '.claude/settings.json': '{"model": ' });
  await chat.click(report, '再查一次');
  await chat.next('shop/.claude/settings.json is not valid JSON');
});
