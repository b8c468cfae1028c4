import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Policy } from '../agent.ts';
import type { CodexContext } from './context.ts';
import { ourTurn } from './items.ts';
import { idOfNow, isAfter } from './memory.ts';
import type { CodexTurn, CollaborationMode, ListPage, Thread } from './protocol.ts';
import { settingsFor } from './settings.ts';

interface Dependencies extends CodexContext {
  turnIsRunning(): boolean;
  /** Reports turns that began while the bot was not listening, ahead of any news that has yet to arrive. */
  replay(thread: string, turns: CodexTurn[]): Promise<void>;
  replaySubagent(thread: string, turn: CodexTurn): Promise<void>;
  chosen(thread: string): void;
}

interface Opened {
  thread: Thread;
  model?: string;
  collaborationMode?: CollaborationMode | null;
  initialTurnsPage?: ListPage<CodexTurn> | null;
}

/** Codex gives these errors no code of their own. */
const GONE = /no rollout found|missing source rollout|not found|invalid (session|thread) id/;

/** Titles are written in ephemeral threads, and subagents work in child threads. */
const isConversation = (thread: Thread): boolean => !thread.ephemeral && !thread.parentThreadId;

/** Which of the server's threads is the session's conversation. */
export class Threads {
  /** The policy of the latest prompt. Turns typed at the desk run under it. */
  policy: Policy;
  private readonly inOrder = pLimit(1);
  /** Codex's own mode, which a person can switch to Plan at the desk. */
  private mode?: CollaborationMode | null;
  /** The model that was last reported to the session. */
  private model?: string;

  constructor(private readonly deps: Dependencies) {
    this.policy = deps.launch.policy;
  }

  /** Undefined until one has been opened. */
  get id(): string | undefined {
    return this.deps.memory.notes.thread;
  }

  /** Opens the launch's conversation on a new server. */
  open(): Promise<void> {
    return this.inOrder(async () => {
      const thread = await this.reopen().catch((error) => {
        if (!GONE.test(error.message)) throw error;
      });
      await this.switchTo(thread ?? (await this.create()), thread !== undefined);
      this.deps.memory.note({ since: idOfNow(), sent: undefined, requests: [] });
    });
  }

  /** Rejoins the conversation on a server that outlived the bot. Resolves false if the server has dropped it. */
  adopt(): Promise<boolean> {
    return this.inOrder(async () => {
      const { rpc, memory } = this.deps;
      const { thread: own, since } = memory.notes;
      const { data: loaded } = await rpc.call<ListPage<string>>('thread/loaded/list', {});
      if (!own || !loaded.includes(own)) return false;
      this.choose(own);
      const threads = await Promise.all(loaded.toSorted().map((id) => (id === own ? undefined : rpc.readThread(id))));
      const others = threads.filter((thread) => thread !== undefined);
      const active = (thread: Thread): boolean => thread.status.type === 'active';
      // Subagents first: a turn is not over while they work.
      for (const thread of others) if (thread.parentThreadId && active(thread)) await this.rejoinSubagent(thread.id);
      await this.rejoin(own);
      // The end of a job is announced only to those who have joined its thread.
      for (const { id } of others) if (this.hasJobs(id)) await this.subscribe(id, 1);
      for (const thread of others) {
        if (active(thread) || (thread.id > own && isAfter(thread.id, since))) await this.moveTo(thread);
      }
      return true;
    });
  }

  clear(): Promise<void> {
    return this.inOrder(async () => this.switchTo(await this.create()));
  }

  /** Goes along with a person who has typed `/new` or `/resume` in the TUI. */
  follow(id: string): Promise<void> {
    return this.inOrder(async () => {
      const thread = id === this.id ? undefined : await this.deps.rpc.readThread(id);
      if (thread) await this.moveTo(thread);
    });
  }

  modeChanged(thread: string, mode: Opened['collaborationMode']): void {
    if (thread !== this.id) return;
    this.mode = mode;
    this.tellModel(mode?.settings.model);
  }

  /** In Plan mode the model is told to change nothing, whatever the chat's mode allows. */
  async leavePlanMode(): Promise<void> {
    if (this.mode?.mode !== 'plan') return;
    const { rpc, launch } = this.deps;
    const { model } = this.mode.settings;
    // Plan mode has a reasoning effort of its own.
    const config = await rpc.readConfig(launch.cwd);
    const settings = { model, reasoning_effort: config.model_reasoning_effort ?? null, developer_instructions: null };
    await rpc.updateSettings(this.id, { collaborationMode: { mode: 'default', settings } });
  }

  /** The session's id of the conversation's newest turn. */
  async newestTurn(): Promise<string | undefined> {
    const [turn] = await this.listTurns(this.id, 1);
    return turn && (turn.items.map(ourTurn).find(Boolean) ?? turn.id);
  }

  /** Resolves once no change of thread is under way. */
  async settled(): Promise<void> {
    await this.inOrder(() => {});
  }

  /**
   * Naming the folder with a sandbox that can write it would add it to the user's trusted folders. Naming a sandbox
   * would drop the user's own profile, so then neither is named: the server runs in that folder anyway.
   */
  private get openingParams(): object {
    const { cwd, model } = this.deps.launch;
    return this.deps.memory.notes.ownProfile ? { model } : { model, cwd, sandbox: 'read-only' };
  }

