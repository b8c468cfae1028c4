import { type Card, card, choice, command, note, text } from '../card.ts';
import { type Lang, wording } from '../wording.ts';

export const listenWords = wording({
  zh: {
    help: { listen: ['是否把成员的讨论随消息带给智能体', '[on | off]'] },
    on: '讨论会随消息带上',
    off: '讨论不会随消息带上',
    onHint: '成员之间说的话，会作为背景随下一条发给机器人的消息交给智能体。其他人的话只有被引用时才会带上。',
    offHint: '智能体只会看到发给机器人的消息，以及其中引用的内容。',
    kept: (count: number) => `目前有 ${count} 条讨论等待带上。`,
    turnOn: '带上讨论',
    turnOff: '不再带上',
    direct: '这里的每条消息本来就会交给智能体。/listen 用于群聊。',
    onOrOff: '请发送 /listen on 或 /listen off。',
  },
  en: {
    help: { listen: ["Whether members' discussion goes along with a message", '[on | off]'] },
    on: 'Discussion goes along',
    off: 'Discussion does not go along',
    onHint:
      "What members say to each other goes to the agent as background, with the next message to the bot. Anyone else's words go only when quoted.",
    offHint: 'The agent sees only messages to the bot, and what they quote.',
    kept: (count) => `${count} ${count === 1 ? 'message is' : 'messages are'} waiting to go along.`,
    turnOn: 'Turn on',
    turnOff: 'Turn off',
    direct: 'Every message here goes to the agent already. /listen is for groups.',
    onOrOff: 'Send /listen on or /listen off.',
  },
});

export function listenCard(lang: Lang, { on, kept }: { on: boolean; kept: number }): Card {
  const t = listenWords[lang];
  const toggle = choice(on ? t.turnOff : t.turnOn, command('/listen', on ? 'off' : 'on'));
  return card('neutral', on ? t.on : t.off, [text(on ? t.onHint : t.offHint), kept > 0 && note(t.kept(kept)), toggle]);
}
