import { prompt } from '../assets.ts';
import { isInside, realPath } from '../projects/paths.ts';
import type { Policy, ToolCall, Verdict } from './agent.ts';

const ALLOW: Verdict = { kind: 'allow' };
const ASK: Verdict = { kind: 'ask' };

/** Files that make something run later, so changing one is as good as running a command. */
const RUNS_CODE = /\/(\.git|\.claude|\.codex|\.gemini|\.agents|\.husky|\.vscode)\/|\/(\.mcp\.json|\.envrc)$/i;

export interface Scope {
  project: string;
  /** Whether a snapshot could bring these files back. */
  covers(paths: string[]): Promise<boolean>;
}

/** The one place that turns a policy into a decision, for every agent. */
export async function judge(policy: Policy, call: ToolCall, scope: Scope): Promise<Verdict> {
  if (call.kind === 'read') return ASK;
  const editsOnly = (folder: string): boolean =>
    call.kind === 'edit' && call.paths.length > 0 && call.paths.every((path) => isInside(folder, path));
  switch (policy.kind) {
    case 'ask':
    case 'auto':
      return ASK;
    case 'bypass':
      return ALLOW;
    case 'read-only':
      return { kind: 'deny', reason: prompt('denied-read-only') };
    case 'folder':
      return editsOnly(policy.path) ? ALLOW : { kind: 'deny', reason: prompt('denied-folder', { path: policy.path }) };
    case 'edits': {
      const plain = editsOnly(scope.project) && !call.paths.some((path) => RUNS_CODE.test(inProject(scope, path)));
      return plain && (await scope.covers(call.paths)) ? ALLOW : ASK;
    }
  }
}

const inProject = (scope: Scope, path: string): string => realPath(path).slice(realPath(scope.project).length);
