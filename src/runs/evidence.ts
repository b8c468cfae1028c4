import { runWords } from '../../cards/runs/words.ts';
import { prompt } from '../assets.ts';
import type { Span } from '../projects/snapshots/index.ts';
import type { Run, Verdict } from './run.ts';
import { type Entry, isCheck, isTurn, type Step, type StepResult } from './step.ts';

const MAX_REPAIRS = 2;

/** What the check itself writes, such as a coverage report, is not the run's work. */
const isWork = ({ changed, step }: Entry): boolean => changed && !isCheck(step);

/** An artifact that may be missing is a kind's own business, and proves nothing. */
const proves = ({ step, finished }: Entry): boolean =>
  finished && (isCheck(step) || (step.type === 'verify_artifact' && !step.mayFail));

const sinceLastChange = ({ log }: Run): Entry[] => log.slice(log.findLastIndex(isWork) + 1);

/** The check of the project as the run left it. */
export const lastCheck = (run: Run): Entry | undefined =>
  sinceLastChange(run).findLast(({ step, finished }) => finished && isCheck(step));

export const needsCheck = (run: Run): boolean => run.log.some(isWork) && !lastCheck(run);

/** Only what was checked after the last change counts. */
export function verdictOf(run: Run): Verdict {
  const check = lastCheck(run);
  const proofs = sinceLastChange(run).filter((entry) => proves(entry) && (!isCheck(entry.step) || entry === check));
  const passedOver = run.log.some(({ skipped, by }) => skipped && by);
  if (proofs.some(({ fault }) => fault)) return 'unverified';
  if (!passedOver && proofs.some(({ skipped }) => !skipped)) return 'verified';
  return run.log.some(isWork) ? 'unverified' : 'unchanged';
}

/** From before the first change that the run made until after its last. */
export function spanOf(log: Pick<Entry, 'span' | 'changed'>[]): Span | undefined {
  const spans = log.flatMap(({ span, changed }) => (changed && span ? span : []));
  const [first, last] = [spans[0], spans.at(-1)];
  const written = [...new Set(spans.flatMap((span) => span.written))];
  return first && last && { before: first.before, after: last.after, written };
}

/** What follows a failed check: a turn for the agent that last wrote, and the check again. Nothing, past the cap. */
export function repairOf(run: Run, { step, fault, text, script }: StepResult): Step[] | undefined {
  if (step.type !== 'run_script' || !step.check || step.check.repairs >= MAX_REPAIRS || !fault) return undefined;
  const writer = run.log.findLast((entry) => entry.changed && entry.turn)?.step;
  if (!writer || !isTurn(writer)) return undefined;
  const repairs = step.check.repairs + 1;
  const repair = {
    ...writer,
    ...{ command: undefined, tag: undefined, fresh: false, mayFail: false, internal: true },
    title: runWords[run.lang].repair(repairs, MAX_REPAIRS),
    text: prompt('check-failed', { command: script?.command ?? '', output: text }),
  };
  return [repair, { ...step, check: { repairs } }];
}
