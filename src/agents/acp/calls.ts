import { resolve } from 'node:path';
import type * as acp from '@agentclientprotocol/sdk';
import type { ToolCall } from '../agent.ts';
import { comparing, NO_FILE, unified } from '../diffs.ts';

/** A move is left out: it may name only where a file comes from. */
const KINDS: Partial<Record<acp.ToolKind, ToolCall['kind']>> = {
  read: 'read',
  search: 'read',
  think: 'read',
  edit: 'edit',
  delete: 'edit',
  execute: 'command',
};

export function toolCall(update: acp.ToolCallUpdate, cwd: string): ToolCall {
  const kind = KINDS[update.kind ?? 'other'] ?? 'other';
  const diffs = (update.content ?? []).filter((part) => part.type === 'diff');
  const paths = [...new Set([...(update.locations ?? []), ...diffs].map(({ path }) => resolve(cwd, path)))];
  const { command } = (update.rawInput ?? {}) as { command?: unknown };
  const input = kind === 'other' ? JSON.stringify(update.rawInput) : undefined;
  const shellLine = kind === 'command' && typeof command === 'string' ? command : '';
  const subject = kind === 'edit' ? paths.join('\n') : shellLine;
  return {
    id: update.toolCallId,
    name: update.name ?? usualName(update, kind) ?? 'tool',
    kind,
    detail: subject || [update.title, input].filter(Boolean).join('\n'),
    paths,
    replaces:
      update.kind === 'delete' ? paths : diffs.filter(({ oldText }) => !oldText).map(({ path }) => resolve(cwd, path)),
    diff: diffs.map(unifiedDiff).join('') || undefined,
  };
}

function usualName(update: acp.ToolCallUpdate, kind: ToolCall['kind']): string | null | undefined {
  if (kind === 'command') return 'shell';
  // A saved rule for any other tool goes by its name, so a bare kind would cover them all.
  return kind === 'other' ? update.title : update.kind;
}

export const textOf = (content: acp.ToolCallContent[] | null | undefined): string =>
  (content ?? [])
    .flatMap((part) => (part.type === 'content' && part.content.type === 'text' ? part.content.text : []))
    .join('\n');

function unifiedDiff({ path, oldText, newText }: acp.Diff): string {
  return unified(oldText ? path : NO_FILE, path, comparing(oldText ?? '', newText));
}
