import { spell } from '../../../cards/gsd/follow-up.ts';
import { type Call, parseCall } from './spelling.ts';

/** A command that GSD suggests. */
export interface Offer extends Call {
  about?: string;
}

/** How one of GSD's answers ends. */
export interface Reading {
  /** It waits for a typed reply, and names these. */
  checkpoint?: { choices: string[] };
  /** Best first. */
  offers: Offer[];
  /** It shows GSD's error panel. */
  error: boolean;
  /** It ends on a question in prose. */
  asks: boolean;
}

const TAIL = 20_000;
const LINE = 600;
const MOST_OFFERS = 6;
const MOST_CHOICES = 8;

const NEXT_UP = /^[#*\s]*(?:▶\S?\s*(?:next up|下一步|接下来)|next up\b)/i;
const CHECKPOINT = /^[#*║│\s]*(?:CHECKPOINT(?:\s*[:：]| REACHED)|检查点\s*[:：])|^#+\s*Checkpoint\s*:/;
const ERROR = /^[#║│]+\s*(?:ERROR|错误)\s*(?:[║│]|$)/;
const RECOMMENDED = /←\s*(?:recommended|推荐)/i;
const CLEAR = /\/clear\b/;
const COMMAND =
  /`([/$]gsd[:\- ][^`]+)`|(?<![\w/.`-])([/$]gsd[:-][a-z].*?)(?=\s+[—–→#(-]\s|\s*[—（，。；|`]|\*\*|\s\(|[.,;]?\s*$)/g;
/** Left in from a template: `{X}`, `<phase>`, `[N]`. */
const PLACEHOLDER = /[{<[]/;
const TYPE = /(?:\btype|\breply|\benter|输入|回复)\s*[:：]?\s*["“「`']/i;
const SELECT = /(?:\bselect|\bchoose|请?选择)(?:\s*[:：]\s*|\s+)(.+)/i;
const QUOTED = /["“「`]([^"”」`]{1,40})["”」`]/g;

/** Reads the markers of GSD's output templates, both the Markdown ones and the older ones drawn with boxes. */
export function readAnswer(text: string): Reading {
  const lines = text
    .slice(-TAIL)
    .split(/\r?\n/)
    .map((line) => line.slice(0, LINE).trim())
    .filter((line) => !/^[-─━═╔╗╚╝`\s]*$/.test(line));
  const last = (marker: RegExp): number => lines.findLastIndex((line) => marker.test(line));
  const [nextUp, checkpoint] = [last(NEXT_UP), last(CHECKPOINT)];
  const error = last(ERROR) >= 0;
  if (checkpoint > nextUp) {
    return { checkpoint: { choices: choicesIn(lines.slice(checkpoint + 1)) }, offers: [], error, asks: false };
  }
  const offers = nextUp < 0 ? listedOffers(lines) : offersIn(lines.slice(nextUp)).slice(0, MOST_OFFERS);
  return { offers, error, asks: nextUp < 0 && /[?？][*_"”\s]*$/.test(lines.at(-1) ?? '') };
}

/** Some workflows end on a bare list of commands. A long one is a reference, such as `/gsd:help`. */
function listedOffers(lines: string[]): Offer[] {
  const offers = offersIn(lines.filter((line) => CLEAR.test(line) || /^[-*\d.\s`]*[/$]gsd[:-]/.test(line)));
  return offers.length > MOST_OFFERS ? [] : offers;
}

function offersIn(lines: string[]): Offer[] {
  const fresh = lines.some((line) => CLEAR.test(line));
  const offers = new Map<string, Offer>();
  const recommended = lines.filter((line) => RECOMMENDED.test(line));
  for (const line of [...recommended, ...lines]) {
    for (const match of line.matchAll(COMMAND)) {
      const call = parseCall((match[1] ?? match[2] ?? '').replace(/\$\{\w+\}/g, ''));
      const about = /^\**\s*[—–-]+\s*([^`;]+)/.exec(line.slice(match.index + match[0].length))?.[1]?.trim();
      if (!call?.name || PLACEHOLDER.test(call.args) || offers.has(spell(call))) continue;
      offers.set(spell(call), { ...call, about, fresh });
    }
  }
  return [...offers.values()];
}

/** From the closing instruction: `Type "approved" or describe issues`, `Select supabase, clerk, or nextauth`. */
function choicesIn(lines: string[]): string[] {
  const line = lines.slice(-3).findLast((other) => TYPE.test(other) || SELECT.test(other)) ?? '';
  const quoted = [...line.matchAll(QUOTED)].map(([, word = '']) => word);
  const listed = SELECT.exec(line)?.[1]?.split(/\s*(?:,\s*or\s|\sor\s|[,，、/|]|或者?)\s*/) ?? [];
  const choices = (quoted.length > 0 ? quoted : listed.filter((word) => !/\S\s+\S+\s+\S/.test(word)))
    .map((word) => word.replace(/^[*\s]+|[*.。\s]+$/g, ''))
    .filter(Boolean);
  return [...new Set(choices)].slice(0, MOST_CHOICES);
}
