import { withCheckout } from '../projects/checkout.ts';
import type { Collection } from '../store/collection.ts';
import type { Store } from '../store/store.ts';
import { Journal, type WorkEvent } from './journal.ts';
import { isDormant, SessionRecord } from './record.ts';

/** Stored sessions, in two folders, so that a start reads only those that may have something going. */
export class SessionRecords {
  private readonly active: Collection<SessionRecord>;
  private readonly dormant: Collection<SessionRecord>;
  private readonly journal: Journal;

  constructor(store: Pick<Store, 'collection' | 'folder'>) {
    this.journal = new Journal(store.folder('journals'));
    const schema = withCheckout(SessionRecord);
    this.active = store.collection('sessions', schema);
    this.dormant = store.collection('dormant-sessions', schema);
  }

  /** The sessions that a start has to take up. */
  loadActive(): SessionRecord[] {
    const all = this.active.all();
    for (const { id } of all.filter(isDormant)) this.active.move(id, this.dormant);
    return all.filter((record) => !isDormant(record)).map((record) => this.journal.replay(record));
  }

  /** A session that has woken keeps an outdated copy among the dormant ones, until it next falls asleep. */
  get(id: string): SessionRecord | undefined {
    return this.active.get(id) ?? this.dormant.get(id);
  }

  ids(): string[] {
    return [...new Set([...this.active.ids(), ...this.dormant.ids()])];
  }

  /** With `work`, that is all that has changed since the last call. */
  put(record: SessionRecord, work?: WorkEvent): void {
    if (work) {
      this.journal.add(record.id, work);
      return;
    }
    this.active.put(record.id, record);
    this.journal.clear(record.id);
    if (isDormant(record)) this.active.move(record.id, this.dormant);
  }

  delete(id: string): void {
    this.dormant.delete(id);
    this.active.delete(id);
  }
}
