import { type Content, code, type Field, markdown, text } from '../../../../cards/card.ts';
import { excerpt } from '../../../../cards/common.ts';
import type { Page, WireButton } from '../../../chat/channel.ts';
import { literal } from './escape.ts';
import { type Piece, parseMarkdown } from './markdown.ts';
import { LABEL_LENGTH, type PageBlock } from './render.ts';
import { bytesOf, fits, PAGE, PART, pack, type Weight, weigh, weight } from './weight.ts';

/** In a form that is too large, a list with more options than this is written out and answered by typing. */
const MOST_OPTIONS = 30;

const isSmall = (block: PageBlock): boolean => fits(weigh(block), PART);
const buttonRow = (buttons: WireButton[]): PageBlock => ({ kind: 'row', text: '', buttons });
const shorten = (label: string): string => (label.length > LABEL_LENGTH ? excerpt(label, LABEL_LENGTH) : label);

/** A long label is shortened on its control, so its whole text is also shown above. */
const inFull = (label: string): Content[] => (label.length > LABEL_LENGTH ? splitContent(text(label)) : []);

/** Cuts at line ends, and within a line only when it is very long. */
function cut(source: string, shown: (part: string) => string = (part) => part): string[] {
  const lines = source.match(/[^\n]{1,2000}\n|[^\n]{0,2000} |[^\n]{1,2000}|\n/gu) ?? [];
  return pack(lines, (line) => weight({ bytes: bytesOf(shown(line)) - 6 })).map((group) => group.join(''));
}

const weighPiece = ({ safe, tables }: Piece): Weight => weight({ bytes: bytesOf(safe), tables });

/** Splits one piece that is too large. What cannot keep its form is shown as it was written. */
function splitPiece({ source, token }: Piece): Content[] {
  if (token.type === 'fence' && token.info.length < 30) return splitContent(code(token.content, token.info.trim()));
  const lines = source.split(/(?<=\n)/);
  const head = token.type === 'table_open' ? lines.slice(0, 2).join('') : '';
  if (token.type !== 'paragraph_open' && (!head || head.length > 1000)) return splitContent(text(source));
  // Escaping every mark overstates a part, which leaves room for a table's head.
  return cut(source.slice(head.length), literal).flatMap((part) => {
    const block = markdown(head + part);
    return fits(weigh(block), PAGE) && (!head || part.endsWith('\n')) ? [block] : splitContent(text(head + part));
  });
}

function splitContent(block: Content): Content[] {
  if (block.kind === 'markdown') {
    return pack(parseMarkdown(block.text), weighPiece).flatMap((pieces) => {
      const large = pieces.find((piece) => !fits(weighPiece(piece), PART));
      return large ? splitPiece(large) : [markdown(pieces.map(({ source }) => source).join(''))];
    });
  }
  if (block.kind === 'divider' || isSmall(block)) return [block];
  if (block.kind === 'image') return [{ ...block, alt: shorten(block.alt) }, ...inFull(block.alt)];
  if (block.kind === 'facts') {
    return pack(block.rows, (row) => weigh({ ...block, rows: [row] })).flatMap((rows) =>
      isSmall({ ...block, rows }) ? [{ ...block, rows }] : splitContent(text(rows.flat().join(' '))),
    );
  }
  if (block.kind === 'people') {
    const groups = pack(block.people, (person) => weigh({ ...block, people: [person], text: '' }));
    return [...groups.map((people) => ({ ...block, people, text: '' })), ...splitContent(text(block.text))];
  }
  // A fence is longer than any run of backticks inside it, so those count three times.
  return cut(block.text, (line) => line.replace(/`{3,}/g, '$&$&$&')).map((part) => ({ ...block, text: part }));
}

function shrink(field: Field): { above: Content[]; field: Field } {
  const label = shorten(field.label);
  if (field.kind === 'input') return { above: inFull(field.label), field: { ...field, label } };
  const listing = [field.label, ...field.options.map((option) => `${option.value}: ${option.label}`)].join('\n');
  const options = field.options.map((option) => ({ ...option, label: shorten(option.label) }));
  const typed: Field = { kind: 'input', name: field.name, label, required: field.required };
  return {
    above: splitContent(text(listing)),
    field: options.length > MOST_OPTIONS ? typed : { ...field, label, options },
  };
}

function split(block: PageBlock): PageBlock[] {
  if (block.kind === 'fold') {
    const groups = pack(block.content.flatMap(splitContent), weigh);
    const title = shorten(block.title);
    return [
      ...inFull(block.title),
      ...(groups.length ? groups : [[]]).map((content) => ({ ...block, title, content })),
    ];
  }
  if (block.kind === 'row') {
    const labels = block.buttons.flatMap(({ label }) => inFull(label));
    if (isSmall(block)) return [...labels, block];
    const groups = pack(block.buttons, (button) => weight({ ...weigh(buttonRow([button])), elements: 3 }));
    return [...splitContent(text(block.text)), ...labels, ...groups.map(buttonRow)];
  }
  if (block.kind !== 'form') return splitContent(block);
  if (fits(weigh(block), PAGE)) return [block];
  const shrunk = block.fields.map(shrink);
  const groups = pack(shrunk, ({ field }) => ({ ...weigh({ ...block, fields: [field] }), forms: 0 }));
  return groups.flatMap((group) => [
    ...group.flatMap(({ above }) => above),
    { ...block, fields: group.map(({ field }) => field) },
  ]);
}

/** Splits a card into pages that are each within Feishu's limits, losing nothing. */
export function paginate({ title, content, actions }: Page): Page[] {
  const blocks = [
    ...inFull(title.text),
    ...content.flatMap(split),
    ...(actions.length ? split(buttonRow(actions)) : []),
  ];
  const groups = pack(blocks, weigh, PAGE);
  return (groups.length ? groups : [[]]).map((group, index) => {
    const last = group.at(-1);
    const closing = actions.length > 0 && index === groups.length - 1 && last?.kind === 'row';
    return {
      title: { ...title, text: shorten(title.text) + (groups.length > 1 ? ` (${index + 1}/${groups.length})` : '') },
      content: closing ? group.slice(0, -1) : group,
      actions: closing ? last.buttons : [],
    };
  });
}
