import type { Parts } from './card.ts';
import {
  type Block,
  type Button,
  type ButtonStyle,
  type Card,
  card,
  choice,
  code,
  divider,
  type Field,
  form,
  image,
  markdown,
  mention,
  named,
  note,
  type Person,
  row,
  shortcut,
  text,
} from './card.ts';
import { common, duration, excerpt, notice, screenBlock, statusButton } from './common.ts';
import { type PermissionView, permissionParts } from './permission.ts';
import { describeQuestion, type QuestionView, questionFields } from './question.ts';
import { sandboxChoice } from './sandbox-offer.ts';
import { type Lang, wording } from './wording.ts';

export const requestWords = wording({
  zh: {
    allow: '允许',
    always: '总是允许',
    deny: '拒绝',
    several: (count: number) => `${count} 个请求`,
    allowAll: '全部允许',
    refusedByMode: '已改为只读的 plan 模式，这个请求已被拒绝。',
    question: '有问题需要你回答',
    replyHint: '也可以直接发消息作答。',
    commandOrAnswer:
      '这条消息像是命令，所以没有当作回答，也没有执行。如果它就是回答，请直接回复那张卡片；否则请先作答，或发送 /stop。',
    remarkHint: '也可以发消息补充，再点「提交」。',
    remarkKept: '已记下，还差一步',
    remarkKeptHint: '请点问题卡片上的「提交」：这段话会和你选的选项一起交给智能体。没有选的可以留空。',
    formFrom: (server: string) => `${server} 请你填写`,
    formHint: '也可以直接发消息作答：每行一项，按上面的顺序，或写成「名称：内容」。',
    noFilesInForm: '这个表单不能接收附件，所以这条消息没有当作回答。请只发文字。',
    tooManyLines: (fields: string[]) => `消息的行数比表单的项目多。请每行写一项：${fields.join('、')}`,
    oneOf: (field: string, options: string[]) => `「${field}」只能是：${options.join('、')}`,
    needsNumber: (field: string, whole: boolean, range: string) =>
      `「${field}」需要一个${whole ? '整数' : '数字'}${range}`,
    unanswered: (question: string) => `还没有回答：${question}`,
    plan: '请审阅计划',
    approve: '批准',
    revise: '修改',
    feedback: '意见（选填）',
    feedbackHint: '也可以点「修改」后直接发消息',
    revising: '请发消息说明要怎么修改。',
    trustTitle: '信任这个文件夹吗？',
    trustHint: '文件夹里的配置可以不经询问就运行代码。只信任来源可靠的项目。',
    trust: '信任',
    dialog: '终端里有对话框在等待',
    dialogHint: '用下面的按键操作；消息会等对话框关闭后再送出。',
    keys: { Up: '向上', Down: '向下', Left: '向左', Right: '向右', Space: '空格', Enter: '回车', Escape: 'Esc' },
    closed: {
      'answered-in-terminal': '已在终端里处理。',
      'turn-ended': '任务已结束，这个请求已过期。',
      'session-ended': '会话已中断，这个请求已过期；仍然需要的话会重新询问。',
    },
    dialogClosed: '对话框已关闭。',
    reminder: (time: string) => `已等待 ${time}`,
    reminderHint: '上面的卡片还在等你回应，任务会一直等下去。',
    reminderOver: '已经不用回应了',
  },
  en: {
    allow: 'Allow',
    always: 'Always allow',
    deny: 'Deny',
    several: (count) => `${count} requests`,
    allowAll: 'Allow all',
    refusedByMode: 'Refused, because the chat is now in read-only plan mode.',
    question: 'A question for you',
    replyHint: 'You can also answer with a message.',
    commandOrAnswer:
      'This looks like a command, so it was neither taken for an answer nor run. If it is the answer, send it as a reply to the card. Otherwise answer first, or send /stop.',
    remarkHint: 'You can also add a message, and then press Submit.',
    remarkKept: 'Noted; one more tap',
    remarkKeptHint:
      'Press Submit on the card with the questions. These words go with whatever you chose there, if anything.',
    formFrom: (server) => `${server} asks you to fill this in`,
    formHint: 'You can also answer with a message: one field a line, in this order or as "Name: value".',
    noFilesInForm: 'This form takes no attachments, so the message was not used as its answer. Send text alone.',
    tooManyLines: (fields) => `That has more lines than the form has fields. Write one a line: ${fields.join(', ')}`,
    oneOf: (field, options) => `"${field}" must be one of: ${options.join(', ')}`,
    needsNumber: (field, whole, range) => `"${field}" must be a ${whole ? 'whole ' : ''}number${range}`,
    unanswered: (question) => `Not answered yet: ${question}`,
    plan: 'A plan to review',
    approve: 'Approve',
    revise: 'Revise',
    feedback: 'Comments (optional)',
    feedbackHint: 'Or press Revise, then write',
    revising: 'Send a message saying what to change.',
    trustTitle: 'Trust this folder?',
    trustHint: 'Settings in it can run code without asking. Trust it only if you know where it came from.',
    trust: 'Trust',
    dialog: 'A dialog is waiting in the terminal',
    dialogHint: 'Use these keys. Messages are held until it has closed.',
    keys: { Up: 'Up', Down: 'Down', Left: 'Left', Right: 'Right', Space: 'Space', Enter: 'Enter', Escape: 'Esc' },
    closed: {
      'answered-in-terminal': 'Answered in the terminal.',
      'turn-ended': 'Expired: the turn has ended.',
      'session-ended': 'Expired: the session was lost. It will be asked again if it is still needed.',
    },
    dialogClosed: 'The dialog has closed.',
    reminder: (time) => `Waiting for ${time}`,
    reminderHint: 'The card above still needs an answer. The turn will wait for as long as it takes.',
    reminderOver: 'No longer waiting',
  },
});

