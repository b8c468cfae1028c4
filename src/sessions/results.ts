import { resolve } from 'node:path';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import * as z from 'zod';
import type { Card } from '../../cards/card.ts';
import { excerpt, oneLine } from '../../cards/common.ts';
import type { Lang } from '../../cards/wording.ts';
import type { ChatId } from '../chat/channel.ts';
import { Checkout, withCheckout } from '../projects/checkout.ts';
import { Changes, Span } from '../projects/snapshots/compare.ts';
import type { Collection } from '../store/collection.ts';
import { Lines } from '../store/lines.ts';
import { digest, type Store } from '../store/store.ts';
import { Ending, Turn } from './turn.ts';

/** For how long a turn's record is kept. Its line in the chat's history stays for good. */
export const RESULT_DAYS = 90;

/** A turn that has ended, with its evidence. */
export const Result = Turn.omit({ phase: true }).extend({
  session: z.string(),
  chat: z.string(),
  checkout: Checkout,
  agent: z.string(),
  conversation: z.string().optional(),
  ending: Ending,
  endedAt: z.number(),
  /** Absent if the turn could not have written anything. */
  span: Span.optional(),
  changes: Changes.optional(),
});
export type Result = z.infer<typeof Result>;

const answerOf = ({ ending }: Result): string => (ending.kind === 'answered' ? ending.text : '');

/** What the agent wrote before its answer, in order, from its message number `from` on. */
export function earlierOf(result: Result, from = 0): string[] {
  const messages = result.trace.said.slice(from).map(({ text }) => text.trim());
  // An answer may be made of several messages, joined by blank lines.
  const answer = `\n\n${answerOf(result).trim()}\n\n`;
  return messages.filter((message) => !answer.includes(`\n\n${message}\n\n`));
}

/** All that the agent wrote in a turn, in the order in which it wrote it. */
export const wholeText = (result: Result, from = 0): string =>
  [...earlierOf(result, from), answerOf(result)].filter(Boolean).join('\n\n');

/** What it wrote once its work was done: what to read for a conclusion or a next step. */
export const closingText = (result: Result): string => wholeText(result, result.trace.saidDuringWork);

/** All that `/history` searches: the prompt, what the agent wrote, and any error. */
export function searchedText(result: Result): Pick<Past, 'title' | 'said'> {
  const error = result.ending.kind === 'failed' ? result.ending.error : '';
  return { title: result.title, said: `${wholeText(result)}\n${error}` };
}

/** A line of a chat's history. */
const Past = z.object({
  id: z.string(),
  at: z.number(),
  project: z.string(),
  title: z.string(),
  ending: z.string(),
  /** The start of the answer or error. */
  said: z.string(),
  /** Set if `title` and `said` leave nothing out, so that a search need not read the turn's record. */
  isWhole: z.boolean().optional(),
  /** Only what a person typed can be run again by itself. */
  repeatable: z.boolean(),
});
export type Past = z.infer<typeof Past>;

/** Changes a result card before it is sent. It must be quick, and give the same card when called again. */
export type Decorator = (card: Card, result: Result, lang: Lang) => Card;

const TURNS_SEARCHED = 200;

/** What is kept of ended turns: their records, and each chat's history. */
export class Results {
  private readonly decorators: Decorator[] = [];
  private readonly records: Collection<Result>;
  /** Writes that wait for an answer to be sent. Any read does them first, since a click on it may come sooner. */
  private readonly deferred: (() => void)[] = [];

  constructor(private readonly store: Store) {
    this.records = store.collection('turns', withCheckout(Result));
  }

  /** Adds to every result card from now on. */
  decorate(decorator: Decorator): void {
    this.decorators.push(decorator);
  }

  decorated(card: Card, result: Result, lang: Lang): Card {
    return this.decorators.reduce((decorated, decorate) => decorate(decorated, result, lang), card);
  }

  has(turn: string): boolean {
    this.writeDeferred();
    return this.records.has(digest(turn));
  }

  get(turn: string): Result | undefined {
    this.writeDeferred();
    return this.records.get(digest(turn));
  }

  /** Newest first. */
  *history(chat: ChatId): Generator<Past> {
    this.writeDeferred();
    let previous: string | undefined;
    for (const past of this.lines(chat).newestFirst()) {
      // A crash between the line and the record writes the line again.
      if (past.id !== previous) yield past;
      previous = past.id;
    }
  }

  /** A chat's last turn. */
  last(chat: ChatId): Result | undefined {
    const [past] = this.history(chat);
    return past && this.get(past.id);
  }

  /** A session's last turn, unless its chat has had very many since. */
  lastIn(session: { id: string; chat: ChatId }): Result | undefined {
    for (const { result } of this.recent(session.chat)) if (result?.session === session.id) return result;
  }

  /** The newest lines of a chat's history, each with its turn's record if that is still kept. */
  *recent(chat: ChatId): Generator<Past & { result?: Result }> {
    let searched = 0;
    for (const past of this.history(chat)) {
      yield { ...past, result: this.get(past.id) };
      if (++searched === TURNS_SEARCHED) return;
    }
  }

  /** Lets the answer be sent first, so that the disk write does not delay it. */
  async keep(result: Result, storeFailed: (error: unknown) => void): Promise<void> {
    this.deferred.push(() => {
      try {
        this.write(result);
      } catch (error) {
        storeFailed(error);
      }
    });
    await yieldToOthers();
    this.writeDeferred();
  }

  private writeDeferred(): void {
    for (const write of this.deferred.splice(0)) write();
  }

  private write(result: Result): void {
    const { id, ending, origin } = result;
    const said = ending.kind === 'failed' ? ending.error : answerOf(result);
    if (ending.kind !== 'withdrawn') {
      const whole = searchedText(result);
      const start = { title: excerpt(result.title, 500), said: excerpt(said, 1000) };
      this.lines(result.chat).append({
        id,
        at: result.endedAt,
        project: result.checkout.project.path,
        ending: ending.kind,
        ...start,
        isWhole: start.title === oneLine(whole.title) && start.said === oneLine(whole.said),
        repeatable: origin.kind === 'person' || origin.kind === 'desk',
      });
    }
    this.records.put(digest(id), result);
  }

  private lines(chat: ChatId): Lines<Past> {
    return new Lines(resolve(this.store.folder('history'), `${digest(chat)}.jsonl`), Past);
  }
}
