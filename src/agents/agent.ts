import type { Log } from '../log.ts';
import type { Grant, ToolCall, Verdict } from '../permissions/call.ts';
import { Policy } from '../permissions/modes.ts';
import type { Boundary } from '../permissions/sandbox/boundary.ts';
import type { Routes } from '../route.ts';
import type { Tmux } from '../tmux/tmux.ts';
import type { Answer, Ask, Job, JobOutcome, Outcome, Question, Quota, Task, Tokens } from './schemas.ts';

export type { Answer, Ask, Job, JobOutcome, Outcome, Question, Task, Tokens, ToolCall, Verdict };
export { Policy };

/** What happens during a turn. `turn` is the id of its prompt, or one that the driver makes up if it sent none. */
export type TurnEvent = { turn: string } & (
  | { type: 'accepted' }
  /** Someone typed this "at the desk", that is, straight into the agent's terminal. It stands in for `accepted`. */
  | { type: 'desk'; text: string }
  /**
   * The agent began this turn by itself, because `job` ended or came due, or else to carry on from its last turn.
   * It stands in for `accepted`, and comes before that job's `job-ended` or after it.
   */
  | { type: 'woke'; job?: string }
  /** A message for the reader is complete. All but the answer itself are reported so before `ended`, in order. */
  | { type: 'said'; id: string; text: string }
  /** This turn has started a job. For a command, this takes the place of `tool-done`. */
  | { type: 'job'; job: Job; call?: string }
  /** The agent is busy with something else, such as a slow hook, and will take the prompt after it. */
  | { type: 'busy'; notice: string }
  /** The whole of the message being written, so far. */
  | { type: 'text'; text: string }
  | { type: 'tool'; call: ToolCall }
  | { type: 'tool-done'; call: ToolCall; ok: boolean; exitCode?: number; output: string }
  /** The call was turned down, and no `tool-done` follows. */
  | { type: 'tool-refused'; id: string }
  | { type: 'tasks'; tasks: Task[] }
  /** The model's API failed and the agent is trying again. */
  | { type: 'retrying'; notice: string }
  /** Tokens used since the last such event. It may follow `ended`. */
  | { type: 'usage'; tokens: Tokens }
  | { type: 'ended'; outcome: Outcome }
);

export type AgentEvent =
  | TurnEvent
  /** The id to resume with, whenever it is learnt or changes. One that `continues` has all of the launch's conversation. */
  | { type: 'conversation'; id: string; continues?: true }
  /** The model that is really answering. */
  | { type: 'model'; name: string }
  | { type: 'quota'; windows: Quota[] }
  /** `id` stays the same when the request is raised again after the bot restarts, and is never reused. */
  | { type: 'request'; id: string; ask: Ask }
  /** The request no longer waits: it was answered in the terminal, or its dialog has gone. */
  | { type: 'request-closed'; id: string }
  | { type: 'job-ended'; id: string; outcome: JobOutcome }
  /** The program died, or tmux did. Its turn and requests died with it, and the driver has let go of everything. */
  | { type: 'lost'; detail: string };

/** The session, as a driver sees it. */
export interface Host {
  /** Stores the event before it returns, and ignores a repeat. So a driver emits first, and updates its notes after. */
  emit(event: AgentEvent): void;
  /** Judges a call by the running turn's policy and the user's `grants`. Where it may change files, this awaits `beforeWrite`. */
  gate(call: ToolCall, grants?: Grant[]): Promise<Verdict>;
  /** Takes the turn's first snapshot, once. Await it before the agent can write without passing `gate`. */
  beforeWrite(): Promise<void>;
}

export interface Prompt {
  turn: string;
  /** Plain text, whatever it starts with; or the arguments of `command`. */
  text: string;
  /** One of `Agent.commands()`, by name, or `compact`. */
  command?: string;
  /** Absolute paths. */
  images: string[];
  policy: Policy;
  model?: string;
}

export interface Launch {
  /** The session's name, and its tmux session's. */
  name: string;
  cwd: string;
  /** A private folder for the driver's own files. It outlives the bot. */
  dir: string;
  /** The whole environment. */
  env: Record<string, string>;
  /** The variables in `env` that come from a profile. They must win over the user's own settings and login. */
  profile?: Record<string, string>;
  /** The conversation to resume; with `fork`, to continue in a copy. One that no longer exists starts afresh. */
  conversation?: string;
  fork?: boolean;
  /** What the first prompt is likely to use. */
  policy: Policy;
  model?: string;
  /** Added to the system prompt. */
  instructions: string;
  /** Folders outside the project that the agent may read without asking. */
  readable: string[];
  /** larkmux's own files and folders. Reading them asks, even inside the project. */
  privatePaths?: string[];
  /** What the sandbox allows at this moment. Without it, commands ask in `sandbox` mode as they do in `edits`. */
  boundary?(): Boundary;
  /** Gives the protected names placeholders that last, for an agent whose sandboxes would remove each other's. */
  setPlaceholders?(): void;
}

