import { relative } from 'node:path';
import type { Grant, ToolCall } from '../call.ts';
import { isDestructive } from '../commands.ts';
import { contains, type Facts, isInCheckout, isOrdinaryEdit, runsLater } from '../facts.ts';
import { isGranted } from '../grants.ts';
import { isCovered, type Rule } from '../rules.ts';
import { isHidden, revealsHidden } from './boundary.ts';
import { couldLose, pushes } from './losses.ts';

/** Where Claude Code gives an isolated subagent its own copy of the project. */
const SUBAGENT_COPY = /^\.claude\/worktrees\/[^/]+\/(.+)/;

/**
 * Decides a call in `sandbox` mode. File tools run outside the sandbox, so its boundary is applied to them here.
 * What the user's own settings allow the agent does not widen it.
 */
export function decideSandboxed(
  { rules, grants }: { rules: Rule[]; grants: Grant[] },
  call: ToolCall,
  facts: Facts,
): 'allow' | 'sandbox' | 'needs-outside' | 'ask' | 'deny' {
  const { concealed = { hidden: facts.privatePaths, readable: [] } } = facts;
  const paths = call.paths.map((path) => facts.realPaths.get(path) ?? '/');
  if (paths.some((path) => isHidden(concealed, path))) return 'deny';
  if (call.sandbox === 'off' || (call.sandbox === 'inside' && pushes(call.detail))) return 'needs-outside';
  if (isCovered(call, rules, facts)) return call.sandbox === 'inside' ? 'sandbox' : 'allow';
  if (call.flagged) return 'ask';
  if (call.sandbox === 'inside') return losesData(call, facts) ? 'ask' : 'sandbox';
  switch (call.kind) {
    case 'read':
      return paths.every((path) => contains(facts.root, path) || !revealsHidden(concealed, path)) ? 'allow' : 'ask';
    case 'edit': {
      const isInside = call.paths.every((path) => isInCheckout(path, facts));
      const isRoutine = isOrdinaryEdit(call, facts) || editsSubagentCopy(paths, facts);
      return isRoutine || (isInside && isGranted(call, grants, facts)) ? 'allow' : 'ask';
    }
    case 'fetch':
      // A search goes no further than the model's provider.
      return call.name === 'WebSearch' && isGranted(call, grants, facts) ? 'allow' : 'ask';
    default:
      // An isolated subagent, whose own calls are each decided here.
      return call.name === 'Agent' && /"isolation":"worktree"/.test(call.detail) ? 'allow' : 'ask';
  }
}

function losesData(call: ToolCall, { root, realPaths, unsaved }: Facts): boolean {
  if (!isDestructive(call)) return false;
  return !unsaved || couldLose(call.detail, realPaths.get(call.cwd ?? '') ?? root, root, unsaved);
}

function editsSubagentCopy(paths: string[], facts: Facts): boolean {
  const names = paths.map((path) => SUBAGENT_COPY.exec(relative(facts.root, path))?.[1]);
  return names.length > 0 && names.every((name) => name !== undefined && !runsLater(name, facts));
}
