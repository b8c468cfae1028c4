// The driver's own folder: its notes, and what the hook scripts read from there while the bot may be down.
import { appendFileSync } from 'node:fs';
import * as z from 'zod';
import { prompt } from '../../assets.ts';
import { replaceFile } from '../../store/replace-file.ts';
import { readNotes, writeNotes } from '../files.ts';
import { type HookPaths, pathsIn } from './hooks.ts';
import { possibleWakers, promptMarkersOf } from './state/jobs.ts';
import { type AgentJob, emptyNotes, Notes } from './state/notes.ts';

export class NotesFile {
  private readonly paths: HookPaths;
  private readonly lists = new Map<string, string>();

  constructor(dir: string) {
    this.paths = pathsIn(dir);
  }

  load(): Notes {
    return readNotes(this.paths.notes, z.object({ state: Notes }))?.state ?? emptyNotes();
  }

  save(notes: Notes): void {
    const wakers = possibleWakers(notes);
    const muted = wakers.filter((job) => job.muted);
    const wakeUps = wakers.filter((job) => job.kind === 'wake-up');
    this.list(this.paths.muted, muted);
    this.list(this.paths.wakeUps, wakeUps);
    writeNotes(this.paths.notes, { ...guardOf(notes), state: notes });
  }

  /** The agent reads this with its next prompt. */
  tellStopped({ id, kind, title }: AgentJob): void {
    const text = prompt(kind === 'wake-up' ? 'claude-wake-up-stopped' : 'claude-job-stopped', { id, title });
    appendFileSync(this.paths.news, `${text}\n`, { mode: 0o600 });
  }

  private list(path: string, jobs: AgentJob[]): void {
    const markers = jobs.flatMap(promptMarkersOf).join('\n');
    if (this.lists.get(path) !== markers) replaceFile(path, markers);
    this.lists.set(path, markers);
  }
}

/**
 * Tells the gate's script which calls must wait for the bot. `guard` is empty only while nothing from the chat runs
 * or could wake the agent. `chat` is the chat's latest prompt, which a stop hook can continue; `desk` is the desk's.
 */
export function guardOf({ turn, previous, jobs }: Notes): { guard: string; chat: string; desk: string } {
  const promptId = turn?.promptIds.at(-1) ?? '';
  if (turn?.policy) return { guard: turn.phase === 'sent' ? 'sent' : 'turn', chat: promptId, desk: '' };
  const guard = jobs.some((job) => job.policy) ? 'jobs' : '';
  return { guard, chat: (previous?.policy && previous.promptId) || '', desk: promptId };
}
