import { spell } from '../../../cards/gsd/follow-up.ts';
import type { Agent, SlashCommand } from '../../agents/agent.ts';
import { nearest } from '../../chat/parse.ts';
import type { Call } from './spelling.ts';

/** The GSD commands that an agent has, by their plain names: `plan-phase`. */
export type Catalog = Map<string, SlashCommand>;

/** Read each time, so that GSD installed or removed a moment ago counts. */
export async function readCatalog(agent: Agent, project: string): Promise<Catalog> {
  const catalog: Catalog = new Map();
  for (const command of await agent.commands(project)) {
    const name = /^gsd[:-](.+)/i.exec(command.name)?.[1]?.toLowerCase();
    if (name && !catalog.has(name)) catalog.set(name, command);
  }
  return catalog;
}

/** The turn that runs a call in its installed spelling, if it is installed. */
export function turnFor(catalog: Catalog, call: Call): { title: string; command: string; text: string } | undefined {
  const command = catalog.get(call.name)?.name;
  return command ? { title: spell(call), command, text: call.args } : undefined;
}

/** What a call that names no command may have meant. `/gsd plan phase 1` has the rest of its name in its arguments. */
export function suggestions(catalog: Catalog, { name, args }: Call): Call[] {
  const [, second = '', rest = ''] = /^(\S+)\s*(.*)$/s.exec(args) ?? [];
  const spaced = `${name}-${second.toLowerCase()}`;
  if (catalog.has(spaced)) return [{ name: spaced, args: rest }];
  return nearest(name, [...catalog.keys()]).map((match) => ({ name: match, args }));
}
