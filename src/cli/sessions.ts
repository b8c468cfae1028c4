import type { SessionSummary } from '../workflows/basics/info.ts';
import { callBot } from './control.ts';
import { printTable } from './table.ts';

export async function listSessions({ json }: { json?: boolean }): Promise<void> {
  const sessions = await callBot<SessionSummary[]>('sessions');
  if (json) return console.log(JSON.stringify(sessions));
  if (sessions.length === 0) return console.log('No sessions yet. Choose a project in the chat to start one.');
  const rows = sessions.map(({ name = '-', state, agent, chat, project }) => [name, state, agent, chat, project]);
  printTable([['SESSION', 'STATE', 'AGENT', 'CHAT', 'PROJECT'], ...rows]);
}
