import * as z from 'zod';
import { MessageSchema } from './message.ts';
import { Use } from './outgoing.ts';
import type { WorkOrigin } from './take-back.ts';

const common = z.object({ id: z.string(), chat: z.string() });

/** A message or a click. Everything that comes of it is named after its id, so handling it twice does nothing twice. */
export const Input = z.discriminatedUnion('kind', [
  common.extend({ kind: z.literal('message'), message: MessageSchema }),
  common.extend({
    kind: z.literal('click'),
    intent: z.object({ action: z.string(), data: z.unknown().optional() }),
    use: Use,
    /** The id of the card in the outbox. */
    card: z.string(),
    revision: z.number(),
    replyTo: z.string().optional(),
    about: z.string().optional(),
  }),
]);

export type Input = z.infer<typeof Input>;

/** A click goes back to the message that its card answers. */
export function originOf(input: Input): WorkOrigin & Required<Pick<WorkOrigin, 'asker'>> {
  if (input.kind === 'click') return { chat: input.chat, asker: input.use.by, replyTo: input.replyTo };
  return { chat: input.chat, asker: input.message.sender, replyTo: input.message.id };
}

/** How people would recognise it in a list. */
export function titleOf(input: Input): string {
  if (input.kind === 'click') return input.use.label;
  return input.message.text || input.message.attachments.map(({ name, kind }) => name ?? kind).join(', ');
}
