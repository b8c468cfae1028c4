import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { withCheckout } from '../projects/checkout.ts';
import type { Collection } from '../store/collection.ts';
import type { Store } from '../store/store.ts';
import { addToJournal, replayJournal, type WorkEvent } from './journal.ts';
import { isDormant, SessionRecord } from './record.ts';

/** Stored sessions, in two folders, so that a start reads only those that may have something going. */
export class SessionRecords {
  private readonly active: Collection<SessionRecord>;
  private readonly dormant: Collection<SessionRecord>;
  private readonly journalOf: (id: string) => string;

  constructor(store: Pick<Store, 'collection' | 'folder'>) {
    const journals = store.folder('journals');
    this.journalOf = (id) => join(journals, `${id}.jsonl`);
    const schema = withCheckout(SessionRecord);
    this.active = store.collection('sessions', schema);
    this.dormant = store.collection('dormant-sessions', schema);
  }

  /** The sessions that a start has to take up. */
  loadActive(): SessionRecord[] {
    const all = this.active.all();
    for (const { id } of all.filter(isDormant)) this.active.move(id, this.dormant);
    return all.filter((record) => !isDormant(record)).map((record) => replayJournal(this.journalOf(record.id), record));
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
      addToJournal(this.journalOf(record.id), work);
      return;
    }
    this.active.put(record.id, record);
    rmSync(this.journalOf(record.id), { force: true });
    if (isDormant(record)) this.active.move(record.id, this.dormant);
  }

  delete(id: string): void {
    this.dormant.delete(id);
    this.active.delete(id);
  }
}
