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
import { common, confirmation, excerpt, listUnder } from './common.ts';
import { type ChangesView, changeBlocks, resultWords } from './result.ts';
import { listed } from './text.ts';
import { type Lang, wording } from './wording.ts';

export const undoWords = wording({
  zh: {
    help: { undo: ['撤销上一次改动（先预览，可再恢复）', '[文件或任务编号]'] },
    undo: { ask: '撤销这次改动？', done: '已撤销' },
    redo: { ask: '恢复刚才撤销的内容？', done: '已恢复' },
    actions: { revert: '还原', merge: '还原（保留其他修改）', recreate: '找回', remove: '删除' },
    written: '确认后将处理这些文件：',
    unknown: '这些文件在执行期间被命令或其他人改过，默认保持不动。点「全部还原」会一并处理：',
    conflicts: '冲突：这些文件可能还被其他人或命令改过，为了不丢掉那些修改，保留了这次的改动：',
    forceable:
      '冲突：分不清这些文件里哪些是别人改的，默认保留。「全部还原」会连同别人的修改一起还原，新建的文件会被删除：',
    lastCopies: '冲突：这些文件里可能有从别处移来的内容，而且只剩这一份，所以保留：',
    others: '「全部还原」还会去掉执行期间命令或其他人对上面这些文件的修改。',
    inPart: '只还原一部分',
    partly: (done: string) => `${done}，但有改动留下`,
    leftHint: '留下的改动可能依赖已还原的文件，请检查一下。',
    oneFile: (name: string, title: string) => `${name}（${title}）`,
    unknownTarget: (typed: string) =>
      `最近的改动里没有 ${typed}，这个聊天里也没有改动过文件的同名任务。可以写文件路径、/runs 里的任务编号，或只发送 /undo。`,
    kept: '保持不动（由命令或其他人改动）：',
    outdated: '预览之后文件又有变化，什么都没有动。请重新确认。',
    nothingToDo: '没有可以还原的文件',
    everything: '全部还原',
    failed: '还原没有完成',
    failedHint: '快照仍然保留。排除原因后可以重试，或发送 /undo 回到还原之前。',
    again: '发送 /undo 可以撤销这次操作。',
    redoIt: '恢复',
    earlier: '再往前',
    nothing: '这个聊天在这里还没有可以撤销的改动。',
    busy: '这个项目里还有任务在执行。请等它结束，或先发送 /stop。',
  },
  en: {
    help: { undo: ['Take back the last change, after a preview', '[file or run]'] },
    undo: { ask: 'Undo this change?', done: 'Undone' },
    redo: { ask: 'Bring back what was undone?', done: 'Brought back' },
    actions: { revert: 'revert', merge: 'revert, keeping other edits', recreate: 'bring back', remove: 'delete' },
    written: 'Confirming does this:',
    unknown: 'A command or a person changed these meanwhile, so they stay unless you choose Revert all:',
    conflicts: 'Conflicts: a person or a command may have edited these too, so the change stays in them:',
    forceable:
      "Conflicts: others' edits cannot be told apart in these, so they stay. Revert all drops those edits too, and deletes new files:",
    lastCopies: 'Conflicts: these may hold the only copy of something that was moved into them, so they stay:',
    others: 'Revert all also drops what a command or a person did to the files above meanwhile.',
    inPart: 'reverted in part',
    partly: (done) => `${done}, but some changes are left`,
    leftHint: 'What is left may rely on files that were reverted, so give it a look.',
    oneFile: (name, title) => `${name} (${title})`,
    unknownTarget: (typed) =>
      `No recent change touched ${typed}, and no run of that name changed files in this chat. Give a path, a run's id from /runs, or nothing.`,
    kept: 'Left alone, because a command or a person changed them:',
    outdated: 'Files changed after the preview, so nothing was touched. Please confirm again.',
    nothingToDo: 'No file to revert',
    everything: 'Revert all',
    failed: 'The restore did not finish',
    failedHint: 'The snapshot is kept. Fix the cause and retry, or send /undo to go back to before the restore.',
    again: '/undo takes this back.',
    redoIt: 'Redo',
    earlier: 'Further back',
    nothing: 'This chat has no change to undo here yet.',
    busy: 'Work is still going on in this project. Wait for it, or send /stop first.',
  },
});

type Reach = 'written' | 'all';

interface PlanView {
  edits: { path: string; action: keyof typeof undoWords.zh.actions; target?: { hash: string } }[];
  conflicts: string[];
  lastCopies: string[];
}

