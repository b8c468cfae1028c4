import { type Finding, MARKS } from '../../cards/doctor.ts';
import type { App } from '../app.ts';
import type { Config } from '../config.ts';
import { agentFinding, checkTools } from '../workflows/doctor/tools.ts';

export function findingText({ level, topic, say, command }: Finding): string {
  const lines = `${say('en')}${command ? `\n  ${command}` : ''}`;
  return `${MARKS[level]} ${topic('en')}: ${lines.replaceAll('\n', '\n    ')}`;
}

function wayToFeishu({ feishu, nats }: Config): string {
  if (feishu) return `app ${feishu.appId}, by ${feishu.webhook ? 'webhook' : 'long connection'}`;
  if (nats) return `through the hub's broker at ${nats.host}:${nats.port}`;
  return 'not set up. To connect it, run `larkmux setup` (in a clone: `npm run setup`) and start again';
}

/** Prints the addresses at once, and then each missing tool or login as its check ends. */
export function greet(config: Config, { address, pairingCode, agents }: App): void {
  const moveFirst = config.feishu ? '' : `/machine ${config.machine} and then `;
  const rows = [
    `Local chat  ${address}`,
    `Feishu      ${wayToFeishu(config)}`,
    ...(config.nats ? [`Machine     ${config.machine}${config.feishu ? ', the hub' : ''}`] : []),
    ...(pairingCode ? [`Owner       none yet. To become one, send the bot: ${moveFirst}/pair ${pairingCode}`] : []),
    `Projects    ${config.home}`,
  ];
  console.log(`larkmux is running.\n\n${rows.map((row) => `  ${row}\n`).join('')}`);

  const checks = agents.map(async (agent) => {
    const isDefault = agent.name === config.agent;
    // Checking a login starts another process, so do that only for the default agent.
    const health = await (isDefault || !agent.installed() ? agent.check() : agent.checkVersion?.());
    return health ? [agentFinding(agent, health, isDefault)] : [];
  });
  for (const check of [checkTools(config.childEnv), ...checks]) {
    check.then(
      (findings) => {
        for (const finding of findings) if (finding.level !== 'ok') console.log(findingText(finding));
      },
      // The same fault shows, with its cause, when the agent is first used.
      () => {},
    );
  }
}
