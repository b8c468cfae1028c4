import { existsSync, readSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import * as z from 'zod';
import { parseJson } from '../../json.ts';
import { realPath } from '../../projects/paths.ts';
import { withFile } from '../../store/replace-file.ts';
import type { PastConversation, Tokens } from '../agent.ts';
import { entriesOf } from '../files.ts';

/** Claude Code cuts a longer folder name here and adds a hash. */
const FOLDER_NAME_LENGTH = 200;
const WINDOW_BYTES = 256 * 1024;
const LISTED = 50;
const TITLE_LENGTH = 200;

const OUTPUT_BYTES = 4000;
/** Stands for the model in a message that Claude Code wrote itself. */
const SYNTHETIC = '<synthetic>';

const count = z.number().nullish();

const Usage = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_creation_input_tokens: count,
  cache_read_input_tokens: count,
});

const Block = z.object({
  type: z.string().optional(),
  text: z.string().optional(),
  id: z.string().default(''),
  name: z.string().optional(),
  input: z.object({ file_path: z.string() }).catch({ file_path: '' }).optional(),
  tool_use_id: z.string().default(''),
  is_error: z.boolean().optional(),
});

const Row = z.object({
  type: z.string(),
  uuid: z.string().default(''),
  promptId: z.string().optional(),
  cwd: z.string().optional(),
  timestamp: z.string().optional(),
  isMeta: z.boolean().optional(),
  isSidechain: z.boolean().optional(),
  isApiErrorMessage: z.boolean().optional(),
  error: z.string().catch('unknown'),
  quotaLimits: z
    .object({ status: z.literal('rejected'), resetsAt: z.number() })
    .optional()
    .catch(undefined),
  customTitle: z.string().optional(),
  message: z
    .object({
      id: z.string().optional(),
      model: z.string().optional(),
      content: z.union([z.string(), z.array(Block)]),
      usage: Usage.optional(),
    })
    .optional(),
  /** A model call outside the conversation. */
  attachment: z
    .object({ source: z.literal('compact'), came: z.object({ usage: Usage }) })
    .optional()
    .catch(undefined),
});

type Row = z.infer<typeof Row>;

function foldersOf(home: string, cwd: string): string[] {
  const name = realPath(cwd).replace(/[^a-zA-Z0-9]/g, '-');
  const root = join(home, 'projects');
  if (name.length <= FOLDER_NAME_LENGTH) return [join(root, name)];
  const cut = name.slice(0, FOLDER_NAME_LENGTH);
  return entriesOf(root).flatMap((entry) => (entry.startsWith(cut) ? join(root, entry) : []));
}

export const hasTranscript = (home: string, conversation: string): boolean =>
  entriesOf(join(home, 'projects')).some((folder) =>
    existsSync(join(home, 'projects', folder, `${conversation}.jsonl`)),
  );

export const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

export async function pastConversations(home: string, cwd: string): Promise<PastConversation[]> {
  const files = foldersOf(home, cwd)
    .flatMap((folder) => entriesOf(folder).map((name) => join(folder, name)))
    .filter((path) => /\/[0-9a-f-]{36}\.jsonl$/.test(path))
    .map((path) => ({ path, updatedAt: Math.floor(statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) }))
    .sort((a, b) => b.updatedAt - a.updatedAt);
  const found: PastConversation[] = [];
  for (const { path, updatedAt } of files) {
    const title = titleOf(path, realPath(cwd));
    if (title && found.push({ id: basename(path, '.jsonl'), title, updatedAt }) === LISTED) break;
    await yieldToOthers();
  }
  return found;
}

/** The name a person gave the conversation, else its first prompt. None if it is empty or another project's. */
function titleOf(path: string, cwd: string): string | undefined {
  const head = rowsOf(bytesOf(path, 0, WINDOW_BYTES), '"user"');
  // Projects whose names differ only in Chinese characters share one folder.
  if (head.find((row) => row.cwd)?.cwd !== cwd) return undefined;
  const tail = rowsOf(bytesOf(path, Math.max(0, sizeOf(path) - WINDOW_BYTES), WINDOW_BYTES), '"customTitle"');
  const title = tail.at(-1)?.customTitle ?? head.map(typedText).find(Boolean);
  return title?.replace(/\s+/g, ' ').slice(0, TITLE_LENGTH).trim();
}

function textOf({ message }: Row): string {
  const content = message?.content ?? '';
  return typeof content === 'string' ? content : content.map((block) => block.text ?? '').join(' ');
}

function typedText(row: Row): string | undefined {
  if (row.type !== 'user' || row.isMeta) return undefined;
  const text = textOf(row);
  const [name, args = ''] = ['name', 'args'].map((tag) => new RegExp(`<command-${tag}>([^<]*)`).exec(text)?.[1]);
  if (name) return name === '/clear' ? undefined : `${name} ${args}`;
  return text.startsWith('<local-command') ? undefined : text.trim();
}

/** Where reading goes on. Only the user's rows name their prompt, so the last one is carried along. */
export interface Cursor {
  path: string;
  offset: number;
  promptId: string;
}

