import * as z from 'zod';
import { intakeWords } from '../../../cards/basics/intake.ts';
import { heardCard, materialWords, unusedCard } from '../../../cards/basics/material.ts';
import type { Attachment, Message } from '../../chat/channel.ts';
import { NoBranch, NoProject } from '../../chat/context.ts';
import { unlessAborted } from '../../chat/take-back.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import type { Needs } from '../needs.ts';
import { Downloads } from './downloads.ts';
import { fileRecalled, filesOf, forgetFiles, keepFiles, showWaiting, waitingFor } from './waiting-files.ts';

type Dependencies = Needs<'conversations' | 'channels' | 'chats' | 'outbox' | 'router' | 'store' | 'takeBacks'>;

function requireUsable({ unsupported }: Message): void {
  if (unsupported)
    throw intakeWords.refusal((t) =>
      unsupported === 'folder' ? t.folder : t.unsupported(t.kinds[unsupported] ?? unsupported),
    );
}

const isOnlyMention = ({ text, attachments, parent, threaded }: Message): boolean =>
  !text.trim() && attachments.length === 0 && (threaded || parent === undefined);

/** Turns voice into text, keeps files until their text comes, and refuses kinds of message that cannot be used. */
export function attachmentWorkflow(deps: Dependencies): Workflow {
  const { chats, conversations, outbox, router, takeBacks } = deps;

  takeBacks.events.on('takenBack', ({ message }) => {
    if (message) fileRecalled(outbox, chats, message);
  });

  /** The words go to the listeners alone, so a mishearing can neither run a command nor answer a permission. */
  async function hearVoice(ctx: Context, message: Message, voice: Attachment): Promise<void> {
    const heard = await unlessAborted(ctx.signal, new Downloads(deps, ctx).one(voice));
    if (!heard.saved) throw materialWords.refusal((t) => t.notHeard(heard.reason));
    outbox.once(`heard/${message.id}`, ctx.address, heardCard(ctx.lang, heard.text));
    const text = heard.text.replace(/\s+/g, ' ').replace(/^[ /／`]+/, '');
    await router.offer(ctx, { ...message, text, attachments: [] });
  }

  /** A reply to one of the bot's cards, or in a thread, only says where a command applies. */
  function reportUnused(ctx: Context, { parent, threaded, attachments }: Message): void {
    const quote = parent !== undefined && !threaded && !outbox.shownIn(parent);
    const documents = attachments.some(({ kind }) => kind === 'document');
    if (quote || documents) outbox.once(`${ctx.id}/unused`, ctx.address, unusedCard(ctx.lang, { quote, documents }));
  }

  return {
    listensAs: 'attachments',
    async listen(ctx, message) {
      const { addressed, text, attachments } = message;
      const voice = attachments.find(({ kind }) => kind === 'voice');
      const awaitsText = !text.trim() && attachments.length > 0;
      if (!addressed) {
        if (awaitsText) keepFiles(ctx, message);
        return message.unsupported !== undefined;
      }
      requireUsable(message);
      // A file cannot mention the bot, so people follow it with a message that does nothing else.
      if (isOnlyMention(message) && waitingFor(ctx).length > 0) {
        await conversations.say(ctx, message);
        return true;
      }
      if (voice) await hearVoice(ctx, message, voice);
      else if (awaitsText) {
        keepFiles(ctx, message);
        showWaiting(outbox, ctx);
      }
      return awaitsText;
    },
    /** A command that has words for the agent takes the files that wait. After any other, they go on waiting. */
    async aroundCommand(ctx, message, run) {
      requireUsable(message);
      if (filesOf(message).length > 0) keepFiles(ctx, { ...message, addressed: true });
      try {
        await run();
        if (!conversations.wasTaken(ctx)) reportUnused(ctx, message);
      } catch (error) {
        // The message comes round again, with its files.
        if (error instanceof NoProject || error instanceof NoBranch || ctx.signal.aborted)
          forgetFiles(ctx, filesOf(message));
        throw error;
      } finally {
        if (waitingFor(ctx).some(({ attachment }) => attachment.message === message.id)) showWaiting(outbox, ctx);
      }
    },
    actions: [
      action({
        name: 'attachments',
        role: 'member',
        data: z.enum(['send', 'drop']),
        async run(ctx, wish) {
          const files = waitingFor(ctx).map(({ attachment }) => attachment);
          if (files.length === 0) throw intakeWords.refusal((t) => t.noneWaiting);
          if (wish === 'send') await conversations.say(ctx, { text: '', attachments: [] });
          else forgetFiles(ctx, files);
        },
      }),
    ],
  };
}
