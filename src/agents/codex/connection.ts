import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { prompt as promptText } from '../../assets.ts';
import { realPath } from '../../projects/paths.ts';
import type { Answer, Policy, Prompt } from '../agent.ts';
import { tryAgain } from '../hook-routing.ts';
import type { Leftovers } from '../leftovers.ts';
import { codexHome } from './config.ts';
import type { CodexContext } from './context.ts';
import { SlowHooks } from './hooks.ts';
import { CodexJobs } from './jobs.ts';
import { Narrowing } from './narrowing.ts';
import { callOf, type HookedCall, refusalReply } from './own-hooks.ts';
import { confine, prepare } from './prompt.ts';
import type { Notification, ServerRequest } from './protocol.ts';
import { CodexRequests } from './requests.ts';
import type { Rpc } from './rpc.ts';
import type { CommandGuard } from './sandbox/guard.ts';
import { NewHosts } from './sandbox/hosts.ts';
import type { Server } from './server.ts';
import { writesUnasked } from './settings.ts';
import { Threads } from './threads.ts';
import { TurnTracker } from './turns.ts';
import { quotaOf, TokenCounter } from './usage.ts';

interface Dependencies extends CodexContext {
  leftovers: Leftovers;
  server: Pick<Server, 'remember' | 'showTui' | 'nudge'>;
  guard: CommandGuard;
  /** Sends the prompt that continues a paused turn. */
  carryOn(prompt: Prompt): void;
  closed(): void;
}

/** How long a turn may take to begin once it is sent, or to end once it is interrupted. */
const SETTLE_MS = 20_000;
/** How long an adopted server gets to begin a turn that it may never have been sent. */
const BEGIN_MS = 1000;

/** All that is said to one app-server and heard from it. */
export class Connection {
  readonly rpc: Rpc;
  readonly threads: Threads;
  private readonly turns: TurnTracker;
  private readonly requests: CodexRequests;
  private readonly jobs: CodexJobs;
  private readonly hosts: NewHosts;
  private readonly tokens: TokenCounter;
  private readonly narrowing = new Narrowing();
  private readonly hooks = new SlowHooks((notice) => this.logged(this.inOrder(() => this.busy(notice))));
  /** Handles the server's messages one at a time, since the end of a turn has to ask the server what still runs. */
  private readonly queue = pLimit(1);
  private sending: Promise<unknown> = Promise.resolve();

  constructor(private readonly deps: Dependencies) {
    const { rpc } = deps;
    this.rpc = rpc;
    this.jobs = new CodexJobs(deps);
    this.tokens = new TokenCounter(deps);
    this.requests = new CodexRequests({ ...deps, steer: (text) => this.steer(text) });
    this.hosts = new NewHosts({ ...deps, requests: this.requests, stopTurn: () => this.stopTurn() });
    this.turns = new TurnTracker({
      ...deps,
      jobs: this.jobs,
      tokens: this.tokens,
      asidesChanged: (asides) => this.requests.asides(asides),
    });
    this.threads = new Threads({
      ...deps,
      turnIsRunning: () => this.turns.runningId !== undefined,
      replay: async (thread, turns) => {
        await Promise.all(turns.map((turn) => this.inOrder(() => this.turns.replay(thread, turn))));
      },
      replaySubagent: (thread, turn) => this.inOrder(() => this.turns.subagentTurn(thread, turn)),
      chosen: (thread) => deps.server.remember(thread),
    });
    rpc.listener = {
      notified: (notification) => this.logged(this.inOrder(() => this.notified(notification))),
      asked: (request) => this.logged(this.inOrder(() => this.logged(this.asked(request)))),
      closed: deps.closed,
    };
  }

  /** Opens the conversation on a new server. */
  async open(): Promise<void> {
    const { memory, leftovers, launch } = this.deps;
    await this.jobs.catchUp({ kind: 'relaunched' });
    leftovers.check({ kind: 'relaunched' });
    await this.threads.open();
    memory.note({ counted: {} });
    if (launch.conversation && this.threads.id) await this.tokens.skipEarlier(this.threads.id);
  }

