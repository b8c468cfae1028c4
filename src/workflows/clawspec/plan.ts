import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { changeWords } from '../../../cards/clawspec/change.ts';
import { planCard, planWords } from '../../../cards/clawspec/plan.ts';
import { explain } from '../../../cards/wording.ts';
import type { Policy } from '../../agents/agent.ts';
import { prompt } from '../../assets.ts';
import type { Context } from '../../chat/workflow.ts';
import { isFolder } from '../../projects/projects.ts';
import type { Result } from '../../sessions/results.ts';
import type { Session } from '../../sessions/session.ts';
import type { Needs } from '../needs.ts';
import { type Change, folderName, folderOf, tasksOf, unplanned } from './change.ts';
import { context, type JournalDependencies, recordCommand } from './journal.ts';
import { ownFolder } from './notes.ts';
import { type Artifact, OpenSpec, type Validation } from './openspec.ts';
import { PLAN } from './stages.ts';

export type PlanDependencies = JournalDependencies & Needs<'config' | 'chats'>;

const MAX_REPAIRS = 2;
const JOURNAL_BYTES = 300_000;

/** A planning turn's `origin.data`. */
const Round = z.object({
  /** The time of the journal's last entry when planning began. */
  upTo: z.number(),
  repairs: z.number(),
});

/** The id of the turn that repairs what a planning turn left invalid. */
export const repairOf = (turn: string): string => `${turn}/repair`;

/** The key of the card that follows the last turn of a plan. */
export const planCardKey = (turn: string): string => `${turn}/plan`;

/** `cs-plan`: a visible turn that may write only in the change's folder, then validation. */
export class Planner {
  private readonly fetched = new Map<string, { stamp: string; artifacts: Promise<Artifact[]> }>();

  constructor(private readonly deps: PlanDependencies) {
    deps.sessions.events.on('ended', (result, session) => result.origin.kind === PLAN && this.review(result, session));
  }

  /** OpenSpec's instructions take a second to fetch, so ask early: they change only with its settings. */
  instructions({ checkout, name }: Change): Promise<Artifact[]> {
    const edited = statSync(join(checkout.folder, 'openspec/config.yaml'), { throwIfNoEntry: false })?.mtimeMs;
    const key = checkout.folder;
    const stamp = `${name} ${edited}`;
    const known = this.fetched.get(key);
    if (known?.stamp === stamp) return known.artifacts;
    const artifacts = new OpenSpec(this.deps.config, checkout.folder).artifacts(name);
    artifacts.catch(() => this.fetched.delete(key));
    this.fetched.set(key, { stamp, artifacts });
    return artifacts;
  }

  /** Words after the command are one more requirement. */
  async plan(ctx: Context, words: string): Promise<void> {
    const { changes, conversations, results } = this.deps;
    const session = conversations.session(ctx);
    if (results.has(ctx.id) || session.has(ctx.id)) return;
    await recordCommand(this.deps, ctx, changes.require(ctx.chat.id), words, 'plan');
    const found = changes.require(ctx.chat.id);
    if (!isFolder(ownFolder(found, folderName(found))))
      throw changeWords.refusal((t) => t.folderGone(folderName(found)));
    if (!found.description && found.journal.length === 0 && tasksOf(found).length === 0) {
      throw planWords.refusal((t) => t.nothingSaid);
    }
    const artifacts = (await this.instructions(found)).map(
      ({ artifactId, resolvedOutputPath, context, rules, ...rest }) =>
        prompt('clawspec-artifact', {
          ...rest,
          id: artifactId,
          path: resolvedOutputPath,
          rules: [context, ...rules].join('\n'),
        }),
    );
    ctx.signal.throwIfAborted();
    const change = changes.require(ctx.chat.id);
    this.deps.stages.requireIdle(change);
    changes.update(change.id, () => ({ halfPlanned: true }));
    const values = { ...context(change, change.journal, JOURNAL_BYTES), project: change.checkout.folder };
    conversations.submit(ctx, {
      title: planWords[ctx.lang].planning(change.title),
      text: prompt('clawspec-plan', { ...values, artifacts: artifacts.join('\n\n') }),
      policy: policyOf(change),
      origin: { kind: PLAN, ref: change.id, data: { upTo: change.journal.at(-1)?.at ?? 0, repairs: 0 } },
    });
  }

  /** A turn that failed or was stopped says so on its own card, and leaves the change half planned. */
  private async review(result: Result, session: Session): Promise<void> {
    const { changes, chats, config, outbox } = this.deps;
    const { id, chat, replyTo, asker, model, ending } = result;
    const round = Round.parse(result.origin.data);
    const change = changes.get(result.origin.ref ?? '');
    if (!change || ending.kind !== 'answered') return;
    const { lang } = chats.get(chat);
    let validation: Validation;
    try {
      validation = await new OpenSpec(config, change.checkout.folder).validate(change.name);
    } catch (error) {
      validation = { errors: [explain(lang, error)], warnings: [], open: 0 };
      round.repairs = MAX_REPAIRS;
    }
    if (validation.errors.length > 0 && round.repairs < MAX_REPAIRS) {
      const repairs = round.repairs + 1;
      const problems = validation.errors.map((error) => `- ${error}`).join('\n');
      return session.submit({
        id: repairOf(id),
        asker,
        replyTo,
        model,
        policy: policyOf(change),
        origin: { kind: PLAN, ref: change.id, data: { ...round, repairs } },
        title: planWords[lang].repairing(repairs, MAX_REPAIRS),
        text: prompt('clawspec-repair', { folder: folderOf(change), problems }),
      });
    }
    const now = changes.update(change.id, ({ plannedUpTo }) =>
      validation.errors.length > 0 ? {} : { plannedUpTo: Math.max(plannedUpTo, round.upTo), halfPlanned: false },
    );
    if (!now) return;
    const strays = (result.changes?.files ?? [])
      .map(({ path }) => path)
      .filter((path) => !path.startsWith(`${folderName(now)}/`));
    const view = { ...now, ...validation, tasks: tasksOf(now), strays, newer: unplanned(now) };
    outbox.once(planCardKey(id), { chat, replyTo }, planCard(lang, view));
  }
}

const policyOf = (change: Change): Policy => ({ kind: 'folder', path: folderOf(change) });
