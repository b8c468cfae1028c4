import * as z from 'zod';
import { unquote } from '../chat/parse.ts';
import type { Context } from '../chat/workflow.ts';
import { Policy } from '../permissions/modes.ts';
import { PersonSchema } from '../person.ts';
import { Checkout, withCheckout } from '../projects/checkout.ts';
import { Changes } from '../projects/snapshots/compare.ts';
import { CommandRun, Trace } from '../sessions/trace.ts';
import { digest } from '../store/store.ts';
import { Attempt, Fault } from './attempt.ts';
import { Step, Worker } from './step.ts';

/** What a workflow chooses when it starts a run. */
const Settings = z.object({
  title: z.string(),
  chat: z.string(),
  checkout: Checkout,
  /** Mentioned when the run needs someone, and when it ends. */
  asker: PersonSchema.optional(),
  replyTo: z.string().optional(),
  /** The session that gets its `advance_step` turns. Defaults to the chat's own. */
  session: z.string().optional(),
  /** A session of its own that gets those turns instead. */
  worker: Worker.optional(),
  /** The widest policy that any of its turns gets, whatever the step asks for and the chat's mode becomes. */
  ceiling: Policy.optional(),
  /** It does not take the checkout's write lock: it neither waits for other runs nor keeps them waiting. */
  shared: z.boolean().optional(),
  /** Its folder is not one of the workspace's projects, so no snapshots are taken of it. */
  outsideWorkspace: z.boolean().optional(),
  /** It shows no card while all goes well, because its turns show their own. */
  hidden: z.boolean().optional(),
  /** A hidden run that shows no card for its check either, because its workflow's card tells of that. */
  silent: z.boolean().optional(),
});

export interface RunSpec extends z.infer<typeof Settings> {
  /** Pass the id of the message or click. Starting a run again with the same cause returns the first run. */
  cause: string;
  /** Defaults to the chat's agent. */
  agent?: string;
  steps: Step[];
}

export type RunOrigin = Pick<RunSpec, 'cause' | 'chat' | 'asker' | 'replyTo' | 'ceiling'>;

/** For a run that the message or click in `ctx` asks for. */
export const askedIn = ({ id, chat, person, address, ceiling }: Context): RunOrigin => ({
  cause: id,
  chat: chat.id,
  asker: person,
  replyTo: address.replyTo,
  ceiling,
});

const Blocker = z.object({
  /** `declared` comes from a `mark_blocked` step or `larkmux task block`; `error` is a failure of larkmux itself. */
  cause: z.enum([...Fault.exclude(['stopped']).options, 'declared', 'error']),
  detail: z.string(),
  suggestion: z.string().optional(),
});

/** The states in which a run can be told to stop. */
const Halt = z.discriminatedUnion('state', [
  z.object({ state: z.literal('paused') }),
  z.object({ state: z.literal('blocked'), blocker: Blocker }),
  z.object({ state: z.literal('cancelled'), by: PersonSchema.optional() }),
]);
export type Halt = z.infer<typeof Halt>;

const Active = z.object({
  /** `stale` is `executing` with no recent sign of life. */
  state: z.enum(['executing', 'stale']),
  /** When the current step began. It is stored before the step acts, and absent between steps. */
  startedAt: z.number().optional(),
  /** When to try again after a retryable fault. */
  notBefore: z.number().optional(),
  /** A request to stop, which takes effect when the current step has ended. */
  halt: Halt.optional(),
});
export type Active = z.infer<typeof Active>;

const Verification = z.enum(['verified', 'unverified', 'unchanged']);
export type Verification = z.infer<typeof Verification>;

const Phase = z.discriminatedUnion('state', [
  // Waiting for its checkout's write lock.
  z.object({ state: z.literal('idle') }),
  Active,
  z.object({ state: z.literal('waiting-user') }),
  Halt,
  z.object({ state: z.literal('completed'), verdict: Verification }),
]);
export type Phase = z.infer<typeof Phase>;

/** A person's answer to the current step, or their skipping it. It becomes that step's outcome. */
const Reply = z.object({ text: z.string(), by: PersonSchema.optional(), skipped: z.boolean().optional() });
export type Reply = z.infer<typeof Reply>;

/** What snapshots and tool events saw of the whole run. */
const Evidence = z.object({
  changes: Changes.optional(),
  /** Files that changed meanwhile and are not its work. */
  besides: z.object({ check: z.array(z.string()), others: z.array(z.string()) }).optional(),
  commands: z.array(CommandRun),
  unlisted: Trace.shape.unlisted,
});
export type Evidence = z.infer<typeof Evidence>;

const Fields = Settings.extend({
  id: z.string(),
  kind: z.string(),
  /** Belongs to its kind, which has the schema for it. */
  data: z.unknown(),
  agent: z.string(),
  /** The language of the titles of its steps. */
  lang: z.enum(['zh', 'en']),
  phase: Phase,
  /** What is still to do. The first is the current step. */
  queue: z.array(Step),
  /** Every attempt that has ended, oldest first. */
  log: z.array(Attempt),
  reply: Reply.optional(),
  /** The words with which a person continued it from a block, until the next attempt has ended. */
  answer: Reply.optional(),
  /** The id of the message that last answered a question, so that it is recognised if handled again after a crash. */
  answeredIn: z.string().optional(),
  /** Retryable faults in a row. */
  retries: z.number(),
  /** How many times it has called for a person. Buttons carry this count, so those of an earlier call expire. */
  calls: z.number(),
  /** The latest progress note, from `larkmux task update`. */
  note: z.string().optional(),
  createdAt: z.number(),
  /** When it entered its current state. */
  since: z.number(),
  /** Gathered once it has ended. */
  evidence: Evidence.optional(),
});

export interface Run<Data = unknown> extends z.infer<typeof Fields> {
  data: Data;
}

export const Run: z.ZodType<Run> = withCheckout(Fields);

export const runId = (cause: string): string => digest(cause).slice(0, 10);

/** A run's id as a person has typed or pasted it. */
export const typedRunId = (typed: string): string => unquote(typed).normalize('NFKC').toLowerCase();

/** Names the current attempt and its turn, so that repeating it after a crash finds it already done. */
export const attemptIdOf = (run: Run): string => `run-${run.id}-${run.log.length}`;

export const isActive = (phase: Phase): phase is Active => phase.state === 'executing' || phase.state === 'stale';

/** Its current step has begun. */
export const isActing = (phase: Phase): phase is Active => isActive(phase) && phase.startedAt !== undefined;

/** It goes on by itself: it is at work, or waits for the write lock. */
export const isMoving = ({ phase }: Run): boolean => phase.state === 'idle' || isActive(phase);

/** It stands still until a person continues it. */
export const isHalted = ({ phase }: Run): boolean => phase.state === 'paused' || phase.state === 'blocked';

/** It stands still, or will when its step ends. */
export const canContinue = (run: Run): boolean => (isActive(run.phase) ? run.phase.halt !== undefined : isHalted(run));

export const hasEnded = ({ phase }: Run): boolean => phase.state === 'completed' || phase.state === 'cancelled';

export function progressOf({ log, queue }: Run): { done: number; total: number } {
  const done = log.filter(({ finished, step }) => finished && !step.internal).length;
  return { done, total: done + queue.filter(({ internal }) => !internal).length };
}
