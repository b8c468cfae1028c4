import { alongNote } from './basics/material.ts';
import type { Parts } from './card.ts';
import {
  type Button,
  type Card,
  type Content,
  card,
  choice,
  code,
  command,
  fold,
  markdown,
  mention,
  named,
  note,
  type Person,
  shortcut,
  text,
} from './card.ts';
import { common, duration, excerpt } from './common.ts';
import { joined, STEP_MARKS } from './text.ts';
import { type Lang, wording } from './wording.ts';

export const turnWords = wording({
  zh: {
    working: '执行中',
    waiting: '等待回应',
    waitingHint: '另一张卡片在等人回应，处理后会自动继续。',
    retrying: '模型接口出错，正在重试',
    desk: '终端输入',
    woke: '智能体自行继续，起因',
    busy: '智能体还在处理别的事，之后会继续：',
    elapsed: (time: string) => `已用 ${time}`,
    tool: (name: string) => `正在使用 ${name}`,
    doing: { command: '正在运行', edit: '正在修改', read: '正在查看' } as Record<string, string>,
    tasks: '任务清单',
    errorLines: '命令输出中的报错：',
    recovered: '会话曾中断，已在原对话中恢复。',
    silent: (time: string) => `已经 ${time}没有动静`,
    silentHint: '它仍在运行，没有被打断。可以看一下屏幕，或者停止它。',
    silenceOver: '之前有一阵没有动静，现在不用处理了',
    screen: '看屏幕',
    queued: '排队中',
    ahead: (count: number) => `前面还有 ${count} 条，轮到时会自动开始。`,
    wereAhead: (count: number) => `发来时前面还有 ${count} 条，轮到时会自动开始。`,
    isAhead: '排在前面',
    needsButton: '打字不能批准请求。要回应请求，请点那张卡片上的按钮。',
    withdraw: '撤回',
    steer: '插入',
    queueFull: (limit: number) => `已有 ${limit} 条消息在排队，这一条没有加入。请稍后再发，或用 /queue 撤回几条。`,
    tooLong: (kilobytes: number) => `消息超过了 ${kilobytes} KB，没有发给智能体。请把内容作为文件发送。`,
    tooManySessions: (limit: number) => `已有 ${limit} 个会话在同时工作。请等其中一个结束，或用 /close 关闭一个。`,
    notIdle: '还有任务在执行或排队。请等它结束，或先发送 /stop。',
    lostForGood: '会话意外退出，没能恢复。可以重试，或发送 /doctor 检查环境。',
    notAccepted: (seconds: number) => `智能体在 ${seconds} 秒内没有接收这条消息，会话已关闭，重试会重新启动它。`,
  },
  en: {
    working: 'Working',
    waiting: 'Waiting for an answer',
    waitingHint: 'Another card needs an answer. This carries on once it has one.',
    retrying: 'The model API failed; retrying',
    desk: 'Typed in the terminal',
    woke: 'The agent carried on by itself, after',
    busy: 'The agent has to finish something else first:',
    elapsed: (time) => `${time} so far`,
    tool: (name) => `Using ${name}`,
    doing: { command: 'Running', edit: 'Editing', read: 'Looking at' },
    tasks: 'Tasks',
    errorLines: 'Errors in command output:',
    recovered: 'The session was lost, and has been resumed in the same conversation.',
    silent: (time) => `No sign of life for ${time}`,
    silentHint: 'It is still running and has been left alone. Look at its screen, or stop it.',
    silenceOver: 'It was silent for a while; nothing to do now',
    screen: 'Screen',
    queued: 'Queued',
    ahead: (count) => `${count} ahead. It starts by itself when its turn comes.`,
    wereAhead: (count) => `${count} ahead when this came. It starts by itself when its turn comes.`,
    isAhead: 'came first',
    needsButton: 'A typed message cannot approve a request. To answer one, press a button on its card.',
    withdraw: 'Withdraw',
    steer: 'Steer in',
    queueFull: (limit) =>
      `${limit} messages are queued, so this one was not added. Send it later, or withdraw some with /queue.`,
    tooLong: (kilobytes) => `This is over ${kilobytes} KB, so it was not passed on. Send it as a file.`,
    tooManySessions: (limit) => `${limit} sessions are working at once. Wait for one to finish, or /close one.`,
    notIdle: 'A turn is running or queued. Wait for it, or send /stop first.',
    lostForGood: 'The session died and could not be brought back. Retry, or send /doctor.',
    notAccepted: (seconds) =>
      `The agent did not take this within ${seconds} s. Its session was closed; a retry starts it again.`,
  },
});

export interface TurnRef {
  session: string;
  turn: string;
}

interface TaskView {
  title: string;
  status: 'pending' | 'active' | 'done';
}

/** What an agent is doing at this moment. */
export interface ActivityView {
  text?: string;
  tool?: { name: string; kind?: string; detail: string };
  /** Matched in its output: `[2/5]` or `40%`, and a stage banner. */
  count?: string;
  stage?: string;
  retrying?: string;
  busy?: string;
  tasks: TaskView[];
  errorLines: string[];
}