  /** Carries on with a server that outlived the bot. Resolves false if it has dropped the conversation. */
  async adopt(): Promise<boolean> {
    const { memory, leftovers } = this.deps;
    // First, so that the result of a missed turn does not list jobs that have ended.
    await this.jobs.catchUp({ kind: 'stopped' });
    leftovers.check();
    if (!(await this.threads.adopt())) return false;
    // The requests that still wait are sent again before this is answered.
    const newest = await this.threads.newestTurn();
    await this.inOrder(async () => {
      this.requests.closeMissing();
      // Again, for those that ended before their thread was joined.
      await this.jobs.catchUp({ kind: 'stopped' });
      if (newest && this.threads.id && !this.turns.runningId) await this.jobs.reportCommands(newest, [this.threads.id]);
    });
    // A prompt sent just before the bot died may have yet to begin its turn, and must not be sent again.
    if (memory.notes.sent && !this.turns.runningId) {
      await this.turns.changed(AbortSignal.timeout(BEGIN_MS)).catch(() => {});
    }
    memory.note({ sent: this.turns.runningId && memory.notes.sent, counted: memory.notes.counted ?? {} });
    return true;
  }

  /** Raises again the request of a turn that was paused when the bot stopped. */
  resumePaused(): void {
    this.logged(this.hosts.ask());
  }

  /** Waits until no other turn runs. Resolves false if this one has been taken already. */
  async isNext(turn: string, signal: AbortSignal): Promise<boolean> {
    await this.threads.settled();
    while (this.turns.runningId && !this.turns.taken(turn) && this.rpc.open) await this.turns.changed(signal);
    return this.rpc.open && !this.turns.taken(turn);
  }

  async prompt(prompt: Prompt, signal: AbortSignal): Promise<void> {
    this.narrowing.limit = undefined;
    await this.threads.leavePlanMode();
    const [method, params] = await prepare(prompt, this.deps);
    signal.throwIfAborted();
    this.deps.memory.note({ sent: prompt.turn, model: prompt.model, paused: undefined });
    this.threads.policy = prompt.policy;
    this.sending = this.send(method, params);
    await this.sending;
  }

  /** Sets the policy for turns that larkmux does not start: those typed at the desk, and those that Codex wakes for. */
  async narrow(policy: Policy): Promise<void> {
    this.threads.policy = policy;
    this.narrowing.limit = policy;
    await this.rpc.updateSettings(this.threads.id, await confine(policy, this.deps));
  }

  /** Answers the hook of a tool for which Codex raises no approval. */
  async gate(hooked: HookedCall, hungUp: AbortSignal): Promise<object> {
    const { readable, env } = this.deps.launch;
    const folders = [...readable, join(codexHome(env), 'generated_images')].map(realPath);
    const grants = folders.map((folder) => ({ kind: 'read', folder, glob: '**' }) as const);
    const id = randomUUID();
    hungUp.addEventListener('abort', () => this.rpc.open && this.requests.close(id));
    const answer = await this.requests.judge(id, callOf(hooked), grants);
    if (!answer) throw tryAgain();
    if (answer.kind === 'allow') return {};
    return refusalReply((answer.kind === 'deny' && answer.feedback) || promptText('claude-denied'));
  }

  async steer(text: string): Promise<boolean> {
    const expectedTurnId = this.turns.runningId;
    if (!expectedTurnId) return false;
    const params = { threadId: this.threads.id, expectedTurnId, input: [{ type: 'text', text }] };
    return this.rpc.call('turn/steer', params).then(
      () => true,
      () => false,
    );
  }

  async answer(request: string, answer: Answer): Promise<void> {
    // A refusal cannot carry words, so they go in first, for the model to find beside it.
    if (answer.kind === 'deny' && answer.feedback && this.requests.isFromCodex(request))
      await this.steer(answer.feedback);
    await this.requests.answer(request, answer);
  }

  async interrupt(): Promise<void> {
    await this.stopTurn();
    this.hosts.cancel();
  }

  private async stopTurn(): Promise<void> {
    await this.sending.catch(() => {});
    const running = this.turns.runningId;
    // The TUI goes on showing the approval of a subagent that has been stopped.
    if (await this.turns.interrupt()) this.deps.server.showTui(true);
    const signal = AbortSignal.timeout(SETTLE_MS);
    while (running && this.turns.runningId === running && this.rpc.open) await this.turns.changed(signal);
  }

