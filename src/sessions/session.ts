import type { Person } from '../../cards/card.ts';
import { turnWords } from '../../cards/turn.ts';
import type { AgentEvent, Driver, Host, Tokens } from '../agents/agent.ts';
import type { ChatId } from '../chat/channel.ts';
import type { Events } from '../events.ts';
import type { Log } from '../log.ts';
import type { Rule } from '../permissions/rules.ts';
import type { Checkout } from '../projects/checkout.ts';
import type { Project } from '../projects/projects.ts';
import { accountInUse } from './accounts.ts';
import type { Activity } from './activity.ts';
import { leaveAutoIfBroken } from './auto-fallback.ts';
import type { SessionContext, SessionDependencies } from './context.ts';
import { Display } from './display.ts';
import { Gate } from './gate.ts';
import type { Interruption, JobChanges, SessionJob } from './job.ts';
import { boundaryOf, type StartWith } from './launch.ts';
import { StateMachine } from './machine/machine.ts';
import { currentTurn, findById, type Instruction, queuedTurns, type SessionEffect } from './machine/state.ts';
import type { Poster } from './poster.ts';
import { Program } from './program.ts';
import type { SessionRecord } from './record.ts';
import type { SessionRecords } from './records.ts';
import { Reporter } from './reporter.ts';
import { Requests } from './requests.ts';
import type { Result } from './results.ts';
import { Sender } from './sender.ts';
import { Switcher } from './switcher.ts';
import { isLimited, isWaiting, type Turn, type TurnSpec } from './turn.ts';
import { Waiter } from './waiter.ts';

const QUEUE_LIMIT = 50;
const PROMPT_BYTES = 400_000;
/** Usage arrives just before the answer. It is stored a little later, so that the write does not delay the answer. */
const USAGE_DELAY_MS = 25;

export type SessionStatus = 'asleep' | 'starting' | 'idle' | 'working' | 'waiting' | 'limited' | 'background';

export interface SessionEvents {
  /** Listeners are awaited before the session goes on, and hear it again after a crash: make them idempotent. */
  ended: [result: Result, session: Session];
  /** Sent before the card that offers to undo them. */
  jobChangedFiles: [changes: JobChanges];
  /** Sent on every change and sign of life, so keep listeners cheap. */
  changed: [session: Session];
}

/** What all sessions share. */
interface Shared {
  records: SessionRecords;
  events: Events<SessionEvents>;
  claimName(): string;
}

/** The part that carries out each kind of effect. */
type Performers = { [Effect in SessionEffect as Effect['type']]: (effect: Effect) => unknown };

/**
 * One agent conversation for a chat in a checkout. Everything that happens to it becomes an event for its machine,
 * which decides; `perform` then hands each effect to the part that does such work.
 */
export class Session {
  readonly id: string;
  readonly chat: ChatId;
  readonly checkout: Checkout;
  readonly project: Project;
  readonly agent: string;
  readonly role: string;
  readonly requests: Requests;
  private readonly log: Log;
  private readonly machine: StateMachine;
  private readonly program: Program;
  private readonly gate: Gate;
  private readonly sender: Sender;
  private readonly switcher: Switcher;
  private readonly waiter: Waiter;
  private readonly display: Display;
  private readonly performers: Performers;
  private cancelSleep?: () => void;

