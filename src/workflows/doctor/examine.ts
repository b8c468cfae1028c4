import type { Finding } from '../../../cards/doctor.ts';
import { sandboxWords } from '../../../cards/sandbox.ts';
import { explain } from '../../../cards/wording.ts';
import type { Agent } from '../../agents/agent.ts';
import type { ChannelHealth } from '../../chat/channel.ts';
import type { Config } from '../../config.ts';
import { checkSandbox } from '../../permissions/sandbox/health.ts';
import { lacksLock } from '../../permissions/sandbox/lock.ts';
import { OpenSpec } from '../clawspec/openspec.ts';
import { isGsdWord } from '../gsd/spelling.ts';
import { checkAuto } from './auto-mode.ts';
import { type AskFeishu, checkApp } from './feishu.ts';
import { type DoctorTopic, topic } from './finding.ts';
import { checkMachines } from './machines.ts';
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
  const settings = topic((t) => t.topics.settings);
  const bot = topic((t) => t.topics.bot);
  const found = await Promise.all([
    problems.length > 0 ? problems.map((problem) => settings.problem(() => problem)) : settings.ok((t) => t.fine),
    checkTools(config.childEnv),
    ...agents.map((agent) =>
      guarded(topic(agent.title), async () =>
        agentFinding(agent, await agent.check(installation.cwd), agent.name === config.agent),
      ),
    ),
    checkProfiles(config),
    checkAuto(config),
    guarded(topic('GSD'), () => checkGsd(installation)),
    checkOpenSpec(config),
    checkPty(config.childEnv),
    sandboxFinding(config),
    channels ? bot.ok((t) => t.running) : bot.warning((t) => t.stopped, 'larkmux start'),
    guarded(
      topic((t) => t.topics.feishu),
      () => checkApp(config, installation.askFeishu, channels?.feishu),
    ),
    checkMachines(config, channels),
    guarded(
      topic((t) => t.topics.state),
      () => checkState(config),
    ),
    guarded(
      topic((t) => t.topics.disk),
      () => checkDisk(config),
    ),
  ]);
  return fix ? Promise.all(found.flat().map(repaired)) : found.flat();
}

/** One check that breaks must not hide the others. */
const guarded = (about: DoctorTopic, check: () => Promise<Finding | Finding[]>): Promise<Finding | Finding[]> =>
  check().catch((error: unknown) => about.warning((t) => t.checkFailed(explain('en', error))));

/** A repair that fails leaves the finding, with the command that a person can run. */
async function repaired({ repair, ...finding }: Finding): Promise<Finding> {
  const done = await repair?.().then(
    () => true,
    () => false,
  );
  return done ? { ...topic('').ok((t) => t.repaired(finding.command ?? '')), topic: finding.topic } : finding;
}

async function checkGsd({ agents, cwd }: Installation): Promise<Finding> {
  const lists = await Promise.all(agents.map((agent) => agent.commands(cwd)));
  const count = Math.max(0, ...lists.map((commands) => commands.filter(({ name }) => isGsdWord(`/${name}`)).length));
  return topic('GSD').ok((t) => (count > 0 ? t.gsd(count) : t.noGsd));
}

/** larkmux works without a sandbox, so one that does not run is only a warning. */
async function sandboxFinding({ childEnv }: Config): Promise<Finding> {
  const health = await checkSandbox(childEnv);
  const topic = sandboxWords.phrase((t) => t.topic);
  if (health.works && (await lacksLock()))
    return { level: 'warning', topic, say: sandboxWords.phrase((t) => t.noLock) };
  if (health.works) return { level: 'ok', topic, say: sandboxWords.phrase((t) => t.works) };
  return {
    level: 'warning',
    topic,
    say: (lang) => sandboxWords[lang].unavailable(health.problem(lang), health.fix(lang)),
  };
}

function checkOpenSpec(config: Config): Promise<Finding> {
  const about = topic('OpenSpec');
  return new OpenSpec(config, '/').version().then(
    (version) => about.ok(() => version.trim()),
    () => about.problem((t) => t.noOpenSpec),
  );
}