type Words = (typeof requestWords)['zh'];

export interface RequestView {
  session: string;
  id: string;
  where: string;
  /** The project's path, which paths inside it are shown without. */
  folder: string;
  asker?: Person;
  review?: PermissionView['review'];
  rule?: PermissionView['rule'];
  preface?: string;
  /** The pictures that its Markdown names. */
  pictures?: { path: string; alt: string }[];
  offersSandbox?: boolean;
  ask:
    | { kind: 'permission'; call: PermissionView['call']; reason?: string }
    | { kind: 'question'; questions: QuestionView[]; form?: { server: string; message: string } }
    | { kind: 'plan'; plan: string }
    | { kind: 'trust'; folder: string }
    | { kind: 'dialog'; screen: string };
  state: 'open' | 'answered' | 'withdrawn';
  revising?: Person;
  answer?: { kind: 'allow' } | { kind: 'deny'; feedback?: string } | { kind: 'answers'; answers: string[][] };
  by?: Person;
  reason?: keyof Words['closed'];
}

/** What a button on a request's card asks for. */
export type RequestButton = 'allow' | 'always' | 'deny' | 'revise' | 'submit' | { option: number };

interface Sections {
  title: string;
  /** Shown always. */
  subject: Parts;
  /** Shown while it is open. */
  controls: Parts;
  actions: Button[];
}

export const NAVIGATION_KEYS = Object.keys(requestWords.en.keys);

function sectionsOf(lang: Lang, view: RequestView): Sections {
  const t = requestWords[lang];
  const { ask, session, id } = view;
  const button = (label: string, reply: RequestButton, style?: ButtonStyle): Button =>
    choice(label, { action: 'answer', data: { session, request: id, reply } }, style);
  const pictures = (view.pictures ?? []).map(({ path, alt }) => image(path, alt));
  switch (ask.kind) {
    case 'permission': {
      const { folder, review, rule } = view;
      return {
        ...permissionParts(lang, { call: ask.call, reason: ask.reason, folder, review, rule }),
        actions: [
          button(t.allow, 'allow', review?.destructive ? 'default' : 'primary'),
          ...(rule ? [button(t.always, 'always')] : []),
          button(t.deny, 'deny', 'danger'),
        ],
      };
    }
    case 'question': {
      const [first, second] = ask.questions;
      const simple = first && !second && !first.multiSelect && !ask.form;
      const options = simple ? first.options : [];
      const fields = ask.questions.flatMap((question, index) => questionFields(lang, question, index));
      const intro = ask.form ? text(ask.form.message) : view.preface?.trim() && markdown(view.preface);
      const hintForSeveral = ask.form ? t.formHint : t.remarkHint;
      const submit = button(common[lang].submit, 'submit', 'primary');
      return {
        title: ask.form ? t.formFrom(ask.form.server) : t.question,
        subject: [intro, ask.questions.map(describeQuestion), pictures],
        controls: [!simple && form(fields, submit), note(second ? hintForSeveral : t.replyHint)],
        actions: ask.form
          ? [button(t.deny, 'deny', 'danger')]
          : options.map(({ label }, option) => button(label, { option })),
      };
    }
    case 'plan': {
      const field: Field = { kind: 'input', name: 'feedback', label: t.feedback, placeholder: t.feedbackHint };
      const verdicts = [button(t.approve, 'allow', 'primary'), button(t.deny, 'deny', 'danger')];
      const { revising } = view;
      return {
        title: t.plan,
        subject: [markdown(ask.plan), ...pictures],
        // Only a button inside the form sends what was typed.
        controls: [revising ? named([revising], t.revising) : form([field], button(t.revise, 'revise'), verdicts)],
        actions: revising ? verdicts : [],
      };
    }
    case 'trust':
      return {
        title: t.trustTitle,
        subject: [code(ask.folder), text(t.trustHint)],
        controls: [],
        actions: [button(t.trust, 'allow', 'primary'), button(common[lang].cancel, 'deny')],
      };
    case 'dialog':
      return {
        title: t.dialog,
        subject: [screenBlock(ask.screen)],
        controls: [note(t.dialogHint)],
        actions: Object.entries(t.keys).map(([key, label]) =>
          shortcut(label, { action: 'press-key', data: { session, request: id, key } }),
        ),
      };
  }
}

