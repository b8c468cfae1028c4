import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { OverviewView } from '../../../cards/gsd/overview.ts';
import type { Project } from '../../projects/projects.ts';
import type { Marks } from '../../store/marks.ts';
import { digest } from '../../store/store.ts';
import type { Services } from '../services.ts';
import type { Offer } from './answer.ts';
import type { Catalog } from './catalog.ts';
import { likelyNext, projectTool, readChecklist, readPhases, readPosition, userTool } from './roadmap.ts';

const offer = (name: string): Offer => ({ name, args: '' });

/** Where a GSD project stands, with no agent turn. */
export class Overview {
  private readonly trusted: Marks;

  constructor(private readonly services: Services) {
    this.trusted = services.store.marks('gsd-trusted');
  }

  trust(project: string): void {
    this.trusted.add(digest(project));
  }

  async read({ name, path }: Project, catalog: Catalog): Promise<OverviewView> {
    const has = (file: string): boolean => existsSync(join(path, '.planning', file));
    const view = {
      project: { name, path },
      started: has('PROJECT.md') || has('ROADMAP.md'),
      hasRoadmap: has('ROADMAP.md'),
      position: readPosition(path),
    };
    const installed = (offers: Offer[]): Offer[] => offers.filter((other) => catalog.has(other.name));
    if (!view.started) return { ...view, offers: installed([offer('new-project'), offer('map-codebase')]) };
    const progress = await this.progress(path, view.hasRoadmap);
    const paused = has('HANDOFF.json') ? [offer('resume-work')] : [];
    const next = progress.kind === 'counted' ? likelyNext(progress.phases) : [];
    return { ...view, progress, offers: installed([...paused, ...next, offer('progress')]) };
  }

  private async progress(project: string, hasRoadmap: boolean): Promise<NonNullable<OverviewView['progress']>> {
    const { config } = this.services;
    const own = projectTool(project);
    const tool = (this.isTrusted(project) ? own : undefined) ?? userTool(config);
    const written = { kind: 'written', checklist: readChecklist(project) } as const;
    if (!tool || !hasRoadmap) return { ...written, untrusted: hasRoadmap && own !== undefined };
    return readPhases(config, tool, project).then(
      (phases) => ({ kind: 'counted', phases }),
      (error: Error) => ({ ...written, error: error.message }),
    );
  }

  private isTrusted(project: string): boolean {
    const { projects, agents } = this.services;
    return (
      this.trusted.has(digest(project)) ||
      projects.wasCreatedEmpty(project) ||
      agents.enabled.some((agent) => agent.trusts?.(project))
    );
  }
}
