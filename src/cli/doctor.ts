import { type Finding, verdict } from '../../cards/doctor.ts';
import { linkWords } from '../../cards/machines/link.ts';
import { explain } from '../../cards/wording.ts';
import type { Agent } from '../agents/agent.ts';
import { Agents } from '../agents/agents.ts';
import { checkFeishu } from '../channels/feishu/check.ts';
import type { NatsConfig } from '../channels/nats/settings.ts';
import type { ChannelHealth } from '../chat/channel.ts';
import { type Config, readConfig } from '../config.ts';
import { createLog } from '../log.ts';
import { Store } from '../store/store.ts';
import { Tmux } from '../tmux/tmux.ts';
import { checkMachines } from '../workflows/doctor/connections.ts';
import { examine } from '../workflows/doctor/examine.ts';
import { callBot } from './control.ts';
import { EXIT } from './exit.ts';
import { findingText } from './greeting.ts';

/** Prints every finding, and fails if any is a problem. It works without the bot, and with bad settings. */
export async function runDoctor({ fix = false }: { fix?: boolean }): Promise<void> {
  const { config, problems } = readConfig();
  const { childEnv: env, controlSocket } = config;
  let agents: Agent[] = [];
  try {
    agents = new Agents(config, {
      tmux: new Tmux(config.tmuxSocket, env),
      log: createLog('silent', []),
      env,
      controlSocket,
    }).enabled;
  } catch (error) {
    problems.push(explain('en', error));
  }
  const channels = await callBot<Record<string, ChannelHealth>>('health').catch(() => undefined);
  const findings = await examine(
    { config, problems, agents, askFeishu: checkFeishu, cwd: process.cwd(), channels },
    fix,
  );
  if (!channels && config.nats) findings.push(...(await checkIdleBroker(config, config.nats)));
  const { text, tone } = verdict('en', findings);
  console.log(`${findings.map(findingText).join('\n')}\n\n${text}.`);
  if (findings.some(({ repair }) => repair)) console.log('`larkmux doctor --fix` repairs what it safely can.');
  process.exitCode = tone === 'failed' ? EXIT.failed : EXIT.ok;
}

/** For when the bot is stopped. The hub's own broker is then stopped too, so only check that it is installed. */
async function checkIdleBroker(config: Config, nats: NatsConfig): Promise<Finding[]> {
  const { Broker, findServer } = await import('../hub/broker.ts');
  if (new Broker(new Store(config.stateDir), config.childEnv).isMeantBy(nats)) {
    return findServer(config.childEnv)
      ? []
      : checkMachines(config, { nats: { connected: false, problem: linkWords.en.noServer } });
  }
  const { probeBroker } = await import('../channels/nats/connection.ts');
  return checkMachines(config, { nats: await probeBroker(nats, config.stateDir) });
}
