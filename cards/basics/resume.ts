import { type Card, card, choice, command, note, row, shortcut, text } from '../card.ts';
import { ago, common, excerpt } from '../common.ts';
import { joined } from '../text.ts';
import { type Lang, wording } from '../wording.ts';

export const resumeWords = wording({
  zh: {
    help: { resume: ['继续以前的对话', '[all]'] },
    pick: '继续哪个对话？',
    noneYet: '这个聊天在这个项目里还没有以前的对话。',
    current: '当前',
    desk: '在电脑上开始',
    showDesk: '把电脑上的对话也列在这里',
    unlisted: (agent: string, error: string) => `没能列出 ${agent} 的对话：${error}。可以发送 /doctor 检查。`,
    badArgument: '发送 /resume 列出这个聊天的对话；管理员发送 /resume all，还会列出在电脑上开始的对话。',
    ownersOnly: '只有管理员可以列出在电脑上开始的对话。发送 /resume 可以看到这个聊天自己的对话。',
    resumed: '已切换对话',
    carryOn: '直接发消息就能接着聊。',
    notOurs: '这个对话不属于这个聊天，不能在这里继续。请重新发送 /resume。',
    inUse: '这个对话正被另一个会话使用，不能共用。',
  },
  en: {
    help: { resume: ['Continue an earlier conversation', '[all]'] },
    pick: 'Continue which conversation?',
    noneYet: 'This chat has no earlier conversations in this project.',
    current: 'current',
    desk: 'begun at a desk',
    showDesk: 'List desk conversations here too',
    unlisted: (agent, error) => `${agent}'s conversations could not be listed: ${error}. Send /doctor to check it.`,
    badArgument: "Send /resume for this chat's conversations. An owner's /resume all adds those begun at a desk.",
    ownersOnly: "Only an owner can list conversations begun at a desk. Send /resume for this chat's own.",
    resumed: 'Conversation resumed',
    carryOn: 'Send a message to carry on.',
    notOurs: 'That conversation does not belong to this chat. Send /resume again.',
    inUse: 'Another session holds that conversation, and it cannot be shared.',
  },
});

export interface ResumeView {
  project: string;
  current?: string;
  now: number;
  conversations: { id: string; title: string; updatedAt: number; agent: string; agentTitle: string; desk: boolean }[];
  /** The agents that could not be asked. */
  failures: { agent: string; error: string }[];
  offersDesk: boolean;
}

export function resumeCard(
  lang: Lang,
  { project, current, now, conversations, failures, offersDesk }: ResumeView,
): Card {
  const t = resumeWords[lang];
  const rows = conversations.map(({ id, title, updatedAt, agent, agentTitle, desk }) => {
    const details = [agentTitle, desk && t.desk, id === current ? t.current : ago(lang, now - updatedAt)];
    const about = `${excerpt(title)}\n${joined(details)}`;
    return id === current
      ? row(about)
      : row(about, choice(common[lang].proceed, { action: 'resume', data: { project, agent, id } }));
  });
  const notes = failures.map(({ agent, error }) => note(t.unlisted(agent, excerpt(error, 200))));
  return card('neutral', t.pick, [
    rows,
    rows.length === 0 && text(t.noneYet),
    notes,
    offersDesk && shortcut(t.showDesk, command('/resume', 'all')),
  ]);
}
