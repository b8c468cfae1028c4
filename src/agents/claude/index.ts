import { execa } from 'execa';
import type { RouteCall } from '../../route.ts';
import type { Agent, AgentContext, AgentHealth } from '../agent.ts';
import { findProgram } from '../processes.ts';
import { installedCommands } from './commands.ts';
import { ClaudeDriver } from './driver.ts';
import { homeOf, hooksDisabledBy, TITLE } from './home.ts';
import { Hook, sessionKey } from './hooks.ts';
import { INSTALL } from './launch.ts';
import { tryAgain } from './requests.ts';
import { pastConversations } from './transcripts.ts';

const CHECK_MS = 20_000;

export function claudeAgent(context: AgentContext): Agent {
  const drivers = new Map<string, ClaudeDriver>();
  const driverOf = ({ query }: RouteCall): ClaudeDriver => {
    const driver = drivers.get(query.session ?? '');
    if (!driver) throw tryAgain();
    return driver;
  };
  return {
    name: 'claude',
    title: TITLE,
    models: ['opus', 'sonnet', 'haiku', 'fable'],
    canFork: true,
    // A caller only learns a verdict or raises a card. Claude Code acts on what its own hook is told, nothing else.
    routes: {
      'claude/gate': (call) => driverOf(call).gate(Hook.parse(call.body)),
      'claude/request': (call) => driverOf(call).request(Hook.parse(call.body), call.query.nonce ?? '', call.signal),
    },
    installed: () => findProgram('claude', context.env) !== undefined,
    check: () => check(context.env),
    commands: async (cwd) => installedCommands(context.env, cwd),
    conversations: (cwd) => pastConversations(homeOf(context.env), cwd),
    open(launch, host) {
      const key = sessionKey(launch.dir);
      const driver = new ClaudeDriver(context, launch, host, () => drivers.get(key) === driver && drivers.delete(key));
      drivers.set(key, driver);
      return driver;
    },
  };
}

async function check(env: Record<string, string>): Promise<AgentHealth> {
  const claude = findProgram('claude', env);
  if (!claude) return { state: 'missing', fix: INSTALL };
  const options = { cwd: '/', env, extendEnv: false, stdin: 'ignore', timeout: CHECK_MS, reject: false } as const;
  const output = async (...args: string[]): Promise<string> => (await execa(claude, args, options)).stdout;
  const help = await output('--help');
  const version = /\d+\.\d+\.\d+/.exec(await output('--version'))?.[0];
  // Older versions lack this mode's name along with hooks that larkmux needs, and take `auth` for a prompt.
  if (!version || !help.includes('"manual"')) return { state: 'unsupported', version, fix: `${INSTALL}@latest` };
  const disabled = hooksDisabledBy(env);
  if (disabled) return { state: 'hooks-disabled', version, fix: disabled };
  const auth = await output('auth', 'status');
  return /"loggedIn":\s*false/.test(auth)
    ? { state: 'logged-out', version, fix: 'claude auth login' }
    : { state: 'ready', version };
}
