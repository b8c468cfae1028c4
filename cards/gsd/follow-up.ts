import { type Button, type Card, card, choice, command, markdown, note, type Parts, row, shortcut } from '../card.ts';
import { excerpt } from '../common.ts';
import { sandboxOffer } from '../sandbox-offer.ts';
import { joined } from '../text.ts';
import { type Lang, wording } from '../wording.ts';

type Labels = Record<string, string | undefined>;

export const followUpWords = wording({
  zh: {
    checkpoint: '检查点：等你回复',
    replyHint: '也可以直接回复这张卡片，说明问题或补充想法。',
    replyOnly: '请回复这张卡片。',
    replies: {
      approved: '通过',
      pass: '通过',
      done: '已完成',
      skip: '跳过',
      abort: '中止',
      yes: '是的',
      no: '不是',
      verified: '已核实',
      confirmed: '确认',
    } as Labels,
    next: (line: string) => `下一步：${line}`,
    fresh: '运行前会先清空上下文，进度都保存在 .planning/ 里。',
    run: '运行',
    verbs: {
      'new-project': '新建项目',
      'map-codebase': '分析代码',
      'discuss-phase': '讨论',
      'ui-phase': '界面设计',
      'plan-phase': '规划',
      'execute-phase': '执行',
      'verify-work': '验收',
      'secure-phase': '安全检查',
      'code-review': '代码审查',
      review: '评审',
      ship: '发布',
      progress: '看进度',
      'resume-work': '继续工作',
      'audit-milestone': '审计',
      'complete-milestone': '归档',
      'new-milestone': '新里程碑',
    } as Labels,
    open: '打开',
    moreDocuments: (count: number) => `还有 ${count} 份文档`,
    browse: '浏览',
    original: '原文件',
    movedOn: '对话已经继续，这个检查点不再等待回复。',
  },
  en: {
    checkpoint: 'Checkpoint: waiting for you',
    replyHint: 'Or reply to this card to describe a problem.',
    replyOnly: 'Reply to this card.',
    replies: { approved: 'Approve', pass: 'Pass', done: 'Done', skip: 'Skip', abort: 'Abort', yes: 'Yes', no: 'No' },
    next: (line) => `Next: ${line}`,
    fresh: 'The context is cleared first. Progress is kept in .planning/.',
    run: 'Run',
    verbs: {
      'new-project': 'New project',
      'map-codebase': 'Map the code',
      'discuss-phase': 'Discuss',
      'ui-phase': 'Design UI',
      'plan-phase': 'Plan',
      'execute-phase': 'Execute',
      'verify-work': 'Verify',
      'secure-phase': 'Security check',
      'code-review': 'Review code',
      review: 'Review',
      ship: 'Ship',
      progress: 'Progress',
      'resume-work': 'Resume',
      'audit-milestone': 'Audit',
      'complete-milestone': 'Complete',
      'new-milestone': 'New milestone',
    },
    open: 'Open',
    moreDocuments: (count) => `${count} more`,
    browse: 'Browse',
    original: 'Send the file',
    movedOn: 'The conversation has moved on, and this checkpoint no longer waits.',
  },
});

/** A command that GSD suggests. */
export interface OfferView {
  name: string;
  args: string;
  about?: string;
  fresh?: boolean;
}

export interface FollowUpView {
  turn: string;
  project: string;
  checkpoint?: { choices: string[] };
  offers: OfferView[];
  documents: string[];
  /** The turn ran many commands, which `sandbox` mode would not have asked about. */
  offersSandbox: boolean;
}

const SHOWN_DOCUMENTS = 6;

const labelOf = (labels: Labels, key: string): string | undefined =>
  Object.hasOwn(labels, key) ? labels[key] : undefined;

/** The button for one of the words that GSD expects at a checkpoint. */
export const replyLabel = (lang: Lang, reply: string): string =>
  labelOf(followUpWords[lang].replies, reply.toLowerCase()) ?? reply;

/** Shows one of GSD's documents. */
export const openButton = (label: string, project: string, path: string): Button =>
  shortcut(label, { action: 'gsd-open', data: { project, path } });

/** How a command is shown in the chat. */
export const spell = ({ name, args }: { name: string; args: string }): string => `/gsd:${name} ${args}`.trim();

/** The first offer as a card's main button, and the others as rows. */
export function offerParts(lang: Lang, project: string, offers: OfferView[]): Parts {
  const t = followUpWords[lang];
  const button = ({ name, args, fresh }: OfferView, style?: 'primary'): Button =>
    shortcut(
      labelOf(t.verbs, name) ?? t.run,
      { action: 'gsd-run', data: { project, calls: [{ name, args, fresh }] } },
      style,
    );
  const [first, ...others] = offers;
  if (!first) return [];
  const line = (offer: OfferView): string => joined([spell(offer), excerpt(offer.about ?? '', 80)], '\n');
  return [
    others.map((offer) => row(line(offer), button(offer))),
    note(joined([t.next(line(first)), first.fresh && t.fresh], '\n')),
    button(first, 'primary'),
  ];
}

/** A result card with GSD's checkpoint choices or next steps, and the documents that it wrote. */
export function withFollowUp(lang: Lang, plain: Card, view: FollowUpView): Card {
  const t = followUpWords[lang];
  const { turn, project, checkpoint, documents } = view;
  const replies = checkpoint?.choices ?? [];
  const style = replies.length === 1 ? 'primary' : 'default';
  const choices = replies.map((text) =>
    choice(replyLabel(lang, text), { action: 'gsd-reply', data: { turn, text } }, style),
  );
  const unlisted = documents.length - SHOWN_DOCUMENTS;
  return card(checkpoint ? 'waiting' : plain.title.tone, checkpoint ? t.checkpoint : plain.title.text, [
    plain.content,
    documents
      .slice(0, SHOWN_DOCUMENTS)
      .map((path) => row(path.replace('.planning/', ''), openButton(t.open, project, path))),
    unlisted > 0 && row(t.moreDocuments(unlisted), shortcut(t.browse, command('/ls', '.planning'))),
    choices,
    offerParts(lang, project, view.offers),
    view.offersSandbox && view.offers.length > 0 && sandboxOffer(lang),
    checkpoint && note(choices.length > 0 ? t.replyHint : t.replyOnly),
    plain.actions,
  ]);
}

export const documentCard = (lang: Lang, path: string, body: string): Card =>
  card('neutral', path.split('/').at(-1) ?? path, [
    markdown(body),
    note(path),
    shortcut(followUpWords[lang].original, command('/file', path)),
  ]);
