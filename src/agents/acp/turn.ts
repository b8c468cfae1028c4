import { randomUUID } from 'node:crypto';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type * as acp from '@agentclientprotocol/sdk';
import type { Answer, Host, Outcome } from '../agent.ts';
import { textOf, toolCall } from './calls.ts';
import { failure, outcomeOf } from './outcome.ts';

type Send = (prompt: acp.ContentBlock[]) => Promise<acp.PromptResponse & { usage?: Usage | null }>;
type Usage = { inputTokens: number; outputTokens: number; cachedReadTokens?: number | null };

const TASK_STATUS = { pending: 'pending', in_progress: 'active', completed: 'done' } as const;

export const CANCELLED: acp.RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

/** One turn: its updates become events, and its permission requests go to the gate and then to a person. */
export class AcpTurn {
  stopped = false;
  ranCommands = false;
  /** The latest message. The protocol does not say where one ends, so a tool call or a pause is taken to end it. */
  private message = { text: '', complete: true };
  private readonly refused = new Set<string>();
  /** What people said when they refused. The protocol has no place for it, so it follows as a prompt. */
  private readonly feedback: string[] = [];
  private readonly calls = new Map<string, acp.ToolCallUpdate>();
  private readonly requests = new Map<string, (answer: Answer | undefined) => void>();

  constructor(
    readonly id: string,
    private readonly host: Host,
    private readonly cwd: string,
  ) {}

  async run(prompt: acp.ContentBlock[], send: Send): Promise<Outcome> {
    try {
      const { stopReason, usage } = await send(prompt);
      // The SDK can hand over the response before the updates that came just ahead of it.
      await yieldToOthers();
      this.completeMessage();
      if (usage) {
        const tokens = { input: usage.inputTokens, output: usage.outputTokens, cached: usage.cachedReadTokens ?? 0 };
        this.host.emit({ type: 'usage', turn: this.id, tokens });
      }
      if (this.stopped) return { kind: 'stopped' };
      if (this.feedback.length === 0) return outcomeOf(stopReason, this.message.text);
      return await this.run([{ type: 'text', text: plain(this.feedback.splice(0).join('\n')) }], send);
    } catch (error) {
      this.completeMessage();
      return this.stopped ? { kind: 'stopped' } : failure(error);
    }
  }

  update(update: acp.SessionUpdate): void {
    const turn = this.id;
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      const text = (this.message.complete ? '' : this.message.text) + update.content.text;
      // Blank text after a tool call must not take the place of the answer.
      if (!text.trim()) return;
      this.message = { text, complete: false };
      this.host.emit({ type: 'text', turn, text });
    } else if (update.sessionUpdate === 'plan') {
      const tasks = update.entries.map(({ content, status }) => ({ title: content, status: TASK_STATUS[status] }));
      this.host.emit({ type: 'tasks', turn, tasks });
    } else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      if (this.refused.has(update.toolCallId)) return;
      const known = this.calls.has(update.toolCallId);
      const merged = this.merge(update);
      const call = toolCall(merged, this.cwd);
      if (!known) this.host.emit({ type: 'tool', turn, call });
      if (merged.status !== 'completed' && merged.status !== 'failed') return;
      this.calls.delete(call.id);
      const output = textOf(update.content);
      this.host.emit({ type: 'tool-done', turn, call, ok: merged.status === 'completed', output });
    }
  }

  async permission(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    const merged = this.merge(request.toolCall);
    const call = toolCall(merged, this.cwd);
    // These agents ask about a read only when it is out of the ordinary, and may not say what it reads.
    const verdict = await this.host.gate({ ...call, flagged: call.kind === 'read' });
    if (this.stopped) return CANCELLED;
    const answer = await new Promise<Answer | undefined>((resolve) => {
      if (verdict.kind === 'allow' || verdict.kind === 'deny') return resolve({ kind: verdict.kind });
      const id = randomUUID();
      this.requests.set(id, resolve);
      const reason = textOf(merged.content) || undefined;
      this.host.emit({ type: 'request', id, ask: { kind: 'permission', call, reason } });
    });
    // Never an `always` option: standing permission is larkmux's to give and to take back.
    const kind = answer?.kind === 'allow' ? 'allow_once' : 'reject_once';
    if (kind === 'reject_once' && !this.stopped) {
      this.refused.add(call.id);
      this.host.emit({ type: 'tool-refused', turn: this.id, id: call.id });
    }
    const option = answer && request.options.find((offered) => offered.kind === kind);
    return option ? { outcome: { outcome: 'selected', optionId: option.optionId } } : CANCELLED;
  }

  answer(id: string, answer: Answer): void {
    const settle = this.requests.get(id);
    this.requests.delete(id);
    if (settle && answer.kind === 'deny' && answer.feedback) this.feedback.push(answer.feedback);
    settle?.(answer);
  }

  stop(): void {
    this.stopped = true;
    for (const settle of this.requests.values()) settle(undefined);
    this.requests.clear();
  }

  private completeMessage(): void {
    if (this.message.complete) return;
    this.message.complete = true;
    this.host.emit({ type: 'said', turn: this.id, id: randomUUID(), text: this.message.text });
  }

  /** An update carries only the fields that have changed. */
  private merge(update: acp.ToolCallUpdate): acp.ToolCallUpdate {
    // A new call ends the message before it. News of a running one may come in the middle of a message.
    if (!this.calls.has(update.toolCallId)) this.completeMessage();
    this.ranCommands ||= update.kind === 'execute';
    const changed = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const merged = { ...this.calls.get(update.toolCallId), ...Object.fromEntries(changed) } as acp.ToolCallUpdate;
    this.calls.set(update.toolCallId, merged);
    return merged;
  }
}

/** Agents take text that starts with one of these for a command of their own, unless a word joiner comes first. */
export const plain = (text: string): string => (/^\s*[/$!]/.test(text) ? `\u2060${text}` : text);
