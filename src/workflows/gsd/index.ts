import { gsdWords, unknownCard } from '../../../cards/gsd/commands.ts';
import type { Context, Workflow } from '../../chat/workflow.ts';
import type { Services } from '../services.ts';
import { readCatalog, suggestions } from './catalog.ts';
import { isGsdWord, parseCall, spell } from './spelling.ts';

export function gsdWorkflow({ agents, conversations }: Services): Workflow {
  async function run(ctx: Context, args: string, word: string): Promise<void> {
    const call = parseCall(`${word} ${args}`) ?? { name: '', args };
    const catalog = await readCatalog(agents.get(ctx.chat.agent), ctx.project().path);
    const command = catalog.get(call.name)?.name;
    if (command) conversations.submit(ctx, { title: spell(call), command, text: call.args });
    else ctx.reply(unknownCard(ctx.lang, call.name, suggestions(catalog, call)));
  }

  return {
    commands: [{ name: '/gsd', matches: isGsdWord, role: 'member', group: 'gsd', ...gsdWords.help('gsd'), run }],
  };
}
