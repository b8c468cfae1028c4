import * as z from 'zod';
import { Rule } from '../permissions/rules.ts';
import { Checkout } from '../projects/checkout.ts';
import { PastJob, SessionJob } from './job.ts';
import { Request } from './request.ts';
import { Cause, Turn } from './turn.ts';

/** The role of a chat's own session in a checkout, as against a worker's. */
export const MAIN = 'main';

/** The profile that a session's program was last launched on. */
const ProfileInUse = z.object({
  name: z.string(),
  /** The version of the profile's file. */
  version: z.number().optional(),
  /** The chat's own choice, while that is at its limit and this one is the fallback. */
  standsInFor: z.string().optional(),
  /** The folder in which the agent keeps conversations on this profile. */
  conversations: z.string().optional(),
});
export type ProfileInUse = z.infer<typeof ProfileInUse>;

/** What is stored of a session. */
export const SessionRecord = z.object({
  id: z.string(),
  chat: z.string(),
  checkout: Checkout,
  agent: z.string(),
  role: z.string(),
  /** What a worker's tmux name ends with. */
  suffix: z.string().optional(),
  /** Its tmux name, for as long as its program may be running. */
  name: z.string().optional(),
  conversation: z.string().optional(),
  /** `conversation` is another session's, to be continued in a copy. */
  fork: z.boolean().optional(),
  /** Absent for the agent's own account. */
  profile: ProfileInUse.optional(),
  /** The conversation that it had before a change of profile, until the model has answered on the new one. */
  movedFrom: z.string().optional(),
  /** The model that last answered. */
  model: z.string().optional(),
  /** Its program died while idle, which the next turn will mention. */
  lost: z.boolean().optional(),
  /** In order of arrival, until each has been reported. */
  turns: z.array(Turn),
  requests: z.array(Request),
  jobs: z.array(SessionJob).default([]),
  pastJobs: z.array(PastJob).default([]),
  /** The cause of the last turn that the agent worked on. */
  lastCause: Cause.optional(),
  /** The snapshot that ended the last turn that may have written. */
  lastSnapshot: z.string().optional(),
  /** Members' rules, which last for the conversation. */
  rules: z.array(Rule),
  usedAt: z.number(),
});

export type SessionRecord = z.infer<typeof SessionRecord>;

type Identity = Pick<SessionRecord, 'id' | 'chat' | 'checkout' | 'agent' | 'role'>;

export const newRecord = (identity: Identity, now: number): SessionRecord => ({
  ...identity,
  turns: [],
  requests: [],
  jobs: [],
  pastJobs: [],
  rules: [],
  usedAt: now,
});

/** Nothing of it runs, and nothing of it waits to be done or reported. */
export const isDormant = ({ name, turns, jobs, requests }: SessionRecord): boolean =>
  name === undefined && turns.length === 0 && jobs.length === 0 && requests.every(({ state }) => state !== 'open');
