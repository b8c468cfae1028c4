// Claude Code keeps the output of commands in a temporary folder that all of a user's sessions share. That folder is
// hidden, and a sandboxed session gets one to itself.
import { lstatSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../../errors.ts';
import { digest } from '../../store/store.ts';

const USER = process.getuid?.();
/** Not in TMPDIR, which may be long: Claude Code goes back to the shared folder if a socket's path would not fit. */
const SESSIONS = `/tmp/larkmux-${USER}`;

export const scratchOf = (session: string): string => join(SESSIONS, digest(session).slice(0, 10));

export function makeScratch(session: string): string {
  mkdirSync(scratchOf(session), { recursive: true, mode: 0o700 });
  if (lstatSync(SESSIONS).uid !== USER) throw new Error(`${SESSIONS} belongs to another user. Have it removed.`);
  return scratchOf(session);
}

/** Makes those that are missing, since only what exists can be hidden. */
export function sharedScratch(env: Record<string, string>): string[] {
  const usual = join(env.CLAUDE_CODE_TMPDIR ?? env.TMPDIR ?? '/tmp', `claude-${USER}`);
  for (const folder of [SESSIONS, usual]) orUndefined(() => mkdirSync(folder, { mode: 0o700 }));
  return [SESSIONS, usual, `/tmp/claude-${USER}`];
}
