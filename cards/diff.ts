import { type Card, card, code, command, note, shortcut, text } from './card.ts';
import { excerpt } from './common.ts';
import { type ChangesView, changeBlocks, resultWords } from './result.ts';
import { type Lang, wording } from './wording.ts';

export const diffWords = wording({
  zh: {
    help: { diff: ['查看上一次改动、整个分支的改动，或与某个提交比较', '[all 或分支、提交]'] },
    title: '改动',
    wholeBranch: '这个分支的全部改动，包括未提交的',
    against: (ref: string) => `现在的文件与 ${ref} 相比`,
    same: '没有差异。',
    withheld: '被 git 忽略或可能存有密钥的文件只列出名字，不显示内容。',
    attached: '改动较大，完整内容见附件。',
    unchanged: '这个聊天还没有在这里改动过文件。',
    noBranch: '这个项目还没有 git 提交，所以没有分支可以比较。只发送 /diff 可以查看上一次改动。',
    unknownRef: (ref: string) =>
      `${ref} 不是这个项目的分支、标签或提交，也不是这个聊天里改动过文件的任务。可以发送 /diff、/diff all 或 /diff main。`,
  },
  en: {
    help: { diff: ['Show the last change, the whole branch, or the files against a ref', '[all or ref]'] },
    title: 'Changes',
    wholeBranch: 'All that this branch changes, committed or not',
    against: (ref) => `The files as they are now, against ${ref}`,
    same: 'No differences.',
    withheld: 'Files that git ignores, or that may hold secrets, are named but not shown.',
    attached: 'The diff is large, so it is attached.',
    unchanged: 'This chat has not changed a file here yet.',
    noBranch: 'This project has no git commits, so it has no branch to compare. /diff alone shows the last change.',
    unknownRef: (ref) =>
      `${ref} is not a branch, tag or commit of this project, nor a run that changed files in this chat. Try /diff, /diff all or /diff main.`,
  },
});

export interface DiffView {
  /** The change's id, if `/undo` can take it back. */
  id?: string;
  title: string;
  changes: ChangesView;
  patch: string;
  warning?: string;
}

/** The lines that only a program needs, above the two that name a file. */
const BOOK_KEEPING = /(?<=^|\n)diff --git .*\n(?:(?:new|deleted) file mode \d+\n)?index .*\n(?=--- )/g;

/** If it is `attached`, the patch follows as a file. */
export function diffCard(lang: Lang, { id, title, changes, patch, warning }: DiffView, attached: boolean): Card {
  const t = diffWords[lang];
  const shown = patch.match(/(?<=^|\n)diff --git /g)?.length ?? 0;
  return card('neutral', t.title, [
    note(excerpt(title, 120)),
    warning && text(warning),
    changeBlocks(lang, changes),
    changes.files.length === 0 && text(t.same),
    attached ? text(t.attached) : patch && code(patch.replace(BOOK_KEEPING, ''), 'diff'),
    shown < changes.files.length && note(t.withheld),
    id !== undefined && shortcut(resultWords[lang].undo, command('/undo', id)),
  ]);
}
