import { join } from 'node:path';
import { autoWords } from '../../../cards/auto-mode.ts';
import type { Finding } from '../../../cards/doctor.ts';
import { doctorWords } from '../../../cards/doctor.ts';
import { sandboxWords } from '../../../cards/sandbox.ts';
import { explain } from '../../../cards/wording.ts';
import type { Agent } from '../../agents/agent.ts';
import { entriesOf } from '../../agents/files.ts';
import type { ChannelHealth } from '../../chat/channel.ts';
import type { Config } from '../../config.ts';
import { checkSandbox } from '../../permissions/sandbox/health.ts';
import { lacksLock } from '../../permissions/sandbox/lock.ts';
import { WITHOUT_AUTO } from '../../sessions/auto-fallback.ts';
import { OpenSpec } from '../clawspec/openspec.ts';
import { isGsdWord } from '../gsd/spelling.ts';
import type { AskFeishu } from './connections.ts';
import { checkApp, checkMachines } from './connections.ts';
import type { Findings } from './finding.ts';
import { findings, program, topic } from './finding.ts';
import { checkProfiles } from './profiles.ts';
import { checkDisk, checkState } from './state.ts';
import { agentFinding, checkPty, checkTools } from './tools.ts';

export interface Installation {
  config: Config;
  /** Settings that were wrong, and have been left out of `config`. */
  problems: string[];
  agents: Agent[];
  askFeishu: AskFeishu;
  /** Where to look for GSD, and for a project's own settings. */
  cwd: string;
  /** The running bot's channels by name. Absent while it is stopped. */
  channels?: Record<string, ChannelHealth>;
}

/** Every check, for the command line and the chat alike. With `fix`, safe repairs are made on the way. */
export async function examine(installation: Installation, fix: boolean): Promise<Finding[]> {
  const { config, problems, agents, channels } = installation;
  const settings = topic('settings');
  const bot = topic('bot');
  const found = await Promise.all([
    problems.length > 0 ? problems.map((problem) => settings.problem(() => problem)) : settings.ok((t) => t.fine),
    checkTools(config.childEnv),
    ...agents.map((agent) => guarded(program(agent.title), () => checkAgent(installation, agent))),
    checkProfiles(config),
    checkAuto(config),
    guarded(program('GSD'), () => checkGsd(installation)),
    checkOpenSpec(config),
    checkPty(config.childEnv),
    sandboxFinding(config),
    channels ? bot.ok((t) => t.running) : bot.warning((t) => t.stopped, 'larkmux start'),
    guarded(topic('feishu'), () => checkApp(config, installation.askFeishu, channels?.feishu)),
    checkMachines(config, channels),
    guarded(topic('state'), () => checkState(config)),
    guarded(topic('disk'), () => checkDisk(config)),
  ]);
  return fix ? Promise.all(found.flat().map(repaired)) : found.flat();
}

/** One check that breaks must not hide the others. */
const guarded = (about: Findings, check: () => Promise<Finding | Finding[]>): Promise<Finding | Finding[]> =>
  check().catch((error: unknown) => about.warning((t) => t.checkFailed(explain('en', error))));

/** A repair that fails leaves the finding, with the command that a person can run. */
async function repaired({ repair, ...finding }: Finding): Promise<Finding> {
  const done = await repair?.().then(
    () => true,
    () => false,
  );
  return done ? findings(finding.topic, doctorWords).ok((t) => t.repaired(finding.command ?? '')) : finding;
}

const checkAgent = async ({ config, cwd }: Installation, agent: Agent): Promise<Finding> =>
  agentFinding(agent, await agent.check(cwd), agent.name === config.agent);

/** Only a real command shows whether a gateway lets `auto` work, so this reports what sessions have found. */
function checkAuto({ stateDir }: Config): Finding[] {
  const profiles = entriesOf(join(stateDir, WITHOUT_AUTO)).map(decodeURIComponent);
  const auto = findings((lang) => autoWords[lang].topic, autoWords);
  return profiles.length > 0 ? [auto.warning((t) => t.finding(profiles.join(', ')))] : [];
}

async function checkGsd({ agents, cwd }: Installation): Promise<Finding> {
  const lists = await Promise.all(agents.map((agent) => agent.commands(cwd)));
  const count = Math.max(0, ...lists.map((commands) => commands.filter(({ name }) => isGsdWord(`/${name}`)).length));
  return program('GSD').ok((t) => (count > 0 ? t.gsd(count) : t.noGsd));
}

/** larkmux works without a sandbox, so one that does not run is only a warning. */
async function sandboxFinding({ childEnv }: Config): Promise<Finding> {
  const health = await checkSandbox(childEnv);
  const sandbox = findings((lang) => sandboxWords[lang].topic, sandboxWords);
  if (!health.works) return sandbox.warning((t, lang) => t.unavailable(health.problem(lang), health.fix(lang)));
  return (await lacksLock()) ? sandbox.warning((t) => t.noLock) : sandbox.ok((t) => t.works);
}

function checkOpenSpec(config: Config): Promise<Finding> {
  const about = program('OpenSpec');
  return new OpenSpec(config, '/').version().then(
    (version) => about.ok(() => version.trim()),
    () => about.problem((t) => t.noOpenSpec),
  );
}
