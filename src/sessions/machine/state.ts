import type { Person } from '../../../cards/card.ts';
import type { AgentEvent, Answer } from '../../agents/agent.ts';
import type { Policy } from '../../permissions/modes.ts';
import type { Rule } from '../../permissions/rules.ts';
import type { Activity } from '../activity.ts';
import type { Interruption } from '../job.ts';
import type { ProfileInUse, SessionRecord } from '../record.ts';
import type { OpenRequest, Source } from '../request.ts';
import { attemptId, isLimited, isLive, type Turn, type TurnSpec, type Wait } from '../turn.ts';

export type Arriving = Pick<OpenRequest, 'id' | 'ask'>;

/** All that a session knows. Only `record` is stored: the rest is worked out again after a restart. */
export interface SessionState {
  record: SessionRecord;
  /** The attempt at a turn that this process has handed to the agent. */
  sent?: string;
  /** Requests that are still being reviewed. One that is withdrawn meanwhile is never shown. */
  arriving: Arriving[];
  /** The ended turns and jobs whose reports are under way. */
  reporting: string[];
  /** What each live turn is doing at this moment. */
  activity: Record<string, Activity>;
}

export const initialState = (record: SessionRecord): SessionState => ({
  record,
  arriving: [],
  reporting: [],
  activity: {},
});

/** What people ask of a session, where only its machine has to act. */
export type Instruction =
  | { type: 'stop-job'; job: string; by: Person }
  | { type: 'revise'; request: string; by: Person }
  | { type: 'remark'; request: string; text: string; message: string }
  /** The turns that the agent does not have yet are to use this model, and a wait for a usage limit ends. */
  | { type: 'use-model'; model?: string }
  /** Ends a wait for a usage limit. */
  | { type: 'try-now' };

export type SessionEvent =
  // What the agent reports.
  | Exclude<AgentEvent, { type: 'usage' | 'quota' | 'lost' }>
  // What people and workflows ask for.
  | Instruction
  | { type: 'submit'; spec: TurnSpec }
  | { type: 'stop'; turn: string; by: Person; lostAccess?: boolean }
  | { type: 'withdraw'; turn: string; steered: boolean }
  | ({ type: 'answer'; request: string; answer: Answer } & Source)
  | { type: 'enter-sandbox' }
  | { type: 'set-rules'; rules: Rule[] }
  /** Goes on in another conversation, or in an empty one. */
  | { type: 'switch'; conversation?: string }
  // Usage limits.
  | { type: 'limited'; attempt: string; wait?: Pick<Wait, 'words' | 'profile' | 'until' | 'stated'> }
  | { type: 'time-passed' }
  // What becomes of the agent's program.
  | { type: 'profile'; profile?: ProfileInUse }
  /** It has been given a tmux name, or has given its name up. */
  | { type: 'named'; name?: string }
  /** The last program could not be adopted. `stale` are the requests that it had raised; `error` is as for `lost`. */
  | { type: 'replaced'; stale: string[]; survivingJobs: string[]; error: string }
  | { type: 'ended-program'; why: Interruption }
  /** `error` is what a turn fails with if it cannot be tried again. */
  | { type: 'lost'; error: string }
  /** The program was ended on purpose, for the running turn to go on in another. */
  | { type: 'relaunch-turn' }
  /** The program can take prompts. */
  | { type: 'started' }
  /** The bot has started again. */
  | { type: 'restarted' }
  // What the effects below come back with.
  /** With an `answer`, it is not put to anyone. */
  | {
      type: 'reviewed';
      request: string;
      answer?: Answer;
      found?: Pick<OpenRequest, 'rule' | 'review' | 'offersSandbox'>;
    }
  /** Its context has been cleared if it asked for that, and `policy` is what the chat's mode now leaves it. */
  | { type: 'prepared'; turn: string; policy: Policy }
  | { type: 'not-sent'; attempt: string; error: string; retryable: boolean }
  | { type: 'snapshot'; turn: string; before?: string; error?: string }
  | { type: 'turn-reported'; turn: string; after?: string }
  | { type: 'jobs-reported'; jobs: string[] };

export type EventOf<Type extends SessionEvent['type']> = Extract<SessionEvent, { type: Type }>;

/** Work for the session to do. Each can be done twice without harm, since a crash may come before its answer. */
export type SessionEffect =
  | { type: 'send'; turn: string }
  | { type: 'report-turn'; turn: string }
  | { type: 'show-wait'; turn: string }
  | { type: 'report-jobs'; jobs: string[] }
  | { type: 'stop-job'; job: string }
  | { type: 'review-request'; request: string }
  | { type: 'show-request'; request: string }
  | { type: 'deliver-answer'; request: string };

/** One event being applied: a draft of the state to change, and the effects so far. */
export interface SessionStep {
  state: SessionState;
  /** The same as `state.record`. */
  record: SessionRecord;
  effects: SessionEffect[];
  now: number;
}

/** A turn typed at the desk can be running while one from the chat waits to be sent. The running one is current. */
export const currentTurn = ({ turns }: SessionRecord): Turn | undefined =>
  turns.find(({ phase }) => phase.state === 'running') ?? turns.find((turn) => isLive(turn) || isLimited(turn));

/** Nothing if that attempt has been given up, or its turn has been reported. */
export const turnOfAttempt = ({ turns }: SessionRecord, attempt: string): Turn | undefined =>
  turns.find((turn) => attemptId(turn) === attempt);

export const endedTurns = ({ turns }: SessionRecord): Turn[] => turns.filter(({ phase }) => phase.state === 'ended');

export const queuedTurns = ({ turns }: SessionRecord): Turn[] => turns.filter(({ phase }) => phase.state === 'queued');

export const openRequests = ({ requests }: SessionRecord): OpenRequest[] =>
  requests.filter((request) => request.state === 'open');

export const findById = <T extends { id: string }>(items: T[], id: string): T | undefined =>
  items.find((item) => item.id === id);
