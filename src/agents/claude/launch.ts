import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unusable } from '../../../cards/agents.ts';
import { assetPath, prompt } from '../../assets.ts';
import { writeLock } from '../../permissions/sandbox/lock.ts';
import { realPath } from '../../projects/paths.ts';
import { replaceFile } from '../../store/replace-file.ts';
import { shellWord } from '../../tmux/syntax.ts';
import type { PaneCommand } from '../../tmux/tmux.ts';
import type { Launch } from '../agent.ts';
import { sessionKey } from '../hook-routing.ts';
import { findProgram, marked, markOf } from '../processes.ts';
import { forbidsPlugins, hooksDisabledBy, TITLE } from './home.ts';
import { hookScript, hookSettings, pathsIn, quickGateScript } from './hooks.ts';
import { profileModel, profileSettings } from './profile.ts';
import { statusLine } from './quota.ts';
import { gatedReads } from './reads.ts';
import type { SandboxLaunch } from './sandbox/sandbox.ts';
import { literal } from './sandbox/settings.ts';
import { lockShell } from './sandbox/shell.ts';

export const INSTALL = 'npm install -g @anthropic-ai/claude-code';

/** Set when larkmux itself was started from Claude Code. They would make each session act as that one's child. */
const INHERITED = /^(CLAUDECODE|CLAUDE_PROJECT_DIR|CLAUDE_CODE_(ENTRYPOINT|SESSION_ID|CHILD_SESSION|SSE_PORT))$/;

export function requireHooks({ env, cwd }: Launch): void {
  const fix = hooksDisabledBy(env, cwd);
  if (fix) throw unusable(TITLE, { state: 'hooks-disabled', fix });
}

/** How the program is to be launched. */
export interface Flags {
  model?: string;
  auto: boolean;
  sandbox?: boolean;
}

export interface Start extends Flags {
  resume?: string;
  fork?: boolean;
}

/** Replaced in one step, since an adopted program's hooks may be running the old one. */
export function writeHookScript({ dir, env }: Launch, socket: string): void {
  const curl = findProgram('curl', env);
  if (!curl) throw unusable('curl', { state: 'missing', fix: 'apt install curl' });
  const paths = pathsIn(dir);
  const bot = { curl, socket, session: sessionKey(dir) };
  replaceFile(paths.script, hookScript(paths, bot));
  replaceFile(paths.quickGate, quickGateScript(paths, bot));
}

/** Writes the files that Claude Code is given, all in the driver's own folder, and says how to run it. */
export function prepare(launch: Launch, start: Start, controlSocket: string, box?: SandboxLaunch): PaneCommand {
  const claude = findProgram('claude', launch.env);
  if (!claude) throw unusable(TITLE, { state: 'missing', fix: INSTALL });
  writeHookScript(launch, controlSocket);
  requireHooks(launch);

  const paths = pathsIn(launch.dir);
  const write = (name: string, content: string): string => {
    writeFileSync(join(launch.dir, name), content, { mode: 0o600 });
    return join(launch.dir, name);
  };
  const plugin = skillsPlugin(launch.dir);
  const account = profileSettings(launch);
  const lock = join(plugin, 'lock');
  const insideScript =
    box && write('plugin/inside.sh', (writeLock(lock, box.boundary) ? lockShell(lock) : '') + box.script);
  const inside = insideScript ? `if ${box.test}; then . ${shellWord(insideScript)}; fi; ` : '';
  const instructions = [launch.instructions, box && prompt('sandbox-instructions')].filter(Boolean).join('\n\n');
  const settings = {
    ...account,
    // larkmux alone resumes work after a usage limit, in the turn's own mode.
    autoContinueAtUsageLimit: false,
    statusLine: statusLine(launch, account),
    // The classic renderer: the other one changes by itself after a crash.
    tui: 'default',
    // A settings file that changes during a turn must not take the gate away.
    disableAllHooks: false,
    hooks: hookSettings(paths, gatedReads(realPath(launch.cwd), (launch.privatePaths ?? [launch.dir]).map(realPath))),
    permissions: {
      allow: [plugin, ...launch.readable].map((folder) => `Read(/${literal(folder)}/**)`),
      deny: box?.deny,
    },
    sandbox: box?.sandbox,
  };
  const model = modelFor(launch, start);
  const argv = [
    claude,
    // Without these two, searching needs Bash, which a read-only turn may not use. Elsewhere they still ask.
    ...['--allowedTools', 'Grep(./**)', 'Glob(./**)'],
    ...(forbidsPlugins(launch.env) ? [] : ['--plugin-dir', plugin]),
    ...['--settings', write('settings.json', JSON.stringify(settings))],
    ...['--permission-mode', start.auto ? 'auto' : 'manual'],
    ...(instructions ? ['--append-system-prompt-file', write('instructions.md', instructions)] : []),
    ...(model ? [`--model=${model}`] : []),
    ...(start.resume ? [`--resume=${start.resume}`, ...(start.fork ? ['--fork-session'] : [])] : []),
  ];
  const env = {
    CLAUDE_CODE_ENABLE_TODO_TOOLS: '1',
    ...Object.fromEntries(Object.entries(launch.env).filter(([name]) => !INHERITED.test(name))),
    ...account.env,
    ...box?.env,
    // One press of the left arrow would move the conversation to another process.
    CLAUDE_CODE_DISABLE_AGENT_VIEW: '1',
    // It takes a prompt that is one digit for a rating.
    CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY: '1',
    CLAUDE_ENV_FILE: write('shell.sh', inside + shellSetUp(launch)),
  };
  return { argv, cwd: launch.cwd, env: marked(env, launch.dir) };
}

/** Claude Code puts this text in the arguments of every command's shell, where macOS shows the mark too. */
function shellSetUp({ dir, env: { CLAUDE_ENV_FILE: usersOwn } }: Launch): string {
  const mark = `export ${markOf(dir)}`;
  return usersOwn ? `if [ -f ${shellWord(usersOwn)} ]; then . ${shellWord(usersOwn)}; fi; ${mark}` : mark;
}

/** A resumed conversation keeps its last model, so going back to the default means naming it. */
function modelFor(launch: Launch, { model, resume }: Start): string | undefined {
  const everChosen = join(launch.dir, 'model-chosen');
  if (model || launch.profile) writeFileSync(everChosen, '');
  return model ?? (launch.profile || (resume && existsSync(everChosen)) ? profileModel(launch) : undefined);
}

/** A plugin that offers this package's skills. As an added directory they would raise a question at every start. */
function skillsPlugin(dir: string): string {
  const plugin = join(dir, 'plugin');
  rmSync(plugin, { recursive: true, force: true });
  mkdirSync(join(plugin, '.claude-plugin'), { recursive: true });
  writeFileSync(join(plugin, '.claude-plugin', 'plugin.json'), JSON.stringify({ name: 'larkmux' }));
  // A copy, so that upgrading larkmux changes nothing under a running session.
  if (existsSync(assetPath('skills'))) cpSync(assetPath('skills'), join(plugin, 'skills'), { recursive: true });
  return plugin;
}
