// Claude Code adds the lists of every settings file to ours, so a project or a user can widen the sandbox.

import { resolve } from 'node:path';
import { userHome } from '../../../env.ts';
import { contains } from '../../../permissions/facts.ts';
import { type Boundary, realPathOrSame, revealsHidden } from '../../../permissions/sandbox/boundary.ts';
import type { Launch } from '../../agent.ts';
import { settingsOf } from '../home.ts';

export interface Widening {
  /** The setting and its file, for the card. */
  source: string;
  /** The path that it makes writable, if denying that takes nothing from the boundary. */
  closable?: string;
}

export type Paths = Pick<Boundary, 'writable' | 'hidden' | 'readable'>;

/** What the settings files, as they are now, open beyond the boundary. */
export function wideningsOf({ env, cwd }: Launch, boundary: Paths): Widening[] {
  const pathOf = (pattern: string): string => {
    const fixed = pattern.replace(/[^/]*[*?[{].*/s, '');
    return realPathOrSame(resolve(cwd, fixed.replace(/^~(?=\/|$)/, userHome(env))));
  };
  return settingsOf(env, cwd).flatMap(({ path: file, sandbox, permissions }) => {
    // In a rule, one leading slash means the project, and two the root.
    const edited = (permissions?.allow ?? []).flatMap(
      (rule) => /^(?:Edit|Write)\((.*)\)$/s.exec(rule)?.[1]?.replace(/^\/(?!\/)/, './') ?? [],
    );
    const written = [
      ...(sandbox?.filesystem?.allowWrite ?? []),
      ...(permissions?.additionalDirectories ?? []),
      ...edited,
    ];
    const writes = written.flatMap((pattern) => {
      const path = pathOf(pattern);
      if (boundary.writable.some((open) => contains(open, path))) return [];
      const isAround = boundary.writable.some((open) => contains(path, open));
      return { source: `${pattern} (${file})`, closable: isAround ? undefined : path };
    });
    const reads = (sandbox?.filesystem?.allowRead ?? []).filter(
      (pattern) =>
        revealsHidden(boundary, pathOf(pattern)) && !boundary.hidden.every((path) => contains(pathOf(pattern), path)),
    );
    // Only Seatbelt can open single sockets.
    const sockets = process.platform === 'darwin' ? (sandbox?.network?.allowUnixSockets ?? []) : [];
    return [...writes, ...[...reads, ...sockets].map((pattern) => ({ source: `${pattern} (${file})` }))];
  });
}

/** Whether a settings file may exempt this command from the sandbox. */
export function mayBeExcluded({ env, cwd }: Launch, command: string): boolean {
  const patterns = settingsOf(env, cwd).flatMap(({ sandbox }) => sandbox?.excludedCommands ?? []);
  return patterns.some((pattern) => command.includes(/^[^\s:*]*/.exec(pattern.trim())?.[0] ?? ''));
}
