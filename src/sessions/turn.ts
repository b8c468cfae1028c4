import * as z from 'zod';
import type { TurnEvent } from '../agents/agent.ts';
import { Answered, Failed } from '../agents/schemas.ts';
import { Policy } from '../permissions/modes.ts';
import { PersonSchema } from '../person.ts';
import { Trace } from './trace.ts';

/** Who started a turn. */
export const Origin = z.object({
  /** `person` for a message or a button, `desk` for the terminal, `agent` for the agent itself, or a workflow's name. */
  kind: z.string(),
  /** The id of the run or change that it is for. */
  ref: z.string().optional(),
  /** Whatever else the workflow needs back when the turn ends. */
  data: z.unknown().optional(),
});
export type Origin = z.infer<typeof Origin>;

export const isFromWorkflow = ({ kind }: Origin): boolean => !['person', 'desk', 'agent'].includes(kind);

/** What a turn hands down to the jobs that it starts, and to a turn that the agent starts because of it. */
export const Cause = z.object({
  /** What people see in place of the prompt. */
  title: z.string(),
  policy: Policy,
  model: z.string().optional(),
  /** Mentioned when the turn needs someone. A turn typed at the desk has none. */
  asker: PersonSchema.optional(),
  /** The message that its cards answer. */
  replyTo: z.string().optional(),
});
export type Cause = z.infer<typeof Cause>;

export const causeOf = ({ title, policy, model, asker, replyTo }: Cause): Cause => ({
  title,
  policy,
  model,
  asker,
  replyTo,
});

/** What to ask an agent. */
const TurnSpec = Cause.extend({
  /** Submitting an id a second time does nothing, so derive it from the turn's cause. */
  id: z.string(),
  text: z.string(),
  /** One of the agent's own commands, with `text` as its arguments. */
  command: z.string().optional(),
  images: z.array(z.string()).optional(),
  /** What went with the words, such as a document, as lines for its cards. */
  along: z.array(z.string()).optional(),
  origin: Origin.default({ kind: 'person' }),
  /** No progress or result card, because a run's card tells of it. Requests are still shown. */
  quiet: z.boolean().optional(),
  /** Clear the context first. */
  fresh: z.boolean().optional(),
});
export type TurnSpec = z.input<typeof TurnSpec>;

export const Ending = z.discriminatedUnion('kind', [
  Answered,
  Failed,
  /** `by` is absent when it was stopped at the desk. With `lostAccess`, it is the asker, who may no longer give work. */
  z.object({ kind: z.literal('stopped'), by: PersonSchema.optional(), lostAccess: z.boolean().optional() }),
  /** Taken back before the agent began it. `steered`: its text went into the running turn. */
  z.object({ kind: z.literal('withdrawn'), steered: z.boolean() }),
]);
export type Ending = z.infer<typeof Ending>;

const Phase = z.discriminatedUnion('state', [
  z.object({ state: z.literal('queued') }),
  /** `interrupted`: an earlier attempt had begun, so the agent is asked to continue and not to start again. */
  z.object({ state: z.literal('sending'), interrupted: z.boolean(), afterLimit: z.boolean().optional() }),
  z.object({ state: z.literal('running') }),
  /** It waits for a usage limit to reset. */
  z.object({ state: z.literal('limited'), interrupted: z.boolean() }),
  /** `abandoned`: it was withdrawn while its prompt was on the way to the agent. */
  z.object({
    state: z.literal('ended'),
    ending: Ending,
    endedAt: z.number(),
    abandoned: z.boolean().optional(),
    /** It ended while it waited for a usage limit, so the agent had nothing of it. */
    atLimit: z.boolean().optional(),
  }),
]);

/** A wait for a usage limit. It lasts through every try, until the model answers or the turn ends. */
const Wait = z.object({
  /** The provider's own message about the limit. */
  words: z.string(),
  profile: z.string(),
  until: z.number(),
  /** Whether `until` is the provider's time, and not a guess. */
  stated: z.boolean(),
  since: z.number(),
  /** How many attempts have been refused since then. */
  tries: z.number(),
  /** It has a card of its own, and does not take the place of the turn's. */
  apart: z.boolean(),
  over: z.boolean().optional(),
});
export type Wait = z.infer<typeof Wait>;

export const Turn = TurnSpec.extend({
  phase: Phase,
  /** How often its agent was lost. */
  losses: z.number(),
  /** How many of its attempts a usage limit has refused. */
  refusals: z.number().optional(),
  /** A prompt of its own was refused, and stays in the conversation, where a later turn can read it. */
  leftPrompt: z.boolean().optional(),
  /** Its latest wait for a usage limit. */
  wait: Wait.optional(),
  /** When it was last taken up again after a limit. */
  resumedAt: z.number().optional(),
  /** Its agent had to be brought back, during this turn or just before. */
  recovered: z.boolean(),
  /** A request's card has come below its progress card. */
  asked: z.boolean().optional(),
  createdAt: z.number(),
  /** When the work began, which leaves out the wait in the queue. */
  startedAt: z.number().optional(),
  trace: Trace,
});
export type Turn = z.infer<typeof Turn>;

export const newTurn = (spec: TurnSpec, now: number): Turn => ({
  ...spec,
  origin: spec.origin ?? { kind: 'person' },
  phase: { state: 'queued' },
  losses: 0,
  recovered: false,
  createdAt: now,
  trace: Trace.parse({}),
});

/** The turn's id for the driver. Each attempt has its own, so that news of a dead one is never taken for the next. */
export const attemptId = ({ id, losses, refusals = 0 }: Turn): string =>
  losses + refusals === 0 ? id : `${id}#${losses + refusals}`;

/** No request of its present attempt was made before this. */
export const sentAt = (turn: Turn): number => turn.resumedAt ?? turn.startedAt ?? turn.createdAt;

export const isLimited = ({ phase }: Turn): boolean => phase.state === 'limited';

export const openWait = ({ wait }: Turn): Wait | undefined => (wait?.over ? undefined : wait);

/** Whether the model has done anything for it. */
export const hasBegun = ({ trace }: Turn): boolean => Boolean(trace.acted) || trace.tools + trace.said.length > 0;

/** Whether an event shows that the model has answered a request. */
export const isFromModel = (event: TurnEvent): boolean =>
  event.type === 'ended' ? event.outcome.kind === 'answered' : ['text', 'said', 'tool'].includes(event.type);

export const isLive = ({ phase }: Turn): boolean => phase.state === 'sending' || phase.state === 'running';

/** Whether the agent has yet to begin it. */
export const isWaiting = ({ phase }: Turn): boolean =>
  phase.state === 'queued' || ((phase.state === 'sending' || phase.state === 'limited') && !phase.interrupted);

/** Whether it was ended from the chat while the agent had it, so that the agent has still to be told. */
export const needsInterrupt = ({ phase }: Turn): boolean =>
  phase.state === 'ended' &&
  !phase.atLimit &&
  Boolean(phase.abandoned || (phase.ending.kind === 'stopped' && phase.ending.by));

/** The prompt as one text, to quote to the agent. */
export const asTyped = ({ command, text }: { command?: string; text: string }): string =>
  command ? `/${command} ${text}`.trim() : text;
