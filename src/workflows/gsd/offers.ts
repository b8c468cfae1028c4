import { type OfferView, spell } from '../../../cards/gsd/follow-up.ts';
import { parseCall } from './spelling.ts';

const MOST_OFFERS = 6;
const CLOSING_LINES = 8;

const RECOMMENDED = /←\s*(?:recommended|推荐)/i;
const CLEAR = /\/clear\b/;
const COMMAND =
  /`([/$]gsd[:\- ][^`]+)`|(?<![\w/.`-])([/$]gsd[:-][a-z].*?)(?=\s+[—–→#(-]\s|\s*[—（），。；|`)]|\*\*|\s\(|\s{2,}[a-z]|[.,;]?\s*$)/g;
/** The sentence goes on after the command: `/gsd:plan-phase 2 to plan it`. */
const SENTENCE =
  /^(\S+(?:\s+(?:--?[a-z-]+|v?\d[\d.-]*))*)\s+(?:to|for|if|when|and|or|first|again|before|will|requires)\b.*/;
/** Left in from a template: `{X}`, `<phase>`, `[N]`, `N`. */
const PLACEHOLDER = /[{<[]|(?:^|\s)[NX](?:\s|$)/;
const LISTED = /^(?:[-*▶→\d.\s`]*|(?:[-*]|\d\.) (?:run|运行)[\s`]*)[/$]gsd[:-]/i;
/** `Next: /gsd:execute-phase 1`, `To resume: /gsd:resume-work`, `1. Plan this phase (/gsd:plan-phase 1)`. */
const POINTED =
  /(?:\b(?:next|resume|continue|retry|re-run|review)\b|下一步|继续)[^:：/]{0,20}[:：][*\s]*(?:run|运行)?[*\s`]*[/$]gsd[:-]|^\d\. [^(]{1,40}\([/$]gsd[:-]/i;
const USAGE = /^\W*(?:usage|examples?|用法|示例)\W*[:：]/i;

/** The commands that these lines name, best first. */
function commandsIn(lines: string[]): OfferView[] {
  const fresh = lines.some((line) => CLEAR.test(line));
  const offers = new Map<string, OfferView>();
  const recommended = lines.filter((line) => RECOMMENDED.test(line));
  for (const line of [...recommended, ...lines]) {
    for (const match of line.matchAll(COMMAND)) {
      const written = match[1] ?? match[2]?.replace(SENTENCE, '$1') ?? '';
      const call = parseCall(written.replace(/\$\{\w+\}/g, ''));
      const about = /^\**\s*[—–-]+\s*([^`;]+)/.exec(line.slice(match.index + match[0].length))?.[1]?.trim();
      if (!call?.name || PLACEHOLDER.test(call.args) || offers.has(spell(call))) continue;
      offers.set(spell(call), { ...call, about, fresh });
    }
  }
  return [...offers.values()];
}

/** Under Next Up, every command is a suggestion. */
export const nextUpOffers = (lines: string[]): OfferView[] => commandsIn(lines).slice(0, MOST_OFFERS);

/** Other workflows end on a bare list or a pointer. Examples are no suggestions, nor is a long list such as the help. */
export function closingOffers(lines: string[]): OfferView[] {
  if (lines.some((line) => USAGE.test(line))) return [];
  const suggests = (line: string, at: number): boolean =>
    CLEAR.test(line) || LISTED.test(line) || (at >= lines.length - CLOSING_LINES && POINTED.test(line));
  const offers = commandsIn(lines.filter(suggests));
  return offers.length > MOST_OFFERS ? [] : offers;
}
