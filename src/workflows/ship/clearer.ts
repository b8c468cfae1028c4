import type { Card, Person } from '../../../cards/card.ts';
import { type Clearing, mergedCard } from '../../../cards/ship/outcome.ts';
import { isNothing } from '../../projects/branches/unshipped.ts';
import type { Checkout } from '../../projects/checkout.ts';
import { answeredNo } from '../../projects/git.ts';
import { type Places, Repository } from '../../projects/shipping/repository.ts';
import { fetchTips, type ShipRoute } from '../../projects/shipping/route.ts';
import type { Needs } from '../needs.ts';

export type ClearerDependencies = Needs<'branches' | 'chats' | 'config' | 'log' | 'runs' | 'sessions'>;

export interface Merge {
  chat: string;
  checkout: Checkout;
  places: Places;
  route: ShipRoute;
  title: string;
  /** The last commit that was merged. */
  head: string;
  url?: string;
  notify?: Person;
}

/** Whether a turn or a run has yet to end in this checkout. */
const isBusy = ({ sessions, runs }: Pick<ClearerDependencies, 'sessions' | 'runs'>, { folder }: Checkout): boolean =>
  runs.openIn({ folder }).length > 0 ||
  sessions.all.some(({ checkout, current, queue }) => checkout.folder === folder && (current || queue.length > 0));

/** Clears a merged branch away, unless it holds work that was not merged. */
export class Clearer {
  constructor(private readonly deps: ClearerDependencies) {}

  /** Resolves to the card that tells of the merge, and of what became of the branch. */
  async afterMerge(merge: Merge): Promise<Card> {
    const { chats, log } = this.deps;
    const clearing = await this.clear(merge).catch((err: unknown): Clearing => {
      log.warn({ err }, 'could not clear a merged branch away');
      return { kind: 'failed' };
    });
    return mergedCard(chats.get(merge.chat).lang, { ...merge, ...merge.route, clearing });
  }

  private async clear({ checkout, places, route, head }: Merge): Promise<Clearing> {
    const { branches, config } = this.deps;
    if (!checkout.branch) return { kind: 'own-folder' };
    const repository = new Repository(config, places);
    const { branch: pushed } = await fetchTips(repository, route);
    if (pushed && pushed !== head) return { kind: 'pushed-since' };
    // It has gone already if a crash cut this short.
    const branch = branches.at(checkout.folder);
    if (branch) {
      const unshipped = await branches.unshipped(branch);
      if (!isNothing(unshipped)) return { kind: 'unshipped', ...unshipped };
      if (isBusy(this.deps, checkout)) return { kind: 'busy' };
      await branches.remove(branch.id, 'merged');
    }
    if (pushed && route.remote) {
      // The server's rules may keep it.
      await repository
        .inProject(['push', '--delete', '--', route.remote.name, `refs/heads/${route.branch}`])
        .catch(answeredNo);
    }
    return { kind: 'cleared' };
  }
}
