import type { Card } from '../../cards/card.ts';
import type { Lang } from '../../cards/wording.ts';
import type { ChatId } from '../chat/channel.ts';
import type { Run, RunSpec } from './run.ts';
import type { Step, StepResult } from './step.ts';

/** How a run goes on after a step. With nothing in it, the rest of the queue follows. */
export interface Next<Data = unknown> {
  data?: Data;
  /** These come first. */
  steps?: Step[];
  /** Drop the rest of the queue. */
  drop?: boolean;
}

/** A workflow's sort of run. */
export interface Kind<Data = unknown, Facts = unknown> {
  name: string;
  /** Reads what `next` needs to know from the disk. It may be called twice. If it throws, the run blocks. */
  observe?(run: Run<Data>, result: StepResult): Facts | Promise<Facts>;
  /** Pure. `run` is as it was before the result: the step is still first in its queue. */
  next?(run: Run<Data>, result: StepResult, facts: Facts): Next<Data>;
  /** A paused or blocked run is about to continue: plan afresh, or throw a `Refusal` to keep it where it is. */
  resumed?(run: Run<Data>): Next<Data> | undefined;
  /** A blocked run offers to pass over the step that failed. */
  skips?: boolean;
  /** For `[2/5]`, where that is not a count of steps. */
  progress?(run: Run<Data>): { done: number; total: number };
  /** Adds to the run's card and, once it has ended, to its final card. */
  decorate?(card: Card, run: Run<Data>, lang: Lang): Card;
  /** After each change, and after a restart. It may hear of one state twice, and of two changes at once. */
  changed?(run: Run<Data>): void;
  /** Before the final card. It is called again after a crash. */
  ended?(run: Run<Data>): unknown;
}

/** The runs of one kind. */
export interface RunsOf<Data> {
  start(spec: RunSpec<Data>): Run<Data>;
  get(id: string): Run<Data> | undefined;
  /** Those that have not ended, oldest first. */
  open(chat?: ChatId): Run<Data>[];
}
