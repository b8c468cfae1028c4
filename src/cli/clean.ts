import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { CliError, EXIT } from './exit.ts';

export function register(program: Command): void {
  program
    .command('clean')
    .description('remove old archives of finished runs')
    .option('--days <days>', 'remove those at least this old (default: 90)')
    .option('--dry-run', 'list them and remove nothing')
    .option('--json', 'print JSON')
    .action(async ({ days, dryRun, json }: { days?: string; dryRun?: boolean; json?: boolean }) => {
      if (days !== undefined && !/^\d{1,5}$/.test(days)) throw new CliError('--days takes a whole number.', EXIT.usage);
      const [{ readConfig }, { Store }, { Archive }] = await Promise.all([
        import('../config.ts'),
        import('../store/store.ts'),
        import('../runs/archive.ts'),
      ]);
      const { stateDir } = readConfig().config;
      const age = days === undefined ? undefined : Number(days);
      const old = existsSync(stateDir) ? new Archive(new Store(stateDir)).prune(age, dryRun) : [];
      const lines = old.map(({ path, runs }) => `${dryRun ? 'Would remove' : 'Removed'} ${path} (runs: ${runs})`);
      console.log(json ? JSON.stringify(old) : lines.join('\n') || 'Nothing to remove.');
    });
}
