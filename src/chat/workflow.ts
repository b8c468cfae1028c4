import type { ZodType } from 'zod';
import type { Block, Button, Card, FormValues, Person } from '../../cards/card.ts';
import type { Lang, Phrase } from '../../cards/wording.ts';
import type { Policy } from '../permissions/modes.ts';
import type { Checkout } from '../projects/checkout.ts';
import type { Project } from '../projects/projects.ts';
import type { Routes } from '../route.ts';
import type { Role } from './access.ts';
import type { Message } from './channel.ts';
import type { Chat } from './chats.ts';
import type { Address } from './outbox.ts';

/**
 * One message or click being handled. After a crash it is handled again with the same `id`: name what you start
 * (a turn, a run, a card) after it, and nothing happens twice.
 */
export interface Context {
  readonly id: string;
  /**
   * Aborted when this is taken back: stopped, recalled, or its sender loses access. After an `await`, call
   * `signal.throwIfAborted()` before you start anything. `conversations.submit`, `hold` and confirmations do so.
   */
  readonly signal: AbortSignal;
  readonly chat: Chat;
  readonly lang: Lang;
  readonly person: Person;
  readonly isOwner: boolean;
  /** Set when a program is asking in the person's name: nothing that this starts may get a wider policy. */
  readonly ceiling?: Policy;
  /** Absent for a click. */
  readonly message?: Message;
  /** Where answers go. */
  readonly address: Address;
  /** The `about` of the card that was replied to or clicked. */
  readonly about?: string;
  /** Sends a card. The function that it returns edits that card. */
  reply(card: Card): (card: Card) => void;
  /** Sends or edits the card with this key, where a later click must be able to edit it too. */
  show(key: string, card: Card): void;
  /**
   * Where the chat works. Call it before you start anything: with no project or no branch yet, it throws, and the
   * message is handled again once there is one.
   */
  checkout(): Checkout;
  /** The same as `checkout().project`, but it needs no branch. */
  project(): Project;
  /** Puts the message aside until `router.release` is called with the same reason. */
  hold(reason: string): void;
}

type HelpGroup = 'basics' | 'files' | 'sessions' | 'agents' | 'access' | 'gsd' | 'clawspec' | 'runs';

/** Declared once: help, routing and access checks all read this. */
export interface Command {
  /** In lower case, with its slash if it has one. */
  name: string;
  /** Other first words that mean this command. */
  matches?(word: string): boolean;
  role: Role;
  group: HelpGroup;
  /** Without one, it is left out of `/help`. */
  summary?: Phrase;
  usage?: Phrase;
  /** Does not wait for slow commands ahead of it in the chat. */
  urgent?: boolean;
  /** Doing it twice would do harm, so after a crash the person is told instead. */
  unrepeatable?: boolean;
  /** It only shows or asks something, so a shortcut to it is not used up. */
  keepsButton?: boolean;
  /** Words after it are refused, since they would be dropped. */
  noArguments?: boolean;
  run(ctx: Context, args: string, word: string): unknown;
}

/** What a kind of button does. */
export interface Action<T = unknown> {
  name: string;
  role: Role | ((data: T) => Role);
  data: ZodType<T>;
  urgent?: boolean;
  unrepeatable?: boolean;
  keepsButton?: boolean;
  /** Runs before the click is answered. Throw a `Refusal` to turn it down with a toast and keep the button. */
  check?(data: T, form: FormValues, person: Person): void;
  run(ctx: Context, data: T, form: FormValues): unknown;
}

/** Infers the data's type from its schema. */
export const action = <T>(declared: Action<T>): Action => declared as Action;

/** Work going on in a chat, as `/stop` sees it. */
export interface Live {
  /** Says which work this is, when there is a choice. */
  description: string;
  /** Stops it. With no choice to make, `/stop` does what this button does. */
  stop: Button;
  /** A job. `/stop` turns to it only when nothing else is running. */
  background?: boolean;
}

/** The order in which workflows are offered a message that is not a command. The first to take it ends the round. */
export const LISTENERS = [
  'attachments', // Voice, files without text, and kinds of message that cannot be used.
  'answers', // Answers to an agent's question or plan.
  'crew', // Replies to a `/code` stage.
  'run-answers', // Answers to a run's question.
  'promises', // Complaints that the agent has stalled, and replies to a promised run.
  'gsd', // Lists of GSD commands.
  'schedules', // Replies to the report of a schedule's tick.
  'clawspec', // The discussion of a change.
  'discussion', // What members say to each other is kept for the next prompt.
  'prompt', // Whatever else is said to the bot goes to the agent.
] as const;

interface Listener {
  /** Its place in `LISTENERS`. */
  listensAs: (typeof LISTENERS)[number];
  /** Hears a member's message, whether or not it is addressed to the bot. True means that it has been dealt with. */
  listen(ctx: Context, message: Message): boolean | Promise<boolean>;
}

/** A feature: its commands, its buttons and its share of the common commands. */
export type Workflow = Declarations & (Listener | { listensAs?: never; listen?: never });

interface Declarations {
  commands?: Command[];
  actions?: Action[];
  routes?: Routes;
  /** Helps a chat to choose a project, once a message has been held for lack of one. */
  noProject?(ctx: Context): unknown;
  /** Gives a chat the branch that it waits for. `request` is what the person said. */
  startBranch?(ctx: Context, request: string): Promise<void>;
  /** Surrounds a command that was typed, to look after the files in its message. */
  aroundCommand?(ctx: Context, message: Message, run: () => Promise<void>): Promise<void>;
  live?(chat: Chat): Live[];
  /** Lines for `/status`. */
  status?(chat: Chat): Block[];
  /** Called once sessions have been adopted, before any message is handled. */
  start?(): void;
}
