import * as z from 'zod';

/** One use of a tool, as any agent's driver translates it. */
export const ToolCall = z.object({
  id: z.string(),
  /** The agent's own name for the tool. */
  name: z.string(),
  /**
   * `read` changes nothing and sends nothing out: reading, searching, task lists, questions, subagents.
   * `fetch` changes nothing here, but talks to the outside. `other` is everything else, known or not.
   */
  kind: z.enum(['read', 'fetch', 'edit', 'command', 'other']),
  /** The whole command for a command; else the path, URL or input that says what the call does. */
  detail: z.string(),
  /** Absolute paths that an edit writes or removes, or that a read reads. Links are not resolved. */
  paths: z.array(z.string()),
  /** A unified diff of an edit. */
  diff: z.string().optional(),
  /** Those of an edit's `paths` whose whole content goes, if they exist. */
  replaces: z.array(z.string()).optional(),
  /** The folder that a POSIX shell command starts in. Without it, the command is never taken for a plain read. */
  cwd: z.string().optional(),
  /** A shell line in the text of a slash command or skill. */
  inline: z.boolean().optional(),
  /** For a tool of an MCP server: `mcp__<server>__<tool>`. */
  mcpTool: z.string().optional(),
  /** The agent wants a person to see this call even if it looks harmless, for example because the user said so. */
  flagged: z.boolean().optional(),
  /**
   * A command that would run `inside` the sandbox, or that asks to run `outside` it. `off`: the agent has one, but
   * would have to be launched again to use it. Absent where there is none.
   */
  sandbox: z.enum(['inside', 'outside', 'off']).optional(),
  /** The agent's settings that make a command count as `outside`, since they open the sandbox too far. */
  widenedBy: z.array(z.string()).optional(),
  /** For a connection that a sandboxed command wants to make: the host's name. */
  host: z.string().optional(),
  /** The agent wants `prompt` to be run at the times that five cron fields give, or at the first of them. */
  schedule: z.object({ cron: z.string(), prompt: z.string(), recurring: z.boolean() }).optional(),
});
export type ToolCall = z.infer<typeof ToolCall>;

/** A sandboxed command's wish to reach a host, as a call that can be judged and put to a person. */
export const hostCall = (id: string, host: string): ToolCall => ({
  id,
  name: 'network',
  kind: 'fetch',
  detail: host,
  paths: [],
  host,
});

/** Something that the user's own settings for an agent allow, or a folder that the agent needs to read. */
export type Grant =
  /** `*` stands for any text, in each of these three. */
  | { kind: 'tool'; name: string }
  | { kind: 'command'; pattern: string }
  | { kind: 'host'; pattern: string }
  /** What `glob` matches in `folder`, and all below it. `folder` has its links resolved. */
  | { kind: 'read' | 'edit'; folder: string; glob: string };

export type Verdict =
  | { kind: 'allow' }
  /** Allowed inside the sandbox, and nowhere else. Only for a call that says it would run there. */
  | { kind: 'sandbox' }
  /** A person must decide, whatever the agent would allow by itself. */
  | { kind: 'ask' }
  /** It cannot work inside the sandbox, as a push cannot. Judge it again as a call that asks to run outside. */
  | { kind: 'needs-outside' }
  /** Only in `auto`: the agent's own judgement decides whether to ask. */
  | { kind: 'agent-decides' }
  | { kind: 'deny'; reason: string };
