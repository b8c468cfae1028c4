// An agent's questions and an MCP server's form, as parts of a request's card.

import type { Parts } from './card.ts';
import { type Field, markdown, note } from './card.ts';
import { excerpt } from './common.ts';
import { type Lang, wording } from './wording.ts';

const words = wording({
  zh: { other: '或填写其他答案', optional: (label: string) => `${label}（选填）`, yesAndNo: ['是', '否'] },
  en: { other: 'Or type another answer', optional: (label) => `${label} (optional)`, yesAndNo: ['Yes', 'No'] },
});

export interface QuestionView {
  question: string;
  header?: string;
  multiSelect: boolean;
  options: { label: string; description?: string }[];
  /** Set in a form. */
  field?: { required: boolean; type: string };
}

/** The names of a question's form fields. Options are submitted by their index. */
export const fieldNames = (index: number): { choice: string; other: string } => ({
  choice: `q${index}`,
  other: `other${index}`,
});

export const fieldLabel = ({ header, question }: QuestionView): string => header ?? excerpt(question);

export function describeQuestion({ question, header, options, field }: QuestionView): Parts {
  if (field) return question === header ? [] : [note(`${header}: ${question}`)];
  const explained = options
    .filter(({ description }) => description)
    .map(({ label, description }) => `• ${label}: ${description}`);
  return [markdown(question), explained.length > 0 && note(explained.join('\n'))];
}

export function questionFields(lang: Lang, view: QuestionView, index: number): Field[] {
  const t = words[lang];
  const { multiSelect, options, field } = view;
  const names = fieldNames(index);
  const label = field?.required === false ? t.optional(fieldLabel(view)) : fieldLabel(view);
  if (options.length === 0) return [{ kind: 'input', name: names.other, label }];
  const offered = options.map((option, at) => ({
    value: String(at),
    label: (field?.type === 'boolean' && t.yesAndNo[at]) || option.label,
  }));
  const choice: Field = { kind: multiSelect ? 'multi' : 'select', name: names.choice, label, options: offered };
  return field ? [choice] : [choice, { kind: 'input', name: names.other, label: t.other }];
}
