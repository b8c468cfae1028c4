// Turns what a person pressed, filled in or wrote into the answer to a request. What cannot be one is refused.
import type { FormValues } from '../../../cards/card.ts';
import { fieldLabel, fieldNames } from '../../../cards/question.ts';
import { type RequestButton, requestWords } from '../../../cards/request.ts';
import type { Answer, Question } from '../../agents/agent.ts';
import { prompt } from '../../assets.ts';
import type { OpenRequest } from '../../sessions/request.ts';

const YES_OR_NO: Record<string, RegExp> = {
  Yes: /^(y|yes|true|ok|是|是的|要|好|对|可以)$/,
  No: /^(n|no|false|否|不|不是|不要)$/,
};

const typed = (form: FormValues, name: string): string => String(form[name] ?? '').trim();
const plain = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[.。]$/, '')
    .trim();

/** The answer that a button stands for. There is none yet if Revise was pressed without feedback. */
export function answerByButton(
  { ask, remarks = [] }: OpenRequest,
  reply: RequestButton,
  form: FormValues,
): Answer | undefined {
  if (ask.kind === 'question' && reply !== 'deny') {
    const values = typeof reply === 'object' ? { [fieldNames(0).choice]: String(reply.option) } : form;
    const given = ask.questions.map((question, index) => filledIn(question, index, values));
    const words = remarks.map(({ text }) => text).join('\n');
    return { kind: 'answers', answers: words ? withWords(given, words) : checked(ask.questions, given) };
  }
  const feedback = typed(form, 'feedback') || undefined;
  if (reply === 'revise') return feedback ? { kind: 'deny', feedback } : undefined;
  if (reply !== 'deny') return { kind: 'allow', feedback };
  if (ask.kind !== 'plan') return { kind: 'deny' };
  return { kind: 'deny', feedback: [prompt('plan-rejected'), feedback].filter(Boolean).join('\n\n') };
}

/**
 * The answer that a message gives. There is none yet for several questions: choices that are ticked on their card
 * only reach larkmux with its button, so the words have to wait for that.
 */
export function answerByMessage({ ask }: OpenRequest, text: string): Answer | undefined {
  if (ask.kind !== 'question') return { kind: 'deny', feedback: text };
  if (ask.form) return { kind: 'answers', answers: checked(ask.questions, fieldsIn(text, ask.questions)) };
  return ask.questions.length > 1 ? undefined : { kind: 'answers', answers: [[text]] };
}

function filledIn({ options, multiSelect }: Question, index: number, form: FormValues): string[] {
  const names = fieldNames(index);
  const chosen = [form[names.choice] || []].flat().flatMap((value) => options[Number(value)]?.label ?? []);
  const other = typed(form, names.other);
  if (!other) return chosen;
  return multiSelect ? [...chosen, other] : [[...chosen, other].join(': ')];
}

/** Agents take one answer for each question, so words that are about them all go once, with the last. */
function withWords(given: string[][], text: string): string[][] {
  const answers = given.map((answer) => (answer.length > 0 ? answer : [prompt('answer-not-chosen')]));
  answers.at(-1)?.push(prompt('answer-in-words', { text }));
  return answers;
}

/** Reads a form's fields from a message, one a line: by name as in `Guests: 4`, or else in order. */
function fieldsIn(text: string, questions: Question[]): string[][] {
  const lines = questions.length === 1 ? [text] : text.split('\n').filter((line) => line.trim());
  const values: (string | undefined)[] = questions.map(() => undefined);
  const unnamed: string[] = [];
  for (const line of lines) {
    const [, name = '', value = ''] = /^([^:：]*)[:：](.*)$/s.exec(line) ?? [];
    const index = questions.findIndex((question) => plain(fieldLabel(question)) === plain(name));
    if (index < 0) unnamed.push(line);
    else values[index] = value;
  }
  const given = questions.map(({ multiSelect }, index) => {
    const value = values[index] ?? unnamed.shift() ?? '';
    return (multiSelect ? value.split(/[,，、]/) : [value]).map((part) => part.trim()).filter(Boolean);
  });
  if (unnamed.length > 0) throw requestWords.refusal((t) => t.tooManyLines(questions.map(fieldLabel)));
  return given;
}

function checked(questions: Question[], given: string[][]): string[][] {
  return questions.map((question, index) => {
    const answer = given[index] ?? [];
    if (answer.length === 0 && question.field?.required !== false) {
      throw requestWords.refusal((t) => t.unanswered(question.field ? fieldLabel(question) : question.question));
    }
    return answer.map((value) => fieldValue(question, value));
  });
}

/** An agent's question takes any words. A form's field takes only its own kind of value. */
function fieldValue(question: Question, value: string): string {
  const { field, options } = question;
  if (!field) return value;
  if (options.length > 0) {
    const labels = options.map(({ label }) => label);
    const means = (label: string): boolean =>
      field.type === 'boolean' ? Boolean(YES_OR_NO[label]?.test(plain(value))) : plain(label) === plain(value);
    const chosen = labels.includes(value) ? value : labels.find(means);
    if (chosen === undefined) throw requestWords.refusal((t) => t.oneOf(fieldLabel(question), labels));
    return chosen;
  }
  const { type, minimum = -Infinity, maximum = Infinity } = field;
  if (type !== 'number' && type !== 'integer') return value;
  const number = Number(plain(value) || Number.NaN);
  const isOfType = type === 'integer' ? Number.isInteger(number) : Number.isFinite(number);
  if (isOfType && number >= minimum && number <= maximum) return String(number);
  const range = [field.minimum, field.maximum].some((end) => end !== undefined)
    ? ` (${field.minimum ?? '…'} ~ ${field.maximum ?? '…'})`
    : '';
  throw requestWords.refusal((t) => t.needsNumber(fieldLabel(question), type === 'integer', range));
}
