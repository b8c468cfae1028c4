import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import type { Config } from '../config.ts';
import { digest, type Store } from '../store/store.ts';

export const newToken = (): string => randomBytes(24).toString('base64url');

/** The page loads nothing from elsewhere. Inline styles are for xterm.js, which writes its own. */
export const SECURITY_HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' blob:; " +
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
  'Cache-Control': 'no-store',
};

/** Decides who may use the HTTP server. The token is never a cookie: other ports of this host would be sent it. */
export class Guard {
  readonly token: string;
  private readonly names: string[];
  private readonly publicOrigin?: string;

  constructor(store: Store, { host, publicUrl }: Pick<Config, 'host' | 'publicUrl'>) {
    this.token = store.constant('web-token', newToken);
    const url = publicUrl ? new URL(publicUrl) : undefined;
    this.names = ['localhost', host.toLowerCase(), ...(url ? [url.hostname] : [])];
    this.publicOrigin = url?.origin;
  }

  accepts(token: string): boolean {
    return timingSafeEqual(Buffer.from(digest(token)), Buffer.from(digest(this.token)));
  }

  /** Refuses requests that cannot come from our own page. An IP address is a safe Host: DNS rebinding needs a name. */
  reasonToRefuse({ headers: { host, origin } }: IncomingMessage): string | undefined {
    const target = URL.parse(`http://${host ?? ''}`);
    if (!target || !(this.names.includes(target.hostname) || isIP(target.hostname.replace(/^\[|\]$/g, '')))) {
      return 'This host name is not allowed. To use it, set LARKMUX_PUBLIC_URL.';
    }
    if (origin !== undefined && origin !== this.publicOrigin && origin !== target.origin) {
      return 'This origin is not allowed. Behind a proxy, set LARKMUX_PUBLIC_URL.';
    }
    return undefined;
  }
}
