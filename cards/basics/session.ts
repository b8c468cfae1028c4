import { type Card, card, choice, text } from '../card.ts';
import { screenBlock } from '../common.ts';
import { type Lang, wording } from '../wording.ts';

export const sessionWords = wording({
  zh: {
    help: {
      new: ['开始新的对话'],
      close: ['关闭会话，保留对话'],
      compact: ['压缩对话上下文', '[要保留什么]'],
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
  },
  en: {
    help: {
      new: ['Start a new conversation'],
      close: ['Close the session and keep its conversation'],
      compact: ["Compact the conversation's context", '[what to keep]'],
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
  },
});

/** `unsent` is the message that followed the command. */
export function clearedCard(lang: Lang, unsent?: object): Card {
  const t = sessionWords[lang];
  const send = unsent && choice(t.send, { action: 'say', data: unsent }, 'primary');
  return card('done', t.cleared, [text(t.clearedHint), unsent && text(t.unsent), send]);
}

export const screenCard = (lang: Lang, name: string, screen: string): Card =>
  card('neutral', sessionWords[lang].screen(name), [
    screen.trim() ? screenBlock(screen) : text(sessionWords[lang].blank),
  ]);
