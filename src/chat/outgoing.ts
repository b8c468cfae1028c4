import * as z from 'zod';
import { type Button, buttonsOf, type Card, type FormValues, facts, mapButtons, named } from '../../cards/card.ts';
import { PersonSchema } from '../person.ts';
import { digest } from '../store/store.ts';
import { CardSchema } from './card-schema.ts';
import type { Page } from './channel.ts';
import { FormValuesSchema } from './message.ts';

/** A button that has been clicked. */
export const Use = z.object({
  button: z.string(),
  label: z.string(),
  decides: z.boolean(),
  by: PersonSchema,
  form: FormValuesSchema.optional(),
});

export type Use = z.infer<typeof Use>;

/** One card or file in a chat: what it should show, and how far the chat has caught up with that. */
export const Outgoing = z.object({
  id: z.string(),
  chat: z.string(),
  replyTo: z.string().optional(),
  /** What a reply to it concerns, in its sender's own terms. */
  about: z.string().optional(),
  /** Its place in the outbox. */
  order: z.number(),
  card: CardSchema,
  file: z.object({ path: z.string(), name: z.string() }).optional(),
  /** Counts the changes of `card`. */
  revision: z.number(),
  uses: z.array(Use),
  /** One per page. `shows` is a digest of its content, or empty if that is not known. */
  slots: z.array(z.object({ uuid: z.string(), message: z.string().optional(), shows: z.string().optional() })),
});

export type Outgoing = z.infer<typeof Outgoing>;

/** Made from the meaning, so that an old copy of a card can never press a button that now means something else. */
const buttonId = (outgoing: Outgoing, button: Button): string =>
  `${outgoing.id}.${digest(JSON.stringify([button.label, button.intent]))}`;

export const findButton = (outgoing: Outgoing, id: string): Button | undefined =>
  buttonsOf(outgoing.card).find((button) => buttonId(outgoing, button) === id);

/** The click that used this button up: one on the button itself, or the one that decided the card. */
export const spentBy = (outgoing: Outgoing, button: Button): Use | undefined =>
  outgoing.uses.find((use) => (button.decides && use.decides) || use.button === buttonId(outgoing, button));

/** The card as people see it: spent buttons gone, and in their place who decided what. */
export function present(outgoing: Outgoing): Page {
  const decision = outgoing.uses.find((use) => use.decides);
  // Left without its button, an alternative that was not chosen would read as if it had been.
  const passedOver = (button: Button): boolean => button.decides && decision?.button !== buttonId(outgoing, button);
  const content = outgoing.card.content.filter(
    (block) => !(decision && block.kind === 'row' && block.buttons.length > 0 && block.buttons.every(passedOver)),
  );
  const page = mapButtons({ ...outgoing.card, content }, (button) =>
    spentBy(outgoing, button)
      ? undefined
      : { id: buttonId(outgoing, button), label: button.label, style: button.style },
  );
  if (!decision) return page;
  const entered = decision.form ? formRows(outgoing.card, decision.form) : [];
  return {
    ...page,
    title: { ...page.title, tone: page.title.tone === 'waiting' ? 'neutral' : page.title.tone },
    content: [
      ...page.content,
      ...(entered.length > 0 ? [facts(entered)] : []),
      named([decision.by], `→ ${decision.label}`),
    ],
  };
}

function formRows(card: Card, values: FormValues): [string, string][] {
  return card.content
    .flatMap((block) => (block.kind === 'form' ? block.fields : []))
    .map((field): [string, string] => {
      const label = (value: string): string =>
        (field.kind === 'input' ? undefined : field.options.find((option) => option.value === value)?.label) ?? value;
      return [field.label, [values[field.name] ?? []].flat().map(label).join(', ')];
    })
    .filter(([, value]) => value);
}
