import {
  type HistoryItem,
  MAX_FILE_BYTES,
  MAX_FILES,
  MAX_TEXT_LENGTH,
  type PageState,
} from '../src/channels/web/protocol.ts';
import type { PageContext } from './context.ts';
import { button, fill, h, icon, iconButton, toast } from './dom.ts';
import { summaryOf } from './messages.ts';
import type { Draft } from './sender.ts';

/** The key code of any key that an input method has taken. Safari ends a composition before its Enter arrives. */
const IME_KEY = 229;

export class MessageBox {
  readonly node: HTMLElement;
  commands: PageState['commands'] = [];
  private readonly input: HTMLTextAreaElement;
  private readonly extras = h('div', 'chips');
  private readonly menu = h('div', 'menu');
  private files: File[] = [];
  private parent?: HistoryItem;
  private highlighted = -1;

  constructor(
    private readonly context: PageContext,
    private readonly send: (draft: Draft) => void,
  ) {
    const { t } = context;
    const value = sessionStorage.getItem('draft') ?? '';
    this.input = h('textarea', { rows: 1, value, placeholder: t.placeholder, ariaLabel: t.message });
    this.input.oninput = () => this.setText(this.input.value);
    this.input.onkeydown = (event) => this.onKey(event);
    this.input.onpaste = (event) => {
      // Spreadsheets copy a picture of the cells beside their text.
      if (event.clipboardData?.types.includes('text/html') && event.clipboardData.getData('text/plain')) return;
      this.addFiles(event, event.clipboardData?.files);
    };
    document.body.ondragover = (event) => event.preventDefault();
    document.body.ondrop = (event) => this.addFiles(event, event.dataTransfer?.files);
    const picker = h('input', { type: 'file', multiple: true, hidden: true });
    picker.onchange = (event) => {
      this.addFiles(event, picker.files);
      picker.value = '';
    };
    const attach = iconButton('attach', t.attach, () => picker.click());
    const box = h(
      'div',
      'box',
      attach,
      this.input,
      iconButton('send', t.send, () => this.submit()),
    );
    this.node = h('div', 'composer column', this.menu, this.extras, box, picker);
  }

  replyTo(entry: HistoryItem | undefined): void {
    this.parent = entry;
    this.refresh();
    this.input.focus();
  }

  forgetReply(): void {
    this.parent = undefined;
    this.refresh();
  }

  suggest(text: string): void {
    this.setText(text);
    this.input.focus();
  }

  private setText(text: string): void {
    if (this.input.value !== text) this.input.value = text;
    sessionStorage.setItem('draft', text.slice(0, MAX_TEXT_LENGTH));
    this.highlighted = -1;
    this.refresh();
  }

  private onKey(event: KeyboardEvent): void {
    if (event.isComposing || event.keyCode === IME_KEY) return;
    const matches = this.matches();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const completion = matches[event.key === 'Tab' ? Math.max(0, this.highlighted) : this.highlighted];
    if (step && matches.length > 0) {
      this.highlighted = Math.max(0, Math.min(matches.length - 1, this.highlighted + step));
      this.refresh();
    } else if (completion && !event.shiftKey && ['Tab', 'Enter'].includes(event.key))
      this.suggest(`${completion.name} `);
    else if (event.key === 'Escape') this.replyTo(undefined);
    // A phone's keyboard has no Shift+Enter, so there Enter starts a new line.
    else if (event.key === 'Enter' && !event.shiftKey && !matchMedia('(pointer: coarse)').matches) this.submit();
    else return;
    event.preventDefault();
  }

  private matches(): PageState['commands'] {
    const typed = this.input.value.toLowerCase().replace('／', '/');
    return /^(\/|\w+-)\S*$/.test(typed) ? this.commands.filter(({ name }) => name.startsWith(typed)) : [];
  }

  private addFiles(event: Event, files: FileList | null | undefined): void {
    if (!files?.length) return;
    event.preventDefault();
    const { t } = this.context;
    for (const file of files) {
      if (file.size > MAX_FILE_BYTES) toast('error', t.tooBig(file.name, MAX_FILE_BYTES / 2 ** 20));
      else if (this.files.length === MAX_FILES) toast('error', t.tooMany(MAX_FILES));
      else this.files.push(file);
    }
    this.refresh();
  }

  private submit(): void {
    const text = this.input.value.trim();
    if (text.length > MAX_TEXT_LENGTH) toast('error', this.context.t.tooLong(MAX_TEXT_LENGTH));
    else if (text || this.files.length > 0) {
      this.send({ text, files: this.files, replyTo: this.parent?.id });
      this.files = [];
      this.setText('');
      this.replyTo(undefined);
    }
  }

  private refresh(): void {
    const chip = (kind: 'reply' | 'file', label: string, remove: () => void): HTMLElement =>
      h('span', 'chip', icon(kind), h('span', {}, label), iconButton('close', this.context.t.remove, remove));
    const drop = (file: File): void => {
      this.files = this.files.filter((other) => other !== file);
      this.refresh();
    };
    const quoted = this.parent && chip('reply', summaryOf(this.parent), () => this.replyTo(undefined));
    fill(this.extras, quoted, ...this.files.map((file) => chip('file', file.name, () => drop(file))));
    const items = this.matches().map(({ name, summary }, index) =>
      button(
        index === this.highlighted ? 'highlighted' : '',
        () => this.suggest(`${name} `),
        h('b', {}, name),
        summary,
      ),
    );
    fill(this.menu, ...items);
    items[this.highlighted]?.scrollIntoView({ block: 'nearest' });
    this.input.style.height = 'auto';
    this.input.style.height = `${this.input.scrollHeight}px`;
  }
}
