import type { Command } from 'commander';
import type { SessionSummary } from '../workflows/basics/info.ts';
import { printTable } from './table.ts';

export function register(program: Command): void {
  program
    .command('sessions')
    .description("list the bot's sessions")
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const { callBot } = await import('./control.ts');
      const sessions = await callBot<SessionSummary[]>('sessions');
      if (json) return console.log(JSON.stringify(sessions));
      if (sessions.length === 0) return console.log('No sessions yet. Choose a project in the chat to start one.');
      const rows = [
        ['SESSION', 'STATE', 'AGENT', 'CHAT', 'PROJECT'],
        ...sessions.map(({ name = '-', state, agent, chat, project }) => [name, state, agent, chat, project]),
      ];
      printTable(rows);
    });
}
