// A person's words to a blocked run go to the agent whose work stopped.
import { excerpt } from '../../cards/common.ts';
import { runWords } from '../../cards/runs/words.ts';
import { prompt } from '../assets.ts';
import type { Next } from './kind.ts';
import type { Run } from './run.ts';
import { anotherTurn, isOutside, isTurn, type Step, type TurnStep } from './step.ts';

const isPrompted = (step?: Step): step is TurnStep => step !== undefined && isTurn(step) && !isOutside(step);

const pastBlock = ({ queue }: Run): Step[] => (queue[0]?.type === 'mark_blocked' ? queue.slice(1) : queue);

/** The turn whose agent an answer is for. A script that failed has none: words must not run it again. */
function addressee(run: Run): TurnStep | undefined {
  const last = run.log.findLast(({ step }) => step.type !== 'mark_blocked')?.step;
  return [pastBlock(run)[0], run.queue[0]?.type === 'mark_blocked' ? last : undefined].find(isPrompted);
}

/** Whether the run waits for a reply to what this session has just said on a card of its own, as at a GSD checkpoint. */
export function waitsAfterTurnIn({ phase, log }: Run, session: string | undefined): boolean {
  const last = log.at(-1);
  const hadOwnCard = last?.turn && isTurn(last.step) && last.step.loud;
  return phase.state === 'waiting-user' && Boolean(hadOwnCard) && last?.turn?.session === session;
}

export const takesAnswer = (run: Run): boolean =>
  run.phase.state === 'blocked' && !run.reply && addressee(run) !== undefined;

/** How the run goes on: with the answer in its next prompt, or in a turn of its own where no prompt comes next. */
export function withAnswer(run: Run, answer: string, planned: Next = {}): Next {
  const reason = run.phase.state === 'blocked' ? run.phase.blocker.detail : '';
  const told = (text: string): string => prompt('run-answer', { reason, answer, text });
  const ahead = planned.steps ?? pastBlock(run);
  const [first, ...rest] = ahead;
  if (isPrompted(first) && first.command === undefined)
    return { ...planned, drop: true, steps: [{ ...first, text: told(first.text) }, ...rest] };
  const asker = addressee(run);
  const title = runWords[run.lang].answered(excerpt(answer, 40));
  return { ...planned, drop: true, steps: asker ? [anotherTurn(asker, title, told('')), ...ahead] : ahead };
}
