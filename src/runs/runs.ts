import type { Person } from '../../cards/card.ts';
import type { RunView } from '../../cards/runs/run.ts';
import { runWords } from '../../cards/runs/words.ts';
import { explain } from '../../cards/wording.ts';
import type { ChatId } from '../chat/channel.ts';
import { Events } from '../events.ts';
import type { Checkout } from '../projects/checkout.ts';
import type { Session } from '../sessions/session.ts';
import type { Collection } from '../store/collection.ts';
import { advance, goesToKind, type RunEvent } from './advance.ts';
import { takesAnswer, withAnswer } from './answer.ts';
import { Archive } from './archive.ts';
import { Checks } from './checks.ts';
import type { RunDependencies } from './dependencies.ts';
import { RunDisplay } from './display.ts';
import type { Kind, RunsOf } from './kind.ts';
import { hasEnded, isActive, isHalted, Run, type RunSpec, runId } from './run.ts';
import { isOutside, type Step } from './step.ts';
import { Steps } from './steps.ts';
import { runBehind } from './turns.ts';
import { type RunActivity, viewOf } from './view.ts';
import { Watchdog } from './watchdog.ts';

const BACKOFF_MS = [2000, 15_000, 60_000];
const OPEN_LIMIT = 50;

/** A run that has not been archived, with what this process is doing about it. */
interface LoadedRun {
  run: Run;
  display?: RunDisplay;
  /** Stops the attempt under way. */
  attempt?: AbortController;
  output?: string;
  cancelBackoff?: () => void;
  closing?: Promise<void>;
  /** Called when it has been archived. */
  waiters: (() => void)[];
}

/** Every run. All state is in the stored runs, and `pump` does whatever that state calls for next. */
export class Runs {
  /** `changed` is sent on every change, so keep listeners cheap. */
  readonly events: Events<{ changed: [Run] }>;
  readonly checks: Checks;
  readonly archive: Archive;
  readonly steps: Steps;
  readonly watchdog: Watchdog;
  private readonly kinds = new Map<string, Kind>();
  private readonly records: Collection<Run>;
  private readonly loaded = new Map<string, LoadedRun>();
  private started = false;

  constructor(private readonly deps: RunDependencies) {
    this.events = new Events(deps.log);
    const schema = Run.refine((run) => this.kindOf(run).data?.safeParse(run.data).success ?? true);
    this.records = deps.store.collection('runs', schema);
    this.checks = new Checks(deps.store);
    this.archive = new Archive(deps.store, schema);
    this.steps = new Steps(deps, this.checks);
    this.watchdog = new Watchdog(deps, this.steps.turns, this);
    deps.sessions.events.on('changed', (session) => this.onSessionChanged(session));
  }

  /** Adds a kind of run and loads its stored runs, whose `data` only the kind can validate. */
  register<Data = void, Facts = undefined>(kind: Kind<Data, Facts>): RunsOf<Data> {
    const mine = (run?: Run): run is Run<Data> => run?.kind === kind.name;
    this.kinds.set(kind.name, kind as Kind);
    for (const run of this.records.all().filter(mine)) this.loaded.set(run.id, { run, waiters: [] });
    return {
      start: (spec, data) => this.create(kind.name, spec, data ?? {}) as Run<Data>,
      get: (id) => [this.get(id)].find(mine),
      open: (chat) => this.open(chat).filter(mine),
    };
  }

  /** Takes up what was under way. Call it once every kind is registered and sessions have started. */
  start(): void {
    this.started = true;
    this.pump();
    for (const id of [...this.loaded.keys()]) this.notify(id);
  }

  async stop(): Promise<void> {
    this.started = false;
    await this.steps.scripts.stop();
  }

  get(id: string): Run | undefined {
    return this.loaded.get(id)?.run ?? this.archive.get(id);
  }

  /** Those that have not ended, oldest first. */
  open(chat?: ChatId): Run[] {
    return [...this.loaded.values()]
      .map(({ run }) => run)
      .filter((run) => !hasEnded(run) && (!chat || run.chat === chat))
      .sort((a, b) => a.createdAt - b.createdAt);
  }

  openIn({ folder }: Pick<Checkout, 'folder'>): Run[] {
    return this.open().filter(({ checkout }) => checkout.folder === folder);
  }

