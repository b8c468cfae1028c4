import type { Parts } from '../card.ts';
import { type Card, card, command, divider, named, note, type Person, row, shortcut, text } from '../card.ts';
import { ago, common } from '../common.ts';
import { joined } from '../text.ts';
import { type Lang, type Phrase, wording } from '../wording.ts';

export const machineWords = wording({
  zh: {
    help: { machine: ['查看机器，或把这个聊天换到另一台', '[名称]'] },
    title: '机器',
    single: '现在只有这一台机器。要再加一台，请在这台机器上运行 larkmux machine add <名称>。',
    joined: (name: string) => `这台机器是 ${name}。请在飞书里发送 /machine 查看或切换机器。`,
    localStays: '本地聊天只在这台机器上工作。请在飞书里发送 /machine，或打开那台机器自己的本地聊天。',
    hub: '主机',
    current: '当前',
    online: '在线',
    offline: (since: string) => `离线，最后在线：${since}`,
    notJoined: '还没有加入',
    load: (turns: number, percent: number) => `${turns} 个任务在运行 · 负载 ${percent}%`,
    projects: (names: string, more: number) => `项目：${names}${more > 0 ? ` 等，另有 ${more} 个` : ''}`,
    mayUse: '可以使用',
    noOwner: '还没有管理员。切换过去后发送 /pair <配对码>，配对码在那台机器的启动信息里。',
    move: '切换',
    unknown: (typed: string, names: string) => `没有叫 ${typed} 的机器。现有的机器：${names}`,
    hasNotJoined: (name: string) => `${name} 还没有加入。请在那台机器上运行 larkmux machine add 给出的命令。`,
    notAllowedTitle: (name: string) => `你还不能使用 ${name}`,
    askOwner: (name: string) => `是 ${name} 的管理员。请让对方在使用 ${name} 的聊天里发送 /allow @你。`,
    notYourChat: (name: string) => `这个聊天由 ${name} 负责，能使用它的人才可以切换。你可以在私聊里发送 /machine。`,
    moved: (name: string) => `这个聊天现在由 ${name} 负责`,
    ownState: '每台机器有各自的项目、会话和设置。',
    leftBehind: (name: string) => `${name} 上还在进行的工作会继续汇报到这里。`,
    pair: '它还没有管理员。请发送 /pair <配对码>，配对码在那台机器的启动信息里。',
    waitsOffline: '它现在离线，消息会保留到它上线。',
    offlineTitle: (name: string) => `${name} 现在离线`,
    kept: '消息已保留，它上线后就会收到；超过 15 分钟的消息会先请你确认。也可以换一台机器再发一次，并撤回这一条。',
    vanished: '它离线时，这个聊天还有工作在进行。等它重新上线，进度和结果会继续发到这里。',
    list: '查看机器',
    sendList: '发送 /machine 查看机器。',
    removedTitle: (name: string) => `${name} 已被移除`,
    removed: '这条消息没有执行。请先换到别的机器，再作为新消息发送。',
    tooLarge: (name: string) => `这条消息太大，无法转给 ${name}。请改用文件发送。`,
    clickOffline: (name: string) => `${name} 现在离线，这次点击没有生效。请等它上线后再点。`,
    clickUnanswered: (name: string) => `${name} 没有及时回应。如果卡片没有变化，请再点一次。`,
  },
  en: {
    help: { machine: ['List the machines, or move this chat to one', '[name]'] },
    title: 'Machines',
    single: 'There is only this machine. To add another, run `larkmux machine add <name>` on this one.',
    joined: (name) => `This machine is ${name}. Send /machine in Feishu to list or change machines.`,
    localStays:
      "The local chat works only on this machine. Send /machine in Feishu, or open that machine's own local chat.",
    hub: 'hub',
    current: 'serves this chat',
    online: 'online',
    offline: (since) => `offline, last seen ${since}`,
    notJoined: 'has not joined yet',
    load: (turns, percent) => `${turns} running · load ${percent}%`,
    projects: (names, more) => `Projects: ${names}${more > 0 ? ` and ${more} more` : ''}`,
    mayUse: 'may use it',
    noOwner: 'It has no owner yet. Move to it, then send /pair with the code that it showed at start-up.',
    move: 'Move here',
    unknown: (typed, names) => `There is no machine called ${typed}. The machines are: ${names}`,
    hasNotJoined: (name) =>
      `${name} has not joined yet. Run the command that \`larkmux machine add\` printed, on that machine.`,
    notAllowedTitle: (name) => `You may not use ${name} yet`,
    askOwner: (name) => `can let you in, with /allow @you in a chat that ${name} serves.`,
    notYourChat: (name) =>
      `${name} serves this chat, and only those who may use it can move the chat. You can send /machine in your direct chat.`,
    moved: (name) => `${name} now serves this chat`,
    ownState: 'Each machine has its own projects, sessions and settings.',
    leftBehind: (name) => `Work that is still running on ${name} goes on reporting here.`,
    pair: 'It has no owner yet. Send /pair with the code that it showed at start-up.',
    waitsOffline: 'It is offline, so messages are kept until it returns.',
    offlineTitle: (name) => `${name} is offline`,
    kept: 'Your message is kept until it returns, and if that takes over 15 minutes you are asked first. To use another machine, recall the message and send it again there.',
    vanished: 'It had work in progress in this chat. Progress and results will come here once it is back.',
    list: 'Machines',
    sendList: 'Send /machine to see the machines.',
    removedTitle: (name) => `${name} has been removed`,
    removed: 'This message was not run. Once this chat is on another machine, send it as a new message.',
    tooLarge: (name) => `This message is too large to pass on to ${name}. Send it as a file.`,
    clickOffline: (name) => `${name} is offline, so this click did nothing. Click again when it is back.`,
    clickUnanswered: (name) => `${name} did not answer in time. If the card does not change, click again.`,
  },
});

