import { type Button, type Card, card, code, fold, markdown, note, shortcut, text } from '../card.ts';
import { excerpt } from '../common.ts';
import { listed } from '../text.ts';
import { type Lang, wording } from '../wording.ts';
import { changeWords, type EntryView, stepButton, strikeButtons } from './change.ts';

export const planWords = wording({
  zh: {
    planning: (title: string) => `规划：${title}`,
    repairing: (round: number, most: number) => `修正规划（${round}/${most}）`,
    nothingSaid: '还没有任何需求。请先在聊天里描述要做什么，再发送 cs-plan。',
    ready: (title: string) => `规划完成：${title}`,
    failed: (title: string) => `规划没有通过校验：${title}`,
    failedHint: '补充说明后再发送 cs-plan，或直接修改变更目录里的文件后再规划。',
    tasks: (total: number, open: number) => `共 ${total} 项任务，${open} 项待完成：`,
    warnings: (count: number) => `OpenSpec 的 ${count} 条提醒`,
    strays: '规划期间，变更目录之外的这些文件也变了：',
    start: '确认无误后点「开始」或发送 cs-work；要调整就继续说需求。',
    read: '看文档',
    noDocuments: '这些文档已经不在了。',
    tooLong: (path: string) => `太长，无法在卡片里显示。发送 /file ${path} 获取。`,
  },
  en: {
    planning: (title) => `Planning: ${title}`,
    repairing: (round, most) => `Correcting the plan (${round}/${most})`,
    nothingSaid: 'There are no requirements yet. Describe what you need, then send cs-plan.',
    ready: (title) => `Plan ready: ${title}`,
    failed: (title) => `The plan is not valid: ${title}`,
    failedHint: "Say more or edit the change's files, then send cs-plan again.",
    tasks: (total, open) => `Tasks: ${total}, of which ${open} open`,
    warnings: (count) => `OpenSpec's warnings (${count})`,
    strays: "These files outside the change's folder also changed during planning:",
    start: 'If it looks right, press Start or send cs-work. To adjust it, just say what you need.',
    read: 'Read it',
    noDocuments: 'Those documents are gone.',
    tooLong: (path) => `Too long for a card. Send /file ${path} to get it.`,
  },
});

export interface ChangeTaskView {
  text: string;
  done: boolean;
}

export interface PlanView {
  id: string;
  title: string;
  tasks: ChangeTaskView[];
  errors: string[];
  warnings: string[];
  strays: string[];
  /** Requirements that came after planning began. */
  newer: EntryView[];
}

export function planCard(lang: Lang, { id, tasks, errors, warnings, strays, newer, ...view }: PlanView): Card {
  const [t, words, title] = [planWords[lang], changeWords[lang], excerpt(view.title)];
  if (errors.length > 0) {
    return card('failed', t.failed(title), [
      code(listed(lang, errors)),
      text(t.failedHint),
      stepButton(words, 'plan', id),
      readButton(t.read, id, 'plan'),
    ]);
  }
  const open = tasks.filter(({ done }) => !done).map((task) => `○ ${excerpt(task.text, 120)}`);
  const onceCurrent = open.length > 0 ? 'work' : 'archive';
  const next = newer.length > 0 ? 'plan' : onceCurrent;
  return card(next === 'plan' ? 'waiting' : 'done', t.ready(title), [
    text(t.tasks(tasks.length, open.length)),
    open.length > 0 && text(listed(lang, open)),
    warnings.length > 0 && fold(t.warnings(warnings.length), [code(listed(lang, warnings))]),
    strays.length > 0 && text(`${t.strays}\n${listed(lang, strays)}`),
    next === 'plan' && text(words.outdated(newer)),
    next === 'work' && note(t.start),
    stepButton(words, next, id),
    readButton(t.read, id, 'plan'),
    strikeButtons(words, id, newer),
  ]);
}

export const readButton = (label: string, change: string, what: 'plan' | 'notes'): Button =>
  shortcut(label, { action: 'read-change', data: { change, what } });

export interface DocumentView {
  /** Its path within the change's folder. */
  name: string;
  /** Its path within the checkout. */
  path: string;
  /** Absent if it is too long. */
  text?: string;
}

/** The first document is open, and the rest are folded. */
export function documentsCard(lang: Lang, title: string, documents: DocumentView[], actions: Button[]): Card {
  const content = documents.flatMap(({ name, path, text: source }, at) => {
    const body = source === undefined ? text(planWords[lang].tooLong(path)) : markdown(source);
    return at === 0 ? [note(name), body] : [fold(name, [body])];
  });
  return card('neutral', excerpt(title), [content, actions]);
}
