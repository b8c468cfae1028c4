import type { AgentEvent, Answer } from '../../agent.ts';
import type { Notes } from './notes.ts';

/** What is not worth keeping through a restart of the bot. */
interface LiveState {
  /** When the program last showed a sign of life, or was sent a prompt. */
  lastEventAt: number;
  /** Lines of the message being written. Their hooks run side by side, so they arrive in any order. */
  message: { id?: string; lines: Record<number, string> };
  /** A line of each message that was displayed in this turn; empty once the transcript has the message. */
  displayed: Record<string, string>;
  /** The prompts of the last few turns, whose hooks may still come late. */
  pastPrompts: string[];
  /** The last of what each command job has printed. */
  outputs: Record<string, string>;
  /** By request: how many of its hooks are waiting for an answer. */
  connected: Record<string, number>;
  /** Answers whose hooks may call again. */
  answers: Record<string, Answer>;
  answeredAt: number;
  /** By request: since when it has looked as if it no longer waits. */
  seemsClosedSince: Record<string, number>;
  /** Claude Code was last seen in its own plan mode. */
  planning?: boolean;
  /** The turn that the driver is stopping. */
  interrupting?: string;
  /** The model that the session last heard of. */
  model?: string;
  idleSince?: number;
  dialogSince?: number;
  /** A usage limit has ended a turn, and the menu about it may still open until this time. */
  menuDueBy?: number;
  /** The dialog, and the notice of a retry or a slow hook, that the session last heard of. */
  shownDialog?: string;
  shownNotice?: string;
}

export interface DriverState {
  notes: Notes;
  live: LiveState;
}

export type DriverEffect =
  | { type: 'emit'; event: AgentEvent }
  /** Lets a waiting hook go, with a decision or without. */
  | { type: 'reply'; request: string; answer?: Answer }
  | { type: 'find-leftovers'; turn: string }
  | { type: 'send-again'; text: string }
  | { type: 'press-enter' }
  | { type: 'make-room' }
  | { type: 'close-limit-menu' }
  | { type: 'restore-mode' };

/** One transition under way: a draft of the next state, and its effects so far. */
export interface DriverStep extends DriverState {
  now: number;
  effects: DriverEffect[];
}

export const initialState = (notes: Notes): DriverState => ({
  notes,
  live: {
    lastEventAt: 0,
    message: { lines: {} },
    displayed: {},
    pastPrompts: [],
    outputs: {},
    connected: {},
    answers: {},
    answeredAt: 0,
    seemsClosedSince: {},
  },
});

export function emit(step: DriverStep, event: AgentEvent): void {
  step.effects.push({ type: 'emit', event });
}
