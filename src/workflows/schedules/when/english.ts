import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../clock.ts';
import {
  onDate,
  type Period,
  type Phrasing,
  periodFor,
  phrasing,
  type TimeParts,
  WEEKEND,
  WORKDAYS,
  weekdaysIn,
  weekly,
} from './words.ts';

const COUNTS = 'zero one two three four five six seven eight nine ten eleven twelve'.split(' ');
const OTHER_COUNTS: Record<string, number> = { a: 1, an: 1, other: 2, fifteen: 15, twenty: 20, thirty: 30 };
const COUNT = `(?:\\d+(?:\\.\\d+)?|(?:${[...COUNTS, ...Object.keys(OTHER_COUNTS)].join('|')})\\b)`;
const count = (typed = '1'): number =>
  OTHER_COUNTS[typed] ?? (COUNTS.includes(typed) ? COUNTS.indexOf(typed) : Number(typed));

/** The end of a word. "Today's" begins a task, and so does the "mon" of "monitor". */
const END = "(?![a-z'’])";
const AND = '\\s*(?:,\\s*and |[,&/+]|and )\\s*';

const UNITS: Record<string, number> = { s: 1000, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const UNIT = `(?:s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)${END}`;
const AMOUNT = `(?:${COUNT}\\s*${UNIT}|half(?: an)?[ -]hour)`;
const LENGTH = `${AMOUNT}(?:\\s*(?:and )?${AMOUNT})*(?: and a half)?`;

function lengthOf(typed = ''): number {
  const plain = typed.replace(/half(?: an)?[ -]hour/, '30m');
  const parts = [...plain.matchAll(new RegExp(`(${COUNT})\\s*(${UNIT})`, 'g'))];
  const half = plain.endsWith('a half') ? 0.5 : 0;
  return parts.reduce((sum, [, amount, unit = '']) => sum + (count(amount) + half) * (UNITS[unit.charAt(0)] ?? 0), 0);
}

const DAY_NAMES = 'sun mon tue wed thu fri sat'.split(' ');
const DAY = '(?:(?:sun|mon|fri)(?:day)?|tue(?:s|sday)?|wed(?:nesday)?|thu(?:rs?|rsday)?|sat(?:urday)?)';
const FURTHER_DAY = `(?:${AND}|\\s*(?:[-–]|to |through |thru )\\s*|\\s+)${DAY}s?${END}`;
const DAYS = `${DAY}s?${END}(?:${FURTHER_DAY})*`;
const weekday = (name = ''): number => DAY_NAMES.indexOf(name.slice(0, 3));
const weekdays = (typed = ''): number[] =>
  weekdaysIn(
    (typed.replace(/ (?:to|through|thru) |–/g, '-').match(new RegExp(`${DAY}|-`, 'g')) ?? []).map((item) =>
      item === '-' ? item : weekday(item),
    ),
  );

const MONTH_NAMES = 'january february march april may june july august september october november december'.split(' ');
const MONTH = `(?:${MONTH_NAMES.map((name) => `${name}|${name.slice(0, 3)}`).join('|')}|sept)${END}\\.?`;
const month = (name = ''): number => MONTH_NAMES.findIndex((other) => other.startsWith(name.slice(0, 3))) + 1;
const ORDINALS = ['first', 'second', 'third', 'fourth'];
const NTH = `(?:\\d\\d?(?:st|nd|rd|th)|${ORDINALS.join('|')}|last)`;
const nth = (typed = ''): string =>
  typed === 'last' ? 'L' : String(ORDINALS.indexOf(typed) + 1 || Number.parseInt(typed, 10));
const NTHS = `${NTH}(?:${AND}(?:the )?${NTH})*`;
const EVERY = '(?:every|each)\\s+';
const MONTHLY = `(?:${EVERY}month|monthly)`;

function dayOfMonth([days = '', name]: (string | undefined)[]): Partial<TimeParts> {
  const list = (days.match(new RegExp(NTH, 'g')) ?? []).map(nth).join();
  if (!name) return { days: { kind: 'monthly', day: list } };
  return { days: { kind: 'monthly', day: '*', weekday: `${weekday(name)}${list === 'L' ? list : `#${list}`}` } };
}

const PERIODS: Record<string, Period> = {
  morning: 'morning',
  afternoon: 'afternoon',
  evening: 'evening',
  night: 'evening',
};
const PERIOD = Object.keys(PERIODS).join('|');
const HOUR = `(\\d\\d?|${COUNTS.join('|')})(?:[:.](\\d\\d)(?::00)?)?(?!\\d)`;
const HALF_DAY = `\\s*([ap])\\.?m${END}\\.?`;
/** Minutes with no colon before them, as in "at nine thirty". They are not understood. */
const LOOSE_MINUTES = ' (?:[0-5]\\d|fifteen|twenty|thirty|forty|fifty)\\b';

function withTime([hour = '', minute, half]: (string | undefined)[], { times, period }: TimeParts): Partial<TimeParts> {
  const time = {
    hour: count(hour),
    minute: Number(minute ?? 0),
    period: periodFor(count(hour), half ? (`${half}m` as Period) : undefined, period),
    exact: hour.startsWith('0'),
  };
  return { times: [...times, time], period: undefined };
}

const first: Phrasing['read'] = (groups, before) => (before.times.length === 0 ? withTime(groups, before) : undefined);
const further: Phrasing['read'] = (groups, before) => (before.times.length > 0 ? withTime(groups, before) : undefined);

/** "At 7 in the evening" names the period after the time, and "every evening at 7" before it. */
function withPeriod(word: string | undefined, { times }: TimeParts): Partial<TimeParts> {
  const period = PERIODS[word ?? ''];
  return times.length === 0 ? { period } : { times: times.map((time) => ({ ...time, period: time.period ?? period })) };
}

/** The first that fits is taken. */
export const ENGLISH: Phrasing[] = [
  phrasing(`(?:in|after)\\s+(${LENGTH})|(${LENGTH}) (?:from now|later)`, ([length, other]) => ({
    delayMs: lengthOf(length ?? other),
  })),
  phrasing(`(?:${EVERY}|on )?(?:week|work(?:ing)? ?|business )days?${END}`, () => weekly(WORKDAYS)),
  phrasing(`(?:(?:${EVERY}|on |at )weekends?|weekends)${END}`, () => weekly(WEEKEND)),
  phrasing(`${EVERY}(?:other |(${COUNT}) weeks,? on )(${DAYS})`, ([weeks = '2', days]) =>
    weekly(weekdays(days), count(weeks)),
  ),
  phrasing(`(?:${EVERY}|on )?(?:the )?(${NTHS})(?: day| (${DAY}))? of (?:the|every|each) month`, dayOfMonth),
  phrasing(`${MONTHLY},? on (?:the )?(${NTHS})(?: day${END}| (${DAY})${END})?`, dayOfMonth),
  phrasing(`(?:(?:${EVERY}week|weekly),? on |${EVERY})(${DAYS})`, ([days]) => weekly(weekdays(days))),
  phrasing(`(?:on )?((?=[a-z]+days${END})${DAYS}|${DAY}(?:${FURTHER_DAY})+)`, ([days]) => weekly(weekdays(days))),
  phrasing(`(?:on )?(${DAY}),? next week|next week,? (?:on )?(${DAY})${END}`, ([day, other]) => ({
    days: { kind: 'weekday', weekday: weekday(day ?? other), weeksAhead: 1 },
  })),
  phrasing(`(?:on |this |(next) )?(${DAY})${END}`, ([next, day]) => ({
    days: { kind: 'weekday', weekday: weekday(day), weeksAhead: next ? 'next' : undefined },
  })),
  phrasing(`(?:every ?|each )day${END}`, () => ({ days: { kind: 'daily' } })),
  phrasing(`daily${END}`, () => ({ days: { kind: 'daily' } })),
  phrasing(`${EVERY}(${PERIOD})${END}|(night)ly${END}`, ([word, night], before) => ({
    days: { kind: 'daily' },
    ...withPeriod(word ?? night, before),
  })),
  phrasing(
    `(?:${EVERY}hour|hourly),? (?:on the hour|at :(\\d\\d)|at (\\d\\d?)(?: min(?:ute)?s?)? past(?: the hour)?)`,
    ([minute, past]) => ({ everyMs: HOUR_MS, pastTheHour: Number(minute ?? past ?? 0) }),
  ),
  phrasing(`${EVERY}(?:(${LENGTH})|(?=[a-z]{2})(${UNIT})(?! ${DAY}${END}))|hourly${END}`, ([length, unit = 'h']) => ({
    everyMs: lengthOf(length ?? `1${unit}`),
  })),
  phrasing(`(?:today|((?:the )?day after )?(tomorrow|tmrw?))${END}`, ([after, tomorrow]) => ({
    days: { kind: 'from-today', days: Number(Boolean(after)) + Number(Boolean(tomorrow)) },
  })),
  phrasing(`(?:to(night)|this (${PERIOD}))${END}`, ([night, word], before) => ({
    days: { kind: 'from-today', days: 0 },
    ...withPeriod(night ?? word, before),
  })),
  phrasing('(?:on )?(\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)(?:t(?=\\d))?', ([year, inMonth, day]) =>
    onDate(year, Number(inMonth), Number(day)),
  ),
  phrasing(`(?:on )?(${MONTH}) (\\d\\d?)(?:st|nd|rd|th)?(?![\\d:a-z])(?:,? (\\d{4}))?`, ([name, day, year]) =>
    onDate(year, month(name), Number(day)),
  ),
  phrasing(`(?:on )?(?:the )?(\\d\\d?)(?:st|nd|rd|th)? (?:of )?(${MONTH})(?: (\\d{4}))?`, ([day, name, year]) =>
    onDate(year, month(name), Number(day)),
  ),
  phrasing(`(?:at |@ ?)?${HOUR}${HALF_DAY}`, first),
  phrasing(`(?:at |@ ?)${HOUR}(?: o['’]?clock)?${END}(?!${LOOSE_MINUTES})`, first),
  phrasing(`${HOUR} o['’]?clock`, first),
  phrasing(`${AND}(?:at )?${HOUR}${HALF_DAY}`, further),
  phrasing(`,\\s*${HOUR}(?=${AND}\\d)`, further),
  phrasing(`(?:and|&) (?:at )?${HOUR}${END}`, further),
  phrasing(`(?:${AND})?(?:at )?(?:12 )?(noon|midday|midnight)${END}`, ([word], { times }) => ({
    times: [...times, { hour: 12, minute: 0, period: word === 'midnight' ? 'evening' : 'noon' }],
  })),
  phrasing(`(?:in the |at )(${PERIOD})${END}`, ([word], before) => withPeriod(word, before)),
  phrasing(`(${PERIOD})s?${END}`, ([word], before) =>
    before.times.length === 0 ? withPeriod(word, before) : undefined,
  ),
  phrasing(`\\(?(?:utc|gmt)${END}(?![+-])\\)?`, () => ({ zone: 'UTC' })),
  phrasing('\\(?((?:africa|america|asia|atlantic|australia|europe|indian|pacific)/[a-z_/-]+)\\)?', ([zone]) => ({
    zone,
  })),
];

const CLOCK = `\\d\\d?(?::\\d\\d|${HALF_DAY})`;
const LINK =
  'to|till?|until|through|from|between|during|starting|beginning|except|excluding|skip(?:ping)?|but|not|only|or|and|at|on|in|for|past';
const TIME_WORD = [
  `${CLOCK}|:\\d\\d|\\d\\d?(?:st|nd|rd|th| (?:and|to) \\d)|[0-2]\\d[0-5]\\d${END}|${COUNT} ?(?:${UNIT}|months?|times)`,
  `(?:${DAY}s?|weekends?|weekdays?|holidays?|tomorrow|noon|midnight|(?:business|work|working|office) (?:hours|days))${END}`,
  `${MONTH}|next (?:week|month|year)|end of`,
].join('|');
const ZONE = `(?:[ecmp][sd]?t|cest?|cet|[bijk]st|sgt|hkt|ae[sd]t|utc|gmt|z|eastern|pacific)${END}`;

/** What a task never starts with: these carry on the time, in a way that is not understood. */
export const ENGLISH_LEFTOVER = new RegExp(
  `^(?:${[
    `(?:(?:${LINK}) )+(?:the )?(?:next )?(?:${TIME_WORD})`,
    `(?:(?:${DAY}s?|weekends?|weekdays?) (?:at )?)?${CLOCK}(?:[\\s,]|$)`,
    `at ${HOUR}${LOOSE_MINUTES}|(?:at )?\\d{3,4}${HALF_DAY}`,
    `[-–~+]\\s*\\d|\\d\\d? ?[-–] ?\\d\\d?(?:[ap]m)?\\s|next (?:week|month)${END}`,
    `${ZONE}|(?:london|new york|tokyo|beijing|china|singapore|india|berlin|paris|central|mountain|local|uk|us) time${END}`,
    `${EVERY}(?:${LENGTH}|${UNIT}|${DAY}${END})`,
  ].join('|')})`,
);
