import type { Lang } from '../cards/wording.ts';
import { SUBPROTOCOL } from '../src/channels/web/protocol.ts';

/** Whichever of Chinese and English the browser prefers. */
export const browserLang = (): Lang =>
  navigator.languages.find((tag) => /^(zh|en)\b/.test(tag))?.startsWith('zh') ? 'zh' : 'en';

/** The token in an address, or the text itself. */
export const tokenIn = (text: string): string => /^[\w-]*/.exec(text.trim().replace(/^.*token=/, ''))?.[0] ?? '';

/** The bot answered, and said no. Any other failure means that it was not reached. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    reason: string,
  ) {
    super(reason);
  }
}

/** Addresses are relative, so the page also works under a proxy's path. */
export class BotApi {
  constructor(private readonly token: string) {}

  async call(path: string, body?: Blob | string): Promise<Response> {
    const headers = { Authorization: `Bearer ${this.token}` };
    const response = await fetch(`api/${path}`, { method: body === undefined ? 'GET' : 'POST', headers, body });
    if (!response.ok) throw new Refused(response.status, await response.text());
    return response;
  }

  async post<T>(path: string, body: object): Promise<T> {
    return (await this.call(path, body instanceof Blob ? body : JSON.stringify(body))).json();
  }

  socket(path: string): WebSocket {
    return new WebSocket(new URL(`api/${path}`, location.href).href.replace(/^http/, 'ws'), [SUBPROTOCOL, this.token]);
  }
}
