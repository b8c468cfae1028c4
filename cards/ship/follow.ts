import type { Parts } from '../card.ts';
import { type Card, card, code, mention, note, type Person, shortcut, text } from '../card.ts';
import { excerpt } from '../common.ts';
import { joined } from '../text.ts';
import { type Lang, wording } from '../wording.ts';
import { link, list, type MergeTarget, mergeButton, type PullView, resolveButton } from './parts.ts';

const words = wording({
  zh: {
    checkFailed: (number: number) => `合并请求 #${number} 的 CI 没有通过`,
    commented: (number: number) => `合并请求 #${number} 有新评论`,
    outside: '以上内容来自外部。点按钮之前，智能体看不到它。',
    give: '交给智能体',
    closed: (number: number) => `合并请求 #${number} 已关闭，没有合并`,
    kept: '分支和目录都还在。再发送 /ship 会发起新的合并请求。',
    unreachable: (number: number) => `暂时跟进不了合并请求 #${number}`,
    stillTrying: (program: string) => `${program} 已经半小时没有成功了，请检查它的登录和网络。larkmux 会继续尝试。`,
    notMerged: (number: number) => `合并请求 #${number} 没有合并`,
    moved: '那张卡片之后，分支上又有了新提交。请先看一下，再决定是否合并。',
    conflict: (base: string) => `这些文件与 ${base} 冲突：`,
    refused: '代码平台的回复是：',
  },
  en: {
    checkFailed: (number) => `CI failed on pull request #${number}`,
    commented: (number) => `New comments on pull request #${number}`,
    outside: 'This text comes from outside. The agent does not see it until you press the button.',
    give: 'Give it to the agent',
    closed: (number) => `Pull request #${number} was closed without merging`,
    kept: 'The branch and its folder are kept. Another /ship opens a new pull request.',
    unreachable: (number) => `Pull request #${number} cannot be followed for now`,
    stillTrying: (program) =>
      `${program} has been failing for half an hour: check its login and the network. larkmux keeps trying.`,
    notMerged: (number) => `Pull request #${number} was not merged`,
    moved: 'The branch has had new commits since that card. Look at them before you merge.',
    conflict: (base) => `These files conflict with ${base}:`,
    refused: 'The forge said:',
  },
});

interface FeedbackView {
  kind: 'check' | 'comment';
  from: string;
  text: string;
  place?: string;
  url?: string;
}

/** The text is shown whole, since the button gives all of it to the agent. */
function feedbackBlocks({ kind, from, place, text: said, url }: FeedbackView): Parts {
  const heading = joined([kind === 'check' ? `✗ ${excerpt(from, 200)}` : excerpt(from), place]);
  return [text(heading), said && code(said), kind === 'check' && url && link(url)];
}

export function feedbackCard(
  lang: Lang,
  view: PullView & { followed: string; asker: Person; feedback: FeedbackView[] },
): Card {
  const t = words[lang];
  const { followed, feedback } = view;
  const hasFailed = feedback.some(({ kind }) => kind === 'check');
  return card(hasFailed ? 'failed' : 'waiting', (hasFailed ? t.checkFailed : t.commented)(view.number), [
    mention([view.asker]),
    link(view.url),
    feedback.flatMap(feedbackBlocks),
    note(t.outside),
    shortcut(t.give, { action: 'pull-feedback', data: { followed, feedback } }, 'primary'),
  ]);
}

export const closedCard = (lang: Lang, view: PullView & { asker: Person }): Card =>
  card('neutral', words[lang].closed(view.number), [
    mention([view.asker], view.title),
    link(view.url),
    note(words[lang].kept),
  ]);

export const unreachableCard = (lang: Lang, view: PullView & { program: string; error: string }): Card =>
  card('waiting', words[lang].unreachable(view.number), [
    text(words[lang].stillTrying(view.program)),
    code(view.error),
    link(view.url),
  ]);

type NotMerged = { kind: 'moved' } | { kind: 'conflict'; files: string[] } | { kind: 'refused'; said: string };

export function notMergedCard(lang: Lang, view: PullView & MergeTarget & { base: string }, why: NotMerged): Card {
  const t = words[lang];
  const title = t.notMerged(view.number);
  if (why.kind === 'conflict') {
    return card('failed', title, [
      text(t.conflict(view.base)),
      list(lang, why.files),
      link(view.url),
      resolveButton(lang, view.followed),
    ]);
  }
  const reason = why.kind === 'moved' ? [text(t.moved)] : [text(t.refused), code(why.said)];
  return card('failed', title, [reason, link(view.url), mergeButton(lang, view)]);
}
