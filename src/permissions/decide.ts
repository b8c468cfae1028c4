import type { Grant, ToolCall, Verdict } from './call.ts';
import { onlyMoves, onlyReads, scriptOf } from './commands.ts';
import { contains, type Facts, isInCheckout, isOrdinaryEdit } from './facts.ts';
import { isGranted } from './grants.ts';
import type { Policy } from './modes.ts';
import { isCovered, type Rule } from './rules.ts';
import { decideSandboxed } from './sandbox/decide.ts';

/** All that people have allowed beforehand. */
export interface Allowed {
  /** With 总是允许. */
  rules: Rule[];
  /** In their own settings for the agent. */
  grants: Grant[];
}

/** Decides every call of every agent. What it does not know asks. */
export function decide(policy: Policy, allowed: Allowed, call: ToolCall, facts: Facts): Verdict['kind'] {
  if (policy.kind === 'bypass') return 'allow';
  const changesNothing = call.kind === 'read' || call.kind === 'fetch' || (call.inline && isHarmless(call, facts));
  if (policy.kind === 'read-only' && !changesNothing) return 'deny';
  if (policy.kind === 'folder' && !changesNothing) return editsOnly(policy.path, call, facts) ? 'allow' : 'deny';

  if (policy.kind === 'sandbox' && (call.sandbox || call.kind !== 'command'))
    return decideSandboxed(allowed, call, facts);

  if (isCovered(call, allowed.rules, facts)) return 'allow';
  if (!call.flagged) {
    if (isHarmless(call, facts)) return 'allow';
    if (policy.kind === 'auto' && !call.inline) return 'agent-decides';
    if (isGranted(call, allowed.grants, facts)) return 'allow';
    if (policy.kind === 'edits' && isOrdinaryEdit(call, facts)) return 'allow';
  }
  // Nobody is there to ask during a workflow's planning.
  return policy.kind === 'folder' ? 'deny' : 'ask';
}

/** Whether a call changes nothing, sends nothing out and reads only the checkout. */
export function isHarmless(call: ToolCall, facts: Facts): boolean {
  if (call.kind === 'read') return call.paths.every((path) => isInCheckout(path, facts));
  const script = scriptOf(call);
  if (!script) return false;
  if (onlyMoves(script, facts)) return true;
  return script.commands.every((words) => onlyReads(words, script.cwd, facts));
}

function editsOnly(folder: string, { kind, paths, flagged }: ToolCall, { realPaths }: Facts): boolean {
  const realFolder = realPaths.get(folder);
  const isInside = (path: string): boolean => {
    const real = realPaths.get(path);
    return realFolder !== undefined && real !== undefined && contains(realFolder, real);
  };
  return kind === 'edit' && !flagged && paths.length > 0 && paths.every(isInside);
}
