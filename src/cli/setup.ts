import type { Command } from 'commander';
import type { SetupOptions } from './setup-app.ts';

export function register(program: Command): void {
  program
    .command('setup')
    .description('create the Feishu app by QR code, or connect one that you have')
    .option('--existing', "enter an existing app's id and secret")
    .option('--app-id <id>', 'the same, with the id given here; the secret is asked for, or read from standard input')
    .option('--domain <domain>', 'where the existing app is: feishu, lark or a base URL')
    .action(async (options: SetupOptions) => (await import('./setup-app.ts')).runSetup(options));
}
