import { LOCAL_PERSON } from '../../chat/channel.ts';
import type { TakeBack } from '../../chat/take-back.ts';
import type { Workflow } from '../../chat/workflow.ts';
import { hasEnded, isActing, type Run } from '../../runs/run.ts';
import { isOutside, isTurn } from '../../runs/step.ts';
import { isLimited, isWaiting, type Turn } from '../../sessions/turn.ts';
import type { Needs } from '../needs.ts';

const isHeldUp = (turn: Turn): boolean => isWaiting(turn) || isLimited(turn);

const hasDoneWork = ({ log }: Run): boolean => log.some(({ step }) => step.type !== 'ask_user');

/**
 * Keeps turns and runs from starting after their message was recalled or their asker lost access. What has begun goes
 * on to the end of its turn or step. `/stop` is not handled here: it stops live work through that work's own button.
 */
export function takeBackWorkflow({ takeBacks, sessions, runs }: Needs<'takeBacks' | 'sessions' | 'runs'>): Workflow {
  function isWorking(run: Run): boolean {
    const [step] = run.queue;
    if (step && isOutside(step)) return true;
    if (!step || !isActing(run.phase)) return false;
    const turn = runs.live(run).session?.turns.find(({ origin }) => origin.ref === run.id);
    return !isTurn(step) || (turn !== undefined && !isWaiting(turn));
  }

  /** A run with work to show is paused, so that a member can still continue it. */
  function haltRuns(takeBack: TakeBack): void {
    // Newest first, or cancelling one would admit the next.
    for (const run of runs.open().filter(takeBack.covers).toReversed()) {
      if (hasDoneWork(run) || isWorking(run)) runs.pause(run.id);
      else {
        void runs.cancel(run.id, takeBack.by);
        takeBack.dropped(run, run.title);
      }
    }
  }

  function withdrawTurns(takeBack: TakeBack): void {
    for (const session of sessions.all) {
      for (const turn of session.turns.filter(isHeldUp).toReversed()) {
        const origin = { chat: session.chat, asker: turn.asker, replyTo: turn.replyTo };
        if (!takeBack.covers(origin)) continue;
        if (!session.withdraw(turn.id)) session.stop(turn.id, takeBack.by ?? LOCAL_PERSON);
        takeBack.dropped(origin, turn.title);
      }
    }
  }

  takeBacks.events.on('takenBack', (takeBack) => {
    if (takeBack.reason === 'stop') return;
    haltRuns(takeBack);
    withdrawTurns(takeBack);
  });

  // A job that someone left running must not set the agent to work once they have lost access, nor may their turn
  // go on after a usage limit. Neither may a turn whose message was recalled before it met the limit.
  sessions.events.on('changed', (session) => {
    const { chat, current } = session;
    const isUnattended = current && (current.origin.kind === 'agent' || isLimited(current));
    if (!isUnattended) return;
    const { id, asker, replyTo } = current;
    const origin = { chat, asker, replyTo: isLimited(current) ? replyTo : undefined };
    if (!takeBacks.forbids(origin)) return;
    session.stop(id, asker ?? LOCAL_PERSON, { lostAccess: asker && !takeBacks.wasRecalled(origin.replyTo) });
  });

  // A turn that had already begun may still open a run, through a promise or `larkmux task`.
  runs.events.on('changed', (run) => {
    const isNew = run.log.length === 0 && !hasEnded(run) && !isWorking(run);
    if (isNew && takeBacks.forbids(run)) void runs.cancel(run.id);
  });

  return {
    start() {
      const waiting = sessions.all.flatMap(({ chat, turns }) =>
        turns.filter(isHeldUp).map(({ replyTo }) => ({ chat, replyTo })),
      );
      for (const origin of [...waiting, ...runs.open()]) void takeBacks.checkForRecall(origin);
    },
  };
}
