import type { Env } from '../../env.ts';

// Which environment variables say whose account an agent uses.

export interface Provider {
  /** Every variable that is this agent's. */
  own: RegExp;
  /** Those that belong to one account: its address, keys, headers and models. */
  account: RegExp;
  address: string;
  keys: string[];
  model: string;
  /** Names the agent's folder, which holds a login. */
  home: string;
}

export const PROVIDERS = {
  claude: {
    own: /^(ANTHROPIC|CLAUDE)_/,
    account: /^(ANTHROPIC_|CLAUDE_CODE_(OAUTH_|CLIENT_|SUBAGENT_MODEL$|USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE)$))/,
    address: 'ANTHROPIC_BASE_URL',
    keys: ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN'],
    model: 'ANTHROPIC_MODEL',
    home: 'CLAUDE_CONFIG_DIR',
  },
  codex: {
    own: /^(OPENAI|CODEX)_/,
    account: /^(OPENAI_|CODEX_(API_KEY|ACCESS_TOKEN)$)/,
    address: 'OPENAI_BASE_URL',
    keys: ['OPENAI_API_KEY', 'CODEX_API_KEY'],
    model: 'OPENAI_MODEL',
    home: 'CODEX_HOME',
  },
  gemini: {
    own: /^(GEMINI|GOOGLE)_/,
    account: /^(GEMINI_(API_KEY|MODEL)|GOOGLE_(API_KEY|GEMINI_|GENAI_|VERTEX_))/,
    address: 'GOOGLE_GEMINI_BASE_URL',
    keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    model: 'GEMINI_MODEL',
    home: 'GEMINI_CLI_HOME',
  },
} satisfies Record<string, Provider>;

export const providerOf = (agent: string): Provider | undefined => (PROVIDERS as Record<string, Provider>)[agent];

export const keyIn = (env: Env, { keys }: Provider): string | undefined => keys.map((name) => env[name]).find(Boolean);

/** Whether a profile brings an account of its own. One that only names models stays on the default's. */
export const replacesAccount = (profile: Env, { account, home }: Provider): boolean =>
  Object.keys(profile).some((name) => name === home || (account.test(name) && !/MODEL|HEADERS/.test(name)));

/** The environment for a profile. Nothing of the default's account is left beside the profile's own. */
export function withProfile(base: Env, profile: Env = {}): Env {
  const replaced = Object.values(PROVIDERS).filter((provider) => replacesAccount(profile, provider));
  const kept = Object.entries(base).filter(([name]) => !replaced.some(({ account }) => account.test(name)));
  return { ...Object.fromEntries(kept), ...profile };
}
