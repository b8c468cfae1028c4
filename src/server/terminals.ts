import type { WebSocket } from 'ws';
import { LINK_MINUTES, terminalWords } from '../../cards/terminal.ts';
import { MINUTE_MS } from '../clock.ts';
import type { Viewer } from '../tmux/pty.ts';
import { newToken } from './guard.ts';
import { closePage, type Link, type TerminalDependencies, TerminalView } from './terminal-view.ts';

/** The links to browser terminals, and the pages that have one open. */
export class Terminals {
  /** By token, for as long as they can be opened. */
  private readonly links = new Map<string, Link>();
  private readonly views = new Set<TerminalView>();

  constructor(private readonly deps: TerminalDependencies) {}

  /** Resolves to the page's address, relative to the server's. */
  async invite(session: string, viewer: Viewer): Promise<string> {
    const instance = await this.deps.tmux.instance(session);
    if (!instance) throw terminalWords.refusal((t) => t.notRunning(session));
    const token = newToken();
    this.links.set(token, { session, instance, viewer });
    this.deps.clock.after(LINK_MINUTES * MINUTE_MS, () => this.links.delete(token));
    return `terminal#token=${token}`;
  }

  attach(page: WebSocket, token: string): void {
    const link = this.links.get(token);
    if (!link?.viewer.role()) {
      closePage(page, 'expired');
      return;
    }
    const view = new TerminalView(this.deps, page, link, () => this.end((viewer) => viewer === link.viewer));
    this.views.add(view);
    page.once('close', () => this.views.delete(view));
  }

  /** Ends the chosen viewers' links for good, clears the pages that have them open, and says how many links it was. */
  end(isChosen: (viewer: Viewer) => boolean): number {
    const links = [...this.links].filter(([, link]) => isChosen(link.viewer));
    const views = [...this.views].filter((view) => isChosen(view.link.viewer));
    for (const [token] of links) this.links.delete(token);
    for (const view of views) view.close('expired');
    return new Set([...links.map(([, link]) => link), ...views.map((view) => view.link)]).size;
  }
}
