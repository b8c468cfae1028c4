import { type Card, card, choice, markdown, note, text } from './card.ts';
import { plural } from './text.ts';
import { type Lang, wording } from './wording.ts';

export const LINK_MINUTES = 10;

export const terminalWords = wording({
  zh: {
    help: { terminal: ['在浏览器里打开会话的终端', '[会话名]'] },
    title: (session: string) => `终端 · ${session}`,
    open: '打开终端',
    owner: `链接 ${LINK_MINUTES} 分钟内有效。拿到它的人可以接管终端，请不要转发。`,
    member: `链接 ${LINK_MINUTES} 分钟内有效，只能查看。请不要转发。`,
    localOnly: '这个地址只能在运行 larkmux 的机器上打开。要在手机上用，请设置 LARKMUX_PUBLIC_URL。',
    end: '作废链接',
    linksEnded: (count: number) => `已作废 ${count} 个终端链接`,
    sent: '链接已私聊发给你',
    asleep: '这个聊天现在没有运行中的终端。先给智能体发一条消息，再试一次。',
    unknown: (typed: string, names: string[]) => `这个聊天里没有叫 ${typed} 的终端。现在有：${names.join('、')}`,
    notRunning: (session: string) => `会话 ${session} 现在没有终端。先给它发一条消息，再试一次。`,
    noPty: '接管终端需要 node-pty，但它没有装好。发送 /doctor 查看安装方法；只看不需要它。',
  },
  en: {
    help: { terminal: ["Open a session's terminal in the browser", '[session]'] },
    title: (session) => `Terminal · ${session}`,
    open: 'Open the terminal',
    owner: `The link works for ${LINK_MINUTES} minutes. Whoever has it can take control, so do not pass it on.`,
    member: `The link works for ${LINK_MINUTES} minutes and is read-only. Do not pass it on.`,
    localOnly: 'This address opens only on the machine that runs larkmux. For a phone, set LARKMUX_PUBLIC_URL.',
    end: 'End this link',
    linksEnded: (count) => `Ended ${plural(count, 'terminal link')}`,
    sent: 'The link is in your direct chat',
    asleep: 'This chat has no running terminal. Send the agent a message, then try again.',
    unknown: (typed, names) => `This chat has no terminal called ${typed}. It has: ${names.join(', ')}`,
    notRunning: (session) => `${session} has no terminal at the moment. Send it a message, then try again.`,
    noPty: 'Taking control needs node-pty, which is not built. /doctor says how to get it; watching works without.',
  },
});

export interface TerminalLinkView {
  session: string;
  link: string;
  /** Names the link for the button that ends it. */
  request: string;
  isOwner: boolean;
  /** The reader may be on another device, and the link will not open there. */
  localOnly: boolean;
}

export function terminalCard(lang: Lang, { session, link, request, isOwner, localOnly }: TerminalLinkView): Card {
  const t = terminalWords[lang];
  return card('neutral', t.title(session), [
    markdown(`[${t.open}](${link})`),
    localOnly && text(t.localOnly),
    note(isOwner ? t.owner : t.member),
    choice(t.end, { action: 'end-terminal-link', data: request }, 'danger'),
  ]);
}
