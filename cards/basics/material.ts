import { type Card, type Content, card, divider, note, text } from '../card.ts';
import { excerpt } from '../common.ts';
import { plural } from '../text.ts';
import { type Lang, wording } from '../wording.ts';

export const materialWords = wording({
  zh: {
    kinds: { image: '图片', file: '文件', document: '文档', forward: '转发的聊天记录', voice: '语音' },
    quote: '引用的消息',
    discussion: '之前的讨论',
    along: (items: string[]) => `已带上：${items.join('；')}`,
    document: (title: string) => `文档《${excerpt(title)}》`,
    forward: '转发的聊天记录',
    voice: (words: string) => `语音“${excerpt(words, 500)}”`,
    discussed: (count: number) => `${count} 条讨论`,
    fetching: '正在读取你发来的内容',
    fetchingHint: '读完就交给智能体。发送 /stop 可以取消。',
    complete: '内容已读取',
    incomplete: '有内容没能带给智能体',
    goesOn: '消息的其余部分照常处理。',
    notSent: '这条消息没有交给智能体',
    unused: { quote: '这个命令没有用到你引用的消息。', documents: '这个命令不会读取链接里的文档。' },
    unusedHint: '想让智能体看到，请用一条普通消息发给它。',
    heard: '语音识别结果',
    heardHint: '已当作普通消息处理，不会当作命令。听错了可以发送 /stop。',
    notHeard: (reason: string) => `没能把语音转成文字，所以没有执行。${reason}`,
    quoteUnreadable: '它已被撤回，或者是机器人读不了的类型（如表情包）。',
    tooManyDocuments: (limit: number) => `一条消息最多读取 ${limit} 篇文档。请另发一条消息。`,
    tooManyParts: (limit: number) => `只带上了前 ${limit} 个图片和文件。`,
    partsMissing: (count: number, reason: string) => `有 ${count} 个图片或文件没能下载。${reason}`,
    discussionCut: (limit: number, dropped: number) => `只带上了最近 ${limit} 条，更早的 ${dropped} 条没有带上。`,
    filesCut: (limit: number) => `只带上了最近 ${limit} 个附件。`,
  },
  en: {
    kinds: {
      image: 'a picture',
      file: 'a file',
      document: 'a document',
      forward: 'the forward',
      voice: 'a voice message',
    },
    quote: 'The quoted message',
    discussion: 'The discussion',
    along: (items) => `Sent along: ${items.join('; ')}`,
    document: (title) => `the document “${excerpt(title)}”`,
    forward: 'forwarded messages',
    voice: (words) => `a voice message, “${excerpt(words, 500)}”`,
    discussed: (count) => `${plural(count, 'message')} of discussion`,
    fetching: 'Reading what you sent',
    fetchingHint: 'It goes to the agent once it is read. /stop cancels it.',
    complete: 'Read for the agent',
    incomplete: 'Not all of it reaches the agent',
    goesOn: 'The rest of your message goes ahead.',
    notSent: 'This message did not go to the agent',
    unused: {
      quote: 'This command made no use of the message that you quoted.',
      documents: 'This command does not read linked documents.',
    },
    unusedHint: 'For the agent to see it, send it with an ordinary message.',
    heard: 'Heard',
    heardHint: 'Taken as a message, never as a command. If it is wrong, send /stop.',
    notHeard: (reason) => `The voice message could not be turned into text, so nothing ran. ${reason}`,
    quoteUnreadable: 'It has been recalled, or is of a kind that the bot cannot read, such as a sticker.',
    tooManyDocuments: (limit) => `At most ${limit} documents are read for one message. Send it in another.`,
    tooManyParts: (limit) => `Only its first ${limit} pictures and files go along.`,
    partsMissing: (count, reason) => `${count} of its pictures or files could not be downloaded. ${reason}`,
    discussionCut: (limit, dropped) =>
      `Only the latest ${limit} messages go along, without the ${dropped} before them.`,
    filesCut: (limit) => `Only its latest ${limit} attachments go along.`,
  },
});

/** Something that does not reach the agent, or not whole. */
export interface Problem {
  what: string;
  why: string;
}

/** What went to the agent besides a person's words. */
export const alongNote = (lang: Lang, along: string[] = []): Content | undefined =>
  along.length > 0 ? note(materialWords[lang].along(along)) : undefined;

/** Things that are missing for the same reason are listed together. */
export function materialCard(lang: Lang, { along, problems }: { along: string[]; problems: Problem[] }): Card {
  const t = materialWords[lang];
  if (problems.length === 0) return card('neutral', t.complete, [alongNote(lang, along)]);
  const reasons = [...new Set(problems.map(({ why }) => why))].flatMap((reason) => {
    const names = problems.flatMap(({ what, why }) => (why === reason ? excerpt(what, 100) : []));
    return [note([...new Set(names)].join('\n')), text(reason), divider];
  });
  return card('waiting', t.incomplete, [reasons, note(t.goesOn), alongNote(lang, along)]);
}

export const fetchingCard = (lang: Lang): Card =>
  card('working', materialWords[lang].fetching, [text(materialWords[lang].fetchingHint)]);

export const notSentCard = (lang: Lang): Card => card('neutral', materialWords[lang].notSent, []);

export function unusedCard(lang: Lang, { quote, documents }: { quote: boolean; documents: boolean }): Card {
  const t = materialWords[lang];
  return card('neutral', t.incomplete, [
    quote && text(t.unused.quote),
    documents && text(t.unused.documents),
    note(t.unusedHint),
  ]);
}

export const heardCard = (lang: Lang, words: string): Card =>
  card('neutral', materialWords[lang].heard, [text(words), note(materialWords[lang].heardHint)]);
