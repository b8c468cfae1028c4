import type { ZodType } from 'zod';
import type { Card } from '../../cards/card.ts';
import type { Lang, Phrase } from '../../cards/wording.ts';
import type { ChatId } from '../chat/channel.ts';
import type { StepResult } from './attempt.ts';
import type { Run, RunSpec } from './run.ts';
import type { Step } from './step.ts';

/** How a run goes on after a step. With nothing in it, the rest of the queue follows. */
export interface Next<Data = unknown> {
  data?: Data;
  /** These come first. */
  steps?: Step[];
  /** Drop the rest of the queue. */
  drop?: boolean;
  /** The step that has just ended did not do its work, so it gets no tick. */
  unmet?: boolean;
}

interface PutAway {
  /** Shown with the run's diff, and before its undo. */
  warning: Phrase;
  /** The folder, relative to the checkout, that an undo leaves alone. */
  folder: string;
}

/** One workflow's kind of run: the engine works off the steps, and the kind decides which steps follow. */
export interface Kind<Data = unknown, Facts = unknown> {
  name: string;
  /** Validates a stored run's `data`. A kind that remembers nothing has none. */
  data?: ZodType<Data>;
  /** Reads what `next` needs to know from the disk. It may be called twice. If it throws, the run blocks. */
  observe?(run: Run<Data>, result: StepResult): Facts | Promise<Facts>;
  /** Decides what follows a step, with no side effects. The step is still first in `run.queue`. */
  next?(run: Run<Data>, result: StepResult, facts: Facts): Next<Data>;
  /** A paused or blocked run is about to continue: plan afresh, or throw a `Refusal` to keep it where it is. */
  resumed?(run: Run<Data>): Next<Data> | undefined;
  /** A blocked run offers to skip the step that failed. */
  skips?: boolean;
  /** The `[2/5]` on its card. Defaults to a count of steps. */
  progress?(run: Run<Data>): { done: number; total: number };
  /** Why a run that has completed did not reach its goal, in a few words. They stand in place of "Done". */
  failure?(run: Run<Data>, lang: Lang): string | undefined;
  /** Says so if part of the run's work has been put away since, out of reach of an undo. */
  putAway?(run: Run<Data>): PutAway | undefined;
  /** Adds to the run's card and, once it has ended, to its final card. */
  decorate?(card: Card, run: Run<Data>, lang: Lang): Card;
  /** Called after each change and after a restart. It may see one state twice, or miss one between two changes. */
  changed?(run: Run<Data>): void;
  /** Called before the final card is sent, and again after a crash. */
  ended?(run: Run<Data>): unknown;
}

/** The runs of one kind. */
export interface RunsOf<Data> {
  start(spec: RunSpec, data: Data): Run<Data>;
  get(id: string): Run<Data> | undefined;
  /** Those that have not ended, oldest first. */
  open(chat?: ChatId): Run<Data>[];
}
