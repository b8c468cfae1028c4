import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { DAY_MS } from '../../clock.ts';
import type { Config } from '../../config.ts';
import { digest, type Store } from '../../store/store.ts';
import { isGenerated } from '../generated.ts';
import { answeredNo } from '../git.ts';
import { realPath } from '../paths.ts';
import { apply, predict } from './apply.ts';
import { type Changes, changes, lastCompared, patch, type Span } from './compare.ts';
import { EDITS, type EditCall } from './edit-log.ts';
import { ignoredNow } from './ignored.ts';
import { PRINTS } from './line-prints.ts';
import { canSave, lstatOnDisk, nameIn, nulSeparated, splitNul } from './names.ts';
import { type Plans, plan, type Reach, type Restore } from './plan.ts';
import { type BranchStart, baseOfBranch, diffAgainst, type RefDiff } from './refs.ts';
import { mayBeIgnored } from './rule-files.ts';
import { seed } from './seed.ts';
import { historyOf, withoutOthers } from './steps.ts';
import { take } from './take.ts';
import { IGNORED, leavesOut, type Snapshot, Vault } from './vault.ts';

export { Changes, Span } from './compare.ts';
export type { FileChange } from './differences.ts';
export { readable } from './names.ts';
export type { Edit, Plans, Reach, Restore, RestorePlan } from './plan.ts';

export interface Confirmed {
  reach: Reach;
  /** Of the plan that was shown. Without one, any plan will do. */
  fingerprint?: string;
  /** Told what is about to be done, before any file is touched. It may throw, and must not use snapshots. */
  begin?(span: Span): unknown;
}

export type Restored =
  /** The files are no longer as the preview showed them, so nothing was done. */
  | { kind: 'outdated'; plans: Plans }
  /** `span` is the restore itself: taking it back undoes the restore, whole or partial. */
  | { kind: 'applied'; plans: Plans; span: Span; failures: string[] };

const KEEP_MS = 14 * DAY_MS;
const FOLDER = 'snapshots';

/** Takes a snapshot and plans from it. Call it inside `vault.exclusive`. */
async function planAnew(vault: Vault, restore: Restore): Promise<{ now: Snapshot; plans: Plans }> {
  const [taking, reading] = [take(vault), historyOf(vault, restore.spans)];
  // If the history cannot be read, the snapshot must still end before the next one starts.
  await Promise.allSettled([taking, reading]);
  const now = await taking;
  return { now, plans: await plan(vault, now, await reading, restore) };
}

/** Byte-exact copies of projects, kept apart from the projects' own repositories. */
export class Snapshots {
  private readonly vaults = new Map<string, Vault>();

  constructor(
    private readonly store: Store,
    private readonly config: Config,
  ) {}

  async take(project: string): Promise<string> {
    return (await this.exclusive(project, take)).id;
  }

  /** Does the slow part of a first snapshot ahead of time. */
  prepare(project: string): Promise<void> {
    return this.exclusive(project, async (vault) => {
      await seed(vault);
      // A turn that has come meanwhile takes its own snapshot, and should not wait for two.
      if (!vault.isWanted) await take(vault);
      await vault.layout();
    });
  }

  /** The paths that the latest snapshot left out, apart from dependencies and build output. Folders end in `/`. */
  async unsaved(project: string): Promise<string[] | undefined> {
    const latest = await this.exclusive(project, (vault) => vault.latest());
    const matters = (path: string): boolean =>
      !isGenerated(path) && !IGNORED.some((name) => `/${path}`.includes(join('/', name)));
    return latest && Object.keys({ ...latest.leftOut, ...latest.unsaved }).filter(matters);
  }

  /** Whether a change to these absolute paths, made after the latest snapshot, could be taken back. */
  covers(project: string, paths: string[]): Promise<boolean> {
    return this.exclusive(project, async (vault) => {
      const latest = await vault.latest();
      const names = paths.flatMap((path) => {
        const name = nameIn(vault.project, path);
        if (name === undefined || (latest && leavesOut(latest, name))) return [];
        const stats = lstatOnDisk(realPath(path));
        return !stats || canSave(path, stats) ? [name] : [];
      });
      if (names.length < paths.length) return false;
      if (!(await mayBeIgnored(vault, names))) return true;
      const input = nulSeparated(names.map((name) => `./${name}`));
      const [inVault, inProject] = await Promise.all([
        vault.git(['check-ignore', '-z', '--stdin'], input).catch(answeredNo),
        ignoredNow(vault, names),
      ]);
      return !inVault && inProject.size === 0;
    });
  }

