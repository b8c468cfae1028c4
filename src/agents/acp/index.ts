import type { Env } from '../../env.ts';
import type { Agent, AgentContext, AgentHealth } from '../agent.ts';
import { findProgram, outputOf, versionIn } from '../processes.ts';
import { AcpDriver } from './driver.ts';
import { type AcpProgram, acpPrograms } from './programs.ts';

/** Every agent that speaks the Agent Client Protocol. `overrides` holds launch commands by name. */
export function acpAgents(context: AgentContext, overrides: Record<string, string>): Agent[] {
  return Object.entries(acpPrograms(overrides)).map(([name, program]) => ({
    name,
    title: program.title,
    models: [],
    canFork: false,
    skipsGateWhenTrusted: program.unasked !== undefined,
    installed: () => findProgram(program.argv[0] ?? '', context.env) !== undefined,
    check: () => check(program, context.env, name in overrides),
    commands: async () => [],
    conversations: async () => [],
    open: (launch, host) => new AcpDriver(program, launch, host, context.log),
  }));
}

async function check(program: AcpProgram, env: Env, custom: boolean): Promise<AgentHealth> {
  const path = findProgram(program.argv[0] ?? '', env);
  if (!path) return { state: 'missing', fix: program.install };
  // A custom command may start with `node` or `npx`, whose version says nothing.
  if (custom) return { state: 'ready', version: '' };
  return { state: 'ready', version: versionIn(await outputOf(path, ['--version'], env)) ?? '' };
}
