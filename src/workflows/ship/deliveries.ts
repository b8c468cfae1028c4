import type { Card, Person } from '../../../cards/card.ts';
import { pushedCard, shippedCard } from '../../../cards/ship/outcome.ts';
import { shipButton } from '../../../cards/ship/parts.ts';
import { shipWords } from '../../../cards/ship/words.ts';
import { LOCAL_PERSON } from '../../chat/channel.ts';
import type { Description, Forge, PullRequest } from '../../projects/forges/forge.ts';
import { linkToOpen } from '../../projects/forges/hosted.ts';
import { openForge } from '../../projects/forges/index.ts';
import { answeredNo } from '../../projects/git.ts';
import { noteShipped, reword, withTrailers } from '../../projects/shipping/credit.ts';
import { mergeLocally, push } from '../../projects/shipping/deliver.ts';
import { Repository } from '../../projects/shipping/repository.ts';
import { currentBranch, type ShipRoute } from '../../projects/shipping/route.ts';
import { adoptCommit, captureWork, makeCommit } from '../../projects/shipping/work.ts';
import type { Needs } from '../needs.ts';
import type { Clearer } from './clearer.ts';
import { creditsFor, withCredit } from './describe.ts';
import type { Follower } from './follower.ts';
import type { Preview, Shipment } from './shipment.ts';

export interface DeliveryDependencies extends Needs<'branches' | 'chats' | 'config' | 'names' | 'secrets'> {
  clearer: Pick<Clearer, 'afterMerge'>;
  follower: Pick<Follower, 'follow'>;
}

/** What follows Confirm. Each step first looks whether it has been done, so all of it can be repeated after a crash. */
export class Deliveries {
  constructor(private readonly deps: DeliveryDependencies) {}

  /** Makes the commit, and moves no branch. Refuses if the checkout is no longer as it was previewed. */
  async commit(shipment: Shipment, { places, route, work, contents, draft }: Preview, by: Person): Promise<string> {
    const repository = new Repository(this.deps.config, places);
    const now = await captureWork(repository, shipment.withSecretFiles);
    const hasSwitched = !shipment.checkout.branch && (await currentBranch(repository)) !== route.branch;
    if (now.head !== work.head || now.tree !== work.tree || hasSwitched) {
      throw shipWords.refusal(
        (t) => t.changedSince,
        (t) => [shipButton(t.previewAgain, shipment.checkout)],
      );
    }
    const askers = await this.askers(shipment, by, repository);
    const head = await reword(repository, work.head, contents.unpublished, (message) =>
      withTrailers(this.deps.secrets.hide(message, shipment.chat), creditsFor(askers)),
    );
    return makeCommit(repository, { ...work, head }, `${withCredit(draft.subject, askers)}\n`);
  }

  /** Takes the commit to the far end, and resolves to the card that says so. */
  async deliver(shipment: Shipment, preview: Preview, by: Person, commit: string): Promise<Card> {
    const { branches, chats, clearer, config, follower } = this.deps;
    const { chat, checkout, asker, replyTo } = shipment;
    const { places, route, work, draft, contents } = preview;
    const { lang } = chats.get(chat);
    const { remote } = route;
    const repository = new Repository(config, places);
    const askers = await this.askers(shipment, by, repository);

    if (!remote) {
      // A crash may have come after the folder was cleared away.
      if (!checkout.branch || branches.at(checkout.folder)) {
        await adoptCommit(repository, work, commit);
        await mergeLocally(repository, route, commit, `${withCredit(`Merge: ${draft.title}`, askers)}\n`);
        await noteShipped(repository, work.head);
      }
      return clearer.afterMerge({ chat, checkout, places, route, title: draft.title, head: commit });
    }

    await adoptCommit(repository, work, commit);
    const said = await push(repository, route, remote.name, commit);
    await noteShipped(repository, work.head);
    if (!remote.login) {
      const link = linkToOpen(said, remote.hosted, route.branch, route.base);
      return pushedCard(lang, { ...route, ...draft, remote: remote.name, link, body: withCredit(draft.body, askers) });
    }
    const pull = await openOrUpdate(openForge(config, remote.login), route, draft, askers);
    const draftedBody = draft.by === 'person' ? undefined : draft.body;
    const { login } = remote;
    const followed = follower.follow({ chat, checkout, asker, replyTo, places, route, login, pull, draftedBody });
    const updated = preview.updates === pull.number;
    return shippedCard(lang, { ...route, ...pull, followed, head: commit, updated, conflicts: contents.conflicts });
  }

  /** The local chat's person has no name of their own, so they get the one that git puts on their commits. */
  private async askers(shipment: Shipment, confirmer: Person, repository: Repository): Promise<Person[]> {
    const { branches, names } = this.deps;
    const { chat, checkout, asker, replyTo } = shipment;
    const people = await names.of([branches.at(checkout.folder)?.asker ?? asker, asker, confirmer], chat, replyTo);
    const gitName = await repository.inProject(['config', 'user.name']).catch(answeredNo);
    return people.map((person) => (person.id === LOCAL_PERSON.id ? { ...person, name: gitName } : person));
  }
}

async function openOrUpdate(
  forge: Forge,
  route: ShipRoute,
  { title, body }: Description,
  askers: Person[],
): Promise<PullRequest> {
  const existing = await forge.find(route.branch);
  const description = { title, body: withCredit(body, askers, existing?.body) };
  if (existing?.title === title && existing.body === description.body) return existing;
  if (existing) return forge.edit(existing.number, description);
  return forge.open(route.branch, route.base, description).catch(async (error: unknown) => {
    // The request may have arrived although its answer did not, or one from before a crash may have come first.
    const opened = await forge.find(route.branch);
    if (!opened) throw error;
    return opened;
  });
}