  constructor(
    record: SessionRecord,
    private readonly deps: SessionDependencies,
    private readonly shared: Shared,
  ) {
    ({ id: this.id, chat: this.chat, checkout: this.checkout, agent: this.agent, role: this.role } = record);
    this.project = record.checkout.project;
    this.log = deps.log.child({ chat: this.chat, project: this.project.name });
    const { records, events, claimName } = shared;
    const { clock } = deps;
    const storeFailed = (error: unknown): void => this.storeFailed(error);
    const machine = new StateMachine(record, clock, {
      store: (next, work) => records.put(next, work),
      storeFailed,
      perform: (effect) => void this.perform(effect),
      changed: () => this.changed(),
    });
    const given: SessionContext<keyof SessionDependencies> = {
      ...deps,
      machine,
      poster: posterFor(record, deps),
      clock: { now: clock.now, after: (delayMs, callback) => clock.after(delayMs, () => machine.halted || callback()) },
      log: this.log,
    };
    const gate = new Gate({ ...given, boundary: () => boundaryOf(given), relaunchTurn: () => program.relaunchTurn() });
    const { permissions } = gate;
    const host: Host = {
      emit: (event) => this.hear(event),
      gate: (call, grants) => gate.judge(call, grants),
      beforeWrite: () => gate.beforeWrite(),
    };
    const program = new Program({ ...given, host, claimName });
    this.machine = machine;
    this.gate = gate;
    this.program = program;
    this.display = new Display(given);
    this.switcher = new Switcher({ ...given, program });
    this.waiter = new Waiter({ ...given, switcher: this.switcher });
    this.sender = new Sender({ ...given, program, permissions, switcher: this.switcher, waiter: this.waiter });
    this.requests = new Requests({ ...given, program, permissions, gate });
    const reporter = new Reporter({
      ...given,
      program,
      turnEnded: (result) => events.emitAndWait('ended', result, this),
      jobChangedFiles: (changes) => events.emit('jobChangedFiles', changes),
      storeFailed,
    });
    this.performers = {
      send: ({ turn }) => this.sender.send(turn),
      'report-turn': ({ turn }) => reporter.reportTurn(turn),
      'show-wait': ({ turn }) => this.waiter.show(turn),
      'report-jobs': ({ jobs }) => reporter.reportJobs(jobs),
      'stop-job': ({ job }) => program.stopJob(job),
      'review-request': ({ request }) => {
        this.tryToStore(() => leaveAutoIfBroken({ ...given, program }, request));
        return this.requests.review(request);
      },
      'show-request': ({ request }) => this.display.showRequest(request),
      'deliver-answer': ({ request }) => this.requests.deliver(request),
    };
  }

  /** Its tmux name, while it is awake. */
  get name(): string | undefined {
    return this.machine.record.name;
  }

  get conversation(): string | undefined {
    return this.machine.record.conversation;
  }

  /** The profile that it last ran on, and the model that answered there. `asked` is the model that was asked for. */
  get ranOn(): Pick<SessionRecord, 'profile' | 'model'> & { asked?: string } {
    const { profile, model, lastCause } = this.machine.record;
    return { profile, model, asked: (this.current ?? lastCause)?.model };
  }

  get usedAt(): number {
    return this.machine.record.usedAt;
  }

  /** Members' rules, which last for the conversation. */
  get rules(): Rule[] {
    return this.machine.record.rules;
  }

  /** Those that are queued, live, or ended and not yet reported. */
  get turns(): readonly Turn[] {
    return this.machine.record.turns;
  }

  get current(): Turn | undefined {
    return currentTurn(this.machine.record);
  }

  get queue(): Turn[] {
    return queuedTurns(this.machine.record);
  }

  /** Those that are still running. */
  get jobs(): SessionJob[] {
    return this.machine.record.jobs.filter(({ end }) => !end);
  }

  /** What the current turn is doing, and its last sign of life. */
  get activity(): Activity | undefined {
    const id = this.current?.id ?? '';
    const at = this.display.aliveAt(id);
    return at === undefined ? undefined : { tools: [], ...this.machine.state.activity[id], at };
  }

  get driver(): Driver | undefined {
    return this.program.driver;
  }

  /** Derived each time, so that it cannot stick. */
  get state(): SessionStatus {
    if (this.requests.open.length > 0) return 'waiting';
    if (this.current && isLimited(this.current)) return 'limited';
    if (this.program.state === 'starting') return 'starting';
    if (this.turns.some(({ phase }) => phase.state !== 'ended')) return 'working';
    if (this.jobs.length > 0) return 'background';
    return this.program.state === 'awake' ? 'idle' : 'asleep';
  }

  has(turn: string): boolean {
    return this.turns.some(({ id }) => id === turn);
  }