type PlansView = Record<Reach, PlanView> & Pick<ChangesView, 'commits' | 'uncovered'>;

export interface UndoPreviewView {
  title: string;
  about: string;
  warning?: string;
  plans: PlansView;
  outdated: boolean;
  /** Whether confirming does something besides restoring files. */
  doesMore: boolean;
  confirm: Record<Reach, Intent>;
}

/** The edits that restoring all files would make, beyond those that the agent wrote. */
function beyond({ written, all }: PlansView): PlanView['edits'] {
  const narrow = new Map(written.edits.map((edit) => [edit.path, JSON.stringify(edit.target)]));
  return all.edits.filter(({ path, target }) => !narrow.has(path) || narrow.get(path) !== JSON.stringify(target));
}

const pathsOf = (edits: PlanView['edits']): string[] => edits.map(({ path }) => path);

function without(paths: string[], ...others: string[][]): string[] {
  const taken = new Set(others.flat());
  return paths.filter((path) => !taken.has(path));
}

/** The lines for those of a plan's edits that are to these files. */
function editLines(lang: Lang, { edits }: PlanView, paths: string[]): string[] {
  const wanted = new Set(paths);
  return edits
    .filter(({ path }) => wanted.has(path))
    .map(({ path, action }) => `${path}  ${undoWords[lang].actions[action]}`);
}

/** These conflicts of a plan, under the reason for each. */
function conflictLists(lang: Lang, { edits, lastCopies }: PlanView, paths: string[]): Block[] {
  const t = undoWords[lang];
  const edited = new Set(pathsOf(edits));
  const clashes = without(paths, lastCopies);
  const lines = clashes.map((path) => (edited.has(path) ? `${path}  ${t.inPart}` : path));
  return [
    ...listUnder(lang, text(t.conflicts), lines),
    ...listUnder(lang, text(t.lastCopies), without(paths, clashes)),
  ];
}

/** Each file is in one list. */
export function previewCard(
  lang: Lang,
  { title, about, warning, plans, outdated, doesMore, confirm }: UndoPreviewView,
): Card {
  const t = undoWords[lang];
  const { written, all } = plans;
  const unknown = pathsOf(beyond(plans));
  const clean = without(pathsOf(written.edits), written.conflicts);
  const stuck = without([...new Set([...written.conflicts, ...all.conflicts])], clean, unknown);
  const forceable = without(written.conflicts, stuck);
  const lastCopies = [...written.lastCopies, ...all.lastCopies];
  const narrow = doesMore || plans.written.edits.length > 0;
  const open = narrow || unknown.length > 0;
  const [yes, no] = confirmation(lang, confirm.written);
  return card(open ? 'waiting' : 'neutral', open ? title : t.nothingToDo, [
    outdated && text(t.outdated),
    text(excerpt(about, 300)),
    warning && text(warning),
    listUnder(lang, text(t.written), editLines(lang, written, clean)),
    without(clean, unknown).length < clean.length && note(t.others),
    listUnder(lang, text(t.unknown), editLines(lang, all, without(unknown, clean, forceable))),
    listUnder(lang, text(t.forceable), forceable),
    conflictLists(lang, { ...written, lastCopies }, stuck),
    changeBlocks(lang, { ...plans, files: [] }),
    narrow && yes,
    unknown.length > 0 && choice(t.everything, confirm.all, 'danger'),
    open && no,
  ]);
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
    return card('failed', t.failed, [
      code(listed(lang, failures)),
      text(t.failedHint),
      choice(common[lang].retry, retry, 'primary'),
    ]);
  }
  const plan = plans[reach];
  const restored = without(pathsOf(plan.edits), plan.conflicts);
  const untouched = reach === 'written' ? [...new Set([...pathsOf(plans.all.edits), ...plans.all.conflicts])] : [];
  const kept = without(untouched, restored, plan.conflicts);
  const isPartial = plan.conflicts.length + kept.length > 0;
  return card(isPartial ? 'waiting' : 'done', isPartial ? t.partly(title) : title, [
    restored.length > 0 && code(listed(lang, editLines(lang, plan, restored))),
    conflictLists(lang, plan, plan.conflicts),
    listUnder(lang, text(t.kept), kept),
    isPartial && restored.length > 0 && note(t.leftHint),
    changeBlocks(lang, { ...plans, files: [] }),
    note(t.again),
    shortcut(redone ? resultWords[lang].undo : t.redoIt, command('/undo', id)),
    next,
  ]);
}
