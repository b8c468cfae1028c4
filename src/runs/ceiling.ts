import type { Policy } from '../agents/agent.ts';

/** By how much each lets an agent do unasked. */
const WIDTH: Policy['kind'][] = ['read-only', 'folder', 'ask', 'edits', 'auto', 'bypass'];

export const isWider = (policy: Policy, than: Policy): boolean => WIDTH.indexOf(policy.kind) > WIDTH.indexOf(than.kind);

export const capped = (policy: Policy, ceiling?: Policy): Policy =>
  ceiling && isWider(policy, ceiling) ? ceiling : policy;
