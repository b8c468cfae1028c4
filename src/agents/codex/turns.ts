import { EventEmitter, once } from 'node:events';
import { basename } from 'node:path';
import type { ToolCall } from '../agent.ts';
import { toolCall, unappliedCall, unwrap } from './calls.ts';
import type { CodexContext } from './context.ts';
import { isDeskCommand, ourTurn, ourTurnOpening, toolEvent, typedAtDesk } from './items.ts';
import type { CodexJobs } from './jobs.ts';
import { commandOutcome, errorText, hookRefusal, lastMessage, outcomeOf, subagentOutcome } from './outcome.ts';
import type { AgentMessage, CodexTurn, HookRun, Item, Notification } from './protocol.ts';
import { reportDeskCommand, TurnReport } from './report.ts';
import type { TokenCounter } from './usage.ts';

interface Dependencies extends CodexContext {
  jobs: CodexJobs;
  tokens: Pick<TokenCounter, 'hear' | 'flush' | 'catchUp'>;
  asidesChanged(asides: AgentMessage[]): void;
}

/** One of Codex's turns. Each message that is typed into it begins another turn for the session. */
interface Running {
  id: string;
  thread: string;
  /** The session's turn, once the first item has shown whose it is. */
  report?: TurnReport;
  /** The id of the item that began `report`. */
  opener?: string;
  /** The tasks of the subagents that it has started, by thread. */
  subagents: Map<string, string>;
  /** `!` commands that were typed at the desk meanwhile. The session has one turn at a time, so they follow. */
  deskCommands: Item[];
  /** Whether a command may be running, or have left a process behind. */
  ranCommands: boolean;
  stopping: boolean;
  /** How the main agent finished, while its subagents have not. */
  finished?: CodexTurn;
  /** What subagents said last, after that. */
  lateResults: string[];
  /** Why a hook of the user's turned the prompt away. Codex then reports the turn as completed. */
  refusal?: string;
}

const TASK_STATUS = { pending: 'pending', inProgress: 'active', completed: 'done' } as const;

/** Translates what Codex says about turns, live or from its history, into events. Give it one thing at a time. */
export class TurnTracker {
  private running?: Running;
  /** The running turn of each subagent, by thread. */
  private readonly subagentTurns = new Map<string, CodexTurn>();
  /** Calls under way. The approval of a patch names only its item. */
  private readonly calls = new Map<string, { item: Item; thread: string; preview?: ToolCall }>();
  private readonly ended = new Set<string>();
  private lastTurn?: string;
  private readonly changes = new EventEmitter();

  constructor(private readonly deps: Dependencies) {}

  /** Codex's id of the running turn. */
  get runningId(): string | undefined {
    return this.running?.id;
  }

  /** The session's id of the running turn, or of the one whose prompt is on its way. */
  get current(): string | undefined {
    return this.running?.report?.turn ?? this.deps.memory.notes.sent;
  }

  /** Whether this turn is running, or was answered while the bot was away. */
  taken(turn: string): boolean {
    return this.running?.report?.turn === turn || this.ended.has(turn);
  }

  /** What a call that waits for approval would do to the files as they are now. It is reported so when done. */
  preview(id: string): ToolCall | undefined {
    const waiting = this.calls.get(id);
    if (waiting) waiting.preview = unappliedCall(waiting.item, this.deps.launch.cwd);
    return waiting?.preview;
  }

  /** Resolves when a turn next begins, is named or ends. */
  async changed(signal: AbortSignal): Promise<void> {
    await once(this.changes, 'change', { signal });
  }

  /** Nothing more will be heard, so nobody should wait for it. */
  release(): void {
    this.changes.emit('change');
  }

  /** Interrupts the running turn and its subagents. Resolves true if it had any. Its commands end with it. */
  async interrupt(): Promise<boolean> {
    const { running } = this;
    if (!running) return false;
    running.stopping = true;
    const subagents = this.busySubagents();
    await Promise.all(subagents.map(([thread, turn]) => this.deps.jobs.interrupt(thread, turn.id)));
    await this.deps.jobs.interrupt(running.thread, running.id);
    return subagents.length > 0;
  }

  /** Reports a turn that began while the bot was not listening. */
  async replay(thread: string, turn: CodexTurn): Promise<void> {
    const running = await this.begin(thread, turn);
    running.ranCommands = true;
    // Compaction can come before the prompt.
    const first = turn.items.find((item) => item.type !== 'contextCompaction');
    if (first && ourTurn(first)) this.reportFor(running, first);
    for (const item of turn.items) this.item(running, item, item.status !== 'inProgress');
    if (running.report) {
      this.reportSubagents(running);
      await this.logged(this.deps.tokens.catchUp(running.report.turn, turn.id, this.threadsOf(running)));
    }
    if (turn.status === 'inProgress') this.deps.asidesChanged(running.report?.asides ?? []);
    else await this.finish(running, turn);
  }

