import { existsSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { changeWords, stepButton } from '../../../cards/clawspec/change.ts';
import { archiveAnywayCard, archivedCard } from '../../../cards/clawspec/finish.ts';
import type { Context } from '../../chat/workflow.ts';
import { isFolder } from '../../projects/projects.ts';
import type { Needs } from '../needs.ts';
import { archivesOf, type Change, folderName, folderOf, tasksOf } from './change.ts';
import { bundleName, packBundle, writeJournal, writeNotes } from './notes.ts';
import { OpenSpec } from './openspec.ts';
import type { Stages } from './stages.ts';
import { readTasks } from './tasks.ts';

export interface ArchiveDependencies extends Needs<'changes' | 'snapshots' | 'config' | 'outbox'> {
  stages: Stages;
}

/** Puts a change's notes away, and frees its chat and its repository. */
export function close({ changes, snapshots }: ArchiveDependencies, change: Change): void {
  if (!changes.get(change.id)) return;
  packBundle(change);
  snapshots.hold(change.checkout.folder, false);
  changes.close(change);
}

/** Where OpenSpec has moved the change to: for us before a crash, or for someone at a desk. */
const archivedAs = (change: Change): string | undefined =>
  archivesOf(change).find((path) => statSync(path).ctimeMs >= change.createdAt);

/** `count` is how many tasks OpenSpec finds open. */
function requireTicked(change: Change, count = 0): void {
  const open = tasksOf(change)
    .filter(({ done }) => !done)
    .map(({ text }) => text);
  if (open.length + count === 0) return;
  throw changeWords.refusal(
    (t) => t.openTasks(Math.max(count, open.length), open),
    (t) => [stepButton(t, 'work', change.id)],
  );
}

async function moveToArchive(deps: ArchiveDependencies, change: Change): Promise<string> {
  deps.stages.requirePlan(change);
  requireTicked(change);
  requireTicked(change, (await deps.stages.requireValid(change)).open);
  const path = await new OpenSpec(deps.config, change.checkout.folder).archive(change.name);
  if (existsSync(folderOf(change)) || !isFolder(path)) throw changeWords.refusal((t) => t.notMoved);
  return path;
}

/** While the check fails, a person is asked first. `confirmed` is the id of the change that they agreed to. */
export async function archive(deps: ArchiveDependencies, ctx: Context, confirmed?: string): Promise<void> {
  const key = `${ctx.id}/archived`;
  // After a crash, all of it may have been done already.
  if (deps.outbox.has(key) && !deps.changes.of(ctx.chat.id)) return;
  const change = confirmed ? deps.changes.requireOwn(ctx.chat.id, confirmed) : deps.changes.require(ctx.chat.id);
  const failedCheck = deps.stages.failedCheck(change);
  if (failedCheck && !confirmed && existsSync(folderOf(change))) {
    deps.stages.requirePlan(change);
    requireTicked(change);
    ctx.reply(archiveAnywayCard(ctx.lang, change, failedCheck));
    return;
  }
  const path = await moveToArchive(deps, change).catch((error) => {
    if (existsSync(folderOf(change))) throw error;
    return archivedAs(change);
  });
  if (!path) throw changeWords.refusal((t) => t.notInArchive(folderName(change)));
  // A run may still be paused, or blocked on a task that someone has since done by hand.
  await deps.stages.stopWork(change, ctx.person);
  writeJournal(change);
  const notes = writeNotes(ctx.lang, change, deps.stages.runsOf(change), readTasks(join(path, 'tasks.md')));
  const archivedAt = relative(change.checkout.folder, path);
  const view = { ...notes, id: change.id, path: archivedAt, bundle: bundleName(change), failedCheck };
  deps.changes.update(change.id, () => ({ archivedAt }));
  if (!deps.outbox.has(key)) ctx.show(key, archivedCard(ctx.lang, view));
  close(deps, change);
}
