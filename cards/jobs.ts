import type { Parts } from './card.ts';
import {
  type Block,
  type Button,
  type Card,
  card,
  code,
  mention,
  named,
  note,
  type Person,
  row,
  shortcut,
  type Tone,
  text,
} from './card.ts';
import { common, duration, excerpt } from './common.ts';
import { joined, lastLines, plural } from './text.ts';
import { type Lang, wording } from './wording.ts';

export const jobWords = wording({
  zh: {
    help: { jobs: ['查看或停止后台任务'] },
    kinds: { command: '后台命令', subagent: '子智能体', 'wake-up': '定时唤醒' },
    runningFor: (time: string) => `已运行 ${time}`,
    dueIn: (time: string) => `${time}后`,
    title: (count: number) => `${count} 项后台任务`,
    none: '没有后台任务',
    noneHint: '智能体留在后台的命令、服务、子智能体和定时唤醒会列在这里。',
    stillRunning: '仍在后台运行，结束时会通知：',
    others: (count: number) => `另有 ${count} 项之前的后台任务在运行，见 /jobs`,
    gone: '这项后台任务已经结束了。',
    ended: { done: '后台任务已完成', failed: '后台任务失败', neutral: '后台任务已停止', waiting: '后台任务被中断' },
    over: '后台任务已结束',
    exit: (status: number) => `退出码 ${status}`,
    took: (time: string) => `运行了 ${time}`,
    stoppedBy: '停止了它。',
    closedBy: '关闭了会话，后台任务随之结束。',
    reasons: {
      lost: '智能体意外退出，后台任务随之结束。',
      relaunched: '智能体需要重新启动，后台任务随之结束。',
      switched: '切换了对话，原来的后台任务随之结束。',
      cleared: '分支已清理，后台任务随之结束。',
    },
    warning: (count: number) => `有 ${count} 项后台任务在运行。如果智能体因此需要重新启动，它们会随之结束。`,
    startAgain: '如果还需要，请让智能体重新启动它。',
    changed: '它运行期间的改动，也可能来自这期间的其他命令：',
  },
  en: {
    help: { jobs: ['List or stop background jobs'] },
    kinds: { command: 'Background command', subagent: 'Subagent', 'wake-up': 'Wake-up' },
    runningFor: (time) => `running for ${time}`,
    dueIn: (time) => `in ${time}`,
    title: (count) => plural(count, 'background job'),
    none: 'No background jobs',
    noneHint: 'Commands, servers, subagents and wake-ups that the agent leaves running are listed here.',
    stillRunning: 'Still running. You will be told when it ends:',
    others: (count) => `${count} earlier ${count === 1 ? 'job is' : 'jobs are'} still running: see /jobs`,
    gone: 'That job has already ended.',
    ended: {
      done: 'Background job finished',
      failed: 'Background job failed',
      neutral: 'Background job stopped',
      waiting: 'Background job cut short',
    },
    over: 'Background job ended',
    exit: (status) => `exit ${status}`,
    took: (time) => `ran for ${time}`,
    stoppedBy: 'stopped it.',
    closedBy: 'closed the session, which ended its jobs.',
    reasons: {
      lost: 'The agent died, and its jobs ended with it.',
      relaunched: 'The agent had to be started again, which ended its jobs.',
      switched: 'The session moved to another conversation, which ended its jobs.',
      cleared: 'The branch was cleared away, which ended its jobs.',
    },
    warning: (count) => `Background jobs running: ${count}. They end if this makes the agent start again.`,
    startAgain: 'If you still need it, ask the agent to start it again.',
    changed: 'Changed while it ran, by it or by another command:',
  },
});

export interface JobView {
  session: string;
  id: string;
  kind: 'command' | 'subagent' | 'wake-up';
  title: string;
  startedAt: number;
  dueAt?: number;
}

export const stopJobButton = (lang: Lang, { session, id }: JobView): Button =>
  shortcut(common[lang].stop, { action: 'stop-job', data: { session, job: id } }, 'danger');

/** Without `now` it names no time, for a card that is read long after it was sent. */
export function describeJob(lang: Lang, { kind, title, startedAt, dueAt }: JobView, now?: number): string {
  const t = jobWords[lang];
  const due = now && dueAt && t.dueIn(duration(lang, dueAt - now));
  const time = due || (now && kind !== 'wake-up' && t.runningFor(duration(lang, now - startedAt)));
  return `${excerpt(title, 120)}\n${joined([t.kinds[kind], time])}`;
}

