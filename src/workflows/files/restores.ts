import { join, relative, resolve } from 'node:path';
import * as z from 'zod';
import type { Button, Intent } from '../../../cards/card.ts';
import { previewCard, restoredCard, undoWords } from '../../../cards/undo.ts';
import type { Phrase } from '../../../cards/wording.ts';
import type { ChatId } from '../../chat/channel.ts';
import { unquote } from '../../chat/parse.ts';
import type { Context } from '../../chat/workflow.ts';
import { Checkout, withCheckout } from '../../projects/checkout.ts';
import {
  type Plans,
  type Reach,
  type Restore,
  type RestorePlan,
  readable,
  Span,
} from '../../projects/snapshots/index.ts';
import { spanOf } from '../../runs/evidence.ts';
import { type Run, typedRunId } from '../../runs/run.ts';
import { runBehind } from '../../runs/turns.ts';
import type { Result } from '../../sessions/results.ts';
import type { Collection } from '../../store/collection.ts';
import { Lines } from '../../store/lines.ts';
import { digest } from '../../store/store.ts';
import type { Needs } from '../needs.ts';

const StoredIntent = z.object({ action: z.string(), data: z.unknown().optional() });

/** Something that changed a checkout's files and can be taken back: a turn, a job, a run or a restore. */
const Undoable = z.object({
  id: z.string(),
  kind: z.enum(['turn', 'undo', 'redo']),
  title: z.string(),
  checkout: Checkout,
  at: z.number(),
  span: Span,
  /** A run's steps. What people did between them is not the run's. */
  parts: z.array(Span).optional(),
  except: z.string().optional(),
  /** What else taking it back does, and what reverses that in turn. */
  reversal: z.tuple([StoredIntent, StoredIntent]).optional(),
});
export interface Undoable extends z.infer<typeof Undoable> {
  /** What people should know before they take it back. */
  warning?: Phrase;
}

/** One restore, as it is put to people. */
export interface Proposal extends Pick<Undoable, 'kind' | 'title' | 'checkout' | 'reversal'> {
  restore: Restore;
  warning?: string;
  words: { ask: string; about: string; done: string };
  confirm(choice: Choice): Intent;
  retry: Intent;
  next?: Button;
}

export const Choice = z.object({ reach: z.enum(['written', 'all']), fingerprint: z.string().optional() });
export type Choice = z.infer<typeof Choice>;

interface Around {
  /** Runs once the restore is sure to go ahead. It may refuse. */
  before?(): unknown;
  /** Runs when every file has been restored, before people are told. */
  after?(): unknown;
}

const Logged = z.object({ id: z.string(), at: z.number(), isTurn: z.boolean() });

/** How many of a chat's changes are searched for a file's name. */
const SEARCHED = 30;

const forPeople = ({ edits, conflicts, lastCopies, fingerprint }: RestorePlan): RestorePlan => ({
  edits: edits.map((edit) => ({ ...edit, path: readable(edit.path) })),
  conflicts: conflicts.map(readable),
  lastCopies: lastCopies.map(readable),
  fingerprint,
});

const shown = (plans: Plans): Plans => ({ ...plans, written: forPeople(plans.written), all: forPeople(plans.all) });

export const spansOf = ({ log }: Run): Span[] => log.flatMap(({ changed, span }) => (changed && span) || []);

/** The paths that a person may mean. As typed comes first, since a name may really hold quotes or full-width signs. */
export function pathsMeantBy(typed: string, folder: string): string[] {
  const plain = unquote(typed);
  const halfWidth = plain.normalize('NFKC').replaceAll('\\', '/');
  // A name that was made on a Mac may hold its accents as separate characters.
  return [typed, plain, halfWidth, plain.normalize('NFD')].map((path) => resolve(folder, path));
}

/** Previews and carries out restores, and remembers each so that it can be taken back in turn. */
export class Restores {
  private readonly records: Collection<Undoable>;

  constructor(private readonly deps: Needs<'store' | 'results' | 'runs' | 'sessions' | 'snapshots'>) {
    this.records = deps.store.collection('restores', withCheckout(Undoable));
  }

  noteTurn({ id, chat, checkout, endedAt, changes }: Result): void {
    if (changes?.files.length) this.log(chat, checkout).append({ id, at: endedAt, isTurn: true });
  }

  /** Makes what a background job changed the chat's latest change, for `/diff` and `/undo` to find by its id. */
  noteJob(chat: ChatId, job: Pick<Undoable, 'id' | 'title' | 'checkout' | 'span'>): void {
    const at = Date.now();
    this.records.put(digest(job.id), { ...job, kind: 'turn', at });
    this.log(chat, job.checkout).append({ id: job.id, at, isTurn: true });
  }

