// What crosses a channel. The schemas are kept out of `channel.ts`, which the local page bundles.
import * as z from 'zod';
import { PersonSchema } from '../person.ts';

export const AttachmentSchema = z.object({
  /** A linked `document`, a `forward` of several messages and a `voice` message are downloaded as text. */
  kind: z.enum(['image', 'file', 'document', 'forward', 'voice']),
  /** The message that carries it. */
  message: z.string(),
  key: z.string(),
  name: z.string().optional(),
  /** The document or forwarded message that it is a part of. Only the channel reads this. */
  partOf: z.string().optional(),
  /** A voice message's words, if they came with it. */
  transcript: z.string().optional(),
});
export type Attachment = z.infer<typeof AttachmentSchema>;

export const MessageSchema = z.object({
  /** Unique across channels, and the same each time the message is delivered. */
  id: z.string(),
  chat: z.string(),
  sender: PersonSchema,
  /** As typed, without the bot's own mention. Other people appear as `@name`. */
  text: z.string(),
  /** Whether this is a direct chat or the bot is mentioned. */
  addressed: z.boolean(),
  /** Everyone mentioned, apart from the bot. */
  mentions: z.array(PersonSchema),
  /** The message that this one replies to. */
  parent: z.string().optional(),
  /** Set inside a thread, where answers have to be replies. */
  threaded: z.boolean().optional(),
  /** Which thread, where one chat has several. */
  thread: z.string().optional(),
  attachments: z.array(AttachmentSchema),
  /** The platform's name for a kind of message that cannot be used, such as `sticker`. */
  unsupported: z.string().optional(),
  sentAt: z.number(),
  /** The original `sentAt` of a message that was held or confirmed, and now counts as new. */
  firstSentAt: z.number().optional(),
});
export type Message = z.infer<typeof MessageSchema>;

export const FormValuesSchema = z.record(z.string(), z.union([z.string(), z.array(z.string())]));

export const ClickSchema = z.object({
  /** The message that holds the card. */
  message: z.string(),
  /** The chat without its topic, which a click does not carry. */
  room: z.string(),
  person: PersonSchema,
  button: z.string(),
  form: FormValuesSchema.optional(),
});
export type Click = z.infer<typeof ClickSchema>;

export const EnvelopeSchema = z.object({
  chat: z.string(),
  /** Sending twice under one uuid makes one message. */
  uuid: z.string(),
  /** The message to answer. If it is gone, the channel sends to the chat itself. */
  replyTo: z.string().optional(),
});
export type Envelope = z.infer<typeof EnvelopeSchema>;
