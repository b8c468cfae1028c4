// The hooks that Claude Code leaves in the spool without waiting for an answer.
import { join } from 'node:path';
import type { ToolCall } from '../../agent.ts';
import { toolResult } from '../calls.ts';
import type { Hook } from '../hooks.ts';
import { type Tasks, tasksAfter, unlessDone } from '../tasks.ts';
import { jobsAfterCall } from './jobs.ts';
import { lacksMessages } from './messages.ts';
import type { Notes } from './notes.ts';
import { awaitsResult, callFinished } from './requests.ts';
import { type DriverState, type DriverStep, emit } from './state.ts';
import { accept, endAnswered, failed, isUnexplained, stopped, submitted, textShown, turnAtWork } from './turns.ts';

export interface HookEvent {
  hook: Hook;
  /** The same whenever this event is read, and no other's. */
  key: string;
  /** For a tool's result. */
  call?: ToolCall;
  /** For `SessionStart`: the program's pid, and what the conversation already holds. */
  start?: { pid: number; tasks: Tasks; transcriptSize: number };
}

export const isResultOfOpenCall = ({ calls }: Notes, hook: Hook): boolean =>
  hook.hook_event_name.startsWith('PostToolUse') && hook.tool_use_id in calls;

/** Whether a hook is best left until what lags behind it has come: the transcript, or a tool's result. */
export function isEarly(state: DriverState, hook: Hook): boolean {
  const name = hook.hook_event_name;
  if (hook.agent_id || !['Stop', 'StopFailure', 'MessageDisplay'].includes(name)) return false;
  if (isUnexplained(state, hook)) return true;
  if (name !== 'MessageDisplay' && awaitsResult(state.notes)) return true;
  // Only the transcript has the second at which a limit resets.
  if (name === 'StopFailure')
    return hook.error === 'rate_limit' && state.notes.turn?.phase === 'working' && !state.notes.turn.failure;
  return name === 'Stop' && lacksMessages(state, hook.last_assistant_message.trim());
}

export function hookHeard(step: DriverStep, { hook, key, call, start }: HookEvent): void {
  const { notes, live } = step;
  const { turn } = notes;
  if (key === notes.handled) return;
  live.lastEventAt = step.now;
  notes.handled = key;
  if (!hook.agent_id) {
    notes.cwd = hook.cwd ?? notes.cwd;
    if (hook.permission_mode) live.planning = hook.permission_mode === 'plan';
  }
  if (start) started(step, hook, start);
  if (call) toolDone(step, hook, key, call);
  switch (hook.hook_event_name) {
    case 'UserPromptSubmit':
      if (hook.session_id !== notes.conversation) conversationIs(step, hook.session_id);
      notes.counted[hook.transcript_path] ??= { offset: 0 };
      submitted(step, hook, key);
      break;
    case 'MessageDisplay':
      textShown(step, hook, key);
      break;
    case 'PreCompact':
      notes.counted[sideCallsOf(hook.transcript_path)] ??= { offset: 0 };
      if (turn?.phase === 'sent' && turn.command === 'compact') accept(step, turn, hook.prompt_id);
      break;
    case 'PostCompact':
      if (turn?.command === 'compact') endAnswered(step);
      break;
    case 'SubagentStop':
      if (hook.agent_transcript_path) notes.counted[hook.agent_transcript_path] ??= { offset: 0 };
      break;
    case 'Stop':
      stopped(step, hook, key);
      break;
    case 'StopFailure':
      failed(step, hook, key);
  }
}

/** Where Claude Code records the model calls that are no part of the conversation, such as a compaction's. */
const sideCallsOf = (transcript: string): string =>
  join(transcript.replace(/\.jsonl$/, ''), 'subagents', 'model-calls', 'calls.jsonl.record');

function started(step: DriverStep, hook: Hook, { pid, tasks, transcriptSize }: NonNullable<HookEvent['start']>): void {
  const { notes } = step;
  const path = hook.transcript_path;
  // A copy has no transcript until its first prompt, and until then only its original can be resumed.
  if (hook.source !== 'fork') conversationIs(step, hook.session_id);
  notes.ready = pid;
  if (hook.source === 'compact') return;
  // A new conversation's transcript may have grown while the bot was down.
  const offset = hook.source === 'resume' ? transcriptSize : 0;
  notes.tasks = unlessDone(tasks);
  notes.counted = { [path]: { offset } };
  notes.transcript = { path, offset, promptId: '' };
}

function conversationIs(step: DriverStep, id: string): void {
  emit(step, { type: 'conversation', id });
  step.notes.conversation = id;
}

function toolDone(step: DriverStep, hook: Hook, key: string, call: ToolCall): void {
  const { notes } = step;
  callFinished(step, call.id);
  // Only a desk's calls get here without passing the gate, while the bot is down.
  const mayBeginTurn = !hook.agent_id && (notes.turn || notes.shellInputs[hook.prompt_id]);
  const turn = mayBeginTurn ? turnAtWork(step, hook, key) : notes.turn;
  const { ok, exitCode, output } = toolResult(hook, call);
  const cause = turn ?? notes.previous;
  const job = ok && cause ? jobsAfterCall(step, cause, hook, call) : undefined;
  if (!turn || turn.phase === 'sent') return;
  turn.ranCommand ||= call.kind === 'command';
  // One that finishes at once is gone from the next stop, but its result still wakes the agent.
  turn.waitsForIdle ||= job?.kind === 'subagent';
  if (job?.kind !== 'command') emit(step, { turn: turn.id, type: 'tool-done', call, ok, exitCode, output });
  const tasks = ok ? tasksAfter(notes.tasks, hook) : undefined;
  if (!tasks) return;
  emit(step, { turn: turn.id, type: 'tasks', tasks: Object.values(tasks).map((task) => ({ ...task })) });
  notes.tasks = tasks;
}
