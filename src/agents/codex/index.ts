import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { realPath } from '../../projects/paths.ts';
import type { Agent, AgentContext } from '../agent.ts';
import { HookRouter } from '../hook-routing.ts';
import { findProgram } from '../processes.ts';
import { commandsIn } from './commands.ts';
import { codexHome } from './config.ts';
import { CodexDriver } from './driver.ts';
import { HookedCall } from './own-hooks.ts';
import { check, checkVersion, conversations, TITLE } from './program.ts';
import { extendTrust } from './trust.ts';

/** Codex: a private app-server that larkmux drives, with the real TUI attached for people. */
export function codexAgent(context: AgentContext): Agent {
  const { env } = context;
  const hooks = new HookRouter<CodexDriver>();
  return {
    name: 'codex',
    title: TITLE,
    models: ['gpt-6.3-astra', 'gpt-6.2-sol', 'gpt-6.1-terra', 'gpt-6-luna'],
    canFork: true,
    skipsGateWhenTrusted: true,
    extendTrust: (original, copy) => extendTrust(context.env, original, copy),
    routes: { 'codex/gate': (call) => hooks.driverOf(call).gate(HookedCall.parse(call.body), call.signal) },
    installed: () => findProgram('codex', env) !== undefined,
    checkVersion: () => checkVersion(env),
    check: () => check(env),
    commands: async (cwd) => commandsIn(env, cwd),
    conversations: (cwd) => conversations(env, [cwd, realPath(cwd)]),
    conversationFolder: (some) => join(codexHome(some), 'sessions'),
    originalOf: (file) => /^.*?"forked_from_id":"([\w-]+)"/.exec(readFileSync(file, 'utf8'))?.[1],
    open: (launch, host) => hooks.add(launch.dir, (release) => new CodexDriver(context, launch, host, release)),
  };
}
