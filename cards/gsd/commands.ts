import { type Card, card, choice, command, fold, note, shortcut, text } from '../card.ts';
import { excerpt } from '../common.ts';
import { type Lang, wording } from '../wording.ts';

export const gsdWords = wording({
  zh: {
    help: { gsd: ['查看 GSD 项目；运行命令如 /gsd:plan-phase 1；/gsd install 安装', '[命令]'] },
    unknown: (name: string) => `GSD 没有 ${name} 这个命令`,
    didYouMean: '什么都没有发送。你是不是想用下面的命令？',
    notSent: '什么都没有发送。',
    noArguments: (name: string, typed: string) => `/gsd ${name} 不带参数，“${typed}”用不上。请单独发送它。`,
    stray: (line: string) => `一次发多个 GSD 命令时，每行只能是一个命令，而“${line}”不是。什么都没有发送。`,
    tooMany: (limit: number) => `一条消息最多 ${limit} 个 GSD 命令。什么都没有发送，请分开发。`,
    oneOrSeveral: '是一条命令，还是几条？',
    mayQuote: '后面的命令可能只是描述的一部分，所以还什么都没有发送。',
    asOne: '作为描述',
    asSeveral: '依次执行',
    batch: {
      title: (count: number) => `${count} 个 GSD 命令`,
      waits: '等待回复',
      question: 'GSD 在等你回复，内容见上一张卡片。回复之后，余下的命令会接着执行。',
      moveOn: '不回复',
      reply: (text: string) => `回复：${text}`,
      error: 'GSD 报告了错误或缺口，详情见上一张卡片。',
      errorHint: '解决之后点继续，执行余下的命令；或者取消。',
    },
    sent: '来自 larkmux send',
    commands: '全部命令',
    list: (count: number) => `GSD 命令（${count} 个）`,
    spellings:
      '/gsd:plan-phase 1、/gsd-plan-phase 1 和 /gsd plan-phase 1 都可以。一条消息里每行写一个命令，会按顺序执行。',
    groups: {
      phase: '阶段：讨论、规划、执行、验收',
      project: '项目与里程碑',
      quick: '小任务与想法',
      quality: '审查与调试',
      context: '代码库与文档',
      other: '设置及其他',
    },
  },
  en: {
    help: { gsd: ['Show the GSD project; run a command such as /gsd:plan-phase 1; /gsd install', '[command]'] },
    unknown: (name) => `GSD has no command ${name}`,
    didYouMean: 'Nothing was sent. Did you mean one of these?',
    notSent: 'Nothing was sent.',
    noArguments: (name, typed) => `/gsd ${name} takes no argument, so it has no use for "${typed}". Send it by itself.`,
    stray: (line) => `With several GSD commands, every line has to be one, and "${line}" is not. Nothing was sent.`,
    tooMany: (limit) => `At most ${limit} GSD commands in one message. Nothing was sent; split them up.`,
    oneOrSeveral: 'One command, or several?',
    mayQuote: 'The later commands may only be part of the description, so nothing has been sent yet.',
    asOne: 'Only the first',
    asSeveral: 'Run all',
    batch: {
      title: (count) => `${count} GSD commands`,
      waits: 'Wait for a reply',
      question: 'GSD is waiting for a reply to the card above. The remaining commands run after that.',
      moveOn: 'Move on',
      reply: (text) => `Reply: ${text}`,
      error: 'GSD reported an error or a gap. It is on the card above.',
      errorHint: 'Put it right and continue with the remaining commands, or cancel.',
    },
    sent: 'From larkmux send',
    commands: 'Commands',
    list: (count) => `GSD commands (${count})`,
    spellings:
      '/gsd:plan-phase 1, /gsd-plan-phase 1 and /gsd plan-phase 1 all work. Several in one message, one per line, run in order.',
    groups: {
      phase: 'Phases: discuss, plan, execute, verify',
      project: 'Projects and milestones',
      quick: 'Small tasks and ideas',
      quality: 'Review and debugging',
      context: 'Codebase and documents',
      other: 'Settings and the rest',
    },
  },
});

export interface UnknownView {
  name: string;
  /** The commands that may have been meant. `calls` is the whole message with that correction. */
  matches: { name: string; calls: unknown[] }[];
}

export function unknownCard(lang: Lang, project: string, { name, matches }: UnknownView): Card {
  const t = gsdWords[lang];
  return card('waiting', t.unknown(excerpt(name)), [
    text(matches.length > 0 ? t.didYouMean : t.notSent),
    matches.map((match) => choice(match.name, { action: 'gsd-run', data: { project, calls: match.calls } }, 'primary')),
    shortcut(t.commands, command('/gsd', 'commands')),
  ]);
}

export function oneOrSeveralCard(lang: Lang, project: string, calls: unknown[], message: unknown): Card {
  const t = gsdWords[lang];
  return card('waiting', t.oneOrSeveral, [
    text(t.mayQuote),
    choice(t.asOne, { action: 'gsd-describe', data: { project, message } }),
    choice(t.asSeveral, { action: 'gsd-run', data: { project, calls } }),
  ]);
}

type Group = keyof (typeof gsdWords)['zh']['groups'];

/** By pattern, so that the commands of later versions find their place. The first that fits decides. */
const GROUPS: [Group, RegExp][] = [
  ['other', /^ns-/],
  ['project', /project|milestone|onboard|import|ingest|backlog|ship|pr-branch/],
  ['quality', /review|audit|debug|forensics|secure|validate|tests|health/],
  ['phase', /phase|verify|progress|next|autonomous|-work$/],
  ['quick', /quick|fast|capture|explore|sketch|spike|todo|note|seed/],
  ['context', /codebase|graph|docs|learnings|mempalace/],
];

export interface GsdCommandView {
  description?: string;
  argumentHint?: string;
}

export function commandsCard(lang: Lang, commands: [name: string, GsdCommandView][]): Card {
  const t = gsdWords[lang];
  const groupOf = (name: string): Group => GROUPS.find(([, pattern]) => pattern.test(name))?.[0] ?? 'other';
  const entry = ([name, { description = '', argumentHint = '' }]: [string, GsdCommandView]): string =>
    `/gsd:${name} ${excerpt(argumentHint)}\n${excerpt(description, 80)}`.trim();
  const folds = Object.entries(t.groups).map(([group, title]) => {
    const members = commands.filter(([name]) => groupOf(name) === group);
    return members.length > 0 && fold(`${title} (${members.length})`, [text(members.map(entry).join('\n\n'))]);
  });
  return card('neutral', t.list(commands.length), [folds, note(t.spellings)]);
}
