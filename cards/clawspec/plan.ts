import { type Card, card, code, command, fold, note, shortcut, text } from '../card.ts';
import { excerpt } from '../common.ts';
import { listed } from '../result.ts';
import { type Lang, wording } from '../wording.ts';
import { changeWords, stepButton } from './change.ts';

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
  },
});

export interface TaskView {
  text: string;
  done: boolean;
}

export interface PlanView {
  title: string;
  folder: string;
  tasks: TaskView[];
  errors: string[];
  warnings: string[];
  strays: string[];
  /** Requirements that came after planning began. */
  newer: string[];
}

export function planCard(lang: Lang, { folder, tasks, errors, warnings, strays, newer, ...view }: PlanView): Card {
  const [t, words, title] = [planWords[lang], changeWords[lang], excerpt(view.title)];
  if (errors.length > 0) {
    return card(
      'failed',
      t.failed(title),
      [code(listed(lang, errors)), text(t.failedHint)],
      [stepButton(words, 'plan')],
    );
  }
  const open = tasks.filter(({ done }) => !done);
  const next = newer.length > 0 ? 'plan' : open.length > 0 ? 'work' : 'archive';
  return card(
    next === 'plan' ? 'waiting' : 'done',
    t.ready(title),
    [
      text(t.tasks(tasks.length, open.length)),
      open.length > 0 &&
        text(
          listed(
            lang,
            open.map((task) => `○ ${excerpt(task.text, 120)}`),
          ),
        ),
      warnings.length > 0 && fold(t.warnings(warnings.length), [code(listed(lang, warnings))]),
      strays.length > 0 && text(`${t.strays}\n${listed(lang, strays)}`),
      next === 'plan' && text(words.outdated(newer)),
      next === 'work' && note(t.start),
    ],
    [stepButton(words, next), shortcut(t.read, command('/ls', folder))],
  );
}
