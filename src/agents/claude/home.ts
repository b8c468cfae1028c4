import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { type Env, userHome } from '../../env.ts';
import { realPath } from '../../projects/paths.ts';
import { entriesOf, readJson } from '../files.ts';

export const TITLE = 'Claude Code';

/** Where Claude Code keeps the user's settings, commands and transcripts. larkmux only reads it. */
export const homeOf = (env: Env): string => env.CLAUDE_CONFIG_DIR ?? join(userHome(env), '.claude');

export const stateFileOf = (env: Env): string => join(env.CLAUDE_CONFIG_DIR ?? userHome(env), '.claude.json');

const list = z.array(z.string()).catch([]);

const Settings = z.object({
  disableAllHooks: z.boolean().optional(),
  allowManagedHooksOnly: z.boolean().optional(),
  model: z.string().optional(),
  editorMode: z.string().optional().catch(undefined),
  disableSideloadFlags: z.boolean().optional().catch(undefined),
  apiKeyHelper: z.string().optional(),
  statusLine: z.looseObject({ command: z.string() }).optional().catch(undefined),
  env: z.record(z.string(), z.unknown()).optional(),
  permissions: z.object({ allow: list, additionalDirectories: list }).optional(),
  sandbox: z
    .object({
      excludedCommands: list,
      filesystem: z.object({ allowWrite: list, allowRead: list }).optional(),
      network: z.object({ allowUnixSockets: list }).optional(),
    })
    .optional()
    .catch(undefined),
  enabledPlugins: z.record(z.string(), z.unknown()).optional(),
});

type SettingsFile = z.infer<typeof Settings> & { path: string };

const MANAGED = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

export const isManaged = ({ path }: SettingsFile): boolean => path.startsWith(MANAGED);

function managedPaths(): string[] {
  const parts = join(MANAGED, 'managed-settings.d');
  return [join(MANAGED, 'managed-settings.json'), ...entriesOf(parts).map((name) => join(parts, name))];
}

function settingsPaths(env: Env, cwd?: string): string[] {
  const project = cwd ? ['settings.json', 'settings.local.json'].map((name) => join(cwd, '.claude', name)) : [];
  return [join(homeOf(env), 'settings.json'), ...project, ...managedPaths()];
}

/** A settings file that is not JSON. Claude Code then starts with a dialog instead of its input box. */
export const brokenSettings = (env: Env, cwd?: string): string | undefined =>
  settingsPaths(env, cwd).find(
    (path) => path.endsWith('.json') && existsSync(path) && statSync(path).size > 1 && !readJson(path, z.object({})),
  );

/** An organisation can forbid plugins given on the command line. Claude Code then refuses to start with one. */
export const forbidsPlugins = (env: Env): boolean =>
  settingsOf(env).some((file) => file.disableSideloadFlags && isManaged(file));

/** The settings files that exist. A later one overrides an earlier one. */
export function settingsOf(env: Env, cwd?: string): SettingsFile[] {
  return settingsPaths(env, cwd).flatMap((path) => {
    const settings = readJson(path, Settings);
    return settings ? { ...settings, path } : [];
  });
}

/** The setting that switches hooks off, if any does. */
export function hooksDisabledBy(env: Env, cwd?: string): string | undefined {
  const mode = ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE'].find((name) =>
    /^(1|true|yes|on)$/i.test(env[name] ?? ''),
  );
  if (mode) return `unset ${mode}`;
  const files = settingsOf(env, cwd);
  const managedOnly = files.find((file) => file.allowManagedHooksOnly && isManaged(file));
  if (managedOnly) return `"allowManagedHooksOnly": false (${managedOnly.path})`;
  const decisive = files.findLast((file) => file.disableAllHooks !== undefined);
  return decisive?.disableAllHooks ? `"disableAllHooks": false (${decisive.path})` : undefined;
}

const Projects = z.object({
  projects: z.record(z.string(), z.object({ hasTrustDialogAccepted: z.boolean().optional() })),
});

/** Whether the user has trusted this very folder, as against one above it. */
export function trusts(env: Env, cwd: string): boolean {
  const saved = readJson(stateFileOf(env), Projects);
  return saved?.projects[realPath(cwd)]?.hasTrustDialogAccepted === true;
}

/** The model that a new conversation would get. */
export function defaultModel(env: Env, cwd: string): string {
  const files = settingsOf(env, cwd).reverse();
  const chosen = [
    ...files.map((file) => file.env?.ANTHROPIC_MODEL),
    env.ANTHROPIC_MODEL,
    ...files.map((file) => file.model),
  ];
  return String(chosen.find(Boolean) ?? 'default');
}

/** `waiting` is for a person: a permission, a question or a dialog. */
export type Status = 'idle' | 'busy' | 'waiting';

const StatusFile = z.object({ status: z.enum(['idle', 'shell', 'busy', 'waiting']) });

export const statusFile = (env: Env, pid: number): string => join(homeOf(env), 'sessions', `${pid}.json`);

/** The only sign of Esc, or of an answer in the terminal, that is not on the screen. The file is not documented. */
export function readStatus(path: string): Status | undefined {
  const status = readJson(path, StatusFile)?.status;
  return status === 'shell' ? 'idle' : status;
}
