import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, sep } from 'node:path';
import { prompt } from '../../../assets.ts';
import { contains, RUNS_LATER_NAMES } from '../../../permissions/facts.ts';
import { parseScript } from '../../../permissions/shell.ts';
import type { Ask, Host, ToolCall, Verdict } from '../../agent.ts';
import { unwrap } from '../calls.ts';
import type { ServerRequest } from '../protocol.ts';
import { type CommandGuard, withoutGuard } from './guard.ts';

type Permission = Extract<Ask, { kind: 'permission' }>;

export interface Judged {
  ask: Permission;
  verdict: Verdict;
  /** What the model is told beside a refusal. */
  advice?: string;
  /** What must be done before Codex hears that the call is allowed. */
  prepare?(): Promise<void> | void;
}

/** The reason that Codex gives for a rule of the user's. Any other is the model's, for leaving the sandbox. */
const BY_RULE = /^`.*` requires approval/s;

/** Judges a request from a server in `sandbox` mode, and settles where a command would run. */
export async function judgeSandboxed(
  request: ServerRequest,
  asked: Permission,
  guard: CommandGuard,
  host: Pick<Host, 'gate'>,
  project: string,
): Promise<Judged> {
  const judge = async (call: ToolCall): Promise<Judged> => ({
    ask: { ...asked, call, reason: asked.reason && withoutGuard(asked.reason) },
    verdict: await host.gate(call),
  });
  const { call, reason } = asked;
  if (call.kind === 'edit') {
    const judged = await judge(call);
    const path = call.paths.find((path) => staysReadOnly(path, project));
    if (!path || judged.verdict.kind === 'deny') return { ...judged, prepare: () => createProtectedFiles(call) };
    const advice = prompt('codex-protected-file', { path });
    return { ...judged, verdict: { kind: 'deny', reason: advice }, advice };
  }
  const line = request.method === 'item/commandExecution/requestApproval' && request.params.command;
  if (!line) return judge(call);
  const guarded = guard.read(unwrap(line));
  // Nothing shows that a command without its guard line would stay inside.
  if (!guarded) return judge({ ...call, sandbox: 'outside' });

  const plain = { ...call, detail: guarded.command };
  const [shell = ''] = line.split(' ');
  const runOutside = (): Promise<void> => guard.runOutside(guarded, shell, call.cwd ?? '/');
  if (isTaskCall(guarded.command)) {
    // It only talks to the bot, which limits what any program may start. Its arguments are prose, not commands.
    const verdict = await host.gate({ ...plain, detail: 'larkmux task', sandbox: 'inside', flagged: false });
    if (verdict.kind === 'sandbox') return { ask: asked, verdict, prepare: runOutside };
  } else if (!reason || BY_RULE.test(reason)) {
    const inside = await judge({ ...plain, sandbox: 'inside' });
    if (inside.verdict.kind !== 'needs-outside') return inside;
  }
  return { ...(await judge({ ...plain, sandbox: 'outside' })), prepare: runOutside };
}

/** Whether a script is one `larkmux task` or `larkmux schedule` call, with at most a quoted document as its input. */
export function isTaskCall(script: string): boolean {
  const [first = '', ...rest] = script.trim().split('\n');
  const [, head, end] = /^(.*) << ?'(\w+)'$/.exec(first) ?? [];
  if (end && rest.indexOf(end) !== rest.length - 1) return false;
  const [command, another] = parseScript(head ?? script) ?? [];
  if (!command || another || command.words.some(({ expands }) => expands)) return false;
  return command.words[0]?.text === 'larkmux' && ['task', 'schedule'].includes(command.words[1]?.text ?? '');
}

/** Allowing a patch makes its file's folder writable. That opens a protected folder, but never a protected file. */
const staysReadOnly = (path: string, project: string): boolean =>
  RUNS_LATER_NAMES.includes(basename(path)) && contains(dirname(path), project);

/** Where a protected folder is missing, Codex puts a placeholder that not even an allowed patch can replace. */
function createProtectedFiles({ replaces = [] }: ToolCall): void {
  const isProtected = (path: string): boolean => path.split(sep).some((name) => RUNS_LATER_NAMES.includes(name));
  for (const path of replaces.filter((path) => isProtected(path) && !existsSync(path))) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, '', { flag: 'wx' });
  }
}
