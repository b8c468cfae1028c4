import type { Nodes, Root, Table } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import type { PageWords } from '../cards/page.ts';
import { type Child, h, iconButton, toast } from './dom.ts';

/** Beyond this, parsing can freeze a phone. */
const MAX_PARSED_LENGTH = 100_000;

/** With these off, HTML and link definitions are ordinary text, so nothing that was written is hidden. */
const AS_TEXT = { disable: { null: ['htmlFlow', 'htmlText', 'definition'] } };

const TAGS: Partial<Record<Nodes['type'], keyof HTMLElementTagNameMap>> = {
  paragraph: 'p',
  blockquote: 'blockquote',
  emphasis: 'em',
  strong: 'strong',
  delete: 'del',
  break: 'br',
  thematicBreak: 'hr',
};

export function markdown(t: PageWords, source: string): HTMLElement {
  const inside = (node: Nodes): Child[] => ('children' in node ? node.children.map(render) : []);

  function render(node: Nodes): Child {
    const tag = TAGS[node.type];
    if (tag) return h(tag, {}, ...inside(node));
    switch (node.type) {
      case 'text':
        return node.value;
      case 'heading':
        return h(node.depth < 3 ? 'h3' : 'h4', {}, ...inside(node));
      case 'inlineCode':
        return h('code', {}, node.value);
      case 'code':
        return codeBlock(t, node.value, node.lang ?? undefined);
      case 'list':
        return node.ordered ? h('ol', { start: node.start ?? 1 }, ...inside(node)) : h('ul', {}, ...inside(node));
      case 'listItem':
        return h('li', node.checked == null ? {} : node.checked ? 'ticked' : 'unticked', ...inside(node));
      case 'table':
        return table(node, inside);
      case 'link':
        return isWeb(node.url) ? link(node.url, ...inside(node)) : asWritten(node);
      case 'image':
        return isWeb(node.url) ? link(node.url, node.alt || node.url) : asWritten(node);
      default:
        return asWritten(node);
    }
  }

  const asWritten = ({ position }: Nodes): string => source.slice(position?.start.offset, position?.end.offset);

  try {
    if (source.length <= MAX_PARSED_LENGTH) return h('div', 'markdown', ...inside(parse(source)));
  } catch {
    // Nested deeper than the stack allows.
  }
  return h('p', 'text', source);
}

const parse = (source: string): Root =>
  fromMarkdown(source, {
    extensions: [gfm({ singleTilde: false }), AS_TEXT],
    // The transform finds further bare links, but its nodes have no position to fall back on.
    mdastExtensions: gfmFromMarkdown().map((extension) => ({ ...extension, transforms: [] })),
  });

const isWeb = (url: string): boolean => /^https?:\/\//i.test(url);

const link = (href: string, ...label: Child[]): HTMLElement =>
  h('a', { href, title: href, target: '_blank', rel: 'noopener noreferrer' }, ...label);

function table({ children, align }: Table, inside: (node: Nodes) => Child[]): HTMLElement {
  const rows = children.map((row, line) =>
    h('tr', {}, ...row.children.map((cell, column) => h(line ? 'td' : 'th', align?.[column] ?? {}, ...inside(cell)))),
  );
  return h('div', 'table', h('table', {}, ...rows));
}

export function codeBlock(t: PageWords, text: string, language?: string): HTMLElement {
  const lines = language === 'diff' ? text.split('\n').map((line) => h('span', diffClass(line), `${line}\n`)) : [text];
  const copy = (): Promise<void> => navigator.clipboard.writeText(text).then(() => toast('success', t.copied));
  return h(
    'div',
    'code',
    h('pre', language === 'screen' ? 'screen' : {}, ...lines),
    window.isSecureContext && iconButton('copy', t.copy, copy),
  );
}

const diffClass = (line: string): string =>
  /^(@@|\+\+\+ |--- |diff )/.test(line) ? 'hunk' : line[0] === '+' ? 'added' : line[0] === '-' ? 'removed' : 'kept';
