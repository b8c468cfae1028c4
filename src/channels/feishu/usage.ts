import * as z from 'zod';
import { HOUR_MS } from '../../clock.ts';
import type { Document, Store } from '../../store/store.ts';

const Count = z.object({ month: z.string(), calls: z.number() });
const BEIJING_MS = 8 * HOUR_MS;

/** Feishu's month, which turns at midnight in Beijing. */
export const thisMonth = (): string => new Date(Date.now() + BEIJING_MS).toISOString().slice(0, 7);

/** This month's billed calls. They are counted in memory and written by `save`. */
export class ApiUsage {
  private readonly count: Document<z.infer<typeof Count>>;

  constructor(
    store: Store,
    readonly limit: number,
  ) {
    this.count = store.document('feishu-usage', Count, { month: thisMonth(), calls: 0 });
  }

  get calls(): number {
    return this.count.data.month === thisMonth() ? this.count.data.calls : 0;
  }

  add(): void {
    this.count.data = { month: thisMonth(), calls: this.calls + 1 };
  }

  save(): void {
    this.count.write();
  }
}
