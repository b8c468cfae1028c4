import { type Card, card, command, facts, type Intent, shortcut, text } from '../card.ts';
import { confirmation, excerpt } from '../common.ts';
import { explain, type Lang, wording } from '../wording.ts';
import type { NotesView } from './notes.ts';
import { setupWords } from './setup.ts';

export const finishWords = wording({
  zh: {
    archived: (title: string) => `已归档：${excerpt(title)}`,
    summary: (tasks: number, files: number) => `完成 ${tasks} 项任务，改动 ${files} 个文件。`,
    movedTo: '归档位置',
    bundle: '过程记录',
    read: '看记录',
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
    cancel: (title) => `Cancel the change "${excerpt(title)}"?`,
    willRemove: (folder, working) =>
      `${working ? 'The worker is stopped, and what it writes until then is reverted too. ' : ''}${folder} is removed and the change's edits are reverted. /undo brings it all back.`,
    cancelled: (title) => `Cancelled: ${excerpt(title)}`,
    blind: (reason) => `Files cannot be restored: ${reason}\nConfirming only stops the work and removes the change.`,
    filesUntouched: "The project's other files are as they were.",
  },
});

export function archivedCard(lang: Lang, view: NotesView & { path: string; bundle: string }): Card {
  const t = finishWords[lang];
  const places = facts([
    [t.movedTo, view.path],
    [t.bundle, view.bundle],
  ]);
  const content = [text(t.summary(view.tasks.length, view.files.length)), places, text(setupWords[lang].propose)];
  return card('done', t.archived(view.title), content, [shortcut(t.read, command('/ls', view.bundle))]);
}

export const blindCancelCard = (lang: Lang, title: string, error: unknown, confirm: Intent): Card =>
  card(
    'waiting',
    finishWords[lang].cancel(title),
    [text(finishWords[lang].blind(explain(lang, error)))],
    confirmation(lang, confirm),
  );
