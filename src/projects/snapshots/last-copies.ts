import { join } from 'node:path';
import { answeredNo } from '../git.ts';
import { inBatches } from './batches.ts';
import { type Comparison, differences } from './compare.ts';
import { type Difference, pathsOf, same, type Version } from './differences.ts';
import { checksumOf, DISPOSABLE, linesIn } from './line-prints.ts';
import { decode, lstatOnDisk, stampOf } from './names.ts';
import type { PathStep } from './steps.ts';
import type { Snapshot, Vault } from './vault.ts';

// Taking back half of a move would leave the moved content in no file. So every plan is checked, line by line, for
// content that is older than what is being taken back and of which it would remove the last copy.

/** What a plan would do to one file. */
interface Replacement {
  path: string;
  current?: Version;
  target?: Version;
}

/** What a plan would lose. */
export interface PlanLoss {
  /** The files that it must leave alone. */
  holders: string[];
  /** The deletions that it could take back as well, to put the content where it came from. */
  deletions: PathStep[];
}

/** Searching the whole project for more lines than this takes too long, and so many are no coincidence. */
const MAX_SEARCHED = 50;
/** Files that are read in one call. */
const AT_ONCE = 500;

export class LastCopies {
  private readonly contents = new Map<string, Buffer>();
  private sinceStart?: Promise<Difference[]>;
  private fromUnsaved?: Promise<string[]>;

  /** `steps` are all that happened in the spans, oldest first, whether or not they are taken back. */
  constructor(
    private readonly vault: Vault,
    private readonly now: Snapshot,
    private readonly steps: PathStep[],
    /** False for a file that something else looks after, so that it is no source of content. */
    private readonly counts: (path: string) => boolean,
  ) {}

  async lostBy(edits: Replacement[], undone: Set<PathStep>): Promise<PlanLoss> {
    const losing = edits.filter(({ current }) => current);
    if (losing.length === 0) return { holders: [], deletions: [] };
    const targets = new Map(edits.map(({ path, target }) => [path, target]));
    const sources = (await this.changedSinceStart()).filter(
      ({ path, old }) => this.counts(path) && !same(targets.get(path), old),
    );
    await this.load([
      ...edits.flatMap(({ current, target }) => [current, target]),
      ...this.steps.flatMap((step) => [step.old, step.new]),
      ...sources.map(({ old }) => old),
    ]);
    const dropped = new Set(losing.flatMap(({ current }) => this.lines(current)));
    for (const { target } of edits) for (const line of this.lines(target)) dropped.delete(line);
    this.fromUnsaved ??= this.broughtIn();
    const older = [
      ...sources.flatMap(({ old }) => this.lines(old)),
      ...this.foundBySteps(undone),
      ...(await this.fromUnsaved),
    ];
    const lost = await this.inNoOtherFile(new Set(older.filter((line) => dropped.has(line))), targets);
    if (lost.size === 0) return { holders: [], deletions: [] };
    const holds = (version?: Version): boolean => this.lines(version).some((line) => lost.has(line));
    return {
      holders: pathsOf(losing.filter(({ current }) => holds(current))),
      deletions: this.steps.filter(
        (step) => step.by === 'unknown' && !step.new && !undone.has(step) && holds(step.old),
      ),
    };
  }

  private changedSinceStart(): Promise<Difference[]> {
    const before = this.steps[0]?.comparison.before ?? this.now;
    this.sinceStart ??= differences(this.vault, [{ before, after: this.now }]).then((found) => found.flat());
    return this.sinceStart;
  }

  /** The lines that were in a file when a step began, unless a step that is being taken back had put them there. */
  private foundBySteps(undone: Set<PathStep>): string[] {
    const added = new Map<string, Set<string>>();
    return this.steps.flatMap((step) => {
      const own = added.get(step.path) ?? new Set();
      added.set(step.path, own);
      const found = this.lines(step.old).filter((line) => !own.has(line));
      if (undone.has(step)) for (const line of this.gained(step)) own.add(line);
      return found;
    });
  }

  /** The lines that may have come from a file that no snapshot holds: an ignored, huge or outside one. */
  private async broughtIn(): Promise<string[]> {
    const comparisons = new Set(this.steps.map(({ comparison }) => comparison));
    const found = await Promise.all([...comparisons].map((comparison) => this.broughtInBy(comparison)));
    return found.flat();
  }

