import { EventEmitter, once } from 'node:events';
import type { Host, ToolCall, TurnEvent } from '../agent.ts';
import { toolCall, toolResult, unappliedCall } from './calls.ts';
import type { Memory } from './memory.ts';
import { errorText, outcomeOf } from './outcome.ts';
import type { Item, Message, Notification, Turn } from './protocol.ts';

/** Starts the client id of each prompt that larkmux sends. Codex stores it with the conversation. */
export const OURS = 'larkmux:';

/** The turn whose prompt this item is, if larkmux sent it. */
export const ourTurn = (item: Item): string | undefined =>
  item.type === 'userMessage' && item.clientId?.startsWith(OURS) ? item.clientId.slice(OURS.length) : undefined;

const TASK_STATUS = { pending: 'pending', inProgress: 'active', completed: 'done' } as const;

interface Running {
  /** Codex's id. */
  id: string;
  /** The session's id, once the first item has shown whose turn this is. */
  turn?: string;
  message: { id?: string; text: string };
  /** Those that nobody has replied to. They go before the answer, so that later text does not bury them. */
  asides: Message[];
  /** How the main agent finished, while its subagents have not. */
  finished?: Turn;
  /** What subagents said last, after that. */
  lateResults: string[];
}

type Unaddressed<Event = TurnEvent> = Event extends unknown ? Omit<Event, 'turn'> : never;

/** Turns what Codex reports about turns, live or from its history, into events. */
export class Turns {
  running?: Running;
  /** The running turn of each subagent, by thread. */
  readonly subagents = new Map<string, string>();
  /** Calls under way. The approval of a patch names only its item. */
  private readonly calls = new Map<string, { item: Item; foreseen?: ToolCall }>();
  private readonly answered = new Set<string>();
  private readonly changes = new EventEmitter();
  private totalTokens?: number;

  constructor(
    private readonly host: Host,
    private readonly memory: Memory,
    private readonly project: string,
    private readonly asidesChanged: (asides: Message[]) => void,
  ) {}

  /** Whether this turn is running, or was answered while the bot was away. */
  taken(turn: string): boolean {
    return this.running?.turn === turn || this.answered.has(turn);
  }

  /** What a call that waits for approval would do to the files as they are now. It is reported so when done. */
  foresee(id: string): ToolCall | undefined {
    const waiting = this.calls.get(id);
    if (waiting) waiting.foreseen = unappliedCall(waiting.item, this.project);
    return waiting?.foreseen;
  }

  /** Resolves when a turn next begins, is named or ends. */
  async changed(signal: AbortSignal): Promise<void> {
    await once(this.changes, 'change', { signal });
  }

  /** Nothing more will be heard, so nobody should wait for it. */
  release(): void {
    this.changes.emit('change');
  }

  replay(turn: Turn): void {
    if (this.running?.finished) this.end(this.running.finished);
    this.running = { id: turn.id, message: { text: '' }, asides: [], lateResults: [] };
    this.changes.emit('change');
    const first = turn.items.find((item) => item.type === 'userMessage');
    if (first) this.name(first);
    for (const item of turn.items) this.item(item, item.status !== 'inProgress');
    if (turn.status === 'completed') this.answered.add(this.name());
    if (turn.status === 'inProgress') this.asidesChanged(this.running.asides);
    else this.finish(turn);
  }

  /** Takes note of a subagent's turn. */
  replayOther(thread: string, turn: Turn): void {
    if (turn.status === 'inProgress') this.subagents.set(thread, turn.id);
    else this.subagents.delete(thread);
    for (const item of turn.items) if (item.status === 'inProgress') this.tool(item, false);
    if (!this.running?.finished || turn.status === 'inProgress') return;
    const result = turn.items.findLast((item) => item.type === 'agentMessage');
    if (result?.type === 'agentMessage') this.running.lateResults.push(result.text);
    this.finish(this.running.finished);
  }

