import { join } from 'node:path';
import { isInside } from '../../projects/paths.ts';
import type { Launch, ToolCall } from '../agent.ts';
import { lineOf, plainCommands, reads } from '../shell.ts';
import { settingsOf } from './home.ts';

/**
 * Whether a call would plainly not ask in an ordinary turn: it only reads the project, or the user's own rules
 * allow it. Only the common forms of rule are understood, and what any other allows is asked.
 */
export function needsNoAsking(call: ToolCall, cwd: string, launch: Pick<Launch, 'env' | 'cwd'>): boolean {
  const rules = settingsOf(launch.env, launch.cwd).flatMap(({ permissions }) => permissions?.allow ?? []);
  const patterns = (tool: string): string[] =>
    rules.flatMap((rule) => (rule.startsWith(`${tool}(`) ? rule.slice(tool.length + 1, -1) : []));
  if (call.kind === 'edit') {
    const covered = (path: string): boolean => patterns('Edit').some((pattern) => covers(pattern, path, launch.cwd));
    if (call.paths.length > 0 && call.paths.every(covered)) return true;
  }
  if (rules.includes(call.name)) return true;
  const commands = call.name === 'Bash' ? plainCommands(call.detail) : undefined;
  const allowed = (words: string[]): boolean =>
    reads(words, cwd, launch.cwd) || patterns('Bash').some((pattern) => matches(pattern, lineOf(words)));
  return commands?.every(allowed) ?? false;
}

/** `npm test`, `npm run *` or `npm run:*`. */
function matches(pattern: string, line: string): boolean {
  const start = pattern.replace(/[ :]\*$/, '');
  return line === start || (start !== pattern && line.startsWith(`${start} `));
}

/** `STATE.md`, `.planning/*` or `./docs/**`. */
function covers(pattern: string, path: string, project: string): boolean {
  const base = /^([\w.][\w./-]*?)(\/\*\*?)?$/.exec(pattern)?.[1];
  return base !== undefined && isInside(project, path) && isInside(join(project, base), path);
}
