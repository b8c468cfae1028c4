import * as z from 'zod';
import type { Block, Card, Content } from '../../cards/card.ts';
import { PersonSchema } from '../person.ts';
import type { Page } from './channel.ts';

const text = z.string();
const optionalText = z.string().optional();

const Button = z.object({
  label: text,
  style: z.enum(['default', 'primary', 'danger']),
  intent: z.object({ action: text, data: z.unknown().optional() }),
  decides: z.boolean(),
});

const field = z.object({ name: text, label: text, required: z.boolean().optional() });
const options = z.array(z.object({ value: text, label: text }));
const Field = z.discriminatedUnion('kind', [
  field.extend({
    kind: z.literal('input'),
    placeholder: optionalText,
    initial: optionalText,
    multiline: z.boolean().optional(),
  }),
  field.extend({ kind: z.literal('select'), options, initial: optionalText }),
  field.extend({ kind: z.literal('multi'), options }),
]);

/** A schema for each kind, so that the compiler notices a new kind that has none. */
type ByKind<T extends { kind: string }> = { [Kind in T['kind']]: z.ZodType<Extract<T, { kind: Kind }>> };

const contents: ByKind<Content> = {
  markdown: z.object({ kind: z.literal('markdown'), text }),
  text: z.object({ kind: z.literal('text'), text }),
  note: z.object({ kind: z.literal('note'), text }),
  code: z.object({ kind: z.literal('code'), text, language: optionalText }),
  facts: z.object({ kind: z.literal('facts'), rows: z.array(z.tuple([text, text])) }),
  people: z.object({ kind: z.literal('people'), people: z.array(PersonSchema), text, notify: z.boolean() }),
  image: z.object({ kind: z.literal('image'), path: text, alt: text }),
  divider: z.object({ kind: z.literal('divider') }),
};

function cardWith<B>(button: z.ZodType<B>): z.ZodType<Card<B>> {
  const blocks: ByKind<Block<B>> = {
    ...contents,
    fold: z.object({ kind: z.literal('fold'), title: text, content: z.array(z.union(Object.values(contents))) }),
    row: z.object({ kind: z.literal('row'), text, buttons: z.array(button) }),
    form: z.object({
      kind: z.literal('form'),
      fields: z.array(Field),
      submit: button,
      others: z.array(button).optional(),
    }),
  };
  const shape = z.object({
    title: z.object({ text, tone: z.enum(['working', 'waiting', 'done', 'failed', 'neutral']) }),
    content: z.array(z.union(Object.values(blocks))),
    actions: z.array(button),
  });
  // Checks a stored card without rebuilding it: cards are compared as JSON, so their keys must keep their order.
  return z.custom<Card<B>>((value) => shape.safeParse(value).success, 'not a card');
}

export const CardSchema: z.ZodType<Card> = cardWith(Button);
export const PageSchema: z.ZodType<Page> = cardWith(Button.pick({ label: true, style: true }).extend({ id: text }));