  /** Stores a turn, and starts it when its time comes. Its end is an `ended` event of `Sessions`. */
  submit(spec: TurnSpec): void {
    if (this.has(spec.id) || this.deps.results.has(spec.id)) return;
    if (this.queue.length >= QUEUE_LIMIT) throw turnWords.refusal((t) => t.queueFull(QUEUE_LIMIT));
    if (Buffer.byteLength(spec.text) > PROMPT_BYTES) throw turnWords.refusal((t) => t.tooLong(PROMPT_BYTES / 1000));
    this.machine.dispatch({ type: 'submit', spec });
  }

  /** Stops a live turn, or withdraws a queued one. */
  stop(turn: string, by: Person, { lostAccess }: { lostAccess?: boolean } = {}): void {
    this.machine.dispatch({ type: 'stop', turn, by, lostAccess });
  }

  /** Takes back a turn that the agent has not begun, and says whether it did. */
  withdraw(turn: string, steered = false): boolean {
    const waits = this.turns.some((other) => other.id === turn && isWaiting(other));
    this.machine.dispatch({ type: 'withdraw', turn, steered });
    return waits;
  }

  instruct(instruction: Instruction): void {
    this.machine.dispatch(instruction);
  }

  /** The chat has gone to `sandbox` mode. Its turns follow at once, and what they wait on is judged again. */
  async enterSandbox(by: Person): Promise<void> {
    this.machine.dispatch({ type: 'enter-sandbox' });
    if (this.current?.policy.kind === 'sandbox') await this.requests.allowSandboxed(by);
  }

  keepRules(wanted: (rule: Rule) => boolean): void {
    this.machine.dispatch({ type: 'set-rules', rules: this.rules.filter(wanted) });
  }

  /** Adds text to the running turn. False if there is none, or if the agent cannot take it now. */
  async steer(text: string): Promise<boolean> {
    if (this.current?.phase.state !== 'running' || this.requests.open.length > 0) return false;
    return (await this.driver?.steer(text)) ?? false;
  }

  /** Moves a waiting turn into the running one. If the agent cannot take it, it keeps its place. */
  async steerIn(id: string): Promise<boolean> {
    const turn = findById(this.queue, id);
    const plain = turn && !turn.command && !turn.images?.length && turn.origin.kind === 'person';
    if (!plain || !(await this.steer(turn.text))) return false;
    this.withdraw(id, true);
    return true;
  }

  /** Starts the program ahead of the first prompt. A failure shows when that prompt comes. */
  warm(first: StartWith, after?: Promise<unknown>): void {
    this.switcher.warm(first, after).catch(() => {});
  }

  /** Continues in another conversation, or without one in an empty one. Refused during a turn. */
  async switchTo(conversation?: string): Promise<void> {
    if (this.current || this.queue.length > 0) throw turnWords.refusal((t) => t.notIdle);
    this.keepRules(() => false);
    if (!conversation && this.program.state === 'awake' && !this.machine.record.movedFrom) return this.program.clear();
    const ended = this.end({ kind: 'switched' });
    this.machine.dispatch({ type: 'switch', conversation });
    await ended;
  }

  /** Ends the program and keeps the conversation, unless the session has a turn or a job. */
  async sleep(): Promise<void> {
    if (!this.current && this.queue.length === 0 && this.jobs.length === 0) await this.end({ kind: 'relaunched' });
  }

  /** Ends the program whatever it has going. People are told of the jobs that end with it, and why. */
  async end(why: Interruption): Promise<void> {
    await this.program.end(why);
  }

  /** Stops every turn and job, drops members' rules, and sleeps. */
  async close(by: Person, why: Interruption = { kind: 'closed', by }): Promise<void> {
    this.keepRules(() => false);
    // First, so that the stopped turn does not wait to interrupt a program that is ending.
    const ended = this.end(why);
    for (const { id } of this.turns.toReversed()) this.stop(id, by);
    await ended;
  }

