import { existsSync, statSync } from 'node:fs';
import * as z from 'zod';
import { prompt } from '../assets.ts';
import { type EditedFile, privateDiff } from '../secrets/diffs.ts';
import { isSecretFile } from '../secrets/names.ts';
import type { Grant, ToolCall, Verdict } from './call.ts';
import { isDestructive } from './commands.ts';
import { decide, isHarmless } from './decide.ts';
import { type Facts, folderName, isInCheckout } from './facts.ts';
import { gather, type Place } from './gather.ts';
import { type Mode, type Policy, withinMode } from './modes.ts';
import { type Rule, ruleFor } from './rules.ts';

export interface PermissionSources extends Place {
  /** The chat's mode at this moment. */
  mode(): Mode;
  /** The session's rules and the project's, at this moment. */
  rules(): Rule[];
  /** Awaited before a call that may change files is allowed or put to a person. */
  beforeWrite(): Promise<void>;
  /** These two give the facts of the same names, which only `sandbox` mode needs. */
  concealed(): Facts['concealed'];
  unsaved(): Promise<Facts['unsaved']>;
}

/** What a person needs to know about a call, beyond the call itself. */
export const Review = z.object({
  destructive: z.boolean(),
  /** Where a command runs, unless that is the top of the checkout. */
  folder: z.string().optional(),
  /** The existing files that an edit replaces whole, or changes for good. */
  files: z.array(z.object({ path: z.string(), bytes: z.number(), whole: z.boolean(), restorable: z.boolean() })),
  /** What a chat may see of an edit to an ignored or secret-looking file, in place of the call's own diff. */
  diff: z.string().optional(),
});
export type Review = z.infer<typeof Review>;

/** A session's way into `src/permissions/`: it gathers the facts about a call and decides. It keeps no state. */
export class Permissions {
  constructor(private readonly sources: PermissionSources) {}

  /** What a turn that was given `policy` may do now. Start its prompt with this. */
  limit(policy: Policy): Policy {
    return withinMode(policy, this.sources.mode());
  }

  /** Judges a call of a turn that was given `policy`. */
  async gate(policy: Policy, call: ToolCall, grants: Grant[] = []): Promise<Verdict> {
    const { sources } = this;
    // Asking what snapshots cover starts git, so it is left out where the answer cannot matter.
    const coverageMatters = [this.limit(policy), ...sources.rules()].some(
      ({ kind }) => kind === 'edits' || kind === 'sandbox',
    );
    const facts = await gather(call, coverageMatters ? sources : { ...sources, covers: no }, policy);
    const harmless = isHarmless(call, facts);
    if (harmless) facts.unsaved = [];
    if (this.limit(policy).kind === 'sandbox' && !call.paths.every((path) => isInCheckout(path, facts)))
      facts.concealed = sources.concealed();
    const judge = (): Verdict => {
      const current = this.limit(policy);
      const kind = decide(current, { rules: sources.rules(), grants }, call, facts);
      return kind === 'deny' ? { kind, reason: refusal(current, call) } : { kind };
    };
    const verdict = judge();
    if (verdict.kind === 'deny' || call.kind === 'read' || call.kind === 'fetch' || harmless) return verdict;
    await sources.beforeWrite();
    if (call.sandbox === 'inside' && verdict.kind === 'ask') facts.unsaved = await sources.unsaved();
    // A first snapshot can take seconds, in which the mode or a rule may have been taken back.
    return judge();
  }

  /** For the card of a call that asks: the rule that 总是允许 would add, and what is at stake. */
  async review(call: ToolCall): Promise<{ rule: Rule; review: Review }> {
    const facts = await gather(call, this.sources);
    const files: Review['files'] = [];
    const edited: EditedFile[] = [];
    for (const path of call.kind === 'edit' ? call.paths : []) {
      const bytes = existsSync(path) ? statSync(path).size : 0;
      const whole = call.replaces?.includes(path) ?? false;
      const restorable = facts.restorable || (await this.sources.covers([path]).catch(no));
      const isSecret = [path, facts.realPaths.get(path) ?? path].some(isSecretFile);
      edited.push({ path, isSecret, isIgnored: !restorable });
      if (bytes > 0 && (whole || !restorable)) files.push({ path, bytes, whole, restorable });
    }
    const destructive = isDestructive(call) || files.some(({ whole, restorable }) => whole && !restorable);
    const folder = call.cwd && folderName(call.cwd, facts);
    const diff = call.diff && privateDiff(call.diff, edited);
    return { rule: ruleFor(call, facts), review: { destructive, folder, files, diff } };
  }
}

const no = async (): Promise<boolean> => false;

function refusal(policy: Policy, { kind, name, flagged }: ToolCall): string {
  if (policy.kind === 'sandbox') return prompt('denied-hidden');
  if (policy.kind !== 'folder') return prompt('denied-read-only');
  const wouldAsk = flagged || kind === 'read' || kind === 'fetch';
  return wouldAsk ? prompt('denied-unattended', { tool: name }) : prompt('denied-folder', { path: policy.path });
}
