import pLimit, { type LimitFunction } from 'p-limit';

/** A queue for each key, such as a chat. Work under one key runs in order, and never waits for another key's. */
export class Queues {
  private readonly byKey = new Map<string, { inOrder: LimitFunction; size: number }>();

  /** Whether any work under this key is waiting or running. */
  has(key: string): boolean {
    return this.byKey.has(key);
  }

  async run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const queue = this.byKey.get(key) ?? { inOrder: pLimit(1), size: 0 };
    this.byKey.set(key, queue);
    queue.size++;
    try {
      return await queue.inOrder(work);
    } finally {
      if (--queue.size === 0) this.byKey.delete(key);
    }
  }
}
