import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../clock.ts';
import {
  onDate,
  type Period,
  type Phrasing,
  periodFor,
  phrasing,
  recurs,
  type TimeParts,
  WEEKEND,
  WORKDAYS,
  weekdaysIn,
  weekly,
} from './words.ts';

const DIGITS = '零一二三四五六七八九';
const NUMBER = '(?:\\d+|[二三四五六七八九]?十[一二三四五六七八九]?|[零〇]?[一二两三四五六七八九]|[零〇])';
const WEEK = '(?:周|星期|礼拜)';
const AND = '\\s*(?:[,、/&+]|和|及|与|跟|还有)\\s*';
/** 分 as in "minute", and not as the start of a task such as 分析. */
const MINUTE = '分(?![析类配享支组别页发割解])钟?';

function number(typed = ''): number {
  if (/^\d/.test(typed)) return Number(typed);
  const digit = (letter: string): number => DIGITS.indexOf(letter.replace('两', '二').replace('〇', '零').slice(-1));
  const [tens = '', ones] = typed.split('十');
  return ones === undefined ? digit(tens) : (tens ? digit(tens) : 1) * 10 + (ones ? digit(ones) : 0);
}

const PERIODS: Record<Exclude<Period, 'am' | 'pm'>, string> = {
  'small-hours': '凌晨',
  morning: '早上|早晨|清晨|上午|早',
  noon: '中午|正午',
  afternoon: '下午|午后',
  evening: '晚上|傍晚|晚间|夜里|夜间|深夜|半夜|午夜|晚|夜',
};
const PERIOD = Object.values(PERIODS).join('|');
const periodOf = (word?: string): Period | undefined =>
  Object.entries(PERIODS).find(([, words]) => word && words.split('|').includes(word))?.[0] as Period | undefined;

const UNITS: [string, number][] = [
  ['秒钟?', 1000],
  [MINUTE, MINUTE_MS],
  ['刻钟', 15 * MINUTE_MS],
  ['小时|钟头', HOUR_MS],
  ['天|日', DAY_MS],
  [WEEK, 7 * DAY_MS],
];
const UNIT = UNITS.map(([words]) => words).join('|');
const AMOUNT = `(?:\\d+\\.\\d+|${NUMBER}|半)\\s*个?半?\\s*(?:${UNIT})半?\\s*`;

/** 一个半小时, 1 小时 30 分钟, or a bare 小时. */
function lengthOf(typed = ''): number {
  let total = 0;
  for (const [, count, half, unit = '', halfAfter] of typed.matchAll(
    new RegExp(`(\\d+\\.\\d+|${NUMBER})?\\s*个?(半)?个?\\s*(${UNIT})(半)?`, 'g'),
  )) {
    const whole = count ? number(count) : Number(!half);
    const unitMs = UNITS.find(([words]) => new RegExp(`^(?:${words})$`).test(unit))?.[1] ?? 0;
    total += (whole + (half || halfAfter ? 0.5 : 0)) * unitMs;
  }
  return total;
}

/** 每周一次 is once a week, and not on Mondays. */
const WEEKDAY = '[一二三四五六日天1-7](?![次遍])';
const weekday = (letter = ''): number => ('日天'.includes(letter) ? 0 : number(letter) % 7);
/** A further day must not be the hour in 每周一三点, or the start of a task as in 每周一 日报. */
const NOT_A_TIME = '(?!\\d|\\s*[点时:个条份台件])';
const ENDS_A_DAY = `(?=${WEEKDAY}|[\\s\\d十两,、和的到至每]|${PERIOD}|$)`;
const FURTHER_DAY = `(?:${AND}|\\s*[到至~-]\\s*|\\s*)(?:每?${WEEK})?${WEEKDAY}${NOT_A_TIME}${ENDS_A_DAY}`;
const WEEKDAYS = `${WEEKDAY}(?:${FURTHER_DAY})*`;
const weekdays = (typed = ''): number[] =>
  weekdaysIn(
    (typed.match(new RegExp(`${WEEKDAY}|[到至~-]`, 'g')) ?? []).map((item) =>
      '到至~-'.includes(item) ? '-' : weekday(item),
    ),
  );

