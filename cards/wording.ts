import type { Button } from './card.ts';

export type Lang = 'zh' | 'en';

/** Something to say, in whichever language the chat turns out to use. */
export type Phrase = (lang: Lang) => string;

/** A phrase as plain data, for where a function cannot go. */
export const inEveryLanguage = (say: Phrase): Record<Lang, string> => ({ zh: say('zh'), en: say('en') });

/** An error meant for a person: it says what went wrong and what to do next. Throw it and the chat is told. */
export class Refusal extends Error {
  constructor(
    readonly say: Phrase,
    readonly actions: (lang: Lang) => Button[] = () => [],
  ) {
    super(say('en'));
  }
}

export type Wording<T> = Record<Lang, T> & {
  phrase(pick: (t: T) => string): Phrase;
  refusal(pick: (t: T) => string, actions?: (t: T) => Button[]): Refusal;
  /** A command's `summary` and `usage`, from a `help` table of `name: [summary, usage?]`. */
  help(name: T extends { help: infer Table } ? keyof Table : never): { summary: Phrase; usage: Phrase };
};

/** One area's wording. The compiler checks that the English has the same keys as the Chinese. */
export function wording<T>(texts: { zh: T; en: NoInfer<T> }): Wording<T> {
  const phrase =
    (pick: (t: T) => string): Phrase =>
    (lang) =>
      pick(texts[lang]);
  const helpText = (name: PropertyKey, index: number): Phrase =>
    phrase((t) => (t as { help: Record<PropertyKey, string[]> }).help[name]?.[index] ?? '');
  return {
    ...texts,
    help: (name) => ({ summary: helpText(name, 0), usage: helpText(name, 1) }),
    phrase,
    refusal: (pick, actions) => new Refusal(phrase(pick), (lang) => actions?.(texts[lang]) ?? []),
  };
}

/** Any thrown value as text for a person: a refusal in their language, anything else raw. */
export function explain(lang: Lang, error: unknown): string {
  if (error instanceof Refusal) return error.say(lang);
  return error instanceof Error ? error.message : String(error);
}