  /** A subagent's turn has begun or ended. */
  async subagentTurn(thread: string, turn: CodexTurn): Promise<void> {
    const { running } = this;
    for (const item of turn.items) if (item.status === 'inProgress') this.tool(thread, item, false);
    if (turn.status === 'inProgress') {
      this.subagentTurns.set(thread, turn);
      return running && this.reportSubagents(running);
    }
    const awaited = running?.finished && this.busySubagents().some(([other]) => other === thread);
    this.subagentTurns.delete(thread);
    this.deps.jobs.ended(turn.id, subagentOutcome(turn));
    if (!awaited || !running.finished) return;
    running.lateResults.push(lastMessage(turn) ?? '');
    await this.finish(running, running.finished);
  }

  hookEnded(run: HookRun): void {
    if (this.running) this.running.refusal ??= hookRefusal(run);
  }

  async notified(notification: Notification): Promise<void> {
    const { method, params } = notification;
    const { running } = this;
    const { threadId } = params;
    const own = threadId === this.deps.memory.notes.thread;
    if (method === 'turn/started' || method === 'turn/completed') {
      // A conversation that was left behind is still heard while it has jobs. Its turns are their own roots.
      if (!own && params.turn.rootTurnId !== params.turn.id) await this.subagentTurn(threadId, params.turn);
      else if (own && method === 'turn/started') await this.begin(threadId, params.turn);
      else if (params.turn.id === running?.id) await this.finish(running, params.turn);
    } else if (method === 'thread/tokenUsage/updated') {
      const turn = running ? this.reportFor(running).turn : this.lastTurn;
      this.deps.tokens.hear(turn, threadId, params.tokenUsage);
    } else if (running && params.turnId === running.id) {
      this.progress(running, notification);
    } else if (method === 'item/completed' && this.deps.jobs.find(params.item.id)) {
      this.deps.jobs.ended(params.item.id, commandOutcome(params.item));
    } else if (method === 'item/completed' && isDeskCommand(params.item)) {
      // It has outlived the turn that it was typed into.
      if (running) running.deskCommands.push(params.item);
      else reportDeskCommand(params.item, this.deps);
    } else if ('item' in params && (this.subagentTurns.has(threadId) || running?.subagents.has(threadId))) {
      this.tool(threadId, params.item, method === 'item/completed');
    }
  }

  private async begin(thread: string, { id }: CodexTurn): Promise<Running> {
    if (this.running?.finished) await this.end(this.running, this.running.finished);
    this.running = {
      id,
      thread,
      subagents: new Map(),
      deskCommands: [],
      ranCommands: false,
      stopping: false,
      lateResults: [],
    };
    this.changes.emit('change');
    return this.running;
  }

  private progress(running: Running, { method, params }: Notification): void {
    if (method === 'item/started' || method === 'item/completed') {
      this.item(running, params.item, method === 'item/completed');
      this.deps.asidesChanged(running.report?.asides ?? []);
    } else if (method === 'item/agentMessage/delta') {
      this.reportFor(running).append(params.itemId, params.delta);
    } else if (method === 'turn/plan/updated') {
      const tasks = params.plan.map(({ step, status }) => ({ title: step, status: TASK_STATUS[status] }));
      this.reportFor(running).emit({ type: 'tasks', tasks });
    } else if (method === 'error' && params.willRetry) {
      this.reportFor(running).emit({ type: 'retrying', notice: errorText(params.error) });
    }
  }

  private item(running: Running, item: Item, done: boolean): void {
    if (isDeskCommand(item) && running.report && running.opener !== item.id) {
      if (done) running.deskCommands.push(item);
      return;
    }
    const report = this.reportFor(running, item);
    if (item.type === 'userMessage') report.asides = [];
    else if (item.type === 'agentMessage' || item.type === 'plan') report.write(item, done);
    else if (item.type === 'subAgentActivity') running.subagents.set(item.agentThreadId, basename(item.agentPath));
    else this.tool(running.thread, item, done);
    if (item.type !== 'collabAgentToolCall' || !item.prompt) return;
    for (const thread of item.receiverThreadIds) running.subagents.set(thread, item.prompt);
  }

  private tool(thread: string, item: Item, done: boolean): void {
    const call = this.calls.get(item.id)?.preview ?? toolCall(item, this.deps.launch.cwd);
    if (!call) return;
    if (done) this.calls.delete(call.id);
    else this.calls.set(call.id, { item, thread });
    if (this.running && call.kind === 'command') this.running.ranCommands = true;
    this.running?.report?.emit(toolEvent(call, item, done));
  }

