import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { text as readAll } from 'node:stream/consumers';
import { explain } from '../../cards/wording.ts';
import { parseProfile } from '../agents/accounts/profile-file.ts';
import { DEFAULT_PROFILE, describe, Profiles, profileName } from '../agents/accounts/profiles.ts';
import { PROVIDERS, type Provider, providerOf } from '../agents/accounts/providers.ts';
import { readConfig } from '../config.ts';
import { replaceFile } from '../store/replace-file.ts';
import { Store } from '../store/store.ts';
import { asking } from './ask.ts';
import { CliError, EXIT } from './exit.ts';
import { printTable } from './table.ts';

interface AddOptions {
  agent?: string;
  baseUrl?: string;
  model?: string;
  replace?: boolean;
}

interface Listed {
  name: string;
  agent?: string;
  host?: string;
  model?: string;
  fault?: string;
}

const NAME = /^[\p{L}\p{N}][\p{L}\p{N}._-]{0,23}$/u;
/** A key can end in `=`, but has no variable's name before it. */
const SETTING = /^\s*(export\s+)?\w+_\w+\s*[=＝]\s*[^\s=]/m;
/** Claude Code asks for these by their family's name, for subagents and small jobs. */
const CLAUDE_MODELS = ['OPUS', 'SONNET', 'HAIKU'].map((family) => `ANTHROPIC_DEFAULT_${family}_MODEL`);

const wrongUse = (message: string): CliError => new CliError(`${message} Nothing was saved.`, EXIT.usage);

export async function add(typed: string, options: AddOptions): Promise<void> {
  const { config } = readConfig();
  const profiles = new Profiles(config);
  const name = profileName(typed);
  if (!NAME.test(name) || name === DEFAULT_PROFILE) {
    throw wrongUse(`A name has up to 24 letters, digits, dots or dashes, and is not "${DEFAULT_PROFILE}".`);
  }
  if (profiles.names().includes(name) && !options.replace) throw wrongUse(`${name} exists; add --replace.`);

  const text = await gather(options.agent?.toLowerCase() ?? config.agent, options);
  try {
    parseProfile(text, homedir());
  } catch (error) {
    throw wrongUse(explain('en', error));
  }
  new Store(config.stateDir).folder('profiles');
  replaceFile(profiles.pathOf(name), text, { synced: true });
  console.log(
    `Saved to ${profiles.pathOf(name)}.\nTry it with \`larkmux doctor\`, then send /profile ${name} in a chat.`,
  );
}

/** The text of the profile's file. */
async function gather(agent: string, options: AddOptions): Promise<string> {
  const piped = process.stdin.isTTY ? undefined : await readAll(process.stdin);
  if (piped && SETTING.test(piped)) {
    if (options.baseUrl || options.model) throw wrongUse('Put the address and the model among the NAME=value lines.');
    return `${piped.trimEnd()}\n${options.agent ? `LARKMUX_AGENT=${agent}\n` : ''}`;
  }
  const provider = providerOf(agent);
  if (!provider) throw wrongUse(`For ${agent}, pipe in the NAME=value lines that it reads.`);
  const answers =
    piped === undefined
      ? await asking(async (ask) => ({
          baseUrl: options.baseUrl ?? (await ask("Provider's address (empty for the agent's own maker)")),
          model: options.model ?? (await ask('Model (empty for the default)')),
          key: await ask('Key', true),
        }))
      : { ...options, key: piped.replace(/^[\s"']+|[\s"']+$/g, '') };
  const { baseUrl, model, key } = answers;
  if (!key) throw wrongUse('No key was given.');
  const models = [provider.model, ...(provider === PROVIDERS.claude ? CLAUDE_MODELS : [])];
  const settings = [
    [provider.address, baseUrl],
    [keyVariable(provider, key, baseUrl), key],
    ...models.map((name) => [name, model]),
  ];
  return settings.map(([name, value]) => (value ? `${name}='${value.trim()}'\n` : '')).join('');
}

function keyVariable(provider: Provider, key: string, baseUrl: string | undefined): string | undefined {
  if (provider !== PROVIDERS.claude) return provider.keys[0];
  if (key.startsWith('sk-ant-oat')) return 'CLAUDE_CODE_OAUTH_TOKEN';
  if (key.startsWith('sk-ant-')) return 'ANTHROPIC_API_KEY';
  if (!baseUrl) throw wrongUse("This is not one of Anthropic's keys, so give its provider's address with --base-url.");
  return 'ANTHROPIC_AUTH_TOKEN';
}

export function list({ json }: { json?: boolean }): void {
  const profiles = new Profiles(readConfig().config);
  const all = profiles.names().map((name): Listed => {
    try {
      const profile = profiles.get(name);
      return { name, agent: profile.agent, ...describe(profile) };
    } catch (error) {
      return { name, fault: explain('en', error) };
    }
  });
  if (json) console.log(JSON.stringify(all));
  else if (all.length === 0) console.log('There are no profiles. Add one with `larkmux profile add <name>`.');
  else {
    const rows = all.map(({ name, agent = '-', host = '-', model = '-' }) => [name, agent, host, model]);
    printTable([['PROFILE', 'AGENT', 'ADDRESS', 'MODEL'], ...rows]);
  }
  for (const { fault } of all) if (fault) console.error(fault);
  if (all.some(({ fault }) => fault)) process.exitCode = EXIT.failed;
}

export function remove(typed: string): void {
  const profiles = new Profiles(readConfig().config);
  const name = profileName(typed);
  if (!profiles.names().includes(name)) {
    throw new CliError('There is no profile of that name. See `larkmux profile list`.', EXIT.usage);
  }
  rmSync(profiles.pathOf(name));
  console.log(`Removed ${name}. A chat that uses it is asked to choose another.`);
}
