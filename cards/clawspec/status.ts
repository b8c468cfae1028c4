import {
  type Block,
  type Button,
  type Card,
  card,
  choice,
  code,
  command,
  type Fact,
  facts,
  note,
  row,
  shortcut,
  type Tone,
  text,
} from '../card.ts';
import { ago, common, duration, excerpt } from '../common.ts';
import { blockerBlocks, type RunView } from '../runs/run.ts';
import { type Lang, wording } from '../wording.ts';
import {
  changeWords,
  type EntryView,
  quotes,
  type StepName,
  stepButton,
  strikeButtons,
  takeOverButton,
} from './change.ts';
import { planWords, readButton } from './plan.ts';
import { setupWords } from './setup.ts';

const statusWords = wording({
  zh: {
    title: 'ClawSpec 状态',
    stages: {
      discussing: ['讨论需求', '描述需求，然后发送 cs-plan'],
      planning: ['规划中', '等待规划完成'],
      outdated: ['规划已过期', '发送 cs-plan'],
      planned: ['已规划', '发送 cs-work'],
      working: ['执行中', '等待完成，或发送 cs-pause'],
      paused: ['已暂停', '发送 cs-continue'],
      blocked: ['受阻', '回复受阻的卡片，或排除障碍后发送 cs-continue'],
      failing: ['任务都已勾选，但检查未通过', '点「修复」，或自己修好后发送 /check'],
      done: ['任务已全部完成', '发送 /clawspec archive'],
    },
    project: '项目',
    change: '变更',
    stage: '阶段',
    tasks: '任务',
    nextTask: '当前任务',
    journal: '需求记录',
    recorded: (count: number, newer: number, attached: boolean) =>
      `${count} 条，${newer} 条未规划 · ${attached ? '已接入' : '已分离'}`,
    next: '下一步',
    worker: '执行者',
    workerSet: (name: string) => `执行者已设为 ${name}`,
    workerIs: (current: string, usual: string) =>
      `cs-work 使用 ${current}；这个聊天的默认是 ${usual}。更换从下一项任务起生效。`,
    phases: {
      limited: '等待额度恢复',
      background: '后台运行中',
      asleep: '未运行',
      queued: '排队中',
      starting: '启动中',
      connected: '已连接，正在接收任务',
      working: '执行中',
      waiting: '等待回应',
      idle: '空闲',
    },
    waited: '已持续',
    tmux: 'tmux 会话',
    alive: '最近动静',
  },
  en: {
    title: 'ClawSpec status',
    stages: {
      discussing: ['Discussing', 'Describe what you need, then send cs-plan'],
      planning: ['Planning', 'Wait for the plan'],
      outdated: ['Plan out of date', 'Send cs-plan'],
      planned: ['Planned', 'Send cs-work'],
      working: ['Working', 'Wait, or send cs-pause'],
      paused: ['Paused', 'Send cs-continue'],
      blocked: ['Blocked', 'Reply to the blocked card, or clear the obstacle and send cs-continue'],
      failing: ['Every task is ticked, but the check fails', 'Press Repair, or fix it yourself and send /check'],
      done: ['All tasks done', 'Send /clawspec archive'],
    },
    project: 'Project',
    change: 'Change',
    stage: 'Stage',
    tasks: 'Tasks',
    nextTask: 'Current task',
    journal: 'Requirements',
    recorded: (count, newer, attached) =>
      `${count}, of which ${newer} unplanned · ${attached ? 'attached' : 'detached'}`,
    next: 'Next',
    worker: 'Worker',
    workerSet: (name) => `The worker is now ${name}`,
    workerIs: (current, usual) =>
      `cs-work uses ${current}. This chat's default is ${usual}. A switch applies from the next task.`,
    phases: {
      limited: 'Waiting for a usage limit',
      background: 'Running jobs',
      asleep: 'Not running',
      queued: 'Queued',
      starting: 'Starting',
      connected: 'Connected, taking the task',
      working: 'Working',
      waiting: 'Waiting for an answer',
      idle: 'Idle',
    },
    waited: 'For',
    tmux: 'tmux session',
    alive: 'Last sign of life',
  },
});

export type Stage = keyof typeof statusWords.zh.stages;

/** The likeliest first. */
const nextSteps: Record<Stage, StepName[]> = {
  discussing: ['plan', 'cancel'],
  planning: [],
  outdated: ['plan', 'cancel'],
  planned: ['work', 'cancel'],
  working: ['pause', 'worker status'],
  paused: ['continue', 'cancel'],
  blocked: ['continue', 'plan', 'cancel'],
  failing: ['repair', 'archive', 'cancel'],
  done: ['archive'],
};

const TONES: Partial<Record<Stage, Tone>> = { outdated: 'waiting', blocked: 'failed', failing: 'failed' };

export interface FailedCheck {
  command: string;
  output: string;
}

export const failedCheckBlock = ({ command: line, output }: FailedCheck): Block =>
  code(`$ ${excerpt(line, 300)}\n${output.slice(-1000)}`.trim());

export interface ChangeView {
  id: string;
  name: string;
  title: string;
  stage: Stage;
  attached: boolean;
  done: number;
  total: number;
  nextTask?: string;
  requirements: number;
  newer: EntryView[];
  /** The check that failed last, if none has passed since. */
  failedCheck?: FailedCheck;
  run?: RunView;
}

