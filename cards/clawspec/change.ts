import { type Button, choice, shortcut } from '../card.ts';
import { excerpt } from '../common.ts';
import { wording } from '../wording.ts';

const QUOTED = 8;

/** One entry of a change's journal. */
export interface EntryView {
  id: string;
  text: string;
}

const firstFew = (lines: string[]): string =>
  [...lines.slice(0, QUOTED), ...(lines.length > QUOTED ? [`… +${lines.length - QUOTED}`] : [])].join('\n');

export const quotes = (texts: string[]): string => firstFew(texts.map((text) => `· ${excerpt(text, 200)}`));

const numbered = (entries: EntryView[]): string =>
  firstFew(entries.map(({ text }, at) => `${entries.length > 1 ? `(${at + 1})` : '·'} ${excerpt(text, 200)}`));

export const changeWords = wording({
  zh: {
    buttons: {
      plan: '规划',
      work: '开始',
      pause: '暂停',
      continue: '继续',
      repair: '修复',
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
    outdated: (newer: EntryView[]) =>
      `规划已过期，这些话还没有纳入：\n${numbered(newer)}\n请先发送 cs-plan；不是需求的可以划掉。`,
    strike: '划掉',
    strikeAll: '全部划掉',
    struck: '已从需求里划掉',
    over: '这个按钮所属的变更已经结束，或者去了别的聊天。',
    noArguments: (name: string, typed: string) =>
      `/clawspec ${name} 不带参数，所以“${typed}”没有用上，命令也没有执行。如果那是需求，请单独发送。`,
    invalid: (errors: string[]) => `规划没有通过 OpenSpec 校验：\n${errors.join('\n')}\n请发送 cs-plan 修正。`,
    openTasks: (count: number, open: string[]) => `还有 ${count} 项任务未完成，不能归档：\n${quotes(open)}`,
    openspecSaid: (reason: string) => `OpenSpec 没有完成这个操作：\n${reason}`,
    notMoved: 'OpenSpec 说已归档，但变更目录并没有移走。变更保持不变，请到项目里检查。',
    folderGone: (folder: string) =>
      `变更目录 ${folder} 不见了。如果它已经被归档，发送 /clawspec archive 收尾；否则请恢复它，或发送 /clawspec cancel。`,
    notInArchive: (folder: string) => `变更目录 ${folder} 不见了，归档里也没有。请恢复它，或发送 /clawspec cancel。`,
    linked: (folder: string) => `${folder} 经过了符号链接，larkmux 不会往那里写入。请把它换成普通文件夹。`,
  },
  en: {
    buttons: {
      plan: 'Plan',
      work: 'Start',
      pause: 'Pause',
      continue: 'Continue',
      repair: 'Repair',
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
    outdated: (newer) =>
      `The plan is out of date. It does not cover:\n${numbered(newer)}\nSend cs-plan first, or strike out what is no requirement.`,
    strike: 'Strike out',
    strikeAll: 'Strike out all',
    struck: 'Struck out of the requirements',
    over: "This button's change has ended, or moved to another chat.",
    noArguments: (name, typed) =>
      `/clawspec ${name} takes no argument, so it has no use for "${typed}" and did not run. If that is a requirement, send it by itself.`,
    invalid: (errors) => `OpenSpec finds the plan invalid:\n${errors.join('\n')}\nSend cs-plan to put it right.`,
    openTasks: (count, open) => `It cannot be archived with open tasks (${count}):\n${quotes(open)}`,
    openspecSaid: (reason) => `OpenSpec did not do it:\n${reason}`,
    notMoved:
      "OpenSpec reported success, but the change's folder has not moved. The change stays open: check the project.",
    folderGone: (folder) =>
      `The change's folder ${folder} is gone. If it was archived, send /clawspec archive. Otherwise put it back, or send /clawspec cancel.`,
    notInArchive: (folder) =>
      `The change's folder ${folder} is gone, and is not in the archive. Put it back, or send /clawspec cancel.`,
    linked: (folder) => `${folder} goes through a link, so larkmux will not write there. Make it an ordinary folder.`,
  },
});

type Words = typeof changeWords.zh;
export type StepName = keyof Words['buttons'];

const MAIN_STEPS: StepName[] = ['plan', 'work', 'continue', 'repair', 'archive'];
/** These only show or ask something, so their buttons are not used up. */
const SHOWING_STEPS: StepName[] = ['status', 'worker status', 'cancel'];

/** With `change`, the button works only on that one, and never on a later change of the same chat. */
export function stepButton(t: Words, step: StepName, change?: string): Button {
  const args = step === 'repair' ? 'work' : step;
  const action = SHOWING_STEPS.includes(step) ? 'show-change' : 'change-step';
  const intent = { action, data: { name: '/clawspec', args, change } };
  return shortcut(t.buttons[step], intent, MAIN_STEPS.includes(step) ? 'primary' : 'default');
}

/** A button for each entry that `outdated` lists, and one for them all if all are listed. */
export function strikeButtons(t: Words, change: string, newer: EntryView[]): Button[] {
  const strike = (label: string, struck: EntryView[]): Button =>
    shortcut(label, { action: 'strike-entries', data: { change, entries: struck.map(({ id }) => id) } });
  if (newer.length === 1) return [strike(t.strike, newer)];
  const each = newer.slice(0, QUOTED).map((entry, at) => strike(`${t.strike} ${at + 1}`, [entry]));
  return newer.length > 1 && newer.length <= QUOTED ? [...each, strike(t.strikeAll, newer)] : each;
}

export const takeOverButton = (t: Words, change: string): Button =>
  choice(t.takeOver, { action: 'take-over-change', data: change }, 'danger');
