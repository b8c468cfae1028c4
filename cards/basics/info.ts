import type { Content } from '../card.ts';
import {
  type Block,
  type Card,
  card,
  command,
  facts,
  fold,
  type Intent,
  named,
  note,
  type Person,
  row,
  shortcut,
  text,
} from '../card.ts';
import { ago, common, duration, excerpt, helpButton, statusButton } from '../common.ts';
import { dateAndTime } from '../limits.ts';
import { joined } from '../text.ts';
import { type Lang, wording } from '../wording.ts';
import { projectWords } from './project.ts';

export const infoWords = wording({
  zh: {
    help: {
      help: ['查看所有命令'],
      status: ['查看项目、会话和任务的状态'],
      history: ['搜索这个聊天的指令和回答', '[关键词]'],
    },
    helpTitle: 'larkmux 使用帮助',
    intro: '在群里 @我 或回复我，私聊里直接说，就能把任务交给智能体。命令不需要 @。',
    groups: {
      basics: '基本',
      files: '文件、分支和合并请求',
      sessions: '对话和终端',
      agents: '智能体和账号',
      gsd: 'GSD',
      clawspec: 'ClawSpec',
      runs: '长任务',
      access: '权限',
    },
    ownerOnly: '（管理员）',
    ownCommands: '项目里安装的其他命令和技能，@我 后发送 /名称 即可。',
    project: '项目',
    agent: '智能体',
    profile: '账号',
    fallback: (name: string, chosen: string) => `${name}（${chosen} 的额度用完了，暂时代替）`,
    model: '模型',
    mode: '模式',
    session: '会话',
    states: {
      asleep: '休眠中',
      starting: '启动中',
      idle: '空闲',
      working: '执行中',
      waiting: '等待回应',
      limited: '等待额度恢复',
      background: '后台运行中',
    },
    queued: (count: number) => `${count} 条排队`,
    awaited: '还没有回应请求。',
    historyTitle: '历史记录',
    nothingFound: (query: string) => (query ? `没有找到包含「${query}」的记录。` : '还没有记录。'),
    again: '再来一次',
    older: '更早的',
    otherProject: (name: string) => `这条指令属于项目 ${name}。请先发送 /project ${name}。`,
    otherAgent: (name: string) => `这是 ${name} 的命令。请先发送 /agent ${name}。`,
  },
  en: {
    help: {
      help: ['List the commands'],
      status: ['Show the project, sessions and work'],
      history: ["Search this chat's requests and answers", '[words]'],
    },
    helpTitle: 'larkmux help',
    intro:
      'To give the agent work, mention me or reply to me in a group, or just write in a direct chat. Commands need no @.',
    groups: {
      basics: 'Basics',
      files: 'Files, branches and pull requests',
      sessions: 'Conversations and the terminal',
      agents: 'Agents and accounts',
      gsd: 'GSD',
      clawspec: 'ClawSpec',
      runs: 'Runs',
      access: 'Access',
    },
    ownerOnly: ' (owners)',
    ownCommands: 'For any other command or skill installed in the project, mention me and send /its-name.',
    project: 'Project',
    agent: 'Agent',
    profile: 'Profile',
    fallback: (name, chosen) => `${name} (standing in for ${chosen}, which met its limit)`,
    model: 'Model',
    mode: 'Mode',
    session: 'Session',
    states: {
      asleep: 'asleep',
      starting: 'starting',
      idle: 'idle',
      working: 'working',
      waiting: 'waiting for an answer',
      limited: 'waiting for a usage limit',
      background: 'running jobs',
    },
    queued: (count) => `${count} queued`,
    awaited: 'has a request to answer.',
    historyTitle: 'History',
    nothingFound: (query) => (query ? `Nothing contains "${query}".` : 'Nothing has run here yet.'),
    again: 'Run again',
    older: 'Older',
    otherProject: (name) => `That ran in ${name}. Send /project ${name} first.`,
    otherAgent: (name) => `That is a command of ${name}. Send /agent ${name} first.`,
  },
});

type Words = (typeof infoWords)['zh'];

