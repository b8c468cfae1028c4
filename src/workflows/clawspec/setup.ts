import { existsSync, mkdirSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { command } from '../../../cards/card.ts';
import { chatWords } from '../../../cards/chat.ts';
import { changeWords } from '../../../cards/clawspec/change.ts';
import { proposedCard, setupWords, usingCard, workspaceCard } from '../../../cards/clawspec/setup.ts';
import { notice } from '../../../cards/common.ts';
import { unquote } from '../../chat/parse.ts';
import type { Context } from '../../chat/workflow.ts';
import { userHome } from '../../env.ts';
import type { Checkout } from '../../projects/checkout.ts';
import { isInside, realPath } from '../../projects/paths.ts';
import { isFolder } from '../../projects/projects.ts';
import { digest } from '../../store/store.ts';
import { findOrCreate, type OpenDependencies } from '../basics/project.ts';
import type { Needs } from '../needs.ts';
import { archivesOf, type Change, folderName, folderOf } from './change.ts';
import { unfinished } from './changes.ts';
import { type JournalDependencies, recordCommand } from './journal.ts';
import { ownFolder, writeJournal } from './notes.ts';
import { OpenSpec } from './openspec.ts';
import { changeName, splitProposal } from './parse.ts';
import type { Planner } from './plan.ts';

export type SetupDependencies = JournalDependencies &
  OpenDependencies &
  Needs<'config' | 'chats' | 'router' | 'snapshots'>;

const DESCRIPTION_LENGTH = 20_000;

export function workspace({ config, conversations, projects }: SetupDependencies, ctx: Context, args: string): void {
  const typed = unquote(args).replace(/^[~～](?=\/|$)/, userHome(config.childEnv));
  if (typed) {
    if (!ctx.isOwner) throw chatWords.refusal((t) => t.needs.owner);
    if (!isAbsolute(typed) || /\p{Cc}/u.test(typed)) throw setupWords.refusal((t) => t.notAbsolute(typed));
    const path = realPath(typed);
    if (isInside(config.stateDir, path) || (existsSync(path) && !isFolder(path))) {
      throw setupWords.refusal((t) => t.notWorkspace(typed));
    }
    if (path !== realPath(ctx.chat.workspace)) {
      conversations.requireFreeToLeave(ctx.chat);
      mkdirSync(path, { recursive: true });
      conversations.remember(ctx, { workspace: path, project: undefined });
    }
  }
  const names = projects.list(ctx.chat.workspace).map(({ name }) => name);
  ctx.reply(workspaceCard(ctx.lang, { path: ctx.chat.workspace, chosen: Boolean(typed), names }));
}

/** Creates `openspec/` if it is missing, and says whether it did. OpenSpec would otherwise use one in a parent folder. */
async function initialise({ config }: SetupDependencies, checkout: Checkout): Promise<boolean> {
  if (existsSync(ownFolder({ checkout }, 'openspec'))) return false;
  await new OpenSpec(config, checkout.folder).init();
  return true;
}

export async function use(deps: SetupDependencies, ctx: Context, args: string): Promise<void> {
  const { conversations, changes, router } = deps;
  if (!unquote(args)) return workspace(deps, ctx, '');
  const { project } = await findOrCreate(deps, ctx, args, (typed) => command('/clawspec', `use ${typed}`));
  if (ctx.chat.awaitsBranchIn(project)) {
    conversations.choose(ctx, project);
    // Handles this again once there is a branch, so that `openspec/` is made there.
    ctx.checkout();
  }
  const checkout = ctx.chat.checkoutIn(project);
  const initialised = await initialise(deps, checkout);
  conversations.choose(ctx, project);
  const change = changes.in(checkout);
  const found = change && { id: change.id, title: change.title, own: change.chat === ctx.chat.id };
  ctx.reply(usingCard(ctx.lang, { ...project, initialised, change: found }));
  await router.release(ctx.chat, 'project');
}

/** OpenSpec archives under the date and the name, and cannot do so twice. */
function unarchivedName(checkout: Checkout, wanted: string): string {
  let name = wanted;
  for (let number = 2; archivesOf({ checkout, name }).length > 0; number++) name = `${wanted}-${number}`;
  return name;
}

export async function propose(deps: SetupDependencies, planner: Planner, ctx: Context, args: string): Promise<void> {
  const { changes, config, snapshots } = deps;
  const { title, description } = splitProposal(args);
  if (!title) throw setupWords.refusal((t) => t.needsName);
  if (args.length > DESCRIPTION_LENGTH) throw setupWords.refusal((t) => t.tooLong(DESCRIPTION_LENGTH));
  const checkout = ctx.checkout();
  const id = digest(ctx.id).slice(0, 10);
  const wanted = changeName(title, ctx.id);
  const name = changes.get(id)?.name ?? unarchivedName(checkout, wanted);
  const claim = (): Change => {
    changes.requireRoom(ctx.chat.id, checkout);
    if (existsSync(ownFolder({ checkout }, folderName({ name })))) throw setupWords.refusal((t) => t.taken(name));
    return changes.open({
      id,
      name,
      title,
      description,
      checkout,
      chat: ctx.chat.id,
      repository: changes.repositoryOf(checkout),
      createdAt: Date.now(),
      attached: true,
      journal: [],
      plannedUpTo: 0,
      halfPlanned: false,
      runs: [],
      spans: {},
    });
  };
  // After a crash the change exists already, and whatever is still missing is made now.
  const change = changes.get(id) ?? claim();
  try {
    writeJournal(change);
    await initialise(deps, checkout);
    const made = existsSync(folderOf(change))
      ? folderOf(change)
      : await new OpenSpec(config, checkout.folder).create(name, description);
    if (made !== folderOf(change)) throw setupWords.refusal((t) => t.elsewhere(made));
  } catch (error) {
    changes.close(change);
    throw error;
  }
  snapshots.hold(checkout.folder, true);
  ctx.reply(
    proposedCard(ctx.lang, { ...change, folder: folderName(change), taken: name === wanted ? undefined : wanted }),
  );
  void planner.instructions(change);
  await recordCommand(deps, ctx, change, description || title, 'proposal');
}

/** Moves a change that another chat left to this one. Its work stops, and goes on with `cs-work`. */
export async function takeOver(deps: SetupDependencies, ctx: Context, id: string): Promise<void> {
  const { changes, chats, conversations, outbox, router } = deps;
  const change = changes.get(id);
  const own = changes.of(ctx.chat.id);
  if (!change) throw chatWords.refusal((t) => t.expired);
  if (own && own.id !== id) throw unfinished(own);
  if (!own) {
    await deps.stages.stopWork(change, ctx.person);
    conversations.choose(ctx, change.checkout.project);
    changes.update(id, () => ({ chat: ctx.chat.id, attached: true }));
    const t = changeWords[chats.get(change.chat).lang];
    outbox.once(`${ctx.id}/taken`, { chat: change.chat }, notice('neutral', t.takenOver(change.title)));
  }
  await router.run(ctx, '/clawspec', 'status');
}
