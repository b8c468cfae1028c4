// Turns the blocks of a Feishu document into Markdown.
import * as z from 'zod';
import { prompt } from '../../../assets.ts';
import { orUndefined } from '../../../errors.ts';

const words = z.string().catch('');
const flag = z.boolean().catch(false);
const Link = z.object({ title: words, url: words }).optional();

const Style = z.object({
  bold: flag,
  italic: flag,
  strikethrough: flag,
  inline_code: flag,
  link: z.object({ url: words }).optional(),
});

const Element = z.object({
  text_run: z.object({ content: words, text_element_style: Style.optional() }).optional(),
  mention_user: z.object({ user_id: words }).optional(),
  mention_doc: Link,
  link_preview: Link,
  equation: z.object({ content: words }).optional(),
  reminder: z.object({ expire_time: z.coerce.number().pipe(z.coerce.date()) }).optional(),
});
type Element = z.infer<typeof Element>;

/** The fields that any kind of block may have under its kind's name. */
const Body = z.object({
  elements: z.array(Element.catch({})).optional(),
  style: z.object({ done: flag, sequence: words }).optional(),
  token: words,
  name: words,
  caption: z.object({ content: words }).optional(),
  property: z.object({ column_size: z.number() }).optional(),
  component: z.object({ url: words }).optional(),
});

/** A block has one field besides the common ones, and that field's name is its kind. */
export const DocumentBlock = z
  .looseObject({ block_id: z.string(), children: z.array(z.string()).catch([]) })
  .transform(({ block_id: id, children, ...rest }) => {
    const bodies = Object.entries(rest).map(([kind, value]) => ({ kind, body: Body.safeParse(value).data }));
    const { kind = 'unknown', body } = bodies.find((other) => other.body) ?? {};
    return { id, children, kind, ...body };
  });
export type DocumentBlock = z.infer<typeof DocumentBlock>;

export interface Rendered {
  title: string;
  markdown: string;
  /** Their tokens, which the Markdown has in place of paths. */
  pictures: string[];
  /** How many blocks hold something that Markdown cannot, such as a whiteboard. */
  gaps: number;
}

/** Kinds that only arrange their children. */
const LAYOUT = ['table_cell', 'grid', 'grid_column', 'view', 'agenda', 'agenda_item', 'agenda_item_content'];
const LISTS = ['bullet', 'ordered', 'todo'];

const decoded = (url: string): string => orUndefined(() => decodeURIComponent(url)) ?? url;

function styled(content: string, style?: z.infer<typeof Style>): string {
  const core = content.trim();
  if (!style || !core) return content;
  const marks = { '`': style.inline_code, '*': style.italic, '**': style.bold, '~~': style.strikethrough };
  const marked = Object.entries(marks).reduce((text, [mark, on]) => (on ? mark + text + mark : text), core);
  return content.replace(core, () => (style.link ? `[${marked}](${decoded(style.link.url)})` : marked));
}

function inline(element: Element): string {
  const { text_run: run, mention_user: person, equation, reminder } = element;
  const link = element.mention_doc ?? element.link_preview;
  if (run) return styled(run.content, run.text_element_style);
  if (link) return `[${link.title}](${decoded(link.url)})`;
  if (equation) return `$${equation.content.trim()}$`;
  if (person) return `@${person.user_id}`;
  return reminder?.expire_time.toISOString() ?? prompt('material/left-out', { what: 'inline item' });
}

const plain = ({ elements = [] }: DocumentBlock): string =>
  elements.map((element) => element.text_run?.content ?? inline(element)).join('');

function table(cells: string[], columns: number): string {
  const row = (items: string[]): string => `| ${items.join(' | ')} |`;
  const escaped = cells.map((cell) => cell.replaceAll('|', '\\|').replace(/\n+/g, '<br>'));
  const [head = '', ...body] = Array.from({ length: Math.ceil(cells.length / columns) }, (_, at) =>
    row(escaped.slice(at * columns, (at + 1) * columns)),
  );
  return [head, row(Array(columns).fill('---')), ...body].join('\n');
}

/** The first block is the page, which holds the others. */
export function renderBlocks(blocks: DocumentBlock[]): Rendered {
  const byId = new Map(blocks.map((block) => [block.id, block]));
  const pictures: string[] = [];
  let gaps = 0;

  const childrenOf = ({ children }: DocumentBlock): DocumentBlock[] => children.flatMap((id) => byId.get(id) ?? []);

  function renderAll(siblings: DocumentBlock[]): string {
    let number = 0;
    const parts = siblings.map((block, at) => {
      number = block.kind === 'ordered' ? Number(block.style?.sequence) || number + 1 : 0;
      const inList = LISTS.includes(block.kind) && siblings[at - 1]?.kind === block.kind;
      return (inList ? '\n' : '\n\n') + render(block, number);
    });
    return parts.join('').trim();
  }

  function render(block: DocumentBlock, number = 0): string {
    const { kind, elements, token, property } = block;
    if (kind === 'table' && property?.column_size) {
      const cells = childrenOf(block).map((cell) => render(cell));
      return table(cells, property.column_size);
    }
    const own = elements?.map(inline).join('') ?? '';
    const below = renderAll(childrenOf(block));
    const both = (first: string, gap = '\n\n'): string => [first, below].filter(Boolean).join(gap);
    const level = kind === 'page' ? 1 : Number(/^heading(\d)$/.exec(kind)?.[1]) + 1;
    if (level) return both(`${'#'.repeat(Math.min(level, 6))} ${own}`);
    if (LISTS.includes(kind)) {
      const marker = kind === 'ordered' ? `${number}. ` : '- ';
      const box = kind === 'todo' ? `[${block.style?.done ? 'x' : ' '}] ` : '';
      return both(marker + box + own, '\n').replaceAll('\n', `\n${' '.repeat(marker.length)}`);
    }
    if (['quote', 'quote_container', 'callout'].includes(kind)) return both(own).replace(/^/gm, '> ');
    if (kind === 'code') return `\`\`\`\`\n${plain(block)}\n\`\`\`\``;
    if (kind === 'divider') return '---';
    if (kind === 'iframe' && block.component) return `<${decoded(block.component.url)}>`;
    if (kind === 'image' && token) {
      pictures.push(token);
      return `![${block.caption?.content ?? ''}](${token})`;
    }
    if (elements || LAYOUT.includes(kind)) return both(own);
    gaps++;
    return both(prompt('material/left-out', { what: `${kind} ${block.name ?? ''}`.trim() }));
  }

  const [page] = blocks;
  const markdown = page ? render(page) : '';
  return { title: page ? plain(page) : '', markdown, pictures, gaps };
}
