import * as z from 'zod';
import { describeJob, type JobView, jobRows, jobsCard, jobWords, stopJobButton } from '../../../cards/jobs.ts';
import type { Chat } from '../../chat/chats.ts';
import { action, type Workflow } from '../../chat/workflow.ts';
import type { Needs } from '../needs.ts';

/** Listing and stopping what agents have going outside a turn. */
export function jobWorkflow({ sessions, clock }: Needs<'sessions' | 'clock'>): Workflow {
  /** Of every session in the chat, those of projects and agents that it has since left included. */
  const jobsIn = (chat: Chat): (JobView & { inTurn: boolean })[] =>
    sessions
      .of(chat.id)
      .flatMap(({ id, jobs, current }) =>
        jobs.map((job) => ({ ...job, session: id, inTurn: current !== undefined && job.turn === current.id })),
      );

  return {
    commands: [
      {
        name: '/jobs',
        role: 'member',
        group: 'sessions',
        ...jobWords.help('jobs'),
        urgent: true,
        noArguments: true,
        run: (ctx) => ctx.reply(jobsCard(ctx.lang, jobsIn(ctx.chat), clock.now())),
      },
    ],
    actions: [
      action({
        name: 'stop-job',
        role: 'member',
        urgent: true,
        data: z.object({ session: z.string(), job: z.string() }),
        check({ session, job }) {
          if (!sessions.get(session)?.jobs.some(({ id }) => id === job)) throw jobWords.refusal((t) => t.gone);
        },
        run: (ctx, { session, job }) => sessions.get(session)?.instruct({ type: 'stop-job', job, by: ctx.person }),
      }),
    ],
    // Stopping a turn stops its own jobs too, so they are not offered beside it.
    live: (chat) =>
      jobsIn(chat)
        .filter(({ inTurn }) => !inTurn)
        .map((job) => ({
          description: describeJob(chat.lang, job),
          stop: stopJobButton(chat.lang, job),
          background: true,
        })),
    status: (chat) => jobRows(chat.lang, jobsIn(chat), clock.now()),
  };
}
