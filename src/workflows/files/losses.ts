import * as z from 'zod';
import { broughtBackCard, lossCard, spareWords } from '../../../cards/spares.ts';
import { action, type Workflow } from '../../chat/workflow.ts';
import { readable } from '../../projects/snapshots/index.ts';
import type { Needs } from '../needs.ts';

type Dependencies = Needs<'chats' | 'outbox' | 'sessions' | 'spares'>;

/** Tells a chat of the ignored files that sandboxed commands have destroyed, and brings them back on request. */
export function lossWorkflow({ chats, outbox, sessions, spares }: Dependencies): Workflow {
  /** The sessions whose jobs were still running when their turn ended. */
  const withJobs = new Set<string>();

  sessions.events.on('ended', ({ span }, { id, jobs }) => {
    if (jobs.length > 0) withJobs.add(id);
    spares.check(id, { goOn: jobs.length > 0, edited: span?.written });
  });
  sessions.events.on('changed', ({ id, current, jobs }) => {
    if (!current && jobs.length === 0 && withJobs.delete(id)) spares.check(id);
  });
  spares.events.on('lost', ({ id, chat, replyTo, names }) =>
    outbox.once(`loss/${id}`, { chat, replyTo }, lossCard(chats.get(chat).lang, id, names.map(readable))),
  );

  return {
    actions: [
      action({
        name: 'bring-back',
        role: 'member',
        data: z.string(),
        run(ctx, id) {
          const files = spares.bringBack(id, ctx.id);
          if (!files) throw spareWords.refusal((t) => t.expired);
          const [restored, failed] = [files.restored.map(readable), files.failed.map(readable)];
          ctx.reply(broughtBackCard(ctx.lang, id, { restored, failed }));
        },
      }),
    ],
  };
}
