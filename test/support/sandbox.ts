import { spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { appendFile, mkdir, rm } from 'node:fs/promises';
import { delimiter, dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { startClaudeModel } from './models/claude.ts';
import { startCodexModel } from './models/codex.ts';
import { processesIn, signal } from './processes.ts';
import { until } from './until.ts';

export const REPO = resolve(import.meta.dirname, '../..');
export const CLIS = join(REPO, 'test/clis/node_modules/.bin');

/** Writes `{ 'src/a.ts': 'text' }` under a folder, and returns the folder. */
export function writeFiles(folder, files = {}) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/**
 * A scratch world for the real CLIs: its own HOME, workspace, tmux socket and scripted models.
 * Nothing of the caller's environment gets in, so no real login or key can be used.
 */
export async function createSandbox() {
  // Not os.tmpdir(): on macOS it is too long for the sockets under it, and on Linux the sandbox of any Codex that
  // is running makes a /tmp/.git come and go, which Claude Code takes for a repository around its project.
  const root = realpathSync(mkdtempSync('/var/tmp/lm-'));
  const [home, workspace, bin, tmp] = ['home', 'ws', 'bin', 'tmp'].map((name) => writeFiles(join(root, name)));
  const stateDir = join(workspace, '.larkmux');
  const tmuxSocket = join(stateDir, 'tmux.sock');
  const [claude, codex] = await Promise.all([startClaudeModel(), startCodexModel()]);
  linkTools(bin);
  writeFiles(home, homeFiles(codex.url));

  const pathWithoutAgents = [bin, '/usr/bin', '/bin'].join(delimiter);
  const env = {
    PATH: [CLIS, pathWithoutAgents].join(delimiter),
    HOME: home,
    TMPDIR: tmp,
    LANG: 'C.UTF-8',
    TERM: 'xterm-256color',
    SHELL: '/bin/bash',
    LARKMUX_HOME: workspace,
    ANTHROPIC_BASE_URL: claude.url,
    // Unlike ANTHROPIC_API_KEY, this raises no question at start-up.
    ANTHROPIC_AUTH_TOKEN: 'dummy-token',
    SCRIPTED_MODEL_KEY: 'dummy-key',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    // The setting above does not keep it from cloning its list of plugins from GitHub.
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_TELEMETRY: '1',
    DO_NOT_TRACK: '1',
    OPENSPEC_TELEMETRY: '0',
    // GSD asks npm for a newer version at the start of every session.
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  };

  const run = (file, args, options = {}) =>
    execa(file, args, { cwd: root, timeout: 120_000, ...options, env: { ...env, ...options.env }, extendEnv: false });
  /** Runs a command on the sandbox's tmux server; gives its output, or '' when it fails. */
  const tmux = async (args) => (await run('tmux', ['-S', tmuxSocket, ...args], { reject: false })).stdout;
  const panes = async () => {
    const rows = await tmux(['list-panes', '-a', '-F', '#{pane_id} #{pane_pid} #{pane_dead} #{session_name}']);
    return [...rows.matchAll(/^(\S+) (\d+) (\d) (.*)$/gm)].map(([, id, pid, dead, session]) => {
      return { id, pid: Number(pid), dead: dead === '1', session };
    });
  };

  function endProcesses() {
    spawnSync('tmux', ['-S', tmuxSocket, 'kill-server'], { env, timeout: 10_000 });
    // Commands and servers that an agent started outlive their pane.
    for (const pid of processesIn(root)) signal(pid);
  }
  const removal = { recursive: true, force: true, maxRetries: 10 };
  function abandon() {
    endProcesses();
    rmSync(root, removal);
  }
  process.once('exit', abandon);

  return {
    root,
    home,
    workspace,
    stateDir,
    tmuxSocket,
    /** Comes before the system's folders on PATH. */
    bin,
    env,
    pathWithoutAgents,
    /** For a Codex whose settings are broken, and which would fetch its plugins. The model's server refuses to tunnel. */
    offline: { HTTPS_PROXY: new URL(codex.url).origin, NO_PROXY: '127.0.0.1' },
    claude,
    codex,
    run,
    tmux,
    panes,

    /** What every pane shows, for a failure report. */
    async screens() {
      const show = async ({ id, session }) => `── ${session} ${id}\n${await tmux(['capture-pane', '-p', '-t', id])}`;
      return (await Promise.all((await panes()).map(show))).map((screen) => screen.trimEnd()).join('\n');
    },

    /** Marks a folder as one the user has trusted before. Claude Code extends that to the folders inside it. */
    async trust(folder = workspace) {
      if (!(await trustInClaude(home, folder))) return;
      const entry = `\n[projects.${JSON.stringify(folder)}]\ntrust_level = "trusted"\n`;
      await appendFile(join(home, '.codex/config.toml'), entry);
    },

    async close() {
      process.off('exit', abandon);
      endProcesses();
      await Promise.all([claude.close(), codex.close()]);
      await rm(root, removal);
    },
  };
}

/** False if it was trusted already. A running Claude Code rewrites this file too, under the same lock. */
async function trustInClaude(home, folder) {
  const path = join(home, '.claude.json');
  const lock = `${path}.lock`;
  // One that was killed leaves its lock behind.
  const stale = () => Date.now() - statSync(lock, { throwIfNoEntry: false })?.mtimeMs > 10_000;
  await until(() => mkdir(lock).then(() => true, stale), "Claude Code's lock");
  const saved = JSON.parse(readFileSync(path, 'utf8'));
  const projects = { ...saved.projects, [folder]: { ...saved.projects?.[folder], hasTrustDialogAccepted: true } };
  writeFileSync(`${path}.next`, JSON.stringify({ ...saved, projects }));
  renameSync(`${path}.next`, path);
  rmSync(lock, { recursive: true, force: true });
  return !saved.projects?.[folder]?.hasTrustDialogAccepted;
}

/** Links, so that whatever else sits beside these tools (a globally installed agent) stays off PATH. */
function linkTools(bin) {
  symlinkSync(process.execPath, join(bin, 'node'));
  const folders = (process.env.PATH ?? '').split(delimiter);
  for (const tool of ['npm', 'npx', 'tmux', 'git', 'curl']) {
    const found = folders.map((folder) => resolve(folder, tool)).find((path) => existsSync(path));
    if (!found) throw new Error(`The tests need ${tool} on PATH.`);
    symlinkSync(found, join(bin, tool));
  }
}

const homeFiles = (codexUrl) => ({
  '.claude.json': JSON.stringify({ hasCompletedOnboarding: true }),
  '.gitconfig': '[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n',
  '.codex/config.toml': `model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
daemon_auto_start = false
plugins = false

[model_providers.scripted]
name = "Scripted model"
base_url = "${codexUrl}"
env_key = "SCRIPTED_MODEL_KEY"
wire_api = "responses"
`,
});
