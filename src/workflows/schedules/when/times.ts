// When a schedule is due.
import { Cron } from 'croner';
import * as z from 'zod';
import { DAY_MS, MINUTE_MS } from '../../../clock.ts';

/** Keeps the first `length` days of every `period`, counted from the day `from`: every third day, every other week. */
const Stride = z.object({ from: z.number(), period: z.number(), length: z.number() });

/** The times of a schedule. `zone` is the time zone in which they are meant and shown. */
export const When = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('once'), zone: z.string(), at: z.number() }),
  z.object({ kind: z.literal('interval'), zone: z.string(), from: z.number(), everyMs: z.number().positive() }),
  z.object({ kind: z.literal('cron'), zone: z.string(), patterns: z.array(z.string()), stride: Stride.optional() }),
]);
export type When = z.infer<typeof When>;

export const machineZone = (): string => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The date that a calendar in `zone` shows at this moment, as days since 1970. */
export function dayAt(time: number, zone: string): number {
  const isoDate = new Date(time).toLocaleDateString('sv', { timeZone: zone });
  return Date.parse(isoDate) / DAY_MS;
}

/** Throws if the pattern is not valid. */
export function nextMatch(pattern: string, zone: string, after: number): number | undefined {
  const cron = new Cron(pattern, { timezone: zone });
  // While an hour repeats at the end of daylight saving, the library can answer with a time from its first pass.
  for (let from = after; ; from += MINUTE_MS) {
    const next = cron.nextRun(new Date(from))?.getTime();
    if (next === undefined || next > after) return next;
  }
}

/** The first due time that is later than `after`. */
export function nextDue(when: When, after: number): number | undefined {
  if (when.kind === 'once') return when.at > after ? when.at : undefined;
  if (when.kind === 'interval') {
    const passed = Math.max(0, Math.floor((after - when.from) / when.everyMs));
    return when.from + (passed + 1) * when.everyMs;
  }
  const { patterns, zone, stride } = when;
  for (let from = after; ; ) {
    const matches = patterns.flatMap((pattern) => nextMatch(pattern, zone, from) ?? []);
    if (matches.length === 0) return undefined;
    from = Math.min(...matches);
    if (!stride || Math.abs(dayAt(from, zone) - stride.from) % stride.period < stride.length) return from;
  }
}

export function upcoming(when: When, after: number, count: number): number[] {
  const next = count > 0 ? nextDue(when, after) : undefined;
  return next === undefined ? [] : [next, ...upcoming(when, next, count - 1)];
}