  /** After a restart: adopts the program if it lives, and takes up the turns where they were. */
  async recover(hasPane: boolean): Promise<void> {
    // An idle session whose program has gone stays asleep.
    if (!hasPane && this.turns.length === 0 && this.jobs.length === 0) return this.end({ kind: 'lost' });
    const model = this.deps.chats.get(this.chat).choicesIn(this.project).models[this.agent];
    const first = this.current ?? { policy: { kind: 'ask' as const }, model };
    const policy = this.gate.permissions.limit(first.policy);
    const woken = this.name ? this.program.wake({ policy, model: first.model }) : undefined;
    this.machine.dispatch({ type: 'restarted' });
    const running = await woken?.catch(() => undefined);
    if (!running && this.program.state === 'asleep') this.program.noteReplaced();
  }

  /** The bot is stopping. The program is left running, to be adopted by the next start. */
  async detach(): Promise<void> {
    this.machine.halted = true;
    await this.program.detach();
  }

  /** Hands each of the driver's events to the part that it concerns. Most go to the machine. */
  private hear(event: AgentEvent): void {
    const { accounts, results } = this.deps;
    if (event.type === 'usage') {
      this.countTokens(event.turn, event.tokens);
    } else if (event.type === 'quota') {
      accounts.noteQuota(accountInUse(this.machine.record), event.windows);
    } else if (event.type === 'lost') {
      this.log.warn({ detail: event.detail }, 'an agent was lost');
      this.sender.lose(event.detail);
    } else {
      // After a restart, a driver may tell again of a turn that has been reported.
      if ((event.type === 'desk' || event.type === 'woke') && results.has(event.turn)) return;
      if (event.type === 'tool-done') this.gate.callEnded();
      if (event.type === 'tool-done' && event.ok && event.call.kind === 'edit') {
        this.tryToStore(() => this.gate.noteEdit(event.turn, event.call));
      }
      const isLimit = 'turn' in event && this.waiter.hear(event);
      if (!isLimit) this.machine.dispatch(event);
    }
  }

  /** Tokens may be reported after their turn has gone, or after an attempt at it has been given up. */
  private countTokens(attempt: string, tokens: Tokens): void {
    const { clock, usage, results } = this.deps;
    const id = attempt.replace(/#\d+$/, '');
    const count = (): void => {
      const person = (findById(this.machine.record.turns, id) ?? results.get(id))?.asker;
      usage.add({ agent: this.agent, project: this.project, person, tokens });
    };
    clock.after(USAGE_DELAY_MS, () => this.tryToStore(count));
  }

  private async perform(effect: SessionEffect): Promise<void> {
    const performer = this.performers[effect.type] as (effect: SessionEffect) => unknown;
    try {
      await performer(effect);
    } catch (err) {
      this.log.error({ err, effect }, 'a session failed');
    }
  }

  private changed(): void {
    const { clock, config, sandbox } = this.deps;
    this.sender.watch();
    this.waiter.watch();
    this.display.update();
    if (sandbox.mayHavePlaceholders(this.checkout.folder)) sandbox.tidy(this.checkout.folder);
    this.cancelSleep?.();
    if (this.state === 'idle') this.cancelSleep = clock.after(config.sleepMs, () => void this.sleep());
    this.shared.events.emit('changed', this);
  }

  /** A write that fails is reported, and work goes on. */
  private tryToStore(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.storeFailed(error);
    }
  }

  private storeFailed(err: unknown): void {
    this.log.error({ err, session: this.name }, 'could not store a session');
    this.deps.outbox.reportUnsaved(this.chat, err);
  }
}

function posterFor({ id, chat, checkout, agent }: SessionRecord, deps: SessionDependencies): Poster {
  const { outbox, chats, channels, agents } = deps;
  return {
    session: id,
    where: [checkout.project.name, checkout.branch, agents.title(agent)].filter(Boolean).join(' · '),
    lang: () => chats.get(chat).lang,
    show: (key, replyTo, card) => outbox.show(key, { chat, replyTo, about: id }, card),
    once: (key, replyTo, card) => outbox.once(key, { chat, replyTo, about: id }, card),
    isQuotaLow: () => channels.isSparing(chat),
  };
}
