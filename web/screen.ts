import type { Overview, Update } from '../src/channels/web/protocol.ts';
import { MessageBox } from './composer.ts';
import type { PageContext } from './context.ts';
import { button, fill, h, iconButton, logo, toast } from './dom.ts';
import { Messages } from './messages.ts';
import { overviewView } from './overview.ts';
import { type RequestDialog, requestDialog } from './request-dialog.ts';
import { type Draft, DraftSender } from './sender.ts';
import { guardTaps, pauseButtons } from './tap-guard.ts';
import { Topics } from './topics.ts';

export interface ChatScreen {
  lang: PageContext['lang'];
  apply(update: Update): void;
  connected(online: boolean): void;
}

/** On a phone the overview covers the cards. With no argument, this toggles it. */
function showOverview(open?: boolean): void {
  if (!document.body.classList.toggle('overview-open', open)) pauseButtons();
}

/** Lays out the whole chat page in one language. */
export function chatScreen(context: PageContext): ChatScreen {
  const { t, lang } = context;
  let topic = sessionStorage.getItem('topic') || undefined;
  let listed: Overview['topics'] = [];
  const say = (text: string): void => send({ text, files: [] });
  const messages = new Messages(context, { reply: (entry) => composer.replyTo(entry), say, open: openTopic });
  const sender = new DraftSender(context, messages.unsent);
  const send = (draft: Draft): void => {
    void sender.send({ ...draft, topic });
    messages.follow();
  };
  const composer = new MessageBox(context, send);
  let dialog: RequestDialog | undefined;
  const overview = overviewView(context, ({ card, message }) => {
    showOverview(false);
    if (!message || !messages.reveal(message)) dialog = requestDialog(context, card);
  });
  const topics = new Topics(context, {
    open: openTopic,
    create() {
      showOverview(false);
      composer.suggest('/topic ');
    },
  });
  overview.node.firstElementChild?.after(topics.list);
  messages.switchTo(topic);

  function openTopic(id?: string): void {
    showOverview(false);
    if (id === topic) return;
    topic = id;
    sessionStorage.setItem('topic', id ?? '');
    composer.forgetReply();
    messages.switchTo(id);
    topics.show(listed, id);
  }

  const toggle = iconButton('panel', t.overview, () => showOverview());
  const waiting = toggle.appendChild(h('span', 'count'));
  const status = h('span', { role: 'status' });
  const samples = new URLSearchParams(location.search).has('demo') ? t.demoSamples : [];
  const suggestions = h(
    'div',
    'chips column samples',
    ...samples.map((text) => button('chip', () => composer.suggest(text), text)),
  );

  guardTaps(() => toast('warning', t.justMoved));
  document.documentElement.lang = lang;
  fill(
    document.body,
    h('header', {}, logo(), h('h1', {}, 'larkmux'), h('span', 'subtitle', t.localChat), status, toggle),
    h(
      'main',
      {},
      samples.length > 0 && h('p', 'banner', t.demo),
      topics.bar,
      messages.node,
      suggestions,
      composer.node,
    ),
    overview.node,
  );
  return {
    lang,
    connected: (online) =>
      void Object.assign(status, {
        className: `badge ${online ? 'done' : 'waiting'}`,
        textContent: online ? t.online : t.offline,
      }),
    apply(update) {
      if (update.type === 'history') {
        messages.show(update.entries);
        if (topic && !update.entries.some(({ id }) => id === topic)) openTopic();
        void sender.arrived(update.entries.map(({ id }) => id));
      }
      if (update.type === 'entry') {
        messages.put(update.entry);
        if (update.entry.opens && update.entry.id === sender.lastId) openTopic(update.entry.id);
        void sender.arrived([update.entry.id]);
      }
      if (update.type !== 'state') return;
      const open = update.overview.requests.length;
      composer.commands = update.commands;
      overview.update(update.overview);
      listed = update.overview.topics;
      topics.show(listed, topic);
      dialog?.update(update.overview.requests.map(({ card }) => card));
      fill(waiting, open > 0 && String(open));
      document.title = open > 0 ? `(${open}) larkmux` : 'larkmux';
    },
  };
}
