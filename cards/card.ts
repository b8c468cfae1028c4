/** A card as plain data. Every string in it is untrusted: a channel shows it as written, never as its own markup. */
export interface Card<B = Button> {
  title: { text: string; tone: Tone };
  content: Block<B>[];
  actions: B[];
}

/** A card's colour: in this order, blue, orange, green, red and grey. */
export type Tone = 'working' | 'waiting' | 'done' | 'failed' | 'neutral';

export interface Person {
  id: string;
  name?: string;
}

export type Block<B = Button> =
  | Content
  | { kind: 'fold'; title: string; content: Content[] }
  | { kind: 'row'; text: string; buttons: B[] }
  /** `others` stand beside `submit`, and send what was entered too. */
  | { kind: 'form'; fields: Field[]; submit: B; others?: B[] };

/** The blocks that hold no buttons. */
export type Content =
  | { kind: 'markdown'; text: string }
  | { kind: 'text'; text: string }
  | { kind: 'note'; text: string }
  | { kind: 'code'; text: string; language?: string }
  | { kind: 'facts'; rows: [label: string, value: string][] }
  | { kind: 'people'; people: Person[]; text: string; notify: boolean }
  | { kind: 'image'; path: string; alt: string }
  | { kind: 'divider' };

export type Field =
  | {
      kind: 'input';
      name: string;
      label: string;
      placeholder?: string;
      initial?: string;
      multiline?: boolean;
      required?: boolean;
    }
  | { kind: 'select'; name: string; label: string; options: Option[]; initial?: string; required?: boolean }
  | { kind: 'multi'; name: string; label: string; options: Option[]; required?: boolean };

export interface Option {
  value: string;
  label: string;
}

/** A row of `facts`, or what `condition && row` gives when the condition fails. */
export type Fact = [label: string, value: string] | false | undefined | '' | 0;

export type FormValues = Record<string, string | string[]>;

export type ButtonStyle = 'default' | 'primary' | 'danger';

/** What a click means. It stays in the state folder; the chat only ever sees an id. */
export interface Intent {
  action: string;
  data?: unknown;
}

export interface Button {
  label: string;
  style: ButtonStyle;
  intent: Intent;
  /** If true, a click uses up every deciding button on the card. If false, it uses up only this button. */
  decides: boolean;
}

export const markdown = (text: string): Content => ({ kind: 'markdown', text });
export const text = (text: string): Content => ({ kind: 'text', text });
export const note = (text: string): Content => ({ kind: 'note', text });
export const code = (text: string, language?: string): Content => ({ kind: 'code', text, language });
export const facts = (rows: Fact[]): Content => ({ kind: 'facts', rows: rows.filter((row) => Array.isArray(row)) });
export const image = (path: string, alt: string): Content => ({ kind: 'image', path, alt });
export const divider: Content = { kind: 'divider' };

/** Names people and notifies them. Only a new message notifies; an edit does not. */
export const mention = (people: Person[], text = ''): Content => ({ kind: 'people', people, text, notify: true });

/** Names people without notifying them. */
export const named = (people: Person[], text = ''): Content => ({ kind: 'people', people, text, notify: false });

export const fold = (title: string, content: Content[]): Block => ({ kind: 'fold', title, content });
export const row = (text: string, ...buttons: Button[]): Block => ({ kind: 'row', text, buttons });
export const form = (fields: Field[], submit: Button, others?: Button[]): Block => ({
  kind: 'form',
  fields,
  submit,
  others,
});

/** One of several alternatives: the first click decides. */
export const choice = (label: string, intent: Intent, style: ButtonStyle = 'default'): Button => ({
  label,
  style,
  intent,
  decides: true,
});

/** A next step that leaves the card's other buttons working. */
export const shortcut = (label: string, intent: Intent, style: ButtonStyle = 'default'): Button => ({
  ...choice(label, intent, style),
  decides: false,
});

/** Runs a chat command as the person who clicked, with that command's own access check. */
export const command = (name: string, args = ''): Intent => ({ action: 'command', data: { name, args } });

/** Does nothing beyond settling the card: the Cancel of a confirmation. */
export const dismiss: Intent = { action: 'dismiss' };

/** What a card is written in. `condition && part` leaves a part out, and a list of parts can stand for one. */
export type Parts<T = Block | Button> = (T | Parts<T> | false | undefined | '' | 0)[];

/** The parts whose condition held, as a plain list. */
export const flatten = <T>(parts: Parts<T>): T[] =>
  parts.flatMap((part) => (Array.isArray(part) ? flatten<T>(part) : part || []));

/** Buttons go to the foot of the card, wherever they stand among the parts. */
export function card(tone: Tone, title: string, parts: Parts): Card {
  const all = flatten<Block | Button>(parts);
  return {
    title: { text: title, tone },
    content: all.filter((part) => 'kind' in part),
    actions: all.filter((part) => 'intent' in part),
  };
}

/** Adds a note just above a card's footer. */
export const withNote = (source: Card, remark: string): Card => ({
  ...source,
  content: source.content.toSpliced(-1, 0, note(remark)),
});

/** Replaces each button, or removes it along with the form that it submits. */
export function mapButtons<A, B>(source: Card<A>, change: (button: A) => B | undefined): Card<B> {
  const all = (buttons: A[]): B[] => buttons.flatMap((button) => change(button) ?? []);
  const content = source.content.flatMap((block): Block<B>[] => {
    if (block.kind === 'row') return [{ ...block, buttons: all(block.buttons) }];
    if (block.kind === 'form')
      return all([block.submit]).map((submit) => ({ ...block, submit, others: block.others && all(block.others) }));
    return [block];
  });
  return { title: source.title, content, actions: all(source.actions) };
}

/** Gives each image another path. An image that gets none is replaced by its description. */
export async function mapImages<B>(
  source: Card<B>,
  change: (path: string, alt: string) => Promise<string | undefined>,
): Promise<Card<B>> {
  const swap = async <T extends Block<B>>(block: T): Promise<T | Content> => {
    if (block.kind === 'fold') return { ...block, content: await Promise.all(block.content.map(swap)) };
    if (block.kind !== 'image') return block;
    const path = await change(block.path, block.alt);
    return path ? { ...block, path } : note(block.alt);
  };
  return { ...source, content: await Promise.all(source.content.map(swap)) };
}

function buttonsIn<B>(block: Block<B>): B[] {
  if (block.kind === 'row') return block.buttons;
  return block.kind === 'form' ? [block.submit, ...(block.others ?? [])] : [];
}

export const buttonsOf = <B>({ content, actions }: Card<B>): B[] => [...content.flatMap(buttonsIn), ...actions];
