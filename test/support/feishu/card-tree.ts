import { isObject, words } from './util.ts';

// Walking a card, and reading the Markdown in it.

export const CONTAINERS = new Set(words('form column_set collapsible_panel interactive_container'));
export const FIELDS = new Set(
  words(`input select_static multi_select_static checker select_person multi_select_person
  select_img date_picker picker_time picker_datetime`),
);
export const CLICKABLE = new Set([...FIELDS, 'button', 'overflow', 'interactive_container']);

export const isV2 = (card) => card?.schema === '2.0';
export const isMarkdown = (node) => node.tag === 'markdown' || node.tag === 'lark_md';
export const isSubmit = (node) =>
  node.form_action_type === 'submit' ||
  node.action_type === 'form_submit' ||
  node.behaviors?.some?.((b) => b.type === 'form_action' && b.behavior === 'submit');
export const withoutCode = (markdown) =>
  String(markdown ?? '')
    .replace(/^ {0,3}((`|~)\2{2,})[^\n]*\n[\s\S]*?(?:^ {0,3}\1\2*[ \t]*$|(?![\s\S]))/gm, '')
    .replace(/(?<!`)(`+)(?!`)[^\n]*?(?<!`)\1(?!`)/g, '');
export const countTables = (markdown) =>
  withoutCode(markdown).match(/\|.*\n(?=.*\|)[ \t]*\|?[ \t]*:?-+:?[ \t]*(\|[ \t]*:?-+:?[ \t]*)*\|?[ \t]*$/gm)?.length ??
  0;
export const atTargets = (text) =>
  [...text.matchAll(/<at\s+(?:user_id|ids?|email)\s*=\s*['"]?([^\s'">]*)/g)].flatMap((m) => m[1].split(','));
export const labelOf = (node) =>
  node.text?.content ?? node.label?.content ?? node.placeholder?.content ?? node.name ?? '';

/** Every object with a `tag`, in document order, with its tagged ancestors and the list holding it. */
export function* tagged(value, parents = [], list = undefined) {
  if (Array.isArray(value)) for (const item of value) yield* tagged(item, parents, value);
  if (!isObject(value)) return;
  if (typeof value.tag === 'string') yield { node: value, parents, list };
  const inner = value.tag ? [...parents, value] : parents;
  for (const [key, child] of Object.entries(value)) {
    if (!['value', 'behaviors', 'chart_spec', 'rows'].includes(key)) yield* tagged(child, inner);
  }
}
