import { HISTORY_LENGTH, type HistoryItem } from '../src/channels/web/protocol.ts';
import { cardView } from './card.ts';
import type { PageContext } from './context.ts';
import { button, h, iconButton, list, logo, type View } from './dom.ts';
import { sharedFile } from './files.ts';
import { noticeMoves } from './tap-guard.ts';

/** How near the end a reader must be for the page to follow new messages. */
const FOLLOW_PIXELS = 60;

export const summaryOf = (entry: HistoryItem): string =>
  entry.page?.title.text ?? (entry.text || (entry.files[0]?.name ?? ''));

/** The conversation, which follows its end unless the reader has scrolled away. */
export class Messages {
  readonly node: HTMLElement;
  /** Holds messages on their way to the bot. */
  readonly unsent = h('div', 'messages');
  private readonly welcome: HTMLElement;
  private readonly scroller: HTMLElement;
  private readonly render: (entries: HistoryItem[]) => void;
  private entries: HistoryItem[] = [];
  private following = true;
  private topic?: string;

  constructor(
    private readonly context: PageContext,
    private readonly on: { reply(entry: HistoryItem): void; say(text: string): void; open(topic?: string): void },
  ) {
    const { t } = context;
    const starters = t.starters.map((text) => button('chip', () => on.say(text), text));
    const greeting = [logo(), h('h2', {}, t.welcome), h('p', {}, t.welcomeHint), h('div', 'chips', ...starters)];
    this.welcome = h('div', { className: 'welcome', hidden: true }, ...greeting);
    const log = h('div', { className: 'messages', role: 'log' });
    const column = h('div', 'column', this.welcome, log, this.unsent);
    const latest = Object.assign(
      iconButton('down', t.latest, () => this.follow()),
      { hidden: true },
    );
    this.scroller = h('div', 'scroller', column);
    this.node = h('div', 'conversation', this.scroller, latest);
    this.render = list(
      log,
      (entry: HistoryItem) => entry.id,
      (entry) => this.view(entry),
    );

    let lastTop = 0;
    this.scroller.onscroll = () => {
      const { scrollHeight, scrollTop, clientHeight } = this.scroller;
      // Content that grows also moves the end away, so only scrolling up counts as leaving it.
      this.following =
        scrollHeight - scrollTop - clientHeight < FOLLOW_PIXELS || (this.following && scrollTop >= lastTop);
      lastTop = scrollTop;
      latest.hidden = this.following;
    };
    const resizes = new ResizeObserver(() => {
      if (this.following && !log.querySelector('form :focus')) this.follow();
      else noticeMoves();
    });
    resizes.observe(column);
    resizes.observe(this.scroller);
  }

  show(entries: HistoryItem[]): void {
    const { topic } = this;
    const here = entries.filter((entry) => entry.topic === topic || entry.id === topic);
    const dropped = new Set(here.slice(0, -HISTORY_LENGTH).filter(({ opens }) => !opens));
    this.entries = entries.filter((entry) => !dropped.has(entry));
    this.welcome.hidden = here.length > 0;
    this.render(here.slice(-HISTORY_LENGTH));
  }

  /** Without a topic, shows the main chat. */
  switchTo(topic: string | undefined): void {
    this.topic = topic;
    this.render([]);
    this.show(this.entries);
    this.follow();
  }

  put(entry: HistoryItem): void {
    this.show([...this.entries.filter(({ id }) => id !== entry.id), entry].sort((a, b) => a.order - b.order));
  }

  follow(): void {
    this.following = true;
    this.scroller.scrollTop = this.scroller.scrollHeight;
    noticeMoves();
  }

  /** False if the message is not in the local chat. */
  reveal(id: string): boolean {
    const entry = this.entries.find((other) => other.id === id);
    if (entry && !document.getElementById(id)) this.on.open(entry.topic);
    const node = document.getElementById(id);
    node?.scrollIntoView({ block: 'center' });
    noticeMoves();
    node?.animate({ opacity: [1, 0.4, 1] }, 700);
    return node !== null;
  }

  private view(first: HistoryItem): View<HistoryItem> {
    const { context } = this;
    let shown: HistoryItem | undefined;
    const card =
      first.page && cardView(context, (click) => context.api.post('clicks', { ...click, message: first.id }));
    const parent = first.from === 'person' && this.entries.find(({ id }) => id === first.replyTo);
    const today = new Date(first.at).toDateString() === new Date().toDateString();
    const time = new Date(first.at).toLocaleString(context.lang, {
      dateStyle: today ? undefined : 'medium',
      timeStyle: 'short',
    });
    const opener = button('chip', () => this.on.open(first.id), context.t.openTopic);
    const meta = h(
      'div',
      'meta',
      h('time', {}, time),
      iconButton('reply', context.t.reply, () => this.on.reply(shown ?? first)),
    );
    const node = h(
      'div',
      { id: first.id, className: `message from-${first.from}` },
      parent && button('quote', () => this.reveal(parent.id), summaryOf(parent)),
      first.text && h('p', 'bubble', first.text),
      ...(card ? [card.node] : first.files.map((file) => sharedFile(context, file))),
      meta,
    );
    return {
      node,
      update: (entry) => {
        if (entry.opens && entry.id !== this.topic && !opener.parentNode) meta.before(opener);
        if (entry !== shown && entry.page) card?.update(entry.page);
        shown = entry;
      },
    };
  }
}
