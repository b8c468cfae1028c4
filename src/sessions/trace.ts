import { type Draft, isDraft, original } from 'immer';
import * as z from 'zod';
import type { ToolCall, TurnEvent } from '../agents/agent.ts';
import { Task } from '../agents/schemas.ts';
import { hidesFailures } from '../permissions/shell.ts';
import { matchErrors } from './patterns.ts';

const LISTED_COMMANDS = 100;
const KEPT_ERROR_LINES = 5;
const COMMAND_LENGTH = 500;
/** Begins the id of a message that was cut short. */
const UNFINISHED = 'unfinished-';

export const CommandRun = z.object({
  command: z.string(),
  ok: z.boolean(),
  exitCode: z.number().optional(),
  /** It was ended before it could succeed or fail. */
  stopped: z.boolean().optional(),
  /** For one that was running when its turn was stopped: its call, whose result may still come. */
  call: z.string().optional(),
  /** Its exit code is that of its last part alone, as after a pipe, so `ok` says nothing of the rest. */
  unproven: z.boolean().optional(),
});
export type CommandRun = z.infer<typeof CommandRun>;

/** What the agent was seen to say and do in one turn. */
export const Trace = z.object({
  /** The snapshot from before its first possible write. */
  before: z.string().optional(),
  /** Why the turn has no snapshots although it may have written. */
  snapshotError: z.string().optional(),
  /** Its messages, in order. The answer itself may be missing. */
  said: z.array(z.object({ id: z.string(), text: z.string() })).default([]),
  /** How many of those were followed by more work or by a request, and so are not part of its closing words. */
  saidDuringWork: z.number().default(0),
  written: z.array(z.string()).default([]),
  commands: z.array(CommandRun).default([]),
  /** How many more commands ran than are listed. */
  unlisted: z.object({ run: z.number(), failed: z.number() }).prefault({ run: 0, failed: 0 }),
  /** Lines of command output that look like errors. */
  errorLines: z.array(z.string()).default([]),
  /** How many tool calls of any kind have finished. */
  tools: z.number().default(0),
  /** Their ids, since a driver reports calls again after a restart. */
  finishedCalls: z.array(z.string()).default([]),
  /** A tool call has begun, so its work may be partly done even if none has finished. */
  acted: z.boolean().optional(),
  /** It began a command or an unknown tool, either of which may write any file. */
  mayWriteAnywhere: z.boolean().optional(),
  tasks: z.array(Task).default([]),
  planApproved: z.boolean().optional(),
});
export type Trace = z.infer<typeof Trace>;

/** Changes the trace in place. */
export function addToTrace(trace: Trace, event: TurnEvent): void {
  if (event.type === 'tasks') trace.tasks = event.tasks;
  if (event.type === 'tool') trace.acted = true;
  if (event.type === 'tool' && ['command', 'other'].includes(event.call.kind)) trace.mayWriteAnywhere = true;
  if (event.type === 'tool' && isWork(event.call)) trace.saidDuringWork = trace.said.length;
  if (event.type === 'said') addMessage(trace, event.id, event.text);
  if (event.type === 'job' && event.call) countCall(trace, event.call);
  if (event.type !== 'tool-done' || !countCall(trace, event.call.id)) return;

  const { call, ok, exitCode, output } = event;
  if (call.kind === 'edit' && ok)
    trace.written.push(...new Set(call.paths.filter((path) => !stored(trace.written).includes(path))));
  if (call.kind === 'command') addCommand(trace, { command: call.detail, ok, exitCode }, output);
}

export function addCommand(trace: Trace, run: CommandRun, output: string): void {
  const { commands, unlisted } = trace;
  const unproven = (run.ok && hidesFailures(run.command)) || undefined;
  commands.push({ ...run, unproven, command: run.command.slice(0, COMMAND_LENGTH) });
  trace.errorLines = [...trace.errorLines, ...matchErrors(output, !run.ok)].slice(-KEPT_ERROR_LINES);
  if (commands.length <= LISTED_COMMANDS) return;
  // Failures are what people look for, so the oldest success makes room first.
  const success = commands.findIndex(({ ok }) => ok);
  commands.splice(Math.max(success, 0), 1);
  unlisted.run += 1;
  if (success < 0) unlisted.failed += 1;
}

/** Keeps a message that was cut short by a stop, a failure or the loss of the agent. */
export function keepUnfinished(trace: Trace, text = ''): void {
  const kept = trace.said.some((message) => message.text.includes(text.trim()));
  if (!kept) addMessage(trace, `${UNFINISHED}${trace.said.length}`, text);
}

/** Ticking off a task does not count as work: agents often do it between their answer and a last line. */
const isWork = ({ kind, paths }: ToolCall): boolean => kind !== 'read' || paths.length > 0;

/** The list as it was before this event. Searching an immer draft is slow, since it wraps every item that it passes. */
const stored = <T>(list: T[]): T[] => (isDraft(list) ? original<T[]>(list as Draft<T[]>) : list);

function addMessage({ said }: Trace, id: string, text: string): void {
  const known = said[stored(said).findIndex((message) => message.id === id)];
  if (known) known.text = text;
  if (known || !text.trim()) return;
  // An agent that is being stopped may yet report the whole of a message that was kept unfinished.
  const part = stored(said).findIndex((other) => other.id.startsWith(UNFINISHED) && text.includes(other.text.trim()));
  if (part >= 0) said.splice(part, 1);
  said.push({ id, text });
}

/** False if the call has been counted before. One that was listed as stopped has finished after all. */
function countCall(trace: Trace, id: string): boolean {
  if (stored(trace.finishedCalls).includes(id)) return false;
  const stopped = stored(trace.commands).findIndex(({ call }) => call === id);
  if (stopped >= 0) trace.commands.splice(stopped, 1);
  trace.finishedCalls.push(id);
  trace.tools += 1;
  return true;
}