export interface HelpEntryView {
  name: string;
  group: keyof Words['groups'];
  ownerOnly: boolean;
  summary: string;
  usage?: string;
}

const commandTable = (t: Words, commands: HelpEntryView[]): Content =>
  facts(
    commands.map(({ name, usage, summary, ownerOnly }) => [
      joined([name, usage], ' '),
      summary + (ownerOnly ? t.ownerOnly : ''),
    ]),
  );

/** The answer to `/help <word>`. */
export function someHelpCard(lang: Lang, commands: HelpEntryView[]): Card {
  const t = infoWords[lang];
  return card('neutral', t.helpTitle, [commandTable(t, commands), helpButton(lang)]);
}

export function helpCard(lang: Lang, commands: HelpEntryView[]): Card {
  const t = infoWords[lang];
  const groups = Object.entries(t.groups).map(([group, title]) => {
    const members = commands.filter((other) => other.group === group);
    const table = commandTable(t, members);
    return members.length > 0 && (group === 'basics' ? table : fold(title, [table]));
  });
  return card('neutral', t.helpTitle, [
    text(t.intro),
    groups,
    note(t.ownCommands),
    statusButton(lang),
    shortcut(projectWords[lang].choose, command('/project')),
  ]);
}

export interface StatusView {
  project?: string;
  /** Where the chat works: the project's own folder, or a branch's. */
  folder?: string;
  agent: string;
  profile: string;
  /** The profile that is in use while the chosen one is at its limit. */
  fallback?: string;
  model?: string;
  /** The model that really answers. */
  answering?: string;
  mode: string;
  sessions: {
    name?: string;
    state: keyof Words['states'];
    turn?: { title: string; elapsedMs: number };
    resumesAt?: number;
    queued: number;
    waitingFor: Person[];
  }[];
  /** The lines that other workflows add. */
  more: Block[];
}

export function statusCard(lang: Lang, view: StatusView): Card {
  const t = infoWords[lang];
  const sessions = view.sessions.map(({ name, state, turn, resumesAt, queued }): [string, string] => [
    name ?? t.session,
    joined([
      t.states[state],
      resumesAt && dateAndTime(lang, resumesAt),
      turn && excerpt(turn.title, 40),
      turn && duration(lang, turn.elapsedMs),
      queued && t.queued(queued),
    ]),
  ]);
  const awaited = view.sessions.flatMap(({ waitingFor }) => waitingFor);
  const busy = view.sessions.some(({ turn }) => turn);
  const settings: [string, string][] = [
    [t.project, view.project ?? common[lang].none],
    [t.agent, view.agent],
    [t.profile, view.fallback ? t.fallback(view.fallback, view.profile) : view.profile],
    [t.model, joined([...new Set([view.model ?? 'default', view.answering])], ' → ')],
    [t.mode, view.mode],
  ];
  return card('neutral', common[lang].status, [
    facts([...settings, ...sessions]),
    awaited.length > 0 && named(awaited, t.awaited),
    view.more,
    view.folder && note(view.folder),
    busy && shortcut(common[lang].stop, command('/stop'), 'danger'),
    shortcut(projectWords[lang].choose, command('/project')),
  ]);
}

export interface HistoryView {
  query: string;
  now: number;
  turns: { id: string; at: number; title: string; ending: string; said: string; repeatable: boolean }[];
  /** Shows the next page, if there is one. */
  older?: Intent;
}

const MARKS: Record<string, string> = { answered: '✓', failed: '✗', stopped: '■' };

export function historyCard(lang: Lang, { query, now, turns, older }: HistoryView): Card {
  const t = infoWords[lang];
  const rows = turns.map(({ id, at, title, ending, said, repeatable }) => {
    const lines = joined([`${MARKS[ending]} ${excerpt(title)} · ${ago(lang, now - at)}`, excerpt(said, 100)], '\n');
    return repeatable ? row(lines, shortcut(t.again, { action: 'run-again', data: id })) : row(lines);
  });
  return card('neutral', t.historyTitle, [
    rows.length > 0 ? rows : text(t.nothingFound(excerpt(query))),
    older && shortcut(t.older, older),
  ]);
}
