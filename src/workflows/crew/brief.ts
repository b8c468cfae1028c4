import { readFile } from 'node:fs/promises';
import { prompt } from '../../assets.ts';
import { isInside } from '../../projects/paths.ts';
import type { Snapshots } from '../../projects/snapshots/index.ts';
import { lastCheck, spanOf } from '../../runs/evidence.ts';
import type { Run } from '../../runs/run.ts';
import type { Brief, Crew } from './pipeline.ts';
import { judges } from './routing.ts';

/** Three files, a diff and the task stay under the limit for a prompt. */
const FILE_BYTES = 50_000;
const DIFF_BYTES = 120_000;

const cut = (text: string, bytes: number): string =>
  Buffer.byteLength(text) <= bytes ? text : `${Buffer.from(text).subarray(0, bytes)}\n${prompt('crew/cut')}`;

/** A hand-over file, unless it has gone, or is a link that leads out of its folder. */
export const readHandover = async ({ folder }: Crew, path: string): Promise<string> =>
  cut(isInside(folder, path) ? await readFile(path, 'utf8').catch(() => '') : '', FILE_BYTES);

/** Each stage's latest file, as it is now: a reply to its card may have changed it. */
export async function handoversOf(crew: Crew): Promise<string> {
  const latest = new Map(crew.handed.map(({ role, path }) => [role, path]));
  const parts = [...latest].map(async ([stage, path]) =>
    prompt('crew/file', { stage, content: await readHandover(crew, path) }),
  );
  return (await Promise.all(parts)).join('\n\n');
}

/** The review that ended the pipeline. Unlike the earlier ones, it did not go back to the builder. */
export async function closingReview(crew: Crew): Promise<string | undefined> {
  const last = crew.handed.at(-1);
  if (!last?.verdict || crew.at < crew.seats.length) return undefined;
  return prompt('crew/file', { stage: last.role, content: await readHandover(crew, last.path) });
}

export const NO_BRIEF: Brief = { handovers: '', diff: '', check: '' };

/** The diff and the check come from snapshots and the run's log, never from the builder's own account. */
export async function briefFor(crew: Crew, run: Run, snapshots: Snapshots): Promise<Brief> {
  const handovers = await handoversOf(crew);
  const role = crew.seats[crew.at]?.role;
  if (!role || !judges(role)) return { ...NO_BRIEF, handovers };
  const { folder } = run.checkout;
  const span = spanOf(run.log);
  const checked = lastCheck(run);
  const [patch, changes] = span
    ? await Promise.all([snapshots.diff(folder, span), snapshots.changes(folder, span)])
    : [];
  const files = changes?.files.map((file) => `${file.status} ${file.path}`).join('\n') ?? '';
  const check = checked?.script && { command: checked.script.command, outcome: checked.fault ? 'failed' : 'passed' };
  return {
    handovers,
    diff: patch
      ? prompt('crew/diff', { files: cut(files, FILE_BYTES), patch: cut(patch, DIFF_BYTES) })
      : prompt('crew/no-diff'),
    check: check ? prompt('crew/check', { ...check, output: checked.text }) : prompt('crew/no-check'),
  };
}
