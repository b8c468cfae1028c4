import type { TurnEvent } from '../agents/agent.ts';
import { type Matched, matchErrors, matchProgress } from './patterns.ts';
import type { Trace } from './turn.ts';

/** What a live turn is doing at this moment. Kept in memory only: the next event brings it back. */
export interface Activity extends Matched {
  text?: string;
  /** Tool calls that have begun and not finished, oldest first. */
  tools: { id: string; name: string; detail: string }[];
  retrying?: string;
  /** The last sign of life. */
  at: number;
}

const KEPT_COMMANDS = 100;
const KEPT_ERROR_LINES = 5;
const COMMAND_LENGTH = 500;

export function observe(activity: Activity, event: TurnEvent, now: number): Activity {
  const alive = { ...activity, retrying: undefined, at: now };
  const without = (call: string): Activity['tools'] => activity.tools.filter(({ id }) => id !== call);
  switch (event.type) {
    case 'accepted':
      // After a recovery, the lost program's calls never finish.
      return { ...alive, tools: [] };
    case 'text':
      return { ...alive, ...matchProgress(event.text), text: event.text };
    case 'tool':
      return { ...alive, tools: [...without(event.call.id), event.call] };
    case 'tool-done': {
      const matched = event.call.kind === 'command' ? matchProgress(event.output) : {};
      return { ...alive, ...matched, tools: without(event.call.id) };
    }
    case 'tool-refused':
      return { ...alive, tools: without(event.id) };
    case 'retrying':
      return { ...alive, retrying: event.notice };
    default:
      return alive;
  }
}

/** Adds an event to the evidence, or returns the same trace if it adds nothing. */
export function record(trace: Trace, event: TurnEvent): Trace {
  if (event.type === 'tasks') return { ...trace, tasks: event.tasks };
  if (event.type === 'tool' && !trace.acted) return { ...trace, acted: true };
  if (event.type !== 'tool-done') return trace;
  const { call, ok, exitCode, output } = event;
  const counted = { ...trace, tools: trace.tools + 1 };
  if (call.kind === 'edit' && ok) return { ...counted, written: [...new Set([...trace.written, ...call.paths])] };
  if (call.kind !== 'command') return counted;
  return {
    ...counted,
    commands: [...trace.commands, { command: call.detail.slice(0, COMMAND_LENGTH), ok, exitCode }].slice(
      -KEPT_COMMANDS,
    ),
    errorLines: [...trace.errorLines, ...matchErrors(output, !ok)].slice(-KEPT_ERROR_LINES),
  };
}
