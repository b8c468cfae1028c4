import { type Card, card, choice, row, text } from '../card.ts';
import { ago, common, excerpt, screenBlock } from '../common.ts';
import { type Lang, wording } from '../wording.ts';

export const sessionWords = wording({
  zh: {
    help: {
      new: ['开始新的对话'],
      close: ['关闭会话，保留对话'],
      compact: ['压缩对话上下文', '[要保留什么]'],
      resume: ['继续以前的对话'],
      screen: ['查看终端屏幕'],
      key: ['向终端发送按键', '<按键>'],
    },
    cleared: '已开始新的对话',
    clearedHint: '之前的对话可以用 /resume 找回。',
    unsent: '命令后面的文字还没有发给智能体。',
    send: '发送',
    closed: '会话已关闭',
    closedHint: '下一条消息会接着原来的对话继续；想从头开始请发送 /new。',
    asleep: '会话没有在运行。发一条消息就会启动。',
    noTerminal: '这个智能体没有终端界面。',
    screen: (name: string) => `${name} 的屏幕`,
    blank: '（屏幕是空的）',
    unknownKey: (word: string) =>
      `不认识按键 ${word}。可用：up down left right enter esc space tab、单个字母或数字、ctrl+字母。`,
    whichKeys: (limit: number) => `请写上 1 到 ${limit} 个按键，例如：/key down enter`,
    navigationOnly: '成员只能在对话框卡片出现时使用方向键、space，以及最后一个 enter 或 esc。其他按键请找管理员。',
    pick: '继续哪个对话？',
    noneYet: '这个项目还没有以前的对话。',
    current: '当前',
    resumed: '已切换对话',
    carryOn: '直接发消息就能接着聊。',
    otherProject: '这张卡片属于另一个项目。请重新发送 /resume。',
    inUse: '这个对话正被另一个会话使用，不能共用。',
  },
  en: {
    help: {
      new: ['Start a new conversation'],
      close: ['Close the session and keep its conversation'],
      compact: ["Compact the conversation's context", '[what to keep]'],
      resume: ['Continue an earlier conversation'],
      screen: ["Show the terminal's screen"],
      key: ['Press keys in the terminal', '<keys>'],
    },
    cleared: 'New conversation',
    clearedHint: '/resume brings back the last one.',
    unsent: 'The words after the command have not been sent to the agent.',
    send: 'Send them',
    closed: 'Session closed',
    closedHint: 'Your next message continues the same conversation. To start afresh, send /new.',
    asleep: 'The session is not running. A message starts it.',
    noTerminal: 'This agent has no terminal.',
    screen: (name) => `Screen of ${name}`,
    blank: '(the screen is blank)',
    unknownKey: (word) =>
      `${word} is not a key. Use up down left right enter esc space tab, one letter or digit, or ctrl+letter.`,
    whichKeys: (limit) => `Name 1 to ${limit} keys, such as: /key down enter`,
    navigationOnly:
      'Members may press arrows, space, and one final enter or esc, and only while a dialog card is open. Ask an owner for more.',
    pick: 'Continue which conversation?',
    noneYet: 'This project has no earlier conversations.',
    current: 'current',
    resumed: 'Conversation resumed',
    carryOn: 'Send a message to carry on.',
    otherProject: 'That card is for another project. Send /resume again.',
    inUse: 'Another session holds that conversation, and it cannot be shared.',
  },
});

export function clearedCard(lang: Lang, unsent: string): Card {
  const t = sessionWords[lang];
  const send = unsent && choice(t.send, { action: 'say', data: unsent }, 'primary');
  return card('done', t.cleared, [text(t.clearedHint), unsent && text(t.unsent)], [send]);
}

export const screenCard = (lang: Lang, name: string, screen: string): Card =>
  card('neutral', sessionWords[lang].screen(name), [
    screen.trim() ? screenBlock(screen) : text(sessionWords[lang].blank),
  ]);

export interface ResumeView {
  project: string;
  current?: string;
  now: number;
  conversations: { id: string; title: string; updatedAt: number; agent: string; agentTitle: string }[];
}

export function resumeCard(lang: Lang, { project, current, now, conversations }: ResumeView): Card {
  const t = sessionWords[lang];
  const rows = conversations.map(({ id, title, updatedAt, agent, agentTitle }) => {
    const about = `${excerpt(title)}\n${agentTitle} · ${id === current ? t.current : ago(lang, now - updatedAt)}`;
    return id === current
      ? row(about)
      : row(about, choice(common[lang].proceed, { action: 'resume', data: { project, agent, id } }));
  });
  return card('neutral', t.pick, rows.length > 0 ? rows : [text(t.noneYet)]);
}
