import { type Button, choice, command, shortcut } from '../card.ts';
import { excerpt } from '../common.ts';
import { wording } from '../wording.ts';

const QUOTED = 8;

/** The last few of some texts, a line each. */
export const quotes = (texts: string[]): string =>
  [...(texts.length > QUOTED ? ['…'] : []), ...texts.slice(-QUOTED).map((text) => `· ${excerpt(text, 200)}`)].join(
    '\n',
  );

export const changeWords = wording({
  zh: {
    buttons: {
      plan: '规划',
      work: '开始',
      pause: '暂停',
      continue: '继续',
      archive: '归档',
      cancel: '放弃',
      status: '状态',
      attach: '接入',
      detach: '分离',
      'worker status': '执行者',
    },
    takeOver: '接管',
    none: '这个聊天里没有进行中的变更。发送 /clawspec proposal <名称> [说明] 新建一个。',
    unfinished: (title: string) => `变更「${title}」还没有结束。请继续完成并归档，或者放弃它（/clawspec cancel）。`,
    elsewhere: (title: string) =>
      `这个仓库在另一个聊天里有未完成的变更「${title}」。请在那边归档或放弃，也可以由管理员接管到这里。`,
    takenOver: (title: string) => `变更「${title}」已被接管到另一个聊天`,
    busy: { planning: '正在规划，请等它结束。', working: '任务正在执行。请等它完成，或先发送 cs-pause。' },
    noPlan: '还没有完整的规划。请先发送 cs-plan。',
    outdated: (newer: string[]) => `规划已过期，这些需求还没有纳入：\n${quotes(newer)}\n请先发送 cs-plan。`,
    invalid: (errors: string[]) => `规划没有通过 OpenSpec 校验：\n${errors.join('\n')}\n请发送 cs-plan 修正。`,
    openTasks: (count: number, open: string[]) =>
      `还有 ${count} 项任务未完成，不能归档：\n${quotes(open.slice(0, QUOTED))}`,
    openspecSaid: (reason: string) => `OpenSpec 没有完成这个操作：\n${reason}`,
    notMoved: 'OpenSpec 说已归档，但变更目录并没有移走。变更保持不变，请到项目里检查。',
    folderGone: (folder: string) => `变更目录 ${folder} 不见了。请恢复它，或发送 /clawspec cancel。`,
    linked: (folder: string) => `${folder} 经过了符号链接，larkmux 不会往那里写入。请把它换成普通文件夹。`,
  },
  en: {
    buttons: {
      plan: 'Plan',
      work: 'Start',
      pause: 'Pause',
      continue: 'Continue',
      archive: 'Archive',
      cancel: 'Abandon',
      status: 'Status',
      attach: 'Attach',
      detach: 'Detach',
      'worker status': 'Worker',
    },
    takeOver: 'Take over',
    none: 'This chat has no change in progress. Start one with /clawspec proposal <name> [description].',
    unfinished: (title) => `The change "${title}" is unfinished. Finish and archive it, or send /clawspec cancel.`,
    elsewhere: (title) =>
      `Another chat has the unfinished change "${title}" in this repository. Archive or cancel it there, or have an owner take it over.`,
    takenOver: (title) => `Another chat has taken over "${title}"`,
    busy: {
      planning: 'The plan is being written. Wait for it.',
      working: 'Work is under way. Wait for it, or send cs-pause first.',
    },
    noPlan: 'There is no finished plan yet. Send cs-plan first.',
    outdated: (newer) => `The plan is out of date. It does not cover:\n${quotes(newer)}\nSend cs-plan first.`,
    invalid: (errors) => `OpenSpec finds the plan invalid:\n${errors.join('\n')}\nSend cs-plan to put it right.`,
    openTasks: (count, open) => `It cannot be archived with open tasks (${count}):\n${quotes(open.slice(0, QUOTED))}`,
    openspecSaid: (reason) => `OpenSpec did not do it:\n${reason}`,
    notMoved:
      "OpenSpec reported success, but the change's folder has not moved. The change stays open: check the project.",
    folderGone: (folder) => `The change's folder ${folder} is gone. Put it back, or send /clawspec cancel.`,
    linked: (folder) => `${folder} goes through a link, so larkmux will not write there. Make it an ordinary folder.`,
  },
});

type Words = typeof changeWords.zh;
export type StepName = keyof Words['buttons'];

const MAIN_STEPS: StepName[] = ['plan', 'work', 'continue', 'archive'];

export const stepButton = (t: Words, name: StepName): Button =>
  shortcut(t.buttons[name], command('/clawspec', name), MAIN_STEPS.includes(name) ? 'primary' : 'default');

export const takeOverButton = (t: Words, change: string): Button =>
  choice(t.takeOver, { action: 'take-over-change', data: change }, 'danger');
