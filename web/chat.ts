import { pageWords } from '../cards/page.ts';
import type { Update } from '../src/channels/web/protocol.ts';
import { BotApi, browserLang, Refused, tokenIn } from './api.ts';
import { fill, h, logo } from './dom.ts';
import { type ChatScreen, chatScreen } from './screen.ts';

const RECONNECT_MS = 1000;

/** Moves the token from the address bar into storage, to keep it out of the history and of screenshots. */
function start(): void {
  const given = location.hash.includes('token=') ? tokenIn(location.hash) : '';
  history.replaceState(null, '', location.pathname + location.search);
  open(given || (localStorage.getItem('token') ?? ''));
}

function open(token: string): void {
  if (token) connect(token);
  else askForToken(false);
}

function connect(token: string, screen?: ChatScreen): void {
  const api = new BotApi(token);
  const socket = api.socket(`updates?lang=${browserLang()}`);
  socket.onopen = () => localStorage.setItem('token', token);
  socket.onmessage = ({ data }) => {
    const update: Update = JSON.parse(data);
    if (update.type === 'state') {
      if (screen && screen.lang !== update.lang) return location.reload();
      screen ??= chatScreen({ api, lang: update.lang, t: pageWords[update.lang] });
      screen.connected(true);
    }
    screen?.apply(update);
  };
  // After the device has slept, the connection may be dead without having closed.
  document.onvisibilitychange = () => {
    if (document.hidden) return;
    Object.assign(socket, { onclose: null, onmessage: null }).close();
    connect(token, screen);
  };
  socket.onclose = async () => {
    document.onvisibilitychange = null;
    screen?.connected(false);
    // A browser does not say why a WebSocket was refused.
    const error = await api.call('token').catch((failure) => failure);
    if (error instanceof Refused && error.status === 401) return askForToken(true);
    if (!screen) notice(h('p', {}, error instanceof Refused ? error.message : pageWords[browserLang()].unreachable));
    setTimeout(() => connect(token, screen), RECONNECT_MS);
  };
}

const notice = (...content: (Node | false)[]): void =>
  fill(document.body, h('div', 'welcome gate', logo(), ...content));

function askForToken(refused: boolean): void {
  const t = pageWords[browserLang()];
  const input = h('input', { type: 'password', required: true, placeholder: t.address, ariaLabel: t.address });
  const form = h('form', {}, input, h('button', 'button primary', t.enter));
  form.onsubmit = (event) => {
    event.preventDefault();
    open(tokenIn(input.value));
  };
  notice(h('h2', {}, t.locked), h('p', {}, t.lockedHint), form, refused && h('p', { role: 'alert' }, t.refused));
}

window.onhashchange = () => location.reload();
start();
