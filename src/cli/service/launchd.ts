import { homedir } from 'node:os';
import { join } from 'node:path';
import { pollUntil } from '../../poll.ts';
import { shellWord } from '../../tmux/syntax.ts';
import { call, type Manager } from './manager.ts';

const LABEL = 'larkmux';
const STOP_MS = 10_000;

const string = (text: string): string =>
  `<string>${text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</string>`;

export function launchd(): Manager {
  const file = join(homedir(), 'Library/LaunchAgents', `${LABEL}.plist`);
  const log = join(homedir(), 'Library/Logs', `${LABEL}.log`);
  const domain = `gui/${process.getuid?.()}`;
  const loaded = (): Promise<string> => call('launchctl', 'print', `${domain}/${LABEL}`).catch(() => '');

  async function stop(): Promise<void> {
    if (await loaded()) await call('launchctl', 'bootout', `${domain}/${LABEL}`);
    // That returns before the job has gone, and until it has, it cannot be loaded again.
    await pollUntil(async () => !(await loaded()), { everyMs: 100, limitMs: STOP_MS });
  }

  return {
    file,
    logs: `tail ${shellWord(log)}`,
    definition: ({ argv, cwd, env }) => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(LABEL)}
  <key>ProgramArguments</key><array>${argv.map(string).join('')}</array>
  <key>WorkingDirectory</key>${string(cwd)}
  <key>EnvironmentVariables</key>
  <dict>${Object.entries(env)
    .map(([name, value]) => `<key>${name}</key>${string(value)}`)
    .join('')}</dict>
  <key>StandardErrorPath</key>${string(log)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <!-- Or the system would slow down every agent as background work. -->
  <key>ProcessType</key><string>Interactive</string>
  <!-- Only the bot stops. tmux and its agents carry on, and the next start adopts them. -->
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`,
    async start() {
      await stop();
      await call('launchctl', 'bootstrap', domain, file);
    },
    stop,
    running: async () => /^\s*state = running$/m.test(await loaded()),
  };
}