/** One running agent program, from `start` until `close`, `detach` or a `lost` event. It is not used again. */
export interface Driver {
  /**
   * Adopts the program if it is still running, first emitting what happened meanwhile; else launches it.
   * Resolves when it can take a prompt, which may need requests answered first. Rejects with a `Refusal`
   * when trying again cannot help (not installed, hooks disabled, trust declined), having cleaned up.
   */
  start(): Promise<'adopted' | 'launched'>;
  /**
   * Delivers a prompt; `accepted` and `ended` follow as events. While a dialog or a desk turn is in the way
   * it waits. It does nothing for a turn that the adopted program has already taken.
   */
  prompt(prompt: Prompt): Promise<void>;
  /** Adds to the running turn. Resolves false if this agent cannot, or not at this moment. */
  steer(text: string): Promise<boolean>;
  answer(request: string, answer: Answer): Promise<void>;
  /** Ends the turn and the commands it runs, or abandons a waiting `prompt`. Resolves when it can take the next. */
  interrupt(): Promise<void>;
  /** Ends one job, between turns or during one; `job-ended` follows. Absent where the agent has no jobs. */
  stopJob?(id: string): Promise<void>;
  /** The chat's mode has been narrowed. Only for an agent that keeps its last policy for turns that it is not sent. */
  narrow?(policy: Policy): Promise<void>;
  /** After a `start` that launched: the ids of the earlier program's jobs that still run. Absent if none can. */
  survivingJobs?(): string[];
  /** Starts an empty conversation. Only called between turns. */
  clear(): Promise<void>;
  /** Absent where there is no terminal. */
  terminal?: { screen(): Promise<string>; keys(keys: string[]): Promise<void> };
  pid(): number | undefined;
  /** Ends the program and every process it started. Emits nothing. */
  close(): Promise<void>;
  /** The bot is stopping: let go, and leave the program running if it can be adopted later. */
  detach(): Promise<void>;
}

export interface SlashCommand {
  /** As installed, without the leading `/` or `$`: `gsd-plan-phase`, `gsd:plan-phase`. */
  name: string;
  description?: string;
  argumentHint?: string;
}

export interface PastConversation {
  id: string;
  title: string;
  updatedAt: number;
}

export type AgentHealth =
  | { state: 'ready'; version: string }
  /** `fix` is a command to run, a setting to change, or for `broken` the fault itself. */
  | { state: 'missing' | 'unsupported' | 'logged-out' | 'hooks-disabled' | 'broken'; version?: string; fix: string };

/** One kind of agent. */
export interface Agent {
  readonly name: string;
  /** How people know it: `Claude Code`. */
  readonly title: string;
  /** Names to offer in the picker. Any other is passed on as typed. */
  readonly models: string[];
  readonly canFork: boolean;
  /** In a turn begun in `auto` or `bypass` it acts without passing `Host.gate`, whatever the mode becomes. */
  readonly skipsGateWhenTrusted?: boolean;
  /** Handlers for this agent's hooks on the control socket. */
  readonly routes?: Routes;
  /** Whether the program is on PATH. Starts no process. */
  installed(): boolean;
  /** With `cwd`, that project's own settings count too. */
  check(cwd?: string): Promise<AgentHealth>;
  /** The quick part of `check`, which touches no settings or login. */
  checkVersion?(): Promise<AgentHealth>;
  /** Whether a dialog says that the agent has no way to judge calls in `auto`. */
  cannotJudge?(screen: string): boolean;
  /** Whether the user has told this agent to trust exactly this folder. */
  trusts?(cwd: string): boolean;
  /** If the user has told this agent to trust the folder `original`, has it trust the repository `copy` too. */
  extendTrust?(original: string, copy: string): void;
  /** Commands and skills installed in the project or for the user, read from disk. */
  commands(cwd: string): Promise<SlashCommand[]>;
  /** Newest first, including those begun outside larkmux. */
  conversations(cwd: string): Promise<PastConversation[]>;
  /** Where it keeps conversations, in files named after their ids. A profile may have another such folder. */
  conversationFolder?(env: Record<string, string>): string;
  /** The conversation that one of those files was copied from, if it cannot be opened without that one's files. */
  originalOf?(file: string): string | undefined;
  open(launch: Launch, host: Host): Driver;
}

/** What every kind of agent is built from. */
export interface AgentContext {
  tmux: Tmux;
  log: Log;
  /** The environment that programs are found and checked in. */
  env: Record<string, string>;
  controlSocket: string;
}

/** These events count even when they come from a program that is being closed. */
export const isAboutAccount = ({ type }: AgentEvent): boolean => type === 'usage' || type === 'quota';