  /** Whether a run holds this checkout's write lock. Two runs never write in one checkout at the same time. */
  isLocked(checkout: Checkout): boolean {
    return this.openIn(checkout).some(({ phase, shared }) => isActive(phase) && !shared);
  }

  kindOf({ kind }: Run): Kind {
    return this.kinds.get(kind) ?? { name: kind };
  }

  live(run: Run): RunActivity {
    const output = this.loaded.get(run.id)?.output;
    return { session: this.steps.turns.sessionOf(run), aliveAt: this.watchdog.aliveAt(run.id), output };
  }

  view(run: Run): RunView {
    return viewOf(this.deps, this.kindOf(run), run, this.live(run));
  }

  /** Takes effect between steps. */
  pause(id: string): void {
    this.apply(id, { type: 'halt', to: { state: 'paused' } });
  }

  /** Continues a run that is paused, pausing or blocked. */
  resume(id: string): void {
    const run = this.loaded.get(id)?.run;
    this.apply(id, { type: 'resume', next: run && isHalted(run) ? this.kindOf(run).resumed?.(run) : undefined });
  }

  /** Answers a run that asks or is blocked. `message` is the id of the message or click that does so. */
  answer(id: string, text: string, by: Person, message?: string): void {
    const run = this.loaded.get(id)?.run;
    if (run?.phase.state === 'waiting-user') this.apply(id, { type: 'reply', reply: { text, by }, message });
    if (!run || !takesAnswer(run)) return;
    const next = withAnswer(run, text, this.kindOf(run).resumed?.(run));
    this.apply(id, { type: 'resume', next, answer: { text, by }, message });
  }

  /** Acts at once, and resolves when the current step has really stopped and is in the run's log. */
  cancel(id: string, by?: Person): Promise<void> {
    this.apply(id, { type: 'halt', to: { state: 'cancelled', by } });
    return this.archived(id);
  }

  archived(id: string): Promise<void> {
    return new Promise((resolve) => this.loaded.get(id)?.waiters.push(resolve) ?? resolve());
  }

  /** Stores the change before anything acts on it. A run that cannot be stored blocks. */
  apply(id: string, event: RunEvent): void {
    const loaded = this.loaded.get(id);
    const next = loaded && advance(loaded.run, event, this.deps.clock.now());
    if (!loaded || !next || next === loaded.run) return;
    try {
      this.records.put(id, next);
      loaded.run = next;
    } catch (err) {
      this.deps.log.error({ err, run: id }, 'could not store a run');
      // A person must be able to stop a run on a full disk. During an attempt, its end will try the write again.
      if (event.type === 'halt') loaded.run = next;
      else if (loaded.attempt) return;
      else {
        const blocker = { cause: 'error', detail: explain(next.lang, err) } as const;
        loaded.run = { ...loaded.run, phase: { state: 'blocked', blocker }, calls: loaded.run.calls + 1 };
      }
    }
    this.pump();
    this.notify(id);
  }

  private create(kind: string, { cause, steps, ...spec }: RunSpec, data: unknown): Run {
    const id = runId(cause);
    const known = this.get(id);
    if (known) return known;
    const now = this.deps.clock.now();
    const chat = this.deps.chats.get(spec.chat);
    if (this.open(chat.id).length >= OPEN_LIMIT) throw runWords.refusal((t) => t.tooMany(OPEN_LIMIT));
    const unstarted: Run = {
      ...spec,
      id,
      kind,
      data,
      agent: spec.agent ?? chat.agent,
      lang: chat.lang,
      phase: { state: 'paused' },
      queue: steps,
      log: [],
      retries: 0,
      calls: 0,
      createdAt: now,
      since: now,
    };
    const loaded = { run: advance(unstarted, { type: 'resume' }, now), waiters: [] };
    this.records.put(id, loaded.run);
    this.loaded.set(id, loaded);
    this.pump();
    this.notify(id);
    return loaded.run;
  }

  private pump(): void {
    if (!this.started) return;
    // The run that has waited longest for a checkout gets its write lock.
    for (const loaded of [...this.loaded.values()].sort((a, b) => a.run.since - b.run.since)) this.move(loaded);
  }

