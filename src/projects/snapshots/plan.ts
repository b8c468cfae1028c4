import { join } from 'node:path';
import { digest } from '../../store/store.ts';
import type { Changes, Span } from './compare.ts';
import { pathsOf, same, type Version } from './differences.ts';
import { LastCopies } from './last-copies.ts';
import { lstatOnDisk, namesOnDisk, readable, withParents } from './names.ts';
import { type PathStep, replay, type SpanHistory } from './steps.ts';
import type { Snapshot, Vault } from './vault.ts';

/** What to take back. */
export interface Restore {
  /** Oldest first. */
  spans: Span[];
  /** A folder of the project to leave alone. */
  except?: string;
  /** The one file or folder to take back, named as people are shown it. */
  only?: string;
}

/** `written`: what the agent's edit tools wrote. `all`: also what changed in its turns by an unknown author. */
export type Reach = 'written' | 'all';

export interface Edit {
  path: string;
  /** `merge` takes the change back around edits made since. */
  action: 'revert' | 'merge' | 'recreate' | 'remove';
  current?: Version;
  target?: Version;
  ownerOnly: boolean;
}

export interface RestorePlan {
  edits: Edit[];
  /** Files that keep some or all of the change, because taking it back could cost someone else's work. */
  conflicts: string[];
  /** Those of the conflicts that stay because they may hold the last copy of something older. */
  lastCopies: string[];
  /** The same for two plans that would do the same. */
  fingerprint: string;
}

export type Plans = Record<Reach, RestorePlan> & Pick<Changes, 'commits' | 'uncovered'>;

/** How far back one file can go, and whether some of the change remains in it. */
interface Unwound {
  target?: Version;
  stuck: boolean;
}

/** What every plan for one restore starts from. */
interface Situation {
  vault: Vault;
  /** Oldest first. */
  steps: PathStep[];
  current: Map<string, Version>;
  copies: LastCopies;
}

const within = (folder: string, path: string): boolean => `${path}/`.startsWith(`${folder}/`);

/** Works out both ways of taking a history back from `now`, touching nothing in the project. */
export async function plan(
  vault: Vault,
  now: Snapshot,
  history: SpanHistory,
  { except, only }: Restore,
): Promise<Plans> {
  const allowed = (path: string): boolean => !except || !within(except, path);
  const wanted = (path: string): boolean => allowed(path) && (!only || within(only, readable(path)));
  const steps = history.steps.filter(({ path }) => allowed(path));
  const current = await vault.versions(now.id, pathsOf(steps));
  const situation = { vault, steps, current, copies: new LastCopies(vault, now, steps, allowed) };
  const chosen = steps.filter(({ path }) => wanted(path));
  const by = (...who: PathStep['by'][]): Set<PathStep> => new Set(chosen.filter((step) => who.includes(step.by)));
  const written = await planFor(situation, by('tools', 'doubt', 'shared'), by('doubt', 'shared'));
  const all = by('unknown', 'doubt').size === 0 ? written : await planFor(situation, new Set(chosen), by('shared'));
  return { written, all, commits: history.commits, uncovered: history.uncovered.filter(wanted) };
}

/** Takes back the `undone` steps but for the `pinned` ones, and takes back less until that would lose nothing. */
async function planFor(situation: Situation, undone: Set<PathStep>, pinned: Set<PathStep>): Promise<RestorePlan> {
  const lastCopies: string[] = [];
  for (;;) {
    const { edits, conflicts } = await draft(situation, undone, pinned);
    const { holders, deletions } = await situation.copies.lostBy(edits, undone);
    if (holders.length === 0) return { edits, conflicts, lastCopies, fingerprint: digest(JSON.stringify(edits)) };
    // Bringing a deleted file back costs nobody anything, so that is tried first.
    for (const step of deletions) undone.add(step);
    if (deletions.length > 0) continue;
    const kept = new Set(holders);
    for (const step of undone) if (kept.has(step.path)) pinned.add(step);
    lastCopies.push(...holders);
  }
}

async function draft(
  situation: Situation,
  undone: Set<PathStep>,
  pinned: Set<PathStep>,
): Promise<Pick<RestorePlan, 'edits' | 'conflicts'>> {
  const { vault, steps } = situation;
  const byPath = new Map<string, PathStep[]>();
  for (const step of steps) if (undone.has(step)) byPath.set(step.path, [step, ...(byPath.get(step.path) ?? [])]);
  const withOthers = new Set(pathsOf(steps.filter((step) => !undone.has(step))));
  const candidates: Edit[] = [];
  const conflicts = new Set<string>();
  for (const [path, newestFirst] of byPath) {
    const current = situation.current.get(path);
    const { target, stuck } = await unwind(vault, current, newestFirst, pinned);
    if (stuck) conflicts.add(path);
    if (same(target, current)) continue;
    const exact = newestFirst.some((step) => same(step.old, target)) && !withOthers.has(path);
    const action = actionFor(current, target, exact);
    candidates.push({ path, action, current, target, ownerOnly: newestFirst.some((step) => step.ownerOnly) });
  }
  const removed = new Set(candidates.filter(({ target }) => !target).map(({ path }) => path));
  const edits: Edit[] = [];
  for (const edit of candidates) {
    if (!edit.current && obstructed(vault.project, edit.path, removed)) conflicts.add(edit.path);
    else edits.push(edit);
  }
  return { edits, conflicts: [...conflicts].sort() };
}

function actionFor(current: Version | undefined, target: Version | undefined, exact: boolean): Edit['action'] {
  if (!target) return 'remove';
  if (!current) return 'recreate';
  return exact ? 'revert' : 'merge';
}

/** Takes back each step in turn, newest first, as far as that can be done cleanly. */
async function unwind(
  vault: Vault,
  current: Version | undefined,
  steps: PathStep[],
  pinned: Set<PathStep>,
): Promise<Unwound> {
  let target = current;
  for (const [index, step] of steps.entries()) {
    // Someone has taken it back already.
    if (!same(target, step.new) && steps.slice(index).some(({ old }) => same(target, old))) continue;
    const undone = pinned.has(step) ? undefined : await replay(vault, target, step.new, step.old);
    if (!undone) return { target, stuck: true };
    target = undone.version;
  }
  return { target, stuck: false };
}

/** Whether a file cannot be put at `path` without going through a link, or replacing something that is to stay. */
function obstructed(project: string, path: string, removed: Set<string>): boolean {
  const stays = (name: string): boolean =>
    lstatOnDisk(join(project, name))?.isDirectory()
      ? namesOnDisk(join(project, name)).some((child) => stays(join(name, child)))
      : !removed.has(name);
  const first = withParents(path).findLast((name) => !lstatOnDisk(join(project, name))?.isDirectory()) ?? path;
  return lstatOnDisk(join(project, first)) !== undefined && stays(first);
}
