import { existsSync } from 'node:fs';
import { excerpt } from '../../../cards/common.ts';
import type { Finding } from '../../../cards/doctor.ts';
import { limitWords } from '../../../cards/limits.ts';
import { profileFaults } from '../../../cards/profiles.ts';
import { explain } from '../../../cards/wording.ts';
import { limitIn, needsPayment } from '../../agents/accounts/limit.ts';
import { DEFAULT_PROFILE, describe, type Profile, Profiles, profileName } from '../../agents/accounts/profiles.ts';
import { keyIn, providerOf } from '../../agents/accounts/providers.ts';
import type { Config } from '../../config.ts';
import type { Findings } from './finding.ts';
import { findings } from './finding.ts';

const TIMEOUT_MS = 15_000;

/** One finding for each profile, and for each name in `LARKMUX_FALLBACK` that has none. */
export function checkProfiles(config: Config): Promise<Finding[]> {
  const profiles = new Profiles(config);
  const names = profiles.names();
  const wanted = config.fallback.map(profileName).filter((name) => name !== DEFAULT_PROFILE);
  const check = async (name: string): Promise<Finding> => {
    const about = findings((lang) => limitWords[lang].profile(name), profileFaults);
    if (!names.includes(name)) return about.problem((t) => t.noFallback(name), `larkmux profile add ${name}`);
    try {
      return await tryOut(profiles.get(name), about);
    } catch (error) {
      return about.problem((_t, lang) => explain(lang, error));
    }
  };
  return Promise.all([...new Set([...names, ...wanted])].map(check));
}

/** Asks the profile's own address for the shortest possible answer. A login cannot be tried outside its agent. */
async function tryOut(profile: Profile, about: Findings<typeof profileFaults.zh>): Promise<Finding> {
  const provider = providerOf(profile.agent ?? '');
  const folder = provider && profile.env[provider.home];
  if (folder && !existsSync(folder)) return about.problem((t) => t.noLogin(folder));
  const request = trialOf(profile);
  const key = provider && keyIn(profile.env, provider);
  if (!request || !key) return about.ok((t) => t.untried);

  const { default: axios } = await import('axios');
  const options = { timeout: TIMEOUT_MS, maxRedirects: 0, responseType: 'text', validateStatus: null } as const;
  const { status, data } = await axios
    .post(request.url, request.body, { ...options, headers: request.headers })
    .catch((error: Error) => ({ status: 0, data: error.message }));
  if (status === 200) return about.ok((t) => t.answers(new URL(request.url).host));

  // Some providers quote the key that they refuse.
  const error = `${status ? `HTTP ${status} ` : ''}${data}`.replaceAll(key, '[secret]');
  const words = excerpt(error, 200);
  if (limitIn({ error }, { now: Date.now(), since: Date.now(), zone: 'UTC' })) {
    return about.warning((t) => t.atLimit(words));
  }
  if (needsPayment(error)) return about.problem((t) => t.unpaid(words));
  return status === 401 || status === 403
    ? about.problem((t) => t.refused(words))
    : about.warning((t) => t.failed(words));
}

function trialOf(profile: Profile): { url: string; headers: Record<string, string>; body: object } | undefined {
  const { ANTHROPIC_AUTH_TOKEN: token, ANTHROPIC_API_KEY: key, OPENAI_API_KEY: openAiKey } = profile.env;
  const { ANTHROPIC_BASE_URL = 'https://api.anthropic.com', OPENAI_BASE_URL = 'https://api.openai.com/v1' } =
    profile.env;
  // `[1m]` tells Claude Code the size of the context, and is no part of the name.
  const model = describe(profile).model?.replace(/\[\w+\]$/, '');
  const at = (base: string, path: string): string => base.replace(/\/+$/, '') + path;
  if (profile.agent === 'claude' && (token || key)) {
    return {
      url: at(ANTHROPIC_BASE_URL, '/v1/messages'),
      headers: {
        'anthropic-version': '2023-06-01',
        ...(token ? { authorization: `Bearer ${token}` } : { 'x-api-key': key ?? '' }),
      },
      body: { model: model ?? 'claude-sonnet-5-6', max_tokens: 1, messages: [{ role: 'user', content: 'Hi' }] },
    };
  }
  if (profile.agent !== 'codex' || !openAiKey) return undefined;
  const input = [{ type: 'message', role: 'user', content: [{ type: 'input_text', text: 'Hi' }] }];
  return {
    url: at(OPENAI_BASE_URL, '/responses'),
    headers: { authorization: `Bearer ${openAiKey}` },
    body: { model: model ?? 'gpt-6-luna', max_output_tokens: 16, input },
  };
}
