// Splits `<when> <what>`, and reads the first part.
import { excerpt } from '../../../../cards/common.ts';
import { scheduleWords } from '../../../../cards/schedules/words.ts';
import { Refusal } from '../../../../cards/wording.ts';
import { DAY_MS } from '../../../clock.ts';
import { CHINESE, CHINESE_LEFTOVER } from './chinese.ts';
import { ENGLISH, ENGLISH_LEFTOVER } from './english.ts';
import { resolve } from './resolve.ts';
import { nextDue, type When } from './times.ts';
import type { TimeParts } from './words.ts';

export interface ScheduleReading {
  /** The words that gave the time, as typed. */
  words: string;
  /** What they can mean. More than one is a question for the person. */
  meanings: When[];
  /** All that follows them, as typed. */
  what: string;
}

/** English comes first, so that the "pm" of "9:30 pm" is not left behind. */
const PHRASINGS = [...ENGLISH, ...CHINESE];
/** A time is never longer, and this bounds the work on a long task. */
const HEAD = 200;
const OPENING = /^[\s"'`“‘「<]*(?:请|帮我|在)*/;
const CLOSING = /^["'`”’」>]?(?:[\s,:;。、]|[.—–-]+\s)*/;
const FIELD = '(?:[\\d*?/,#lw-]|sun|mon|tue|wed|thu|fri|sat|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)+';
const CRON = new RegExp(`^[\\d*][\\d*/,-]*(?:\\s+${FIELD}){4}(?<!,)(?![\\w*/])`);

/** Full-width forms and capitals become plain ones, letter for letter, so that positions stay the same. */
const plain = (text: string): string =>
  text
    .replace(/[！-～\u3000\u00a0]/g, (letter) => letter.normalize('NFKC'))
    .replace(/[A-Z]/g, (letter) => letter.toLowerCase())
    .replace(/[點週個後鐘時號兩禮]/g, (letter) => '点周个后钟时号两礼'.charAt('點週個後鐘時號兩禮'.indexOf(letter)));

/** Whether more words can belong to the same time. Those that cannot are the start of the task. */
function fits(before: TimeParts, added: Partial<TimeParts>): boolean {
  if (added.zone) return !before.zone;
  const repeats = (['days', 'everyMs'] as const).some(
    (slot) => added[slot] !== undefined && before[slot] !== undefined,
  );
  if (added.delayMs !== undefined) return !before.days && before.everyMs === undefined && before.delayMs === undefined;
  if (before.delayMs !== undefined) return before.delayMs % DAY_MS === 0 && !added.days && added.everyMs === undefined;
  return !repeats;
}

/** What has been said once these words are added, if they belong to it. */
function joined(before: TimeParts, added: Partial<TimeParts>): TimeParts | undefined {
  const both = [before.days, added.days];
  const date = both.find((days) => days?.kind === 'date' || days?.kind === 'from-today');
  const weekday = both.find((days) => days?.kind === 'weekday')?.weekday;
  if (date && weekday !== undefined && before.times.length === 0)
    return { ...before, days: date, weekdayOfDate: weekday };
  return fits(before, added) ? { ...before, ...added } : undefined;
}

/** Chinese names the day before the hour. So in 下午 3 点 3 号机器重启, the 3 号 is part of the task's first word. */
const beginsTask = (before: TimeParts, added: Partial<TimeParts>, words: string, after: string): boolean =>
  before.times.length > 0 && added.days !== undefined && /^[^每a-z]+$/.test(words) && /^\p{Script=Han}/u.test(after);

function readNext(text: string, before: TimeParts): { said: TimeParts; length: number } | undefined {
  // A comma may join two times, or only separate two parts.
  for (const gap of [/^[ \t]*/, /^[\s,]*/].map((pattern) => pattern.exec(text)?.[0].length ?? 0)) {
    for (const { pattern, read } of PHRASINGS) {
      const [whole, ...groups] = pattern.exec(text.slice(gap)) ?? [];
      const added = whole ? read(groups, before) : undefined;
      if (!whole || !added) continue;
      const length = gap + whole.length;
      const said = joined(before, added);
      if (said && !beginsTask(before, added, whole, text.slice(length))) return { said, length };
    }
  }
}

/** Takes words from the front for as long as they add to the time. */
function readWords(
  head: string,
  start: number,
  wanted: (said: TimeParts) => boolean,
): { said: TimeParts; end: number } {
  let said: TimeParts = { times: [] };
  let end = start;
  for (let next = readNext(head.slice(end), said); next && wanted(next.said); next = readNext(head.slice(end), said)) {
    said = next.said;
    end += next.length;
  }
  return { said, end };
}

const namesTime = ({ zone: _, times, ...rest }: TimeParts): boolean => times.length + Object.keys(rest).length > 0;

/** A lone digit may begin the task, unless the fields then look like `0 0 9 * * 1`, with seconds in front. */
const hasSixthField = (fields: string, rest: string): boolean =>
  /^\s+(?:[*?]\S*|(?:[0-7]|sun|mon|tue|wed|thu|fri|sat)[-,]\S+)(?:\s|$)/.test(rest) ||
  (/^0\s+\S+\s+\d\S*\s+[*?]\s+\*$/.test(fields) && /^\s+(?:[0-7]|sun|mon|tue|wed|thu|fri|sat)\s/.test(rest));

/** Whether the words after the time are more of it. Passing over them would give other times than were meant. */
function carriesOn(rest: string, lacksHour: boolean): boolean {
  const text = rest.replace(/^[\s,(]+/, '');
  if (text.startsWith(':')) return false;
  return (
    CHINESE_LEFTOVER.test(text) ||
    ENGLISH_LEFTOVER.test(text) ||
    (lacksHour && /^\d\d?(?:\.\d\d)?\s(?![个条份台件])/.test(text))
  );
}

function zoneNamed(name: string): string {
  try {
    return new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    throw scheduleWords.refusal((t) => t.unknownZone(name));
  }
}

/** Leaves out meanings that are never due, and refuses if that is all of them. */
function stillToCome(meanings: () => When[], now: number): When[] {
  try {
    const all = meanings();
    const coming = all.filter((when) => nextDue(when, now) !== undefined);
    if (coming.length > 0) return coming;
    throw scheduleWords.refusal((t) => (all[0]?.kind === 'once' ? t.past : t.impossible));
  } catch (error) {
    // The cron library throws for a field that is out of range.
    throw error instanceof Refusal ? error : scheduleWords.refusal((t) => t.impossible);
  }
}

/** Reads five cron fields, or plain Chinese or English. Times are in `defaultZone` unless the words name another. */
export function readSchedule(typed: string, defaultZone: string, now: number): ScheduleReading {
  const head = plain(typed.slice(0, HEAD));
  const start = OPENING.exec(head)?.[0].length ?? 0;
  const fields = CRON.exec(head.slice(start))?.[0];
  const { said, end } = readWords(head, start + (fields?.length ?? 0), (next) => !fields || !namesTime(next));
  if (!fields && !namesTime(said)) throw scheduleWords.refusal((t) => t.unclear);

  const rest = head.slice(end);
  const taskAt = CLOSING.exec(rest)?.[0].length ?? 0;
  if (fields && hasSixthField(fields, rest)) throw scheduleWords.refusal((t) => t.fiveFields);
  if (carriesOn(rest, !fields && said.times.length === 0)) {
    throw scheduleWords.refusal((t) => t.leftover(excerpt(typed.slice(end), 20)));
  }

  const zone = said.zone ? zoneNamed(said.zone) : defaultZone;
  const meanings = (): When[] =>
    fields ? [{ kind: 'cron', zone, patterns: [fields.replace(/\s+/g, ' ').toUpperCase()] }] : resolve(said, zone, now);
  return {
    words: typed.slice(start, end).trim(),
    meanings: stillToCome(meanings, now),
    what: typed.slice(end + taskAt).trim(),
  };
}
