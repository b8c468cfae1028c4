import { pastReminderCard, type RequestView, reminderCard, requestCard, sharedCard } from '../../cards/request.ts';
import { queuedCard } from '../../cards/turn.ts';
import type { SessionContext } from './context.ts';
import { findById, openRequests, queuedTurns } from './machine/state.ts';
import { picturesIn } from './pictures.ts';
import { requestCardKey, turnCardKey } from './poster.ts';
import { Progress } from './progress.ts';
import type { Request } from './request.ts';
import { cardOf, onSameCard } from './shared-cards.ts';
import { isLive, type Turn } from './turn.ts';

/** Parallel calls ask a moment apart. Waiting this long for the rest saves an edit of the card for each. */
const GATHER_MS = 250;
/** With up to this many turns ahead, a queued turn's card is kept up to date. */
const NEAR_FRONT = 3;

/** Keeps the cards of a session's queued turns, live turns and requests in step with its state. */
export class Display {
  private readonly progress = new Map<string, Progress>();
  /** The place that each queued turn's card last gave. */
  private queuePlaces = new Map<string, string>();
  /** The reminders that have been sent and still hold, by key. */
  private readonly reminded = new Map<string, { card: string; replyTo?: string; view: RequestView }>();

  constructor(private readonly deps: SessionContext<'config'>) {}

  /** A live turn's last sign of life. */
  aliveAt(turn: string): number | undefined {
    return this.progress.get(turn)?.aliveAt;
  }

  /** Call after every change. */
  update(): void {
    const { record, activity } = this.deps.machine.state;
    const live = record.turns.filter(isLive);
    const waiting = openRequests(record).length > 0;
    for (const [id, progress] of this.progress) {
      if (findById(live, id)) continue;
      progress.end();
      this.progress.delete(id);
    }
    // The end of a job is told before the turn that it wakes, although its card first needs a snapshot.
    const owesJobReport = record.jobs.some(({ end }) => end);
    for (const turn of live) {
      const latest = { turn, activity: activity[turn.id], waiting };
      const progress = this.progress.get(turn.id);
      if (progress) progress.update(latest);
      else if (turn.origin.kind !== 'agent' || !owesJobReport)
        this.progress.set(turn.id, new Progress(this.deps, latest));
    }
    this.showQueued(live);
    this.retireReminders();
  }

  showRequest(id: string): void {
    const { machine, clock } = this.deps;
    const request = findById(openRequests(machine.record), id);
    const isParallel = Object.values(machine.state.activity).some(({ tools }) => tools.length > 1);
    const expectsMore = request?.ask.kind === 'permission' && (request.card || isParallel);
    if (expectsMore) clock.after(GATHER_MS, () => this.drawRequest(id));
    else this.drawRequest(id);
  }

  private drawRequest(id: string): void {
    const { machine, poster, clock, config } = this.deps;
    const request = findById(machine.record.requests, id);
    if (!request) return;
    const { replyTo, raisedAt, state } = request;
    const { session, where } = poster;
    const key = requestCardKey(session, cardOf(request));
    const place = { session, folder: machine.record.checkout.folder, where };
    const pictures = picturesIn(markdownOf(request), place.folder, config.stateDir);
    const view: RequestView = { ...request, ...place, pictures };
    const views = onSameCard(machine.record.requests, request).map((each) => ({ ...each, ...place }));
    const lang = poster.lang();
    poster.show(key, replyTo, views.length > 1 ? sharedCard(lang, views) : requestCard(lang, view));

    const remind = (): void => {
      if (!findById(openRequests(machine.record), id)) return;
      poster.once(`${key}/reminder`, replyTo, reminderCard(poster.lang(), view, clock.now() - raisedAt));
      this.reminded.set(`${key}/reminder`, { card: cardOf(request), replyTo, view });
    };
    if (state === 'open') clock.after(raisedAt + config.reminderMs - clock.now(), remind);
  }

  /** A reminder is shared by the requests on one card, and is outdated once none of them is open. */
  private retireReminders(): void {
    const { machine, poster } = this.deps;
    for (const [key, { card, replyTo, view }] of this.reminded) {
      if (openRequests(machine.record).some((request) => cardOf(request) === card)) continue;
      poster.show(key, replyTo, pastReminderCard(poster.lang(), view));
      this.reminded.delete(key);
    }
  }

  /** Each edit costs a call, so only the cards near the front follow the queue. The others say how it was. */
  private showQueued(live: Turn[]): void {
    const { machine, poster } = this.deps;
    const queued = queuedTurns(machine.record);
    const told = new Map<string, string>();
    const needsButton = openRequests(machine.record).some(
      ({ ask }) => ask.kind === 'permission' || ask.kind === 'trust',
    );
    for (const [index, { id, replyTo, quiet }] of queued.entries()) {
      const count = live.length + index;
      if (count === 0 || quiet) continue;
      const ahead = count <= NEAR_FRONT ? [...live, ...queued.slice(0, index)] : undefined;
      const place = ahead?.map((turn) => turn.id).join() ?? 'far';
      told.set(id, place);
      if (this.queuePlaces.get(id) === place) continue;
      const askers = ahead?.flatMap(({ asker }) => asker ?? []);
      const card = queuedCard(poster.lang(), { session: poster.session, turn: id, ahead: count, askers, needsButton });
      if (ahead) poster.show(turnCardKey(id), replyTo, card);
      else poster.once(turnCardKey(id), replyTo, card);
    }
    this.queuePlaces = told;
  }
}

function markdownOf({ ask, preface = '' }: Request): string {
  if (ask.kind === 'plan') return ask.plan;
  if (ask.kind !== 'question' || ask.form) return '';
  return [preface, ...ask.questions.map(({ question }) => question)].join('\n\n');
}
