import type { OfferView } from '../../../cards/gsd/follow-up.ts';
import { choicesIn, wantsReply } from './checkpoint.ts';
import { closingOffers, nextUpOffers } from './offers.ts';
import { endsInQuestion } from './question.ts';

/** How one of GSD's answers ends. */
export interface AnswerEnding {
  /** GSD waits for a typed reply. `choices` are the replies that it suggests. */
  checkpoint?: { choices: string[] };
  /** The commands that it suggests, best first. */
  offers: OfferView[];
  /** GSD says that the command could not do its job. */
  error: boolean;
  /** It ends on a question in prose, or on the options of one. */
  asks: boolean;
}

const TAIL = 20_000;
const LINE = 600;

const NEXT_UP = /^[#*\s]*(?:▶\S?[\s*]*(?:next|options|recommended next|下一步|接下来)|next up\b)/i;
const CHECKPOINT = /^[#*║│\s]*(?:CHECKPOINT(?:\s*[:：]| REACHED)|检查点\s*[:：])|^#+\s*Checkpoint\s*:/;
const ERROR_BANNER =
  /^[#║│]+\s*(?:(?:RUNTIME )?ERROR|错误)\s*(?:[║│]|$)|^#+ (?:BLOCKED:|⚠.* Gaps Found$)|^[#\s]*GSD ►.* (?:FAILED|STOPPED)$/;
/** Only as an answer's first words. Further down it is the output of some test. */
const ERROR_OPENING = /^\W*(?:Error|ERROR|错误)\**[:：]/;

/** Reads the markers of GSD's output templates, both the Markdown ones and the older ones drawn with boxes. */
export function readAnswer(text: string): AnswerEnding {
  const lines = text
    .slice(-TAIL)
    .split(/\r?\n/)
    .map((line) => line.slice(0, LINE).trim())
    .filter((line) => !/^[-─━═╔╗╚╝`\s]*$/.test(line));
  const last = (marker: RegExp): number => lines.findLastIndex((line) => marker.test(line));
  const nextUp = last(NEXT_UP);
  const banner = last(CHECKPOINT);
  const closing = lines.at(-1) ?? '';
  const error = last(ERROR_BANNER) >= 0 || ERROR_OPENING.test(lines[0] ?? '');
  if (banner > nextUp || (nextUp < 0 && wantsReply(closing))) {
    const choices = choicesIn(banner < 0 ? [closing] : lines.slice(banner + 1));
    return { checkpoint: { choices }, offers: [], error, asks: false };
  }
  if (nextUp >= 0) return { offers: nextUpOffers(lines.slice(nextUp)), error, asks: false };
  return { offers: closingOffers(lines), error, asks: endsInQuestion(text) };
}
