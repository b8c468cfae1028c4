import { projectWords } from '../../../cards/basics/project.ts';
import { branchReadyCard, branchWords, noBranchCard } from '../../../cards/branches.ts';
import { command, shortcut } from '../../../cards/card.ts';
import { notice } from '../../../cards/common.ts';
import { explain } from '../../../cards/wording.ts';
import { upToRepository } from '../../agents/files.ts';
import type { ChatId } from '../../chat/channel.ts';
import { firstWord } from '../../chat/parse.ts';
import type { Context } from '../../chat/workflow.ts';
import { type Branch, checkoutOf } from '../../projects/branches/record.ts';
import { isRepository } from '../../projects/paths.ts';
import { isFolder, type Project } from '../../projects/projects.ts';
import type { Needs } from '../needs.ts';
import type { BranchSetup } from './setup.ts';

export interface BranchStarterDependencies extends Needs<'branches' | 'secrets' | 'clock'> {
  branchSetup: BranchSetup;
}

/** The reason for which messages are held while no branch can be made. */
export const AWAITS_BRANCH = 'branch';

/** A checkout that takes longer than this is worth a card of its own, which costs a call. */
const SLOW_MS = 4000;

/** Gives a chat the branch that it is waiting for. */
export class BranchStarter {
  private readonly starting = new Map<ChatId, Promise<void>>();

  constructor(private readonly deps: BranchStarterDependencies) {}

  /** When it resolves, the chat has a checkout: a branch, or the folder of a project that cannot have one. */
  start(ctx: Context, task: string): Promise<void> {
    const { id } = ctx.chat;
    const starting = this.starting.get(id) ?? this.settle(ctx, task).finally(() => this.starting.delete(id));
    this.starting.set(id, starting);
    return starting;
  }

  private async settle(ctx: Context, task: string): Promise<void> {
    const { branches, branchSetup } = this.deps;
    const { chat, lang } = ctx;
    const lost = chat.checkout && branches.at(chat.checkout.folder);
    if (lost && !isFolder(lost.root)) await branches.remove(lost.id, 'discarded');
    const { checkout } = chat;
    if (checkout && !isFolder(checkout.folder)) throw projectWords.refusal((t) => t.gone(checkout.folder));
    if (checkout) return;
    const project = ctx.project();
    if (!(await branches.canBranch(project))) {
      chat.setPlace(project, { state: 'project-folder' });
      if (upToRepository(project.path).some(isRepository)) ctx.show(`${ctx.id}/branch`, noBranchCard(lang, project));
      return;
    }
    const branch = await this.create(ctx, project, task);
    await branchSetup.run(branch, ctx.address, ctx.signal);
    ctx.signal.throwIfAborted();
    chat.setPlace(project, { state: 'branch', branch: branch.name, folder: branch.folder });
  }

  private async create(ctx: Context, project: Project, task: string): Promise<Branch> {
    const { branches, secrets, clock } = this.deps;
    const { chat, lang, person } = ctx;
    const place = chat.placeIn(project);
    const former = place?.state === 'removed' ? place : undefined;
    const key = `${ctx.id}/branch`;
    const cancel = clock.after(SLOW_MS, () => ctx.show(key, notice('working', branchWords[lang].preparing)));
    try {
      const branch = await branches.create({
        cause: `${chat.id}/${former?.branch ?? ''}`,
        project,
        task: secrets.hide(task, chat.id),
        chat: chat.id,
        asker: person,
        formerRoot: former?.root,
      });
      const mode = chat.modeIn(checkoutOf(branch));
      ctx.show(key, branchReadyCard(lang, { ...branch, mode }));
      return branch;
    } catch (error) {
      if (ctx.message && firstWord(ctx.message.text).word !== '/branch') ctx.hold(AWAITS_BRANCH);
      throw branchWords.refusal(
        (t) => t.failed(explain(lang, error)),
        (t) => [shortcut(t.retry, command('/branch', 'on')), shortcut(t.toProject, command('/branch', 'off'))],
      );
    } finally {
      cancel();
    }
  }
}
