// What agents report and sessions store. Each schema is the source of the type of the same name.
import * as z from 'zod';
import { ToolCall } from '../permissions/call.ts';

export const Question = z.object({
  question: z.string(),
  header: z.string().optional(),
  multiSelect: z.boolean(),
  options: z.array(z.object({ label: z.string(), description: z.string().optional() })),
  /** Set in a form, whose fields take only their own kind of value. */
  field: z
    .object({
      required: z.boolean(),
      type: z.enum(['string', 'number', 'integer', 'boolean', 'array']),
      minimum: z.number().optional(),
      maximum: z.number().optional(),
    })
    .optional(),
});
export type Question = z.infer<typeof Question>;

export const Ask = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('permission'), call: ToolCall, reason: z.string().optional() }),
  z.object({
    kind: z.literal('question'),
    questions: z.array(Question),
    /** Set when an MCP server asks, and not the agent. */
    form: z.object({ server: z.string(), message: z.string() }).optional(),
  }),
  z.object({ kind: z.literal('plan'), plan: z.string() }),
  z.object({ kind: z.literal('trust'), folder: z.string() }),
  /** Anything else that waits on the screen. It is answered with `keys`. */
  z.object({ kind: z.literal('dialog'), screen: z.string() }),
]);
export type Ask = z.infer<typeof Ask>;

export const Answer = z.discriminatedUnion('kind', [
  /** `feedback` is what was typed beside the approval of a plan. */
  z.object({ kind: z.literal('allow'), feedback: z.string().optional() }),
  /** The turn carries on; `feedback` tells the agent what to do instead. */
  z.object({ kind: z.literal('deny'), feedback: z.string().optional() }),
  /** One list per question, of option labels or free text. */
  z.object({ kind: z.literal('answers'), answers: z.array(z.array(z.string())) }),
]);
export type Answer = z.infer<typeof Answer>;

export const Answered = z.object({ kind: z.literal('answered'), text: z.string() });

export const Failed = z.object({
  kind: z.literal('failed'),
  error: z.string(),
  /** A later try may not meet this fault: overload, a rate limit, the network. */
  retryable: z.boolean(),
  /** `hook`: one of the user's own turned the prompt away. `too-long`: it does not fit the model's context. */
  cause: z.enum(['login', 'hook', 'too-long']).optional(),
  /** When the usage limit that caused it ends, if the agent knows that more exactly than `error` says. */
  resetsAt: z.number().optional(),
});

export type Outcome = z.infer<typeof Answered> | z.infer<typeof Failed> | { kind: 'stopped' };

export const Task = z.object({ title: z.string(), status: z.enum(['pending', 'active', 'done']) });
export type Task = z.infer<typeof Task>;

export const Tokens = z.object({ input: z.number(), output: z.number(), cached: z.number() });
export type Tokens = z.infer<typeof Tokens>;

/** With a `sign` of -1, it subtracts `b`. */
export const addTokens = (a: Tokens, b: Tokens, sign: 1 | -1 = 1): Tokens => ({
  input: a.input + sign * b.input,
  output: a.output + sign * b.output,
  cached: a.cached + sign * b.cached,
});

/** How much of one of an account's periods has been used. */
export const Quota = z.object({ minutes: z.number(), usedPercent: z.number(), resetsAt: z.number().optional() });
export type Quota = z.infer<typeof Quota>;

/** Something that an agent has set going and that can outlast its turn. */
export const Job = z.object({
  /** The same after the bot restarts, and never reused. */
  id: z.string(),
  /** A server is a command that does not end by itself. */
  kind: z.enum(['command', 'subagent', 'wake-up']),
  /** The command line, the subagent's task, or what the agent means to do on waking. */
  title: z.string(),
  /** When a wake-up is next due, if the agent says. */
  dueAt: z.number().optional(),
});
export type Job = z.infer<typeof Job>;

export const JobOutcome = z.discriminatedUnion('kind', [
  /** It ran to its end. `output` is the last of what it printed. */
  z.object({
    kind: z.literal('finished'),
    ok: z.boolean(),
    exitCode: z.number().optional(),
    output: z.string().optional(),
  }),
  /** By `stopJob`, with its turn, by the agent itself, or at the desk. */
  z.object({ kind: z.literal('stopped') }),
  /** It ended because the driver had to launch the program again. */
  z.object({ kind: z.literal('relaunched') }),
]);
export type JobOutcome = z.infer<typeof JobOutcome>;
