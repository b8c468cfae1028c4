import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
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

/**
 * What each session's turn has done since its record was last stored. Storing the record for every tool call would
 * keep the agent waiting for the disk, and longer with each call. A line here outlives the bot, though not a power cut.
 */
export class Journal {
  constructor(private readonly folder: string) {}

  add(session: string, work: WorkEvent): void {
    const call = 'call' in work ? { ...work.call, diff: undefined } : undefined;
    const output = 'output' in work ? work.output.slice(-OUTPUT_LENGTH) : undefined;
    // The line break comes first, to end a line that a crash cut off.
    appendFileSync(this.fileOf(session), `\n${JSON.stringify({ ...work, call, output })}`, { mode: 0o600 });
  }

  /** Brings a stored record up to date, in place. A call that it already has is not counted again. */
  replay(record: SessionRecord): SessionRecord {
    for (const work of record.turns.length > 0 ? new Lines(this.fileOf(record.id), WorkEvent).all() : []) {
      const trace = turnOfAttempt(record, work.turn)?.trace;
      if (trace) addToTrace(trace, work);
    }
    return record;
  }

  clear(session: string): void {
    rmSync(this.fileOf(session), { force: true });
  }

  private fileOf(session: string): string {
    return join(this.folder, `${session}.jsonl`);
  }
}