  private tellModel(name: string | undefined): void {
    if (!name || name === this.model) return;
    this.deps.host.emit({ type: 'model', name });
    this.model = name;
  }

  private hasJobs(thread: string): boolean {
    return this.deps.memory.notes.jobs.some((job) => job.thread === thread);
  }

  private async create(): Promise<Thread> {
    this.mode = undefined;
    const { thread, model } = await this.deps.rpc.call<Opened>('thread/start', this.openingParams);
    this.tellModel(model);
    return thread;
  }

  private async reopen(): Promise<Thread | undefined> {
    const { rpc, launch } = this.deps;
    const { conversation: threadId, fork } = launch;
    if (!threadId) return undefined;
    const missed = !fork && threadId === this.id ? await this.missed(threadId, 'full') : [];
    // A thread keeps its provider for good, whatever the settings say. Only a copy can go to another.
    const [config, stored] = await Promise.all([rpc.readConfig(launch.cwd), rpc.readThread(threadId)]);
    // A thread that is resumed before its first turn never gets subagents, and a new one loses nothing.
    const mayBeUnused = stored && !stored.preview && !stored.forkedFromId;
    if (mayBeUnused && (await this.listTurns(threadId, 1)).length === 0) return undefined;
    const modelProvider = config.model_provider ?? 'openai';
    const method = fork || (stored && stored.modelProvider !== modelProvider) ? 'thread/fork' : 'thread/resume';
    const params = { ...this.openingParams, threadId, modelProvider, excludeTurns: true };
    const opened = await rpc.call<Opened>(method, params);
    this.mode = opened.collaborationMode;
    this.tellModel(opened.model);
    // The last server may have taken a prompt, or even answered it, after the bot died.
    for (const turn of missed) {
      const [taken] = turn.items.flatMap((item) => ourTurn(item) ?? []);
      if (turn.status === 'completed') await this.deps.replay(threadId, [turn]);
      else if (taken) this.deps.host.emit({ type: 'accepted', turn: taken });
    }
    return opened.thread;
  }

  private async moveTo(thread: Thread): Promise<void> {
    if (!isConversation(thread) || this.deps.turnIsRunning()) return;
    await this.switchTo(thread);
    await this.rejoin(thread.id);
  }

  private async switchTo({ id: threadId, name, preview }: Thread, continues = false): Promise<void> {
    const { rpc, launch, memory } = this.deps;
    // A thread with neither turns nor a name is not saved, and cannot be joined.
    if (!name && !preview) await rpc.call('thread/name/set', { threadId, name: launch.name });
    await rpc.updateSettings(threadId, settingsFor(this.policy, launch.cwd, memory.notes));
    const left = this.id !== threadId && this.id;
    // Codex drops a thread that nobody has joined, and its commands with it.
    if (left && !this.hasJobs(left)) await rpc.call('thread/unsubscribe', { threadId: left });
    this.choose(threadId, continues);
  }

  private choose(id: string, continues = false): void {
    this.deps.memory.note({ thread: id });
    this.deps.chosen(id);
    this.deps.host.emit({ type: 'conversation', id, ...(continues && { continues }) });
  }

  /** Subscribes, and reports what was missed. The server then sends its open requests again. */
  private async rejoin(threadId: string, tries = 20): Promise<void> {
    // One more, in case a turn starts between the two calls.
    const turns = await this.subscribe(threadId, (await this.missed(threadId, 'notLoaded')).length + 1);
    const news = this.unreported(turns);
    // A turn that is ending at this very moment reads as interrupted, until its end has been written down.
    if (tries > 0 && news.some((turn) => turn.status === 'interrupted' && !turn.completedAt)) {
      return delay(50).then(() => this.rejoin(threadId, tries - 1));
    }
    await this.deps.replay(threadId, news);
  }

  private async rejoinSubagent(threadId: string): Promise<void> {
    for (const turn of await this.subscribe(threadId, 1)) await this.deps.replaySubagent(threadId, turn);
  }

  private async subscribe(threadId: string, limit: number): Promise<CodexTurn[]> {
    const params = { threadId, excludeTurns: true, initialTurnsPage: { limit, itemsView: 'full' } };
    const opened = await this.deps.rpc.call<Opened>('thread/resume', params);
    this.modeChanged(threadId, opened.collaborationMode);
    return opened.initialTurnsPage?.data ?? [];
  }

  private async missed(threadId: string, itemsView: 'full' | 'notLoaded'): Promise<CodexTurn[]> {
    const limit = itemsView === 'full' ? 3 : 100;
    return this.unreported(await this.listTurns(threadId, limit, itemsView));
  }

  private async listTurns(threadId: string | undefined, limit: number, itemsView?: string): Promise<CodexTurn[]> {
    return (await this.deps.rpc.call<ListPage<CodexTurn>>('thread/turns/list', { threadId, limit, itemsView })).data;
  }

  /** Oldest first, from a page that is newest first. */
  private unreported(turns: CodexTurn[]): CodexTurn[] {
    const { since } = this.deps.memory.notes;
    return turns.filter((turn) => turn.status === 'inProgress' || isAfter(turn.id, since)).reverse();
  }
}
