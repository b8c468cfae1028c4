// What a session's turn has done since its record was last stored. Storing the record for every tool call would keep
// the agent waiting for the disk, and longer with each call. A line here outlives the bot, though not a power cut.
import { appendFileSync } from 'node:fs';
import * as z from 'zod';
import { ToolCall } from '../permissions/call.ts';
import { Lines } from '../store/lines.ts';
import { type SessionEvent, turnOfAttempt } from './machine/state.ts';
import type { SessionRecord } from './record.ts';
import { addToTrace } from './trace.ts';

/** Enough for the last error lines, which are all that a trace keeps of it. */
const OUTPUT_LENGTH = 4000;

const turn = z.string();
const WorkEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('said'), turn, id: z.string(), text: z.string() }),
  z.object({ type: z.literal('tool'), turn, call: ToolCall }),
  z.object({
    type: z.literal('tool-done'),
    turn,
    call: ToolCall,
    ok: z.boolean(),
    exitCode: z.number().optional(),
    output: z.string(),
  }),
]);
export type WorkEvent = Extract<SessionEvent, { type: z.infer<typeof WorkEvent>['type'] }>;

/** The events that a turn has by the thousand, and that only add to its trace. */
export const isJournalled = (event: SessionEvent): event is WorkEvent =>
  ['said', 'tool', 'tool-done'].includes(event.type);

export function addToJournal(file: string, work: WorkEvent): void {
  const call = 'call' in work ? { ...work.call, diff: undefined } : undefined;
  const output = 'output' in work ? work.output.slice(-OUTPUT_LENGTH) : undefined;
  // The line break comes first, to end a line that a crash cut off.
  appendFileSync(file, `\n${JSON.stringify({ ...work, call, output })}`, { mode: 0o600 });
}

/** Brings a stored record up to date, in place. A call that it already has is not counted again. */
export function replayJournal(file: string, record: SessionRecord): SessionRecord {
  for (const work of new Lines(file, WorkEvent).all()) {
    const trace = turnOfAttempt(record, work.turn)?.trace;
    if (trace) addToTrace(trace, work);
  }
  return record;
}
