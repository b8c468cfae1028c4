import { isDeepStrictEqual } from 'node:util';
import type { Log } from '../../log.ts';
import type { Launch } from '../agent.ts';
import type { Quota } from '../schemas.ts';
import { diffDone, toolCall } from './calls.ts';
import { homeOf } from './home.ts';
import { type Hook, pathsIn } from './hooks.ts';
import type { NotesFile } from './notes-file.ts';
import { readQuota } from './quota.ts';
import { Spool, type Spooled } from './spool.ts';
import { type HookEvent, isEarly, isResultOfOpenCall } from './state/hook-events.ts';
import { running } from './state/jobs.ts';
import type { Notes } from './state/notes.ts';
import { type DriverEffect, type DriverState, initialState } from './state/state.ts';
import { type DriverEvent, transition } from './state/transition.ts';
import { storedTasks } from './tasks.ts';
import { readMessages, readUsage, sizeOf, tailOf } from './transcripts.ts';

interface Dependencies {
  launch: Pick<Launch, 'dir' | 'env'>;
  file: Pick<NotesFile, 'load' | 'save'>;
  log: Log;
  now(): number;
  /** Carries out an effect. If it throws, the event counts as not having happened. */
  perform(effect: DriverEffect): void;
  hookHeard(): void;
}

/** How long an early hook is put off at most. The transcript normally lags by a tenth of this. */
const EARLY_MS = 1500;

/** Holds the driver's state, and feeds `transition` from the spool and from Claude Code's files. */
export class Tracker {
  readonly spool: Spool;
  private current: DriverState;
  private saved: Notes;
  /** The quota that was last reported to the session. */
  private quota: Quota[] = [];
  /** Set once the driver has let go. The notes may then belong to another driver, so they are no longer saved. */
  private sealed = false;

  constructor(private readonly deps: Dependencies) {
    this.saved = deps.file.load();
    this.current = initialState(this.saved);
    this.spool = new Spool(pathsIn(deps.launch.dir).spool, deps.log, {
      hear: (event) => this.hear(event),
      goesFirst: (hook) => isResultOfOpenCall(this.notes, hook),
    });
  }

  get state(): Readonly<DriverState> {
    return this.current;
  }

  get notes(): Readonly<Notes> {
    return this.current.notes;
  }

  /** The session hears first and the notes are saved after, so a crash repeats an event and never loses one. */
  dispatch(event: DriverEvent): void {
    const before = this.current;
    const { state, effects } = transition(before, event, this.deps.now());
    const emitted = effects.flatMap((effect) => (effect.type === 'emit' ? effect.event.type : []));
    this.current = state;
    try {
      // A request that the session has heard of must be closed one day, even after a crash.
      if (emitted.includes('request')) this.save();
      for (const effect of effects) this.deps.perform(effect);
    } catch (error) {
      this.current = before;
      throw error;
    }
    if (!isFrequent(event) || emitted.some((type) => !ROUTINE.includes(type))) this.save();
  }

  seal(): void {
    this.sealed = true;
  }

  /** Reads what the main agent has written. A program that an earlier version launched names its transcript late. */
  readTranscript(path?: string): void {
    const cursor = this.notes.transcript ?? (path ? { path, offset: 0, promptId: '' } : undefined);
    if (cursor && sizeOf(cursor.path) > cursor.offset)
      this.dispatch({ type: 'transcript-read', ...readMessages(cursor) });
  }

  readOutputs(): void {
    const tails = running(this.notes).flatMap(({ id, output }) => (output ? [[id, tailOf(output)]] : []));
    if (tails.length > 0) this.dispatch({ type: 'outputs-read', tails: Object.fromEntries(tails) });
  }

  /** Counts the tokens that the transcripts, subagents' included, have gained. Hooks carry none, and no quota. */
  readUsage(): void {
    const { counted, program } = this.notes;
    for (const [path, from] of Object.entries(counted)) {
      if (sizeOf(path) <= from.offset) continue;
      this.dispatch({ type: 'usage-read', path, ...readUsage(path, from, program?.launchedAt ?? 0) });
    }
    const windows = readQuota(this.deps.launch.dir);
    if (isDeepStrictEqual(windows, this.quota)) return;
    this.deps.perform({ type: 'emit', event: { type: 'quota', windows } });
    this.quota = windows;
  }

  private save(): void {
    if (this.sealed || this.notes === this.saved) return;
    this.deps.file.save(this.notes);
    this.saved = this.notes;
  }

  private hear({ hook, key, sender, writtenAt }: Spooled): boolean {
    const name = hook.hook_event_name;
    if (name.startsWith('Stop') || isEarly(this.state, hook)) this.readTranscript(hook.transcript_path);
    if (isEarly(this.state, hook) && this.deps.now() - writtenAt < EARLY_MS) return false;
    if (name === 'Stop' || name === 'UserPromptSubmit') this.readOutputs();
    if (name === 'SessionStart') this.readUsage();
    this.dispatch({ type: 'hook', hook, key, ...this.detailsOf(hook, sender) });
    this.deps.hookHeard();
    return true;
  }

  /** What only the disk can say about a hook. */
  private detailsOf(hook: Hook, sender: number): Pick<HookEvent, 'call' | 'start'> {
    const home = homeOf(this.deps.launch.env);
    if (hook.hook_event_name === 'SessionStart') {
      const tasks = storedTasks(home, hook.session_id);
      return { start: { pid: sender, tasks, transcriptSize: sizeOf(hook.transcript_path) } };
    }
    if (!hook.hook_event_name.startsWith('PostToolUse')) return {};
    const call = toolCall(hook, home);
    return { call: { ...call, diff: diffDone(hook, call) } };
  }
}

/** The session takes no harm from hearing these again. */
const ROUTINE = ['text', 'tool', 'tool-done'];

/** What these change can wait for the next save, which the monitor's look brings a moment after any hook. */
function isFrequent(event: DriverEvent): boolean {
  if (event.type === 'hook') return /^(MessageDisplay|PostToolUse)/.test(event.hook.hook_event_name);
  return ['transcript-read', 'at-gate', 'passed-gate'].includes(event.type);
}
