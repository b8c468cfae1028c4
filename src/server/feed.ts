import type { WebSocket } from 'ws';
import type { Lang } from '../../cards/wording.ts';
import type { WebChannel } from '../channels/web/channel.ts';
import type { PageState, Update } from '../channels/web/protocol.ts';

/** A turn changes its session many times a second; the overview needs only the latest. */
const DEBOUNCE_MS = 150;

/** Keeps every open page up to date. With none open it does no work. */
export class Feed {
  /** Each with its browser's language. */
  private readonly pages = new Map<WebSocket, Lang | undefined>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly web: WebChannel,
    private readonly stateFor: (browserLang?: Lang) => PageState,
  ) {
    web.changes.on('entry', (entry) => {
      tell(this.pages.keys(), { type: 'entry', entry });
      this.changed();
    });
  }

  join(page: WebSocket, browserLang?: Lang): void {
    this.pages.set(page, browserLang);
    page.once('close', () => this.pages.delete(page));
    tell([page], { type: 'state', ...this.stateFor(browserLang) });
    tell([page], { type: 'history', entries: this.web.history.all() });
  }

  changed(): void {
    if (this.pages.size === 0) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      for (const [page, lang] of this.pages) tell([page], { type: 'state', ...this.stateFor(lang) });
    }, DEBOUNCE_MS).unref();
  }
}

function tell(pages: Iterable<WebSocket>, update: Update): void {
  for (const page of pages) page.send(JSON.stringify(update));
}
