import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { OfferView } from '../../../cards/gsd/follow-up.ts';
import type { OverviewView, PhaseView } from '../../../cards/gsd/overview.ts';
import type { Checkout } from '../../projects/checkout.ts';
import type { Needs } from '../needs.ts';
import type { Catalog } from './catalog.ts';
import { readMilestone, readPosition, readWrittenPhases } from './planning.ts';
import { projectTool, readPhases, userTool } from './tool.ts';

export type OverviewDependencies = Needs<'config' | 'projects' | 'agents'>;

type Count = Pick<OverviewView, 'phases' | 'error'>;

const plain = (name: string): OfferView => ({ name, args: '' });

/** GSD's main commands read their state from disk, and want an empty context. */
const fresh = (name: string, args = ''): OfferView => ({ name, args, fresh: true });

function likelyNext(phases: PhaseView[], milestone?: string): OfferView[] {
  const at = phases.findIndex(({ complete }) => !complete);
  const current = phases[at];
  const previous = at < 0 ? phases.at(-1) : phases[at - 1];
  const verify = previous ? [fresh('verify-work', previous.number)] : [];
  if (phases.length === 0) return [fresh('new-milestone')];
  if (!current) return [fresh('audit-milestone'), fresh('complete-milestone', milestone), ...verify];
  const { number, plans, plansDone, discussed } = current;
  if (plans > 0) return [fresh(plansDone < plans ? 'execute-phase' : 'verify-work', number)];
  return [...(discussed ? [] : [fresh('discuss-phase', number)]), fresh('plan-phase', number), ...verify];
}

/** Counts phases with GSD's own tool if there is one that is safe to run, and else from the planning files. */
async function count(deps: OverviewDependencies, { project, folder }: Checkout): Promise<Count> {
  const { config, projects, agents } = deps;
  const trusted = projects.isTrusted(project) || agents.enabled.some((agent) => agent.trusts?.(project.path));
  const tool = (trusted ? projectTool(folder) : undefined) ?? userTool(config);
  if (!tool) return { phases: readWrittenPhases(folder) };
  return readPhases(config, tool, folder).then(
    (phases) => ({ phases }),
    (error: Error) => ({ phases: readWrittenPhases(folder), error: error.message }),
  );
}

/** Where a GSD project stands, with no agent turn. */
export async function readOverview(
  deps: OverviewDependencies,
  checkout: Checkout,
  catalog: Catalog,
): Promise<OverviewView> {
  const path = checkout.folder;
  const has = (file: string): boolean => existsSync(join(path, '.planning', file));
  const hasRoadmap = has('ROADMAP.md');
  const started = hasRoadmap || has('PROJECT.md');
  const counted = hasRoadmap ? await count(deps, checkout) : { phases: [] };
  const next = [
    ...(has('HANDOFF.json') ? [plain('resume-work')] : []),
    ...(hasRoadmap ? likelyNext(counted.phases, readMilestone(path)) : []),
    plain('progress'),
  ];
  const likely = started ? next : [plain('new-project'), plain('map-codebase')];
  const offers = likely.filter(({ name }) => catalog.has(name));
  const project = { name: checkout.project.name, path };
  return { project, started, hasRoadmap, ...counted, position: readPosition(path), offers };
}
