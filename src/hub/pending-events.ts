import pLimit from 'p-limit';
import * as z from 'zod';
import { MachineEvent } from '../channels/nats/protocol.ts';
import type { Message } from '../chat/channel.ts';
import type { Clock } from '../clock.ts';
import type { Collection } from '../store/collection.ts';
import type { Store } from '../store/store.ts';

const Pending = z.object({
  order: z.number(),
  event: MachineEvent,
  /** Somebody is waiting for an answer, and has not been told that the machine is away. */
  awaited: z.boolean(),
});
type Pending = z.infer<typeof Pending>;

interface Dependencies {
  store: Store;
  clock: Clock;
  /** Resolves to false if the broker cannot be reached. */
  publish(event: MachineEvent): Promise<boolean>;
  /** How long the machine may take before it counts as offline. */
  patienceMs(): number;
  notTaken(message: Message): void;
}

/**
 * The hub's copy of each event that a machine has not yet taken. The broker may be down when one arrives, and it syncs
 * its own disk only every two minutes. An event may be published twice; the machine's inbox drops the repeat.
 */
export class PendingEvents {
  private readonly stored: Collection<Pending>;
  /** In order. */
  private unpublished = new Set<MachineEvent>();
  /** By event id. Each cancels the timer that would tell the chat that the machine is offline. */
  private readonly timers = new Map<string, () => void>();
  private readonly oneAtATime = pLimit(1);
  private order = Date.now();

  constructor(private readonly deps: Dependencies) {
    this.stored = deps.store.collection('pending', Pending);
    for (const pending of this.stored.all()) this.watch(pending);
  }

  add(event: MachineEvent, awaited: boolean): void {
    const pending = { order: this.order++, event, awaited };
    this.stored.put(event.id, pending);
    this.watch(pending);
    this.unpublished.add(event);
    void this.oneAtATime(() => this.publish());
  }

  /** For a new connection, since the broker may have lost some. `clear` removes those that it still has. */
  publishAgain(clear: () => Promise<unknown>): Promise<void> {
    return this.oneAtATime(async () => {
      await clear();
      const all = this.stored.all().sort((a, b) => a.order - b.order);
      this.unpublished = new Set(all.map(({ event }) => event));
      await this.publish();
    });
  }

  taken(id: string): void {
    this.timers.get(id)?.();
    this.timers.delete(id);
    this.stored.delete(id);
  }

  stop(): void {
    for (const cancel of this.timers.values()) cancel();
  }

  private async publish(): Promise<void> {
    for (const event of this.unpublished) {
      if (!(await this.deps.publish(event))) return;
      this.unpublished.delete(event);
    }
  }

  private watch(pending: Pending): void {
    const { event, awaited } = pending;
    if (!awaited || event.kind !== 'message') return;
    const cancel = this.deps.clock.after(this.deps.patienceMs(), () => {
      this.timers.delete(event.id);
      this.deps.notTaken(event.message);
      this.stored.put(event.id, { ...pending, awaited: false });
    });
    this.timers.set(event.id, cancel);
  }
}
