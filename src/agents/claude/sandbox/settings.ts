// larkmux's boundary, in the words of Claude Code's settings.
import { basename, join } from 'node:path';
import { contains } from '../../../permissions/facts.ts';
import { type Boundary, realPathOrSame } from '../../../permissions/sandbox/boundary.ts';
import { secretVariables } from '../../../permissions/sandbox/credentials.ts';
import { pathsInFolder } from '../../../permissions/sandbox/git-folders.ts';
import type { Launch } from '../../agent.ts';
import { homeOf, settingsOf } from '../home.ts';

export interface SandboxSettings {
  sandbox: object;
  /** Deny rules. They keep hidden files from what no gate sees: searches, and `@file` in the text of a command. */
  deny: string[];
}

/** `closed` is what other settings files would make writable. Lists merge, and a denial wins. */
export function sandboxSettings(launch: Launch, boundary: Boundary, port: number, closed: string[]): SandboxSettings {
  const { writable, readable } = boundary;
  const hidden = [...boundary.hidden, ...boundary.hiddenIfMade];
  const readOnly = boundary.readOnly.flatMap((path) => apartFromWorktrees(path, launch.cwd));
  // A denial of writing would also cover the writable folders inside it. A folder that is hidden and shown again
  // comes back read-only, and keeps them.
  const around = readOnly.filter((path) => writable.some((open) => contains(path, open)));
  const fromSettings = settingsOf(launch.env, launch.cwd).flatMap(({ env = {} }) =>
    secretVariables(Object.fromEntries(Object.entries(env).map(([name, value]) => [name, String(value)]))),
  );
  const sandbox = {
    enabled: true,
    failIfUnavailable: true,
    autoAllowBashIfSandboxed: true,
    allowUnsandboxedCommands: true,
    // Each switch is stated, so that no other settings file can change it.
    enableWeakerNestedSandbox: false,
    enableWeakerNetworkIsolation: false,
    allowNestedUserNamespaces: false,
    allowAppleEvents: false,
    filesystem: {
      disabled: false,
      allowWrite: writable,
      denyWrite: [...readOnly.filter((path) => !around.includes(path)), ...closed],
      denyRead: [...hidden, ...around],
      allowRead: [...readable, ...around],
    },
    network: { httpProxyPort: port, socksProxyPort: port, allowAllUnixSockets: false, allowLocalBinding: false },
    credentials: {
      envVars: [...new Set([...boundary.hiddenVariables, ...fromSettings])].map((name) => ({ name, mode: 'deny' })),
    },
  };
  // A deny rule has no exceptions, so of a folder with readable parts it names the other entries.
  const isWhollyHidden = (path: string): boolean => !readable.some((open) => contains(path, open));
  // Transcripts have a folder for every checkout there has ever been, and each rule slows every command.
  const transcripts = realPathOrSame(join(homeOf(launch.env), 'projects'));
  const denied = hidden
    .filter((path) => path !== transcripts)
    .flatMap((path) => (isWhollyHidden(path) ? path : pathsInFolder(path).filter(isWhollyHidden)));
  return { sandbox, deny: denied.map((path) => `Read(/${literal(path)})`) };
}

export const literal = (path: string): string => path.replace(/[*?[\]\\]/g, '\\$&');

/** Isolated subagents work in `.claude/worktrees`. Claude Code itself protects the settings that may yet be made. */
function apartFromWorktrees(path: string, cwd: string): string[] {
  if (path !== join(cwd, '.claude')) return [path];
  const kept = pathsInFolder(path).filter((entry) => !['worktrees', '.cc-writes'].includes(basename(entry)));
  return [...kept, join(path, 'hooks')];
}