export type TranscriptEvent =
  | { type: 'text'; id: string; text: string }
  | { type: 'call' }
  /** What `/context` prints, as Markdown. */
  | { type: 'report'; text: string }
  /** A call of the Read tool, which raises no hook. */
  | { type: 'read'; id: string; path: string }
  | { type: 'result'; id: string; ok: boolean }
  | { type: 'failure'; failure: { kind: string; message: string; resetsAt?: number } }
  | { type: 'shell-input'; text: string };

export interface Reading {
  rows: (TranscriptEvent & { promptId: string })[];
  cursor: Cursor;
  /** The last model that answered. */
  model?: string;
}

/** What the main agent has done since `cursor`, in order. */
export function readMessages({ path, offset, promptId }: Cursor): Reading {
  const whole = wholeLines(path, offset);
  const rows: Reading['rows'] = [];
  let model: string | undefined;
  for (const row of rowsOf(whole, '"uuid"').filter(({ isSidechain }) => !isSidechain)) {
    promptId = row.promptId ?? promptId;
    if (row.message?.model !== SYNTHETIC) model = row.message?.model ?? model;
    for (const event of eventsIn(row)) rows.push({ ...event, promptId });
  }
  return { rows, model, cursor: { path, offset: offset + whole.length, promptId } };
}

function eventsIn(row: Row): TranscriptEvent[] {
  const text = textOf(row).trim();
  const command = row.type === 'user' && /^<bash-input>(.*)<\/bash-input>$/s.exec(text)?.[1];
  if (command) return [{ type: 'shell-input', text: `!${command}` }];
  if (row.isMeta && text.startsWith('## Context Usage')) return [{ type: 'report', text }];
  if (row.isApiErrorMessage) {
    const resetsAt = row.error === 'rate_limit' && row.quotaLimits ? row.quotaLimits.resetsAt * 1000 : undefined;
    return [{ type: 'failure', failure: { kind: row.error, message: text, resetsAt } }];
  }
  if (row.message?.model === SYNTHETIC) return [];
  const events: TranscriptEvent[] = text && row.type === 'assistant' ? [{ type: 'text', id: row.uuid, text }] : [];
  const content = row.message?.content;
  for (const { type, id, name, input, tool_use_id, is_error } of Array.isArray(content) ? content : []) {
    if (type === 'tool_use') events.push({ type: 'call' });
    if (type === 'tool_use' && name === 'Read')
      events.push({ type: 'read', id, path: resolve(row.cwd ?? '/', input?.file_path ?? '') });
    if (type === 'tool_result') events.push({ type: 'result', id: tool_use_id, ok: !is_error });
  }
  return events;
}

/** The last of what a background command has printed. */
export const tailOf = (path: string): string =>
  bytesOf(path, Math.max(0, sizeOf(path) - OUTPUT_BYTES), OUTPUT_BYTES).toString();

/** How far a transcript has been counted. A message takes several rows, which may fall on both sides. */
export interface Counted {
  offset: number;
  message?: string;
}

/** The tokens of messages after `from`. A copied conversation begins with rows from before `since`. */
export function readUsage(path: string, from: Counted, since: number): { tokens: Tokens; counted: Counted } {
  const whole = wholeLines(path, from.offset);
  const rows = rowsOf(whole, '"usage"').filter((row) => Date.parse(row.timestamp ?? '') >= since);
  const messages = new Map<string | undefined, z.infer<typeof Usage>>();
  for (const { uuid, message, attachment } of rows) {
    const usage = message?.usage ?? attachment?.came.usage;
    if (usage) messages.set(message?.id ?? uuid, usage);
  }
  messages.delete(from.message);
  const tokens = { input: 0, output: 0, cached: 0 };
  for (const usage of messages.values()) {
    tokens.input += (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
    tokens.output += usage.output_tokens ?? 0;
    tokens.cached += usage.cache_read_input_tokens ?? 0;
  }
  const message = [...messages.keys()].at(-1) ?? from.message;
  return { tokens, counted: { offset: from.offset + whole.length, message } };
}

function wholeLines(path: string, offset: number): Buffer {
  const bytes = bytesOf(path, offset, sizeOf(path) - offset);
  return bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
}

function bytesOf(path: string, offset: number, length: number): Buffer {
  if (length <= 0 || !existsSync(path)) return Buffer.alloc(0);
  const bytes = Buffer.allocUnsafe(length);
  return withFile(path, 'r', (file) => bytes.subarray(0, readSync(file, bytes, 0, length, offset)));
}

/** Only rows that contain `word` are parsed, since most of a transcript is tool output. */
function rowsOf(bytes: Buffer, word: string): Row[] {
  const rows: Row[] = [];
  for (let at = bytes.indexOf(word); at >= 0; ) {
    const end = bytes.indexOf('\n', at) + 1 || bytes.length;
    // Some are cut off by the edge of the window, or of a kind that we do not read.
    const row = parseJson(bytes.toString('utf8', bytes.lastIndexOf('\n', at) + 1, end), Row);
    if (row) rows.push(row);
    at = bytes.indexOf(word, end);
  }
  return rows;
}
