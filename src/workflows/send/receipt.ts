import * as z from 'zod';
import { buttonsOf } from '../../../cards/card.ts';
import { spell } from '../../../cards/gsd/follow-up.ts';
import type { Outbox } from '../../chat/outbox.ts';
import { present } from '../../chat/outgoing.ts';
import { asMarkdown } from '../../chat/shorten.ts';
import { isConfirmation } from '../../chat/waiting.ts';
import { ownFiles } from '../../runs/evidence.ts';
import { type Run, runId, type Verification } from '../../runs/run.ts';
import { closingText, type Result, wholeText } from '../../sessions/results.ts';
import { digest } from '../../store/store.ts';
import { planCardKey, repairOf } from '../clawspec/plan.ts';
import { PLAN } from '../clawspec/stages.ts';
import { readAnswer } from '../gsd/answer.ts';
import type { Needs } from '../needs.ts';

type Dependencies = Needs<'runs' | 'results' | 'outbox'>;

/** What came of something that was sent from the command line. */
export interface Receipt {
  state: 'accepted' | 'answered' | 'checkpoint' | 'blocked' | 'failed' | 'stopped';
  /** The answer or the error. */
  text?: string;
  /** What GSD expects at a checkpoint. */
  choices?: string[];
  /** The commands that the workflow suggests, best first. */
  next?: { command: string; fresh: boolean }[];
  files?: string[];
  run?: string;
  /** Whether a completed run's work was checked. */
  verification?: Verification;
  /** Why a run cannot go on. */
  blocker?: string;
}

const ClawSpecButton = z.object({ name: z.string().regex(/^(cs-|\/clawspec)/), args: z.string() });

/** What came of the turn or run that is named after `id`, or of the run that it continued. */
export function workReceipt(deps: Dependencies, id: string, continued?: string): Receipt {
  const run = deps.runs.get(continued ?? runId(id));
  if (run) return runReceipt(deps, run);
  const result = deps.results.get(id);
  if (result?.origin.kind !== PLAN || result.ending.kind !== 'answered') return turnReceipt(result);
  // A plan is done when its validation has a card, which may take further turns.
  return cardReceipt(deps.outbox, planCardKey(id)) ?? workReceipt(deps, repairOf(id));
}

/** What a card says, if it has been sent. One that asks for a confirmation is a checkpoint for a person. */
export function cardReceipt(outbox: Outbox, key?: string): Receipt | undefined {
  const outgoing = key && outbox.get(digest(key));
  if (!outgoing) return undefined;
  const { card } = outgoing;
  const next = buttonsOf(card)
    .flatMap(({ intent }) => ClawSpecButton.safeParse(intent.data).data ?? [])
    .map(({ name, args }) => ({ command: `${name} ${args}`.trim(), fresh: false }));
  const settled = card.title.tone === 'failed' ? 'failed' : 'answered';
  return { state: isConfirmation(card) ? 'checkpoint' : settled, text: asMarkdown(present(outgoing)), next };
}

function turnReceipt(result?: Result): Receipt {
  if (!result) return { state: 'accepted' };
  const { ending, changes } = result;
  const files = changes?.files.map(({ path }) => path) ?? [];
  if (ending.kind === 'failed') return { state: 'failed', text: ending.error, files };
  if (ending.kind !== 'answered') return { state: 'stopped', files };
  const { checkpoint, offers } = readAnswer(closingText(result));
  const next = offers.map((offer) => ({ command: spell(offer), fresh: offer.fresh ?? false }));
  return { state: checkpoint ? 'checkpoint' : 'answered', text: wholeText(result), ...checkpoint, next, files };
}

function runReceipt({ runs, results }: Dependencies, whole: Run): Receipt {
  const { id: run, phase, log } = whole;
  const spoke = log.findLast(({ turn, step }) => turn && !step.internal);
  // A `/code` stage puts its result in a file, and says little besides.
  const handedOver = log.findLast(({ step, fault }) => step.type === 'verify_artifact' && !fault)?.text;
  const files = ownFiles(whole);
  const last = (state: Receipt['state']): Receipt => ({
    ...turnReceipt(spoke && results.get(spoke.id)),
    ...(handedOver && { text: handedOver }),
    state,
    files,
    run,
  });
  switch (phase.state) {
    case 'completed':
      return {
        ...last(log.at(-1)?.fault || runs.view(whole).failure ? 'failed' : 'answered'),
        verification: phase.verdict,
      };
    case 'waiting-user':
      return last('checkpoint');
    case 'blocked':
      return { ...last('blocked'), blocker: phase.blocker.detail };
    case 'paused':
    case 'cancelled':
      return last('stopped');
    default:
      return { state: 'accepted', run };
  }
}
