import { setTimeout as delay } from 'node:timers/promises';
import type { Answer, Prompt } from '../agent.ts';
import type { Parts } from './parts.ts';
import { prepare } from './prompt.ts';
import type { Notification, ServerRequest } from './protocol.ts';
import { Requests } from './requests.ts';
import type { Rpc } from './rpc.ts';
import { writesUnasked } from './settings.ts';
import { Threads } from './threads.ts';
import { Turns } from './turns.ts';

/** How long a turn may take to begin once it is sent, or to end once it is interrupted. */
const SETTLE_MS = 20_000;
/** How long an adopted server gets to begin a turn that it may never have been sent. */
const BEGIN_MS = 1000;

/** All that is said to one app-server and heard from it. */
export class Connection {
  readonly threads: Threads;
  private readonly turns: Turns;
  private readonly requests: Requests;
  /** Aborted to abandon a prompt that has not been sent. */
  private unsent = new AbortController();
  private sending: Promise<unknown> = Promise.resolve();

  constructor(
    readonly rpc: Rpc,
    private readonly parts: Parts,
    closed: () => void,
  ) {
    const { host, memory, launch } = parts;
    this.turns = new Turns(host, memory, launch.cwd, (asides) => this.requests.asides(asides));
    this.threads = new Threads(rpc, parts, this.turns);
    this.requests = new Requests(rpc, host, memory, (text) => this.steer(text));
    rpc.listener = {
      notified: (notification) => this.logged(this.notified(notification)),
      asked: (request) => this.logged(this.asked(request)),
      closed,
    };
  }

  async adopt(): Promise<boolean> {
    if (!(await this.threads.adopt())) return false;
    // The requests that still wait are sent again before this is answered.
    await this.rpc.call('thread/backgroundTerminals/list', { threadId: this.threads.id });
    this.requests.closeMissing();
    const { memory } = this.parts;
    // A prompt sent just before the bot died may have yet to begin its turn, and must not be sent again.
    if (memory.notes.sent && !this.turns.running)
      await this.turns.changed(AbortSignal.timeout(BEGIN_MS)).catch(() => {});
    if (!this.turns.running) memory.note({ sent: undefined });
    return true;
  }

  async prompt(prompt: Prompt): Promise<void> {
    const { signal } = this.unsent;
    try {
      await this.threads.settled();
      while (this.turns.running && !this.turns.taken(prompt.turn)) await this.turns.changed(signal);
      if (this.turns.taken(prompt.turn)) return;
      const [method, params] = await prepare(prompt, this.rpc, this.parts);
      signal.throwIfAborted();
      this.parts.memory.note({ sent: prompt.turn, model: prompt.model });
      this.threads.policy = prompt.policy;
      this.sending = this.send(method, params);
      await this.sending;
    } catch (error) {
      // The loss of the server is reported as an event, after which the prompt is sent again.
      if (!signal.aborted && this.rpc.open) throw error;
    }
  }

  async steer(text: string): Promise<boolean> {
    const expectedTurnId = this.turns.running?.id;
    if (!expectedTurnId) return false;
    const params = { threadId: this.threads.id, expectedTurnId, input: [{ type: 'text', text }] };
    return this.rpc.call('turn/steer', params).then(
      () => true,
      () => false,
    );
  }

  async answer(request: string, answer: Answer): Promise<void> {
    // A refusal cannot carry words, so they go in first, for the model to find beside it.
    if (answer.kind === 'deny' && answer.feedback && this.requests.has(request)) await this.steer(answer.feedback);
    this.requests.answer(request, answer);
  }

  async interrupt(): Promise<void> {
    this.abandon();
    await this.sending.catch(() => {});
    const running = this.turns.running;
    const turns = [[this.threads.id, running?.id], ...this.turns.subagents];
    const stop = async ([threadId, turnId]: (string | undefined)[]): Promise<void> => {
      // This fails if the turn has just ended by itself.
      if (turnId) await this.rpc.call('turn/interrupt', { threadId, turnId }).catch(() => {});
      // An interrupt leaves commands running.
      await this.rpc.call('thread/backgroundTerminals/clean', { threadId });
    };
    await Promise.all(turns.map(stop));
    // The TUI goes on showing the approval of a subagent that has been stopped.
    if (turns.length > 1) this.parts.server.showTui(true);
    const signal = AbortSignal.timeout(SETTLE_MS);
    while (running && this.turns.running === running && this.rpc.open) await this.turns.changed(signal);
  }

  close(): void {
    this.abandon();
    this.rpc.close();
    this.turns.release();
  }

  private abandon(): void {
    this.unsent.abort();
    this.unsent = new AbortController();
  }

  private async send(method: string, params: object): Promise<void> {
    const begun = this.turns.changed(AbortSignal.timeout(SETTLE_MS)).catch(() => {});
    await this.rpc.call(method, { threadId: this.threads.id, ...params }).catch((error) => {
      if (this.rpc.open) this.parts.memory.note({ sent: undefined });
      throw error;
    });
    // The answer can come before the turn exists, and until it does there is nothing to interrupt.
    await begun;
  }

  private async asked(request: ServerRequest): Promise<void> {
    await this.requests.asked(request, (item) => this.turns.foresee(item), this.parts.launch.cwd);
    if (request.method !== 'item/tool/requestUserInput') return;
    // The TUI answers a question with nothing after two minutes, unless a key is pressed. This one has no meaning.
    for (let gap = 2000; ; gap = 45_000) {
      await delay(gap, undefined, { ref: false });
      if (!this.requests.asking || !this.rpc.open) return;
      await this.parts.server.keys(['F12']);
    }
  }

  private async notified(notification: Notification): Promise<void> {
    const { method, params } = notification;
    if (method === 'serverRequest/resolved') this.requests.resolved(params.requestId);
    else if (method === 'thread/started') await this.threads.follow(params.thread.id);
    else if (method !== 'thread/status/changed') this.turns.notified(notification);
    else if (params.status.type === 'active') await this.threads.follow(params.threadId);
    // A turn typed at the desk cannot be held for its snapshot, but a model takes longer to start writing.
    const begun = method === 'item/started' && params.item.type === 'userMessage';
    if (begun && writesUnasked(this.threads.policy, false)) await this.parts.host.beforeWrite();
  }

  private logged(work: Promise<void>): void {
    work.catch((error) => this.parts.log.warn({ err: error }, 'could not handle a message from Codex'));
  }
}
