import { atTargets, isMarkdown, labelOf, tagged, withoutCode } from './card-tree.ts';

const TONES = { blue: 'working', orange: 'waiting', green: 'done', red: 'failed' };

/** What a reader gets from a message: its text (markdown source, &#NN; decoded), buttons and who is notified. */
export function describe(type, content) {
  if (type === 'text') return { text: content.text, buttons: [], pings: atTargets(content.text) };
  if (type !== 'post' && type !== 'interactive')
    return { text: `[${type}] ${content.file_name ?? ''}`.trim(), buttons: [], pings: [] };
  const nodes = [...tagged(content)].map((t) => t.node);
  if (type === 'post') {
    const post = Array.isArray(content.content) ? content : (Object.values(content)[0] ?? {});
    const lines = (post.content ?? []).map((line) => line.map((n) => n.text ?? n.user_id ?? `[${n.tag}]`).join(''));
    const pings = nodes.flatMap((n) =>
      n.tag === 'at' ? [n.user_id] : n.tag === 'md' ? atTargets(withoutCode(n.text)) : [],
    );
    return { text: [post.title, ...lines].filter(Boolean).join('\n'), buttons: [], pings };
  }
  const decode = (text) => text.replace(/&#(\d{1,6});/g, (_, n) => String.fromCodePoint(n));
  const textOf = (node) => {
    if (node.tag === 'table') return (node.rows ?? []).map((row) => Object.values(row).join(' | ')).join('\n');
    return isMarkdown(node) ? decode(String(node.content ?? '')) : node.content;
  };
  return {
    title: content.header?.title?.content,
    tone: TONES[content.header?.template] ?? 'neutral',
    text: [...tagged([content.header, { ...content, header: null }])]
      .map((t) => textOf(t.node))
      .filter(Boolean)
      .join('\n'),
    buttons: nodes.filter((n) => n.tag === 'button' && !n.disabled).map(labelOf),
    pings: nodes.filter(isMarkdown).flatMap((n) => atTargets(withoutCode(n.content))),
  };
}