const CLOCK = [
  `(${PERIOD})?\\s*(${NUMBER})\\s*`,
  `(?::\\s*(\\d\\d)(?::00)?(?!\\d)(?:\\s*(?:点|${MINUTE}))?`,
  `|[点时]钟?(?:\\s*(半(?![年个天小导自])|[一三]刻)`,
  `|\\s*(${NUMBER})\\s*${MINUTE}`,
  '|(\\d\\d?(?![\\d个条份次])|[二三四五]?十[一二三四五六七八九]?(?![个条份次])|零[一二三四五六七八九])',
  '|整(?![理合个体改]))?)',
].join('');
const FRACTIONS: Record<string, number> = { 半: 30, 一刻: 15, 三刻: 45 };

function withTime(groups: (string | undefined)[], { days, times, period }: TimeParts): Partial<TimeParts> {
  const [word, hour, afterColon, fraction = '', counted, bare] = groups;
  const minute = FRACTIONS[fraction] ?? number(afterColon ?? counted ?? bare ?? '0');
  // 每天 3:30 is a job for the night, but 明天 3:30 is as likely a meeting.
  const exact = hour?.startsWith('0') || (afterColon !== undefined && (recurs(days) || number(hour) > 6));
  return {
    times: [...times, { hour: number(hour), minute, period: periodFor(number(hour), periodOf(word), period), exact }],
    period: undefined,
  };
}

const FROM_TODAY: Record<string, number> = { 今: 0, 明: 1, 后: 2, 大后: 3 };
const WEEKS_AHEAD: Record<string, number> = { 这: 0, 本: 0, 下: 1, 下下: 2 };
const MONTHLY = '每个?月的?\\s*';
/** After the time, 今天的 begins the task. */
const ONE_DAY = `(?!的(?!\\s*(?:${PERIOD}|\\d)))`;

