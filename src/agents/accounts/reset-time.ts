import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../clock.ts';

// When a provider says that its limit ends. Each one writes the time in its own way.

export interface Moment {
  now: number;
  /** When the request was made. An error may be read long after that, if the bot was down. */
  since: number;
  /** This machine's, in which agents print a time that has no zone. */
  zone: string;
}

/** A time of day this recent is today's: the seconds are cut off, and limits are lifted a little late. */
const JUST_PASSED_MS = 15 * MINUTE_MS;

const BEFORE_TIME = `(?:resets?|refreshe[sd]|try again|retry(?:Delay)?|regain access|available again|将[在于]|请[在于]?|重置时间|恢复时间)`;
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const WEEKDAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const ZONE = String.raw`(?:\s*\(?(?<zone>Z\b|(?:UTC|GMT)?\s?[+-]\d\d?(?::?\d\d)?|UTC|GMT|[A-Z]+(?:/[\w+-]+)+)\)?)?`;

/** `…limit reached|1749924000`, `"resets_at": 1775317531`, `"X-RateLimit-Reset": "1741305600000"`. */
const EPOCH = /(?:\||reset(?:s?_?at)?\W{1,6})(\d{13}|\d{10})\b/i;
/** `2026-07-22 14:06:34`, `2026-05-15T15:00:00Z`, `2026-08-01 at 00:00 UTC`. */
const NUMERIC = new RegExp(
  String.raw`${BEFORE_TIME}\D{0,12}(?<year>\d{4})[-/年](?<month>\d\d?)[-/月](?<day>\d\d?)日?(?:T|\s*(?:at )?)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)?${ZONE}`,
  'i',
);
/** `3pm (Asia/Tokyo)`, `Jan 7, 9:07am (UTC)`, `Mon 12:00am`, `Jul 5th, 2026 8:19 PM`. */
const WRITTEN_OUT = new RegExp(
  [
    String.raw`${BEFORE_TIME}\s*(?:at |on )?`,
    String.raw`(?:(?<weekday>${WEEKDAYS.join('|')})\w*,? )?`,
    String.raw`(?:(?<month>${MONTHS.join('|')})\w* (?<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?<year>\d{4}),? )?)?(?:at )?`,
    String.raw`(?<hour>\d\d?)(?=:\d\d|\s?[ap]m)(?::(?<minute>\d\d))?(?::(?<second>\d\d))?(?:\s?(?<half>[ap]m))?${ZONE}`,
  ].join(''),
  'i',
);
const AMOUNT = String.raw`(\d+(?:\.\d+)?)\s*(ms|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?|天|小时|分钟?|秒)(?![a-z])`;
/** `in 5 days 22 hours 11 minutes`, `after 4h59m54s`, `请 30 分钟后`. */
const SPAN = new RegExp(String.raw`${BEFORE_TIME}\W*(?:in|after)?[\s~]*((?:${AMOUNT}[\s,]*(?:and )?)+)`, 'i');
const UNITS: [RegExp, number][] = [
  [/^ms/i, 1],
  [/^[d天]/i, DAY_MS],
  [/^[h小]/i, HOUR_MS],
  [/^[m分]/i, MINUTE_MS],
  [/^[s秒]/i, 1000],
];

type Fields = Record<string, string | undefined>;

/** The time that an error states, which may have passed. */
export function resetTimeIn(error: string, moment: Moment): number | undefined {
  const text = error.normalize('NFKC').replace(/\s+/g, ' ');
  const epoch = EPOCH.exec(text)?.[1];
  if (epoch) return Number(epoch.padEnd(13, '0'));
  const numeric = NUMERIC.exec(text)?.groups;
  // Only Chinese providers, such as GLM, write such a date without a zone. They mean Beijing time, even in English.
  if (numeric) return timeOf(numeric, Number(numeric.year), Number(numeric.month) - 1, Number(numeric.day), '+8');
  const writtenOut = WRITTEN_OUT.exec(text)?.groups;
  if (writtenOut) return nextOccurrence(writtenOut, moment);
  const span = SPAN.exec(text)?.[1];
  return span ? moment.now + lengthOf(span) : undefined;
}

function lengthOf(span: string): number {
  const parts = [...span.matchAll(new RegExp(AMOUNT, 'gi'))].map(
    ([, amount, unit = '']) => Number(amount) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? 0),
  );
  return Math.ceil(parts.reduce((sum, part) => sum + part, 0));
}

/** The first time from the request on that fits the parts that are given. */
function nextOccurrence(fields: Fields, { since, zone }: Moment): number | undefined {
  const fits = (names: string[], given: string | undefined, index: number): boolean =>
    given === undefined || names[index] === given.toLowerCase();
  for (let days = -1; days <= 366; days++) {
    const date = new Date(since + days * DAY_MS);
    const [year, month, day] = [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate()];
    if (!fits(MONTHS, fields.month, month) || !fits(WEEKDAYS, fields.weekday, date.getUTCDay())) continue;
    if (Number(fields.day ?? day) !== day || Number(fields.year ?? year) !== year) continue;
    const time = timeOf(fields, year, month, day, zone);
    if (time === undefined || fields.day || time > since - JUST_PASSED_MS) return time;
  }
  return undefined;
}

function timeOf(fields: Fields, year: number, month: number, day: number, usualZone: string): number | undefined {
  const { hour, minute = 0, second = 0, half, zone = usualZone } = fields;
  const hours = half ? (Number(hour) % 12) + (/^p/i.test(half) ? 12 : 0) : Number(hour);
  const wallClock = Date.UTC(year, month, day, hours, Number(minute), Number(second));
  try {
    // Twice, since the clocks may change between the first guess and the time itself.
    return wallClock - offsetOf(zone, wallClock - offsetOf(zone, wallClock));
  } catch {
    // A zone that this machine does not know.
    return undefined;
  }
}

/** How far a zone's clocks are ahead of UTC at some time. */
function offsetOf(zone: string, at: number): number {
  const written = zone.includes('/')
    ? new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' }).format(at)
    : zone;
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d?):?(\d\d)?$/.exec(written) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS);
}
