import { parse } from 'dotenv';
import { renderUnicodeCompact } from 'uqr';
import { checkFeishu } from '../channels/feishu/check.ts';
import { personId } from '../channels/feishu/ids.ts';
import { createApp, type Registered } from '../channels/feishu/register.ts';
import { type Config, type FeishuConfig, readConfig } from '../config.ts';
import { asking } from './ask.ts';
import { CliError, EXIT } from './exit.ts';
import { findingText } from './greeting.ts';
import { readSavedSettings, saveSettings } from './saved-settings.ts';

interface SetupOptions {
  existing?: boolean;
  appId?: string;
  domain?: string;
}

type App = Omit<Registered, 'domain'> & { domain?: string };
type Env = Record<string, string | undefined>;

const settingsOf = ({ appId, appSecret, domain }: App): Env => ({
  FEISHU_APP_ID: appId,
  FEISHU_APP_SECRET: appSecret,
  ...(domain && { FEISHU_DOMAIN: domain }),
});

/** Gets an app, checks it and saves it. It needs none of the present Feishu settings to be right. */
export async function runSetup(
  options: SetupOptions,
  env: Env = process.env,
  cwd: string = process.cwd(),
): Promise<void> {
  const scanning = !options.existing && !options.appId;
  const app: App = scanning ? await scan() : { ...(await enter(options.appId)), domain: options.domain };
  const { config, problems } = readConfig({ ...env, ...settingsOf(app) }, cwd);
  const wrong = problems.filter((problem) => /^FEISHU_(APP_ID|APP_SECRET|DOMAIN) /.test(problem));
  if (!config.feishu || wrong.length > 0) throw new CliError(`${wrong.join(' ')} Nothing was saved.`, EXIT.usage);

  // A new app's secret is shown this once, so it is saved before anything else can fail.
  if (scanning) save(config, app);
  const findings = await checkFeishu(config.feishu);
  console.log(findings.map(findingText).join('\n'));
  if (!scanning) {
    if (findings[0]?.level !== 'ok') throw new CliError('Nothing was saved. For a Lark app, add --domain lark.');
    save(config, { ...app, domain: app.domain ?? config.feishu.baseUrl });
  }
  console.log(
    ['', `Saved to ${config.savedSettings}.`, ...nextSteps(app, config.feishu, readConfig(env, cwd).config)].join('\n'),
  );
}

async function scan(): Promise<Registered> {
  const show = (url: string): void =>
    console.log(
      `Scan this with Feishu or Lark, or open the link:\n\n${renderUnicodeCompact(url, { border: 2 })}\n\n${url}\n`,
    );
  return createApp(show).catch((error: Error) => {
    throw new CliError(`No app was created (${error.message}). Try again, or use \`larkmux setup --existing\`.`);
  });
}

function enter(givenId?: string): Promise<App> {
  return asking(async (ask) => {
    const required = async (what: string, secret: boolean): Promise<string> => {
      const answer = await ask(what, secret);
      if (answer) return answer;
      throw new CliError(`No ${what} was given. It is under Credentials in the developer console.`, EXIT.usage);
    };
    return {
      appId: givenId?.trim() ?? (await required('App ID', false)),
      appSecret: await required('App Secret', true),
    };
  });
}

function save(config: Config, app: App): void {
  const before = parse(readSavedSettings(config)).LARKMUX_OWNERS?.split(',') ?? [];
  const owners = new Set([before, app.owner ?? []].flat().filter(Boolean));
  saveSettings(config, { ...settingsOf(app), ...(app.owner && { LARKMUX_OWNERS: [...owners].join(',') }) });
}

function nextSteps({ owner }: App, saved: FeishuConfig, { feishu, owners }: Config): string[] {
  const overridden = [
    feishu?.appId !== saved.appId && 'FEISHU_APP_ID',
    feishu?.appSecret !== saved.appSecret && 'FEISHU_APP_SECRET',
    feishu && feishu.baseUrl !== saved.baseUrl && 'FEISHU_DOMAIN',
    owner && !owners.includes(personId(owner)) && 'LARKMUX_OWNERS',
  ].filter(Boolean);
  return [
    overridden.length > 0 &&
      `The environment or ./.env overrides what was saved: remove ${overridden.join(', ')} there.`,
    owner && 'The person who scanned is an owner.',
    'Run `larkmux start` (in a clone: `npm start`), or restart it, then send /help to the bot.',
    owners.length === 0 && 'It prints a pairing code that makes you the owner.',
    'If the bot stays silent or its buttons fail, see "Events and callbacks" in docs/en/reference/feishu.md.',
  ].filter((line) => typeof line === 'string');
}
