import {
  type Block,
  type Button,
  type Card,
  card,
  choice,
  code,
  command,
  type Intent,
  note,
  shortcut,
  text,
} from './card.ts';
import { common, confirmation, excerpt } from './common.ts';
import { type ChangesView, changeBlocks, listed, resultWords } from './result.ts';
import { type Lang, wording } from './wording.ts';

export const undoWords = wording({
  zh: {
    help: { undo: ['撤销上一次改动（先预览，可再恢复）'] },
    undo: { ask: '撤销这次改动？', done: '已撤销' },
    redo: { ask: '恢复刚才撤销的内容？', done: '已恢复' },
    actions: { revert: '还原', merge: '还原（保留其他修改）', recreate: '找回', remove: '删除' },
    written: '确认后将处理这些文件：',
    unknown: '这些文件在执行期间被命令或其他人改过，默认保持不动。点「全部还原」会一并处理：',
    conflicts: '冲突：这些文件可能还被其他人或命令改过，为了不丢掉那些修改，没有完全还原：',
    kept: '保持不动（由命令或其他人改动）：',
    outdated: '预览之后文件又有变化，什么都没有动。请重新确认。',
    nothingToDo: '没有可以还原的文件',
    everything: '全部还原',
    failed: '还原没有完成',
    failedHint: '快照仍然保留。排除原因后可以重试，或发送 /undo 回到还原之前。',
    again: '发送 /undo 可以撤销这次操作。',
    redoIt: '恢复',
    earlier: '再往前',
    nothing: '这个项目里还没有可以撤销的改动。',
    busy: '这个项目里还有任务在执行。请等它结束，或先发送 /stop。',
  },
  en: {
    help: { undo: ['Take back the last change, after a preview'] },
    undo: { ask: 'Undo this change?', done: 'Undone' },
    redo: { ask: 'Bring back what was undone?', done: 'Brought back' },
    actions: { revert: 'revert', merge: 'revert, keeping other edits', recreate: 'bring back', remove: 'delete' },
    written: 'Confirming does this:',
    unknown: 'A command or a person changed these meanwhile, so they stay unless you choose Revert all:',
    conflicts: 'Conflicts: a person or a command may have edited these too, so they are not fully reverted:',
    kept: 'Left alone, because a command or a person changed them:',
    outdated: 'Files changed after the preview, so nothing was touched. Please confirm again.',
    nothingToDo: 'No file to revert',
    everything: 'Revert all',
    failed: 'The restore did not finish',
    failedHint: 'The snapshot is kept. Fix the cause and retry, or send /undo to go back to before the restore.',
    again: '/undo takes this back.',
    redoIt: 'Redo',
    earlier: 'Further back',
    nothing: 'There is nothing to undo in this project yet.',
    busy: 'Work is still going on in this project. Wait for it, or send /stop first.',
  },
});

type Reach = 'written' | 'all';

interface PlanView {
  edits: { path: string; action: keyof typeof undoWords.zh.actions; target?: { hash: string } }[];
  conflicts: string[];
}

export type PlansView = Record<Reach, PlanView> & Pick<ChangesView, 'commits' | 'uncovered'>;

export interface PreviewView {
  title: string;
  about: string;
  plans: PlansView;
  outdated: boolean;
  /** Whether confirming does something besides restoring files. */
  doesMore: boolean;
  confirm: Record<Reach, Intent>;
}

/** What only the wider plan would do. */
function beyond({ written, all }: PlansView): PlanView['edits'] {
  const narrow = new Map(written.edits.map((edit) => [edit.path, JSON.stringify(edit.target)]));
  return all.edits.filter(({ path, target }) => !narrow.has(path) || narrow.get(path) !== JSON.stringify(target));
}

const list = (lang: Lang, heading: string, lines: string[]): Block[] =>
  lines.length > 0 ? [text(heading), code(listed(lang, lines))] : [];

const editLines = (lang: Lang, edits: PlanView['edits']): string[] =>
  edits.map(({ path, action }) => `${path}  ${undoWords[lang].actions[action]}`);

export function previewCard(lang: Lang, { title, about, plans, outdated, doesMore, confirm }: PreviewView): Card {
  const t = undoWords[lang];
  const unknown = beyond(plans);
  const narrow = doesMore || plans.written.edits.length > 0;
  const open = narrow || unknown.length > 0;
  const [yes, no] = confirmation(lang, confirm.written);
  return card(
    open ? 'waiting' : 'neutral',
    open ? title : t.nothingToDo,
    [
      outdated && text(t.outdated),
      text(excerpt(about, 300)),
      ...list(lang, t.written, editLines(lang, plans.written.edits)),
      ...list(lang, t.unknown, editLines(lang, unknown)),
      ...list(lang, t.conflicts, [...new Set([...plans.written.conflicts, ...plans.all.conflicts])]),
      ...changeBlocks(lang, { ...plans, files: [] }),
    ],
    [narrow && yes, unknown.length > 0 && choice(t.everything, confirm.all, 'danger'), open && no],
  );
}

export interface RestoredView {
  title: string;
  /** The restore's own id, which `/undo` takes. */
  id: string;
  /** Whether it brought back what had been undone. */
  redone: boolean;
  plans: PlansView;
  reach: Reach;
  failures: string[];
  retry: Intent;
  next?: Button;
}

export function restoredCard(lang: Lang, view: RestoredView): Card {
  const { title, id, redone, plans, reach, failures, retry, next } = view;
  const t = undoWords[lang];
  if (failures.length > 0) {
    const content = [code(listed(lang, failures)), text(t.failedHint)];
    return card('failed', t.failed, content, [choice(common[lang].retry, retry, 'primary')]);
  }
  const { edits, conflicts } = plans[reach];
  const kept = reach === 'written' ? beyond(plans).map(({ path }) => path) : [];
  return card(
    'done',
    title,
    [
      edits.length > 0 && code(listed(lang, editLines(lang, edits))),
      ...list(lang, t.conflicts, conflicts),
      ...list(lang, t.kept, kept),
      ...changeBlocks(lang, { ...plans, files: [] }),
      note(t.again),
    ],
    [shortcut(redone ? resultWords[lang].undo : t.redoIt, command('/undo', id)), next],
  );
}
