import { type PageWords, pageWords } from '../cards/page.ts';
import type { TerminalInput, TerminalUpdate } from '../src/server/terminal-protocol.ts';
import { BotApi, browserLang, tokenIn } from './api.ts';
import { button, type DomChild, fill, h, logo } from './dom.ts';
import { TerminalScreen } from './terminal-screen.ts';

const RECONNECT_MS = 1000;

/** Keys that a phone's keyboard lacks. */
const KEYS = {
  Esc: '\x1b',
  Tab: '\t',
  '↑': '\x1b[A',
  '↓': '\x1b[B',
  '←': '\x1b[D',
  '→': '\x1b[C',
  '^C': '\x03',
  '⏎': '\r',
};

/** The page around one session's screen. */
class TerminalPage {
  private readonly header = h('header');
  private readonly notice = h('div', { className: 'welcome', role: 'alert' });
  private readonly keys = h('div', 'keys');
  private readonly screen = new TerminalScreen((data) => this.send({ type: 'keys', data }));
  private t: PageWords = pageWords[browserLang()];
  private socket?: WebSocket;
  private attached?: Extract<TerminalUpdate, { type: 'attached' }>;

  constructor(private readonly api: BotApi) {
    fill(document.body, this.header, this.notice, this.screen.node, this.keys);
    const key = ([label, data]: [string, string]): HTMLElement =>
      button('button', () => this.send({ type: 'keys', data }), label);
    fill(this.keys, ...Object.entries(KEYS).map(key));
    this.screen.open();
    // A button that kept the focus would be pressed again by the next space or Enter, and a phone would close its keyboard.
    for (const bar of [this.header, this.keys]) bar.onmousedown = (event) => event.preventDefault();
    document.addEventListener('click', () => this.screen.focus());
    document.addEventListener('keydown', () => this.screen.focus(), true);
    this.show(false);
  }

  connect(): void {
    const socket = this.api.socket('terminal');
    this.socket = socket;
    socket.binaryType = 'arraybuffer';
    socket.onmessage = ({ data }) =>
      typeof data === 'string' ? this.apply(JSON.parse(data)) : this.screen.draw(new Uint8Array(data));
    socket.onclose = () => {
      this.detach(h('p', {}, this.t.offline));
      setTimeout(() => this.connect(), RECONNECT_MS);
    };
  }

  private send(input: TerminalInput): void {
    if (this.attached) this.socket?.send(JSON.stringify(input));
  }

  private apply(update: TerminalUpdate): void {
    switch (update.type) {
      case 'attached':
        this.attached = update;
        this.t = pageWords[update.lang];
        document.documentElement.lang = update.lang;
        document.title = `${update.session} · larkmux`;
        this.show(false);
        break;
      case 'size':
        this.screen.resize(update);
        break;
      case 'control':
        this.show(update.on);
        break;
      case 'closed':
        this.closed(update);
    }
  }

  private closed({ reason, detail }: Extract<TerminalUpdate, { type: 'closed' }>): void {
    const { t } = this;
    if (this.socket) this.socket.onclose = null;
    const hasLocalChat = localStorage.getItem('token') !== null;
    this.detach(
      h('h2', {}, t.closed[reason]),
      h('p', {}, detail ?? t.nextStep[reason]),
      reason === 'failed' && button('button', () => location.reload(), t.retry),
      hasLocalChat && h('a', { className: 'button primary', href: './' }, t.backToChat),
    );
  }

  private detach(...why: DomChild[]): void {
    this.attached = undefined;
    document.title = 'larkmux';
    fill(this.notice, ...why);
    this.show(false);
  }

  private show(control: boolean): void {
    const { t, attached } = this;
    const toggle = (): void => this.send({ type: 'control', on: !control });
    const tools = [
      button('button zoom', () => this.screen.toggleZoom(), t.zoom),
      button('button', () => this.send({ type: 'end-link' }), t.endLink),
      attached?.mayControl &&
        button(control ? 'button' : 'button primary', toggle, control ? t.release : t.takeControl),
    ];
    fill(
      this.header,
      logo(),
      h('h1', {}, attached?.session ?? t.terminal),
      attached && h('span', `badge ${control ? 'waiting' : 'neutral'}`, control ? t.controlling : t.watching),
      attached && h('div', 'tools', ...tools),
    );
    this.notice.hidden = attached !== undefined;
    this.screen.node.hidden = !attached;
    this.keys.hidden = !control;
    this.screen.restart(control);
  }
}

window.onhashchange = () => location.reload();
new TerminalPage(new BotApi(tokenIn(location.hash.slice(1)) || 'none')).connect();
