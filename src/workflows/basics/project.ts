import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import {
  cloneFailedCard,
  type HowChosen,
  projectChosenCard,
  projectPickerCard,
  projectWords,
} from '../../../cards/basics/project.ts';
import { type Card, choice, command, type Intent, shortcut } from '../../../cards/card.ts';
import { chatWords } from '../../../cards/chat.ts';
import { notice } from '../../../cards/common.ts';
import { firstWord, unquote } from '../../chat/parse.ts';
import type { Context, Workflow } from '../../chat/workflow.ts';
import type { Project } from '../../projects/projects.ts';
import type { Needs } from '../needs.ts';

export type OpenDependencies = Needs<'projects' | 'conversations' | 'sessions' | 'rules'>;
type Dependencies = OpenDependencies & Needs<'router' | 'chats' | 'sandboxOffers'>;

const REMOTE_URL = /^((https?|ssh|git):\/\/\S+|[\w.-]+@[\w.-]+:\S+)$/i;
const FIRST_PROJECT = 'default';
const PLAIN_NAME = /^[\p{L}\p{M}\p{N}._/-]+$/u;
const STARTS_WITH_HOST = /^[\w-]+(\.[\w-]+)+\//;

/** Whether this may be no name at all, but a request or half an address. Quotes or `./` say that it is a name. */
function isDoubtful(args: string): boolean {
  const name = unquote(args);
  const isQuoted = !args.startsWith(name);
  if (isQuoted || name.startsWith('./')) return false;
  return !PLAIN_NAME.test(name) || STARTS_WITH_HOST.test(name);
}

/**
 * The project that a person has named, created if it is new. A name that may be a slip is asked about first, with
 * buttons that `again` makes: it repeats the person's command with other arguments.
 */
export async function findOrCreate(
  { projects, conversations, sessions, rules }: OpenDependencies,
  ctx: Context,
  args: string,
  again: (args: string) => Intent,
): Promise<{ project: Project; created: boolean }> {
  const name = unquote(args);
  projects.requireNoNearMiss(ctx.chat.workspace, name, again);
  const project = projects.locate(ctx.chat.workspace, name);
  if (isDoubtful(args) && !existsSync(project.path)) {
    throw projectWords.refusal(
      (t) => t.nameAlone(name),
      (t) => [shortcut(t.choose, again('')), choice(t.create(name), again(`"${name}"`))],
    );
  }
  conversations.requireFreeToLeave(ctx.chat, project);
  const created = projects.ensure(project);
  if (created) {
    // A deleted project of this name may have left rules, and agents that still work in the deleted folder.
    rules.clear(project.path);
    const stranded = sessions.all.filter((session) => session.project.path === project.path);
    await Promise.all(stranded.map((session) => session.close(ctx.person)));
  }
  return { project, created };
}

/** A repository on this machine may lie outside the workspace, so only owners clone one. */
const isLocalUrl = (text: string): boolean => /^file:\/\//i.test(text) || (isAbsolute(text) && /\.git\/?$/.test(text));

export function projectWorkflow(deps: Dependencies): Workflow {
  const { projects, conversations, router, chats, rules, sandboxOffers } = deps;
  const showPicker = (ctx: Context, held: boolean): void => {
    const names = projects.list(ctx.chat.workspace).map(({ name }) => name);
    ctx.reply(projectPickerCard(ctx.lang, { names, current: ctx.chat.project?.name, held }));
  };

  async function enter(
    ctx: Context,
    project: Project,
    how: HowChosen,
    show: (card: Card) => unknown = ctx.reply,
  ): Promise<void> {
    conversations.choose(ctx, project);
    const offersSandbox = sandboxOffers.helps({ chat: ctx.chat.id, project });
    show(projectChosenCard(ctx.lang, { ...project, how, offersSandbox }));
    await router.release(ctx.chat, 'project');
  }

  async function open(ctx: Context, args: string): Promise<void> {
    const { project, created } = await findOrCreate(deps, ctx, args, (typed) => command('/project', typed));
    await enter(ctx, project, created ? 'created' : 'switched');
  }

  async function clone(ctx: Context, url: string): Promise<void> {
    if (isLocalUrl(url) && !ctx.isOwner) throw projectWords.refusal((t) => t.localClone);
    conversations.requireFreeToLeave(ctx.chat);
    const t = projectWords[ctx.lang];
    const edit = ctx.reply(notice('working', t.cloning));
    const project = await projects.clone(ctx.chat.workspace, url).catch((error: unknown) => {
      edit(cloneFailedCard(ctx.lang, error));
    });
    if (!project) return;
    // What was allowed in a deleted project of this name says nothing about the new one.
    rules.clear(project.path);
    await enter(ctx, project, 'cloned', edit);
  }

  async function add(ctx: Context, typed: string): Promise<void> {
    if (!ctx.isOwner) throw chatWords.refusal((t) => t.needs.owner);
    conversations.requireFreeToLeave(ctx.chat);
    await enter(ctx, projects.add(ctx.chat.workspace, typed), 'added');
  }

  function remove(ctx: Context, typed: string): void {
    if (!ctx.isOwner) throw chatWords.refusal((t) => t.needs.owner);
    if (!typed) throw projectWords.refusal((t) => t.removeWhat);
    const project = projects.remove(ctx.chat.workspace, typed);
    if (!project) throw projectWords.refusal((t) => t.notRemovable(typed));
    chats.forget(project);
    ctx.reply(notice('neutral', projectWords[ctx.lang].removed(project.name)));
  }

  return {
    noProject(ctx) {
      if (projects.list(ctx.chat.workspace).length === 0) return open(ctx, FIRST_PROJECT);
      return showPicker(ctx, true);
    },
    commands: [
      {
        name: '/project',
        role: 'member',
        group: 'basics',
        ...projectWords.help('project'),
        run(ctx, args) {
          const { word, rest } = firstWord(args);
          if (word === 'add') return add(ctx, unquote(rest));
          if (word === 'remove') return remove(ctx, unquote(rest));
          const target = unquote(args);
          const meansList = /^list$/i.test(target) && !existsSync(projects.locate(ctx.chat.workspace, target).path);
          if (!target || meansList) return showPicker(ctx, false);
          return REMOTE_URL.test(target) || isLocalUrl(target) ? clone(ctx, target) : open(ctx, args);
        },
      },
    ],
  };
}
