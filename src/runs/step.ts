import type { Person } from '../../cards/card.ts';
import { runWords } from '../../cards/runs/words.ts';
import type { Lang } from '../../cards/wording.ts';
import type { Policy } from '../agents/agent.ts';
import type { Changes, Span } from '../projects/snapshots/index.ts';
import type { Result } from '../sessions/results.ts';

interface Common {
  /** Its line on the run's card. */
  title: string;
  /** For its kind to know it again. */
  tag?: string;
  /** A real failure goes to `next`, instead of blocking the run. */
  mayFail?: boolean;
  /** Added by the engine, so it is not counted and `next` never hears of it. */
  internal?: boolean;
}

interface Work extends Common {
  /** The prompt, or the arguments of `command`. */
  text: string;
  /** One of the agent's own commands. */
  command?: string;
  /** Without one, the run's. */
  agent?: string;
  /** Without one, the chat's mode at the moment the turn starts. */
  policy?: Policy | 'at-least-edits';
  /** It gets no more than this, whatever the mode has become. */
  ceiling?: Policy;
  /** Clear the context first. */
  fresh?: boolean;
  /** The turn has its own progress and result cards. */
  loud?: boolean;
}

export interface Worker {
  /** The same chat, project, agent and role mean the same conversation, in this run or a later one. */
  role: string;
  /** What its tmux name ends with. */
  suffix: string;
  /** A new worker starts from a copy of the chat's conversation, if its agent can do that. */
  fork?: boolean;
}

export type TurnStep = Work &
  (
    | {
        type: 'advance_step';
        /** Nothing is sent: whoever started the run does the work, and says when it is done. */
        outside?: { before?: string };
      }
    | { type: 'spawn_subtask'; worker: Worker }
  );

export interface ScriptStep extends Common {
  type: 'run_script';
  /** For `sh`, in the project. A person must have seen it. */
  command: string;
  timeoutMs?: number;
  /** The project's check takes the place of `command`. */
  check?: { repairs: number };
}

export interface ArtifactStep extends Common {
  type: 'verify_artifact';
  /** From the project. It must be a folder, or a file that is not empty. */
  path: string;
  contains?: string;
  /** It may lie outside the project. */
  anywhere?: boolean;
}

export interface AskStep extends Common {
  type: 'ask_user';
  /** Markdown. */
  question: string;
  /** Buttons. A typed answer is taken as well. */
  choices?: string[];
  /** Makes it a confirmation of these, shown verbatim: only 确认 answers it, and 取消 cancels the run. */
  confirm?: string[];
}

/** Blocks the run. Continuing finishes this step, so that `next` can look at things afresh. */
export interface BlockStep extends Common {
  type: 'mark_blocked';
  reason: string;
  suggestion?: string;
}

export type Step = TurnStep | ScriptStep | ArtifactStep | AskStep | BlockStep;

/** Why an attempt did not succeed. Only `passing` is tried again unasked. */
export type Fault = 'failed' | 'passing' | 'login' | 'timeout' | 'missing' | 'cut' | 'stopped';

/** What one attempt at a step came to. */
export interface Outcome {
  fault?: Fault;
  /** Passed over by a person, or a check in a project that has none. */
  skipped?: boolean;
  /** The agent's answer or error, the end of a script's output, an artifact's content, or a person's answer. */
  text: string;
  by?: Person;
  /** The command that a script ran, and how it ended. */
  script?: { command: string; exitCode?: number };
  turn?: Result;
  span?: Span;
  changes?: Changes;
  /** It may have changed files that no snapshot saw. */
  unseen?: boolean;
}

export interface StepResult extends Outcome {
  step: Step;
}

/** What a run keeps of an attempt. A turn's whole result is `results.get(entry.id)`. */
export interface Entry extends Pick<Outcome, 'fault' | 'skipped' | 'by' | 'script' | 'span'> {
  id: string;
  /** Without its prompt. */
  step: Step;
  /** False if the step stayed in the queue, to be tried again. */
  finished: boolean;
  startedAt: number;
  endedAt: number;
  /** At most 2000 characters of the outcome's text. */
  text: string;
  changed: boolean;
  /** The first hundred that changed. */
  files: string[];
  /** `tools` counts the agent's calls that finished; `acted` is set once one has begun. */
  turn?: { agent: string; session: string; conversation?: string; tools: number; acted?: boolean };
}

export const isTurn = (step: Step): step is TurnStep => step.type === 'advance_step' || step.type === 'spawn_subtask';

export const isCheck = (step: Step): boolean => step.type === 'run_script' && step.check !== undefined;

export const isOutside = (step?: Step): boolean => step?.type === 'advance_step' && step.outside !== undefined;

/** The project's check. A failure goes back to the agent that last wrote, twice at most, and only then to `next`. */
export const checkStep = (lang: Lang, tag?: string): ScriptStep => ({
  type: 'run_script',
  title: runWords[lang].check,
  tag,
  command: '',
  check: { repairs: 0 },
  mayFail: true,
});
