import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../../store/store.ts';
import { answeredNo } from '../git.ts';
import { type Changes, LINK, type Span, same, type Version } from './compare.ts';
import { heirs, historyOf, type Step } from './steps.ts';
import { look } from './take.ts';
import { lineage, type Snapshot, splitNul, type Vault } from './vault.ts';

/** What to take back. */
export interface Restore {
  /** Oldest first. */
  spans: Span[];
  /** A folder of the project to leave alone. */
  except?: string;
}

/** `written`: what the agent's edit tools wrote. `all`: also what changed in its turns by an unknown hand. */
export type Reach = 'written' | 'all';

export interface Edit {
  path: string;
  /** `merge` takes the change back around edits made since. */
  action: 'revert' | 'merge' | 'recreate' | 'remove';
  current?: Version;
  target?: Version;
  ownerOnly: boolean;
}

export interface Plan {
  edits: Edit[];
  /** Files that keep some or all of the change, because taking it back would cost a later edit. */
  conflicts: string[];
  /** The same for two plans that would do the same. */
  fingerprint: string;
}

export type Plans = Record<Reach, Plan> & Pick<Changes, 'commits' | 'uncovered'>;

/** How far back one file can go, and the steps that remain in it. */
interface Unwound {
  target?: Version;
  remaining: Step[];
}

/** Works out both ways of taking spans back from `now`, touching nothing in the project. */
export async function plan(vault: Vault, now: Snapshot, { spans, except }: Restore): Promise<Plans> {
  const { steps, ...besides } = await historyOf(vault, spans, (path) => !except || !path.startsWith(`${except}/`));
  const current = await versions(vault, now, new Set(steps.map(({ path }) => path)));
  const byAgent = steps.filter(({ by }) => by !== 'unknown');
  const written = await planFor(vault, current, byAgent, new Set(steps.filter(({ by }) => by === 'entangled')));
  const all = steps.every(({ by }) => by === 'tools') ? written : await planFor(vault, current, steps, new Set());
  return { written, all, ...besides };
}

async function versions(vault: Vault, now: Snapshot, paths: Set<string>): Promise<Map<string, Version>> {
  const found = new Map<string, Version>();
  for (const line of splitNul(await vault.git(['ls-tree', '-r', '-z', now.id]))) {
    const path = line.slice(line.indexOf('\t') + 1);
    if (!paths.has(path)) continue;
    const [mode = '', , hash = ''] = line.split(/\s/, 3);
    found.set(path, { mode, hash });
  }
  return found;
}

/** A step that remains pins those that received its content, which would otherwise be in no file at all. */
async function planFor(vault: Vault, now: Map<string, Version>, steps: Step[], pinned: Set<Step>): Promise<Plan> {
  const byPath = new Map<string, Step[]>();
  for (const step of steps) byPath.set(step.path, [step, ...(byPath.get(step.path) ?? [])]);
  const candidates: Edit[] = [];
  const remaining = new Set<Step>();
  for (const [path, newestFirst] of byPath) {
    const current = now.get(path);
    const { target, ...unwound } = await unwind(vault, current, newestFirst, pinned);
    for (const step of unwound.remaining) remaining.add(step);
    if (same(target, current)) continue;
    const exact = newestFirst.some(({ difference }) => same(difference.old, target));
    const action = !target ? 'remove' : !current ? 'recreate' : exact ? 'revert' : 'merge';
    candidates.push({ path, action, current, target, ownerOnly: newestFirst.some((step) => step.ownerOnly) });
  }
  const removed = new Set(candidates.filter(({ target }) => !target).map(({ path }) => path));
  const blocked = candidates.filter(({ path, current }) => !current && obstructed(vault.project, path, removed));
  for (const step of blocked.flatMap(({ path }) => byPath.get(path) ?? [])) remaining.add(step);

  const pins = new Set(pinned);
  for (const span of new Set([...remaining].map(({ span }) => span))) {
    const own = steps.filter((step) => step.span === span);
    const sources = own.filter((step) => remaining.has(step));
    for (const heir of await heirs(vault, span, sources, own)) pins.add(heir);
  }
  if (pins.size > pinned.size) return planFor(vault, now, steps, pins);
  const edits = candidates.filter((edit) => !blocked.includes(edit));
  const conflicts = [...new Set([...remaining].map(({ path }) => path))].sort();
  return { edits, conflicts, fingerprint: digest(JSON.stringify(edits)) };
}

/** Takes back each step in turn, newest first, as far as that can be done cleanly. */
async function unwind(vault: Vault, current: Version | undefined, steps: Step[], pinned: Set<Step>): Promise<Unwound> {
  let target = current;
  for (const [index, step] of steps.entries()) {
    const earlier = steps.slice(index);
    // Someone has taken it back already.
    if (!same(target, step.new) && earlier.some(({ old }) => same(target, old))) continue;
    const stuck = { target, remaining: earlier };
    if (pinned.has(step)) return stuck;
    if (same(target, step.new)) {
      target = step.old;
      continue;
    }
    if (!target || !step.old || !step.new || [target, step.old, step.new].some(({ mode }) => mode === LINK))
      return stuck;
    const hash = await merge(vault, target.hash, step.new.hash, step.old.hash);
    if (!hash) return stuck;
    target = { hash, mode: target.mode === step.new.mode ? step.old.mode : target.mode };
  }
  return { target, remaining: [] };
}

async function merge(vault: Vault, ours: string, base: string, theirs: string): Promise<string | undefined> {
  if (ours === base) return theirs;
  if (theirs === base || theirs === ours) return ours;
  const contents = await vault.objects([ours, base, theirs]);
  if (contents.size < 3) return undefined;
  const files = [...contents.values()].map((content, n) => vault.write(`merge/${n}`, content));
  // It fails on overlapping edits and on binary files alike.
  const merged = await vault.git(['merge-file', '--quiet', ...files]).catch(answeredNo);
  return merged === undefined ? undefined : vault.git(['hash-object', '-w', '--no-filters', ...files.slice(0, 1)]);
}

/** Whether a file cannot be put at `path` without going through a link, or replacing something that is to stay. */
function obstructed(project: string, path: string, removed: Set<string>): boolean {
  const stays = (name: string): boolean =>
    look(join(project, name))?.isDirectory()
      ? readdirSync(join(project, name)).some((child) => stays(join(name, child)))
      : !removed.has(name);
  const first = lineage(path).findLast((name) => !look(join(project, name))?.isDirectory()) ?? path;
  return look(join(project, first)) !== undefined && stays(first);
}