  /** By the id of a turn, a job, a restore or a run. */
  find(id: string): Undoable | undefined {
    const { results, runs } = this.deps;
    const turn = results.get(id);
    if (turn?.span)
      return { id, kind: 'turn', title: turn.title, checkout: turn.checkout, at: turn.endedAt, span: turn.span };
    const restore = this.records.get(digest(id));
    const run = restore ? undefined : runs.get(id);
    const span = run && spanOf(run.log);
    if (!run || !span) return restore;
    const { title, checkout, createdAt: at } = run;
    const { warning, folder: except } = runs.kindOf(run).putAway?.(run) ?? {};
    return { id, kind: 'turn', title, checkout, at, span, parts: spansOf(run), warning, except };
  }

  /** A change from the log. A turn that had no card of its own stands for its whole run. */
  private logged(id: string): Undoable | undefined {
    const turn = this.deps.results.get(id);
    const run = turn?.quiet ? runBehind(turn) : undefined;
    return (run ? this.find(run) : undefined) ?? this.find(id);
  }

  /** The chat's last turn that changed files before this change. */
  turnBefore(chat: ChatId, change: Undoable): Undoable | undefined {
    for (const { id, at, isTurn } of this.log(chat, change.checkout).newestFirst()) {
      if (isTurn && at < change.at) return this.logged(id);
    }
    return undefined;
  }

  /** With no argument, the last change. A button may name any change, and a person one of this chat's runs. */
  meant(ctx: Context, args: string): Undoable | undefined {
    if (!args) {
      const [last] = this.log(ctx.chat.id, ctx.checkout()).newestFirst();
      return last && this.logged(last.id);
    }
    if (!ctx.message) return this.find(args);
    const run = this.deps.runs.get(typedRunId(args));
    return run?.chat === ctx.chat.id ? this.find(run.id) : undefined;
  }

  /** The chat's last change to a file or folder, as a person typed its name. */
  async lastChangeTo(ctx: Context, typed: string): Promise<{ change: Undoable; only: string } | undefined> {
    const { folder } = ctx.checkout();
    const names = pathsMeantBy(typed, folder).map((path) => relative(folder, path));
    let searched = 0;
    for (const { id } of this.log(ctx.chat.id, ctx.checkout()).newestFirst()) {
      const change = this.find(id);
      if (!change || ++searched > SEARCHED) break;
      // Once one change has been pruned, so have those before it.
      const changes = await this.deps.snapshots.changes(folder, change.span).catch(() => undefined);
      if (!changes) break;
      const paths = changes.files.flatMap(({ path, from = path }) => [`${path}/`, `${from}/`]);
      const only = names.find((name) => paths.some((path) => path.startsWith(`${name}/`)));
      if (only) return { change, only };
    }
    return undefined;
  }

  /** Restoring under a working agent would pull files from under it. */
  requireQuiet(restored: Checkout): void {
    const writing = this.deps.sessions.all.some(
      ({ checkout, current }) => checkout.folder === restored.folder && current && current.policy.kind !== 'read-only',
    );
    if (writing || this.deps.runs.isLocked(restored)) throw undoWords.refusal((t) => t.busy);
  }

  async preview(ctx: Context, proposal: Proposal): Promise<void> {
    this.show(ctx, proposal, await this.deps.snapshots.preview(proposal.checkout.folder, proposal.restore), false);
  }

  async apply(ctx: Context, proposal: Proposal, { reach, fingerprint }: Choice, around: Around = {}): Promise<void> {
    const { kind, title, checkout, reversal, restore, words, retry, next } = proposal;
    // After a crash, finish the job. What the first try set out to do is what there is to take back.
    const cutShort = this.records.get(digest(ctx.id));
    const result = await this.deps.snapshots.restore(checkout.folder, restore, {
      reach,
      fingerprint: cutShort ? undefined : fingerprint,
      begin: async (span) => {
        await around.before?.();
        const change = { id: ctx.id, kind, title, checkout, reversal, except: restore.except, at: Date.now(), span };
        if (!cutShort) this.records.put(digest(ctx.id), change);
        this.log(ctx.chat.id, checkout).append({ id: ctx.id, at: change.at, isTurn: false });
      },
    });
    if (result.kind === 'outdated') return this.show(ctx, proposal, result.plans, true);
    if (result.failures.length === 0) await around.after?.();
    const view = { id: ctx.id, title: words.done, redone: kind === 'redo', reach, retry, next };
    ctx.reply(restoredCard(ctx.lang, { ...result, ...view, plans: shown(result.plans) }));
  }

  /** The changes that a chat has made in a checkout, oldest first. */
  private log(chat: ChatId, { folder }: Checkout): Lines<z.infer<typeof Logged>> {
    return new Lines(join(this.deps.store.folder('deeds'), `${digest(`${chat} ${folder}`)}.jsonl`), Logged);
  }

  private show(ctx: Context, { words, warning, reversal, confirm }: Proposal, plans: Plans, outdated: boolean): void {
    const intent = (reach: Reach): Intent => confirm({ reach, fingerprint: plans[reach].fingerprint });
    const about = { title: words.ask, about: words.about, warning, doesMore: reversal !== undefined };
    const intents = { written: intent('written'), all: intent('all') };
    ctx.reply(previewCard(ctx.lang, { ...about, plans: shown(plans), outdated, confirm: intents }));
  }
}
