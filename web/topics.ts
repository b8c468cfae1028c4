import type { Overview } from '../src/channels/web/protocol.ts';
import type { PageContext } from './context.ts';
import { button, type DomChild, fill, h, list } from './dom.ts';
import { heading, TONES } from './overview.ts';

type Topic = Overview['topics'][number];

interface Actions {
  /** Without an id, the main chat. */
  open(id?: string): void;
  create(): void;
}

/** The list of topics for the overview, and the bar above a topic's messages. */
export class Topics {
  readonly list: HTMLElement;
  readonly bar = h('div', { className: 'topic-bar', hidden: true });
  private readonly render: (topics: (Topic & { isOpen: boolean })[]) => void;

  constructor(
    private readonly context: PageContext,
    private readonly on: Actions,
  ) {
    const { t } = context;
    const items = h('div', 'items');
    const title = h('div', 'heading', h('h2', {}, t.topics), button('chip', on.create, t.newTopic));
    this.list = h('section', 'topics', title, items, h('p', 'empty', t.noTopics));
    this.render = list(items, JSON.stringify, (topic: Topic & { isOpen: boolean }) => ({ node: this.item(topic) }));
  }

  show(topics: Topic[], open: string | undefined): void {
    this.render(topics.map((topic) => ({ ...topic, isOpen: open !== undefined && topic.id === open })));
    const title = topics.find(({ id }) => id === open)?.title ?? '';
    this.bar.hidden = open === undefined;
    if (this.bar.querySelector('b')?.textContent === title) return;
    fill(
      this.bar,
      button('chip', () => this.on.open(), this.context.t.mainChat),
      h('b', {}, title),
    );
  }

  private item({ id, title, project, branch, state, pullRequest, isOpen }: Topic & { isOpen: boolean }): HTMLElement {
    const { t } = this.context;
    const summary = [
      heading(title, TONES[state], t.states[state]),
      h('p', {}, [project, branch].filter(Boolean).join(' · ')),
    ];
    const opener = id && button('opens', () => this.on.open(id), ...summary);
    return h(
      'div',
      { className: 'item topic', ariaCurrent: isOpen ? 'true' : null },
      ...(opener ? [opener] : summary),
      this.link(pullRequest),
    );
  }

  private link(pullRequest: Topic['pullRequest']): DomChild {
    if (!pullRequest) return undefined;
    const { url, number, state } = pullRequest;
    const label = `#${number} ${this.context.t.pullRequests[state]}`;
    // The address comes from outside, so only a web address becomes a link.
    return h(
      'p',
      {},
      /^https?:\/\//.test(url) ? h('a', { href: url, target: '_blank', rel: 'noreferrer' }, label) : label,
    );
  }
}
