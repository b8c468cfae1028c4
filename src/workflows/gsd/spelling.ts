import { excerpt } from '../../../cards/common.ts';
import { gsdWords } from '../../../cards/gsd/commands.ts';
import { firstWord } from '../../chat/parse.ts';

/** A GSD command whatever its spelling: `plan-phase` and `1`. The name is empty for a bare `/gsd`. */
export interface GsdCall {
  name: string;
  args: string;
  /** Clear the context first. */
  fresh?: boolean;
}

const PREFIX = /^[/$]gsd(?:[:_‐–—-]+|$)/;
const LIST_MARK = /^\s*(?:[-*•]|[(（]?\d+[.)、）])\s*/;
/** A command's name, and whatever follows it with no space between: `/gsd:quick：改成蓝色`, `/gsd:plan-phase2`. */
const JOINED = /^\s*[/$]gsd[:： -]+([a-z-]*[a-z])([:：，]+|(?=[\d\p{Script=Han}]))(\S*)/iu;
const MOST_CALLS = 50;

export const isGsdWord = (word: string): boolean => PREFIX.test(word);

/** Phases and flags, each flag perhaps with one value. */
const OPTIONS = /^(?:(?:v?\d[\d.-]*|--?[a-z][\w-]*(?:[= ](?!-)[!-~]+)?)(?:\s+|$))*/;
/** Commands that take a description, so a quote or a picture can serve as one. */
const DESCRIBED = /^(?:debug|forensics|quick|fast|capture|explore|sketch|spike|new-project|new-milestone)$/;

/** Whether arguments describe something, as against giving only a phase and flags. */
const isProse = (args: string): boolean => args.replace(OPTIONS, '') !== '';

/** Whether a quoted message, or a picture sent just before, belongs with the call. */
export const takesMaterial = ({ name, args }: GsdCall): boolean => isProse(args) || DESCRIBED.test(name);

/** Whether later commands may be only text quoted in an earlier command's description. */
export const mayQuote = (calls: GsdCall[]): boolean => calls.slice(0, -1).some(({ args }) => isProse(args));

/** Phones turn `--` into a dash, and Chinese keyboards widen digits. Only whole flags and numbers are put right. */
const plainArguments = (args: string): string =>
  args
    .replace(/(?<=^|\s)(?:[—–]{1,2}|－－)(?=[a-z][a-z-]*(?:[\s=]|$))/g, '--')
    .replace(/(?<=^|\s)([\d０-９]+(?:[.．][\d０-９]+)*)(?:[。.；;，,]$|(?=\s|$))/g, (_, number: string) =>
      number.normalize('NFKC'),
    );

/** Reads `/gsd:x`, `/gsd-x`, `/gsd x` or `$gsd-x`. */
export function parseCall(text: string): GsdCall | undefined {
  const [head, name, punctuation, joined] = JOINED.exec(text) ?? [];
  if (head && name && joined) {
    const rest = text.slice(head.length);
    if (punctuation) return { name: name.toLowerCase(), args: plainArguments(`${joined}${rest}`.trim()) };
    // With nothing between them it may be a question about the command, so it stays an unknown name.
    return { name: `${name.toLowerCase()}${joined}`, args: plainArguments(rest.trim()) };
  }
  const first = firstWord(text);
  if (!isGsdWord(first.word)) return undefined;
  const named = first.word.replace(PREFIX, '');
  const { word, rest } = named ? { word: named, rest: first.rest } : firstWord(first.rest);
  return { name: word.replace(/[_‐–—]/g, '-'), args: plainArguments(rest) };
}

const clears = (line = ''): boolean => ['/clear', '/new'].includes(firstWord(line).word);

const linesOf = (text: string): string[] =>
  text
    .split(/\r?\n/)
    .map((line) => line.replace(LIST_MARK, ''))
    .filter((line) => firstWord(line).word);

/** A list or a code block of commands and nothing else. One with prose in it may only be talking about them. */
export function isCommandList(text: string): boolean {
  const calls = linesOf(text)
    .filter((line) => !clears(line))
    .map(parseCall);
  return calls.every((call) => call && !isProse(call.args)) && parseCalls(text).length > 0;
}

/**
 * The commands of a message, one per line, perhaps as a list and with `/clear` between them. Lines after a single
 * command are its arguments. Nothing, if the message does not begin with a command.
 */
export function parseCalls(text: string): GsdCall[] {
  const lines = linesOf(text);
  if (!parseCall(lines[0] ?? '')) return [];
  const calls = lines.flatMap((line, at) => {
    const call = parseCall(line);
    return call ? { ...call, fresh: clears(lines[at - 1]) } : [];
  });
  if (calls.length === 1) {
    const whole = parseCall(text);
    if (whole) return [whole];
    // It is inside a list or a code block, where other lines are not its arguments.
    return lines.length === 1 ? calls : [];
  }
  const stray = lines.find((line) => !parseCall(line) && !clears(line));
  if (stray) throw gsdWords.refusal((t) => t.stray(excerpt(stray)));
  if (calls.length > MOST_CALLS) throw gsdWords.refusal((t) => t.tooMany(MOST_CALLS));
  return calls;
}