export interface ProgressView extends TurnRef, ActivityView {
  title: string;
  asker?: Person;
  /** The project and the agent. */
  where: string;
  origin: string;
  along?: string[];
  recovered: boolean;
  waiting: boolean;
  elapsedMs: number;
  silentMs: number;
}

const TEXT_TAIL = 1500;
const SHOWN_TASKS = 30;
const NOTICEABLE_SILENCE_MS = 120_000;

export const stopButton = (label: string, { session, turn }: TurnRef): Button =>
  choice(label, { action: 'stop-turn', data: { session, turn } }, 'danger');

export const errorLines = (lang: Lang, lines: string[]): Content[] =>
  lines.length > 0 ? [note(turnWords[lang].errorLines), code(lines.join('\n'))] : [];

/** Says why the agent is working, where no message in the chat does. */
export function originNote(lang: Lang, { origin, title }: { origin: string; title: string }): Content | undefined {
  const t = turnWords[lang];
  if (origin !== 'desk' && origin !== 'agent') return undefined;
  return note(`${origin === 'desk' ? t.desk : t.woke}: ${excerpt(title, 300)}`);
}

/** The end of a long text, from the start of a line. */
const tail = (source: string): string =>
  source.length > TEXT_TAIL ? `…\n${source.slice(-TEXT_TAIL).replace(/^[^\n]{0,200}\n/, '')}` : source;

/** The body of a progress card, which a run's card also shows. */
export function activityBlocks(lang: Lang, view: ActivityView): Parts {
  const t = turnWords[lang];
  const { tasks, tool } = view;
  const done = tasks.filter(({ status }) => status === 'done').length;
  const next = tasks.find(({ status }) => status === 'active') ?? tasks.find(({ status }) => status === 'pending');
  const list = tasks.slice(0, SHOWN_TASKS).map(({ status, title }) => `${STEP_MARKS[status]} ${excerpt(title, 80)}`);
  const matched = joined([view.stage, view.count]);
  const doing = tool && ((tool.detail && t.doing[tool.kind ?? '']) || t.tool(tool.name));
  return [
    view.retrying && code(view.retrying),
    view.busy && [text(t.busy), code(view.busy)],
    matched && text(matched),
    tasks.length > 0 && fold(`[${done}/${tasks.length}] ${excerpt(next?.title ?? t.tasks)}`, [text(list.join('\n'))]),
    view.text?.trim() && markdown(tail(view.text)),
    tool && note(`${doing}  ${excerpt(tool.detail, 120)}`),
    errorLines(lang, view.errorLines),
  ];
}

export function progressCard(lang: Lang, view: ProgressView): Card {
  const t = turnWords[lang];
  const busy = view.retrying ? t.retrying : t.working;
  const silent = !view.waiting && view.silentMs >= NOTICEABLE_SILENCE_MS && t.silent(duration(lang, view.silentMs));
  return card(view.waiting || view.retrying ? 'waiting' : 'working', view.waiting ? t.waiting : busy, [
    originNote(lang, view),
    view.recovered && text(t.recovered),
    view.waiting && text(t.waitingHint),
    activityBlocks(lang, view),
    alongNote(lang, view.along),
    note(joined([view.where, view.elapsedMs >= 1000 && t.elapsed(duration(lang, view.elapsedMs)), silent])),
    stopButton(common[lang].stop, view),
  ]);
}

export function silenceCard(lang: Lang, view: ProgressView): Card {
  const t = turnWords[lang];
  return card('waiting', t.silent(duration(lang, view.silentMs)), [
    mention(view.asker ? [view.asker] : [], t.silentHint),
    view.tool && code(excerpt(view.tool.detail, 300)),
    note(view.where),
    shortcut(t.screen, command('/screen')),
    stopButton(common[lang].stop, view),
  ]);
}

export const pastSilenceCard = (lang: Lang, where: string): Card =>
  card('neutral', turnWords[lang].silenceOver, [note(where)]);

export const queueButtons = (lang: Lang, { session, turn }: TurnRef): Button[] => [
  shortcut(turnWords[lang].steer, { action: 'steer-turn', data: { session, turn } }),
  shortcut(turnWords[lang].withdraw, { action: 'withdraw-turn', data: { session, turn } }),
];

interface QueuedView extends TurnRef {
  ahead: number;
  /** The people whose turns are ahead. A card without them is not kept up to date, and says so. */
  askers?: Person[];
  /** A request that only a button answers is open, and this message may have been meant as a yes to it. */
  needsButton: boolean;
}

export function queuedCard(lang: Lang, view: QueuedView): Card {
  const t = turnWords[lang];
  const { ahead, askers } = view;
  const people = [...new Map(askers?.map((person) => [person.id, person])).values()];
  return card('neutral', t.queued, [
    text(askers ? t.ahead(ahead) : t.wereAhead(ahead)),
    people.length > 0 && named(people, t.isAhead),
    view.needsButton && text(t.needsButton),
    queueButtons(lang, view),
  ]);
}
