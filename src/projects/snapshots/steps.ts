import { isUtf8 } from 'node:buffer';
import { relative } from 'node:path';
import { authorship, type Patch, patchesOf } from './authorship.ts';
import {
  type Changes,
  type Comparison,
  commits,
  compareAll,
  type Difference,
  nameIn,
  type Span,
  same,
  type Version,
} from './compare.ts';
import type { Vault } from './vault.ts';

/** What one hand did to one path in one span. */
export interface Step {
  span: Span;
  /** All that the span did to the file. */
  difference: Difference;
  path: string;
  old?: Version;
  new?: Version;
  /** `entangled`: the agent's edit tools and another hand, in a way that cannot be taken apart. */
  by: 'tools' | 'unknown' | 'entangled';
  ownerOnly: boolean;
}

export type History = Pick<Changes, 'commits' | 'uncovered'> & { steps: Step[] };

/** Spans that share their calls to git, and whose files are in memory together. */
const AT_ONCE = 25;

/** Oldest first, for the paths that are wanted. */
export async function historyOf(vault: Vault, spans: Span[], wanted: (path: string) => boolean): Promise<History> {
  const history: History = { steps: [], commits: [], uncovered: [] };
  for (let from = 0; from < spans.length; from += AT_ONCE) {
    const comparisons = await compareAll(vault, spans.slice(from, from + AT_ONCE));
    const files = comparisons
      .flatMap((comparison) => changedFiles(vault, comparison))
      .filter(({ difference: { path, from = path } }) => wanted(path) || wanted(from));
    const patched = files.filter(({ patches }) => patches.length > 0).map(({ difference }) => difference);
    const contents = await vault.objects(patched.flatMap((one) => [one.old?.hash ?? [], one.new?.hash ?? []].flat()));
    for (const file of files) {
      history.steps.push(...(await stepsOf(vault, file, contents)).filter(({ path }) => wanted(path)));
    }
    for (const { before, after, uncovered } of comparisons) {
      history.commits.push(...(await commits(vault, before, after)));
      history.uncovered = [...new Set([...history.uncovered, ...uncovered.filter(wanted)])];
    }
  }
  return history;
}

interface ChangedFile extends Pick<Step, 'span' | 'difference'> {
  /** Whether it is known, without looking inside, that no other hand touched it. */
  whole: boolean;
  patches: Patch[];
  ownerOnly: Set<string>;
}

function changedFiles(vault: Vault, { span, before, differences }: Comparison): ChangedFile[] {
  const names = new Set(span.written.flatMap((path) => [relative(vault.project, path), nameIn(vault.project, path)]));
  const all = span.turn ? patchesOf(vault, span.turn) : [];
  const ownerOnly = new Set(before.ownerOnly);
  return all.reduce(correctMoves, differences).map((difference) => {
    const ends = [difference.path, difference.from ?? difference.path];
    const patches = all.filter(({ from, to }) => ends.some((end) => end === from || end === to));
    return { span, difference, patches, ownerOnly, whole: !span.turn && ends.some((end) => names.has(end)) };
  });
}

/** Git guesses at renames by likeness, where the tool that moved or deleted a file knows. */
function correctMoves(differences: Difference[], { from, to }: Patch): Difference[] {
  if (!from || from === to) return differences;
  if (!to) {
    return differences.flatMap((one): Difference[] => {
      if (one.from !== from) return [one];
      const ends = { ...one, from: undefined };
      return [
        { ...ends, status: 'deleted', path: from, new: undefined },
        { ...ends, status: 'added', old: undefined },
      ];
    });
  }
  const source = differences.find(({ path, status }) => path === from && status === 'deleted');
  const target = differences.find(({ path, status }) => path === to && status === 'added');
  if (!source || !target) return differences;
  const move: Difference = { ...target, status: 'renamed', from, old: source.old };
  return [...differences.filter((one) => one !== source && one !== target), move];
}

async function stepsOf(vault: Vault, file: ChangedFile, contents: Map<string, Buffer>): Promise<Step[]> {
  const { span, difference, patches, whole, ownerOnly } = file;
  const { path, from, old, new: fresh } = difference;
  const step = (by: Step['by'], part: Pick<Step, 'path' | 'old' | 'new'>): Step => ({
    ...{ span, difference, by, ...part },
    ownerOnly: ownerOnly.has(part.path),
  });
  // Both ends of a rename go together, or a file moved by a command and then edited would vanish.
  const upTo = (by: Step['by'], end?: Version): Step[] =>
    from ? [step(by, { path: from, old }), step(by, { path, new: end })] : [step(by, { path, old, new: end })];
  if (patches.length === 0) return upTo(whole ? 'tools' : 'unknown', fresh);

  const content = (version?: Version): Buffer => contents.get(version?.hash ?? '') ?? Buffer.of();
  const found = authorship(content(old).toString(), content(fresh).toString(), patches);
  const { mode = '' } = fresh ?? old ?? {};
  // No edit tool changes a mode.
  if (found.kind === 'agent' && (!old || old.mode === mode)) return upTo('tools', fresh);
  const vanished = !fresh && patches.at(-1)?.to !== undefined;
  if (found.kind === 'entangled' || vanished || !isUtf8(content(fresh))) return upTo('entangled', fresh);
  const rest = { mode, hash: await vault.save(found.kind === 'both' ? found.rest : content(old)) };
  return [...upTo('unknown', rest), ...(same(rest, fresh) ? [] : [step('tools', { path, old: rest, new: fresh })])];
}

/** Those of a span's steps that received what `sources` lost: a renamed file, or a function moved elsewhere. */
export async function heirs(vault: Vault, { before, after }: Span, sources: Step[], steps: Step[]): Promise<Step[]> {
  if (steps.length < 2 || !sources.some(({ old }) => old)) return [];
  const patch = await vault.git(['diff-tree', '-r', '-p', '-U0', '--no-renames', '--full-index', before, after]);
  const sections = new Map(
    patch.split(/^diff --git /m).map((section) => {
      const [, old, fresh] = /^index (?:0+|(\w+))\.\.(?:0+|(\w+))\b/m.exec(section) ?? [];
      return [`${old} ${fresh}`, section.slice(section.indexOf('\n@@')).split('\n')];
    }),
  );
  const lines = ({ path, difference: { from, old, new: fresh } }: Step, sign: string): Set<string> => {
    const [was, is] = !from ? [old, fresh] : path === from ? [old] : [undefined, fresh];
    const signed = sections.get(`${was?.hash} ${is?.hash}`)?.filter((line) => line.startsWith(sign)) ?? [];
    return new Set(signed.map((line) => line.slice(1).trim()).filter((line) => /[\p{L}\p{N}]/u.test(line)));
  };
  const losses = sources.filter(({ old }) => old).map((source) => ({ source, lost: lines(source, '-') }));
  return steps.filter((step) => {
    const gained = lines(step, '+');
    return losses.some(({ source, lost }) => {
      const shared = [...gained].filter((line) => lost.has(line)).length;
      const moved = shared > 0 && shared * 2 >= Math.min(lost.size, gained.size);
      const inherited = moved || step.difference.from === source.path || step.new?.hash === source.old?.hash;
      return step.path !== source.path && inherited;
    });
  });
}
