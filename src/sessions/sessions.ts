import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { projectWords } from '../../cards/basics/project.ts';
import { turnWords } from '../../cards/turn.ts';
import { DEFAULT_PROFILE } from '../agents/accounts/profiles.ts';
import { withProfile } from '../agents/accounts/providers.ts';
import type { Driver, Host } from '../agents/agent.ts';
import { prompt } from '../assets.ts';
import { attachmentFolder } from '../chat/attachments.ts';
import type { ChatId } from '../chat/channel.ts';
import type { Channels } from '../chat/channels.ts';
import type { Outbox } from '../chat/outbox.ts';
import { DAY_MS } from '../clock.ts';
import { Events } from '../events.ts';
import type { Boundary } from '../permissions/sandbox/boundary.ts';
import { scratchOf } from '../permissions/sandbox/scratch.ts';
import type { Checkout } from '../projects/checkout.ts';
import { isFolder } from '../projects/projects.ts';
import { digest } from '../store/store.ts';
import { sessionName } from '../tmux/syntax.ts';
import type { Tmux } from '../tmux/tmux.ts';
import { accountInUse } from './accounts.ts';
import type { SessionDependencies } from './dependencies.ts';
import type { JobChanges } from './job.ts';
import type { Poster } from './poster.ts';
import type { StartWith } from './program.ts';
import { isDormant, MAIN, newRecord, type SessionRecord } from './record.ts';
import { SessionRecords } from './records.ts';
import type { Result } from './results.ts';
import { Session } from './session.ts';

const AWAKE_LIMIT = 64;
/** For how long a session that is not used is remembered. A message after that starts a new conversation. */
const KEPT_DAYS = { main: 90, worker: 30 };

interface Dependencies extends SessionDependencies {
  channels: Channels;
  outbox: Outbox;
}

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

interface SessionEvents {
  /** Listeners are awaited before the session goes on, and hear it again after a crash: make them idempotent. */
  ended: [result: Result, session: Session];
  /** Sent before the card that offers to undo them. */
  jobChangedFiles: [changes: JobChanges];
  /** Sent on every change and sign of life, so keep listeners cheap. */
  changed: [session: Session];
}

/** Every session. Those that are asleep stay on disk until they are asked for. */
export class Sessions {
  readonly events: Events<SessionEvents>;
  private readonly records: SessionRecords;
  private readonly loaded = new Map<string, Session>();
  /** How to cancel the sleep of each idle session. */
  private readonly sleepTimers = new Map<string, () => void>();

  constructor(private readonly deps: Dependencies) {
    this.events = new Events(deps.log);
    deps.sandbox.addWorker((folder) => this.isAtWorkIn(folder));
    this.records = new SessionRecords(deps.store);
    for (const record of this.records.loadActive()) this.load(record);
    deps.accounts.events.on('lifted', () => {
      for (const session of this.all) session.reconsiderLimit();
    });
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
    const { outbox, log } = this.deps;
    const session: Session = new Session(record, this.deps, {
      poster: this.posterFor(record),
      store: (next, work) => this.records.put(next, work),
      storeFailed(err) {
        log.error({ err, session: session.name }, 'could not store a session');
        outbox.reportUnsaved(record.chat, err);
      },
      boundary: (current) => this.boundaryOf(current),
      claimName: () => this.claimName(record),
      openDriver: (...launch) => this.openDriver(...launch),
      changed: () => this.changed(session),
      turnEnded: (result) => this.events.emitAndWait('ended', result, session),
      jobChangedFiles: (changes) => this.events.emit('jobChangedFiles', changes),
    });
    this.loaded.set(record.id, session);
    return session;
  }

  private posterFor({ id, chat, checkout, agent }: SessionRecord): Poster {
    const { outbox, chats, channels, agents } = this.deps;
    return {
      session: id,
      where: [checkout.project.name, checkout.branch, agents.title(agent)].filter(Boolean).join(' · '),
      lang: () => chats.get(chat).lang,
      show: (key, replyTo, card) => outbox.show(key, { chat, replyTo, about: id }, card),
      once: (key, replyTo, card) => outbox.once(key, { chat, replyTo, about: id }, card),
      isQuotaLow: () => channels.isSparing(chat),
    };
  }

  private openDriver(record: SessionRecord, name: string, first: StartWith, host: Host): Driver {
    const { agents, config, store, profiles } = this.deps;
    const { folder } = record.checkout;
    if (!isFolder(folder)) throw projectWords.refusal((t) => t.gone(folder));
    const profileName = accountInUse(record).profile;
    const profile = profileName === DEFAULT_PROFILE ? undefined : profiles.get(profileName).env;
    const env = withProfile(config.childEnv, profile);
    const launch = {
      ...first,
      name,
      cwd: folder,
      dir: store.folder(`programs/${record.id}`),
      profile,
      env: { ...env, PATH: `${env.PATH}:${store.folder('bin')}`, LARKMUX_SESSION: record.id },
      conversation: record.conversation,
      fork: record.fork,
      instructions: prompt('command-mapping'),
      readable: [store.folder(attachmentFolder(record.chat))],
      privatePaths: this.deps.sandbox.privatePaths,
    };
    const boundary = (): Boundary => this.boundaryOf(record, launch.env);
    const setPlaceholders = (): void => this.deps.sandbox.setPlaceholders(launch.cwd);
    return agents.get(record.agent).open({ ...launch, boundary, setPlaceholders }, host);
  }

  private boundaryOf({ id, chat, checkout, conversation }: SessionRecord, env?: Record<string, string>): Boundary {
    const { store, sandbox } = this.deps;
    const own = [attachmentFolder(chat), 'bin', `programs/${id}/plugin`].map((name) => join(store.root, name));
    const readable = [...own, scratchOf(join(store.root, 'programs', id))];
    return sandbox.boundary(checkout, { env, readable, conversation, rules: this.loaded.get(id)?.rules });
  }

  private isAtWorkIn(folder: string): boolean {
    const isAtWork = ({ current, jobs }: Session): boolean =>
      current !== undefined || jobs.some(({ kind }) => kind !== 'wake-up');
    return this.all.some((session) => session.checkout.folder === folder && isAtWork(session));
  }

  private changed(session: Session): void {
    const { clock, config, sandbox } = this.deps;
    if (sandbox.mayHavePlaceholders(session.checkout.folder)) sandbox.tidy(session.checkout.folder);
    this.sleepTimers.get(session.id)?.();
    this.sleepTimers.delete(session.id);
    const sleep = (): void => void session.sleep();
    if (session.state === 'idle') this.sleepTimers.set(session.id, clock.after(config.sleepMs, sleep));
    this.events.emit('changed', session);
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
