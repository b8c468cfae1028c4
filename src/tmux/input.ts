// What is typed into a pane, as tmux commands.
import { randomUUID } from 'node:crypto';
import { command } from './syntax.ts';

/**
 * A key by its tmux name (`Enter`, `C-s`, `y`), text as one bracketed paste, or a one-word note that the pane
 * keeps as proof that the input beside it was sent.
 */
export type PaneInput = { key: string } | { paste: string } | { note: string };

export class InputScript {
  /** A buffer for each text that is to be pasted. tmux reads a long text several times faster outside a block. */
  private readonly names: Map<string, string>;

  constructor(inputs: PaneInput[]) {
    const texts = inputs.flatMap((input) => ('paste' in input && printable(input.paste) ? input.paste : []));
    this.names = new Map(texts.map((text) => [text, randomUUID()]));
  }

  commandsFor(input: PaneInput, pane: string[]): string[] {
    if ('key' in input) return [command('send-keys', ...pane, '--', input.key)];
    if ('note' in input) return [command('set', '-p', ...pane, '@note', input.note)];
    const name = this.names.get(input.paste);
    return name ? [command('paste-buffer', '-pr', '-b', name, ...pane)] : [];
  }

  /** The script that fills the buffers, runs `line`, and deletes them. */
  around(line: string): string[] {
    return [
      ...[...this.names].map(([text, name]) => command('set-buffer', '-b', name, '--', printable(text))),
      line,
      ...[...this.names.values()].map((name) => command('delete-buffer', '-b', name)),
    ];
  }
}

/** An escape character could end a paste early and have the rest taken as keys. */
const printable = (text: string): string => text.replace(/(?![\t\n])\p{Cc}/gu, '');
