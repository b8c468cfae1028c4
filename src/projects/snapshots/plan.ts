import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { digest } from '../../store/store.ts';
import { answeredNo } from '../git.ts';
import { type Changes, commits, compare, nameIn, type Span, type Version } from './compare.ts';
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
  /** Files that stay as they are, because taking the change back would cost a later edit. */
  conflicts: string[];
  /** The same for two plans that would do the same. */
  fingerprint: string;
}

export type Plans = Record<Reach, Plan> & Pick<Changes, 'commits' | 'uncovered'>;

/** What one span did to one path. */
interface Step {
  old?: Version;
  new?: Version;
  written: boolean;
  ownerOnly: boolean;
}

const CONFLICT = Symbol('conflict');
const LINK = '120000';

const same = (a?: Version, b?: Version): boolean => a?.hash === b?.hash && a?.mode === b?.mode;

/** Works out both ways of taking spans back from `now`, touching nothing in the project. */
export async function plan(vault: Vault, now: Snapshot, { spans, except }: Restore): Promise<Plans> {
  const history = new Map<string, Step[]>();
  const made: Changes['commits'] = [];
  const uncovered = new Set<string>();
  const wanted = (path: string): boolean => !except || !lineage(path).includes(except);
  for (const span of spans) {
    const { before, after, ...found } = await compare(vault, span);
    const names = new Set(span.written.map((path) => relative(vault.project, path)));
    for (const path of span.written) names.add(nameIn(vault.project, path) ?? '');
    const ownerOnly = new Set(before.ownerOnly);
    for (const { path, from, old, new: fresh } of found.differences) {
      // Both ends of a rename go together, or a file moved by a command and then edited would vanish.
      const written = names.has(path) || (from !== undefined && names.has(from));
      const note = (name: string, step: Pick<Step, 'old' | 'new'>): void => {
        if (wanted(name))
          history.set(name, [{ ...step, written, ownerOnly: ownerOnly.has(name) }, ...(history.get(name) ?? [])]);
      };
      if (from) note(from, { old });
      note(path, { old: from ? undefined : old, new: fresh });
    }
    for (const path of found.uncovered) uncovered.add(path);
    made.push(...(await commits(vault, before, after)));
  }
  const current = await versions(vault, now, history);
  const written = await planFor(vault, current, history, 'written');
  const unknown = [...history.values()].flat().some((step) => !step.written);
  const all = unknown ? await planFor(vault, current, history, 'all') : written;
  return {
    written,
    all,
    commits: made,
    uncovered: [...uncovered].filter((path) => path.startsWith('/') || wanted(path)),
  };
}

async function versions(vault: Vault, now: Snapshot, history: Map<string, Step[]>): Promise<Map<string, Version>> {
  const found = new Map<string, Version>();
  for (const line of splitNul(await vault.git(['ls-tree', '-r', '-z', now.id]))) {
    const path = line.slice(line.indexOf('\t') + 1);
    if (!history.has(path)) continue;
    const [mode = '', , hash = ''] = line.split(/\s/, 3);
    found.set(path, { mode, hash });
  }
  return found;
}

async function planFor(
  vault: Vault,
  now: Map<string, Version>,
  history: Map<string, Step[]>,
  reach: Reach,
): Promise<Plan> {
  const candidates: Edit[] = [];
  const conflicts: string[] = [];
  for (const [path, allSteps] of [...history].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const steps = allSteps.filter((step) => step.written || reach === 'all');
    const current = now.get(path);
    const oldest = steps.at(-1);
    if (!oldest || same(current, oldest.old)) continue;
    const target = await unwind(vault, current, steps);
    if (target === CONFLICT) conflicts.push(path);
    else if (!same(target, current)) {
      const action = !target ? 'remove' : !current ? 'recreate' : same(target, oldest.old) ? 'revert' : 'merge';
      candidates.push({ path, action, current, target, ownerOnly: oldest.ownerOnly });
    }
  }
  const removed = new Set(candidates.filter(({ target }) => !target).map(({ path }) => path));
  const edits = candidates.filter(({ path, current }) => {
    const clear = current || !obstructed(vault.project, path, removed);
    if (!clear) conflicts.push(path);
    return clear;
  });
  return { edits, conflicts, fingerprint: digest(JSON.stringify(edits)) };
}

/** Takes back each step in turn, newest first. One that cannot be taken back cleanly leaves the whole file alone. */
async function unwind(
  vault: Vault,
  current: Version | undefined,
  steps: Step[],
): Promise<Version | undefined | typeof CONFLICT> {
  let state = current;
  for (const step of steps) {
    if (same(state, step.new) || same(state, step.old)) {
      state = step.old;
      continue;
    }
    if (!state || !step.old || !step.new || [state, step.old, step.new].some(({ mode }) => mode === LINK))
      return CONFLICT;
    const hash = await merge(vault, state.hash, step.new.hash, step.old.hash);
    if (!hash) return CONFLICT;
    state = { hash, mode: state.mode === step.new.mode ? step.old.mode : state.mode };
  }
  return state;
}

async function merge(vault: Vault, ours: string, base: string, theirs: string): Promise<string | undefined> {
  if (ours === base) return theirs;
  if (theirs === base || theirs === ours) return ours;
  const files = await Promise.all(
    [ours, base, theirs].map(async (hash, n) => vault.write(`merge/${n}`, await vault.blob(hash))),
  );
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