  /** Call it when an edit tool is let through, before it writes. */
  expectEdit(project: string, turn: string, call: EditCall): void {
    this.vault(project).edits.expect(turn, call);
  }

  /** Call it as soon as an edit tool has written, so that its lines can be told from anyone else's. */
  noteEdit(project: string, turn: string, call: EditCall): void {
    this.vault(project).edits.done(turn, call);
  }

  async changes(project: string, span: Span): Promise<Changes> {
    const vault = this.vault(project);
    return changes(vault, (await withoutOthers(vault, span)).span);
  }

  /** It never holds the content of a file that is ignored now, or was at either end of the span. */
  async diff(project: string, span: Span): Promise<string> {
    const vault = this.vault(project);
    return patch(vault, (await withoutOthers(vault, span)).span);
  }

  /** The files as they are now against a commit of the project's repository. Nothing, if it has no such commit. */
  diffAgainst(project: string, ref: string): Promise<RefDiff | undefined> {
    return this.exclusive(project, (vault) => diffAgainst(vault, ref));
  }

  /** Where the current branch left the one that it is based on. */
  baseOfBranch(project: string, start?: BranchStart): Promise<string | undefined> {
    return baseOfBranch(this.vault(project), start);
  }

  preview(project: string, restore: Restore): Promise<Plans> {
    return this.exclusive(project, async (vault) => (await planAnew(vault, restore)).plans);
  }

  /** Plans again, and goes ahead only if that comes to what was confirmed. */
  restore(project: string, restore: Restore, { reach, fingerprint, begin }: Confirmed): Promise<Restored> {
    return this.exclusive(project, async (vault) => {
      const { now, plans } = await planAnew(vault, restore);
      const chosen = plans[reach];
      if (fingerprint && fingerprint !== chosen.fingerprint) return { kind: 'outdated', plans };
      const written = chosen.edits.map(({ path }) => join(vault.project, path));
      const span = { before: now.id, after: await predict(vault, now, chosen.edits), written };
      await begin?.(span);
      return { kind: 'applied', plans, span, failures: await apply(vault, chosen.edits) };
    });
  }

  /** While a project is held, none of its snapshots is pruned. */
  hold(project: string, held: boolean): void {
    const vault = this.vault(project);
    if (held) vault.write('held', '');
    else vault.discard('held');
  }

  /** A project whose snapshots cannot be pruned does not hold up the others. */
  async prune(): Promise<void> {
    const errors: unknown[] = [];
    for (const name of readdirSync(this.store.folder(FOLDER))) {
      await this.pruneVault(name).catch((error) => errors.push(error));
    }
    if (errors.length > 0) throw new AggregateError(errors, 'could not prune some snapshots');
  }

  private async pruneVault(name: string): Promise<void> {
    const dir = join(this.store.root, FOLDER, name);
    if (existsSync(join(dir, 'held')) || !existsSync(join(dir, 'project'))) return;
    const vault = this.vaultAt(dir, readFileSync(join(dir, 'project'), 'utf8'));
    const emptied = await vault.exclusive(async () => {
      lastCompared.delete(vault);
      vault.forgetOlder();
      for (const part of ['refs/taken', EDITS, PRINTS]) await this.store.prune(join(FOLDER, name, part), KEEP_MS);
      vault.prints.renew();
      if (!readdirSync(join(dir, 'refs/taken')).length) return rm(dir, { recursive: true }).then(() => true);
      // As in any repository, a saved file stays in the index when it comes to be ignored.
      const ignored = await vault.git(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']);
      await vault.unstage(splitNul(ignored));
      return false;
    });
    // Packing can take a while, so turns do not wait for it. Objects under an hour old stay: a turn may need them.
    if (!emptied) await vault.git(['gc', '--quiet', '--prune=1.hour.ago']);
  }

  private exclusive<T>(project: string, work: (vault: Vault) => Promise<T>): Promise<T> {
    const vault = this.vault(project);
    return vault.exclusive(() => work(vault));
  }

  private vault(project: string): Vault {
    const real = realPath(project);
    return this.vaultAt(join(this.store.root, FOLDER, digest(real)), real);
  }

  private vaultAt(dir: string, project: string): Vault {
    const vault = this.vaults.get(dir) ?? new Vault(this.config, dir, project);
    this.vaults.set(dir, vault);
    return vault;
  }
}
