const MOST_CHOICES = 8;

const TYPE = /(?:\btype|\breply|\benter|\btell me|输入|回复)[\s:：*]*["“「`']|^\W*["“「]approved\b/i;
const SELECT = /(?:\bselect|\bchoose|请?选择)(?:\s*[:：]\s*|\s+)(.+)/i;
const SLASHED = /^\W*→\s*(.+ \/ .+)/;
const YES_NO = /[([（]y(?:es)? ?\/ ?no?[)\]）]\W*$/i;
/** With no banner, only these ask for a reply. `Type "npm start"` is advice. */
const BARE = /(?:\breply|回复)[\s:：*]*["“「`]|["“「`]approved["”」`]\s*(?:→|or\b|或)/i;
/** In order of preference: beside a quoted reply, backticks hold a command to run. */
const QUOTES = [/["“「]([^"”」]{1,40})["”」]/g, /`([^`]{1,40})`/g, /(?<!\w)'([^']{1,40})'/g];

/** Some workflows wait for a word without showing a checkpoint's banner. */
export const wantsReply = (line: string): boolean => BARE.test(line) || YES_NO.test(line);

function choicesOf(line: string): string[] {
  if (YES_NO.test(line)) return ['yes', 'no'];
  const typed = TYPE.test(line) || BARE.test(line);
  const selected = SELECT.exec(line)?.[1];
  const quoted = QUOTES.map((quotes) => [...line.matchAll(quotes)]).find((found) => found.length > 0);
  if (quoted && (typed || selected)) return quoted.map(([, word = '']) => word);
  if (!selected) return SLASHED.exec(line)?.[1]?.split(' / ') ?? [];
  return selected.split(/\s*(?:,\s*or\s|\sor\s|[,，、/|]|或者?)\s*/).filter((word) => !/\S\s+\S+\s+\S/.test(word));
}

/** From the closing instruction: `Type "approved" or describe issues`, `Select clerk or nextauth`, `→ Keep / Drop`. */
export function choicesIn(lines: string[]): string[] {
  const closing = lines.slice(-3).map(choicesOf);
  const choices = (closing.findLast((words) => words.length > 0) ?? [])
    .map((word) => word.replace(/^[*\s]+|[*.。\s]+$/g, ''))
    .filter(Boolean);
  return [...new Set(choices)].slice(0, MOST_CHOICES);
}
