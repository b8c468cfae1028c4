import stripAnsi from 'strip-ansi';

/** What text says of progress. It is shown on the card, and never decides an outcome. */
export interface Matched {
  /** `[2/5]` or `40%`. */
  count?: string;
  /** A stage banner's name. */
  stage?: string;
}

const SEARCHED_CHARS = 8000;
const LINE_LENGTH = 240;
const COUNT =
  /\[\d{1,4} ?\/ ?\d{1,4}\]|(?<![\d.])\d{1,3}(?:\.\d)?%(?!\w)|\b(?:plans?|tasks?|wave|phase):? \d{1,3}(?:\/| of )\d{1,3}\b|\b\d{1,3}\/\d{1,3} (?:plans|tasks)\b/gi;
const STAGE = /GSD [►▶>] *([^\n━═║│*`]{1,80})/g;
const ERROR =
  /(?:\b|(?<=[a-z]))(?:[Ee]rror|ERROR|[Ff]ailed|FAIL(?:ED)?|[Ee]xception|[Ff]atal|Traceback)\b|错误|失败|异常/;
const NO_ERRORS =
  /\b(?:0|no) (?:errors?|fail\w+)|(?:errors?|fail\w+)[:=]? ?0\b|(?<!\d)0 ?个?(?:错误|失败)|(?:错误|失败)[:：]? ?0(?!\d)/gi;

const recent = (text: string): string => stripAnsi(text.slice(-SEARCHED_CHARS));

export function matchProgress(text: string): Matched {
  const tail = recent(text);
  const count = tail.replaceAll('**', '').match(COUNT)?.at(-1);
  const stage = [...tail.matchAll(STAGE)].at(-1)?.[1]?.trim();
  return { ...(count && { count }), ...(stage && { stage }) };
}

/** The last lines of a command's output that speak of an error, raw. For a failed command, its last line at least. */
export function matchErrors(output: string, failed: boolean): string[] {
  const lines = recent(output)
    .split(/\r?\n|\r/)
    .map((line) => line.slice(0, LINE_LENGTH).trimEnd())
    .filter(Boolean);
  const errors = lines.filter((line) => ERROR.test(line.replace(NO_ERRORS, '')));
  return errors.length === 0 && failed ? lines.slice(-1) : errors.slice(-3);
}
