import { existsSync } from 'node:fs';
import { readConfig } from '../config.ts';
import { Archive } from '../runs/archive.ts';
import { Store } from '../store/store.ts';
import { CliError, EXIT } from './exit.ts';

export function clean({ days, dryRun, json }: { days?: string; dryRun?: boolean; json?: boolean }): void {
  if (days !== undefined && !/^\d{1,5}$/.test(days)) throw new CliError('--days takes a whole number.', EXIT.usage);
  const { stateDir } = readConfig().config;
  const age = days === undefined ? undefined : Number(days);
  const old = existsSync(stateDir) ? new Archive(new Store(stateDir)).prune(age, dryRun) : [];
  const lines = old.map(({ path, runs }) => `${dryRun ? 'Would remove' : 'Removed'} ${path} (runs: ${runs})`);
  console.log(json ? JSON.stringify(old) : lines.join('\n') || 'Nothing to remove.');
}