  /** The subagents that are working for the running turn. */
  private busySubagents(): [thread: string, turn: CodexTurn][] {
    return [...this.subagentTurns].filter(([, { rootTurnId }]) => !rootTurnId || rootTurnId === this.running?.id);
  }

  private reportSubagents({ report, subagents }: Running): void {
    for (const [thread, { id }] of this.busySubagents()) {
      const title = subagents.get(thread) ?? thread;
      subagents.set(thread, title);
      if (report) this.deps.jobs.report(report.turn, thread, { id, kind: 'subagent', title });
    }
  }

  private threadsOf({ thread, subagents }: Running): string[] {
    return [thread, ...subagents.keys()];
  }

  /** The main agent is done. Nothing wakes it when a subagent finishes, so the turn waits for their results. */
  private async finish(running: Running, turn: CodexTurn): Promise<void> {
    if (turn.status === 'completed' && this.busySubagents().length > 0) running.finished = turn;
    else await this.end(running, turn);
  }

  private async end(running: Running, turn: CodexTurn): Promise<void> {
    const { memory } = this.deps;
    const report = this.reportFor(running);
    await this.logged(this.handOverJobs(running, report.turn, turn));
    // The next driver finds the turn in the history.
    if (!this.deps.rpc.open) return;
    this.deps.tokens.flush();
    if (memory.notes.paused?.turn !== report.turn) {
      report.end(outcomeOf(turn, report.answer(running.lateResults), running.refusal));
      if (turn.status === 'completed') this.ended.add(report.turn);
    }
    for (const item of running.deskCommands) reportDeskCommand(item, this.deps);
    this.deps.asidesChanged([]);
    this.running = undefined;
    this.lastTurn = report.turn;
    for (const [id, { thread }] of this.calls) if (!this.subagentTurns.has(thread)) this.calls.delete(id);
    this.changes.emit('change');
    const { sent } = memory.notes;
    memory.note({ since: turn.id, sent: sent === report.turn ? undefined : sent, endedEarly: [] });
  }

  /** What outlives the turn becomes a job, unless the turn was stopped from the chat. */
  private async handOverJobs(running: Running, turn: string, { status }: CodexTurn): Promise<void> {
    const { jobs } = this.deps;
    if (running.stopping) return jobs.stopUnreported(this.threadsOf(running));
    jobs.reportGoal(turn, running.thread);
    if (running.ranCommands) await jobs.reportCommands(turn, this.threadsOf(running));
    if (status !== 'completed') return;
    // A command that has ended this very moment is no longer listed, and the news of its end is still to come.
    for (const { item, thread } of this.calls.values()) {
      if (item.type !== 'commandExecution' || thread !== running.thread) continue;
      jobs.report(turn, thread, { id: item.id, kind: 'command', title: unwrap(item.command) });
    }
  }

  /** The report that `item` belongs in. A new one is begun by a turn's first news, and by each prompt after it. */
  private reportFor(running: Running, item?: Item): TurnReport {
    const { report } = running;
    const { host, memory } = this.deps;
    // Words that larkmux adds to a running turn have no client id.
    const isPrompt = item?.type === 'userMessage' && item.clientId !== null && item.id !== running.opener;
    if (report && !isPrompt) return report;
    running.opener = item?.id;
    const ours = ourTurnOpening(item, memory.notes.sent);
    if (report && report.turn === ours) return report;
    if (report) this.endEarly(report);
    const turn = ours ?? (report && item ? item.id : running.id);
    const text = item && typedAtDesk(item);
    // A replay passes once more through the turns that have ended early.
    running.report = new TurnReport(turn, memory.notes.endedEarly.includes(turn) ? { emit: () => {} } : host);
    if (ours) running.report.emit({ type: 'accepted' });
    else if (text !== undefined) running.report.emit({ type: 'desk', text });
    else running.report.emit({ type: 'woke', job: this.deps.jobs.goalOf(running.thread)?.id });
    this.changes.emit('change');
    return running.report;
  }

  /** Another prompt has joined Codex's turn, and what follows answers that one. */
  private endEarly(report: TurnReport): void {
    const { sent, endedEarly } = this.deps.memory.notes;
    report.end();
    this.ended.add(report.turn);
    this.deps.memory.note({ sent: sent === report.turn ? undefined : sent, endedEarly: [...endedEarly, report.turn] });
  }

  /** A failure to look up jobs or tokens must not hold back the answer. */
  private async logged(work: Promise<void>): Promise<void> {
    await work.catch((err) => this.deps.rpc.open && this.deps.log.warn({ err }, 'could not ask Codex about a turn'));
  }
}
