import type { Command } from 'commander';

const ACTIONS = {
  install: 'start the bot now and at every boot or login, with the present settings',
  uninstall: 'stop it and remove the service; projects, state and tmux sessions stay',
  status: 'say whether it runs, and show the address of the local chat',
};

export function register(program: Command): void {
  const service = program.command('service').description('run the bot in the background, under systemd or launchd');
  for (const action of ['install', 'uninstall', 'status'] as const) {
    service
      .command(action)
      .description(ACTIONS[action])
      .action(async () => (await import('./service/actions.ts'))[action]());
  }
}
