import * as z from 'zod';
import type { Person } from '../../cards/card.ts';
import { addTokens, Tokens } from '../agents/schemas.ts';
import type { Clock } from '../clock.ts';
import { PersonSchema } from '../person.ts';
import type { Project } from '../projects/projects.ts';
import type { Collection } from '../store/collection.ts';
import type { Store } from '../store/store.ts';

/** What one person has used of one agent in one project. Nobody is named for a turn at the desk. */
const PersonUsage = z.object({
  agent: z.string(),
  project: z.object({ name: z.string(), path: z.string() }).optional(),
  person: PersonSchema.optional(),
  tokens: Tokens,
});
export type PersonUsage = z.infer<typeof PersonUsage>;

/** `tokens.json`, which is no longer written: by month, then by agent. */
const ByAgent = z.record(z.string(), z.record(z.string(), Tokens));

/** Adds up the uses that have the same key, the largest first. Those without one are left out. */
export function totalsBy(uses: PersonUsage[], keyOf: (use: PersonUsage) => string | undefined): PersonUsage[] {
  const totals = new Map<string, PersonUsage>();
  for (const use of uses) {
    const key = keyOf(use);
    if (key === undefined) continue;
    const earlier = totals.get(key);
    totals.set(key, earlier ? { ...use, tokens: addTokens(earlier.tokens, use.tokens) } : use);
  }
  const size = ({ tokens }: PersonUsage): number => tokens.input + tokens.output;
  return [...totals.values()].sort((a, b) => size(b) - size(a));
}

/** The tokens used, in one document a month. */
export class Usage {
  private readonly months: Collection<PersonUsage[]>;
  private readonly byAgent: z.infer<typeof ByAgent>;

  constructor(
    store: Pick<Store, 'collection' | 'document'>,
    private readonly clock: Pick<Clock, 'now'>,
  ) {
    this.months = store.collection('tokens-by-month', z.array(PersonUsage));
    this.byAgent = store.document('tokens', ByAgent, {}).data;
  }

  get thisMonth(): PersonUsage[] {
    const { month } = this;
    const unattributed = Object.entries(this.byAgent[month] ?? {}).map(([agent, tokens]) => ({ agent, tokens }));
    return this.months.get(month) ?? unattributed;
  }

  add(use: { agent: string; project: Project; person?: Person; tokens: Tokens }): void {
    const keyOf = ({ agent, project, person }: PersonUsage): string =>
      JSON.stringify([agent, project?.path, person?.id]);
    this.months.put(this.month, totalsBy([...this.thisMonth, use], keyOf));
  }

  private get month(): string {
    return new Date(this.clock.now()).toISOString().slice(0, 7);
  }
}
