import type { Grant } from '../../permissions/call.ts';
import { digest } from '../../store/store.ts';
import type { Answer, Ask, ToolCall } from '../agent.ts';
import { asideQuestion, translate } from './asks.ts';
import type { CodexContext } from './context.ts';
import type { AgentMessage, RpcId, ServerRequest } from './protocol.ts';
import { type Judged, judgeSandboxed } from './sandbox/commands.ts';
import type { CommandGuard } from './sandbox/guard.ts';

interface Dependencies extends CodexContext {
  guard: CommandGuard;
  steer(text: string): Promise<boolean>;
}

interface Open {
  ask: Ask;
  /** Absent unless the server itself has asked. */
  rpcId?: RpcId;
  reply(answer: Answer): unknown;
  closed?(): void;
}

/** What Codex wants from a person. The TUI shows the same requests, and either side can answer. */
export class CodexRequests {
  private readonly open = new Map<string, Open>();
  /** The asides whose questions have been raised, answered or not. */
  private raisedAsides: string[] = [];

  constructor(private readonly deps: Dependencies) {}

  /** Whether the server waits for the answer to a question. */
  get asking(): boolean {
    return [...this.open.values()].some(({ ask, rpcId }) => ask.kind === 'question' && rpcId !== undefined);
  }

  /** Whether Codex raised this request itself, and it still waits. */
  isFromCodex(id: string): boolean {
    return this.open.has(id) && !this.open.get(id)?.closed;
  }

  async asked(request: ServerRequest, preview: (item: string) => ToolCall | undefined): Promise<void> {
    const { rpc, host, launch, memory, guard } = this.deps;
    // The TUI runs tools of its own.
    if (request.method === 'item/tool/call') return;
    // A request that is sent again after a reconnection is the same in every field.
    const id = digest(JSON.stringify(request));
    if (this.open.has(id)) return;
    const patch = (): ToolCall | undefined =>
      request.method === 'item/fileChange/requestApproval' ? preview(request.params.itemId) : undefined;
    const { ask, result } = translate(request, patch(), launch.cwd);
    let judged: Judged | undefined;
    const reply = async (answer: Answer): Promise<void> => {
      // Its files may have been edited while it waited.
      patch();
      try {
        if (answer.kind === 'allow') await judged?.prepare?.();
        // They may have been lifted for an earlier call, and a turn typed at the desk has none yet.
        if (answer.kind === 'allow' && judged?.ask.call.sandbox === 'inside') launch.setPlaceholders?.();
      } catch (error) {
        rpc.reply(request.id, result({ kind: 'deny' }));
        throw error;
      }
      rpc.reply(request.id, result(answer));
    };
    this.open.set(id, { ask, rpcId: request.id, reply });
    if (ask.kind === 'permission') {
      const judging = memory.notes.sandboxProfile
        ? judgeSandboxed(request, ask, guard, host, launch.cwd)
        : host.gate(ask.call).then((verdict) => ({ ask, verdict }));
      judged = await judging.catch(async (error) => {
        await this.answer(id, { kind: 'deny' });
        throw error;
      });
      const { kind } = judged.verdict;
      if (kind === 'allow' || kind === 'sandbox') return this.answer(id, { kind: 'allow' });
      if (judged.advice) await this.deps.steer(judged.advice);
      if (kind === 'deny') return this.answer(id, { kind });
    }
    if (this.open.has(id) && rpc.open) this.raise(id, judged?.ask ?? ask);
  }

  /** Judges a call for which Codex raises no approval, asking a person if need be. Undefined if it was closed. */
  async judge(id: string, call: ToolCall, grants?: Grant[]): Promise<Answer | undefined> {
    const ask: Ask = { kind: 'permission', call };
    const answered = new Promise<Answer | undefined>((reply) => {
      this.open.set(id, { ask, reply, closed: () => reply(undefined) });
    });
    const verdict = await this.deps.host.gate(call, grants);
    if (verdict.kind === 'deny') await this.answer(id, { kind: 'deny', feedback: verdict.reason });
    else if (verdict.kind === 'allow' || verdict.kind === 'agent-decides') await this.answer(id, { kind: 'allow' });
    else if (this.open.has(id) && this.deps.rpc.open) this.raise(id, ask);
    return answered;
  }

  /** The connection has closed. Whoever waits in `judge` must ask the next driver. */
  release(): void {
    for (const { closed } of this.open.values()) closed?.();
  }

  /** Raises the questions in these asides, and closes those of any other. */
  asides(messages: AgentMessage[]): void {
    const before = this.raisedAsides;
    this.raisedAsides = messages.map(({ id }) => id);
    for (const id of before) if (!this.raisedAsides.includes(id)) this.close(id);
    for (const { id, questions } of messages) {
      if (!questions?.length || before.includes(id)) continue;
      const { ask, result } = asideQuestion(questions);
      this.open.set(id, { ask, reply: (answer) => this.deps.steer(result(answer)) });
      this.raise(id, ask);
    }
  }

  async answer(id: string, answer: Answer): Promise<void> {
    const request = this.open.get(id);
    this.open.delete(id);
    await request?.reply(answer);
    this.forget(id);
  }

  /** The server has its answer from elsewhere, or no longer needs one. */
  resolved(rpcId: RpcId): void {
    for (const [id, request] of this.open) if (request.rpcId === rpcId) this.close(id);
  }

  /** Closes the requests that an earlier run of the bot raised, and that no longer wait. */
  closeMissing(): void {
    const { requests, paused } = this.deps.memory.notes;
    for (const id of requests) if (!this.open.has(id) && id !== paused?.request) this.close(id);
  }

  private raise(id: string, ask: Ask): void {
    this.remember([...new Set([...this.deps.memory.notes.requests, id])]);
    this.deps.host.emit({ type: 'request', id, ask });
  }

  close(id: string): void {
    this.open.get(id)?.closed?.();
    if (this.deps.memory.notes.requests.includes(id)) this.deps.host.emit({ type: 'request-closed', id });
    this.forget(id);
  }

  private forget(id: string): void {
    this.open.delete(id);
    const { requests } = this.deps.memory.notes;
    if (requests.includes(id)) this.remember(requests.filter((other) => other !== id));
  }

  private remember(requests: string[]): void {
    try {
      this.deps.memory.note({ requests });
    } catch {
      // Codex asks only once, so a full disk must not swallow the request. The session reports the disk.
    }
  }
}
