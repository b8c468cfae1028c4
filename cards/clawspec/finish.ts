import { type Card, card, choice, facts, type Intent, text } from '../card.ts';
import { cancelButton, common, confirmation, excerpt } from '../common.ts';
import { explain, type Lang, wording } from '../wording.ts';
import { changeWords, stepButton } from './change.ts';
import type { NotesView } from './notes.ts';
import { readButton } from './plan.ts';
import { setupWords } from './setup.ts';
import { type FailedCheck, failedCheckBlock } from './status.ts';

export const finishWords = wording({
  zh: {
    archived: (title: string) => `已归档：${excerpt(title)}`,
    summary: (tasks: number, files: number) => `完成 ${tasks} 项任务，改动 ${files} 个文件。`,
    movedTo: '归档位置',
    bundle: '过程记录',
    read: '看记录',
    anyway: (title: string) => `检查未通过，仍然归档「${excerpt(title)}」？`,
    despiteCheck: '归档时检查仍未通过：',
    putAway: (title: string, path: string) =>
      `这些改动属于已归档的变更「${excerpt(title)}」。撤销只还原代码：${path} 和已合并的规格保持不变，仍会写着它已完成。`,
    cancel: (title: string) => `放弃变更「${excerpt(title)}」？`,
    willRemove: (folder: string, working: boolean) =>
      `${working ? '会停止执行者，它在停止前继续写入的内容也一并还原。' : ''}会移除 ${folder}，并还原这个变更改过的文件。之后可以用 /undo 全部找回。`,
    cancelled: (title: string) => `已放弃变更：${excerpt(title)}`,
    blind: (reason: string) => `无法还原文件：${reason}\n确认后只停止执行并移除变更，其他文件保持原样。`,
    filesUntouched: '项目里的其他文件没有改动。',
  },
  en: {
    archived: (title) => `Archived: ${excerpt(title)}`,
    summary: (tasks, files) => `Tasks done: ${tasks}. Files changed: ${files}.`,
    movedTo: 'Moved to',
    bundle: 'Notes',
    read: 'Notes',
    anyway: (title) => `The check fails. Archive "${excerpt(title)}" anyway?`,
    despiteCheck: 'The check was failing when it was archived:',
    putAway: (title, path) =>
      `This is the work of "${excerpt(title)}", which is archived. An undo takes back only the code: ${path} and the merged specs stay, and will still say that it is done.`,
    cancel: (title) => `Abandon the change "${excerpt(title)}"?`,
    willRemove: (folder, working) =>
      `${working ? 'The worker is stopped, and what it writes until then is reverted too. ' : ''}${folder} is removed and the change's edits are reverted. /undo brings it all back.`,
    cancelled: (title) => `Abandoned: ${excerpt(title)}`,
    blind: (reason) => `Files cannot be restored: ${reason}\nConfirming only stops the work and removes the change.`,
    filesUntouched: "The project's other files are as they were.",
  },
});

export interface ArchivedView extends NotesView {
  id: string;
  path: string;
  bundle: string;
  failedCheck?: FailedCheck;
}

export function archivedCard(lang: Lang, view: ArchivedView): Card {
  const t = finishWords[lang];
  const { failedCheck } = view;
  return card(failedCheck ? 'waiting' : 'done', t.archived(view.title), [
    text(t.summary(view.tasks.length, view.files.length)),
    failedCheck && [text(t.despiteCheck), failedCheckBlock(failedCheck)],
    facts([
      [t.movedTo, view.path],
      [t.bundle, view.bundle],
    ]),
    text(setupWords[lang].propose),
    readButton(t.read, view.id, 'notes'),
  ]);
}

export const archiveAnywayCard = (lang: Lang, { id, title }: { id: string; title: string }, check: FailedCheck): Card =>
  card('waiting', finishWords[lang].anyway(title), [
    failedCheckBlock(check),
    { ...stepButton(changeWords[lang], 'repair', id), decides: true },
    choice(common[lang].confirm, { action: 'archive-change', data: id }, 'danger'),
    cancelButton(lang),
  ]);

export const blindCancelCard = (lang: Lang, title: string, error: unknown, confirm: Intent): Card =>
  card('waiting', finishWords[lang].cancel(title), [
    text(finishWords[lang].blind(explain(lang, error))),
    confirmation(lang, confirm),
  ]);
