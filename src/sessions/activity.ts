import type { TurnEvent } from '../agents/agent.ts';
import { type Matched, matchProgress } from './patterns.ts';

/** What a live turn is doing at this moment. Kept in memory only: the next event brings it back. */
export interface Activity extends Matched {
  /** The latest message, which may be unfinished. */
  text?: string;
  /** Tool calls that have begun and not finished, oldest first. */
  tools: { id: string; name: string; kind?: string; detail: string }[];
  /** The model's API has failed, and the agent is trying again. */
  retrying?: string;
  /** What the agent has to finish before it can go on. */
  busy?: string;
  /** The last sign of life. */
  at: number;
}

/** `folder` is where the turn works. */
export function nextActivity(activity: Activity | undefined, event: TurnEvent, now: number, folder: string): Activity {
  const alive = { tools: [], ...activity, retrying: undefined, busy: undefined, at: now };
  const without = (call?: string): Activity['tools'] => alive.tools.filter(({ id }) => id !== call);
  switch (event.type) {
    case 'accepted':
      // After a recovery, the lost program's calls never finish.
      return { ...alive, tools: [] };
    case 'text':
      return { ...alive, ...matchProgress(event.text), text: event.text };
    case 'tool': {
      const { id, name, kind } = event.call;
      // A branch's folder has a path long enough to push the file's own name off the card.
      const isAboutFiles = kind === 'edit' || kind === 'read';
      const detail = isAboutFiles ? withinFolder(event.call.detail, folder) : event.call.detail;
      return { ...alive, tools: [...without(id), { id, name, kind, detail }] };
    }
    case 'tool-done': {
      const matched = event.call.kind === 'command' ? matchProgress(event.output) : {};
      return { ...alive, ...matched, tools: without(event.call.id) };
    }
    case 'tool-refused':
      return { ...alive, tools: without(event.id) };
    case 'job':
      return { ...alive, tools: without(event.call) };
    case 'retrying':
      return { ...alive, retrying: event.notice };
    case 'busy':
      return { ...alive, busy: event.notice };
    default:
      return alive;
  }
}

/** A text with each path inside the folder written from the top of that folder. */
const withinFolder = (text: string, folder: string): string =>
  text.replaceAll(`${folder}/`, (found, at: number) => (/\S/.test(text[at - 1] ?? '') ? found : ''));
