import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'dotenv';
import { closest, distance } from 'fastest-levenshtein';
import * as z from 'zod';
import type { Lang } from '../cards/wording.ts';
import { chatId, PERSON_PREFIX, personId, ROOM_PREFIX } from './channels/feishu/ids.ts';
import { defaultName, MACHINE_NAME, NAME_RULE, type NatsConfig, natsConfig } from './channels/nats/settings.ts';
import { type Env, userHome } from './env.ts';

export interface FeishuConfig {
  appId: string;
  appSecret: string;
  /** The API's base URL, with no trailing slash. */
  baseUrl: string;
  /** Set when events arrive by webhook instead of the long connection. */
  webhook?: { encryptKey: string; verificationToken: string };
  monthlyCalls: number;
}

export interface Config {
  feishu?: FeishuConfig;
  /** Set when there are several machines. With a Feishu app, this one is their hub. */
  nats?: NatsConfig;
  /** This machine's name. */
  machine: string;
  home: string;
  stateDir: string;
  tmuxSocket: string;
  controlSocket: string;
  /** Where `larkmux setup` saves settings. */
  savedSettings: string;
  /** These ids, and those of `allowedChats`, begin with their channel's name. */
  owners: string[];
  allowedChats: string[];
  agent: string;
  agents: string[];
  /** The profiles to move to at a usage limit, in order. */
  fallback: string[];
  lang: Lang;
  /** False if `lang` is only the default. */
  isLangSet: boolean;
  progressMs: number;
  toolTimeoutMs: number;
  acceptMs: number;
  reminderMs: number;
  staleMs: number;
  sleepMs: number;
  host: string;
  port: number;
  publicUrl?: string;
  logLevel: string;
  secrets: string[];
  /** Launch commands of ACP agents by name, from `LARKMUX_ACP_<NAME>`. */
  acpCommands: Record<string, string>;
  /** What agents, scripts and tools inherit: the bot's environment without its secrets. */
  childEnv: Record<string, string>;
}

const HOME = /^([~～]|\$HOME|\$\{HOME\})(?=\/|$)/;
const DOMAINS: Record<string, string> = { feishu: 'https://open.feishu.cn', lark: 'https://open.larksuite.com' };

const list = (fallback: string[] = []): z.ZodType<string[]> =>
  z
    .string()
    .transform((value) => value.split(/[\s,，;；、]+/).filter(Boolean))
    .default(fallback);

const ids = (prefix: string): z.ZodType<string[]> =>
  list().refine((all) => all.every((id) => id.startsWith(prefix)), `ids that start with ${prefix}, comma-separated`);

const oneOf = <const T extends string>(fallback: T, ...others: T[]): z.ZodType<T> =>
  z
    .string()
    .toLowerCase()
    .pipe(z.enum([fallback, ...others], `one of ${[fallback, ...others].join(', ')}`))
    .default(fallback);

const integer = (fallback: number, min: number, max: number): z.ZodType<number> => {
  const expected = `a whole number from ${min} to ${max}`;
  return z.coerce.number(expected).int(expected).min(min, expected).max(max, expected).default(fallback);
};

const seconds = (fallback: number): z.ZodType<number> => integer(fallback, 1, 1_000_000).transform((n) => n * 1000);

const url = (expected: string): z.ZodType<string, string> =>
  z.url({ protocol: /^https?$/, error: expected }).transform((value) => value.replace(/\/+$/, ''));

const Settings = z.object({
  FEISHU_APP_ID: z
    .string()
    .regex(/^cli_[0-9a-fA-F]{16}$/, 'cli_ and 16 hex digits, as the developer console shows it')
    .optional(),
  FEISHU_APP_SECRET: z.string().optional(),
  FEISHU_DOMAIN: z
    .string()
    .transform((value) => DOMAINS[value.toLowerCase()] ?? value)
    .pipe(url('feishu, lark or a base URL'))
    .prefault('feishu'),
  FEISHU_TRANSPORT: oneOf('websocket', 'webhook'),
  FEISHU_ENCRYPT_KEY: z.string().optional(),
  FEISHU_VERIFICATION_TOKEN: z.string().optional(),
  LARKMUX_OWNERS: ids(PERSON_PREFIX),
  LARKMUX_ALLOWED_CHATS: ids(ROOM_PREFIX),
  LARKMUX_AGENT: z.string().toLowerCase().optional(),
  LARKMUX_AGENTS: list(['claude', 'codex']).transform((names) => names.map((name) => name.toLowerCase())),
  LARKMUX_FALLBACK: list(),
  LARKMUX_LANG: oneOf('zh', 'en'),
  LARKMUX_PROGRESS_SECONDS: seconds(60),
  LARKMUX_TOOL_TIMEOUT_SECONDS: seconds(120),
  LARKMUX_ACCEPT_SECONDS: seconds(60),
  LARKMUX_REMINDER_SECONDS: seconds(600),
  LARKMUX_STALE_SECONDS: seconds(600),
  LARKMUX_SLEEP_SECONDS: seconds(7200),
  LARKMUX_MONTHLY_CALLS: integer(10_000, 0, 1_000_000_000),
  LARKMUX_HOST: z.string().default('127.0.0.1'),
  LARKMUX_PORT: integer(7717, 0, 65_535),
  LARKMUX_PUBLIC_URL: url('an http or https URL').optional(),
  LARKMUX_NATS_URL: z.string().optional(),
  LARKMUX_MACHINE: z.string().toLowerCase().regex(MACHINE_NAME, NAME_RULE).optional(),
  LARKMUX_LOG_LEVEL: oneOf('info', 'debug', 'warn', 'error', 'silent'),
});

