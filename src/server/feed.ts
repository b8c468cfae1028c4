import type { WebSocket } from 'ws';
import type { WebChannel } from '../channels/web/channel.ts';
import type { Surroundings, Update } from '../channels/web/protocol.ts';

/** A turn changes its session many times a second; the overview needs only the latest. */
const GATHER_MS = 150;

/** Keeps every open page up to date. With none open it does no work. */
export class Feed {
  private readonly pages = new Set<WebSocket>();
  private gathering?: NodeJS.Timeout;

  constructor(
    private readonly web: WebChannel,
    private readonly surroundings: () => Surroundings,
  ) {
    web.changes.on('entry', (entry) => {
      tell(this.pages, { type: 'entry', entry });
      this.changed();
    });
  }

  join(page: WebSocket): void {
    this.pages.add(page);
    page.once('close', () => this.pages.delete(page));
    tell([page], { type: 'surroundings', ...this.surroundings() });
    tell([page], { type: 'history', entries: this.web.history.all() });
  }

  changed(): void {
    if (this.pages.size === 0) return;
    this.gathering ??= setTimeout(() => {
      this.gathering = undefined;
      tell(this.pages, { type: 'surroundings', ...this.surroundings() });
    }, GATHER_MS).unref();
  }
}

function tell(pages: Iterable<WebSocket>, update: Update): void {
  for (const page of pages) page.send(JSON.stringify(update));
}
