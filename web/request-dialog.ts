import type { Page } from '../src/chat/channel.ts';
import { cardView } from './card.ts';
import { type PageContext, showError } from './context.ts';
import { showDialog } from './dialog.ts';
import { iconButton } from './dom.ts';

export interface RequestDialog {
  /** Takes the cards that still wait for an answer. It closes if its own is not among them. */
  update(open: string[]): void;
}

/** Shows a request's card over the page, for one that is not among the page's messages. */
export function requestDialog(context: PageContext, card: string): RequestDialog {
  const { api, t } = context;
  const view = cardView(context, (click) => api.post(`cards/${card}/clicks`, click));
  const close = iconButton('close', t.close, () => dialog.close());
  const dialog = showDialog('request', close, view.node);

  async function load(): Promise<void> {
    try {
      const page: Page = await (await api.call(`cards/${card}`)).json();
      view.update(page);
    } catch (error) {
      dialog.close();
      showError(t, error);
    }
  }

  void load();
  return {
    update(open) {
      if (!open.includes(card)) dialog.close();
      else if (dialog.open) void load();
    },
  };
}
