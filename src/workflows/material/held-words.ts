// A message that waits behind a button keeps its quote, its links and its thread.
import * as z from 'zod';
import { AttachmentSchema } from '../../chat/message.ts';
import type { Words } from './composer.ts';

/** A button from an earlier version holds only the text. */
export const HeldWords: z.ZodType<Words> = z.union([
  z.object({
    text: z.string(),
    attachments: z.array(AttachmentSchema),
    parent: z.string().optional(),
    threaded: z.boolean().optional(),
    thread: z.string().optional(),
  }),
  z.string().transform((text) => ({ text, attachments: [] })),
]);

/** Its files are left out, since they wait in the chat, where they can be discarded. */
export const holdWords = ({ text, attachments, parent, threaded, thread }: Words): Words => ({
  text,
  attachments: attachments.filter(({ kind }) => kind === 'document'),
  parent,
  threaded,
  thread,
});
