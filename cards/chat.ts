import {
  type Button,
  type Card,
  card,
  code,
  type Intent,
  mapButtons,
  mention,
  note,
  type Person,
  text,
} from './card.ts';
import { confirmation, duration, excerpt } from './common.ts';
import { explain, type Lang, wording } from './wording.ts';

export const chatWords = wording({
  zh: {
    alert: '请留意',
    expired: '这个按钮已过期。',
    decided: (label: string) => `已经处理过了：${label}`,
    needs: {
      anyone: '',
      member: '你还没有使用权限，请让管理员发送 /allow @你。',
      owner: '只有管理员可以这样做，请找管理员操作。',
    },
    noArguments: (name: string, words: string) =>
      `${name} 后面不能带内容，所以没有执行。请单独发送 ${name}；「${words}」如果是给智能体的，请另发一条。`,
    senderOnly: '只有发这条消息的人或管理员可以确认。',
    cutShort:
      'larkmux 在处理这一步时重启了，可能只做了一部分。为免重复执行，没有自动重试；请先检查，需要的话再发一次。',
    tooManyHeld: (limit: number) => `已有 ${limit} 条消息在等待，这一条没有保留。请先处理上面的卡片，再发一次。`,
    oldTitle: '这条消息还要执行吗？',
    old: (age: string) => `这是 ${age}前发的，当时 larkmux 没有收到：`,
    withdrawn: {
      stop: '已被 /stop 取消，不会执行。',
      recall: '消息已撤回，不会执行。',
      'no-access': '发起人或这个聊天已没有使用权限，不会执行。',
    },
    undeliveredTitle: '有一条消息没能发出',
    undelivered: (title: string) => `「${title}」被平台拒绝了。可以用 /history 或 /screen 查看内容。`,
  },
  en: {
    alert: 'Please note',
    expired: 'This button has expired.',
    decided: (label) => `Already decided: ${label}`,
    needs: {
      anyone: '',
      member: 'You are not allowed yet. Ask an owner to send /allow @you.',
      owner: 'Only an owner can do that. Ask one.',
    },
    noArguments: (name, words) =>
      `${name} takes nothing after it, so it did not run. Send ${name} alone. If "${words}" is for the agent, send that separately.`,
    senderOnly: 'Only its sender or an owner can confirm this.',
    cutShort:
      'larkmux restarted during this step, so it may be partly done. It was not repeated: check, then send it again if need be.',
    tooManyHeld: (limit) =>
      `${limit} messages are already waiting, so this one was not kept. Answer the card above, then send it again.`,
    oldTitle: 'Still run this?',
    old: (age) => `This was sent ${age} ago, and larkmux did not receive it then:`,
    withdrawn: {
      stop: 'Cancelled by /stop. It will not run.',
      recall: 'The message was recalled. It will not run.',
      'no-access': 'Its sender or this chat no longer has access. It will not run.',
    },
    undeliveredTitle: 'A message could not be sent',
    undelivered: (title) => `The platform refused "${title}". Use /history or /screen to see it.`,
  },
});

export function oldMessageCard(
  lang: Lang,
  view: { sender: Person; text: string; ageMs: number; intent: Intent },
): Card {
  const t = chatWords[lang];
  return card('waiting', t.oldTitle, [
    mention([view.sender], t.old(duration(lang, view.ageMs))),
    view.text && code(excerpt(view.text, 500)),
    confirmation(lang, view.intent),
  ]);
}

/** A confirmation whose request has been taken back. A recalled message is not quoted any longer. */
export function withdrawnCard(lang: Lang, asking: Card, reason: 'stop' | 'recall' | 'no-access'): Card {
  const content = reason === 'recall' ? [] : mapButtons(asking, (): Button | undefined => undefined).content;
  return card('neutral', asking.title.text, [content, note(chatWords[lang].withdrawn[reason])]);
}

export const undeliveredCard = (lang: Lang, title: string, error: unknown): Card =>
  card('failed', chatWords[lang].undeliveredTitle, [
    text(chatWords[lang].undelivered(title)),
    code(explain(lang, error)),
  ]);
