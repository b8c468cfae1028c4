import { intakeWords } from '../../../cards/basics/intake.ts';
import { fetchingCard, materialCard, materialWords, notSentCard } from '../../../cards/basics/material.ts';
import { prompt } from '../../assets.ts';
import type { Access } from '../../chat/access.ts';
import { attachmentPath } from '../../chat/attachments.ts';
import type { Attachment, Message } from '../../chat/channel.ts';
import { unlessAborted } from '../../chat/take-back.ts';
import type { Context } from '../../chat/workflow.ts';
import { DISCUSSION_LIMIT, type Discussions } from './discussions.ts';
import { Downloads, type Fetch } from './downloads.ts';
import { type Names, plainName } from './names.ts';
import { type QuoteDependencies, Quotes, type Reader } from './quotes.ts';
import { attachmentSections, type Said, setApart, transcript } from './sections.ts';
import { filesSent, forgetFiles, waitingFor } from './waiting-files.ts';

export interface ComposerDependencies extends QuoteDependencies {
  names: Names;
  access: Access;
  discussions: Discussions;
}

export type Words = Pick<Message, 'text' | 'attachments' | 'parent' | 'threaded' | 'thread'>;

/** For words that start work. Those that only answer a question have none. */
export interface PromptTask extends Reader {
  /** The words are a command's arguments, so neither the discussion nor the speaker's name goes before them. */
  arguments?: boolean;
  /** The discussion goes along even with arguments, for a command that takes a description. */
  withDiscussion?: boolean;
  /** The caller shows `along` on a card of its own, which saves a message. */
  showsAlong?: boolean;
}

export interface Composed {
  text: string;
  images: string[];
  /** What goes with the words, as lines for a card. */
  along: string[];
  /** Call once the prompt is stored. */
  used(): void;
}

/** The latest so many of a discussion's attachments go along. */
const DISCUSSED_FILES = 30;
/** Further pictures are there as files, for the agent to open. */
const SHOWN_FORWARDED_PICTURES = 10;
const NOTICEABLE_MS = 3000;

const cardKey = ({ id }: Context): string => `${id}/material`;

/** Makes one prompt of a person's words and all that comes with them, and tells them of anything that does not. */
export class PromptComposer {
  private readonly quotes: Quotes;

  constructor(private readonly deps: ComposerDependencies) {
    this.quotes = new Quotes(deps);
  }

  async compose(ctx: Context, words: Words, task?: PromptTask): Promise<Composed> {
    const { outbox } = this.deps;
    try {
      return await unlessAborted(ctx.signal, this.gather(ctx, words, task));
    } catch (error) {
      if (outbox.has(cardKey(ctx))) outbox.show(cardKey(ctx), ctx.address, notSentCard(ctx.lang));
      throw error;
    }
  }

  private async gather(ctx: Context, words: Words, task?: PromptTask): Promise<Composed> {
    const { outbox, discussions, store } = this.deps;
    const t = materialWords[ctx.lang];
    const found = await this.quotes.find(ctx, words, task);
    const quote = found === 'unreadable' ? undefined : found;
    const isMessage = task && !task.arguments;
    const place = isMessage || task?.withDiscussion ? { chat: ctx.chat.id, thread: words.thread } : undefined;
    const { messages = [], dropped = 0 } = place ? discussions.at(place) : {};
    const waiting = waitingFor(ctx).map(({ attachment }) => attachment);
    const goesAnyway = [quote && words.parent, ...waiting.map(({ message }) => message)];
    const discussed = messages.filter(({ id }) => !goesAnyway.includes(id));
    const discussedFiles = discussed.flatMap(({ attachments }) => attachments);
    const sent = [...waiting, ...(quote?.attachments ?? []), ...words.attachments];

    const downloads = new Downloads(this.deps, ctx);
    const [fetches, said, speaker] = await Promise.all([
      this.download(ctx, downloads, [...sent, ...discussedFiles.slice(-DISCUSSED_FILES)]),
      this.withNames(discussed),
      isMessage && this.speaker(ctx),
    ]);
    ctx.signal.throwIfAborted();
    const own = [...new Set(sent.map(({ key }) => key))].flatMap((key) => fetches.get(key) ?? []);
    this.requireFiles(ctx, own, downloads);

    const { problems } = downloads;
    if (found === 'unreadable') problems.push({ what: t.quote, why: t.quoteUnreadable });
    if (dropped > 0) problems.push({ what: t.discussion, why: t.discussionCut(DISCUSSION_LIMIT, dropped) });
    if (discussedFiles.length > DISCUSSED_FILES)
      problems.push({ what: t.discussion, why: t.filesCut(DISCUSSED_FILES) });
    const along = [
      ...own.flatMap((fetch) => this.noteOn(ctx, fetch, downloads)),
      ...(said.length > 0 ? [t.discussed(said.length)] : []),
    ];
    if (problems.length > 0 || outbox.has(cardKey(ctx)) || (along.length > 0 && !task?.showsAlong)) {
      outbox.show(cardKey(ctx), ctx.address, materialCard(ctx.lang, { along, problems }));
    }

    const apart = (text: string, name: string): string =>
      setApart(text, () => attachmentPath(store, ctx.chat.id, ctx.id, name));
    let text = words.text || (task?.arguments ? '' : prompt('attachments-only'));
    if (speaker) text = prompt('material/speaker', { name: speaker, text });
    if (quote?.text) {
      const content = apart(quote.text, 'quote.md');
      const name = quote.sender && quote.sender.id !== ctx.person.id && plainName(quote.sender);
      text = name
        ? prompt('material/quoted-from', { name, content, text })
        : prompt('quoted', { quote: content, text });
    }
    const discussion = said.length > 0 && apart(transcript(said, fetches), 'discussion.md');
    const context = discussion ? [prompt('material/discussion', { content: discussion })] : [];
    return {
      text: [...context, ...attachmentSections(own), text].join('\n\n').trim(),
      images: own.flatMap(picturesOf),
      along,
      used: () => {
        filesSent(outbox, ctx, waiting);
        if (place && messages.length > 0) discussions.clear(place);
        this.quotes.remember(ctx, words, task);
      },
    };
  }

