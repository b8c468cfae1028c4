import { isAbsolute, relative } from 'node:path';
import { authorship, filesOf, type Rewrite, toolEditsOf } from './authorship.ts';
import { inBatches } from './batches.ts';
import { commits } from './branches.ts';
import { type Changes, type Comparison, compareAll, type Span } from './compare.ts';
import { endsOf, LINK, PLAIN, pathsOf, same, type Version } from './differences.ts';
import { nameIn } from './names.ts';
import type { FileContent } from './reports.ts';
import { leavesOut, type Vault } from './vault.ts';

/** What one author (the agent's edit tools, a command or a person) did to one path in one span. */
export interface PathStep {
  comparison: Comparison;
  path: string;
  old?: Version;
  new?: Version;
  /**
   * `tools`: the agent's edit tools. `unknown`: a command or a person. `doubt`: perhaps both, in a way that cannot be
   * taken apart. `shared`: in part by a turn that is not being taken back.
   */
  by: 'tools' | 'unknown' | 'doubt' | 'shared';
  ownerOnly: boolean;
}

export type SpanHistory = Pick<Changes, 'commits' | 'uncovered'> & { steps: PathStep[] };

type Ends = Pick<PathStep, 'old' | 'new'>;
type Part = Ends & Pick<PathStep, 'by'>;

/** Spans that share their calls to git. */
const AT_ONCE = 25;

/** Oldest first. */
export async function historyOf(vault: Vault, spans: Span[]): Promise<SpanHistory> {
  const history: SpanHistory = { steps: [], commits: [], uncovered: [] };
  for (const some of inBatches(spans, AT_ONCE)) {
    const batch = await Promise.all(some.map((span) => withoutOthers(vault, span)));
    const ownSpans = batch.map(({ span }) => span);
    for (const [n, comparison] of (await compareAll(vault, ownSpans)).entries()) {
      for (const step of await stepsOf(vault, comparison)) {
        history.steps.push(batch[n]?.shared.has(step.path) ? { ...step, by: 'shared' } : step);
      }
      history.commits.push(...(await commits(vault, comparison.before, comparison.after)));
      history.uncovered = [...new Set([...history.uncovered, ...comparison.uncovered])];
    }
  }
  return history;
}

/** What authors other than the edit tools did in these spans, to files that the tools left alone. */
async function besideEdits(vault: Vault, spans: Span[]): Promise<PathStep[]> {
  const { steps } = await historyOf(vault, spans);
  const key = ({ comparison, path }: PathStep): string => `${comparison.span.after} ${path}`;
  const edited = new Set(steps.filter(({ by }) => by !== 'unknown').map(key));
  const isWritten = ({ comparison, path }: PathStep): boolean =>
    comparison.span.written.some((written) => nameIn(vault.project, written) === path);
  return steps.filter((step) => !edited.has(key(step)) && !isWritten(step));
}

/** The span as if the others had written before it began, and the files where that cannot be done. */
export async function withoutOthers(vault: Vault, whole: Span): Promise<{ span: Span; shared: Set<string> }> {
  const { except = [], editsOnly = [], ...span } = whole;
  const shared = new Set<string>();
  const theirs = [
    ...(await historyOf(vault, except)).steps.filter(({ by }) => by !== 'unknown'),
    ...(await besideEdits(vault, editsOnly)),
  ];
  if (theirs.length === 0) return { span, shared };
  const before = (await vault.read([span.before]))(span.before);
  const files: Map<string, Version | undefined> = await vault.versions(before.id, pathsOf(theirs));
  for (const { path, by, old, new: fresh } of theirs) {
    // A turn may have begun before this span did.
    if (same(files.get(path), fresh)) continue;
    const hasOneAuthor = by === 'tools' || by === 'unknown';
    const carried = hasOneAuthor && (await replay(vault, files.get(path), old, fresh));
    if (carried) files.set(path, carried.version);
    else shared.add(path);
  }
  return { span: { ...span, before: (await vault.amend(before, files)).id }, shared };
}

