import { setTimeout as sleep } from 'node:timers/promises';
import { excerpt } from '../../cards/common.ts';
import { turnWords } from '../../cards/turn.ts';
import { explain, Refusal } from '../../cards/wording.ts';
import type { Prompt } from '../agents/agent.ts';
import { prompt } from '../assets.ts';
import type { Permissions } from '../permissions/permissions.ts';
import { accountInUse } from './accounts.ts';
import type { SessionContext } from './context.ts';
import { currentTurn, findById, openRequests, turnOfAttempt } from './machine/state.ts';
import type { Program } from './program.ts';
import type { Switcher } from './switcher.ts';
import { asTyped, attemptId, openWait, type Turn } from './turn.ts';
import type { Waiter } from './waiter.ts';

/** The first recovery is immediate; each later one waits this much longer. */
const BACKOFF_MS = 1000;
/** A prompt that meets a usage limit stays in the conversation. After this many tries, a shortened one is sent. */
const WHOLE_TRIES = 3;
const SHORT_REQUEST = 500;

interface Dependencies extends SessionContext<'takeBacks' | 'config'> {
  program: Program;
  switcher: Pick<Switcher, 'wakeFor' | 'summaryFor'>;
  waiter: Pick<Waiter, 'admits'>;
  permissions: Pick<Permissions, 'limit'>;
}

/** Hands prompts to the agent, starting it if need be, and fails a turn whose prompt is not taken in time. */
export class Sender {
  private clearing = false;
  private deadline?: { attempt: string; cancel(): void };

  constructor(private readonly deps: Dependencies) {}

  async send(id: string): Promise<void> {
    const { machine, switcher, waiter, permissions, takeBacks, poster, log } = this.deps;
    const turn = findById(machine.record.turns, id);
    if (!turn) return;
    try {
      if (turn.losses > 1) await sleep((turn.losses - 1) * BACKOFF_MS);
      if (!this.isStillToSend(turn) || !waiter.admits(turn)) return;
      const driver = await switcher.wakeFor(turn, permissions.limit(turn.policy), () => this.isStillToSend(turn));
      await takeBacks.recallChecked(turn.replyTo);
      if (turn.fresh && this.isStillToSend(turn)) await this.clearContext();
      // The chat's mode may have been narrowed while the turn waited.
      const policy = permissions.limit(turn.policy);
      if (turn.fresh || policy !== turn.policy) machine.dispatch({ type: 'prepared', turn: id, policy });
      if (!this.isStillToSend(turn)) return;
      const words = promptOf(turn);
      const summary = turn.fresh || turn.command === 'compact' ? undefined : switcher.summaryFor(turn);
      if (summary) words.text = prompt('earlier-conversation', { text: words.text, summary });
      const { model } = accountInUse(machine.record, turn.model);
      await driver.prompt({ ...words, policy, model, turn: attemptId(turn) });
    } catch (err) {
      if (!this.isStillToSend(turn)) return;
      const error = explain(poster.lang(), err);
      if (err instanceof Refusal) {
        machine.dispatch({ type: 'not-sent', attempt: attemptId(turn), error, retryable: false });
        return;
      }
      log.warn({ err }, 'could not deliver a prompt');
      this.lose(error);
    }
  }

  /** The program has died, so the current attempt of every running turn is lost. */
  lose(detail: string): void {
    const { machine, program, poster } = this.deps;
    void program.end({ kind: 'lost' });
    if (machine.halted) return;
    machine.dispatch({ type: 'lost', error: `${turnWords[poster.lang()].lostForGood}\n${detail}` });
  }

  /**
   * Call after every change. The deadline runs only while a prompt waits and nothing explains that: no request, no
   * other turn, and no word from the agent that it is busy.
   */
  watch(): void {
    const { machine, clock, config } = this.deps;
    const { record, activity, sent } = machine.state;
    const turn = currentTurn(record);
    const waits = turn?.phase.state === 'sending' && sent === attemptId(turn) && !this.clearing;
    const isTimed = waits && openRequests(record).length === 0 && !activity[turn.id]?.busy;
    if (isTimed && this.deadline?.attempt === sent) return;
    this.deadline?.cancel();
    this.deadline = undefined;
    if (isTimed) this.deadline = { attempt: sent, cancel: clock.after(config.acceptMs, () => void this.giveUp(turn)) };
  }

  /** The driver first waits out whatever the agent is busy with, such as a slow hook, so the deadline does not run. */
  private async clearContext(): Promise<void> {
    this.clearing = true;
    this.watch();
    await this.deps.program.clear().finally(() => {
      this.clearing = false;
    });
  }

  private isStillToSend(turn: Turn): boolean {
    const { record, halted } = this.deps.machine;
    return !halted && turnOfAttempt(record, attemptId(turn))?.phase.state === 'sending';
  }

  private async giveUp(turn: Turn): Promise<void> {
    const { machine, program, poster, config } = this.deps;
    const screen = await program.driver?.terminal?.screen().catch(() => '');
    if (!this.isStillToSend(turn)) return;
    void program.end({ kind: 'relaunched' });
    const error = [turnWords[poster.lang()].notAccepted(config.acceptMs / 1000), screen].filter(Boolean).join('\n\n');
    machine.dispatch({ type: 'not-sent', attempt: attemptId(turn), error, retryable: true });
  }
}

/** An attempt that follows one that had begun asks the agent to continue, not to start again. */
function promptOf(turn: Turn): Pick<Prompt, 'text' | 'command' | 'images'> {
  const { text, command, images = [], phase } = turn;
  const isLongWait = command !== 'compact' && (openWait(turn)?.tries ?? 0) > WHOLE_TRIES;
  if (phase.state !== 'sending' || !(phase.interrupted || isLongWait)) return { text, command, images };
  const whole = asTyped(turn) || turn.title;
  const request = isLongWait ? excerpt(whole, SHORT_REQUEST) : whole;
  return { images: [], text: prompt(phase.afterLimit ? 'limit-over' : 'context-recovery', { request }) };
}
