import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { profileWords } from '../../../cards/profiles.ts';
import { explain, Refusal } from '../../../cards/wording.ts';
import type { Config } from '../../config.ts';
import { type Env, userHome } from '../../env.ts';
import { orUndefined } from '../../errors.ts';
import { entriesOf } from '../files.ts';
import { AGENT_LINE, parseProfile } from './profile-file.ts';
import { PROVIDERS, providerOf } from './providers.ts';

/** The account that the agent has without a profile. */
export const DEFAULT_PROFILE = 'default';

/** An account or model provider for an agent. */
export interface Profile {
  name: string;
  env: Env;
  /** Absent if its variables belong to no agent in particular. */
  agent?: string;
  /** Changes whenever the file does. */
  version: number;
}

/** A name as people type it. */
export const profileName = (typed: string): string =>
  typed
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/\.env$/, '');

/** Claude Code reads only variables of its own, while other agents can be set to read any. */
export const isFor = (profile: Profile, agent: string): boolean =>
  profile.agent ? profile.agent === agent : agent !== 'claude';

/** What may be shown of a profile: where it sends the conversation, and to which model. */
export function describe({ env, agent }: Profile): { host?: string; model?: string } {
  const provider = providerOf(agent ?? '');
  const address = provider && env[provider.address];
  return { host: address ? new URL(address).host : undefined, model: provider && env[provider.model] };
}

/** The files in `profiles/`. Each is read again once it has changed, so none needs a restart. */
export class Profiles {
  readonly folder: string;
  private readonly known = new Map<string, Profile>();

  /** `onRead` is given each profile's variables before they are used. */
  constructor(
    private readonly config: Pick<Config, 'stateDir' | 'childEnv'>,
    private readonly onRead: (env: Env) => void = () => {},
  ) {
    this.folder = join(config.stateDir, 'profiles');
  }

  names(): string[] {
    return this.files()
      .map(profileName)
      .filter((name) => name !== DEFAULT_PROFILE)
      .sort();
  }

  pathOf(name: string): string {
    return join(this.folder, this.files().find((file) => profileName(file) === name) ?? `${name}.env`);
  }

  /** Throws a refusal that says what is wrong with it. */
  get(name: string): Profile {
    const path = this.pathOf(name);
    const version = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
    if (version === undefined) throw profileWords.refusal((t) => t.gone(name));
    const known = this.known.get(name);
    if (known?.version === version) return known;
    try {
      const { [AGENT_LINE]: stated, ...env } = parseProfile(readFileSync(path, 'utf8'), userHome(this.config.childEnv));
      this.onRead(env);
      const profile = { name, env, agent: stated?.toLowerCase() ?? agentOf(env), version };
      this.known.set(name, profile);
      return profile;
    } catch (error) {
      throw new Refusal((lang) => profileWords[lang].unusable(name, explain(lang, error)));
    }
  }

  /** Nothing if it is gone or cannot be used. */
  find(name: string): Profile | undefined {
    return orUndefined(() => this.get(name));
  }

  /** Those that can be used. */
  all(): Profile[] {
    return this.names().flatMap((name) => this.find(name) ?? []);
  }

  private files(): string[] {
    return entriesOf(this.folder).filter((file) => /^[^.].*\.env$/i.test(file));
  }
}

const agentOf = (env: Env): string | undefined =>
  Object.entries(PROVIDERS).find(([, { own }]) => Object.keys(env).some((name) => own.test(name)))?.[0];
