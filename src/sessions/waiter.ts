import { passedOverCard, type WaitView, waitCard, waitNote } from '../../cards/limits.ts';
import { type Limit, limitIn, needsPayment } from '../agents/accounts/limit.ts';
import { DEFAULT_PROFILE, isFor } from '../agents/accounts/profiles.ts';
import type { Outcome, TurnEvent } from '../agents/agent.ts';
import { accountInUse } from './accounts.ts';
import type { SessionContext } from './context.ts';
import { findById, turnOfAttempt } from './machine/state.ts';
import { turnCardKey } from './poster.ts';
import type { Switcher } from './switcher.ts';
import { attemptId, causeOf, isFromModel, isLimited, isLive, sentAt, type Turn, type Wait } from './turn.ts';

/** Timers stand still while the machine sleeps, so the time is read again this often. */
const RECHECK_MS = 15_000;

interface Dependencies extends SessionContext<'accounts' | 'profiles'> {
  switcher: Pick<Switcher, 'chosenFor'>;
}

/** Turns a session's usage limits into waits: it recognises them, shows them, and keeps their time. */
export class Waiter {
  /** These cancel the timer and the listener of the wait that is being watched. */
  private cancels: (() => void)[] = [];

  constructor(private readonly deps: Dependencies) {}

  /** Learns what an event says about the account. True if it was a limit that the turn now waits for. */
  hear(event: TurnEvent): boolean {
    const { machine, accounts, clock } = this.deps;
    const turn = turnOfAttempt(machine.record, event.turn);
    if (!turn || !isLive(turn)) return false;
    const account = accountInUse(machine.record, turn.model);
    if (isFromModel(event)) accounts.noteAnswer(account, sentAt(turn));
    if (event.type !== 'ended' || event.outcome.kind !== 'failed') return false;

    const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    const moment = { now: clock.now(), since: sentAt(turn), zone };
    const limit = limitIn(event.outcome, moment) ?? this.passOver(turn, event.outcome);
    if (!limit) return false;
    accounts.noteLimit(account, limit, sentAt(turn));
    // Whoever typed it at the desk is there to see the limit, and decides what to do.
    if (turn.origin.kind === 'desk') return false;
    this.putOff(turn);
    return true;
  }

  /**
   * Whether a turn may be sent. Unattended work waits out a limit that another session has met. A person's message,
   * and a turn whose wait has been ended, always get a try.
   */
  admits(turn: Turn): boolean {
    const { accounts, switcher } = this.deps;
    const chosen = switcher.chosenFor(turn);
    if (accounts.firstFree(chosen)) return true;
    const mayTry = turn.origin.kind === 'person' || turn.resumedAt !== undefined;
    if (mayTry) accounts.allowRetry(chosen);
    else this.putOff(turn);
    return mayTry;
  }

  /** Call after every change. */
  watch(): void {
    const { machine, accounts, switcher, clock } = this.deps;
    for (const cancel of this.cancels.splice(0)) cancel();
    const waiting = machine.record.turns.filter(isLimited);
    const [first] = waiting;
    if (!first) return;
    const until = Math.min(...waiting.map(({ wait }) => wait?.until ?? 0));
    const recheck = (): void => (clock.now() < until ? this.watch() : machine.dispatch({ type: 'time-passed' }));
    this.cancels = [
      clock.after(Math.max(0, Math.min(until - clock.now(), RECHECK_MS)), recheck),
      // Another session has got through, which may have been on this one's account.
      accounts.events.on('lifted', () => {
        if (accounts.firstFree(switcher.chosenFor(first))) machine.dispatch({ type: 'try-now' });
      }),
    ];
  }

  show(id: string): void {
    const { machine, poster } = this.deps;
    const turn = findById(machine.record.turns, id);
    if (!turn?.wait) return;
    const { wait, replyTo, title, phase } = turn;
    const lang = poster.lang();
    const key = wait.apart ? `${turnCardKey(id)}/wait/${wait.since}` : turnCardKey(id);
    if (!wait.over) {
      if (wait.apart && !turn.quiet) poster.show(turnCardKey(id), replyTo, waitNote(lang, 'paused', title));
      poster.show(key, replyTo, waitCard(lang, this.viewOf(turn, wait)));
    } else if (wait.apart) {
      const gaveUp = phase.state === 'ended' && phase.ending.kind !== 'answered';
      poster.show(key, replyTo, waitNote(lang, gaveUp ? 'ended' : 'resumed', title));
    }
  }

  /** A fallback with no money or a bad key must not end work that would have waited. It is left out until the reset. */
  private passOver(turn: Turn, { error, cause }: Extract<Outcome, { kind: 'failed' }>): Limit | undefined {
    const { machine, accounts, switcher, poster } = this.deps;
    const { profile } = machine.record;
    if (!profile?.standsInFor || !(cause === 'login' || needsPayment(error))) return undefined;
    const card = passedOverCard(poster.lang(), { name: profile.name, words: error, where: poster.where });
    poster.once(`${turnCardKey(turn.id)}/passed-over/${profile.name}`, turn.replyTo, card);
    return { words: error, resetsAt: accounts.limitOn(switcher.chosenFor(turn))?.until };
  }

  /** Has the turn wait for the first account to come free, or go on at once if one is. */
  private putOff(turn: Turn): void {
    const { machine, accounts, switcher } = this.deps;
    const limit = accounts.blocking(switcher.chosenFor(turn));
    const wait = limit && {
      words: limit.words,
      profile: limit.account.profile,
      until: limit.until,
      stated: limit.resetsAt !== undefined,
    };
    machine.dispatch({ type: 'limited', attempt: attemptId(turn), wait });
  }

  private viewOf(turn: Turn, wait: Wait): WaitView {
    const { machine, accounts, profiles, poster } = this.deps;
    const { agent } = machine.record;
    const names = profiles.all().flatMap((profile) => (isFor(profile, agent) ? profile.name : []));
    const isFree = (profile: string): boolean => profile !== wait.profile && !accounts.limitOn({ agent, profile });
    return {
      ...wait,
      ...causeOf(turn),
      session: poster.session,
      turn: turn.id,
      where: poster.where,
      profile: wait.profile === DEFAULT_PROFILE ? undefined : wait.profile,
      refusals: turn.refusals ?? 0,
      trying: !isLimited(turn),
      others: [DEFAULT_PROFILE, ...names].filter(isFree),
    };
  }
}
