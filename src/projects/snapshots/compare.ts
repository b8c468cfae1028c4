import * as z from 'zod';
import { commits, switchBetween, switchedFiles } from './branches.ts';
import {
  type Difference,
  differencesIn,
  endsOf,
  FileChange,
  fileChange,
  patchesIn,
  showable,
  WITH_PATCHES,
} from './differences.ts';
import { ignoredNow } from './ignored.ts';
import { decode, nameIn, readable, splitNul } from './names.ts';
import { leavesOut, type Snapshot, type Vault } from './vault.ts';

const SimpleSpan = z.object({
  before: z.string(),
  after: z.string(),
  written: z.array(z.string()),
  /** The turn whose noted edits say which lines they wrote. Without one, the written files had no other author. */
  turn: z.string().optional(),
});

/** What lies between two snapshots, and the absolute paths that the agent's edit tools wrote meanwhile. */
export const Span = SimpleSpan.extend({
  /** Other turns that ran meanwhile, oldest first. What their edit tools wrote is not part of this span. */
  except: z.array(SimpleSpan).optional(),
  /** Stretches of it in which its author ran no command. A file that no edit tool wrote then is someone else's. */
  editsOnly: z.array(SimpleSpan).optional(),
});
export type Span = z.infer<typeof Span>;

export const Changes = z.object({
  /** What a switch of branch did by itself is not among them. */
  files: z.array(FileChange),
  commits: z.array(z.object({ hash: z.string(), subject: z.string() })),
  /** Written or changed, but ignored, huge or outside the project. */
  uncovered: z.array(z.string()),
  switchedTo: z.string().optional(),
});
export type Changes = z.infer<typeof Changes>;

export interface Comparison {
  span: Span;
  /** After a switch of branch, this holds the files as the switch left them. */
  before: Snapshot;
  after: Snapshot;
  differences: Difference[];
  uncovered: string[];
}

type Ends = Pick<Comparison, 'before' | 'after'>;

/** What changed between each pair of snapshots, from one call. */
export async function differences(vault: Vault, pairs: Ends[], renames = false): Promise<Difference[][]> {
  if (pairs.every(({ before, after }) => before.id === after.id)) return pairs.map(() => []);
  const options = ['--stdin', '--always', '-r', '-z', '--raw', '--numstat', renames ? '-M' : '--no-renames'];
  const input = pairs.map(({ before, after }) => `${after.id} ${before.id}\n`).join('');
  const fields = splitNul(decode(await vault.query(['diff-tree', ...options], input))).reverse();
  return pairs.map(() => {
    // Each part starts with a commit's id.
    fields.pop();
    return differencesIn(fields, true);
  });
}

/** A turn's result, its diff and its undo all compare the same span, so each vault's last answer is kept. */
export const lastCompared = new WeakMap<Vault, { key: string; comparisons: Comparison[] }>();

export async function compareAll(vault: Vault, spans: Span[]): Promise<Comparison[]> {
  const key = JSON.stringify(spans);
  const last = lastCompared.get(vault);
  const comparisons = last?.key === key ? last.comparisons : await compareAnew(vault, spans);
  lastCompared.set(vault, { key, comparisons });
  return comparisons;
}

async function compareAnew(vault: Vault, spans: Span[]): Promise<Comparison[]> {
  const snapshot = await vault.read(spans.flatMap(({ before, after }) => [before, after]));
  const pairs = await Promise.all(
    spans.map(async (span) => {
      const [before, after] = [snapshot(span.before), snapshot(span.after)];
      const switched = await switchedFiles(vault, before, after);
      return { span, before: switched.size > 0 ? await vault.amend(before, switched) : before, after };
    }),
  );
  const found = await differences(vault, pairs, true);
  return Promise.all(pairs.map((pair, n) => splitByCoverage(vault, pair, found[n] ?? [])));
}

const compare = async (vault: Vault, span: Span): Promise<Comparison> =>
  (await compareAll(vault, [span]))[0] as Comparison;

/** Whether a file entered or left the snapshots, by a change of size or of `.gitignore`, rather than the project. */
function changesCoverage({ before, after }: Ends, { status, path, from = path }: Difference): boolean {
  const entered = (status === 'added' || status === 'renamed') && leavesOut(before, path);
  return entered || ((status === 'deleted' || status === 'renamed') && leavesOut(after, from));
}

/** Sets apart what snapshots do not cover. */
async function splitByCoverage(vault: Vault, pair: Ends & { span: Span }, found: Difference[]): Promise<Comparison> {
  const { span, before, after } = pair;
  const halfCovered = found.some((one) => one.from && changesCoverage(pair, one));
  const [all = []] = halfCovered ? await differences(vault, [pair]) : [found];
  const covered = all.filter((one) => !changesCoverage(pair, one));
  const named = new Set(covered.map(({ path }) => path));
  const written = span.written.flatMap((path) => {
    const name = nameIn(vault.project, path);
    if (name === undefined) return path;
    return (leavesOut(before, name) || leavesOut(after, name)) && !named.has(name) ? name : [];
  });
  const touched = Object.keys({ ...before.leftOut, ...after.leftOut }).filter(
    (path) => before.leftOut[path] !== after.leftOut[path],
  );
  return { ...pair, differences: covered, uncovered: [...new Set([...written, ...touched])].sort().map(readable) };
}

export async function changes(vault: Vault, span: Span): Promise<Changes> {
  const { before, after, differences, uncovered } = await compare(vault, span);
  return {
    files: differences.map(fileChange),
    commits: await commits(vault, before, after),
    uncovered,
    switchedTo: switchBetween(before, after)?.to,
  };
}

/** An ignored file stays out of the patch: it may well hold secrets. */
export async function patch(vault: Vault, span: Span): Promise<string> {
  const comparison = await compare(vault, span);
  const { before, after, differences } = comparison;
  const renames = differences.some(({ from }) => from) ? '-M' : '--no-renames';
  const [output, ignored] = await Promise.all([
    vault.query(['diff-tree', '-r', ...WITH_PATCHES, renames, before.id, after.id]),
    ignoredNow(vault, differences.flatMap(endsOf)),
  ]);
  return showable(
    patchesIn(output).filter((file) => !changesCoverage(comparison, file)),
    ignored,
  );
}