  notified({ method, params }: Notification): void {
    const own = params.threadId === this.memory.notes.thread;
    if (method === 'turn/started' || method === 'turn/completed') {
      if (!own) this.replayOther(params.threadId, params.turn);
      else if (method === 'turn/started') this.replay(params.turn);
      else if (params.turn.id === this.running?.id) this.finish(params.turn);
    } else if (!this.running || params.turnId !== this.running.id) {
      // The work of a subagent, or a command that has outlived its turn.
      if ('item' in params) this.tool(params.item, method === 'item/completed');
    } else {
      this.progress({ method, params } as Notification, this.running);
    }
  }

  private progress({ method, params }: Notification, running: Running): void {
    if (method === 'item/started' || method === 'item/completed') {
      this.item(params.item, method === 'item/completed');
      this.asidesChanged(running.asides);
    } else if (method === 'item/agentMessage/delta') {
      const before = running.message.id === params.itemId ? running.message.text : '';
      this.say(params.itemId, before + params.delta);
    } else if (method === 'turn/plan/updated') {
      const tasks = params.plan.map(({ step, status }) => ({ title: step, status: TASK_STATUS[status] }));
      this.emit({ type: 'tasks', tasks });
    } else if (method === 'error' && params.willRetry) {
      this.emit({ type: 'retrying', notice: errorText(params.error) });
    } else if (method === 'thread/tokenUsage/updated' && params.tokenUsage.total.totalTokens !== this.totalTokens) {
      this.totalTokens = params.tokenUsage.total.totalTokens;
      const { inputTokens, cachedInputTokens: cached, outputTokens: output } = params.tokenUsage.last;
      this.emit({ type: 'usage', tokens: { input: inputTokens - cached, output, cached } });
    }
  }

  private item(item: Item, done: boolean): void {
    this.name(item);
    const running = this.running as Running;
    if (item.type === 'userMessage') running.asides = [];
    if (item.type !== 'agentMessage' && item.type !== 'plan') this.tool(item, done);
    else this.say(item.id, item.text);
    if (item.type === 'agentMessage' && item.delivery && done) running.asides.push(item);
  }

  private say(id: string, text: string): void {
    if (!this.running || !text || text === this.running.message.text) return;
    this.running.message = { id, text };
    this.emit({ type: 'text', text });
  }

  private tool(item: Item, done: boolean): void {
    const call = this.calls.get(item.id)?.foreseen ?? toolCall(item, this.project);
    if (!call) return;
    if (done) this.calls.delete(call.id);
    else this.calls.set(call.id, { item });
    if (this.running?.turn) this.emit(done ? { type: 'tool-done', call, ...toolResult(item) } : { type: 'tool', call });
  }

  /** The main agent is done. The turn is too, once its subagents are. */
  private finish(turn: Turn): void {
    if (this.running && turn.status === 'completed' && this.subagents.size > 0) this.running.finished = turn;
    else this.end(turn);
  }

  private end(turn: Turn): void {
    const { asides, message, lateResults } = this.running as Running;
    const texts = new Set([...asides.map(({ text }) => text), message.text, ...lateResults].filter(Boolean));
    this.emit({ type: 'ended', outcome: outcomeOf(turn, [...texts].join('\n\n')) });
    this.asidesChanged([]);
    const { sent } = this.memory.notes;
    const wasSent = sent === this.running?.turn;
    this.running = undefined;
    if (this.subagents.size === 0) this.calls.clear();
    this.memory.note({ since: turn.id, sent: wasSent ? undefined : sent });
    this.changes.emit('change');
  }

  private emit(event: Unaddressed): void {
    this.host.emit({ ...event, turn: this.name() });
  }

  /** The running turn's id, announced the first time that it is needed. */
  private name(item?: Item): string {
    const running = this.running as Running;
    const message = item?.type === 'userMessage' ? item : undefined;
    const ours = message && ourTurn(message);
    if (running.turn && (!ours || ours === running.turn)) return running.turn;
    // A prompt that crossed with one typed at the desk has joined its turn, and takes it over.
    if (running.turn) this.emit({ type: 'ended', outcome: { kind: 'answered', text: running.message.text } });
    // Compaction has no message to tell by.
    const turn = message ? ours : this.memory.notes.sent;
    running.turn = turn ?? running.id;
    const text = message?.content.map((part) => part.text ?? '').join('') ?? '';
    this.emit(turn ? { type: 'accepted' } : { type: 'desk', text });
    this.changes.emit('change');
    return running.turn;
  }
}
