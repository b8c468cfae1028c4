import * as z from 'zod';

export const MODES = ['ask', 'edits', 'sandbox', 'plan', 'auto', 'bypass'] as const;
/** What a chat has chosen with `/mode`. */
export type Mode = (typeof MODES)[number];

/** A person confirmed this work, so it may edit in any mode. */
const confirmed = z.boolean().optional();

/** What an agent may do in one turn without a person. */
export const Policy = z.discriminatedUnion('kind', [
  /**
   * `edits`: edit tools may change project files that a snapshot covers, and commands still ask.
   * `sandbox`: as `edits`, and commands run unasked inside the sandbox.
   * `auto`: the agent's own judgement of what needs asking. `bypass`: only questions are shown.
   */
  z.object({ kind: z.enum(['read-only', 'ask', 'edits', 'sandbox', 'auto', 'bypass']), confirmed }),
  /** May write inside this absolute path and nowhere else, and asks nothing. */
  z.object({ kind: z.literal('folder'), path: z.string(), confirmed }),
]);
export type Policy = z.infer<typeof Policy>;

/** From the least that an agent may do unasked to the most. */
const WIDTH: Policy['kind'][] = ['read-only', 'folder', 'ask', 'edits', 'sandbox', 'auto', 'bypass'];

export const isWider = (policy: Policy, than: Policy): boolean => WIDTH.indexOf(policy.kind) > WIDTH.indexOf(than.kind);

/** `policy`, but no more than `ceiling`. A ceiling never makes work confirmed. */
export const capped = (policy: Policy, ceiling?: Policy): Policy =>
  ceiling && isWider(policy, ceiling) ? { ...ceiling, confirmed: policy.confirmed } : policy;

/** Like `capped`, but leaves a `folder` policy alone: a workflow may write its own notes under any ceiling. */
export const cappedOutsideFolder = (policy: Policy, ceiling?: Policy): Policy =>
  policy.kind === 'folder' ? policy : capped(policy, ceiling);

/** What a mode gives to a turn. */
export function policyOf(mode: Mode, confirmed = false): Policy {
  if (confirmed) return { kind: mode === 'ask' || mode === 'plan' ? 'edits' : mode, confirmed };
  return { kind: mode === 'plan' ? 'read-only' : mode };
}

/** The ceiling for work that a program asked for, not a person: only what can be undone, or runs in the sandbox. */
export const ceilingForPrograms = (mode: Mode): Policy => ({ kind: mode === 'sandbox' ? 'sandbox' : 'edits' });

/** What is left of a turn's policy now that its chat is in `mode`. A workflow's own folder is open in every mode. */
export const withinMode = (policy: Policy, mode: Mode): Policy =>
  cappedOutsideFolder(policy, policyOf(mode, policy.confirmed));
