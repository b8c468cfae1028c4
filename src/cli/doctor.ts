import type { Command } from 'commander';
import { EXIT } from './exit.ts';

export function register(program: Command): void {
  program
    .command('doctor')
    .description('check the tools, agents, Feishu app and state, and say how to put each fault right')
    .option('--fix', 'also make the repairs that are safe')
    .action(async ({ fix = false }: { fix?: boolean }) => {
      const { runDoctor } = await import('./doctor-report.ts');
      process.exitCode = (await runDoctor(fix)) ? EXIT.ok : EXIT.failed;
    });
}
