import { existsSync } from 'node:fs';
import { Chats } from '../chat/chats.ts';
import { readConfig } from '../config.ts';
import { Store } from '../store/store.ts';
import { ChangeRecords } from '../workflows/clawspec/changes.ts';
import { printTable } from './table.ts';

interface ChatSummary {
  chat: string;
  workspace: string;
  project?: string;
  change?: string;
}

/** Reads the state folder, so the bot need not be running. */
function readChats(): ChatSummary[] {
  const { config } = readConfig();
  if (!existsSync(config.stateDir)) return [];
  const store = new Store(config.stateDir);
  const changes = new ChangeRecords(store, config);
  return new Chats(store, config, { works: true })
    .all()
    .filter(({ record }) => record.workspace ?? record.project)
    .map(({ id, workspace, project }) => ({
      chat: id,
      workspace,
      project: project?.name,
      change: changes.of(id)?.name,
    }));
}

export function listProjects({ json }: { json?: boolean }): void {
  const all = readChats();
  const rows = all.map(({ chat, workspace, project = '-', change = '-' }) => [chat, workspace, project, change]);
  if (json) console.log(JSON.stringify(all));
  else if (all.length === 0) console.log('No chat has chosen a workspace or a project yet.');
  else printTable([['CHAT', 'WORKSPACE', 'PROJECT', 'CHANGE'], ...rows]);
}
