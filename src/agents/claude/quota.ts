// Claude Code tells how much of a subscription is left only to the command that draws its status line.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Env } from '../../env.ts';
import { shellWord } from '../../tmux/syntax.ts';
import type { Launch } from '../agent.ts';
import { readJson } from '../files.ts';
import type { Quota } from '../schemas.ts';
import { settingsOf } from './home.ts';

const MINUTES: Record<string, number> = { five_hour: 5 * 60, seven_day: 7 * 24 * 60 };

const Status = z.object({
  rate_limits: z.record(
    z.string(),
    z.object({ used_percentage: z.number(), resets_at: z.number() }).optional().catch(undefined),
  ),
});

const fileIn = (dir: string): string => join(dir, 'status-line.json');

/** For a subscriber, a status line that keeps what it is told, and passes it on to the user's own. */
export function statusLine(
  { dir, env, cwd }: Launch,
  account: { env?: Env; apiKeyHelper?: string },
): object | undefined {
  rmSync(fileIn(dir), { force: true });
  const files = settingsOf(env, cwd);
  const variables = Object.assign({}, env, ...files.map((file) => file.env), account.env);
  const helper = account.apiKeyHelper ?? files.some((file) => file.apiKeyHelper);
  if (helper || variables.ANTHROPIC_AUTH_TOKEN || variables.ANTHROPIC_API_KEY) return undefined;
  const own = files.findLast((file) => file.statusLine)?.statusLine;
  const file = shellWord(fileIn(dir));
  return { ...own, type: 'command', command: own ? `tee ${file} | {\n${own.command}\n}` : `cat >${file}` };
}

export function readQuota(dir: string): Quota[] {
  return Object.entries(readJson(fileIn(dir), Status)?.rate_limits ?? {}).flatMap(([name, window]) => {
    const minutes = MINUTES[name];
    return minutes && window ? { minutes, usedPercent: window.used_percentage, resetsAt: window.resets_at * 1000 } : [];
  });
}
