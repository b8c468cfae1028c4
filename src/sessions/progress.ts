import { type ProgressView, pastSilenceCard, progressCard, silenceCard } from '../../cards/turn.ts';
import type { Activity } from './activity.ts';
import type { SessionContext } from './context.ts';
import { Pacer } from './pacer.ts';
import { turnCardKey } from './poster.ts';
import { SilenceWatch } from './silence.ts';
import { causeOf, openWait, type Turn } from './turn.ts';

/** A turn that the agent has, and what it is doing. */
export interface LiveTurn {
  turn: Turn;
  activity?: Activity;
  /** A request waits for a person. */
  waiting: boolean;
}

/** The progress card of one live turn, and the watch on its silence. */
export class Progress {
  private readonly pacer: Pacer;
  private readonly silence: SilenceWatch;
  /** The first drawing, while it is still to come. */
  private pending?: NodeJS.Immediate;
  /** The key of the card that reports a silence, while that lasts. */
  private silenceKey?: string;

  constructor(
    private readonly deps: SessionContext<'config'>,
    private live: LiveTurn,
  ) {
    const { poster, clock, config } = deps;
    const card = { draw: () => this.draw(), longestGapMs: config.progressMs, isQuotaLow: poster.isQuotaLow };
    this.pacer = new Pacer(card, clock);
    this.silence = new SilenceWatch(config.staleMs, () => this.reportSilence(), clock);
    // Let the prompt leave first, so that storing the card does not delay it.
    this.pending = setImmediate(() => {
      this.pending = undefined;
      this.drawNewState();
    });
  }

  get aliveAt(): number {
    return this.silence.aliveAt;
  }

  update(next: LiveTurn): void {
    const { activity, waiting } = this.live;
    this.live = next;
    // Time spent waiting for a person is not the agent's silence.
    if (next.activity !== activity || next.waiting !== waiting) {
      this.silence.alive();
      this.retireSilence();
    }
    if (this.pending || this.drawNewState()) return;
    if (next.activity !== activity && hasNews(next)) this.pacer.soon();
  }

  /** The turn is over. */
  end(): void {
    clearImmediate(this.pending);
    this.pacer.stop();
    this.silence.stop();
    this.retireSilence();
  }

  /** Redraws at once if the state has changed, and says whether it had. */
  private drawNewState(): boolean {
    const { turn, activity, waiting } = this.live;
    // A retry's cause may come only with a later notice. Its counts alone are not worth an edit.
    const retrying = activity?.retrying?.replace(/\d+/g, '');
    const state = [waiting, turn.losses, turn.wait?.over, retrying, Boolean(activity?.busy)];
    return this.pacer.setState(state.join(), !waiting);
  }

  private draw(): void {
    const { poster } = this.deps;
    const { turn } = this.live;
    // While it tries a usage limit again, the wait's card is shown instead.
    if (!turn.quiet && !openWait(turn))
      poster.show(turnCardKey(turn.id), turn.replyTo, progressCard(poster.lang(), this.view()));
  }

  private reportSilence(): void {
    const { poster } = this.deps;
    const { turn, waiting } = this.live;
    if (turn.quiet || waiting) return;
    this.silenceKey = `${turnCardKey(turn.id)}/silence/${this.aliveAt}`;
    poster.once(this.silenceKey, turn.replyTo, silenceCard(poster.lang(), this.view()));
  }

  private retireSilence(): void {
    const { poster } = this.deps;
    if (!this.silenceKey) return;
    poster.show(this.silenceKey, this.live.turn.replyTo, pastSilenceCard(poster.lang(), poster.where));
    this.silenceKey = undefined;
  }

  private view(): ProgressView {
    const { poster, clock } = this.deps;
    const { turn, activity, waiting } = this.live;
    return {
      ...causeOf(turn),
      ...activity,
      ...turn.trace,
      session: poster.session,
      turn: turn.id,
      where: poster.where,
      origin: turn.origin.kind,
      along: turn.along,
      recovered: turn.recovered,
      waiting,
      tool: waiting ? undefined : activity?.tools.at(-1),
      elapsedMs: clock.now() - (turn.startedAt ?? turn.createdAt),
      silentMs: this.silence.silentMs,
    };
  }
}

/** Merely taking the prompt changes nothing on the card. */
const hasNews = ({ turn: { trace }, activity }: LiveTurn): boolean =>
  Boolean(activity?.text || trace.acted || trace.tools > 0 || trace.tasks.length > 0);