export interface MachineView {
  name: string;
  isHub: boolean;
  online: boolean;
  /** How long ago it was last heard from. */
  silentMs: number;
  /** Absent until it has joined. */
  facts?: { owners: Person[]; members: Person[]; projects: string[]; turns: number; load: number };
  problem?: Phrase;
}

const PROJECTS_SHOWN = 8;

export function machineState(lang: Lang, { online, silentMs, facts }: MachineView): string {
  const t = machineWords[lang];
  if (!facts) return t.notJoined;
  return online ? `${t.online} · ${t.load(facts.turns, Math.round(facts.load * 100))}` : t.offline(ago(lang, silentMs));
}

function machineBlocks(lang: Lang, view: MachineView, isCurrent: boolean, canMove: boolean): Parts {
  const t = machineWords[lang];
  const { name, isHub, online, facts, problem } = view;
  const heading = joined([`${online ? '🟢' : '⚪'} ${name}`, isHub && t.hub, isCurrent && t.current]);
  const offersMove = canMove && !isCurrent && facts !== undefined;
  const blocks = [
    offersMove ? row(heading, shortcut(t.move, command('/machine', name))) : text(heading),
    note(machineState(lang, view)),
    problem && note(problem(lang)),
  ];
  if (!facts) return blocks;
  const { owners, members, projects } = facts;
  const shown = projects.slice(0, PROJECTS_SHOWN).join(', ') || common[lang].none;
  return [
    ...blocks,
    note(t.projects(shown, projects.length - PROJECTS_SHOWN)),
    owners.length > 0 ? named([...owners, ...members], t.mayUse) : note(t.noOwner),
  ];
}

export function machinesCard(lang: Lang, view: { machines: MachineView[]; current: string; canMove: boolean }): Card {
  const sections = view.machines.map((one) => machineBlocks(lang, one, one.name === view.current, view.canMove));
  return card('neutral', machineWords[lang].title, sections.flatMap((blocks) => [divider, ...blocks]).slice(1));
}

export function movedCard(lang: Lang, { name, online, facts, problem }: MachineView, left?: string): Card {
  const t = machineWords[lang];
  return card('done', t.moved(name), [
    facts?.owners.length === 0 && text(t.pair),
    !online && text(problem?.(lang) ?? t.waitsOffline),
    note(joined([t.ownState, left && t.leftBehind(left)], '\n')),
  ]);
}

export const notAllowedCard = (lang: Lang, name: string, owners: Person[]): Card =>
  card('waiting', machineWords[lang].notAllowedTitle(name), [named(owners, machineWords[lang].askOwner(name))]);

/** The hub takes clicks on its own cards only from its members, so anyone else is told what to type. */
function wayToList(lang: Lang, canClick: boolean): Parts {
  const t = machineWords[lang];
  return [canClick ? shortcut(t.list, command('/machine')) : note(t.sendList)];
}

export function offlineCard(lang: Lang, name: string, canClick: boolean, problem?: Phrase): Card {
  const t = machineWords[lang];
  return card('waiting', t.offlineTitle(name), [
    problem && text(problem(lang)),
    text(t.kept),
    wayToList(lang, canClick),
  ]);
}

export function vanishedCard(lang: Lang, name: string): Card {
  const t = machineWords[lang];
  return card('waiting', t.offlineTitle(name), [text(t.vanished), note(t.sendList)]);
}

export function removedCard(lang: Lang, name: string, canClick: boolean): Card {
  const t = machineWords[lang];
  return card('waiting', t.removedTitle(name), [text(t.removed), wayToList(lang, canClick)]);
}

/** Names the machine that made a card. */
export const fromMachine = <B>(source: Card<B>, name: string): Card<B> => ({
  ...source,
  title: { ...source.title, text: `${source.title.text} · ${name}` },
});
