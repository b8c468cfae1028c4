import { Terminal } from '@xterm/xterm';
import { h } from './dom.ts';

const PADDING = 16;
const FONT = { smallest: 4, readable: 13, largest: 16, widthPerPixel: 0.61, heightPerPixel: 1.2 };
/** How near the end a reader must be for the screen to go on changing. */
const FOLLOW_PIXELS = 40;

interface Size {
  cols: number;
  rows: number;
}

/**
 * Draws a session, which must keep its own size. While watching, each frame is a whole picture, scrollback included,
 * and the browser scrolls it. In control, the frames are a terminal's output.
 */
export class TerminalScreen {
  readonly node = h('div', 'screen');
  private readonly terminal = new Terminal({
    fontFamily: getComputedStyle(document.body).getPropertyValue('--mono'),
    theme: { background: '#101216' },
    scrollback: 0,
  });
  private size: Size = { cols: 80, rows: 1 };
  private control = false;
  private showsWholeWidth = false;
  /** The newest picture, held back while the reader has scrolled up, so that the lines stay where they are. */
  private held?: Uint8Array;
  private following = true;

  constructor(onKeys: (data: string) => void) {
    this.terminal.onData(onKeys);
  }

  /** Call once the node is on the page. */
  open(): void {
    const { node } = this;
    this.terminal.open(node);
    // xterm.js would turn the wheel into arrow keys.
    node.addEventListener('wheel', (event) => this.control || event.stopPropagation(), true);
    let lastTop = 0;
    node.onscroll = () => {
      const nearEnd = node.scrollHeight - node.scrollTop - node.clientHeight < FOLLOW_PIXELS;
      this.following = nearEnd || (this.following && node.scrollTop >= lastTop);
      lastTop = node.scrollTop;
      if (this.following && this.held) this.draw(this.held);
    };
    const resizes = new ResizeObserver(() => {
      this.fitFont();
      if (this.following) node.scrollTop = node.scrollHeight;
    });
    for (const element of [node, ...node.children]) resizes.observe(element);
  }

  /** Forgets all that was drawn. */
  restart(control: boolean): void {
    this.control = control;
    this.held = undefined;
    this.following = true;
    // Reset by escape sequence, not by `reset()`, so that it comes after any output that is still being parsed.
    this.terminal.write('\x1bc');
    this.terminal.options.disableStdin = !control;
    // A hidden terminal draws nothing, and would keep its last lines in the page.
    for (const row of this.node.querySelectorAll('.xterm-rows > div')) row.replaceChildren();
    this.focus();
  }

  /** Takes effect with the next frame. */
  resize(size: Size): void {
    this.size = size;
  }

  draw(frame: Uint8Array): void {
    this.held = this.control || this.following ? undefined : frame;
    if (this.held) return;
    this.terminal.resize(this.size.cols, this.size.rows);
    this.terminal.write(frame);
  }

  focus(): void {
    if (this.control) this.terminal.focus();
  }

  toggleZoom(): void {
    this.showsWholeWidth = !this.showsWholeWidth;
    this.fitFont();
  }

  private fitFont(): void {
    const across = (this.node.clientWidth - PADDING) / this.terminal.cols / FONT.widthPerPixel;
    const down = (this.node.clientHeight - PADDING) / this.terminal.rows / FONT.heightPerPixel;
    const fitting = Math.floor(this.control ? Math.min(across, down) : across);
    const least = this.showsWholeWidth ? FONT.smallest : FONT.readable;
    this.terminal.options.fontSize = Math.max(least, Math.min(FONT.largest, fitting));
  }
}