  /** A long document takes many calls, so the person is told that it is under way. */
  private async download(ctx: Context, downloads: Downloads, all: Attachment[]): Promise<Map<string, Fetch>> {
    const tell = (): void => {
      if (!ctx.signal.aborted) this.deps.outbox.once(cardKey(ctx), ctx.address, fetchingCard(ctx.lang));
    };
    const hasText = all.some(({ kind }) => kind !== 'image' && kind !== 'file');
    const timer = hasText ? setTimeout(tell, NOTICEABLE_MS) : undefined;
    return downloads.all(all).finally(() => clearTimeout(timer));
  }

  /**
   * A message does not run without a file that was sent with it. It does without a document, which the agent may have
   * its own means to read, and without a waiting voice message, which may have been meant for a colleague.
   */
  private requireFiles(ctx: Context, own: Fetch[], downloads: Downloads): void {
    const missing = own.flatMap((fetch) =>
      fetch.saved || fetch.attachment.kind === 'document' || fetch.attachment.kind === 'voice' ? [] : fetch,
    );
    const [first] = missing;
    if (!first) return;
    const files = missing.map(({ attachment }) => attachment);
    forgetFiles(ctx, files);
    const names = missing.map((fetch) => downloads.nameOf(fetch)).join(', ');
    const kept = waitingFor(ctx).length > 0;
    throw intakeWords.refusal((t) => `${t.notFetched(names, first.reason)}\n${t.sendAgain(kept)}`);
  }

  private noteOn({ lang }: Context, fetch: Fetch, downloads: Downloads): string[] {
    const t = materialWords[lang];
    if (!fetch.saved) return [];
    if (fetch.attachment.kind === 'document') return [t.document(downloads.nameOf(fetch))];
    if (fetch.attachment.kind === 'forward') return [t.forward];
    return fetch.attachment.kind === 'voice' ? [t.voice(fetch.text)] : [];
  }

  private withNames(messages: Message[]): Promise<Said[]> {
    const latest = new Map(messages.map((message) => [message.sender.id, message]));
    const names = new Map([...latest].map(([person, message]) => [person, this.deps.names.ofSender(message)]));
    return Promise.all(
      messages.map(async (message) => ({ ...message, name: (await names.get(message.sender.id)) ?? '' })),
    );
  }

  /** Where only one person is heard, there is nobody to tell apart. */
  private async speaker({ chat, message }: Context): Promise<string | undefined> {
    const { access, channels } = this.deps;
    const people = new Set([...access.owners, ...access.members].map(({ id }) => id));
    return message && people.size > 1 && !channels.isDirect(chat.id) ? this.deps.names.ofSender(message) : undefined;
  }
}

function picturesOf(fetch: Fetch): string[] {
  if (!fetch.saved) return [];
  if (fetch.attachment.kind === 'forward') return fetch.pictures.slice(0, SHOWN_FORWARDED_PICTURES);
  return fetch.saved.isImage ? [fetch.saved.path] : [];
}
