import type { Person } from '../../../cards/card.ts';
import { excerpt } from '../../../cards/common.ts';
import type { Contents } from '../../projects/shipping/contents.ts';
import type { ShipDraft } from './shipment.ts';

/** Within what every forge accepts. */
const TITLE_LENGTH = 200;
const BODY_LENGTH = 20_000;
const FALLBACK_TITLE_LENGTH = 72;
const FALLBACK_LINES = 30;
const CREDIT = /\n*^Requested-by: .*$/gm;

/** Matches a label however a model dresses it up: `**Title:**`, `## TITLE：`. */
const label = (name: string): string => `^[\\s#*_>-]*${name}[*_ ]*[:：][*_]*\\s*`;

const asTitle = (text: string): string => excerpt(text, TITLE_LENGTH);

/** Reads the agent's answer to `prompts/ship/draft.md`. */
export function readDraft(answer: string): ShipDraft | undefined {
  const text = /^```\w*\n([\s\S]*)\n```$/.exec(answer.trim())?.[1] ?? answer;
  const [head = '', ...rest] = text.split(new RegExp(label('DESCRIPTION'), 'im'));
  const line = (name: string): string =>
    asTitle(
      new RegExp(`${label(name)}(.+)`, 'im')
        .exec(head)?.[1]
        ?.trim()
        .replace(/^(["`])(.*)\1$/, '$2') ?? '',
    );
  const title = line('TITLE');
  // A model that only repeats the form has drafted nothing.
  if (!title || /^<.*>$/.test(title)) return undefined;
  return { title, subject: line('COMMIT') || title, body: rest.join('').trim().slice(0, BODY_LENGTH), by: 'agent' };
}

/** A draft from what is known without an agent. `tasks` are what people asked for, oldest first. */
export function fallbackDraft(tasks: string[], { commits, files }: Contents, branch: string): ShipDraft {
  const short = (text: string): string => excerpt(text, FALLBACK_TITLE_LENGTH);
  const title = short(tasks[0] ?? commits[0] ?? branch);
  const lines = commits.length > 0 ? commits : files.map(({ path }) => `\`${path}\``);
  const body = lines.slice(0, FALLBACK_LINES).map((line) => `- ${line}`);
  return { title, subject: short(tasks.at(-1) ?? title), body: body.join('\n'), by: 'fallback' };
}

/** A draft with what a person typed over it. A field that is left empty keeps its text. */
export function edited(draft: ShipDraft, typed: { title: string; body: string }): ShipDraft {
  const title = asTitle(typed.title) || draft.title;
  const body = typed.body.trim().slice(0, BODY_LENGTH) || draft.body;
  if (title === draft.title && body === draft.body) return draft;
  return { title, body, subject: title === draft.title ? draft.subject : title, by: 'person' };
}

/** A person as text that can neither start a line nor mention anyone on the forge. */
function nameOf({ id, name }: Person): string {
  const plain = excerpt((name ?? '').replace(/[@<>[\]`#\p{Cc}]/gu, ' '));
  return plain ? `${plain} (${id})` : id;
}

/** One line for each person who asked. */
export const creditsFor = (people: Person[]): string[] =>
  [...new Map(people.map((person) => [person.id, person])).values()].map((person) => `Requested-by: ${nameOf(person)}`);

/** Ends a commit message or a description with who asked, after those whom `earlier` text names. */
export function withCredit(text: string, people: Person[], earlier = ''): string {
  const before = (earlier.match(CREDIT) ?? []).map((line) => line.trim());
  const isCredited = ({ id }: Person): boolean =>
    before.some((line) => line.endsWith(` ${id}`) || line.endsWith(`(${id})`));
  const lines = [...before, ...creditsFor(people.filter((person) => !isCredited(person)))];
  return `${withoutCredit(text)}\n\n${lines.join('\n')}`.trim();
}

export const withoutCredit = (text: string): string => text.replaceAll('\r\n', '\n').replace(CREDIT, '').trim();
