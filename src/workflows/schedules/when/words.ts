// What the words of a time can say. `chinese.ts` and `english.ts` fill this in, and `resolve.ts` makes times of it.

export type Period = 'small-hours' | 'morning' | 'noon' | 'afternoon' | 'evening' | 'am' | 'pm';

export interface TimeOfDay {
  hour: number;
  minute: number;
  period?: Period;
  /** Written as on a 24-hour clock, so it needs no period. */
  exact?: boolean;
}

/** Weekdays count from Sunday, 0. */
export type Days =
  | { kind: 'daily' }
  | { kind: 'weekly'; weekdays: number[]; everyWeeks?: number }
  /** Cron's fields for the day of the month, the month and the weekday. */
  | { kind: 'monthly'; day: string; month?: number; weekday?: string }
  | { kind: 'from-today'; days: number }
  /** Without `weeksAhead`, the next such day. English "next Friday" may mean that, or the one in the coming week. */
  | { kind: 'weekday'; weekday: number; weeksAhead?: number | 'next' }
  | { kind: 'date'; year?: number; month?: number; day: number };

export interface TimeParts {
  days?: Days;
  /** The weekday that was named beside a date, as in "Friday, Jan 8". */
  weekdayOfDate?: number;
  /** "Every two hours". */
  everyMs?: number;
  /** "Every hour at a quarter past". */
  pastTheHour?: number;
  /** "In two hours". */
  delayMs?: number;
  /** One that no time has followed yet, as in 明天下午. */
  period?: Period;
  times: TimeOfDay[];
  zone?: string;
}

/** One way of saying part of a time. `read` gives what it adds, or nothing if the words do not belong here. */
export interface Phrasing {
  pattern: RegExp;
  read(groups: (string | undefined)[], before: TimeParts): Partial<TimeParts> | undefined;
}

export const phrasing = (source: string, read: Phrasing['read']): Phrasing => ({
  pattern: new RegExp(`^(?:${source})`),
  read,
});

export const weekly = (weekdays: number[], everyWeeks?: number): Partial<TimeParts> => ({
  days: { kind: 'weekly', weekdays, everyWeeks },
});

export const onDate = (year: string | undefined, month: number | undefined, day: number): Partial<TimeParts> => ({
  days: { kind: 'date', year: year ? Number(year) : undefined, month, day },
});

export type Recurring = Extract<Days, { kind: 'daily' | 'weekly' | 'monthly' }>;

export const recurs = (days?: Days): days is Recurring => ['daily', 'weekly', 'monthly'].includes(days?.kind ?? '');

/** A time's own period, or else the one before it. In "tonight at 2am" and 今晚凌晨 2 点, it is still that night. */
export function periodFor(hour: number, own: Period | undefined, before: Period | undefined): Period | undefined {
  const isSameNight = before === 'evening' && (own === 'am' || own === 'small-hours') && hour % 12 < 5;
  return isSameNight ? before : (own ?? before);
}

export const WORKDAYS = [1, 2, 3, 4, 5];
export const WEEKEND = [6, 0];

/** The weekdays of a list in which `-` stands for "through". */
export function weekdaysIn(items: (number | '-')[]): number[] {
  const days: number[] = [];
  for (const [at, item] of items.entries()) {
    if (item === '-') continue;
    const from = items[at - 1] === '-' ? days.at(-1) : undefined;
    for (let day = from ?? item; day !== item; day = (day + 1) % 7) days.push(day);
    days.push(item);
  }
  return [...new Set(days)];
}
