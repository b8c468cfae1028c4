import type { UnknownView } from '../../../cards/gsd/commands.ts';
import { spell } from '../../../cards/gsd/follow-up.ts';
import type { Agent, SlashCommand } from '../../agents/agent.ts';
import { firstWord, nearest } from '../../chat/parse.ts';
import type { TurnSpec } from '../../sessions/turn.ts';
import type { GsdCall } from './spelling.ts';

/** The GSD commands that an agent has, by their plain names: `plan-phase`. */
export type Catalog = Map<string, SlashCommand>;

/** Read each time, so that GSD installed or removed a moment ago counts. */
export async function readCatalog(agent: Agent, folder: string): Promise<Catalog> {
  const catalog: Catalog = new Map();
  for (const command of await agent.commands(folder)) {
    const name = /^gsd[:-](.+)/i.exec(command.name)?.[1]?.toLowerCase();
    if (name && !catalog.has(name)) catalog.set(name, command);
  }
  return catalog;
}

/** The turn that runs an installed call, in the installed spelling. */
export const turnFor = (catalog: Catalog, call: GsdCall): Pick<TurnSpec, 'title' | 'command' | 'text' | 'fresh'> => ({
  title: spell(call),
  command: catalog.get(call.name)?.name,
  text: call.args,
  fresh: call.fresh,
});

/** The installed calls that an unknown one may have meant. */
function meantBy(catalog: Catalog, call: GsdCall): GsdCall[] {
  // `/gsd plan phase 1` has the rest of its name in its arguments.
  const { word, rest } = firstWord(call.args);
  if (catalog.has(`${call.name}-${word}`)) return [{ ...call, name: `${call.name}-${word}`, args: rest }];
  // `/gsd:plan-phase2` has the start of its arguments in its name.
  const [, typed = call.name, joined = ''] = /^([a-z-]+)([\d\p{Script=Han}].*)/u.exec(call.name) ?? [];
  const names = catalog.has(typed) ? [typed] : nearest(typed, [...catalog.keys()]);
  return names.map((name) => ({ ...call, name, args: `${joined} ${call.args}`.trim() }));
}

/** The first call that is not installed, and what it may have meant. */
export function findUnknown(catalog: Catalog, calls: GsdCall[]): UnknownView | undefined {
  const call = calls.find(({ name }) => !catalog.has(name));
  if (!call) return undefined;
  const meant = meantBy(catalog, call);
  const matches = meant.map((match) => ({ name: match.name, calls: calls.with(calls.indexOf(call), match) }));
  return { name: call.name || '/gsd', matches };
}
