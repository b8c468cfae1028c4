import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { changeWords } from '../../../cards/clawspec/change.ts';
import { type NotesView, noteFiles } from '../../../cards/clawspec/notes.ts';
import type { Lang } from '../../../cards/wording.ts';
import { CLAWSPEC_FOLDER } from '../../projects/generated.ts';
import { realPath } from '../../projects/paths.ts';
import { ownFiles } from '../../runs/evidence.ts';
import type { Run } from '../../runs/run.ts';
import { replaceFile } from '../../store/replace-file.ts';
import { type Change, folderOf, tasksOf } from './change.ts';

const JOURNAL = 'planning-journal.jsonl';
const NAMES = [JOURNAL, 'progress.md', 'changed-files.md', 'decision-log.md', 'latest-summary.md'];

export const journalFile = ({ checkout }: Change): string => join(checkout.folder, CLAWSPEC_FOLDER, JOURNAL);

/** Where a finished change's notes are kept, relative to the checkout. */
export const bundleName = ({ name, id }: Change): string => `${CLAWSPEC_FOLDER}/archives/${name}-${id}`;

/** A path in the checkout to write to. It is refused if it leads through a link, which a clone could have planted. */
export function ownFolder({ checkout }: Pick<Change, 'checkout'>, name: string): string {
  const path = join(checkout.folder, name);
  if (realPath(path) !== path) throw changeWords.refusal((t) => t.linked(name));
  return path;
}

function write(change: Change, name: string, content: string): void {
  if (!existsSync(change.checkout.folder)) return;
  const folder = ownFolder(change, CLAWSPEC_FOLDER);
  mkdirSync(folder, { recursive: true });
  // The folder ignores itself, which keeps it out of `git status` without touching the project's own files.
  for (const [file, text] of Object.entries({ '.gitignore': '*\n', [name]: content })) {
    const draft = join(folder, '.draft');
    rmSync(draft, { force: true });
    replaceFile(join(folder, file), text, { draft });
  }
}

/** A copy for people and agents to read. The journal itself is in the state folder, out of reach of `git clean`. */
export function writeJournal(change: Change): void {
  const lines = change.journal.map(({ at, role, text }) => {
    return `${JSON.stringify({ timestamp: new Date(at).toISOString(), changeName: change.name, role, text })}\n`;
  });
  write(change, JOURNAL, lines.join(''));
}

export function writeNotes(lang: Lang, change: Change, runs: Run[], tasks = tasksOf(change)): NotesView {
  const log = runs.flatMap((run) => run.log);
  const view = {
    ...change,
    tasks,
    files: [...new Set(runs.flatMap(ownFiles))].sort(),
    answers: log
      .filter(({ turn, text }) => turn && text)
      .map(({ step, endedAt, text }) => ({ title: step.title, at: endedAt, text })),
  };
  for (const [name, content] of Object.entries(noteFiles(lang, view))) write(change, name, content);
  return view;
}

/** Each thing that a finished change leaves, and where it is kept. A cancelled change's plan is kept too. */
function bundlePaths(change: Change): [live: string, kept: string][] {
  const notes = ownFolder(change, CLAWSPEC_FOLDER);
  const bundle = ownFolder(change, bundleName(change));
  return [
    ...NAMES.map((name): [string, string] => [join(notes, name), join(bundle, name)]),
    [folderOf(change), join(bundle, 'change')],
  ];
}

function move(from: string, to: string): void {
  if (!existsSync(from)) return;
  mkdirSync(join(to, '..'), { recursive: true });
  renameSync(from, to);
}

export function packBundle(change: Change): void {
  for (const [live, kept] of bundlePaths(change)) move(live, kept);
}

export function unpackBundle(change: Change): void {
  for (const [live, kept] of bundlePaths(change)) move(kept, live);
}
