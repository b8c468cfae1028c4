import * as z from 'zod';
import { Answer, Ask } from '../agents/schemas.ts';
import { Review } from '../permissions/permissions.ts';
import { Rule } from '../permissions/rules.ts';
import { PersonSchema } from '../person.ts';

const Raised = z.object({
  id: z.string(),
  ask: Ask,
  /** Whom it waits for, and the message that its card answers. */
  asker: PersonSchema.optional(),
  replyTo: z.string().optional(),
  /** What 总是允许 would add. */
  rule: Rule.optional(),
  review: Review.optional(),
  /** What the agent wrote before a question, which is often what the question is about. */
  preface: z.string().optional(),
  /** Messages about several questions, which go to the agent with the choices on their card. */
  remarks: z.array(z.object({ text: z.string(), message: z.string() })).optional(),
  raisedAt: z.number(),
  /** The request whose card it shares. Without one, it has a card of its own. */
  card: z.string().optional(),
  /** Its card offers `sandbox` mode. */
  offersSandbox: z.boolean().optional(),
});

/** Who answered, and in which message if not by button. */
const Source = z.object({ by: PersonSchema.optional(), message: z.string().optional() });

/** A click has already redrawn its card. Any other answer needs `redraw`. */
export type Source = z.infer<typeof Source> & { redraw?: boolean };

const WithdrawReason = z.enum(['answered-in-terminal', 'turn-ended', 'session-ended']);
export type WithdrawReason = z.infer<typeof WithdrawReason>;

/** What waits on a person. */
export const Request = z.discriminatedUnion('state', [
  /** `revising`: this person will say what to change in their next message. */
  Raised.extend({ state: z.literal('open'), revising: PersonSchema.optional() }),
  Raised.extend({ state: z.literal('answered'), answer: Answer, ...Source.shape }),
  Raised.extend({ state: z.literal('withdrawn'), reason: WithdrawReason }),
]);
export type Request = z.infer<typeof Request>;

export type OpenRequest = Extract<Request, { state: 'open' }>;
