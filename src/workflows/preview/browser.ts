import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { previewWords } from '../../../cards/preview.ts';
import { findProgram } from '../../agents/processes.ts';
import type { Env } from '../../env.ts';
import type { ListeningServer } from './servers.ts';

export interface Screenshots {
  phone: Buffer;
  desktop: Buffer;
  status?: number;
  /** The other hosts that the page asked for, and did not get. */
  blocked: string[];
}

const BROWSERS = [
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'chrome',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];
const PHONE = { viewport: { width: 390, height: 844 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true };
const DESKTOP = { viewport: { width: 1280, height: 800 } };
/** A development server may compile a page when it is first asked for. */
const LOAD_MS = 30_000;
/** For what a page fetches once it has loaded. Some never stop. */
const SETTLE_MS = 3000;

export const findBrowser = (env: Env): string | undefined =>
  BROWSERS.map((name) => findProgram(name, env)).find(Boolean);

/** Photographs one page. Every other address, on this machine or not, goes to a proxy that drops the connection. */
export async function takeScreenshots(
  executablePath: string,
  env: Env,
  server: ListeningServer,
  path: string,
): Promise<Screenshots> {
  const { chromium } = await import('playwright-core');
  const deadEnd = createServer().on('connection', (socket) => socket.destroy());
  await once(deadEnd.listen(0, '127.0.0.1'), 'listening');
  const own = ['localhost', server.host].map((host) => `${host}:${server.port}`);
  let browser: Browser | undefined;
  try {
    browser = await chromium.launch({
      executablePath,
      env,
      // Chromium does not start as root with its sandbox on.
      chromiumSandbox: process.getuid?.() !== 0,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
      args: [
        `--proxy-server=http://127.0.0.1:${(deadEnd.address() as AddressInfo).port}`,
        // The first entry ends the rule that loopback addresses skip the proxy.
        `--proxy-bypass-list=<-loopback>;${own.join(';')}`,
        // These cover what no proxy sees: name look-ups and UDP.
        `--host-resolver-rules=MAP localhost ${server.host}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE ::1`,
        '--webrtc-ip-handling-policy=disable_non_proxied_udp',
        '--disable-quic',
        '--disable-gpu',
      ],
    });
    const blocked = new Set<string>();
    const open = (device: BrowserContextOptions, from: Browser): Promise<{ page: Page; status?: number }> =>
      load(from, device, `http://${own[0]}${path}`, own, blocked);
    const [phone, desktop] = await Promise.all([open(PHONE, browser), open(DESKTOP, browser)]);
    return {
      phone: await phone.page.screenshot(),
      desktop: await desktop.page.screenshot(),
      status: desktop.status,
      blocked: [...blocked].sort(),
    };
  } finally {
    await browser?.close();
    deadEnd.close();
  }
}

async function load(
  browser: Browser,
  device: BrowserContextOptions,
  url: string,
  own: string[],
  blocked: Set<string>,
): Promise<{ page: Page; status?: number }> {
  const page = await browser.newPage({ ...device, acceptDownloads: false, serviceWorkers: 'block' });
  let ledTo: string | undefined;
  page.on('request', (request) => {
    const { host, protocol } = new URL(request.url());
    if (!protocol.startsWith('http') || own.includes(host)) return;
    blocked.add(host);
    if (request.isNavigationRequest() && request.frame() === page.mainFrame()) ledTo = host;
  });
  const response = await page.goto(url, { timeout: LOAD_MS }).catch((error: Error) => error);
  if (!(response instanceof Error)) await page.waitForLoadState('networkidle', { timeout: SETTLE_MS }).catch(() => {});
  const elsewhere = ledTo;
  if (elsewhere) throw previewWords.refusal((t) => t.ledAway(elsewhere));
  if (response instanceof Error) {
    throw previewWords.refusal((t) =>
      t.notLoaded(url, response.message.split('\n')[0]?.replace('page.goto: ', '') ?? ''),
    );
  }
  return { page, status: response?.status() };
}
