import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import * as z from 'zod';
import { type Env, userHome } from '../../env.ts';
import { orUndefined } from '../../errors.ts';
import { upToRepository } from '../files.ts';

export const codexHome = (env: Env): string => env.CODEX_HOME ?? join(userHome(env), '.codex');

const Approval = z.object({ default_tools_approval_mode: z.string().optional() });

const PermissionProfile = z.object({
  extends: z.string().optional(),
  filesystem: z.record(z.string(), z.unknown()).default({}),
});

const Config = z.object({
  default_permissions: z.string().optional(),
  permissions: z.record(z.string(), PermissionProfile).catch({}),
  shell_environment_policy: z.object({ exclude: z.array(z.string()) }).catch({ exclude: [] }),
  features: z.record(z.string(), z.unknown()).default({}),
  web_search: z.unknown().optional(),
  mcp_servers: z.record(z.string(), Approval).default({}),
  apps: z.object({ _default: Approval.optional() }).default({}),
  projects: z.record(z.string(), z.object({ trust_level: z.string().optional() })).default({}),
});

type Config = z.infer<typeof Config>;

const readToml = (text: string): unknown => parse(text.replace(/^\uFEFF/, ''), { integersAsBigInt: 'asNeeded' });

/** How far each project is trusted, by folder. Throws if the text is not valid TOML. */
export const trustIn = (text: string): Config['projects'] =>
  Config.pick({ projects: true }).parse(readToml(text)).projects;

/** Without the file nothing is set. With a broken one, Codex does not start and says why. */
function configIn(file: string): Config {
  return orUndefined(() => Config.parse(readToml(readFileSync(file, 'utf8')))) ?? Config.parse({});
}

/** What larkmux must know of the user's own settings for Codex. */
export interface OwnSettings {
  /** The permission profile that the user has chosen. It may hide files from commands. */
  profile?: string;
  /** The MCP servers for which the user has not said when to ask. */
  undecidedServers: string[];
  /** The same, for apps. */
  undecidedApps: boolean;
  /** Whether the user has said if Codex may search the web. */
  decidedSearch: boolean;
  /** What the user's profile and settings hide from commands. */
  hiddenPaths: string[];
  hiddenVariables: string[];
  /** A file whose network settings Codex would add to those of any sandbox. */
  widenedBy?: string;
  /** A file that turns hooks off. */
  hooksOffIn?: string;
}

export function ownSettings(env: Env, cwd: string): OwnSettings {
  const userPath = join(codexHome(env), 'config.toml');
  const user = configIn(userPath);
  const folders = upToRepository(cwd);
  // Codex reads a project's settings only once the user trusts it.
  const trust = folders.map((folder) => user.projects[folder]?.trust_level).find(Boolean);
  const projectPaths = trust === 'trusted' ? folders.map((folder) => join(folder, '.codex/config.toml')) : [];
  const files = [{ ...user, path: userPath }, ...projectPaths.map((path) => ({ ...configIn(path), path }))];
  const servers = new Set(files.flatMap((file) => Object.keys(file.mcp_servers)));
  const isDecided = (name: string): boolean =>
    files.some((file) => file.mcp_servers[name]?.default_tools_approval_mode);
  return {
    profile: user.default_permissions,
    undecidedServers: [...servers].filter((name) => !isDecided(name)),
    undecidedApps: !files.some(({ apps }) => apps._default?.default_tools_approval_mode),
    decidedSearch: user.web_search !== undefined,
    hiddenPaths: deniedBy(user.default_permissions, user.permissions, cwd),
    hiddenVariables: files.flatMap((file) => file.shell_environment_policy.exclude),
    widenedBy: files.find(({ features }) => typeof features.network_proxy === 'object')?.path,
    hooksOffIn: files.find(({ features }) => (features.hooks ?? features.codex_hooks) === false)?.path,
  };
}

/** The paths that a profile denies, itself or through the one that it extends. */
function deniedBy(name: string | undefined, profiles: Config['permissions'], cwd: string): string[] {
  const { [name ?? '']: profile, ...others } = profiles;
  if (!profile) return [];
  const denied = (entries: object, folder: string): string[] =>
    Object.entries(entries).flatMap(([key, access]) => {
      const path = join(folder, /^:(workspace|project)_roots$/.test(key) ? cwd : key);
      if (typeof access === 'object') return denied(access, path);
      return access === 'deny' || access === 'none' ? path : [];
    });
  return [...denied(profile.filesystem, ''), ...deniedBy(profile.extends, others, cwd)];
}