export const jobRows = (lang: Lang, jobs: JobView[], now?: number): Block[] =>
  jobs.map((job) => row(describeJob(lang, job, now), stopJobButton(lang, job)));

export function jobsCard(lang: Lang, jobs: JobView[], now: number): Card {
  const t = jobWords[lang];
  return jobs.length > 0
    ? card('neutral', t.title(jobs.length), jobRows(lang, jobs, now))
    : card('neutral', t.none, [text(t.noneHint)]);
}

type Outcome =
  | { kind: 'finished'; ok: boolean; exitCode?: number; output?: string }
  | { kind: 'closed'; by: Person }
  | { kind: 'stopped' | 'lost' | 'relaunched' | 'switched' | 'cleared' };

export interface EndedJobView {
  kind: JobView['kind'];
  /** Its exit code proves nothing, since it is only that of its last part, as in `npm test | tail`. */
  unproven: boolean;
  title: string;
  elapsedMs: number;
  outcome: Outcome;
  stoppedBy?: Person;
}

export interface JobsEndedView {
  jobs: EndedJobView[];
  asker?: Person;
  where: string;
  /** The files that changed, and the buttons that show and undo that. */
  evidence: { blocks: Block[]; buttons: Button[] };
}

const OUTPUT_LINES = 15;
const OUTPUT_LENGTH = 1500;
/** The most serious first. */
const TONES = ['failed', 'waiting', 'done', 'neutral'] as const satisfies Tone[];

const wasStopped = ({ outcome, stoppedBy }: EndedJobView): boolean =>
  stoppedBy !== undefined || outcome.kind === 'stopped' || outcome.kind === 'closed';

/** A process that a command left behind is not the agent's child, so its exit code cannot be had. */
const isProven = ({ kind, outcome, unproven }: EndedJobView): boolean =>
  kind !== 'command' || (outcome.kind === 'finished' && outcome.exitCode !== undefined && !unproven);

function toneOf(job: EndedJobView): (typeof TONES)[number] {
  const { outcome } = job;
  if (wasStopped(job)) return 'neutral';
  if (outcome.kind !== 'finished') return 'waiting';
  if (!outcome.ok) return 'failed';
  return isProven(job) ? 'done' : 'neutral';
}

function endedBlocks(lang: Lang, { title, elapsedMs, outcome, stoppedBy }: EndedJobView): Parts {
  const t = jobWords[lang];
  const finished = outcome.kind === 'finished' && !stoppedBy ? outcome : undefined;
  const exit = finished?.exitCode !== undefined && t.exit(finished.exitCode);
  const output = finished?.output?.trimEnd().slice(-OUTPUT_LENGTH);
  return [
    code(excerpt(title, 300)),
    note(joined([exit, t.took(duration(lang, elapsedMs))])),
    output && code(lastLines(output, OUTPUT_LINES)),
  ];
}

function reason(lang: Lang, { outcome, stoppedBy }: EndedJobView): Block | undefined {
  const t = jobWords[lang];
  if (stoppedBy) return named([stoppedBy], t.stoppedBy);
  if (outcome.kind === 'closed') return named([outcome.by], t.closedBy);
  if (outcome.kind === 'finished' || outcome.kind === 'stopped') return undefined;
  return text(`${t.reasons[outcome.kind]}${lang === 'en' ? ' ' : ''}${t.startAgain}`);
}

/** Jobs that end together, as when their agent dies, share one card. */
export function jobsEndedCard(lang: Lang, { jobs, asker, where, evidence }: JobsEndedView): Card {
  const t = jobWords[lang];
  const tone = TONES.find((wanted) => jobs.some((job) => toneOf(job) === wanted)) ?? 'neutral';
  return card(tone, tone === 'neutral' && !jobs.some(wasStopped) ? t.over : t.ended[tone], [
    asker && !jobs.every(wasStopped) && mention([asker]),
    jobs.map((job) => endedBlocks(lang, job)),
    jobs.map((job) => reason(lang, job)).find(Boolean),
    evidence.blocks.length > 0 && note(t.changed),
    evidence.blocks,
    note(where),
    evidence.buttons,
  ]);
}