  /** Takes the one action that a run's state calls for, if any. */
  private move(loaded: LoadedRun): void {
    const { run } = loaded;
    const { id, phase, queue, checkout } = run;
    const [step] = queue;
    loaded.cancelBackoff?.();
    if (hasEnded(run)) loaded.closing ??= this.close(loaded);
    else if (phase.state === 'idle' && (run.shared || !this.isLocked(checkout))) this.apply(id, { type: 'admit' });
    if (!isActive(phase)) return;
    const waitMs = (phase.notBefore ?? 0) - this.deps.clock.now();
    if (!step) this.apply(id, { type: 'drain', hasCheck: this.checks.of(checkout.project) !== undefined });
    else if (phase.startedAt !== undefined) {
      if (!loaded.attempt) void this.perform(loaded, step);
      else if (phase.halt?.state === 'cancelled') loaded.attempt.abort(phase.halt.by ?? null);
    } else if (waitMs > 0) loaded.cancelBackoff = this.deps.clock.after(waitMs, () => this.move(loaded));
    else if (run.reply || !isOutside(step)) this.apply(id, { type: 'begin' });
  }

  private async perform(loaded: LoadedRun, step: Step): Promise<void> {
    const { run } = loaded;
    const attempt = new AbortController();
    const kind = this.kindOf(run);
    loaded.attempt = attempt;
    const onOutput = (output: string): void => {
      loaded.output = output;
      this.watchdog.alive(run.id);
      loaded.display?.refresh(loaded.run);
    };
    let event: RunEvent;
    try {
      if (isActive(run.phase) && run.phase.halt?.state === 'cancelled') attempt.abort(run.phase.halt.by ?? null);
      const result = { ...(await this.steps.perform(run, step, { signal: attempt.signal, onOutput })), step };
      const kindDecides = goesToKind(run, result);
      const facts = kindDecides ? await kind.observe?.(loaded.run, result) : undefined;
      const backoffMs = Math.min(BACKOFF_MS[run.retries] ?? 0, this.deps.config.staleMs);
      const next = kindDecides ? kind.next?.(loaded.run, result, facts) : undefined;
      event = { type: 'result', result, backoffMs, next: next ?? {} };
    } catch (err) {
      this.deps.log.warn({ err, run: run.id }, 'a step could not be carried out');
      event = { type: 'break', error: explain(run.lang, err) };
    }
    if (!this.started) return;
    this.watchdog.alive(run.id);
    Object.assign(loaded, { attempt: undefined, output: undefined });
    this.apply(run.id, event);
  }

  /** Every line can be repeated, and the open run is deleted last, so a crash here loses nothing. */
  private async close(loaded: LoadedRun): Promise<void> {
    const failed = (err: unknown): void => this.deps.log.error({ err, run: loaded.run.id }, 'could not close a run');
    try {
      loaded.run = { ...loaded.run, evidence: await this.steps.evidence(loaded.run) };
      const { run } = loaded;
      await (async () => this.kindOf(run).ended?.(run))().catch(failed);
      this.displayOf(loaded).finish();
      this.steps.turns.dismiss(run).catch(failed);
      this.archive.add(run);
      this.steps.scripts.forget(run);
      this.records.delete(run.id);
      this.loaded.delete(run.id);
    } catch (err) {
      failed(err);
    }
    for (const waiter of loaded.waiters) waiter();
  }

  private notify(id: string): void {
    const loaded = this.loaded.get(id);
    if (!loaded || !this.started) return;
    this.watchdog.follow(loaded.run);
    this.displayOf(loaded).refresh(loaded.run, this.live(loaded.run).session?.state);
    try {
      this.kindOf(loaded.run).changed?.(loaded.run);
    } catch (err) {
      this.deps.log.error({ err, run: id }, 'a workflow failed on a run');
    }
    this.events.emit('changed', loaded.run);
  }

  /** A session's activity is a sign of life for the run that it is working on. */
  private onSessionChanged({ current, activity, id, state }: Session): void {
    const itsRun = runBehind(current);
    for (const { run, display } of this.loaded.values()) {
      if (run.id !== itsRun && !(run.session === id && isOutside(run.queue[0]))) continue;
      if (activity) this.watchdog.alive(run.id, activity.at);
      if (run.id === itsRun) display?.refresh(run, state);
    }
  }

  private displayOf(loaded: LoadedRun): RunDisplay {
    loaded.display ??= new RunDisplay(this.deps, this.kindOf(loaded.run), loaded.run.chat, () => ({
      run: loaded.run,
      view: this.view(loaded.run),
    }));
    return loaded.display;
  }
}
