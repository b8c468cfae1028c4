import { join } from 'node:path';
import * as z from 'zod';
import { readNotes, writeNotes } from '../files.ts';
import { Job, Tokens } from '../schemas.ts';

const NotedJob = Job.pick({ id: true, kind: true }).extend({
  thread: z.string(),
  /** The number in a command's guard line, in `sandbox` mode. */
  guard: z.string().optional(),
});

export type NotedJob = z.infer<typeof NotedJob>;

const Notes = z.object({
  /** Whether the server finished starting, and so can be adopted. */
  ready: z.boolean().default(false),
  /** The user's own permission profile when it started. */
  ownProfile: z.string().optional(),
  /** Our own, if it was started for `sandbox` mode. */
  sandboxProfile: z.string().optional(),
  /** A digest of what it was started with. */
  setup: z.string().optional(),
  searches: z.boolean().optional(),
  /** The session's turn while it waits to hear whether it may reach a host. Codex has no turn running meanwhile. */
  paused: z.object({ turn: z.string(), host: z.string(), request: z.string() }).optional(),
  /** Whether each host that a turn has asked about was allowed. */
  hosts: z.object({ turn: z.string(), answers: z.record(z.string(), z.boolean()) }).optional(),
  thread: z.string().optional(),
  /** Turns whose ids sort after this have not been reported to their end. */
  since: z.string().optional(),
  /** The turn whose prompt has been sent and has not ended. */
  sent: z.string().optional(),
  /** The session's turns that have ended inside the Codex turn that is still running. */
  endedEarly: z.array(z.string()).default([]),
  /** The model that a prompt last asked for. */
  model: z.string().optional(),
  /** The ids of the requests that wait. */
  requests: z.array(z.string()).default([]),
  /** The jobs that have been reported and have not ended. */
  jobs: z.array(NotedJob).default([]),
  /** The tokens that have been reported, by thread. */
  counted: z.record(z.string(), Tokens).optional(),
});

type Notes = z.infer<typeof Notes>;

/** What the next run of the bot needs in order to adopt the server. */
export class Memory {
  notes: Notes;
  private readonly path: string;

  constructor(dir: string) {
    this.path = join(dir, 'codex.json');
    this.notes = readNotes(this.path, Notes) ?? Notes.parse({});
  }

  hostAnswers(turn: string): Record<string, boolean> {
    return this.notes.hosts?.turn === turn ? this.notes.hosts.answers : {};
  }

  note(change: Partial<Notes>): void {
    this.notes = { ...this.notes, ...change };
    writeNotes(this.path, this.notes);
  }
}

/** Sorts after every id that Codex has made so far: a version 7 UUID starts with the time. */
export const idOfNow = (): string => Date.now().toString(16).padStart(12, '0').replace(/^.{8}/, '$&-');

/** Conversations from older versions have ids of other kinds. */
export const isAfter = (id: string, since: string | undefined): boolean =>
  since !== undefined && /^[\da-f]{8}-[\da-f]{4}-7/.test(id) && id > since;
