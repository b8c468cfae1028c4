import { isAbsolute, join } from 'node:path';
import type { Env } from '../../env.ts';
import type { Checkout } from '../../projects/checkout.ts';
import { isPlaceholder } from '../../projects/placeholders.ts';
import { secretsAt } from '../../secrets/env-files.ts';
import { isSecretFile, judgeName } from '../../secrets/names.ts';
import { secretsAmong } from '../../secrets/values.ts';
import { pathsInFolder, repositoryAround, textOf } from './git-folders.ts';

/** Logins, keys and histories, from the home folder. */
const LOGINS = [
  ...['.ssh', '.gnupg', '.password-store', '.local/share/keyrings', 'Library/Keychains'],
  ...['.aws', '.azure', '.aliyun', '.kube', '.docker/config.json', '.terraform.d', '.vault-token'],
  ...['.netrc', '.git-credentials', '.pgpass', '.pypirc', '.cargo/credentials', '.cargo/credentials.toml'],
  ...['.gem/credentials', '.cache/huggingface/token', '.bash_history', '.zsh_history', '.claude.json'],
  ...['.qwen/oauth_creds.json', '.local/share/opencode/auth.json'],
  ...['.mozilla', 'Library/Cookies', 'Library/Application Support/Google/Chrome'],
];
/** The same, from the folder of settings. */
const LOGINS_IN_CONFIG = ['gh', 'hub', 'glab-cli', 'tea', 'gcloud', 'op', 'rclone', 'git/credentials', 'google-chrome'];

/** Settings that tools need, so they are hidden only if there is a secret in them. */
const SETTINGS = [
  ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.bunfig.toml', '.pip/pip.conf', '.config/pip/pip.conf', '.condarc'],
  ...['.config/uv/uv.toml', '.gradle/gradle.properties', '.config/composer/auth.json', '.gitconfig'],
  ...['.profile', '.bashrc', '.bash_profile', '.zshrc', '.zshenv', '.zprofile', '.config/fish/config.fish'],
];

/** Codex also keeps conversations beside its login, in files whose names change with its versions. */
export const CODEX_RECORDS = /\/([a-z_]+_\d+\.sqlite(-\w+)?|session_index\.jsonl)$/;

/** Variables whose value is the path of a key. */
const NAMES_A_KEY_FILE = /^KUBECONFIG$|_CREDENTIALS$|(CREDENTIALS?|TOKEN|SECRET|PASSWORD|KEY)_(FILE|PATH)$/i;

interface Whereabouts {
  home: string;
  env: Env;
  workspace: string;
  /** The checkout. Its own env files are not hidden, since its tests need them. */
  folder: string;
}

const claudeHome = (home: string, env: Env): string => env.CLAUDE_CONFIG_DIR ?? join(home, '.claude');

/** The agents' logins and histories, in the folders that this environment gives them. */
export function agentCredentials(home: string, env: Env): string[] {
  const claude = claudeHome(home, env);
  const codex = env.CODEX_HOME ?? join(home, '.codex');
  return [
    ...under(claude, ['.credentials.json', '.claude.json', 'history.jsonl', 'backups']),
    ...under(claude, ['projects', 'file-history', 'paste-cache']),
    ...under(codex, ['auth.json', '.env', 'history.jsonl', 'sessions', 'archived_sessions', 'shell_snapshots']),
    ...under(join(env.GEMINI_CLI_HOME ?? home, '.gemini'), ['oauth_creds.json', 'tmp', 'history']),
    ...[join(claude, 'settings.json'), join(codex, 'config.toml')].filter((path) => secretsAt(path).length > 0),
  ];
}

/**
 * What a session needs from among Claude Code's transcripts: the project's memory, and the long output of its own
 * commands. A branch has its transcripts to itself, while the project's folder also has those of other chats.
 */
export function ownTranscripts(home: string, env: Env, { folder, branch }: Checkout, conversation?: string): string[] {
  const keptFor = (path: string): string => join(claudeHome(home, env), 'projects', path.replace(/[^a-zA-Z0-9]/g, '-'));
  const memory = join(keptFor(repositoryAround(folder) ?? folder), 'memory');
  if (branch) return [memory, keptFor(folder)];
  return conversation ? [memory, join(keptFor(folder), conversation)] : [memory];
}

/** Where this user's credentials may be. Not all of these exist. */
export function credentialFiles({ home, env, workspace, folder }: Whereabouts): string[] {
  const settings = under(home, SETTINGS);
  const otherProjects = pathsInFolder(workspace).filter((path) => path !== folder);
  const nearby = [home, workspace, ...otherProjects].flatMap(pathsInFolder);
  return [
    ...under(home, LOGINS),
    ...under(env.XDG_CONFIG_HOME ?? join(home, '.config'), LOGINS_IN_CONFIG),
    ...agentCredentials(home, env),
    ...settings.filter((path) => secretsAt(path).length > 0),
    // Another sandbox's placeholder may go at any moment, and a sandbox that is to hide it then fails to start.
    ...nearby.filter((path) => isSecretFile(path) && !settings.includes(path) && !isPlaceholder(path)),
    ...Object.entries(env).flatMap(([name, path]) => (NAMES_A_KEY_FILE.test(name) && isAbsolute(path) ? path : [])),
  ];
}

/** The variables that look secret by name or by value, and those that hold a copy of such a value. */
export function secretVariables(env: Env): string[] {
  const entries = Object.entries(env);
  const secrets = secretsAmong(entries).filter((secret) => secret.length >= 8);
  // Codex's settings can give a provider's key any name.
  const codex = textOf(join(env.CODEX_HOME ?? join(env.HOME ?? '/', '.codex'), 'config.toml'));
  const providerKeys = [...codex.matchAll(/env_(?:key|var)\s*=\s*["'](\w+)/g)].map(([, name]) => name);
  const isSecret = ([name, value]: [string, string]): boolean =>
    judgeName(name) === 'secret' ||
    /_HEADERS$|(?<!PUBLIC|PUBLISHABLE)_KEY$/i.test(name) ||
    providerKeys.includes(name) ||
    secretsAmong([[name, value]]).length > 0 ||
    secrets.some((secret) => value.includes(secret));
  // larkmux's own ids look random, and commands cannot work without the other two.
  return entries.filter(isSecret).flatMap(([name]) => (/^(LARKMUX_SESSION|PATH|HOME)$/.test(name) ? [] : name));
}

const under = (folder: string, names: string[]): string[] => names.map((name) => join(folder, name));
