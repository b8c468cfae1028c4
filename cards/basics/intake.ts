import { type Card, card, choice, command, text } from '../card.ts';
import { helpButton } from '../common.ts';
import { plural } from '../text.ts';
import { type Lang, wording } from '../wording.ts';

export const intakeWords = wording({
  zh: {
    unsupported: (kind: string) => `还不能处理这种消息（${kind}）。请发文字、语音、图片、文件或文档链接。`,
    kinds: {
      sticker: '表情包',
      interactive: '卡片',
      location: '位置',
      share_chat: '群名片',
      share_user: '个人名片',
      todo: '任务',
      vote: '投票',
      share_calendar_event: '日程',
    } as Record<string, string>,
    folder: '机器人下载不了文件夹，所以这条消息没有执行。请把它压缩成 zip 再发。',
    untitled: '查看发来的内容',
    sent: '附件已随消息发出',
    received: (count: number) => `已收到 ${count} 个附件`,
    sayWhat: '告诉我要怎么处理（在群里要 @ 我），附件会随那条消息一起交给智能体。',
    recalled: '附件已撤回',
    othersWait: '它不会交给智能体。如果你还发了别的附件，它们仍会随你的下一条消息发出。',
    send: '直接发送',
    drop: '丢弃',
    noneWaiting: '你没有待发送的附件，它们可能已经随消息发出了。',
    tooMany: (limit: number) => `一次最多 ${limit} 个附件，这一个没有收下。请先发一条消息说明怎么处理。`,
    notFetched: (name: string, reason: string) => `没能下载 ${name}，所以这条消息没有执行：${reason}`,
    sendAgain: (kept: boolean): string => (kept ? '其他附件仍然保留，请重新发送。' : '请重新发送。'),
    otherProject: (name: string) => `你回复的卡片属于项目 ${name}，而现在选的是另一个项目。请切换回去，再发一次。`,
    switchBack: '切换回去',
    unknown: (word: string) => `没有 ${word} 这个命令`,
    didYouMean: '你是不是想用下面的命令？',
    seeHelp: '发送 /help 查看所有命令。',
    asText: '当作文字',
  },
  en: {
    unsupported: (kind) =>
      `I cannot use this kind of message (${kind}). Send text, voice, a picture, a file or a link to a document.`,
    kinds: {
      sticker: 'a sticker',
      interactive: 'a card',
      location: 'a location',
      share_chat: 'a group card',
      share_user: 'a contact card',
      todo: 'a task',
      vote: 'a poll',
      share_calendar_event: 'an event',
    },
    folder: 'A bot cannot download a folder, so this message did not run. Send it as a zip file.',
    untitled: 'Look at what was sent',
    sent: 'The attachments went with your message',
    received: (count) => `${plural(count, 'attachment')} received`,
    sayWhat: 'Say what to do, and in a group mention me. They go to the agent with that message.',
    recalled: 'The attachment was recalled',
    othersWait: 'It will not go to the agent. Any others that you sent still go with your next message.',
    send: 'Send now',
    drop: 'Discard',
    noneWaiting: 'You have no attachments waiting. They may have gone with a message already.',
    tooMany: (limit) =>
      `At most ${limit} attachments at a time, so this one was not kept. Say what to do with the others first.`,
    notFetched: (name, reason) => `Could not download ${name}, so this message did not run: ${reason}`,
    sendAgain: (kept) => (kept ? 'Other attachments are kept. Send it again.' : 'Send it again.'),
    otherProject: (name) =>
      `You replied to a card from ${name}, but this chat is in another project now. Switch back, then send it again.`,
    switchBack: 'Switch back',
    unknown: (word) => `There is no command ${word}`,
    didYouMean: 'Did you mean one of these?',
    seeHelp: 'Send /help to see them all.',
    asText: 'Send as text',
  },
});

export function attachmentsCard(lang: Lang, count: number): Card {
  const t = intakeWords[lang];
  return card('neutral', t.received(count), [
    text(t.sayWhat),
    choice(t.send, { action: 'attachments', data: 'send' }),
    choice(t.drop, { action: 'attachments', data: 'drop' }),
  ]);
}

export const attachmentsGoneCard = (lang: Lang): Card => card('neutral', intakeWords[lang].sent, []);

export const attachmentRecalledCard = (lang: Lang): Card =>
  card('neutral', intakeWords[lang].recalled, [text(intakeWords[lang].othersWait)]);

export interface UnknownCommandView {
  word: string;
  /** The whole message, for a button to send. */
  words: object;
  /** `ours` tells larkmux's commands from the agent's. */
  matches: { name: string; args: string; ours: boolean }[];
}

export function unknownCommandCard(lang: Lang, { word, words, matches }: UnknownCommandView): Card {
  const t = intakeWords[lang];
  const offers = matches.map(({ name, args, ours }) =>
    choice(
      name,
      ours ? command(name, args) : { action: 'agent-command', data: { ...words, text: `${name} ${args}`.trim() } },
      'primary',
    ),
  );
  return card('waiting', t.unknown(word), [
    text(matches.length > 0 ? t.didYouMean : t.seeHelp),
    offers,
    choice(t.asText, { action: 'say', data: words }),
    helpButton(lang),
  ]);
}
