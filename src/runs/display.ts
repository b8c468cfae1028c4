import type { Card } from '../../cards/card.ts';
import { callCard, settledCard } from '../../cards/runs/call.ts';
import { finalCard, movedOnCard, type RunView, runCard } from '../../cards/runs/run.ts';
import type { ChatId } from '../chat/channel.ts';
import type { Address } from '../chat/outbox.ts';
import type { Log } from '../log.ts';
import { Pacer } from '../sessions/pacer.ts';
import type { SessionStatus } from '../sessions/session.ts';
import { digest } from '../store/store.ts';
import type { RunDependencies } from './dependencies.ts';
import type { Kind } from './kind.ts';
import { hasEnded, isActive, type Run } from './run.ts';
import { isCheck, isTurn } from './step.ts';

/** A new step is shown at once, unless the card was edited more recently than this. */
const STEP_GAP_MS = 5000;

/** The `about` of a run's cards, and the key of its main one. */
export const aboutRun = (id: string): string => `run/${id}`;

/** The key of the card with which a run called for a person. `call` counts the calls. */
export const callCardKey = (run: string, call: number): string => `${aboutRun(run)}/call/${call}`;

/** The id of the run whose card was replied to. */
export const runOf = (about = ''): string | undefined => /^run\/(\w+)$/.exec(about)?.[1];

/** One run's card, and the messages with which it calls for a person. */
export class RunDisplay {
  private readonly pacer: Pacer;
  /** How many steps had ended when the card was last drawn. */
  private drawnSteps = 0;

  constructor(
    private readonly deps: RunDependencies,
    private readonly kind: Kind,
    chat: ChatId,
    private readonly current: () => { run: Run; view: RunView },
  ) {
    const isQuotaLow = (): boolean => deps.channels.isSparing(chat);
    this.pacer = new Pacer({ draw: () => this.draw(), longestGapMs: deps.config.progressMs, isQuotaLow }, deps.clock);
  }

  /** Called for every sign of life, so it must be cheap. `session` is the state of the one that has its turn. */
  refresh(run: Run, session?: SessionStatus): void {
    if (hasEnded(run)) return;
    const waiting = (session === 'waiting' || session === 'limited') && session;
    const { phase, calls, retries, log } = run;
    const state = [phase.state, isActive(phase) && phase.halt?.state, waiting, calls, retries].join();
    if (this.pacer.setState(state, isActive(phase) && !waiting)) this.callForPerson();
    else if (log.length > this.drawnSteps && this.pacer.isOlderThan(STEP_GAP_MS)) this.pacer.now();
    else this.pacer.soon();
  }

  /** An edit notifies nobody, so a run that completes says so in a new message. */
  finish(): void {
    const { outbox } = this.deps;
    const { run, view } = this.current();
    const key = aboutRun(run.id);
    this.pacer.stop();
    this.callForPerson();
    if (run.silent) return;
    if (run.hidden && !outbox.has(key) && !run.log.some(({ step }) => isCheck(step))) return;
    const card = decorated(this.kind, finalCard(view.lang, view), run, view, this.deps.log);
    if (view.state === 'completed') outbox.once(`${key}/result`, addressOf(run), card);
    if (outbox.has(key))
      outbox.show(key, addressOf(run), view.state === 'completed' ? movedOnCard(view.lang, view) : card);
  }

  private draw(): void {
    const { outbox } = this.deps;
    const { run, view } = this.current();
    const key = aboutRun(run.id);
    const [step] = run.queue;
    this.drawnSteps = run.log.length;
    const needed = !run.hidden || outbox.has(key) || run.phase.state === 'idle' || (step && isCheck(step));
    if (needed && !run.silent && !hasEnded(run))
      outbox.show(key, addressOf(run), decorated(this.kind, runCard(view.lang, view), run, view, this.deps.log));
  }

  /** Sends the current call for a person, and retires the one before. */
  private callForPerson(): void {
    const { outbox } = this.deps;
    const { run, view } = this.current();
    const [step] = run.queue;
    const card = callCard(view.lang, { ...view, state: run.phase.state });
    const key = (call: number): string => callCardKey(run.id, call);
    const previousKey = key(card ? run.calls - 1 : run.calls);
    const previous = outbox.get(digest(previousKey));
    if (previous?.card.actions.length) {
      const decision = previous.uses.find(({ decides }) => decides);
      const reply = run.reply ?? run.answer ?? (decision && { text: decision.label, by: decision.by });
      outbox.show(previousKey, addressOf(run), settledCard(view.lang, previous.card, view, reply));
    }
    // A turn with its own cards reports its own silence.
    const alreadyReported = run.phase.state === 'stale' && step && isTurn(step) && step.loud;
    if (card && !alreadyReported) outbox.once(key(run.calls), addressOf(run), card);
  }
}

/** A run's card with what its kind adds. */
export function decorated(kind: Kind, card: Card, run: Run, { lang }: RunView, log: Log): Card {
  try {
    return kind.decorate?.(card, run, lang) ?? card;
  } catch (err) {
    log.error({ err, run: run.id }, 'a workflow failed on a card');
    return card;
  }
}

const addressOf = ({ id, chat, replyTo }: Run): Address => ({ chat, replyTo, about: aboutRun(id) });
