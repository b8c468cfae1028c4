import { relative } from 'node:path';
import { type Changes, commits, compare, nameIn, type Span, type Version } from './compare.ts';
import type { Vault } from './vault.ts';

/** What one span did to one path. */
export interface Step {
  span: Span;
  path: string;
  old?: Version;
  new?: Version;
  /** Where a renamed file came from. */
  from?: string;
  written: boolean;
  ownerOnly: boolean;
}

export type History = Pick<Changes, 'commits' | 'uncovered'> & { steps: Step[] };

export async function historyOf(vault: Vault, span: Span): Promise<History> {
  const { before, after, differences, uncovered } = await compare(vault, span);
  const names = new Set(span.written.flatMap((path) => [relative(vault.project, path), nameIn(vault.project, path)]));
  const ownerOnly = new Set(before.ownerOnly);
  const steps = differences.flatMap(({ path, from, old, new: fresh }) => {
    // Both ends of a rename go together, or a file moved by a command and then edited would vanish.
    const written = names.has(path) || names.has(from ?? path);
    const parts = from
      ? [
          { path: from, old },
          { path, from, new: fresh },
        ]
      : [{ path, old, new: fresh }];
    return parts.map((part) => ({ ...part, span, written, ownerOnly: ownerOnly.has(part.path) }));
  });
  return { steps, uncovered, commits: await commits(vault, before, after) };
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
  const lines = (step: Step, sign: string): Set<string> => {
    const signed = sections.get(`${step.old?.hash} ${step.new?.hash}`)?.filter((line) => line.startsWith(sign)) ?? [];
    return new Set(signed.map((line) => line.slice(1).trim()).filter((line) => /[\p{L}\p{N}]/u.test(line)));
  };
  const losses = sources.filter(({ old }) => old).map((source) => ({ source, lost: lines(source, '-') }));
  return steps.filter((step) => {
    const gained = lines(step, '+');
    return losses.some(({ source, lost }) => {
      const shared = [...gained].filter((line) => lost.has(line)).length;
      const moved = shared > 0 && shared * 2 >= Math.min(lost.size, gained.size);
      return step !== source && (moved || step.from === source.path || step.new?.hash === source.old?.hash);
    });
  });
}
