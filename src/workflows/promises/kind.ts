import { promiseWords } from '../../../cards/runs/promise.ts';
import type { Lang } from '../../../cards/wording.ts';
import type { Policy } from '../../agents/agent.ts';
import { prompt } from '../../assets.ts';
import type { Next } from '../../runs/kind.ts';
import type { Run } from '../../runs/run.ts';
import type { Step, StepResult } from '../../runs/step.ts';
import { awaitsPerson, detect, type Size } from './detect.ts';

/** A promise that is being kept. */
export interface Kept {
  size: Size;
  /** The role of its worker, if it is heavy. */
  role: string;
  /** The policy of the turn that promised. */
  ceiling: Policy;
  followUps: number;
  /** Follow-ups in a row with nothing to show. */
  fakes: number;
}

const MAX_FAKES = 3;
const MAX_FOLLOW_UPS = 8;
const BLOCKED = /^[*`]*BLOCKED[*`]*[:：][* ]*(.+?)[*`]*$/m;
const NOTHING_LEFT = /^[*`]*NOTHING LEFT\b/m;

export function followUp(lang: Lang, { size, role, ceiling }: Kept, text: string): Step {
  const work = { title: promiseWords[lang].followUp, text, ceiling };
  if (size === 'heavy') return { ...work, type: 'spawn_subtask', worker: { role, suffix: 'bg', fork: true } };
  return { ...work, type: 'advance_step', loud: size === 'light' };
}

/** Follows up until the agent is done, blocked or caught idling. `spoken`: a person's message is waiting. */
export function next({ data, lang, title }: Run<Kept>, result: StepResult, spoken: boolean): Next<Kept> {
  const t = promiseWords[lang];
  const { text, turn, changes } = result;
  const again = (kept: Kept, words: string): Next<Kept> => ({ data: kept, steps: [followUp(lang, kept, words)] });
  const stop = (reason: string): Next<Kept> => ({
    steps: [{ type: 'mark_blocked', title: t.stopped, reason, suggestion: t.suggestion }],
  });
  // A person has let it go on, so the counts start again.
  if (!turn) return again({ ...data, followUps: 0, fakes: 0 }, prompt('promise', { words: title }));
  if (spoken) return {};
  const blocker = BLOCKED.exec(text.slice(-2000))?.[1];
  if (blocker) return stop(blocker);
  const words = detect(text)?.words;
  const worked = turn.trace.tools > 0 || Boolean(changes?.files.length);
  // A bare "done" proves nothing, but an agent that needs a person, or was refused by one, must not be pushed.
  if (!words && (worked || turn.asked || awaitsPerson(text) || NOTHING_LEFT.test(text))) return {};
  const kept = { ...data, followUps: data.followUps + 1, fakes: worked ? 0 : data.fakes + 1 };
  if (kept.fakes >= MAX_FAKES) return stop(t.fake(MAX_FAKES));
  if (kept.followUps >= MAX_FOLLOW_UPS) return stop(t.capped(MAX_FOLLOW_UPS));
  return again(kept, prompt(worked ? 'promise' : 'promise-unkept', { words: words ?? title }));
}
