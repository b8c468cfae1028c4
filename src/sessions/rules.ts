import * as z from 'zod';
import type { ToolCall } from '../agents/agent.ts';
import type { Collection } from '../store/collection.ts';
import { digest, type Store } from '../store/store.ts';

/**
 * Standing permission. `command` is one exact command; `prefix` a plain command that starts with these words;
 * `edits` whatever `edits` mode allows; `call` one tool with one exact input; `tool` any use of one MCP tool.
 */
export const Rule = z.object({ kind: z.enum(['command', 'prefix', 'edits', 'call', 'tool']), value: z.string() });
export type Rule = z.infer<typeof Rule>;

const DESTRUCTIVE = [
  /(^|[\s;&|(`'"/])(rm|rmdir|rimraf|dropdb|shred|unlink|truncate|dd|mkfs\S*|sudo|shutdown|reboot|kill|pkill|killall)(\s|$)/,
  /\bgit\b[^;&|\n]{0,200}\b(clean|restore|filter-branch|stash (drop|clear)|reset\b[^;&|\n]{0,200}--hard)\b/,
  /\bgit\b[^;&|\n]{0,200}\b(push|checkout|switch|branch|tag|worktree)\b[^;&|\n]{0,200}\s(-[a-z]*[fdD]\b|--(force|delete|mirror|discard)|--\s|\.(\s|$)|[+:]\w)/,
  /\b((drop|truncate)\s+(table|database|schema)|delete\s+from)\b/i,
  /\b((find|rsync)\b[^;&|\n]{0,200}\s--?delete|ch(mod|own)\s+-\w*R|(kubectl|terraform|docker)\b[^;&|\n]{0,200}\b(delete|destroy|prune))\b/,
  /\|\s*(ba|z)?sh\b/,
];

/** Subcommands that no further argument can turn into a different program. */
const SAFE_PREFIX =
  /^(git (status|add|commit)|(npm|pnpm|yarn|bun) (test|run [\w:.][\w:.-]*)|cargo (build|check|test|clippy|fmt)|go (build|test|vet)|pytest)(?= |$)/;

/** Words and quoted text only: nothing that chains, redirects, expands or substitutes. */
const PLAIN = /^(?:[\p{L}\p{N} _./:=,@+-]|'[^']*'|"[^"$`\\]*")*$/u;

/** Options through which those subcommands would run something else after all. */
const RUNS_ANOTHER = /(^|[\s'"])--?(exec|toolexec|vettool|ldflags|config|script-shell|node-options|prefix|cwd|dir|C)\b/;

export const isDestructive = (call: ToolCall): boolean =>
  call.kind === 'command' && DESTRUCTIVE.some((pattern) => pattern.test(call.detail));

/** The rule that 总是允许 would add. A rule allows exactly the calls that it is the rule for. */
export function ruleFor(call: ToolCall, isPlainEdit: boolean): Rule {
  if (isPlainEdit) return { kind: 'edits', value: '' };
  if (call.name.startsWith('mcp__')) return { kind: 'tool', value: call.name };
  if (call.kind !== 'command') return { kind: 'call', value: `${call.name} ${call.detail}` };
  const command = call.detail.trim();
  const prefix = SAFE_PREFIX.exec(command)?.[0];
  const plain =
    prefix && command.length < 2000 && PLAIN.test(command) && !RUNS_ANOTHER.test(command.replace(/['"]/g, ''));
  return plain && !isDestructive(call) ? { kind: 'prefix', value: prefix } : { kind: 'command', value: command };
}

export const sameRule = (a: Rule, b: Rule): boolean => a.kind === b.kind && a.value === b.value;

/** The rules that owners have saved, by project. */
export class SavedRules {
  private readonly lists: Collection<Rule[]>;

  constructor(store: Store) {
    this.lists = store.collection('rules', z.array(Rule));
  }

  of(project: string): Rule[] {
    return this.lists.get(digest(project)) ?? [];
  }

  add(project: string, rule: Rule): void {
    this.lists.put(digest(project), [...this.without(project, rule), rule]);
  }

  remove(project: string, rule: Rule): void {
    this.lists.put(digest(project), this.without(project, rule));
  }

  private without(project: string, rule: Rule): Rule[] {
    return this.of(project).filter((other) => !sameRule(other, rule));
  }
}
