import type { ToolCall, TurnEvent } from '../agent.ts';
import { toolResult, unwrap } from './calls.ts';
import type { Item } from './protocol.ts';

export type WithoutTurn<Event = TurnEvent> = Event extends unknown ? Omit<Event, 'turn'> : never;

/** Starts the client id of each prompt that larkmux sends. Codex stores it with the conversation. */
export const CLIENT_ID_PREFIX = 'larkmux:';

/** The turn whose prompt this item is, if larkmux sent it. */
export const ourTurn = (item: Item): string | undefined =>
  item.type === 'userMessage' && item.clientId?.startsWith(CLIENT_ID_PREFIX)
    ? item.clientId.slice(CLIENT_ID_PREFIX.length)
    : undefined;

export const isDeskCommand = (item: Item): boolean => item.type === 'commandExecution' && item.source === 'userShell';

/** What a person typed to begin a turn with this item. Undefined if the agent began it by itself. */
export function typedAtDesk(item: Item): string | undefined {
  if (item.type === 'userMessage') return item.content.map((part) => part.text ?? '').join('');
  if (item.type === 'commandExecution' && isDeskCommand(item)) return `!${unwrap(item.command)}`;
  if (item.type === 'contextCompaction') return '/compact';
  return item.type === 'enteredReviewMode' ? '/review' : undefined;
}

/** Which of the session's turns opens with `item`, if any does. `sent` is the one whose prompt is on its way. */
export function ourTurnOpening(item: Item | undefined, sent: string | undefined): string | undefined {
  // Compaction, and a turn that a hook blocks, have no prompt item, so they are taken to be the one that was sent.
  return item && (item.type === 'userMessage' || isDeskCommand(item)) ? ourTurn(item) : sent;
}

export function toolEvent(call: ToolCall, item: Item, done: boolean): WithoutTurn {
  if (!done) return { type: 'tool', call };
  return wasRefused(item) ? { type: 'tool-refused', id: call.id } : { type: 'tool-done', call, ...toolResult(item) };
}

/** A refused MCP call has no status of its own. */
const wasRefused = (item: Item): boolean =>
  item.status === 'declined' || (item.type === 'mcpToolCall' && item.error?.message === 'user rejected MCP tool call');
