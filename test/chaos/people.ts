import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../support/feishu/util.ts';
import { jobIn, timesRun } from './jobs.ts';

/**
 * Answers the cards of one chat as a patient person would, until `going` turns false. Clicks are not retried by
 * Feishu, so one that met a fault is simply made again while its button is there.
 */
export async function attend({ feishu }, chat, jobs, random, going) {
  const click = (card, label, user) =>
    // The card may have lost the button since it was read.
    card.buttons.includes(label) ? feishu.click({ messageId: card.id, label, user }) : undefined;

  async function decide(card, job, yes, no) {
    if (random.below(3) === 0) await click(card, yes, 'mallory');
    await sleep(random.below(400));
    if (!card.buttons.includes(yes)) return;
    if (job.decision === 'allow' && !job.allowedAt) {
      job.ranUnasked = timesRun(job) > 0;
      job.allowedAt = now();
    }
    await click(card, job.decision === 'allow' ? yes : no, 'alice');
  }

  const retried = new Set();
  while (going()) {
    for (const card of chat.messages((message) => message.buttons.length > 0)) {
      const job = jobs.get(card.parentId?.slice('om_'.length)) ?? jobIn(jobs, card.text);
      if (!job) continue;
      if (card.buttons.includes('允许')) await decide(card, job, '允许', '拒绝');
      // Recovery is bounded, so enough kills in one turn rightly end it red.
      if (card.tone === 'failed' && card.buttons.includes('重试') && !retried.has(card.id)) {
        job.failures.add(card);
        if ((await click(card, '重试', 'alice'))?.ok) retried.add(card.id);
      }
    }
    await sleep(100);
  }
}