/** Makes the change from `from` to `to` in `current`, if it can be made cleanly. */
export async function replay(
  vault: Vault,
  current: Version | undefined,
  from: Version | undefined,
  to: Version | undefined,
): Promise<{ version?: Version } | undefined> {
  if (same(current, from)) return { version: to };
  if (!current || !from || !to || [current, from, to].some(({ mode }) => mode === LINK)) return undefined;
  const hash = await vault.merge(current.hash, from.hash, to.hash);
  return hash ? { version: { hash, mode: current.mode === from.mode ? to.mode : current.mode } } : undefined;
}

async function stepsOf(vault: Vault, comparison: Comparison): Promise<PathStep[]> {
  const { span, before, after, differences } = comparison;
  const files = new Map<string, Ends>();
  for (const { path, from, old, new: fresh } of differences) {
    if (from) files.set(from, { old });
    files.set(path, { old: from ? undefined : old, new: fresh });
  }
  const edits = span.turn ? await toolEditsOf(vault, span.turn) : [];
  const covered = (path: string): boolean => !isAbsolute(path) && !leavesOut(before, path) && !leavesOut(after, path);
  const edited = [...new Set(edits.flatMap(filesOf))].filter((path) => files.has(path) || covered(path));
  // A file can end as it began although a person added to it, if the agent moved the addition elsewhere.
  const unchanged = edited.filter((path) => !files.has(path));
  const versions = await vault.versions(before.id, unchanged);
  for (const path of unchanged) files.set(path, { old: versions.get(path), new: versions.get(path) });

  const ends = edited.flatMap((path) => [files.get(path)?.old, files.get(path)?.new]);
  const objects = await vault.objects(ends.flatMap((version) => version?.hash ?? []));
  const content = (version?: Version): FileContent => objects.get(version?.hash ?? '')?.toString('latin1') ?? null;
  const found = authorship(
    edits,
    (path) => content(files.get(path)?.old),
    (path) => content(files.get(path)?.new),
  );

  const whole = wholeFiles(vault, comparison);
  const ownerOnly = new Set(before.ownerOnly);
  const steps: PathStep[] = [];
  for (const [path, file] of files) {
    const rewrites = found.get(path);
    let parts: Part[];
    if (!rewrites) parts = [{ ...file, by: whole.has(path) ? 'tools' : 'unknown' }];
    else if (rewrites === 'doubt' || file.old?.mode === LINK || file.new?.mode === LINK)
      parts = [{ ...file, by: 'doubt' }];
    else parts = await partsOf(vault, file, rewrites, content);
    for (const part of parts) {
      if (!same(part.old, part.new)) steps.push({ ...part, comparison, path, ownerOnly: ownerOnly.has(path) });
    }
  }
  return steps;
}

/** The files that are known, without looking inside, to have had no other author. */
function wholeFiles(vault: Vault, { span, differences }: Comparison): Set<string> {
  const written = span.turn ? [] : span.written;
  const names = new Set(written.flatMap((path) => [relative(vault.project, path), nameIn(vault.project, path)]));
  const touched = differences.filter((file) => endsOf(file).some((end) => names.has(end)));
  return new Set(touched.flatMap(endsOf));
}

/** One file's way through a turn: the tools' edits, and what others did before, between and after them. */
async function partsOf(
  vault: Vault,
  file: Ends,
  rewrites: Rewrite[],
  content: (version?: Version) => FileContent,
): Promise<Part[]> {
  // No edit tool changes a mode.
  const mode = (file.old ?? file.new)?.mode ?? PLAIN;
  const versionOf = async (text: FileContent): Promise<Version | undefined> => {
    if (text === null) return undefined;
    const known = [file.old, file.new].find((version) => content(version) === text);
    return { mode, hash: known?.hash ?? (await vault.save(Buffer.from(text, 'latin1'))) };
  };
  const parts: Part[] = [];
  let reached = file.old;
  const reach = (version: Version | undefined, by: PathStep['by']): void => {
    parts.push({ old: reached, new: version, by });
    reached = version;
  };
  for (const [n, { before, after }] of rewrites.entries()) {
    // Edits with nothing between them make one step.
    if (rewrites[n - 1]?.after !== before) reach(await versionOf(before), 'unknown');
    if (rewrites[n + 1]?.before !== after) reach(await versionOf(after), 'tools');
  }
  reach(file.new, 'unknown');
  return parts;
}
