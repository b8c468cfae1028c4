import { join } from 'node:path';
import type { Env } from '../../env.ts';
import { isOlder } from '../../versions.ts';
import type { Agent, AgentContext, AgentHealth } from '../agent.ts';
import { HookRouter } from '../hook-routing.ts';
import { findProgram, outputOf, versionIn } from '../processes.ts';
import { installedCommands } from './commands.ts';
import { ClaudeDriver } from './driver.ts';
import { brokenSettings, homeOf, hooksDisabledBy, TITLE, trusts } from './home.ts';
import { Hook } from './hooks.ts';
import { INSTALL } from './launch.ts';
import { cannotJudge } from './screen.ts';
import { pastConversations } from './transcripts.ts';
import { extendTrust } from './trust.ts';

/** The first version that knows the asking mode as `manual`, which is how it is launched. */
const OLDEST = '2.1.200';

export function claudeAgent(context: AgentContext): Agent {
  const hooks = new HookRouter<ClaudeDriver>();
  return {
    name: 'claude',
    title: TITLE,
    models: ['opus', 'sonnet', 'haiku', 'fable'],
    canFork: true,
    routes: {
      'claude/gate': (call) => hooks.driverOf(call).gate(Hook.parse(call.body), call.signal),
      'claude/request': (call) =>
        hooks.driverOf(call).request(Hook.parse(call.body), call.query.nonce ?? '', call.signal),
    },
    installed: () => findProgram('claude', context.env) !== undefined,
    checkVersion: () => checkVersion(context.env),
    check: (cwd) => check(context.env, cwd),
    cannotJudge,
    trusts: (cwd) => trusts(context.env, cwd),
    extendTrust: (original, copy) => extendTrust(context.env, original, copy),
    commands: async (cwd) => installedCommands(context.env, cwd),
    conversations: (cwd) => pastConversations(homeOf(context.env), cwd),
    conversationFolder: (env) => join(homeOf(env), 'projects'),
    open: (launch, host) => hooks.add(launch.dir, (release) => new ClaudeDriver(context, launch, host, release)),
  };
}

async function checkVersion(env: Env): Promise<AgentHealth> {
  if (!findProgram('claude', env)) return { state: 'missing', fix: INSTALL };
  const version = versionIn(await outputOf('claude', ['--version'], env));
  const supported = version && !isOlder(version, OLDEST);
  return supported ? { state: 'ready', version } : { state: 'unsupported', version, fix: `${INSTALL}@latest` };
}

async function check(env: Env, cwd?: string): Promise<AgentHealth> {
  const health = await checkVersion(env);
  if (health.state !== 'ready') return health;
  const broken = brokenSettings(env, cwd);
  if (broken) return { ...health, state: 'broken', fix: `${broken} is not valid JSON` };
  const disabled = hooksDisabledBy(env, cwd);
  if (disabled) return { ...health, state: 'hooks-disabled', fix: disabled };
  // With a key in the environment it would say that it is logged in, so that process is saved.
  if (env.ANTHROPIC_AUTH_TOKEN || env.ANTHROPIC_API_KEY) return health;
  const loggedOut = /"loggedIn":\s*false/.test(await outputOf('claude', ['auth', 'status'], env));
  return loggedOut ? { ...health, state: 'logged-out', fix: 'claude auth login' } : health;
}
