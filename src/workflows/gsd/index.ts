import * as z from 'zod';
import { excerpt } from '../../../cards/common.ts';
import { commandsCard, gsdWords, oneOrSeveralCard, unknownCard } from '../../../cards/gsd/commands.ts';
import { overviewCard } from '../../../cards/gsd/overview.ts';
import { MessageSchema } from '../../chat/message.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import { askedIn } from '../../runs/run.ts';
import { requireSameCheckout } from '../conversations.ts';
import { setAside } from '../material/waiting-files.ts';
import type { Batches } from './batches.ts';
import { type Catalog, findUnknown, readCatalog, turnFor } from './catalog.ts';
import { type FollowUpDependencies, followUp } from './follow-up.ts';
import { type InstallDependencies, Installer } from './install.ts';
import { type OverviewDependencies, readOverview } from './overview.ts';
import { type GsdCall, isCommandList, isGsdWord, mayQuote, parseCall, parseCalls, takesMaterial } from './spelling.ts';

type Dependencies = OverviewDependencies & FollowUpDependencies & InstallDependencies & { batches: Batches };

/** These are larkmux's and not GSD's. */
const OWN_COMMANDS = ['install', 'commands'];

const Calls = z.array(z.object({ name: z.string(), args: z.string(), fresh: z.boolean().optional() }));

export function gsdWorkflow(deps: Dependencies): Workflow {
  const { agents, batches, conversations, outbox, sandboxOffers } = deps;
  const installer = new Installer(deps);

  /** A screenshot, a quote or the discussion reaches the command after its own arguments, which GSD reads from the front. */
  async function submit(ctx: Context, catalog: Catalog, call: GsdCall): Promise<void> {
    const { message } = ctx;
    const turn = turnFor(catalog, call);
    if (!message || !(takesMaterial(call) || message.attachments.length > 0)) return conversations.submit(ctx, turn);
    const task = { session: conversations.session(ctx), arguments: true, withDiscussion: takesMaterial(call) };
    const { text, used } = await conversations.compose(ctx, { ...message, text: turn.title }, task);
    conversations.submit(ctx, text === turn.title ? turn : { ...turn, text: `${call.args}\n\n${text}`.trim() });
    used();
  }

  async function show(ctx: Context, catalog: Catalog): Promise<void> {
    const view = await readOverview(deps, ctx.checkout(), catalog);
    ctx.reply(overviewCard(ctx.lang, view, sandboxOffers.helps({ chat: ctx.chat.id, project: ctx.project() })));
  }

  async function perform(ctx: Context, calls: GsdCall[]): Promise<void> {
    const { chat, lang, message } = ctx;
    const checkout = ctx.checkout();
    const only = calls.length === 1 ? calls[0] : undefined;
    if (only?.args && OWN_COMMANDS.includes(only.name))
      throw gsdWords.refusal((t) => t.noArguments(only.name, excerpt(only.args)));
    if (only?.name === 'install') return installer.install(ctx, false);
    const catalog = await readCatalog(agents.get(chat.agent), checkout.folder);
    ctx.signal.throwIfAborted();
    const unknown = findUnknown(catalog, calls);
    if (catalog.size === 0) installer.offer(ctx);
    else if (only?.name === '') await show(ctx, catalog);
    else if (only?.name === 'commands') ctx.reply(commandsCard(lang, [...catalog]));
    else if (message && mayQuote(calls)) ctx.reply(oneOrSeveralCard(lang, checkout.folder, calls, message));
    else if (unknown) ctx.reply(unknownCard(lang, checkout.folder, unknown));
    else if (only) await submit(ctx, catalog, only);
    else batches.start({ ...askedIn(ctx), checkout }, catalog, calls);
  }

  return {
    commands: [
      {
        name: '/gsd',
        matches: isGsdWord,
        role: 'member',
        group: 'gsd',
        ...gsdWords.help('gsd'),
        // Prefer the message's own text: `args` has lost the line break after the first word.
        run: (ctx, args, word) => perform(ctx, parseCalls(ctx.message?.text ?? `${word} ${args}`)),
      },
    ],
    listensAs: 'gsd',
    async listen(ctx, message) {
      if (!message.addressed || !isCommandList(message.text)) return false;
      await perform(ctx, parseCalls(message.text));
      setAside(outbox, ctx, message);
      return true;
    },
    actions: [
      ...followUp(deps),
      action({
        name: 'gsd-run',
        role: 'member',
        data: z.object({ project: z.string(), calls: Calls }),
        run(ctx, { project, calls }) {
          requireSameCheckout(ctx, project);
          return perform(ctx, calls);
        },
      }),
      action({
        name: 'gsd-describe',
        role: 'member',
        data: z.object({ project: z.string(), message: MessageSchema }),
        run(ctx, { project, message }) {
          requireSameCheckout(ctx, project);
          return perform({ ...ctx, message }, [parseCall(message.text) ?? []].flat());
        },
      }),
      action({
        name: 'gsd-install',
        role: 'member',
        data: z.object({ project: z.string(), force: z.boolean() }),
        run(ctx, { project, force }) {
          requireSameCheckout(ctx, project);
          return installer.install(ctx, force);
        },
      }),
      action({
        name: 'gsd-decline',
        role: 'member',
        data: z.string(),
        run: (ctx, project) => installer.dropHeld(ctx.chat, project),
      }),
    ],
  };
}
