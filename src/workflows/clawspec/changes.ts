import { dirname } from 'node:path';
import { changeWords, stepButton, takeOverButton } from '../../../cards/clawspec/change.ts';
import type { ChatId } from '../../chat/channel.ts';
import type { Config } from '../../config.ts';
import { userHome } from '../../env.ts';
import { type Checkout, withCheckout } from '../../projects/checkout.ts';
import { isInside, isRepository } from '../../projects/paths.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import { Change } from './change.ts';

/** Every change. All of it is synchronous, so two chats can never both open one in the same repository. */
export class ChangeRecords {
  private readonly records: Collection<Change>;
  private readonly closed: Collection<Change>;
  private readonly unfinished: Map<string, Change>;

  constructor(
    store: Store,
    private readonly config: Config,
  ) {
    this.records = store.collection('changes', withCheckout(Change));
    this.closed = store.collection('closed-changes', withCheckout(Change));
    this.unfinished = new Map(this.records.all().map((change) => [change.id, change]));
  }

  get all(): Change[] {
    return [...this.unfinished.values()];
  }

  /** An unfinished change, as it is now. */
  get(id: string): Change | undefined {
    return this.unfinished.get(id);
  }

  past(id: string): Change | undefined {
    return this.closed.get(id);
  }

  of(chat: ChatId): Change | undefined {
    return this.all.find((change) => change.chat === chat);
  }

  /** The chat's change, or a refusal that says how to start one. */
  require(chat: ChatId): Change {
    const change = this.of(chat);
    if (change) return change;
    throw changeWords.refusal(
      (t) => t.none,
      (t) => [stepButton(t, 'status')],
    );
  }

  /** The change that a button was made for, if it is still this chat's. */
  requireOwn(chat: ChatId, id: string): Change {
    const change = this.get(id);
    if (change?.chat !== chat) throw changeWords.refusal((t) => t.over);
    return change;
  }

  /** The change, of any chat, whose repository this checkout shares. */
  in(checkout: Checkout): Change | undefined {
    const own = this.repositoryOf(checkout);
    return this.all.find(({ repository }) => isInside(repository, own) || isInside(own, repository));
  }

  /** The repository around a checkout. One that holds the whole home folder, as for dotfiles, does not count. */
  repositoryOf({ folder: path }: Checkout): string {
    const homes = [this.config.home, userHome(this.config.childEnv)];
    for (let folder = path; !homes.some((home) => isInside(folder, home)); folder = dirname(folder)) {
      if (isRepository(folder)) return folder;
      if (folder === dirname(folder)) break;
    }
    return path;
  }

  /** Refuses if the chat has an unfinished change. */
  requireNone(chat: ChatId): void {
    const change = this.of(chat);
    if (change) throw unfinished(change);
  }

  /** Refuses if the chat or the repository has an unfinished change already. */
  requireRoom(chat: ChatId, checkout: Checkout): void {
    this.requireNone(chat);
    const other = this.in(checkout);
    if (!other) return;
    throw changeWords.refusal(
      (t) => t.elsewhere(other.title),
      (t) => [takeOverButton(t, other.id)],
    );
  }

  open(change: Change): Change {
    this.requireRoom(change.chat, change.checkout);
    return this.put(change);
  }

  /** Does nothing to a change that has been closed meanwhile. */
  update(id: string, amend: (change: Change) => Partial<Change>): Change | undefined {
    const change = this.get(id);
    return change && this.put({ ...change, ...amend(change) });
  }

  close({ id }: Change): void {
    // Write it again first, since closed changes are pruned by the age of their files.
    if (this.update(id, () => ({}))) this.records.move(id, this.closed);
    this.unfinished.delete(id);
  }

  private put(change: Change): Change {
    this.records.put(change.id, change);
    this.unfinished.set(change.id, change);
    return change;
  }
}

export const unfinished = ({ id, title }: Change): Error =>
  changeWords.refusal(
    (t) => t.unfinished(title),
    (t) => (['continue', 'archive', 'cancel'] as const).map((name) => stepButton(t, name, id)),
  );
