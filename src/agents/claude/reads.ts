// Any hook makes a read half as slow again, so reads inside the project raise none: they would pass in every mode.
// A hook can be limited to the paths that match a pattern, by name or through links, but not to those that fail to.
// So "everywhere else" is spelt out, as each way in which a path can part from the project's.
import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import * as z from 'zod';
import { prompt } from '../../assets.ts';
import { contains } from '../../permissions/facts.ts';
import { realPath } from '../../projects/paths.ts';
import { entriesOf } from '../files.ts';
import { type Hook, refusal } from './hooks.ts';

const EVERY_READ = ['Read'];
/** Other characters have a meaning in a pattern. */
const PLAIN_PATH = /^(\/[\w.\u4e00-\u9fff-]+)+$/;

/** Rules that between them match every read outside `folder`, a path without links. */
export function gatedReads(folder: string, privatePaths: string[]): string[] {
  const holdsPrivate = privatePaths.some((path) => contains(folder, path));
  if (holdsPrivate || !PLAIN_PATH.test(folder) || hasTwin(folder)) return EVERY_READ;
  const patterns = [...folder, '/'].flatMap((next, at) => {
    const start = folder.slice(0, at);
    if (at === 0) return [];
    if (next === '/') return `${start}?*`;
    const differs = `${start}${anythingBut(next)}*`;
    // A name that stops short. `.` and `..` are no names.
    return /\/\.{0,2}$/.test(start) ? differs : [differs, start];
  });
  return patterns.map((pattern) => `Read(/${pattern})`);
}

const Decided = z.object({ hookSpecificOutput: z.object({ permissionDecision: z.enum(['allow', 'ask']) }) });

/**
 * When a pattern has matched only through a link, Claude Code heeds nothing from its hook but a refusal. So in place of
 * any other decision, the agent is sent to the file's real path.
 */
export function heededReply(hook: Hook, reply: unknown): unknown {
  if (hook.tool_name !== 'Read' || !Decided.safeParse(reply).success) return reply;
  const named = resolve(hook.cwd ?? '/', String(hook.tool_input.file_path));
  const path = existsSync(named) ? realPath(named) : named;
  return path === named ? reply : refusal(hook, prompt('claude-linked-read', { path }));
}

/** Patterns ignore case, so they could not tell `/srv/Shop` from `/srv/shop`. */
function hasTwin(path: string): boolean {
  if (path === '/') return false;
  const alike = entriesOf(dirname(path)).filter((name) => name.toLowerCase() === basename(path).toLowerCase());
  return alike.length > 1 || hasTwin(dirname(path));
}

/** A class of all other characters, as ranges, since `[^a]` is not understood. No range may end on a slash. */
function anythingBut(character: string): string {
  const cases = new Set([character.toUpperCase(), character.toLowerCase()]);
  const beside = (one: string, step: number): string => {
    const neighbour = String.fromCharCode(one.charCodeAt(0) + step);
    return neighbour === '/' ? beside(neighbour, step) : neighbour;
  };
  const gaps = [...cases].map((one) => beside(one, -1) + beside(one, 1));
  return `[\u0001-${gaps.join('-')}-\uffff]`;
}