/** `LARKMUX_HOME` is read before the others, since it says where the saved ones are. */
export const SETTING_NAMES: string[] = [...Object.keys(Settings.shape), 'LARKMUX_HOME'];

type Settings = z.infer<typeof Settings>;

export class ConfigError extends Error {}

/** A blank value counts as unset, as in a copied `.env.example`. */
const withoutBlanks = (env: NodeJS.ProcessEnv): Env =>
  Object.fromEntries(Object.entries(env).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])));

/** A Chinese keyboard gives full-width equals signs and curly quotes. */
export const withAsciiPunctuation = (text: string): string =>
  text.replaceAll('＝', '=').replace(/[“”]/g, '"').replace(/[‘’]/g, "'");

export const expandHome = (path: string, home: string): string => path.replace(HOME, home);

/** dotenv passes over whatever it cannot read, and a lost `LARKMUX_ALLOWED_CHATS` would leave every chat open. */
function readEnvFile(path: string, problems: string[]): Env {
  if (!existsSync(path)) return {};
  const text = withAsciiPunctuation(readFileSync(path, 'utf8'));
  const env = withoutBlanks(parse(text));
  const isUtf16 = text.includes('\0');
  const hasGarbledValue = Object.values(env).some((value) => value.includes('\ufffd'));
  if (isUtf16 || hasGarbledValue) {
    problems.push(`${path} is not UTF-8 text. Save it again as UTF-8.`);
    return {};
  }
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const name = /^[^#=]*?\b((?:LARKMUX|FEISHU)_\w+)/.exec(line)?.[1];
    // The line is not quoted, since it may hold a secret.
    if (name && !(name in parse(line))) problems.push(`Line ${index + 1} of ${path} is unclear; expected NAME=value.`);
  }
  return env;
}

/**
 * Other programs use `FEISHU_` names too, and larkmux gives agents `LARKMUX_` variables that are not settings. So an
 * unknown name is wrong only if it is nearly a setting's, or is a `LARKMUX_` name that someone has put in a file.
 */
function misspellings(all: Env, inFiles: Env): string[] {
  const unknown = Object.keys(all).filter(
    (name) => /^(LARKMUX|FEISHU)_/i.test(name) && !SETTING_NAMES.includes(name) && !name.startsWith('LARKMUX_ACP_'),
  );
  return unknown.flatMap((name) => {
    const meant = closest(name.toUpperCase(), SETTING_NAMES);
    const isNear = distance(name.toUpperCase(), meant) <= 2 && all[meant] === undefined;
    const isMadeUp = name.startsWith('LARKMUX_') && name in inFiles;
    return isNear || isMadeUp ? `${name} is not a setting; the nearest is ${meant}.` : [];
  });
}

export function loadConfig(env: NodeJS.ProcessEnv = process.env, cwd: string = process.cwd()): Config {
  const { config, problems } = readConfig(env, cwd);
  if (problems.length > 0) throw new ConfigError(problems.join('\n'));
  return config;
}

/**
 * Reads the environment, then `./.env`, then what `larkmux setup` saved; the first to name a setting wins.
 * Wrong settings are left out and listed, so that the doctor and set-up can still run.
 */