  async stopJob(id: string): Promise<void> {
    const job = this.jobs.find(id);
    if (!job) return this.deps.leftovers.stop(id);
    await this.jobs.stop(job);
    if (job.kind === 'subagent') this.deps.server.showTui(true);
  }

  close(): void {
    this.rpc.close();
    this.tokens.flush();
    this.turns.release();
    this.requests.release();
  }

  private async send(method: string, params: object): Promise<void> {
    const begun = this.turns.changed(AbortSignal.timeout(SETTLE_MS)).catch(() => {});
    await this.rpc.call(method, { threadId: this.threads.id, ...params }).catch((error) => {
      if (this.rpc.open) this.deps.memory.note({ sent: undefined });
      throw error;
    });
    // The answer can come before the turn exists, and until it does there is nothing to interrupt.
    await begun;
  }

  private async asked(request: ServerRequest): Promise<void> {
    // The turn is being stopped, and this request goes with it.
    if (this.deps.memory.notes.paused && this.turns.current === this.deps.memory.notes.paused.turn) return;
    await this.requests.asked(request, (item) => this.turns.preview(item));
    if (request.method !== 'item/tool/requestUserInput') return;
    // The TUI answers a question with nothing after two minutes, unless a key is pressed.
    for (let gap = 2000; ; gap = 45_000) {
      await delay(gap, undefined, { ref: false });
      if (!this.requests.asking || !this.rpc.open) return;
      await this.deps.server.nudge();
    }
  }

  private async notified(notification: Notification): Promise<void> {
    const { method, params } = notification;
    switch (method) {
      case 'serverRequest/resolved':
        return this.requests.resolved(params.requestId);
      case 'thread/started':
        return this.logged(this.threads.follow(params.thread.id));
      case 'thread/status/changed':
        if (params.status.type === 'active') this.logged(this.threads.follow(params.threadId));
        return;
      case 'thread/settings/updated':
        if (params.threadId === this.threads.id) this.narrowing.settingsChanged(params.threadSettings);
        return this.threads.modeChanged(params.threadId, params.threadSettings.collaborationMode);
      case 'thread/goal/updated':
      case 'thread/goal/cleared':
        return this.jobs.goalChanged(params.threadId, params.goal);
      case 'account/rateLimits/updated':
        return this.deps.host.emit({ type: 'quota', windows: quotaOf(params.rateLimits) });
      case 'hook/started':
        return this.hooks.started(params.run);
      case 'hook/completed':
        this.turns.hookEnded(params.run);
        return this.hooks.completed(params.run.id);
    }
    if (method === 'turn/started' && params.threadId === this.threads.id) this.narrowing.turnStarted();
    const before = this.turns.current;
    await this.turns.notified(notification);
    if (this.turns.runningId && this.turns.current && this.turns.current !== before) this.logged(this.stopIfTooWide());
    if (method === 'item/completed') this.logged(this.hosts.noticed(params.item, this.turns.current));
    // A turn that larkmux did not start cannot be held for its snapshot, but a model takes longer to start writing.
    const working = method === 'item/started' && params.turnId === this.turns.runningId;
    if (working && writesUnasked(this.threads.policy, false)) this.logged(this.deps.host.beforeWrite());
  }

  private async stopIfTooWide(): Promise<void> {
    const limit = this.narrowing.brokenLimit();
    if (limit) await Promise.all([this.stopTurn(), this.narrow(limit)]);
  }

  private busy(notice: string): void {
    const turn = this.turns.current;
    if (turn) this.deps.host.emit({ type: 'busy', turn, notice });
  }

  /** Work that is still waiting when the connection closes is dropped: the next driver catches up by itself. */
  private inOrder(work: () => Promise<void> | void): Promise<void> {
    return this.queue(() => (this.rpc.open ? work() : undefined));
  }

  private logged(work: Promise<void>): void {
    work.catch((error) => this.deps.log.warn({ err: error }, 'could not handle a message from Codex'));
  }
}
