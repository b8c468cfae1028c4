// From what was said to the times that it can mean.
import { scheduleWords } from '../../../../cards/schedules/words.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../clock.ts';
import { dayAt, nextDue, nextMatch, type When } from './times.ts';
import { type Days, type Period, type Recurring, recurs, type TimeOfDay, type TimeParts } from './words.ts';

const DAY_MINUTES = 24 * 60;
/** A bare 9 to 12 is the same hour on a 24-hour clock and in a working day. A bare 1 to 8 is not. */
const LAST_UNCLEAR_HOUR = 8;
const MOST_READINGS = 8;
const LONGEST_MS = 366 * DAY_MS;
/** What is offered when no time of day was given. */
const USUAL_HOURS: Partial<Record<Period, number[]>> = {
  'small-hours': [1, 3, 5],
  morning: [8, 9, 10],
  noon: [12],
  afternoon: [14, 15, 17],
  evening: [19, 20, 22],
};

const unclear = (): Error => scheduleWords.refusal((t) => t.unclear);
const impossible = (): Error => scheduleWords.refusal((t) => t.impossible);

/** From 24 on, it is the night after the day that was named. */
function hourIn(period: Period, hour: number): number {
  const isMorning = period === 'am' || period === 'morning' || period === 'small-hours';
  if (hour > 12 && isMorning) throw impossible();
  if (hour > 12) return hour;
  if (period === 'morning') return hour;
  if (isMorning) return hour % 12;
  if (period === 'noon') return hour < 4 ? hour + 12 : hour;
  return (hour % 12) + (period === 'evening' && hour % 12 < 5 ? 24 : 12);
}

/** The minutes after midnight that one time can mean. In 下午 2 点和 4 点, `earlier` lends its period. */
function minutesOf({ hour, minute, period, exact }: TimeOfDay, earlier?: TimeOfDay): number[] {
  if (hour > 24 || minute > 59) throw impossible();
  const lent = earlier && !exact && hour > earlier.hour && hour < 12 ? earlier.period : undefined;
  const known = period ?? lent;
  const isUnclear = !exact && hour >= 1 && hour <= LAST_UNCLEAR_HOUR;
  if (known) return [hourIn(known, hour) * 60 + minute];
  const hours = isUnclear ? [hour, hour + 12] : [hour];
  return hours.map((other) => other * 60 + minute);
}

/** Each reading is a list of times of day. */
function readingsOf({ times, period }: TimeParts): number[][] {
  if (times.length === 0) return ((period && USUAL_HOURS[period]) ?? [9, 12, 18]).map((hour) => [hour * 60]);
  let readings: number[][] = [[]];
  for (const [at, time] of times.entries()) {
    readings = readings.flatMap((reading) => minutesOf(time, times[at - 1]).map((minutes) => [...reading, minutes]));
    if (readings.length > MOST_READINGS) throw unclear();
  }
  return readings;
}

const clockFields = (minutes: number): string => `${minutes % 60} ${Math.floor(minutes / 60) % 24}`;
const weekdayOf = (day: number): number => new Date(day * DAY_MS).getUTCDay();
const mondayOf = (day: number): number => day - ((weekdayOf(day) + 6) % 7);

/** The moment at which clocks in `zone` show this time on this day. */
function momentOf(day: number, minutes: number, zone: string): number {
  const date = new Date(day * DAY_MS + minutes * MINUTE_MS);
  const pattern = `${clockFields(minutes)} ${date.getUTCDate()} ${date.getUTCMonth() + 1} *`;
  return nextMatch(pattern, zone, date.getTime() - 2 * DAY_MS) ?? 0;
}

/** The days that one date can mean. `isAhead` says whether the time is still to come on a day. */
function datesOf(days: Days | undefined, today: number, isAhead: (day: number) => boolean): number[] {
  const firstAhead = (fits: (date: Date) => boolean): number => {
    for (let day = today; day <= today + 4 * 366; day++) if (fits(new Date(day * DAY_MS)) && isAhead(day)) return day;
    throw impossible();
  };
  if (days?.kind === 'from-today') return [today + days.days];
  if (days?.kind === 'weekday') {
    const inWeek = (ahead: number): number => mondayOf(today) + 7 * ahead + ((days.weekday + 6) % 7);
    if (days.weeksAhead === 'next') return inWeek(0) > today ? [inWeek(0), inWeek(1)] : [inWeek(1)];
    return [
      days.weeksAhead === undefined ? firstAhead((date) => date.getUTCDay() === days.weekday) : inWeek(days.weeksAhead),
    ];
  }
  if (days?.kind !== 'date') return [firstAhead(() => true)];
  const { year, month, day } = days;
  const fits = (date: Date): boolean => date.getUTCDate() === day && (!month || date.getUTCMonth() + 1 === month);
  if (!year || !month) return [firstAhead(fits)];
  const date = new Date(Date.UTC(year, month - 1, day));
  if (!fits(date)) throw impossible();
  return [date.getTime() / DAY_MS];
}

