import { existsSync } from 'node:fs';
import * as z from 'zod';
import { command, type Intent } from '../../../cards/card.ts';
import { blindCancelCard, finishWords } from '../../../cards/clawspec/finish.ts';
import { setupWords } from '../../../cards/clawspec/setup.ts';
import { notice } from '../../../cards/common.ts';
import { type Action, action, type Context } from '../../chat/workflow.ts';
import type { Span } from '../../projects/snapshots/index.ts';
import { Choice, type Proposal, type Restores, spansOf } from '../files/restores.ts';
import type { Needs } from '../needs.ts';
import { type ArchiveDependencies, close } from './archive.ts';
import { type Change, folderName, folderOf } from './change.ts';
import { unpackBundle } from './notes.ts';

export interface CancelDependencies extends ArchiveDependencies, Needs<'runs' | 'conversations'> {
  restores: Restores;
}

const confirmed = (change: string, choice?: Choice): Intent => ({ action: 'cancel-change', data: { change, choice } });

/** `cancel`: takes back what the change's turns did, and removes it in a way that `/undo` can reverse. */
export class Canceller {
  constructor(private readonly deps: CancelDependencies) {}

  get actions(): Action[] {
    return [
      action({
        name: 'cancel-change',
        role: 'member',
        data: z.object({ change: z.string(), choice: Choice.optional() }),
        run: (ctx, { change, choice }) => {
          // A crash may have come between closing the change and saying so.
          const closed =
            this.deps.restores.find(ctx.id) && !this.deps.changes.get(change) && this.deps.changes.past(change);
          return this.cancel(ctx, closed || this.deps.changes.requireOwn(ctx.chat.id, change), choice);
        },
      }),
      action({ name: 'reopen-change', role: 'member', data: z.string(), run: (ctx, id) => this.reopen(ctx, id) }),
      action({ name: 'close-change', role: 'member', data: z.string(), run: (ctx, id) => this.closeAgain(ctx, id) }),
    ];
  }

  /** Where files cannot be restored, because the project is gone or too large, the change can still be removed. */
  async preview(ctx: Context): Promise<void> {
    const change = this.deps.changes.require(ctx.chat.id);
    try {
      await this.deps.restores.preview(ctx, this.propose(ctx, change, await this.underWay(change)));
    } catch (error) {
      ctx.reply(blindCancelCard(ctx.lang, change.title, error, confirmed(change.id)));
    }
  }

  private async cancel(ctx: Context, change: Change, choice?: Choice): Promise<void> {
    await this.deps.stages.stopWork(change, ctx.person);
    const after = (): void => close(this.deps, change);
    if (choice) {
      this.deps.restores.requireQuiet(change.checkout);
      return this.deps.restores.apply(ctx, this.propose(ctx, change, []), choice, { after });
    }
    after();
    ctx.reply(notice('done', finishWords[ctx.lang].cancelled(change.title), finishWords[ctx.lang].filesUntouched));
  }

  private propose(ctx: Context, change: Change, underWay: Span[]): Proposal {
    const t = finishWords[ctx.lang];
    const { id, title, checkout } = change;
    const working = this.deps.stages.of(change) === 'working';
    return {
      kind: 'undo',
      title,
      checkout,
      restore: { spans: [...this.spans(change), ...underWay], except: folderName(change) },
      words: { ask: t.cancel(title), about: t.willRemove(folderName(change), working), done: t.cancelled(title) },
      // What a worker's edit tools write between the preview and its stop is covered by the same Confirm.
      confirm: (choice) => confirmed(id, working && choice.reach === 'written' ? { reach: 'written' } : choice),
      retry: command('/clawspec', 'cancel'),
      reversal: [
        { action: 'reopen-change', data: id },
        { action: 'close-change', data: id },
      ],
    };
  }

  private spans({ runs, spans }: Change): Span[] {
    return runs.flatMap((id) => {
      const run = this.deps.runs.get(id);
      return run ? spansOf(run) : (spans[id] ?? []);
    });
  }

  /** What the worker has done so far in the turn that it is still on. */
  private async underWay(change: Change): Promise<Span[]> {
    const { runs, snapshots } = this.deps;
    const run = this.deps.stages.openRun(change);
    const turn = run && runs.live(run).session?.current;
    const { before, written = [] } = turn?.trace ?? {};
    return before ? [{ before, written, turn: turn?.id, after: await snapshots.take(change.checkout.folder) }] : [];
  }

  private reopen(ctx: Context, id: string): void {
    const { changes, conversations, snapshots } = this.deps;
    const past = changes.past(id);
    if (past && !changes.get(id)) {
      changes.requireRoom(ctx.chat.id, past.checkout);
      if (existsSync(folderOf(past))) throw setupWords.refusal((t) => t.taken(past.name));
      if (ctx.chat.checkout?.folder !== past.checkout.folder) conversations.choose(ctx, past.checkout.project);
      changes.open({ ...past, chat: ctx.chat.id });
    }
    const change = this.deps.changes.requireOwn(ctx.chat.id, id);
    unpackBundle(change);
    snapshots.hold(change.checkout.folder, true);
  }

  private closeAgain(ctx: Context, id: string): void {
    if (!this.deps.changes.get(id)) return;
    const change = this.deps.changes.requireOwn(ctx.chat.id, id);
    this.deps.stages.requireIdle(change);
    const halted = this.deps.stages.openRun(change);
    if (halted) void this.deps.runs.cancel(halted.id, ctx.person);
    close(this.deps, change);
  }
}
