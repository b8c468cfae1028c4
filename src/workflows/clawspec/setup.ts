import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import { chatWords } from '../../../cards/chat.ts';
import { changeWords } from '../../../cards/clawspec/change.ts';
import { proposedCard, setupWords, usingCard, workspaceCard } from '../../../cards/clawspec/setup.ts';
import { notice } from '../../../cards/common.ts';
import { roomOf } from '../../chat/channel.ts';
import { unquote } from '../../chat/parse.ts';
import type { Context } from '../../chat/workflow.ts';
import { isInside, realPath } from '../../projects/paths.ts';
import { isFolder, type Project } from '../../projects/projects.ts';
import { digest } from '../../store/store.ts';
import { type Change, folderName, folderOf } from './change.ts';
import { unfinished } from './changes.ts';
import { ownFolder, writeJournal } from './notes.ts';
import { OpenSpec } from './openspec.ts';
import { changeName, splitProposal } from './parse.ts';
import { type Parts, stopWork } from './parts.ts';
import type { Planner } from './plan.ts';

const DESCRIPTION_LENGTH = 20_000;

export function workspace({ config, chats, conversations, projects }: Parts, ctx: Context, args: string): void {
  const typed = unquote(args).replace(/^[~～](?=\/|$)/, config.childEnv.HOME ?? homedir());
  if (typed) {
    if (!ctx.isOwner) throw chatWords.refusal((t) => t.needs.owner);
    if (!isAbsolute(typed) || /\p{Cc}/u.test(typed)) throw setupWords.refusal((t) => t.notAbsolute(typed));
    const path = realPath(typed);
    if (isInside(config.stateDir, path) || (existsSync(path) && !isFolder(path))) {
      throw setupWords.refusal((t) => t.notWorkspace(typed));
    }
    if (path !== realPath(ctx.chat.workspace)) {
      conversations.mayMove(ctx.chat);
      mkdirSync(path, { recursive: true });
      // As with a project, a choice made in one topic has to reach the next.
      for (const chat of new Set([ctx.chat, chats.get(roomOf(ctx.chat.id))])) {
        chat.update((record) => Object.assign(record, { workspace: path, project: undefined }));
      }
    }
  }
  const names = projects.list(ctx.chat.workspace).map(({ name }) => name);
  ctx.reply(workspaceCard(ctx.lang, { path: ctx.chat.workspace, chosen: Boolean(typed), names }));
}

/** OpenSpec would otherwise take the nearest `openspec/` above the project for its own. Says whether it was needed. */
async function initialise({ config }: Parts, project: Project): Promise<boolean> {
  if (existsSync(ownFolder({ project }, 'openspec'))) return false;
  await new OpenSpec(config, project.path).init();
  return true;
}

export async function use(parts: Parts, ctx: Context, args: string): Promise<void> {
  const { projects, conversations, changes, router } = parts;
  if (!unquote(args)) return workspace(parts, ctx, '');
  const project = projects.locate(ctx.chat.workspace, unquote(args));
  conversations.mayMove(ctx.chat, project);
  projects.ensure(project);
  const initialised = await initialise(parts, project);
  conversations.choose(ctx, project);
  const change = changes.in(project);
  const found = change && { id: change.id, title: change.title, own: change.chat === ctx.chat.id };
  ctx.reply(usingCard(ctx.lang, { ...project, initialised, change: found }));
  await router.release(ctx.chat, 'project');
}

export async function propose(parts: Parts, planner: Planner, ctx: Context, args: string): Promise<void> {
  const { changes, config, snapshots } = parts;
  const { title, description } = splitProposal(args);
  if (!title) throw setupWords.refusal((t) => t.needsName);
  if (args.length > DESCRIPTION_LENGTH) throw setupWords.refusal((t) => t.tooLong(DESCRIPTION_LENGTH));
  const project = ctx.project();
  const [id, name] = [digest(ctx.id).slice(0, 10), changeName(title, ctx.id)];
  const claim = (): Change => {
    changes.requireRoom(ctx.chat.id, project);
    if (existsSync(ownFolder({ project }, folderName({ name })))) throw setupWords.refusal((t) => t.taken(name));
    return changes.open({
      ...{ id, name, title, description, project, chat: ctx.chat.id, repository: changes.repositoryOf(project) },
      ...{ createdAt: Date.now(), attached: true, journal: [], plannedUpTo: 0, halfPlanned: false },
      ...{ runs: [], spans: {} },
    });
  };
  // After a crash the claim stands already, and whatever is missing is made now.
  const change = changes.get(id) ?? claim();
  try {
    writeJournal(change);
    await initialise(parts, project);
    const made = existsSync(folderOf(change))
      ? folderOf(change)
      : await new OpenSpec(config, project.path).create(name, description);
    if (made !== folderOf(change)) throw setupWords.refusal((t) => t.elsewhere(made));
  } catch (error) {
    changes.close(change);
    throw error;
  }
  snapshots.hold(project.path, true);
  ctx.reply(proposedCard(ctx.lang, { ...change, folder: folderName(change) }));
  void planner.instructions(change);
}

/** Moves a change that another chat left to this one. Its work stops, and goes on with `cs-work`. */
export async function takeOver(parts: Parts, ctx: Context, id: string): Promise<void> {
  const { changes, chats, conversations, outbox, router } = parts;
  const [change, own] = [changes.get(id), changes.of(ctx.chat.id)];
  if (!change) throw chatWords.refusal((t) => t.expired);
  if (own && own.id !== id) throw unfinished(own);
  if (!own) {
    await stopWork(parts, ctx, change);
    conversations.choose(ctx, change.project);
    changes.update(id, () => ({ chat: ctx.chat.id, attached: true }));
    const t = changeWords[chats.get(change.chat).lang];
    outbox.once(`${ctx.id}/taken`, { chat: change.chat }, notice('neutral', t.takenOver(change.title)));
  }
  await router.run(ctx, '/clawspec', 'status');
}
