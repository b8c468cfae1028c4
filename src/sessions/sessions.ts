import { rmSync } from 'node:fs';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { turnWords } from '../../cards/turn.ts';
import { DEFAULT_PROFILE } from '../agents/accounts/profiles.ts';
import type { ChatId } from '../chat/channel.ts';
import { DAY_MS } from '../clock.ts';
import { Events } from '../events.ts';
import type { Checkout } from '../projects/checkout.ts';
import { digest } from '../store/store.ts';
import { sessionName } from '../tmux/syntax.ts';
import type { Tmux } from '../tmux/tmux.ts';
import type { SessionDependencies } from './context.ts';
import { isDormant, MAIN, newRecord, type SessionRecord } from './record.ts';
import { SessionRecords } from './records.ts';
import { Session, type SessionEvents } from './session.ts';

const AWAKE_LIMIT = 64;
/** For how long a session that is not used is remembered. A message after that starts a new conversation. */
const KEPT_DAYS = { main: 90, worker: 30 };

export interface SessionKey {
  chat: ChatId;
  checkout: Checkout;
  agent: string;
  /** Tells workers apart. Without one, it is the chat's own session. */
  role?: string;
}

export interface NewSession extends SessionKey {
  /** What a worker's tmux name ends with: `work` gives `gsd-shop-work`. */
  suffix?: string;
  /** A conversation to start from a copy of. */
  forkOf?: string;
}

const idOf = ({ chat, checkout, agent, role = MAIN }: SessionKey): string =>
  digest(JSON.stringify([chat, checkout.folder, agent, role])).slice(0, 12);

/** Every session. Those that are asleep stay on disk until they are asked for. */
export class Sessions {
  readonly events: Events<SessionEvents>;
  private readonly records: SessionRecords;
  private readonly loaded = new Map<string, Session>();

  constructor(private readonly deps: SessionDependencies) {
    this.events = new Events(deps.log);
    deps.sandbox.addWorker((folder) => this.isAtWorkIn(folder));
    this.records = new SessionRecords(deps.store);
    for (const record of this.records.loadActive()) this.load(record);
  }

  /** Adopts what still runs and resumes what was under way. */
  async start(tmux: Pick<Tmux, 'list' | 'kill'>): Promise<void> {
    const active = this.all;
    for (const { name, ranOn } of active) {
      // A program whose profile has been removed or broken meanwhile must not go on with its key.
      const profile = ranOn.profile?.name ?? DEFAULT_PROFILE;
      if (name && profile !== DEFAULT_PROFILE && !this.deps.profiles.find(profile)) await tmux.kill(name);
    }
    const panes = active.length > 0 ? await tmux.list().catch(() => []) : [];
    for (const session of active) {
      // A sandboxed command that was killed, or that ended meanwhile, has not been tidied up after.
      if (this.deps.chats.get(session.chat).choicesIn(session.project).mode === 'sandbox')
        this.deps.sandbox.tidy(session.checkout.folder);
      void session.recover(panes.some((pane) => pane.session === session.name));
    }
  }

  /** Every session that is awake or has work, and those that have been asked for lately. */
  get all(): Session[] {
    return [...this.loaded.values()];
  }

  of(chat: ChatId): Session[] {
    return this.all.filter((session) => session.chat === chat);
  }

  /** Every session that is remembered. It reads each one's file, so it is for commands that list them. */
  loadAll(): Session[] {
    return [...new Set([...this.loaded.keys(), ...this.records.ids()])].flatMap((id) => this.get(id) ?? []);
  }

  get(id: string): Session | undefined {
    const record = this.loaded.has(id) ? undefined : this.records.get(id);
    return record ? this.load(record) : this.loaded.get(id);
  }

  find(key: SessionKey): Session | undefined {
    return this.get(idOf(key));
  }

  /** The session with this key, made if need be. Its program starts with its first turn, or with `warm`. */
  open(wanted: NewSession): Session {
    const { chat, checkout, agent, role = MAIN, suffix, forkOf } = wanted;
    const fresh = newRecord({ id: idOf(wanted), chat, checkout, agent, role }, this.deps.clock.now());
    return this.get(fresh.id) ?? this.load({ ...fresh, suffix, conversation: forkOf, fork: Boolean(forkOf) });
  }

  /** Lets go of sessions that have slept for a day, and forgets those that have slept for too long. */
  async prune(): Promise<void> {
    const { clock, store } = this.deps;
    for (const id of this.records.ids()) {
      await yieldToOthers();
      const record = this.records.get(id);
      const days = record && isDormant(record) ? (clock.now() - record.usedAt) / DAY_MS : 0;
      if (days < 1 || (this.loaded.get(id)?.state ?? 'asleep') !== 'asleep') continue;
      this.loaded.delete(id);
      if (days < KEPT_DAYS[record?.role === MAIN ? 'main' : 'worker']) continue;
      this.records.delete(id);
      rmSync(store.folder(`programs/${id}`), { recursive: true });
    }
  }

  async stop(): Promise<void> {
    await Promise.allSettled(this.all.map((session) => session.detach()));
  }

  private load(record: SessionRecord): Session {
    const { records, events } = this;
    const session = new Session(record, this.deps, { records, events, claimName: () => this.claimName(record) });
    this.loaded.set(record.id, session);
    return session;
  }

  private isAtWorkIn(folder: string): boolean {
    const isAtWork = ({ current, jobs }: Session): boolean =>
      current !== undefined || jobs.some(({ kind }) => kind !== 'wake-up');
    return this.all.some((session) => session.checkout.folder === folder && isAtWork(session));
  }

  /** Names belong to sessions that are awake, so the one in use is usually plain `gsd-<project>`. */
  private claimName({ checkout, suffix }: SessionRecord): string {
    const named = this.all.filter(({ name }) => name !== undefined);
    if (named.filter(({ state }) => state !== 'asleep').length >= AWAKE_LIMIT) {
      const [oldest] = named.filter(({ state }) => state === 'idle').sort((a, b) => a.usedAt - b.usedAt);
      if (!oldest) throw turnWords.refusal((t) => t.tooManySessions(AWAKE_LIMIT));
      void oldest.sleep();
    }
    const base = sessionName(['gsd', checkout.project.name, checkout.branch, suffix].filter(Boolean).join('-'));
    const taken = new Set(named.map(({ name }) => name));
    let name = base;
    for (let number = 2; taken.has(name); number++) name = `${base}-${number}`;
    return name;
  }
}
