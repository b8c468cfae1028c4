import { execa } from 'execa';
import type { Finding } from '../../../cards/doctor.ts';
import type { Agent, AgentHealth } from '../../agents/agent.ts';
import { findProgram } from '../../agents/processes.ts';
import type { Env } from '../../env.ts';
import { loadPty } from '../../tmux/pty.ts';
import { isOlder } from '../../versions.ts';
import { program, topic } from './finding.ts';

const TIMEOUT_MS = 20_000;
const LEAST_NODE = '20.19';

/** The programs that larkmux runs, and the oldest version of each that will do. */
const TOOLS = [
  { name: 'tmux', flag: '-V', least: '3.2' },
  { name: 'git', flag: '--version', least: '2.31' },
  { name: 'curl', flag: '--version', least: '7.40' },
];

const INSTALLERS = {
  'apt-get': 'install -y',
  dnf: 'install -y',
  yum: 'install -y',
  zypper: 'install -y',
  pacman: '-S',
  apk: 'add',
};

/** The package with the C++ compiler, where it is not `gcc-c++`. */
const COMPILERS = Object.entries({ 'apt-get': 'g++', apk: 'g++', pacman: 'gcc' });

function installCommand(packages: string, env: Env): string {
  const installer = Object.entries(INSTALLERS).find(([name]) => findProgram(name, env));
  if (process.platform === 'darwin' || !installer) return `brew install ${packages}`;
  return `${process.getuid?.() === 0 ? '' : 'sudo '}${installer.join(' ')} ${packages}`;
}

function versionFinding(name: string, version: string, least: string): Finding {
  return isOlder(version, least)
    ? program(name).problem((t) => t.tooOld(version, least))
    : program(name).ok(() => version);
}

export async function checkTools(env: Env): Promise<Finding[]> {
  const tools = TOOLS.map(async ({ name, flag, least }) => {
    const path = findProgram(name, env);
    if (!path) return program(name).problem((t) => t.missing, installCommand(name, env));
    const { stdout } = await execa(path, [flag], { env, extendEnv: false, timeout: TIMEOUT_MS, reject: false });
    const version = /\d+(\.\d+)+[a-z]?/.exec(stdout)?.[0];
    return version
      ? versionFinding(name, version, least)
      : program(name).warning((t) => t.checkFailed(`${name} ${flag}`));
  });
  return [versionFinding('Node.js', process.versions.node, LEAST_NODE), ...(await Promise.all(tools))];
}

export function checkPty(env: Env): Promise<Finding> {
  const terminal = topic('terminal');
  const compiler = COMPILERS.find(([installer]) => findProgram(installer, env))?.[1] ?? 'gcc-c++';
  const command =
    process.platform === 'darwin' ? 'xcode-select --install' : installCommand(`python3 make ${compiler}`, env);
  return loadPty().then(
    () => terminal.ok((t) => t.fine),
    () => terminal.warning((t) => t.noPty, command),
  );
}

/** Only a fault in the default agent stops the main job. */
export function agentFinding(agent: Agent, health: AgentHealth, isDefault: boolean): Finding {
  if (health.state === 'ready') return program(agent.title).ok(() => health.version);
  const { state, version, fix } = health;
  const named = program(version ? `${agent.title} ${version}` : agent.title);
  return named[isDefault ? 'problem' : 'warning']((t) => t.agent[state], fix);
}
