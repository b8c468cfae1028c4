import * as z from 'zod';
import { Limit } from '../agents/accounts/limit.ts';
import { DEFAULT_PROFILE, isFor, type Profiles, profileName } from '../agents/accounts/profiles.ts';
import { Quota } from '../agents/schemas.ts';
import { backOffMs } from '../back-off.ts';
import type { Clock } from '../clock.ts';
import type { Config } from '../config.ts';
import { Events } from '../events.ts';
import type { Log } from '../log.ts';
import type { Document, Store } from '../store/store.ts';
import type { SessionRecord } from './record.ts';

const FIRST_GAP_MS = 30_000;
const LONGEST_GAP_MS = 30 * 60_000;
/** The provider's clock may be a little behind this machine's. */
const MARGIN_MS = 2000;

const Account = z.object({ agent: z.string(), profile: z.string(), model: z.string().optional() });

/** What a turn runs on. `model` is the one that the chat has chosen, if any. */
export type Account = z.infer<typeof Account>;

const KnownLimit = Limit.extend({
  account: Account,
  seenAt: z.number(),
  /** When it is next worth trying. */
  until: z.number(),
  /** How many tries in a row it has refused with no time, or after the time that it had stated. */
  guesses: z.number(),
});
export type KnownLimit = z.infer<typeof KnownLimit>;

const Known = z.object({
  limits: z.array(KnownLimit),
  quotas: z.array(z.object({ account: Account, windows: z.array(Quota) })),
});

interface Dependencies {
  store: Pick<Store, 'document'>;
  profiles: Pick<Profiles, 'find'>;
  config: Pick<Config, 'fallback'>;
  clock: Pick<Clock, 'now'>;
  log: Log;
}

/** The account that a session's program was launched on. `model` is the turn's, which a fallback may not know. */
export const accountInUse = ({ agent, profile }: SessionRecord, model?: string): Account => ({
  agent,
  profile: profile?.name ?? DEFAULT_PROFILE,
  model: profile?.standsInFor ? undefined : model,
});

const isSame = (a: Account, b: Account): boolean => a.agent === b.agent && a.profile === b.profile;

/** What all sessions together know about each account's limit and quota. */
export class Accounts {
  readonly events: Events<{ lifted: [] }>;
  private readonly known: Document<z.infer<typeof Known>>;

  constructor(private readonly deps: Dependencies) {
    this.events = new Events(deps.log);
    this.known = deps.store.document('accounts', Known, { limits: [], quotas: [] });
  }

  /** Those that are in force. */
  get limits(): KnownLimit[] {
    return this.known.data.limits.filter(({ until }) => until > this.deps.clock.now());
  }

  /** As last reported, less the periods that have ended since. */
  get quotas(): { account: Account; windows: Quota[] }[] {
    const now = this.deps.clock.now();
    return this.known.data.quotas
      .map(({ account, windows }) => ({ account, windows: windows.filter(({ resetsAt = now }) => resetsAt >= now) }))
      .filter(({ windows }) => windows.length > 0);
  }

  limitOn(account: Account): KnownLimit | undefined {
    const limit = this.lastLimitOn(account);
    return limit && this.limits.includes(limit) ? limit : undefined;
  }

  /** The first account that is not at its limit: the chosen one, or else one of `LARKMUX_FALLBACK`. */
  firstFree(chosen: Account): Account | undefined {
    return this.candidates(chosen).find((account) => !this.limitOn(account));
  }

  /** Of all the limits in the way, the one that ends first. Nothing if some account is free. */
  blocking(chosen: Account): KnownLimit | undefined {
    if (this.firstFree(chosen)) return undefined;
    return this.limitsFor(chosen).sort((a, b) => a.until - b.until)[0];
  }

  /** Makes every account worth trying again, since someone may have paid for more or logged in afresh. */
  allowRetry(chosen: Account): void {
    for (const limit of this.limitsFor(chosen)) limit.until = this.deps.clock.now();
  }

  /** `sentAt` is when the refused request was made. */
  noteLimit(account: Account, limit: Limit, sentAt: number): void {
    const now = this.deps.clock.now();
    const last = this.lastLimitOn(account);
    const resetsAt = limit.resetsAt ?? (last?.resetsAt && last.resetsAt > now ? last.resetsAt : undefined);
    // With no time to go by, or one that has proved wrong, each try waits twice as long as the last.
    const recent = last && now - last.until < LONGEST_GAP_MS ? last : undefined;
    const wasWrong = recent?.resetsAt !== undefined && recent.resetsAt <= sentAt;
    // Sessions that try at the same time count as one try.
    const tries = recent ? recent.guesses + (recent.seenAt <= sentAt ? 1 : 0) : 1;
    const guesses = resetsAt && !wasWrong ? 0 : Math.max(1, tries);
    const gap = backOffMs(guesses, { firstMs: FIRST_GAP_MS, longestMs: LONGEST_GAP_MS });
    const until = Math.max((resetsAt ?? 0) + MARGIN_MS, now + gap);
    const others = this.known.data.limits.filter((other) => other !== last);
    this.save([...others, { ...limit, resetsAt, account, seenAt: now, until, guesses }]);
  }

  /** The model has answered. That only proves a limit gone if the request came after the limit was seen. */
  noteAnswer(account: Account, sentAt: number): void {
    const last = this.lastLimitOn(account);
    if (!last || last.seenAt > sentAt) return;
    this.save(this.known.data.limits.filter((other) => other !== last));
    this.events.emit('lifted');
  }

  /** It comes with every answer, so it is kept in memory until something else is stored. */
  noteQuota(account: Account, windows: Quota[]): void {
    if (windows.length === 0) return;
    const others = this.known.data.quotas.filter((other) => !isSame(other.account, account));
    this.known.data.quotas = [...others, { account, windows }];
  }

  private candidates(chosen: Account): Account[] {
    const { config, profiles } = this.deps;
    const usable = config.fallback.map(profileName).filter((name) => {
      const profile = profiles.find(name);
      return name !== chosen.profile && (profile ? isFor(profile, chosen.agent) : name === DEFAULT_PROFILE);
    });
    // The chat's choice of model is one that its own provider knows.
    return [chosen, ...usable.map((profile) => ({ agent: chosen.agent, profile }))];
  }

  private limitsFor(chosen: Account): KnownLimit[] {
    return this.candidates(chosen).flatMap((account) => this.limitOn(account) ?? []);
  }

  private lastLimitOn(account: Account): KnownLimit | undefined {
    return this.known.data.limits.findLast(
      (limit) => isSame(limit.account, account) && (!limit.oneModel || limit.account.model === account.model),
    );
  }

  /** Each waiting turn stores its own time, so a failed write costs at most one more try. */
  private save(limits: KnownLimit[]): void {
    try {
      this.known.update((known) => Object.assign(known, { limits }));
    } catch (err) {
      this.deps.log.warn({ err }, 'could not store what is known of usage limits');
    }
  }
}
