import { verdict } from '../../cards/doctor.ts';
import { explain } from '../../cards/wording.ts';
import type { Agent } from '../agents/agent.ts';
import { Agents } from '../agents/agents.ts';
import { checkFeishu } from '../channels/feishu/check.ts';
import type { ChannelHealth } from '../chat/channel.ts';
import { readConfig } from '../config.ts';
import { createLog } from '../log.ts';
import { Tmux } from '../tmux/tmux.ts';
import { examine } from '../workflows/doctor/examine.ts';
import { callBot } from './control.ts';
import { findingText } from './greeting.ts';

/** Prints every finding, and resolves false if any is a problem. It needs neither the bot nor sound settings. */
export async function runDoctor(fix: boolean): Promise<boolean> {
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
  const { text, tone } = verdict('en', findings);
  console.log(`${findings.map(findingText).join('\n')}\n\n${text}.`);
  if (findings.some(({ repair }) => repair)) console.log('`larkmux doctor --fix` repairs what it safely can.');
  return tone !== 'failed';
}
