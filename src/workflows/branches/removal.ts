import * as z from 'zod';
import { branchWords, discardCard } from '../../../cards/branches.ts';
import { chatWords } from '../../../cards/chat.ts';
import { notice } from '../../../cards/common.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import { DAY_MS } from '../../clock.ts';
import type { Branch } from '../../projects/branches/record.ts';
import { isNothing } from '../../projects/branches/unshipped.ts';
import type { Checkout } from '../../projects/checkout.ts';
import { digest } from '../../store/store.ts';
import type { Needs } from '../needs.ts';

type Dependencies = Needs<
  'access' | 'branches' | 'chats' | 'sessions' | 'runs' | 'changes' | 'snapshots' | 'clock' | 'log'
>;

const IDLE_MS = 7 * DAY_MS;

const on = <Work extends { checkout: Checkout }>({ folder }: Branch, all: Work[]): Work[] =>
  all.filter(({ checkout }) => checkout.folder === folder);

/** How branches end: cleared away when idle with nothing unshipped, or discarded by a person. */
export function branchRemovalWorkflow(deps: Dependencies): Workflow {
  const { access, branches, chats, sessions, runs, changes, snapshots, clock, log } = deps;

  // The chat leaves first, so that a message which arrives meanwhile starts a new branch.
  branches.events.on('removing', async (branch) => {
    const { project, folder, root, name, asker } = branch;
    const chat = chats.get(branch.chat);
    const place = chat.placeIn(project);
    if (place?.state === 'branch' && place.folder === folder) {
      chat.setPlace(project, { state: 'removed', branch: name, root });
    }
    await Promise.all(runs.openIn(branch).map(({ id }) => runs.cancel(id)));
    await Promise.all(on(branch, sessions.all).map((session) => session.close(asker, { kind: 'cleared' })));
    for (const change of on(branch, changes.all)) {
      changes.close(change);
      snapshots.hold(folder, false);
    }
  });

  const isBusy = (branch: Branch): boolean =>
    runs.openIn(branch).length > 0 ||
    on(branch, sessions.all).some(({ state }) => state !== 'asleep' && state !== 'idle');

  function isIdle(branch: Branch): boolean {
    const isOld = (time: number): boolean => clock.now() - time > IDLE_MS;
    if (!isOld(branch.createdAt) || branch.pullRequest?.state === 'open') return false;
    if (isBusy(branch) || on(branch, changes.all).length > 0) return false;
    return on(branch, sessions.loadAll()).every(({ usedAt }) => isOld(usedAt));
  }

  async function clearIdle(): Promise<void> {
    for (const branch of branches.all) {
      try {
        // Asked twice, since someone may have come back while git was looking.
        const clears = isIdle(branch) && isNothing(await branches.unshipped(branch)) && isIdle(branch);
        if (clears) await branches.remove(branch.id, 'idle');
      } catch (err) {
        log.warn({ err, folder: branch.root }, 'could not clear an idle branch');
      }
    }
    clock.after(DAY_MS, () => void clearIdle());
  }

  /** `seen` stands for what the person was shown. If there is more to lose by now, they are asked again. */
  async function discard(ctx: Context, { id, seen }: { id: string; seen?: string }): Promise<void> {
    const branch = branches.get(id);
    if (!branch) throw chatWords.refusal((t) => t.expired);
    const unshipped = await branches.unshipped(branch);
    if (isBusy(branch)) throw branchWords.refusal((t) => t.busy);
    const shown = digest(JSON.stringify(unshipped));
    if (seen !== shown) {
      const intent = { action: 'discard-branch', data: { id, seen: shown } };
      return void ctx.reply(discardCard(ctx.lang, { name: branch.name, unshipped, intent }));
    }
    await branches.remove(id, 'discarded');
    ctx.reply(notice('neutral', branchWords[ctx.lang].discarded(branch.name)));
  }

  return {
    start: () => void clearIdle(),
    actions: [
      action({
        name: 'discard-branch',
        role: 'member',
        data: z.object({ id: z.string(), seen: z.string().optional() }),
        check({ id }, _form, person) {
          const mayDiscard = person.id === branches.get(id)?.asker.id || access.has(person, 'owner');
          if (!mayDiscard) throw branchWords.refusal((t) => t.notYours);
        },
        run: discard,
      }),
    ],
  };
}