function once({ days, weekdayOfDate }: TimeParts, [minutes = 0, ...more]: number[], zone: string, now: number): When[] {
  if (more.length > 0) throw unclear();
  const dates = datesOf(days, dayAt(now, zone), (day) => momentOf(day, minutes, zone) > now);
  if (weekdayOfDate !== undefined && dates.some((day) => weekdayOf(day) !== weekdayOfDate)) {
    throw scheduleWords.refusal((t) => t.otherWeekday);
  }
  return dates.map((day) => ({ kind: 'once', zone, at: momentOf(day, minutes, zone) }));
}

function dayFields(days: Recurring, isNextDay: boolean): string {
  if (days.kind === 'daily') return '* * *';
  if (days.kind === 'weekly') return `* * ${days.weekdays.map((day) => (day + Number(isNextDay)) % 7).join()}`;
  if (isNextDay) throw unclear();
  return `${days.day} ${days.month ?? '*'} ${days.weekday ?? '*'}`;
}

/** With `everyDays` or a number of weeks, the count begins with the first time that is due. */
function recurring(days: Recurring, times: number[], zone: string, now: number, everyDays = 1): When {
  const patterns = times.map((minutes) => `${clockFields(minutes)} ${dayFields(days, minutes >= DAY_MINUTES)}`);
  const when: When = { kind: 'cron', zone, patterns };
  const weeks = days.kind === 'weekly' ? (days.everyWeeks ?? 1) : 1;
  if (weeks < 1 || weeks > 52) throw impossible();
  if (weeks === 1 && everyDays === 1) return when;
  const first = dayAt(nextDue(when, now) ?? now, zone);
  const stride =
    weeks > 1 ? { from: mondayOf(first), period: 7 * weeks, length: 7 } : { from: first, period: everyDays, length: 1 };
  return { ...when, stride };
}

/** Counted from now. On chosen days only, it has to divide the hour or the day. */
function interval(everyMs: number, days: Days | undefined, zone: string, now: number): When {
  if (!days || days.kind === 'daily') return { kind: 'interval', zone, from: now - (now % MINUTE_MS), everyMs };
  const dividesHour = everyMs < HOUR_MS && HOUR_MS % everyMs === 0 && everyMs % MINUTE_MS === 0;
  const dividesDay = everyMs % HOUR_MS === 0 && DAY_MS % everyMs === 0;
  if (!recurs(days) || !(dividesHour || dividesDay)) throw unclear();
  const clock = dividesHour ? `*/${everyMs / MINUTE_MS} *` : `0 */${everyMs / HOUR_MS}`;
  return { kind: 'cron', zone, patterns: [`${clock} ${dayFields(days, false)}`] };
}

function hourly(minute: number, days: Days = { kind: 'daily' }, zone: string): When {
  if (!recurs(days)) throw unclear();
  return { kind: 'cron', zone, patterns: [`${minute} * ${dayFields(days, false)}`] };
}

/** All that the words can mean. More than one is a question for the person. */
export function resolve(said: TimeParts, zone: string, now: number): When[] {
  const { days, everyMs, delayMs } = said;
  const hasClock = said.times.length > 0 || said.period !== undefined;
  if (Math.max(everyMs ?? 0, delayMs ?? 0) > LONGEST_MS) throw scheduleWords.refusal((t) => t.tooFar);
  if (delayMs !== undefined) {
    if (!hasClock) return [{ kind: 'once', zone, at: now + delayMs }];
    const inDays: Days = { kind: 'from-today', days: delayMs / DAY_MS };
    return readingsOf(said).flatMap((times) => once({ ...said, days: inDays }, times, zone, now));
  }
  if (everyMs === undefined) {
    return readingsOf(said).flatMap((times) =>
      recurs(days) ? recurring(days, times, zone, now) : once(said, times, zone, now),
    );
  }
  if (everyMs < MINUTE_MS) throw scheduleWords.refusal((t) => t.tooOften);
  if (said.pastTheHour !== undefined && !hasClock) return [hourly(said.pastTheHour, days, zone)];
  const inWholeDays = everyMs % DAY_MS === 0;
  if (!inWholeDays && !hasClock) return [interval(everyMs, days, zone, now)];
  if (!inWholeDays || days) throw unclear();
  return readingsOf(said).map((times) => recurring({ kind: 'daily' }, times, zone, now, everyMs / DAY_MS));
}
