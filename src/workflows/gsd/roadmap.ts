import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import * as z from 'zod';
import type { PhaseView } from '../../../cards/gsd/overview.ts';
import type { Config } from '../../config.ts';
import type { Offer } from './answer.ts';
import { readDocument } from './documents.ts';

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

/** This one is the project's code, like anything else that a clone brings. */
export const projectTool = (project: string): string | undefined =>
  toolsIn([join(project, '.claude'), join(project, '.codex')]);

export function userTool({ childEnv: env }: Config): string | undefined {
  const home = env.HOME ?? homedir();
  return toolsIn([env.CLAUDE_CONFIG_DIR ?? join(home, '.claude'), env.CODEX_HOME ?? join(home, '.codex')]);
}

/** The current milestone's phases, as GSD counts them. */
export async function readPhases(config: Config, tool: string, cwd: string): Promise<PhaseView[]> {
  const options = {
    cwd,
    env: config.childEnv,
    extendEnv: false,
    timeout: config.toolTimeoutMs,
    stdin: 'ignore',
  } as const;
  const { stdout } = await execa(process.execPath, [tool, 'roadmap', 'analyze'], options);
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

const linesOf = (project: string, name: string, wanted: RegExp): string[] =>
  (readDocument(project, `.planning/${name}`)?.replaceAll('**', '').match(wanted) ?? []).map((line) => line.trim());

/** Where the project stands, in the words of `STATE.md`. */
export const readPosition = (project: string): string[] =>
  linesOf(project, 'STATE.md', /^(?:Phase|Plan|Status|Last activity|Stopped at): .+/gm);

/** The roadmap's own checklist, for when GSD's tool cannot be run. */
export const readChecklist = (project: string): string[] =>
  linesOf(project, 'ROADMAP.md', /^[-*] \[[ xX]\] Phase .+/gm);

/** What most likely comes next. GSD's commands read their state from disk, and want an empty context. */
export function likelyNext(phases: PhaseView[]): Offer[] {
  const offer = (name: string, args = ''): Offer => ({ name, args, fresh: true });
  const at = phases.findIndex(({ complete }) => !complete);
  const [current, previous] = [phases[at], at < 0 ? phases.at(-1) : phases[at - 1]];
  const verify = previous ? [offer('verify-work', previous.number)] : [];
  if (!current)
    return previous ? [offer('audit-milestone'), offer('complete-milestone'), ...verify] : [offer('new-milestone')];
  const { number, plans, plansDone, discussed } = current;
  if (plans > 0) return [offer(plansDone < plans ? 'execute-phase' : 'verify-work', number)];
  return [...(discussed ? [] : [offer('discuss-phase', number)]), offer('plan-phase', number), ...verify];
}
