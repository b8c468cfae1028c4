import type { Fetched, Message } from '../../chat/channel.ts';
import type { Channels } from '../../chat/channels.ts';
import type { Outbox } from '../../chat/outbox.ts';
import { type Outgoing, present } from '../../chat/outgoing.ts';
import { firstWord } from '../../chat/parse.ts';
import type { Router } from '../../chat/router.ts';
import { asMarkdown } from '../../chat/shorten.ts';
import type { Context } from '../../chat/workflow.ts';
import { turnCardKey } from '../../sessions/poster.ts';
import type { Results } from '../../sessions/results.ts';
import type { Session } from '../../sessions/session.ts';
import type { Marks } from '../../store/marks.ts';
import { digest, type Store } from '../../store/store.ts';

export interface QuoteDependencies {
  store: Store;
  outbox: Outbox;
  channels: Channels;
  results: Results;
  router: Router;
}

type Reply = Pick<Message, 'parent' | 'threaded'>;

/** Who will read the prompt. */
export interface Reader {
  /** The session that gets it. Without one, a new conversation does. */
  session?: Session;
  /** The card that is replied to only chose this reader, which knows all that it says. */
  knowsCard?: boolean;
}

/** Finds what a message replies to, unless the agent knows it already. */
export class Quotes {
  /** Messages in threads that an agent has been given, each with its conversation. Every reply there names the first. */
  private readonly given: Marks;

  constructor(private readonly deps: QuoteDependencies) {
    this.given = deps.store.marks('threads');
  }

  /** Without a reader the words answer a question, and the bot's card is that question. */
  async find({ chat }: Context, reply: Reply, reader?: Reader): Promise<Fetched | 'unreadable' | undefined> {
    const { outbox, channels, results, router } = this.deps;
    const { parent, threaded } = reply;
    if (!parent) return undefined;
    const fetch = (): Promise<Fetched | undefined> => channels.of(chat.id).fetch(parent);
    const own = outbox.shownIn(parent);
    if (own) {
      if (!reader || reader.knowsCard || (reader.session && this.knows(reader.session, own, reply))) return undefined;
      return own.file ? ((await fetch()) ?? 'unreadable') : { text: asMarkdown(present(own)).trim(), attachments: [] };
    }
    if (!threaded) return (await fetch()) ?? 'unreadable';
    if (this.given.has(parent) || results.has(parent)) return undefined;
    // Nobody asked for this quote, so the message goes ahead without one that cannot be read.
    const opening = await fetch().catch(() => undefined);
    return opening && !router.command(firstWord(opening.text).word) ? opening : undefined;
  }

  /** Call once the agent has been given a message in a thread. */
  remember({ message }: Context, { parent, threaded }: Reply, reader?: Reader): void {
    for (const id of threaded ? [parent, message?.id] : []) if (id) this.given.add(id, reader?.session?.conversation);
  }

  /** A session knows the cards of what it is doing now, and its last answer unless it has begun another conversation. */
  private knows(session: Session, card: Outgoing, { parent = '', threaded }: Reply): boolean {
    if (threaded && this.given.get(parent) === (session.conversation ?? '')) return true;
    if (card.about !== session.id) return false;
    if (['working', 'waiting'].includes(card.card.title.tone)) return true;
    const last = this.deps.results.lastIn(session);
    if (!last || last.conversation !== session.conversation) return false;
    return [turnCardKey(last.id), `${turnCardKey(last.id)}/result`].map(digest).includes(card.id);
  }
}
