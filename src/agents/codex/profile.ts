import type { Env } from '../../env.ts';
import { keyIn, PROVIDERS } from '../accounts/providers.ts';
import { toml } from './toml.ts';

const CODEX = PROVIDERS.codex;
const PROVIDER = 'larkmux-profile';

/**
 * Server settings for a profile. Its key gets a provider of its own, which knows nothing of the user's login, address
 * or headers. Only the name of the key's variable goes on the command line.
 */
export function profileSettings(profile: Env = {}): string[] {
  const model = profile[CODEX.model];
  const settings = model ? [`model=${JSON.stringify(model)}`] : [];
  if (keyIn(profile, CODEX)) {
    const fields = {
      name: 'Profile',
      base_url: profile[CODEX.address] ?? 'https://api.openai.com/v1',
      env_key: CODEX.keys.find((name) => profile[name]),
      wire_api: 'responses',
    };
    settings.push(`model_provider="${PROVIDER}"`, `model_providers.${PROVIDER}=${toml(fields)}`);
  }
  return settings;
}