/** The first that fits is taken. */
export const CHINESE: Phrasing[] = [
  phrasing(`过\\s*((?:${AMOUNT})+)(?:[之以]?后)?|((?:${AMOUNT}|半个小时)+)[之以]?后`, ([first, second]) => ({
    delayMs: lengthOf(first ?? second),
  })),
  phrasing('(?:每个?|每一个|逢)?工作日(?:每天)?', () => weekly(WORKDAYS)),
  phrasing('(?:每个?|每逢)?(?:周末|双休日)', () => weekly(WEEKEND)),
  phrasing(
    `(?:每?隔\\s*[一1]?\\s*个?${WEEK}|每隔?\\s*(${NUMBER})\\s*个?${WEEK})的?\\s*${WEEK}?(${WEEKDAYS})${NOT_A_TIME}`,
    ([count, days]) => weekly(weekdays(days), count ? number(count) : 2),
  ),
  phrasing(`每[个逢]?${WEEK}的?\\s*${WEEK}?(${WEEKDAYS})(?:每天)?`, ([days]) => weekly(weekdays(days))),
  phrasing(`${WEEK}(${WEEKDAY}(?:${FURTHER_DAY})+)(?:每天)?`, ([days]) => weekly(weekdays(days))),
  phrasing(`(这|本|下下|下)?个?${WEEK}(${WEEKDAY})${ONE_DAY}`, ([which = '', day]) => ({
    days: { kind: 'weekday', weekday: weekday(day), weeksAhead: WEEKS_AHEAD[which] },
  })),
  phrasing(`${MONTHLY}(?:最后一天|月?[底末])`, () => ({ days: { kind: 'monthly', day: 'L' } })),
  phrasing(`${MONTHLY}(?:第一天|月?初)`, () => ({ days: { kind: 'monthly', day: '1' } })),
  phrasing(`${MONTHLY}(?:第(${NUMBER})|最后一)个${WEEK}(${WEEKDAY})`, ([nth, day]) => ({
    days: { kind: 'monthly', day: '*', weekday: `${weekday(day)}${nth ? `#${number(nth)}` : 'L'}` },
  })),
  phrasing(`${MONTHLY}((?:${NUMBER}\\s*[号日]?${AND})*${NUMBER})\\s*[号日]`, ([days = '']) => ({
    days: { kind: 'monthly', day: (days.match(new RegExp(NUMBER, 'g')) ?? []).map(number).join() },
  })),
  phrasing(`每年的?\\s*(${NUMBER})\\s*月\\s*(${NUMBER})\\s*[号日]`, ([month, day]) => ({
    days: { kind: 'monthly', month: number(month), day: String(number(day)) },
  })),
  phrasing('每?隔\\s*[一1]?\\s*[天日]', () => ({ everyMs: 2 * DAY_MS })),
  phrasing(`每个?(?:小时的?\\s*)?(整|半)点|每个?小时的?\\s*第?\\s*(${NUMBER})\\s*${MINUTE}`, ([which, minute]) => ({
    everyMs: HOUR_MS,
    pastTheHour: FRACTIONS[which ?? ''] ?? number(minute ?? '0'),
  })),
  phrasing('每一?[天日]|天天|每(?=[早晚夜])', () => ({ days: { kind: 'daily' } })),
  phrasing(`每隔?\\s*((?:${AMOUNT}|半个小时)+|个?(?:小时|钟头|分钟))(?:一次)?`, ([length]) => ({
    everyMs: lengthOf(length),
  })),
  phrasing(`(今|明|大后|后)(?:[天日]${ONE_DAY}|(?=[早晚夜]))`, ([which = '']) => ({
    days: { kind: 'from-today', days: FROM_TODAY[which] ?? 0 },
  })),
  phrasing(`(?:(\\d{4})\\s*年\\s*)?(?:(${NUMBER})\\s*月\\s*)?(${NUMBER})\\s*[号日]${ONE_DAY}`, ([year, month, day]) =>
    onDate(year, month ? number(month) : undefined, number(day)),
  ),
  // In 9、12、18 点, the last 点 serves them all.
  phrasing(`(?:${AND})?(${PERIOD})?\\s*(${NUMBER})(?=(?:${AND}${NUMBER})+\\s*点)`, withTime),
  phrasing(`[的在]?\\s*${CLOCK}(?:的时候|左右)?`, (groups, before) =>
    before.times.length === 0 ? withTime(groups, before) : undefined,
  ),
  phrasing(`(?:${AND}|(?=${PERIOD}|\\d[\\d:点半]+\\s))${CLOCK}(?!\\s*(?:[的前后]|之|以))`, (groups, before) =>
    before.times.length > 0 ? withTime(groups, before) : undefined,
  ),
  phrasing('的?(?:半夜|午夜)', (_, { times }) =>
    times.length === 0 ? { times: [{ hour: 12, minute: 0, period: 'evening' }] } : undefined,
  ),
  phrasing(`的?(${PERIOD})(?![报会餐饭安])`, ([word], { times }) =>
    times.length === 0 ? { period: periodOf(word) } : undefined,
  ),
  phrasing('\\(?(?:北京|中国)时间\\)?', () => ({ zone: 'Asia/Shanghai' })),
];

/** Words that say nothing but when. */
const TIME_WORD = [
  `[\\d:]|${NUMBER}|${PERIOD}|${WEEK}[末日]?|工作日|节假日|白天|小时|分钟|时间|[之以][前后内]`,
  '[每各隔第的个次遍半整点分号天日月年初底今明后下本这前内起和及与或到至从在]|最后|开始|期间',
].join('|');

/** What a task never starts with: these carry on the time, in a way that is not understood. */
export const CHINESE_LEFTOVER = new RegExp(
  `^(?:${[
    // A whole word that is only about time. A number by itself may be the task's.
    `(?!第?${NUMBER}个?[\\s,:])(?=((?:${TIME_WORD})+))\\1(?:[\\s,)。]|$)`,
    `(?:[到至~差或]|或者)\\s*(?:${PERIOD}|${NUMBER}\\s*[点时:分号刻]|\\d)`,
    `(?:和|及|还有)?\\s*每?(?:${WEEK}[末一二三四五六日天]|工作日)\\s*${CLOCK}(?!\\s*[的前后之以])`,
    `(?:直到|截[止至]到?|连续|持续|为期|共|除了?|不含|不包括|跳过|排除)\\s*(?:${NUMBER}\\s*个?[天周月次小]|${WEEK}|节假|法定|[月年][底末]|[下本明])`,
    `从?\\s*(?:${NUMBER}\\s*[月号点]|${WEEK}|[今明后下本节法])[^\\s,]{0,6}?(?:开始|起(?!草)|除外|为止)`,
    `每隔|(?:开始|起|白天)每|(?:各|${NUMBER})+次|(?:美[东西国]|东京|日本|韩国|纽约|伦敦|英国|欧洲|香港|新加坡|太平洋|洛杉矶|当地)时间|..时间\\s`,
  ].join('|')})`,
);