export function readConfig(
  env: NodeJS.ProcessEnv = process.env,
  cwd: string = process.cwd(),
): { config: Config; problems: string[] } {
  const problems: string[] = [];
  const dotenv = readEnvFile(join(cwd, '.env'), problems);
  const given = { ...dotenv, ...withoutBlanks(env) };
  if (given.LARKMUX_HOME?.includes('\\')) {
    problems.push(`LARKMUX_HOME is "${given.LARKMUX_HOME}"; expected a path such as ~/code, or /mnt/c/code in WSL.`);
  }
  const home = resolve(cwd, expandHome(given.LARKMUX_HOME ?? '~/gsd-workspaces', userHome(env)));
  const stateDir = join(home, '.larkmux');
  const savedSettings = join(stateDir, 'settings.env');
  const saved = readEnvFile(savedSettings, problems);
  const all = { ...saved, ...given };
  problems.push(...misspellings(all, { ...saved, ...dotenv }));
  const settings = parseSettings(all, problems);
  const feishu = feishuConfig(settings, problems);
  const nats = natsConfig(settings.LARKMUX_NATS_URL, problems);
  const secrets = [
    settings.FEISHU_APP_SECRET,
    settings.FEISHU_ENCRYPT_KEY,
    settings.FEISHU_VERIFICATION_TOKEN,
    nats?.password,
  ];
  const agents = settings.LARKMUX_AGENTS;
  const agent = settings.LARKMUX_AGENT ?? (agents.includes('claude') ? undefined : agents[0]) ?? 'claude';
  const config: Config = {
    feishu,
    nats,
    machine: settings.LARKMUX_MACHINE ?? defaultName(feishu !== undefined, nats),
    home,
    stateDir,
    tmuxSocket: join(stateDir, 'tmux.sock'),
    controlSocket: join(stateDir, 'control.sock'),
    savedSettings,
    owners: settings.LARKMUX_OWNERS.map(personId),
    allowedChats: settings.LARKMUX_ALLOWED_CHATS.map((room) => chatId(room)),
    agent,
    agents: [...new Set([...agents, agent])],
    fallback: settings.LARKMUX_FALLBACK,
    lang: settings.LARKMUX_LANG,
    isLangSet: Boolean(all.LARKMUX_LANG),
    progressMs: settings.LARKMUX_PROGRESS_SECONDS,
    toolTimeoutMs: settings.LARKMUX_TOOL_TIMEOUT_SECONDS,
    acceptMs: settings.LARKMUX_ACCEPT_SECONDS,
    reminderMs: settings.LARKMUX_REMINDER_SECONDS,
    staleMs: settings.LARKMUX_STALE_SECONDS,
    sleepMs: settings.LARKMUX_SLEEP_SECONDS,
    host: settings.LARKMUX_HOST,
    port: settings.LARKMUX_PORT,
    publicUrl: settings.LARKMUX_PUBLIC_URL,
    logLevel: settings.LARKMUX_LOG_LEVEL,
    // Secrets are hidden wherever they appear, so hiding a placeholder of a few letters would garble ordinary words.
    secrets: secrets.filter((secret): secret is string => secret !== undefined && secret.length >= 8),
    acpCommands: Object.fromEntries(
      Object.entries(all)
        .filter(([name]) => name.startsWith('LARKMUX_ACP_'))
        .map(([name, command]) => [name.slice('LARKMUX_ACP_'.length).toLowerCase(), command]),
    ),
    childEnv: {
      ...Object.fromEntries(Object.entries(all).filter(([name]) => !/^(FEISHU_|LARKMUX_NATS_URL$)/.test(name))),
      LARKMUX_HOME: home,
    },
  };
  return { config, problems };
}

/** Settings that are wrong get their defaults, and are described in `problems`. */
function parseSettings(env: Env, problems: string[]): Settings {
  const result = Settings.safeParse(env);
  if (result.success) return result.data;
  const wrong = new Map(result.error.issues.map(({ path, message }) => [String(path[0]), message]));
  for (const [name, expected] of wrong) {
    // A secret pasted into the wrong line must not be printed.
    const shown = name === 'FEISHU_APP_ID' && !env[name]?.startsWith('cli') ? 'not an app id' : `"${env[name]}"`;
    problems.push(`${name} is ${shown}; expected ${expected}.`);
  }
  return Settings.parse(Object.fromEntries(Object.entries(env).filter(([name]) => !wrong.has(name))));
}

function feishuConfig(settings: Settings, problems: string[]): FeishuConfig | undefined {
  if (!settings.FEISHU_APP_ID && !settings.FEISHU_APP_SECRET) return undefined;
  const required = (name: keyof Settings, reason: string): string => {
    const named = problems.some((problem) => problem.startsWith(name));
    if (!settings[name] && !named) problems.push(`${name} is not set; it is needed with ${reason}.`);
    return String(settings[name] ?? '');
  };
  const feishu = {
    appId: required('FEISHU_APP_ID', 'FEISHU_APP_SECRET'),
    appSecret: required('FEISHU_APP_SECRET', 'FEISHU_APP_ID'),
    baseUrl: settings.FEISHU_DOMAIN,
    webhook:
      settings.FEISHU_TRANSPORT === 'webhook'
        ? {
            encryptKey: required('FEISHU_ENCRYPT_KEY', 'FEISHU_TRANSPORT=webhook'),
            verificationToken: required('FEISHU_VERIFICATION_TOKEN', 'FEISHU_TRANSPORT=webhook'),
          }
        : undefined,
    monthlyCalls: settings.LARKMUX_MONTHLY_CALLS,
  };
  return feishu.appId && feishu.appSecret ? feishu : undefined;
}