export const stageButtons = (lang: Lang, { id, stage }: Pick<ChangeView, 'id' | 'stage'>): Button[] =>
  nextSteps[stage].map((name, at) => {
    const button = stepButton(changeWords[lang], name, id);
    return at === 0 ? button : { ...button, style: 'default' };
  });

/** The button for the step that a change is ready for, and those that strike out what has outdated its plan. */
export const nextStepButtons = (lang: Lang, change: Pick<ChangeView, 'id' | 'stage' | 'newer'>): Button[] => [
  ...stageButtons(lang, change).slice(0, 1),
  ...(change.stage === 'outdated' ? strikeButtons(changeWords[lang], change.id, change.newer) : []),
];

function progressRows(lang: Lang, { stage, done, total, nextTask }: ChangeView): Fact[] {
  const t = statusWords[lang];
  return [
    [t.tasks, `${done}/${total}`],
    nextTask !== undefined && [t.nextTask, excerpt(nextTask, 120)],
    [t.next, t.stages[stage][1] ?? ''],
  ];
}

export interface ClawSpecStatusView {
  workspace: string;
  project?: string;
  worker: string;
  change?: ChangeView;
  /** Another chat's change in the same repository. */
  elsewhere?: { id: string; title: string };
}

export function statusCard(lang: Lang, { workspace, project, worker, change, elsewhere }: ClawSpecStatusView): Card {
  const [t, words, setup] = [statusWords[lang], changeWords[lang], setupWords[lang]];
  const rows: Fact[] = [
    [setup.workspace, workspace],
    [t.project, project ?? common[lang].none],
    [t.worker, worker],
  ];
  if (!change) {
    const toBegin = project ? setup.propose : setup.pick;
    const next = elsewhere ? words.elsewhere(elsewhere.title) : toBegin;
    const button = elsewhere ? takeOverButton(words, elsewhere.id) : shortcut(common[lang].help, command('/clawspec'));
    return card('neutral', t.title, [facts([...rows, [t.change, common[lang].none]]), text(next), button]);
  }
  const { id, name, title, stage, requirements, newer, attached, failedCheck, run } = change;
  const outdated = stage === 'outdated';
  rows.push(
    [t.change, title === name ? name : `${title} (${name})`],
    [t.stage, t.stages[stage][0] ?? ''],
    [t.journal, t.recorded(requirements, newer.length, attached)],
    ...progressRows(lang, change),
  );
  return card(TONES[stage] ?? 'neutral', t.title, [
    facts(rows),
    outdated ? text(words.outdated(newer)) : newer.length > 0 && note(quotes(newer.map((entry) => entry.text))),
    failedCheck && failedCheckBlock(failedCheck),
    run && blockerBlocks(lang, run),
    stageButtons(lang, change),
    outdated && strikeButtons(words, id, newer),
    change.total > 0 && readButton(planWords[lang].read, id, 'plan'),
    stepButton(words, attached ? 'detach' : 'attach', id),
  ]);
}

/** What was struck out, and what the change is ready for now. */
export function struckCard(lang: Lang, struck: string[], change: ChangeView): Card {
  const [t, words] = [statusWords[lang], changeWords[lang]];
  const outdated = change.stage === 'outdated';
  return card(outdated ? 'waiting' : 'neutral', words.struck, [
    note(quotes(struck)),
    text(outdated ? words.outdated(change.newer) : (t.stages[change.stage][0] ?? '')),
    nextStepButtons(lang, change),
  ]);
}

/** A change's line in `/status`. */
export function changeRow(lang: Lang, { title, stage, done, total }: ChangeView): Block {
  const line = `ClawSpec: ${excerpt(title)} · ${statusWords[lang].stages[stage][0]} · ${done}/${total}`;
  return row(line, { ...stepButton(changeWords[lang], 'status'), label: statusWords[lang].change });
}

export interface WorkerView {
  agent: string;
  phase: keyof typeof statusWords.zh.phases;
  waitedMs?: number;
  tmux?: string;
  pid?: number;
  silentMs?: number;
  change?: ChangeView;
}

export function workerCard(lang: Lang, { agent, phase, waitedMs, tmux, pid, silentMs, change }: WorkerView): Card {
  const t = statusWords[lang];
  const rows: Fact[] = [
    [t.stage, t.phases[phase]],
    waitedMs !== undefined && [t.waited, duration(lang, waitedMs)],
    tmux && [t.tmux, tmux],
    pid && ['pid', String(pid)],
    silentMs !== undefined && [t.alive, ago(lang, silentMs)],
    ...(change ? progressRows(lang, change) : []),
  ];
  return card('neutral', `${t.worker} · ${agent}`, [
    facts(rows),
    !change && text(changeWords[lang].none),
    change?.run && blockerBlocks(lang, change.run),
    change ? stageButtons(lang, change) : [],
  ]);
}

export function workerChoiceCard(
  lang: Lang,
  view: { current: string; usual: string; names: string[]; chosen: boolean },
): Card {
  const t = statusWords[lang];
  const { current, usual, names, chosen } = view;
  const content = [text(t.workerIs(current, usual))];
  if (chosen) return card('done', t.workerSet(current), [content, stepButton(changeWords[lang], 'status')]);
  const choices = names.map((name) =>
    choice(name, command('/clawspec', `worker ${name}`), name === current ? 'primary' : 'default'),
  );
  return card('neutral', t.worker, [content, choices]);
}
