import { existsSync } from 'node:fs';
import { ruleWords } from '../../cards/rules.ts';
import type { ToolCall } from './call.ts';
import { commandsToJudge, hasPlainArguments, safePrefixOf, spell } from './command-rules.ts';
import { isDestructive } from './commands.ts';
import { folderName, isInCheckout } from './facts.ts';
import { gather } from './gather.ts';
import type { Rule } from './rule.ts';
import { lineOf, parseScript } from './shell.ts';

/** An address, or a name with a common ending. Any other dotted word is more likely a script. */
const HOST = /^(?:https?:\/\/([a-z\d.-]+)(?:[:/]\S*)?|((?:[a-z\d-]+\.)+(?:com|org|net|io|dev|cn|ai|test)))$/i;
const MCP_TOOL = /^mcp__[\w-]+__[\w-]+$/;
/** "With any arguments", as Claude Code's settings and people write it. */
const ANY_ARGUMENTS = /(:\*|\s+(\*|\.{3}))$/;
const QUOTED = /"[^"]*"|'[^']*'|“[^”]*”/g;
/** A Chinese comma, or a comma and a space. */
const LIST_COMMA = /[，、]\s*\S|,\s+\S/;
const PROGRAM = /^[\w./][\w./@+=-]*$/;
/** With arguments of the agent's choosing, each of these is as good as allowing everything. */
const RUNS_ANYTHING =
  /^(\S*\/)?((ba|z|da|fi)?sh|python[\d.]*|node|deno|ruby|perl|php|tsx|npx|bunx|uvx|awk|sed|git|gh|npm|pnpm|yarn|bun|uv|poetry|cargo|go)( (-\S+|run|exec|dlx|x))*$|^(\S*\/)?(\w+=\S*|env|xargs|find|time|timeout|nohup|nice|watch|ssh|eval|exec|command|builtin|source|\.|cd|pushd|popd|export|alias|set|trap)( |$)/;

/** A rule as people paste it: with a list's mark, a prompt's `$`, a phone's quotes, or as `Bash(npm test:*)`. */
const plain = (typed: string): string =>
  typed
    .replace(/[“”]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/[\u00a0\u3000\uff01-\uff5e…]/g, (wide) => wide.normalize('NFKC'))
    .trim()
    .replace(/^([-•$]|\d+\.)\s+|[。,;]$/g, '')
    .replace(/^(["'`])((?:(?!\1).)*)\1$|^[「『](.*)[」』]$/, '$2$3')
    .replace(/^Bash\((.*)\)$/i, '$1')
    .trim();

/** The rule that an owner means by one line of `/rules add`, or a refusal that says why it cannot be one. */
export async function readRule(typed: string, checkout: string): Promise<Rule> {
  const line = plain(typed);
  const [, address, name] = HOST.exec(line) ?? [];
  const host = address ?? name;
  if (host) return { kind: 'host', value: host.toLowerCase() };
  if (MCP_TOOL.test(line)) return { kind: 'tool', value: line };
  if (/^(edits?|write|编辑)$/i.test(line)) return { kind: 'edits', value: '' };

  if (LIST_COMMA.test(typed.replace(QUOTED, 'word'))) throw ruleWords.refusal((t) => t.notOne(line));
  const detail = line.replace(ANY_ARGUMENTS, '');
  const takesAnything = detail !== line;
  const call: ToolCall = { id: '', name: '', kind: 'command', detail, paths: [], cwd: checkout };
  if (/^(\*|all|everything|Bash|全部|所有.*)$/i.test(detail)) throw ruleWords.refusal((t) => t.tooWide(line));
  if (!parseScript(detail)) throw ruleWords.refusal((t) => t.notPlain(line));
  const facts = await gather(call, { path: checkout, privatePaths: [], covers: async () => false });
  const work = commandsToJudge(call, facts);
  const [words, another] = work?.commands ?? [];
  if (!work || !words || another) throw ruleWords.refusal((t) => t.notOne(line));
  if (!PROGRAM.test(words[0]?.text ?? '')) throw ruleWords.refusal((t) => t.notCommand(line));
  if (!isInCheckout(work.cwd, facts) || !existsSync(work.cwd)) throw ruleWords.refusal((t) => t.noFolder(line));

  const rule = { value: spell(words), folder: folderName(work.cwd, facts) };
  const canBePrefix = !isDestructive(call) && hasPlainArguments(words, work.cwd, facts);
  if (takesAnything && (!canBePrefix || RUNS_ANYTHING.test(lineOf(words)))) {
    throw ruleWords.refusal((t) => t.tooWide(line));
  }
  // Spelt again, a word with a `*` would lose the quotes that say what it matches.
  if (words.some(({ expands }) => expands) && !detail.includes(rule.value)) {
    throw ruleWords.refusal((t) => t.notPlain(line));
  }
  return { kind: canBePrefix && (takesAnything || safePrefixOf(words)) ? 'prefix' : 'command', ...rule };
}
