import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Config, loadConfig, readConfig } from '../../config.ts';
import { pollUntil } from '../../poll.ts';
import { answers } from '../../server/control.ts';
import { Store } from '../../store/store.ts';
import { CliError, EXIT } from '../exit.ts';
import { launchd } from './launchd.ts';
import type { Manager, ServiceSpec } from './manager.ts';
import { systemd } from './systemd.ts';

const START_MS = 30_000;

/** A service has no shell to inherit from, so these variables are copied from this one. `PRIVATE` ones may be secret. */
const PLAIN = /^(PATH|USER|LANG|LC_\w+|SHELL|TZ|NODE_EXTRA_CA_CERTS|SSL_CERT_\w+)$/;
const PRIVATE =
  /^(FEISHU|LARKMUX|ANTHROPIC|OPENAI|GEMINI|GOOGLE|AWS)_|^(CLAUDE_CONFIG_DIR|CODEX_HOME|CLAUDE_CODE_(USE_\w+|OAUTH_TOKEN))$|_(API_KEY|PROXY|proxy)$/;

const manager = (): Manager => (process.platform === 'darwin' ? launchd() : systemd());

const carried = (names: RegExp): [string, string][] =>
  Object.entries(process.env).flatMap(([name, value]) => (value && names.test(name) ? [[name, value]] : []));

/** The greeting holds the local chat's token, so it goes into the state folder and not the system's log. */
const greetingFile = ({ stateDir }: Config): string => join(stateDir, 'greeting.txt');
const envFile = ({ stateDir }: Config): string => join(stateDir, 'service.env');

const greeting = (config: Config): string =>
  existsSync(greetingFile(config)) ? readFileSync(greetingFile(config), 'utf8').trimEnd() : '';

function writePrivate(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { force: true });
  writeFileSync(path, text, { mode: 0o600 });
}

/** Node's `--env-file` has no escapes, so each value takes a kind of quote that it lacks. */
function envLine([name, value]: [string, string]): string {
  const quote = ["'", '`', '"'].find((mark) => !value.includes(mark));
  if (!quote) throw new CliError(`${name} holds every kind of quote, so it cannot be saved for the service.`);
  return `${name}=${quote}${value}${quote}\n`;
}

function serviceSpec(config: Config): ServiceSpec {
  const bot = [process.execPath, `--env-file=${envFile(config)}`, realpathSync(process.argv[1] ?? ''), 'start'];
  return {
    argv: ['/bin/sh', '-c', 'exec "$@" >"$0"', greetingFile(config), ...bot],
    cwd: existsSync('.env') ? process.cwd() : config.stateDir,
    env: { ...Object.fromEntries(carried(PLAIN)), LARKMUX_HOME: config.home },
  };
}

export async function install(): Promise<void> {
  const config = loadConfig();
  const service = manager();
  const installed = existsSync(service.file);
  if (installed && !existsSync(envFile(config))) {
    throw new CliError(`${service.file} serves another LARKMUX_HOME. Run \`larkmux service uninstall\` first.`);
  }
  if ((await answers(config.controlSocket)) && !(installed && (await service.running()))) {
    throw new CliError(`it is already running on ${config.home}. Stop that one first.`);
  }
  const { root } = new Store(config.stateDir);
  const settings = carried(PRIVATE).filter(([name]) => name !== 'LARKMUX_HOME');
  writePrivate(envFile(config), settings.map(envLine).join(''));
  writePrivate(greetingFile(config), '');
  writePrivate(service.file, service.definition(serviceSpec(config)));
  await service.start().catch((error: unknown) => {
    if (!installed) remove(service, config);
    throw error;
  });
  console.log(`Installed ${service.file}`);
  if (settings.length > 0)
    console.log(`Saved from this shell in ${root}: ${settings.map(([name]) => name).join(', ')}`);
  const isUp = await pollUntil(() => greeting(config), { everyMs: 100, limitMs: START_MS });
  if (!isUp) throw new CliError(`the service has not come up. See why with: ${service.logs}`);
  await status();
}

export async function uninstall(): Promise<void> {
  const service = manager();
  if (!existsSync(service.file)) return console.log('The service is not installed.');
  await service.stop();
  remove(service, readConfig().config);
  console.log('The service is stopped and removed. Projects, state and tmux sessions are as they were.');
}

export async function status(): Promise<void> {
  const { config } = readConfig();
  const service = manager();
  if (!existsSync(service.file)) {
    throw new CliError('the service is not installed. Run `larkmux service install`.', EXIT.notRunning);
  }
  if (!(await service.running())) {
    throw new CliError(`the service is installed but not running. See why with: ${service.logs}`, EXIT.notRunning);
  }
  const said = greeting(config) || `The service is running, but has not come up on ${config.home}.`;
  console.log([said, '', `Log: ${service.logs}`, (await service.advice?.()) ?? []].flat().join('\n'));
}

function remove(service: Manager, config: Config): void {
  for (const path of [service.file, envFile(config), greetingFile(config)]) rmSync(path, { force: true });
}
