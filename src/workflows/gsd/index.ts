import * as z from 'zod';
import { commandsCard, gsdWords, unknownCard } from '../../../cards/gsd/commands.ts';
import { overviewCard } from '../../../cards/gsd/overview.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import type { Services } from '../services.ts';
import { type Catalog, readCatalog, suggestions, turnFor } from './catalog.ts';
import { followUp, requireProject } from './follow-up.ts';
import { Installer } from './install.ts';
import { Overview } from './overview.ts';
import { type Call, isGsdWord, parseCall } from './spelling.ts';

export function gsdWorkflow(services: Services): Workflow {
  const { agents, conversations } = services;
  const overview = new Overview(services);
  const installer = new Installer(services, (project) => overview.trust(project));
  const catalogOf = (ctx: Context): Promise<Catalog> => readCatalog(agents.get(ctx.chat.agent), ctx.project().path);

  async function runCall(ctx: Context, call: Call, fresh = false): Promise<void> {
    if (call.name === 'install') return installer.install(ctx, false);
    const catalog = await catalogOf(ctx);
    if (catalog.size === 0) return installer.offer(ctx);
    const turn = turnFor(catalog, call);
    if (turn) conversations.submit(ctx, { ...turn, fresh });
    else if (!call.name || call.name === 'status')
      ctx.reply(overviewCard(ctx.lang, await overview.read(ctx.project(), catalog)));
    else if (call.name === 'commands')
      ctx.reply(
        commandsCard(
          ctx.lang,
          [...catalog].map(([name, command]) => ({ ...command, name })),
        ),
      );
    else ctx.reply(unknownCard(ctx.lang, call.name, suggestions(catalog, call)));
  }

  function run(ctx: Context, args: string, word: string): Promise<void> {
    return runCall(ctx, parseCall(`${word} ${args}`) ?? { name: '', args });
  }

  return {
    commands: [{ name: '/gsd', matches: isGsdWord, role: 'member', group: 'gsd', ...gsdWords.help('gsd'), run }],
    actions: [
      ...followUp(services),
      action({
        name: 'gsd-run',
        role: 'member',
        data: z.object({ project: z.string(), name: z.string(), args: z.string(), fresh: z.boolean() }),
        run(ctx, { project, fresh, ...call }) {
          requireProject(ctx, project);
          return runCall(ctx, call, fresh);
        },
      }),
      action({
        name: 'gsd-install',
        role: 'member',
        data: z.object({ project: z.string(), force: z.boolean() }),
        run(ctx, { project, force }) {
          requireProject(ctx, project);
          return installer.install(ctx, force);
        },
      }),
      action({
        name: 'gsd-decline',
        role: 'member',
        data: z.string(),
        run: (ctx, project) => installer.dropHeld(ctx.chat, project),
      }),
      action({
        name: 'gsd-trust',
        role: 'member',
        data: z.string(),
        run(ctx, project) {
          requireProject(ctx, project);
          overview.trust(project);
          return run(ctx, '', '/gsd');
        },
      }),
    ],
  };
}
