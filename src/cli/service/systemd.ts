import { homedir } from 'node:os';
import { join } from 'node:path';
import { call, type Manager } from './manager.ts';

const UNIT = 'larkmux.service';

const literal = (text: string): string => text.replaceAll('%', '%%');
const quoted = (text: string): string => JSON.stringify(literal(text));
const systemctl = (...args: string[]): Promise<string> => call('systemctl', '--user', ...args);

export const systemd = (): Manager => ({
  file: join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'systemd/user', UNIT),
  logs: 'journalctl --user -u larkmux',
  definition: ({ argv, cwd, env }) => `[Unit]
Description=larkmux
StartLimitIntervalSec=0

[Service]
ExecStart=${argv.map((word) => quoted(word.split('$').join('$$'))).join(' ')}
WorkingDirectory=${literal(cwd)}
${Object.entries(env)
  .map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`)
  .join('\n')}
SyslogIdentifier=larkmux
Restart=always
RestartSec=3
# Only the bot stops. tmux and its agents carry on, and the next start adopts them.
KillMode=process
# Nor does an agent's command that runs out of memory stop the bot.
OOMPolicy=continue

[Install]
WantedBy=default.target
`,
  async start() {
    await systemctl('daemon-reload');
    await systemctl('enable', UNIT);
    await systemctl('restart', UNIT);
  },
  async stop() {
    await systemctl('disable', '--now', UNIT);
  },
  running: async () => (await systemctl('show', UNIT, '--property=SubState', '--value')) === 'running',
  async advice() {
    const user = String(process.getuid?.());
    const linger = await call('loginctl', 'show-user', user, '--property=Linger', '--value').catch(() => 'no');
    return linger === 'yes'
      ? undefined
      : 'To start it at boot and keep it after you log out, run: loginctl enable-linger';
  },
});
