import { scheduleWords } from '../../../cards/schedules/words.ts';
import { firstWord, looksLikeCommand } from '../../chat/parse.ts';
import { route, type Seat } from '../crew/routing.ts';
import { type Catalog, findUnknown, readCatalog } from '../gsd/catalog.ts';
import { type GsdCall, parseCalls } from '../gsd/spelling.ts';
import type { Needs } from '../needs.ts';
import type { ScheduleDraft } from './schedule.ts';

export type TaskDependencies = Needs<'agents' | 'router'>;

/** What a schedule's `<what>` turns out to be. */
export type ScheduledTask =
  | { kind: 'prompt'; text: string }
  | { kind: 'command'; command: string; text: string }
  | { kind: 'gsd'; catalog: Catalog; calls: GsdCall[] }
  | { kind: 'code'; text: string; seats: Seat[] };

const TASK_LENGTH = 8000;

/** Refuses what cannot run in `folder`. It is read for the preview, and again for each tick. */
export async function readTask(
  { agents, router }: TaskDependencies,
  { what, agent }: Pick<ScheduleDraft, 'what' | 'agent'>,
  folder: string,
): Promise<ScheduledTask> {
  const { word, rest } = firstWord(what);
  if (!what || (word === '/code' && !rest)) throw scheduleWords.refusal((t) => t.noTask);
  if (what.length > TASK_LENGTH) throw scheduleWords.refusal((t) => t.tooLong(TASK_LENGTH));

  if (word === '/code') {
    const names = agents.known.map(({ name }) => name);
    const routed = route(rest, names);
    if (routed.kind === 'lookup') return { kind: 'prompt', text: rest };
    return { kind: 'code', text: rest, seats: routed.seats };
  }

  const calls = parseCalls(what);
  if (calls.length > 0) {
    const catalog = await readCatalog(agents.get(agent), folder);
    if (catalog.size === 0) throw scheduleWords.refusal((t) => t.noGsd);
    const unknown = findUnknown(catalog, calls);
    const matches = unknown?.matches.map(({ name }) => name) ?? [];
    if (unknown) throw scheduleWords.refusal((t) => t.unknownGsd(unknown.name, matches));
    return { kind: 'gsd', catalog, calls };
  }

  const installed = word.startsWith('/') ? await agents.get(agent).commands(folder) : [];
  const own = installed.find(({ name }) => `/${name.toLowerCase()}` === word);
  if (router.command(word) || (!own && looksLikeCommand(what)))
    throw scheduleWords.refusal((t) => t.notSchedulable(word));
  return own ? { kind: 'command', command: own.name, text: rest } : { kind: 'prompt', text: what };
}
