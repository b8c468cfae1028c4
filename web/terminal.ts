import { Terminal } from '@xterm/xterm';
import { type PageWords, pageWords } from '../cards/page.ts';
import type { TerminalInput, TerminalUpdate } from '../src/channels/web/protocol.ts';
import { Api, browserLang, tokenIn } from './api.ts';
import { button, fill, h, logo } from './dom.ts';

const RECONNECT_MS = 1000;
const PADDING = 16;
const FONT = { smallest: 4, readable: 13, largest: 16, widthPerPixel: 0.61, heightPerPixel: 1.2 };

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

/** One session's screen. The font is fitted to the window, since the session itself must keep its size. */
class TerminalPage {
  private readonly header = h('header');
  private readonly notice = h('p', { className: 'banner', role: 'alert' });
  private readonly screen = h('div', 'screen');
  private readonly keys = h('div', { className: 'keys', hidden: true });
  private readonly terminal = new Terminal({
    fontFamily: getComputedStyle(document.body).getPropertyValue('--mono'),
    theme: { background: '#101216' },
    disableStdin: true,
    scrollback: 0,
  });
  private t: PageWords = pageWords[browserLang()];
  private socket?: WebSocket;
  private attached?: Extract<TerminalUpdate, { type: 'attached' }>;
  private zoomed = false;

  constructor(private readonly api: Api) {
    fill(document.body, this.header, this.notice, this.screen, this.keys);
    const press = (data: string): void => this.send({ type: 'keys', data });
    fill(this.keys, ...Object.entries(KEYS).map(([label, data]) => button('button', () => press(data), label)));
    this.terminal.open(this.screen);
    this.terminal.onData(press);
    window.onresize = () => this.fit();
    this.show(false);
  }

  connect(): void {
    const socket = this.api.socket('terminal');
    this.socket = socket;
    socket.binaryType = 'arraybuffer';
    socket.onmessage = ({ data }) =>
      typeof data === 'string' ? this.apply(JSON.parse(data)) : this.terminal.write(new Uint8Array(data));
    socket.onclose = () => {
      this.detach(this.t.offline);
      setTimeout(() => this.connect(), RECONNECT_MS);
    };
  }

  private send(input: TerminalInput): void {
    if (this.attached) this.socket?.send(JSON.stringify(input));
  }

  private apply(update: TerminalUpdate): void {
    if (update.type === 'control') this.show(update.on);
    else if (update.type === 'closed') {
      if (this.socket) this.socket.onclose = null;
      this.detach(update.detail ?? this.t.closed[update.reason]);
    } else {
      this.attached = update;
      this.t = pageWords[update.lang];
      document.documentElement.lang = update.lang;
      document.title = `${update.session} · larkmux`;
      this.terminal.reset();
      this.terminal.resize(update.cols, update.rows);
      fill(this.notice);
      this.show(false);
    }
  }

  private detach(why: string): void {
    this.attached = undefined;
    fill(this.notice, why);
    this.show(false);
  }

  private show(control: boolean): void {
    const { t, attached } = this;
    const toggle = (): void => this.send({ type: 'control', on: !control });
    const zoom = (): void => {
      this.zoomed = !this.zoomed;
      this.fit();
    };
    fill(
      this.header,
      logo(),
      h('h1', {}, attached?.session ?? t.terminal),
      attached && h('span', `badge ${control ? 'waiting' : 'neutral'}`, control ? t.controlling : t.watching),
      attached && button('button zoom', zoom, t.zoom),
      attached?.mayControl &&
        button(control ? 'button' : 'button primary', toggle, control ? t.release : t.takeControl),
    );
    this.keys.hidden = !control;
    this.terminal.options.disableStdin = !control;
    this.fit();
    if (control) this.terminal.focus();
  }

  private fit(): void {
    const across = (this.screen.clientWidth - PADDING) / this.terminal.cols / FONT.widthPerPixel;
    const down = (this.screen.clientHeight - PADDING) / this.terminal.rows / FONT.heightPerPixel;
    const fitting = Math.floor(Math.min(across, down));
    const least = this.zoomed ? FONT.readable : FONT.smallest;
    this.terminal.options.fontSize = Math.max(least, Math.min(FONT.largest, fitting));
  }
}

window.onhashchange = () => location.reload();
new TerminalPage(new Api(tokenIn(location.hash.slice(1)) || 'none')).connect();