  private async broughtInBy(comparison: Comparison): Promise<string[]> {
    const steps = this.steps.filter((step) => step.comparison === comparison);
    const { before, after, differences } = comparison;
    const renamed = new Set(differences.filter(({ from }) => from).map(({ path }) => path));
    const gone = await goneFiles(this.vault, comparison, this.now);
    const checksums = new Set(gone.flatMap(({ lostLines = [] }) => lostLines));
    const unprinted = gone.filter(({ lostLines }) => !lostLines);
    const sizes = new Set(steps.map((step) => this.size(step.new)));
    // A file whose size turns up again went to that one file. Of any other, each new file may hold a part.
    const scattered = unprinted.filter(({ size, missing }) => missing > 0 && !sizes.has(size));
    const isSuspect = (step: PathStep): boolean => {
      const { path, by } = step;
      if (unprinted.some(({ size }) => size === this.size(step.new))) return true;
      // Only a command moves a file, or more content than a model could write out.
      if (by === 'tools') return false;
      if (!renamed.has(path) && after.movedIn?.[path] !== before.movedIn?.[path]) return true;
      const growth = this.size(step.new) - this.size(step.old);
      return scattered.some(({ missing }) => !step.old || growth * 2 >= missing);
    };
    return steps.flatMap((step) =>
      isSuspect(step) ? this.gained(step) : this.gained(step).filter((line) => checksums.has(checksumOf(line))),
    );
  }

  /** A common line is likely to be in some file that the plan does not touch. */
  private async inNoOtherFile(lines: Set<string>, edited: Map<string, unknown>): Promise<Set<string>> {
    const searched = [...lines].filter((line) => !line.includes('\0'));
    if (searched.length === 0 || searched.length > MAX_SEARCHED) return lines;
    const input = Buffer.from(searched.join('\n'), 'latin1');
    const output = await this.vault.bytes(['grep', '-z', '-I', '-F', '-f', '-', this.now.id], input).catch(answeredNo);
    const lost = new Set(lines);
    for (const [, path = '', text = ''] of output?.toString('latin1').matchAll(/\w+:([^\0]*)\0([^\n]*)\n/g) ?? []) {
      if (!edited.has(decode(Buffer.from(path, 'latin1')))) lost.delete(linesIn(text)[0] ?? '');
    }
    return lost;
  }

  private async load(versions: (Version | undefined)[]): Promise<void> {
    const missing = versions.flatMap((version) => (version && !this.contents.has(version.hash) ? version.hash : []));
    for (const batch of inBatches(missing, AT_ONCE)) {
      for (const [hash, content] of await this.vault.objects(batch)) this.contents.set(hash, content);
    }
  }

  private lines(version?: Version): string[] {
    return linesIn(this.contents.get(version?.hash ?? '')?.toString('latin1') ?? '');
  }

  private size(version?: Version): number {
    return this.contents.get(version?.hash ?? '')?.length ?? 0;
  }

  private gained(step: PathStep): string[] {
    const old = new Set(this.lines(step.old));
    return this.lines(step.new).filter((line) => !old.has(line));
  }
}

/** A file outside snapshots that was there when a span began, and is now gone or rewritten. */
interface GoneFile {
  size: number;
  /** How many bytes of it went during the span, unless programs make such files again. */
  missing: number;
  /** The checksums of the lines that went, if it has a print. */
  lostLines?: string[];
}

async function goneFiles(vault: Vault, { before, after }: Comparison, now: Snapshot): Promise<GoneFile[]> {
  const stamps = ({ leftOut, unsaved }: Snapshot): Record<string, string> => ({ ...leftOut, ...unsaved });
  const [was, atEnd, present] = [stamps(before), stamps(after), stamps(now)];
  const movedAside = new Set(Object.entries(present).flatMap(([path, stamp]) => (was[path] === stamp ? [] : stamp)));
  const gone: GoneFile[] = [];
  for (const [path, stamp] of Object.entries(was)) {
    const size = Number.parseInt(stamp, 10);
    if (!size || present[path] === stamp || movedAside.has(stamp)) continue;
    const stats = lstatOnDisk(join(vault.project, path));
    if (stampOf(stats) === stamp) continue;
    const counts = atEnd[path] !== stamp && !DISPOSABLE.test(path);
    const missing = counts ? size - (stats?.isFile() ? stats.size : 0) : 0;
    gone.push({ size, missing, lostLines: await vault.prints.lostLines(path, stamp) });
  }
  return gone;
}
