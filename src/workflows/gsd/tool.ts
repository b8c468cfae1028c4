import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import stripAnsi from 'strip-ansi';
import * as z from 'zod';
import type { PhaseView } from '../../../cards/gsd/overview.ts';
import type { Config } from '../../config.ts';
import { userHome } from '../../env.ts';

const Analysis = z.object({
  phases: z.array(
    z.object({
      number: z.coerce.string(),
      name: z.string(),
      goal: z.string().nullish(),
      plan_count: z.number(),
      summary_count: z.number(),
      has_context: z.boolean(),
      disk_status: z.string(),
      roadmap_complete: z.boolean(),
    }),
  ),
});

/** Where GSD's installers put its tool, under each of these folders. */
const toolsIn = (folders: string[]): string | undefined =>
  folders
    .flatMap((folder) => ['gsd-core', 'get-shit-done'].map((name) => join(folder, name, 'bin', 'gsd-tools.cjs')))
    .find((path) => existsSync(path));

/** This copy comes with the repository, so run it only in a project that is trusted. */
export const projectTool = (folder: string): string | undefined =>
  toolsIn([join(folder, '.claude'), join(folder, '.codex')]);

export function userTool({ childEnv: env }: Config): string | undefined {
  const home = userHome(env);
  return toolsIn([env.CLAUDE_CONFIG_DIR ?? join(home, '.claude'), env.CODEX_HOME ?? join(home, '.codex')]);
}

/** Runs GSD's tool, its installer or npm, and resolves to what it printed. */
export async function runProgram(config: Config, program: string, args: string[], cwd: string): Promise<string> {
  const { childEnv: env, toolTimeoutMs: timeout } = config;
  const running = execa(program, args, { cwd, env, extendEnv: false, timeout, stdin: 'ignore' });
  const { stdout } = await running.catch((error: Error) => Promise.reject(new Error(stripAnsi(error.message))));
  return stdout;
}

/** The current milestone's phases, as GSD counts them. */
export async function readPhases(config: Config, tool: string, cwd: string): Promise<PhaseView[]> {
  const stdout = await runProgram(config, process.execPath, [tool, 'roadmap', 'analyze'], cwd);
  // GSD hands long output over in a file.
  const json = stdout.startsWith('@file:') ? await readFile(stdout.slice('@file:'.length), 'utf8') : stdout;
  return Analysis.parse(JSON.parse(json)).phases.map((phase) => ({
    number: phase.number,
    name: phase.name,
    goal: phase.goal ?? undefined,
    plans: phase.plan_count,
    plansDone: phase.summary_count,
    discussed: phase.has_context,
    complete: phase.roadmap_complete || phase.disk_status === 'complete',
  }));
}
