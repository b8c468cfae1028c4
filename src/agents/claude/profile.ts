// Claude Code's settings files override its environment, so a profile has to override those too.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { profileWords } from '../../../cards/profiles.ts';
import type { Env } from '../../env.ts';
import { replaceFile } from '../../store/replace-file.ts';
import { shellWord } from '../../tmux/syntax.ts';
import { PROVIDERS, replacesAccount } from '../accounts/providers.ts';
import type { Launch } from '../agent.ts';
import { defaultModel, homeOf, isManaged, settingsOf } from './home.ts';

const CLAUDE = PROVIDERS.claude;
/** Blanked even if no file names them yet, since settings are read again when they change. */
const ALWAYS_REPLACED = [CLAUDE.address, ...CLAUDE.keys, CLAUDE.model, 'ANTHROPIC_CUSTOM_HEADERS'];
/** Any other name in the user's settings is a model of the default's provider. */
const ALIAS = /^(opus|sonnet|haiku|fable)/;

/** What to add to the settings that the program is launched with. `env` also goes over its environment. */
export function profileSettings({ profile, env, cwd, dir }: Launch): { env?: Env; apiKeyHelper?: string } {
  const keyFile = join(dir, 'key');
  rmSync(keyFile, { force: true });
  if (!profile || !replacesAccount(profile, CLAUDE)) return { env: profile };

  const files = settingsOf(env, cwd);
  const accountIn = (file?: (typeof files)[number]): [string, string][] =>
    Object.entries(file?.env ?? {}).flatMap(([name, value]) => (CLAUDE.account.test(name) ? [[name, `${value}`]] : []));
  const managed = files.find(
    (file) => isManaged(file) && (file.apiKeyHelper || replacesAccount(Object.fromEntries(accountIn(file)), CLAUDE)),
  );
  if (managed) throw profileWords.refusal((t) => t.managed(managed.path));

  // A profile that is only a folder has its account in that folder.
  const { [CLAUDE.home]: folder, ...rest } = profile;
  const isOnlyFolder = folder && !replacesAccount(rest, CLAUDE);
  const own = isOnlyFolder ? files.find(({ path }) => path === join(homeOf(env), 'settings.json')) : undefined;
  const replaced = [...ALWAYS_REPLACED, ...files.flatMap(accountIn).map(([name]) => name)];
  const blanks = Object.fromEntries(replaced.map((name) => [name, '']));
  const { ANTHROPIC_API_KEY: key, ...others } = { ...blanks, ...Object.fromEntries(accountIn(own)), ...rest };
  // In the environment, this key would raise a question that shows a part of it.
  if (key) replaceFile(keyFile, key);
  return {
    env: { ...others, ANTHROPIC_API_KEY: '' },
    apiKeyHelper: key ? `cat ${shellWord(keyFile)}` : (own?.apiKeyHelper ?? ''),
  };
}

/** The model that a new conversation would get on the launch's profile. */
export function profileModel({ profile = {}, env, cwd }: Launch): string {
  const usual = defaultModel(env, cwd);
  const isKnownThere = !replacesAccount(profile, CLAUDE) || profile[CLAUDE.home] || ALIAS.test(usual);
  return profile[CLAUDE.model] ?? (isKnownThere ? usual : 'default');
}
