import { join, resolve } from 'node:path';
import * as z from 'zod';
import { isInside } from '../../projects/paths.ts';
import type { Ask, ToolCall } from '../agent.ts';
import { comparing, Hunk, NO_FILE, replacing, textIn, unified } from '../diffs.ts';
import type { Hook } from './hooks.ts';
import { kindOf } from './tools.ts';

const SUBJECTS = ['pattern', 'url', 'query', 'skill', 'subject', 'description'];

const CronJob = z.object({
  cron: z.string().catch(''),
  prompt: z.string().catch(''),
  // Models also write it as a string.
  recurring: z.union([z.boolean(), z.stringbool()]).catch(true),
});

const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

export function toolCall(hook: Hook, home: string): ToolCall {
  const { tool_use_id: id, tool_name: name, tool_input: input, cwd = '/' } = hook;
  const path = textOf(input.file_path ?? input.notebook_path ?? input.filePath ?? input.path);
  const paths = path ? [resolve(cwd, path)] : [];
  const command = textOf(input.command);
  const kind = kindOf(name);
  if (kind === 'command' && command)
    return { id, name, kind, detail: command, paths: [], cwd: name === 'PowerShell' ? undefined : cwd };
  if (kind === 'edit') {
    // Writing a plan down is part of proposing it, under any policy.
    const isPlan = paths.some((file) => file.endsWith('.md') && isInside(join(home, 'plans'), file));
    if (isPlan && hook.permission_mode === 'plan') return { id, name, kind: 'read', detail: path ?? '', paths: [] };
    return { id, name, kind, detail: path ?? '', paths, replaces: name === 'Write' ? paths : undefined };
  }
  const subject = SUBJECTS.map((field) => textOf(input[field])).find(Boolean);
  if (kind === 'fetch') return { id, name, kind, detail: subject ?? JSON.stringify(input), paths: [] };
  // An isolated subagent gets a new branch and work tree.
  if (kind === 'read' && !input.isolation) {
    const read = name === 'Glob' || name === 'Grep' ? searched(hook, paths[0] ?? cwd) : paths;
    return { id, name, kind, detail: [subject, path].filter(Boolean).join(' '), paths: read };
  }
  const mcpTool = name.startsWith('mcp__') ? name : undefined;
  const schedule = name === 'CronCreate' ? CronJob.parse(input) : undefined;
  return { id, name, kind: 'other', detail: JSON.stringify(input), paths: [], mcpTool, schedule };
}

/** A pattern for file names can itself lead out of the folder that is searched. */
function searched({ tool_name: name, tool_input: input }: Hook, folder: string): string[] {
  const pattern = name === 'Glob' ? (textOf(input.pattern) ?? '') : '';
  if (/^~|(^|[/{,])\.\.|[{,]\//.test(pattern)) return ['/'];
  return [resolve(folder, pattern.replace(/[^/]*[*?[{].*/s, ''))];
}

const Questions = z.array(
  z.object({
    question: z.string(),
    header: z.string().optional(),
    multiSelect: z.boolean().default(false),
    options: z.array(z.object({ label: z.string(), description: z.string().optional() })).default([]),
  }),
);

/** What a `PermissionRequest` asks of a person. */
export function askOf(hook: Hook, call: ToolCall): Ask {
  const input = hook.tool_input;
  if (call.name === 'AskUserQuestion') return { kind: 'question', questions: Questions.parse(input.questions) };
  if (call.name === 'ExitPlanMode') return { kind: 'plan', plan: textOf(input.plan) ?? '' };
  if (call.kind === 'edit') return { kind: 'permission', call: { ...call, diff: diffOf(call, input) } };
  return { kind: 'permission', call, reason: call.kind === 'command' ? textOf(input.description) : undefined };
}

const Edit = z.object({ old_string: z.string(), new_string: z.string(), replace_all: z.boolean().optional() });

function diffOf({ paths: [path = ''] }: ToolCall, input: Hook['tool_input']): string {
  const [before, after] = versions(textIn(path) ?? '', input);
  return unified(path, path, comparing(before, after));
}

const Edited = z.union([
  z.object({ type: z.literal('create'), content: z.string() }),
  z.object({ structuredPatch: z.array(Hunk) }),
  z.object({ original_file: z.string(), updated_file: z.string() }),
]);

/** What a finished edit really did, by the tool's own report. The file may have changed again since. */
export function diffDone(hook: Hook, { kind, paths: [path = ''] }: ToolCall): string | undefined {
  const edited = kind === 'edit' ? Edited.safeParse(hook.tool_response).data : undefined;
  if (!edited) return undefined;
  if ('content' in edited) return unified(NO_FILE, path, [replacing('', edited.content)]);
  if ('structuredPatch' in edited) return unified(path, path, edited.structuredPatch);
  return unified(path, path, [replacing(edited.original_file, edited.updated_file)]);
}

/** The whole file before and after, or only the replaced text where the file does not hold it as given. */
function versions(file: string, input: Hook['tool_input']): [string, string] {
  const edits = z.array(Edit).safeParse(input.edits ?? [input]).data;
  if (!edits) return input.content === undefined ? ['', textOf(input.new_source) ?? ''] : [file, String(input.content)];
  let after = file;
  for (const { old_string: old, new_string: fresh, replace_all: all } of edits) {
    if (!after.includes(old)) {
      return [edits.map((edit) => edit.old_string).join('\n'), edits.map((edit) => edit.new_string).join('\n')];
    }
    after = all ? after.replaceAll(old, () => fresh) : after.replace(old, () => fresh);
  }
  return [file, after];
}

const Response = z
  .object({
    stdout: z.string().optional(),
    stderr: z.string().optional(),
    interrupted: z.boolean().optional(),
    backgroundTaskId: z.string().optional(),
    isAsync: z.boolean().optional(),
    returnCodeInterpretation: z.string().optional(),
  })
  .catch({});

export function toolResult(hook: Hook, call: ToolCall): { ok: boolean; exitCode?: number; output: string } {
  if (hook.hook_event_name === 'PostToolUseFailure') {
    const [line = '', code] = /^Exit code (\d+)\n?/.exec(hook.error) ?? [];
    const exitCode = code ? Number(code) : undefined;
    return { ok: false, exitCode, output: hook.error.slice(line.length) };
  }
  const response = Response.parse(hook.tool_response);
  const { stdout, stderr, interrupted, backgroundTaskId, isAsync } = response;
  const output = [stdout, stderr].filter(Boolean).join('\n');
  // Claude Code takes exit code 1 for a success when the line ends in `grep`, `diff`, `test` or the like. It does so
  // even in `npm test && grep …`, where the code may be that of the tests.
  if (response.returnCodeInterpretation) return { ok: false, exitCode: 1, output };
  const runsOn = backgroundTaskId || isAsync;
  const exitCode = call.kind === 'command' && !runsOn && !interrupted ? 0 : undefined;
  return { ok: !interrupted, exitCode, output };
}
