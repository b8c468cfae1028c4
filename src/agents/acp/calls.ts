import { resolve } from 'node:path';
import type * as acp from '@agentclientprotocol/sdk';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import type { ToolCall } from '../agent.ts';

/** A move is left out: it may name only where a file comes from. */
const KINDS: Partial<Record<acp.ToolKind, ToolCall['kind']>> = {
  read: 'read',
  search: 'read',
  think: 'read',
  edit: 'edit',
  delete: 'edit',
  execute: 'command',
};

/** Comparing two large and very different files takes seconds, during which no chat would be served. */
const DIFF_MS = 200;

export function toolCall(update: acp.ToolCallUpdate, cwd: string): ToolCall {
  const kind = KINDS[update.kind ?? 'other'] ?? 'other';
  const diffs = (update.content ?? []).filter((part) => part.type === 'diff');
  const paths = [...new Set([...(update.locations ?? []), ...diffs].map(({ path }) => resolve(cwd, path)))];
  const { command } = (update.rawInput ?? {}) as { command?: unknown };
  const input = kind === 'other' ? JSON.stringify(update.rawInput) : undefined;
  const subject = { command: typeof command === 'string' && command, edit: paths.join('\n'), read: '', other: '' }[
    kind
  ];
  return {
    id: update.toolCallId,
    // A saved rule for any other tool goes by its name, so a bare kind would cover them all.
    name: update.name ?? (kind === 'other' ? update.title : kind === 'command' ? 'shell' : update.kind) ?? 'tool',
    kind,
    detail: subject || [update.title, input].filter(Boolean).join('\n'),
    paths,
    diff: diffs.map(unifiedDiff).join('') || undefined,
  };
}

export const textOf = (content: acp.ToolCallContent[] | null | undefined): string =>
  (content ?? [])
    .flatMap((part) => (part.type === 'content' && part.content.type === 'text' ? part.content.text : []))
    .join('\n');

function unifiedDiff({ path, oldText, newText }: acp.Diff): string {
  const options = { timeout: DIFF_MS, headerOptions: FILE_HEADERS_ONLY };
  const patch = (before: string): string | undefined =>
    createTwoFilesPatch(oldText ? path : '/dev/null', path, before, newText, undefined, undefined, options);
  return patch(oldText ?? '') ?? `--- ${path}\n+++ ${path}\n${newText.replace(/^/gm, '+')}\n`;
}
