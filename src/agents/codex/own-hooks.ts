// The hooks that larkmux gives to Codex. They are server settings, so the user's own settings stay as they are.

import { createHash } from 'node:crypto';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { prompt } from '../../assets.ts';
import { shellWord } from '../../tmux/syntax.ts';
import type { ToolCall } from '../agent.ts';
import { sessionKey } from '../hook-routing.ts';
import { toml } from './toml.ts';

export interface OwnHook {
  /** The tools that it runs before. */
  matcher: string;
  /** The path of a shell script. */
  script: string;
}

/** A hook that times out lets the call through, so one that waits for a person must never time out. */
const TIMEOUT_SECONDS = 365 * 24 * 3600;
/** About how long a call waits for a bot that is restarting. */
const RESTART_SECONDS = 120;

/** Codex runs a hook only once it is trusted, and knows a trusted one by a hash of its fields in this order. */
export function hookSetting(own: OwnHook[]): string {
  const groups = own.map(({ matcher, script }) => ({
    hooks: [{ async: false, command: `/bin/sh ${shellWord(script)}`, timeout: TIMEOUT_SECONDS, type: 'command' }],
    matcher,
  }));
  const trust = groups.map((group, at) => {
    const hash = createHash('sha256').update(JSON.stringify({ event_name: 'pre_tool_use', ...group }));
    return [`/<session-flags>/config.toml:pre_tool_use:${at}:0`, { trusted_hash: `sha256:${hash.digest('hex')}` }];
  });
  return `hooks=${toml({ PreToolUse: groups, state: Object.fromEntries(trust) })}`;
}

/** Codex raises no approval for these tools, so a hook puts them to the gate. */
export const gateHook = (dir: string): OwnHook => ({
  matcher: '^(view_image|read_mcp_resource|list_mcp_resources|list_mcp_resource_templates)$',
  script: join(dir, 'gate-hook.sh'),
});

export const gateScript = (dir: string, controlSocket: string): string => `body=$(cat) tries=0
until printf '%s' "$body" | curl -q -sf --noproxy '*' --unix-socket ${shellWord(controlSocket)} -H Expect: \\
  --data-binary @- 'http://larkmux/codex/gate?session=${sessionKey(dir)}'; do
  tries=$((tries + 1))
  if [ $tries -ge ${RESTART_SECONDS} ]; then echo ${shellWord(prompt('claude-unreachable'))} >&2; exit 2; fi
  sleep 1
done
`;

export const HookedCall = z.object({
  tool_name: z.string(),
  tool_use_id: z.string(),
  tool_input: z.record(z.string(), z.unknown()).catch({}),
  cwd: z.string(),
});
export type HookedCall = z.infer<typeof HookedCall>;

export function callOf({ tool_name: name, tool_use_id: id, tool_input: input, cwd }: HookedCall): ToolCall {
  if (name !== 'view_image' || typeof input.path !== 'string') {
    return { id, name, kind: 'fetch', detail: JSON.stringify(input), paths: [] };
  }
  // Codex reads `~` as the home folder, and `file:` as a URL. Such a path is never taken for one in the project.
  if (/^(~|file:)/.test(input.path)) return { id, name, kind: 'fetch', detail: input.path, paths: [] };
  const path = resolve(cwd, input.path);
  return { id, name, kind: 'read', detail: path, paths: [path] };
}

export const refusalReply = (reason: string): object => ({
  hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: reason },
});
