// The parts of a prompt that stand before a person's own words.
import { writeFileSync } from 'node:fs';
import { prompt } from '../../assets.ts';
import type { Attachment } from '../../chat/channel.ts';
import type { Fetch } from './downloads.ts';

/** Longer material goes in a file, which the agent reads as far as it needs. */
const INLINE_LENGTH = 12_000;
/** Claude Code runs what follows these, where they stand in a command's arguments. */
const SHELL_MARK = /!`|```!/;

/** Marks every line as quoted, so that nothing in the text can pass for the person's own words. */
export const asQuote = (text: string): string =>
  text
    .split(/\r\n|[\n\r\v\f\u0085\u2028\u2029]/)
    .map((line) => `> ${line.replace(/[^\P{Cc}\t]/gu, '')}`)
    .join('\n');

/** A quote, or the path of a file that holds the text. */
export function setApart(text: string, file: () => string): string {
  const quote = asQuote(text);
  if (text.length <= INLINE_LENGTH && !SHELL_MARK.test(quote)) return quote;
  const path = file();
  writeFileSync(path, text, { mode: 0o600 });
  return prompt('material/in-file', { path });
}

/** What a message's attachments add to its prompt. */
export function attachmentSections(fetches: Fetch[]): string[] {
  const files: string[] = [];
  const sections: string[] = [];
  for (const fetch of fetches) {
    const { kind, name = kind } = fetch.attachment;
    if (!fetch.saved) sections.push(prompt('material/unread', { name }));
    else if (kind === 'image' || kind === 'file') files.push(`- ${fetch.saved.path}`);
    else if (kind === 'document') sections.push(prompt('material/document', { url: name, path: fetch.saved.path }));
    else sections.push(prompt(`material/${kind}`, { content: setApart(fetch.text, () => fetch.saved.path) }));
  }
  return files.length > 0 ? [prompt('material/files', { paths: files.join('\n') }), ...sections] : sections;
}

export interface Said {
  name: string;
  text: string;
  attachments: Attachment[];
}

/** A discussion, with each attachment where it was sent. Further lines are indented, so none can pass for a speaker. */
export function transcript(messages: Said[], fetches: Map<string, Fetch>): string {
  const describe = ({ key, kind }: Attachment): string => {
    const fetch = fetches.get(key);
    if (!fetch?.saved) return prompt('material/left-out', { what: kind });
    return kind === 'voice' ? fetch.text : `[${kind}](${fetch.saved.path})`;
  };
  const entry = ({ name, text, attachments }: Said): string =>
    `${name}: ${[text, ...attachments.map(describe)]
      .filter(Boolean)
      .join('\n')
      .replace(/\r\n?|[\n\u2028\u2029]/g, '\n  ')}`;
  return messages.map(entry).join('\n');
}
