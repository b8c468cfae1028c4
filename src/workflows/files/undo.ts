import * as z from 'zod';
import { command, shortcut } from '../../../cards/card.ts';
import { excerpt } from '../../../cards/common.ts';
import { undoWords } from '../../../cards/undo.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import type { Needs } from '../needs.ts';
import { Choice, type Proposal, type Restores, type Undoable } from './restores.ts';

interface Dependencies extends Needs<'router' | 'sessions'> {
  restores: Restores;
}

export function undoWorkflow({ restores, router, sessions }: Dependencies): Workflow {
  sessions.events.on('ended', (result) => restores.noteTurn(result));
  sessions.events.on('jobChangedFiles', ({ chat, ...job }) => restores.noteJob(chat, job));

  function propose(ctx: Context, change: Undoable, only?: string): Proposal {
    const { id, checkout, except } = change;
    restores.requireQuiet(checkout);
    const t = undoWords[ctx.lang];
    const title = only ? t.oneFile(only, change.title) : change.title;
    // Taking back one file leaves the rest of what happened as it is.
    const reversal = only ? undefined : change.reversal;
    const kind = change.kind === 'undo' ? 'redo' : 'undo';
    const earlier = change.kind === 'turn' && !only ? restores.turnBefore(ctx.chat.id, change) : undefined;
    return {
      kind,
      title,
      checkout,
      reversal: reversal && [reversal[1], reversal[0]],
      restore: { spans: change.parts ?? [change.span], except, only },
      warning: change.warning?.(ctx.lang),
      words: { ...t[kind], about: title },
      confirm: (choice) => ({ action: 'undo', data: { id, only, choice } }),
      retry: command('/undo', only ?? id),
      next: earlier && shortcut(t.earlier, command('/undo', earlier.id)),
    };
  }

  function required(change: Undoable | undefined): Undoable {
    if (!change) throw undoWords.refusal((t) => t.nothing);
    return change;
  }

  async function preview(ctx: Context, args: string): Promise<void> {
    const meant = restores.meant(ctx, args);
    if (meant || !args) return restores.preview(ctx, propose(ctx, required(meant)));
    const found = await restores.lastChangeTo(ctx, args);
    if (found) return restores.preview(ctx, propose(ctx, found.change, found.only));
    throw undoWords.refusal((t) => (ctx.message ? t.unknownTarget(excerpt(args)) : t.nothing));
  }

  return {
    commands: [
      { name: '/undo', role: 'member', group: 'files', keepsButton: true, ...undoWords.help('undo'), run: preview },
    ],
    actions: [
      action({
        name: 'undo',
        role: 'member',
        data: z.object({ id: z.string(), only: z.string().optional(), choice: Choice }),
        check: ({ id }) => restores.requireQuiet(required(restores.find(id)).checkout),
        async run(ctx, { id, only, choice }) {
          const change = required(restores.find(id));
          const before = (): unknown => !only && change.reversal && router.perform(ctx, change.reversal[0]);
          await restores.apply(ctx, propose(ctx, change, only), choice, { before });
        },
      }),
    ],
  };
}
