import type { IPty } from 'node-pty';
import pLimit from 'p-limit';
import stripAnsi from 'strip-ansi';
import type { WebSocket } from 'ws';
import * as z from 'zod';
import { explain } from '../../cards/wording.ts';
import type { Clock } from '../clock.ts';
import { HOUR_MS } from '../clock.ts';
import { parseJson } from '../json.ts';
import type { Log } from '../log.ts';
import { loadPty, type Viewer } from '../tmux/pty.ts';
import type { PaneImage, Tmux } from '../tmux/tmux.ts';
import type { ClosingReason, TerminalInput, TerminalUpdate } from './terminal-protocol.ts';

const VIEW_MS = HOUR_MS;
const MAX_UNSENT_BYTES = 4 * 2 ** 20;
const SCROLLBACK_LINES = 500;
/** Each refresh starts a process, so a screen that stands still is refreshed less often. */
const REFRESH_MS = { changing: 200, still: 800 };

const Input: z.ZodType<TerminalInput> = z.union([
  z.object({ type: z.literal('control'), on: z.boolean() }),
  z.object({ type: z.literal('keys'), data: z.string() }),
  z.object({ type: z.literal('end-link') }),
]);

export interface TerminalDependencies {
  tmux: Pick<Tmux, 'instance' | 'picture' | 'attachment' | 'env'>;
  secrets: { hide(text: string): string };
  clock: Clock;
  log: Log;
}

export interface Link {
  session: string;
  /** Tells this session from a later one of the same name. */
  instance: string;
  viewer: Viewer;
}

/**
 * One open page. Watching, it gets pictures of the agent's pane and nothing else. Only an owner who takes control
 * gets a tmux client, since a client shows every pane beside the agent's and can switch to any session.
 */
export class TerminalView {
  private readonly inOrder = pLimit(1);
  private client?: IPty;
  private drawn?: string;
  private closed = false;

  constructor(
    private readonly deps: TerminalDependencies,
    private readonly page: WebSocket,
    readonly link: Link,
    private readonly endLink: () => void,
  ) {
    const { session, viewer } = link;
    const cancelExpiry = deps.clock.after(VIEW_MS, () => this.close('expired'));
    page.on('message', (frame) => this.receive(parseJson(String(frame), Input)));
    page.once('close', () => {
      cancelExpiry();
      this.stop();
    });
    tell(page, { type: 'attached', lang: viewer.lang, session, mayControl: this.isOwner });
    this.run(() => this.watch());
  }

  close(reason: ClosingReason, detail?: string): void {
    if (this.closed) return;
    this.stop();
    closePage(this.page, reason, detail);
  }

  private get isOwner(): boolean {
    return this.link.viewer.role() === 'owner';
  }

  private stop(): void {
    this.closed = true;
    this.client?.kill();
    this.client = undefined;
  }

  private run(work: () => Promise<void>): void {
    this.inOrder(() => (this.closed ? undefined : work())).catch((err) => {
      this.deps.log.warn({ err, session: this.link.session }, 'browser terminal failed');
      this.close('failed', explain(this.link.viewer.lang, err));
    });
  }

  private receive(input: TerminalInput | undefined): void {
    if (input?.type === 'keys' && this.isOwner) this.client?.write(input.data);
    if (input?.type === 'control') this.run(() => (input.on && this.isOwner ? this.takeControl() : this.release()));
    if (input?.type === 'end-link') this.endLink();
  }

  private async watch(): Promise<void> {
    const changed = await this.refresh();
    this.deps.clock.after(changed ? REFRESH_MS.changing : REFRESH_MS.still, () => this.run(() => this.watch()));
  }

  /** Sends the pane's picture if it has changed, and says whether it had. */
  private async refresh(): Promise<boolean> {
    const { tmux } = this.deps;
    const picture = this.client ? undefined : await tmux.picture({ session: this.link.session }, SCROLLBACK_LINES);
    const content = picture && JSON.stringify(picture);
    if (content && content === this.drawn && this.link.viewer.role()) return false;
    // Checked after the picture was taken, so that it cannot be of another session that took the name meanwhile.
    if (!(await this.isStillValid()) || !picture) return false;
    this.drawn = content;
    const lines = this.visibleLines(picture);
    tell(this.page, { type: 'size', cols: picture.cols, rows: lines.length });
    this.draw(`\x1b[?25l\x1b[?7l\x1b[0m\x1b[H\x1b[2J${lines.join('\r\n')}`);
    return true;
  }

  /** Colours can split a secret, so a screen that holds one goes without them. */
  private visibleLines({ lines }: PaneImage): string[] {
    const styled = lines.join('\n').trimEnd();
    const plain = stripAnsi(styled);
    const hidden = this.deps.secrets.hide(plain);
    return (hidden === plain ? styled : hidden).split('\n');
  }

  private async isStillValid(): Promise<boolean> {
    const { session, instance, viewer } = this.link;
    if ((await this.deps.tmux.instance(session)) !== instance) this.close('ended');
    else if (!viewer.role()) this.close('expired');
    return !this.closed;
  }

  private async takeControl(): Promise<void> {
    if (this.client) return;
    const { tmux } = this.deps;
    const [{ spawn }, attachment] = await Promise.all([loadPty(), tmux.attachment(this.link.session)]);
    if (!(await this.isStillValid()) || !attachment) return;
    const { args, cols, rows } = attachment;
    // Beside a person's own client this one's size is ignored; alone, it is exactly what the session already has.
    const client = spawn('tmux', [...args, '-E', '-f', 'ignore-size'], {
      name: 'xterm-256color',
      env: tmux.env,
      cols,
      rows,
    });
    this.client = client;
    tell(this.page, { type: 'control', on: true });
    tell(this.page, { type: 'size', cols, rows });
    client.onData((data) => this.client === client && this.draw(data));
    client.onExit(() => this.client === client && this.run(() => this.release()));
  }

  private async release(): Promise<void> {
    this.client?.kill();
    this.client = undefined;
    this.drawn = undefined;
    tell(this.page, { type: 'control', on: false });
    await this.refresh();
  }

  private draw(data: string): void {
    if (this.page.bufferedAmount > MAX_UNSENT_BYTES) this.page.terminate();
    else this.page.send(Buffer.from(data));
  }
}

const tell = (page: WebSocket, update: TerminalUpdate): void => page.send(JSON.stringify(update));

export function closePage(page: WebSocket, reason: ClosingReason, detail?: string): void {
  tell(page, { type: 'closed', reason, detail });
  page.close();
}
