import * as z from 'zod';
import { commandsCard, gsdWords, unknownCard } from '../../../cards/gsd/commands.ts';
import { overviewCard } from '../../../cards/gsd/overview.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import type { Services } from '../services.ts';
import { Batches } from './batches.ts';
import { findUnknown, readCatalog, turnFor } from './catalog.ts';
import { followUp, requireProject } from './follow-up.ts';
import { Installer } from './install.ts';
import { Overview } from './overview.ts';
import { sendRoutes } from './send.ts';
import { type Call, isCommandList, isGsdWord, isProse, parseCalls } from './spelling.ts';

const Calls = z.array(z.object({ name: z.string(), args: z.string(), fresh: z.boolean().optional() }));

export function gsdWorkflow(services: Services): Workflow {
  const { agents, conversations } = services;
  const overview = new Overview(services);
  const installer = new Installer(services);
  const batches = new Batches(services);

  /** A description can come with a screenshot or a quote, which reach the command as part of its arguments. */
  async function submit(ctx: Context, { text, ...turn }: ReturnType<typeof turnFor>): Promise<void> {
    const { message } = ctx;
    if (message && (isProse(text) || message.attachments.length > 0))
      await conversations.say(ctx, { ...message, text }, { turn: { ...turn, images: [] } });
    else conversations.submit(ctx, { ...turn, text });
  }

  async function perform(ctx: Context, calls: Call[]): Promise<void> {
    const { id, chat, lang, person, address } = ctx;
    const project = ctx.project();
    const only = calls.length === 1 ? calls[0] : undefined;
    if (only?.name === 'install') return installer.install(ctx, false);
    const catalog = await readCatalog(agents.get(chat.agent), project.path);
    const unknown = findUnknown(catalog, calls);
    if (catalog.size === 0) installer.offer(ctx);
    else if (only?.name === '') ctx.reply(overviewCard(lang, await overview.read(project, catalog)));
    else if (only?.name === 'commands') ctx.reply(commandsCard(lang, [...catalog]));
    else if (unknown) ctx.reply(unknownCard(lang, project.path, unknown));
    else if (only) await submit(ctx, turnFor(catalog, only));
    else batches.start({ cause: id, chat: chat.id, project, asker: person, replyTo: address.replyTo }, catalog, calls);
  }

  return {
    commands: [
      {
        name: '/gsd',
        matches: isGsdWord,
        role: 'member',
        group: 'gsd',
        ...gsdWords.help('gsd'),
        // The message itself still has the line break after its first word.
        run: (ctx, args, word) => perform(ctx, parseCalls(ctx.message?.text ?? `${word} ${args}`)),
      },
    ],
    routes: sendRoutes(services, overview, batches),
    async listen(ctx, { text, addressed }) {
      if (!addressed || !isCommandList(text)) return batches.hear(ctx, text);
      await perform(ctx, parseCalls(text));
      return true;
    },
    actions: [
      ...followUp(services),
      action({
        name: 'gsd-run',
        role: 'member',
        data: z.object({ project: z.string(), calls: Calls }),
        run(ctx, { project, calls }) {
          requireProject(ctx, project);
          return perform(ctx, calls);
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
          return perform(ctx, parseCalls('/gsd'));
        },
      }),
    ],
  };
}