function closing(t: Words, { answer, by, reason, ask }: RequestView): Block {
  if (!answer)
    return note(ask.kind === 'dialog' || ask.kind === 'trust' ? t.dialogClosed : t.closed[reason ?? 'turn-ended']);
  if (ask.kind === 'permission' && answer.kind === 'deny' && !by) return note(t.refusedByMode);
  const refusal = ask.kind === 'plan' ? t.revise : t.deny;
  const decision = answer.kind === 'deny' ? refusal : t.allow;
  const said = answer.kind === 'answers' ? answer.answers.flat().join(', ') : decision;
  return named(by ? [by] : [], `→ ${excerpt(said, 300)}`);
}

export function requestCard(lang: Lang, view: RequestView): Card {
  const { title, subject, controls, actions } = sectionsOf(lang, view);
  if (view.state !== 'open') return card('neutral', title, [subject, closing(requestWords[lang], view)]);
  return card('waiting', title, [
    view.asker && mention([view.asker]),
    subject,
    controls,
    view.offersSandbox && sandboxChoice(lang, view),
    note(view.where),
    actions,
  ]);
}

/** Permissions that were open together. Each can be answered by itself, and one button allows those that are left. */
export function sharedCard(lang: Lang, views: RequestView[]): Card {
  const t = requestWords[lang];
  const sections = views.flatMap((view, index) => {
    const { title, subject, controls, actions } = sectionsOf(lang, view);
    const buttons = actions.map((button) => ({ ...button, decides: false }));
    const ending = view.state === 'open' ? [...controls, row('', ...buttons)] : [closing(t, view)];
    return [index > 0 && divider, text(`${index + 1}. ${title}`), subject, ending];
  });
  const open = views.filter(({ state }) => state === 'open');
  const [first] = open;
  if (!first) return card('neutral', t.several(views.length), sections);

  const isDestructive = open.some(({ review }) => review?.destructive);
  const allowAll = { action: 'allow-all', data: { session: first.session, requests: open.map(({ id }) => id) } };
  return card('waiting', `${isDestructive ? '⚠️ ' : ''}${t.several(views.length)}`, [
    first.asker && mention([first.asker]),
    sections,
    open.some(({ offersSandbox }) => offersSandbox) && sandboxChoice(lang, first),
    note(first.where),
    open.length > 1 && choice(t.allowAll, allowAll, isDestructive ? 'default' : 'primary'),
  ]);
}

export function reminderCard(lang: Lang, view: RequestView, waitedMs: number): Card {
  const t = requestWords[lang];
  return card('waiting', t.reminder(duration(lang, waitedMs)), [
    mention(view.asker ? [view.asker] : [], t.reminderHint),
    note(`${sectionsOf(lang, view).title} · ${view.where}`),
    statusButton(lang),
  ]);
}

/** What a reminder becomes once its request has been answered or withdrawn. */
export const pastReminderCard = (lang: Lang, view: RequestView): Card =>
  card('neutral', requestWords[lang].reminderOver, [note(`${sectionsOf(lang, view).title} · ${view.where}`)]);

export const remarkCard = (lang: Lang): Card =>
  notice('neutral', requestWords[lang].remarkKept, requestWords[lang].remarkKeptHint);
