import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { changeWords, stepButton } from '../../../cards/clawspec/change.ts';
import { archivedCard } from '../../../cards/clawspec/finish.ts';
import type { Context } from '../../chat/workflow.ts';
import { isFolder } from '../../projects/projects.ts';
import { type Change, folderName, folderOf, tasksOf } from './change.ts';
import { bundleName, packBundle, writeJournal, writeNotes } from './notes.ts';
import { OpenSpec } from './openspec.ts';
import { type Parts, requirePlan, requireValid, runsOf, stopWork } from './parts.ts';
import { readTasks } from './tasks.ts';

/** Puts a change's notes away, and frees its chat and its repository. */
export function close({ changes, snapshots }: Parts, change: Change): void {
  if (!changes.get(change.id)) return;
  packBundle(change);
  snapshots.hold(change.project.path, false);
  changes.close(change);
}

/** Where OpenSpec has moved the change to: for us before a crash, or for someone at a desk. */
function archivedAs({ project, name, createdAt }: Change): string | undefined {
  const folder = join(project.path, 'openspec/changes/archive');
  return (isFolder(folder) ? readdirSync(folder) : [])
    .filter((other) => other === name || other.replace(/^\d{4}-\d\d-\d\d-/, '') === name)
    .map((other) => join(folder, other))
    .find((path) => statSync(path).ctimeMs >= createdAt);
}

async function moveToArchive(parts: Parts, change: Change): Promise<string> {
  const requireTicked = (count = 0): void => {
    const open = tasksOf(change)
      .filter(({ done }) => !done)
      .map(({ text }) => text);
    if (open.length + count === 0) return;
    throw changeWords.refusal(
      (t) => t.openTasks(Math.max(count, open.length), open),
      (t) => [stepButton(t, 'work')],
    );
  };
  requirePlan(parts, change);
  requireTicked();
  requireTicked((await requireValid(parts, change)).open);
  const path = await new OpenSpec(parts.config, change.project.path).archive(change.name);
  if (existsSync(folderOf(change)) || !isFolder(path)) throw changeWords.refusal((t) => t.notMoved);
  return path;
}

export async function archive(parts: Parts, ctx: Context): Promise<void> {
  const key = `${ctx.id}/archived`;
  // After a crash, all of it may have been done already.
  if (parts.outbox.has(key) && !parts.changes.of(ctx.chat.id)) return;
  const change = parts.changes.require(ctx.chat.id);
  const path = await moveToArchive(parts, change).catch((error) => {
    if (existsSync(folderOf(change))) throw error;
    return archivedAs(change);
  });
  if (!path) throw changeWords.refusal((t) => t.folderGone(folderName(change)));
  // A run may still be paused, or blocked on a task that someone has since done by hand.
  await stopWork(parts, ctx, change);
  writeJournal(change);
  const notes = writeNotes(ctx.lang, change, runsOf(parts, change), readTasks(join(path, 'tasks.md')));
  const view = { ...notes, path: relative(change.project.path, path), bundle: bundleName(change) };
  parts.outbox.once(key, ctx.address, archivedCard(ctx.lang, view));
  close(parts, change);
}
