import { KILLS_AGENTS } from './faults.ts';
import { answerOf, ledger, timesRun } from './jobs.ts';

/** A turn survives this many lost sessions before it may fail. */
const RECOVERIES = 3;

export const answersTo = (job) => job.chat.messages({ text: answerOf(job), tone: 'done' });

const answeredAt = (job) => answersTo(job)[0]?.history.find(({ tone }) => tone === 'done').at;

function* jobProblems(job, timeline) {
  const kills = (from, to) =>
    timeline.filter(({ name, at, over }) => KILLS_AGENTS.has(name) && over >= from && at <= to);
  const answers = answersTo(job).length;
  const runs = timesRun(job);
  if (answers === 0)
    yield job.reachedAt ? 'stuck: it reached the agent but has no answer' : 'lost: it never reached the agent';
  if (answers > 1) yield `doubled: ${answers} answers`;
  if (runs > 1) yield `doubled: its command ran ${runs} times`;
  if (job.ranUnasked || (runs > 0 && !job.allowed)) yield 'unapproved: its command ran before anyone allowed it';
  if (answers > 0 && job.decision === 'allow' && runs === 0) yield 'lost: its command was to be allowed but never ran';
  const steps = ['before', ...(job.decision === 'allow' ? ['command'] : []), 'after'].join();
  if (job.run && answers > 0 && ledger(job).join() !== steps) yield `ran ${ledger(job)} instead of ${steps}`;
  for (const [index, again] of job.given.slice(1).entries()) {
    // An agent that is killed at once may not have saved the prompt, and then has to be given it again.
    const forgotten = again.copies === 1 && kills(job.given[index].at - 1000, again.at).length > 0;
    const retried = kills(job.sentAt, again.at).length > RECOVERIES && (job.run || job.failures.size > index);
    if (!forgotten && !retried) yield 'doubled: the agent was given the prompt again';
  }
  for (const card of job.failures.values()) {
    if (kills(job.sentAt, card.at).length <= RECOVERIES) yield `failed without cause: ${card.text.slice(0, 300)}`;
  }
}

function* chatProblems(chat, jobs) {
  // A job that failed and was retried goes to the back of the queue.
  const inLine = jobs.filter((job) => job.chat === chat && !job.run && job.failures.size === 0);
  for (const [index, job] of inLine.slice(1).entries()) {
    const earlier = inLine[index];
    if (job.reachedAt < earlier.reachedAt) yield `reordered: ${job.id} reached the agent before ${earlier.id}`;
    else if (answeredAt(job) < answeredAt(earlier)) yield `reordered: ${job.id} was answered before ${earlier.id}`;
  }
  for (const card of openCards(chat)) yield `stuck: a card is still open: ${card.text.slice(0, 200)} [${card.buttons}]`;
}

export const openCards = (chat) =>
  chat.messages(
    ({ tone, buttons }) =>
      tone === 'working' || buttons.some((label) => ['允许', '确认', '继续', '停止'].includes(label)),
  );

/** Every broken promise, as a sentence. */
export function problems({ feishu }, chats, jobs, timeline) {
  return [
    ...jobs.flatMap((job) => [...jobProblems(job, timeline)].map((problem) => `${job.id} ${problem}`)),
    ...chats.flatMap((chat) => [...chatProblems(chat, jobs)].map((problem) => `${chat.name} ${problem}`)),
    ...feishu.unknown.map(({ method, path }) => `called a route that Feishu does not have: ${method} ${path}`),
  ];
}
