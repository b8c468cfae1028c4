import { branchCard, branchRows, branchWords, movedCard, setupChosenCard } from '../../../cards/branches.ts';
import { type Block, facts } from '../../../cards/card.ts';
import { chatWords } from '../../../cards/chat.ts';
import { roomOf } from '../../chat/channel.ts';
import type { Chat } from '../../chat/chats.ts';
import { cleanCommand, firstWord } from '../../chat/parse.ts';
import type { Context, Workflow } from '../../chat/workflow.ts';
import type { Branch } from '../../projects/branches/record.ts';
import type { Needs } from '../needs.ts';
import { type SharedFolderDependencies, watchSharedFolders } from './shared-folder.ts';
import { AWAITS_BRANCH, BranchStarter, type BranchStarterDependencies } from './starter.ts';

type Dependencies = BranchStarterDependencies &
  SharedFolderDependencies &
  Needs<'agents' | 'router' | 'conversations' | 'changes' | 'results'>;

const ON = /^(on|开|开启|打开)$/;
const OFF = /^(off|none|关|关闭|取消)$/i;

/** Where a chat works: on a branch of its own, or in its project's folder. */
export function branchWorkflow(deps: Dependencies): Workflow {
  const { branches, branchSetup, router, conversations, changes, results } = deps;
  const starter = new BranchStarter(deps);
  watchSharedFolders(deps);
  // A listener for each agent, so that one failure does not stop the others.
  for (const agent of deps.agents.enabled) {
    branches.events.on('created', ({ project, root }) => agent.extendTrust?.(project.path, root));
  }

  const branchOf = ({ checkout }: Chat): Branch | undefined => checkout && branches.at(checkout.folder);

  async function show(ctx: Context): Promise<void> {
    const { chat, lang } = ctx;
    const project = ctx.project();
    const own = branchOf(chat);
    const isNeighbour = (other: Branch): boolean =>
      other.id !== own?.id && other.project.path === project.path && roomOf(other.chat) === roomOf(chat.id);
    const view = {
      project: project.name,
      branch: own && { ...own, unshipped: await branches.unshipped(own) },
      awaited: !chat.checkout,
      setup: branchSetup.of(project),
      others: branches.all.filter(isNeighbour).sort((a, b) => b.createdAt - a.createdAt),
    };
    ctx.reply(branchCard(lang, view));
  }

  async function move(ctx: Context, to: 'branch' | 'project-folder', task = ''): Promise<void> {
    const { chat, lang } = ctx;
    const project = ctx.project();
    const from = chat.checkout;
    if (from && Boolean(from.branch) === (to === 'branch')) {
      await show(ctx);
      return router.release(chat, AWAITS_BRANCH);
    }
    changes.requireNone(chat.id);
    if (to === 'branch' && !(await branches.canBranch(project))) {
      throw branchWords.refusal((t) => t.noCommit(project.name));
    }
    const previous = conversations.existing(chat);
    conversations.handOver(ctx, () => {
      chat.update((record) => Object.assign(record, { wantsBranch: to === 'branch' }));
      // The project had no commit when the chat last asked.
      if (chat.placeIn(project)?.state === 'project-folder') chat.setPlace(project, undefined);
    });
    const isNew = !chat.checkout;
    const [last] = results.history(chat.id);
    if (isNew) await starter.start(ctx, task || (last?.title ?? ''));
    const view = {
      project: project.name,
      branch: chat.checkout?.branch,
      left: from?.branch,
      mode: chat.mode,
      stillWorking: previous !== undefined && previous.turns.length + previous.jobs.length > 0,
    };
    if (!isNew || previous) ctx.reply(movedCard(lang, view));
    await router.release(chat, AWAITS_BRANCH);
  }

  function setUp(ctx: Context, typed: string): Promise<void> | undefined {
    const line = cleanCommand(typed);
    if (!line) return show(ctx);
    if (!ctx.isOwner) throw chatWords.refusal((t) => t.needs.owner);
    const project = ctx.project();
    const chosen = OFF.test(line) ? undefined : line;
    branchSetup.set(project, chosen);
    ctx.reply(setupChosenCard(ctx.lang, project.name, chosen));
  }

  function run(ctx: Context, args: string): unknown {
    const { word, rest } = firstWord(args);
    if (!word) return show(ctx);
    if (ON.test(word)) return move(ctx, 'branch', rest);
    if (OFF.test(word)) return move(ctx, 'project-folder');
    if (word === 'setup') return setUp(ctx, rest);
    throw branchWords.refusal((t) => t.unknown(args));
  }

  function status(chat: Chat): Block[] {
    const branch = branchOf(chat);
    return branch ? [facts(branchRows(chat.lang, branch))] : [];
  }

  return {
    commands: [{ name: '/branch', role: 'member', group: 'files', ...branchWords.help('branch'), run }],
    status,
    startBranch(ctx, request) {
      const { word, rest } = firstWord(request);
      return starter.start(ctx, (router.command(word) && rest) || request);
    },
  };
}
