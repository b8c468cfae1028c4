import { downloadWords } from '../../../../cards/feishu-downloads.ts';
import { prompt } from '../../../assets.ts';
import type { Attachment } from '../../../chat/channel.ts';
import type { Api } from '../api.ts';
import { readContent } from '../content.ts';
import { readWithParts } from '../history.ts';
import type { Incoming } from '../incoming.ts';
import type { AsText } from './text.ts';

const MESSAGE_LIMIT = 1000;

/** A merged forward as a transcript. Its event has only a placeholder, and a forward inside it is indented. */
export async function readForward(api: Api, { message }: Attachment): Promise<AsText> {
  const all = (await readWithParts(api, message)).filter(({ inForward }) => inForward);
  if (all.length === 0) throw downloadWords.refusal((t) => t.gone);
  const parts: Attachment[] = [];
  let count = 0;
  let unusable = 0;

  function contentOf(item: Incoming): string {
    if (item.type === 'merge_forward') return transcriptOf(item.id);
    const { text, attachments, unsupported } = readContent(item);
    const files = attachments.filter(({ kind }) => kind !== 'document');
    parts.push(...files.map((file) => ({ ...file, message, partOf: item.id })));
    const links = files.map(({ kind, name = kind, key }) => `${kind === 'image' ? '!' : ''}[${name}](${key})`);
    if (text || !unsupported) return [text, ...links].filter(Boolean).join('\n');
    unusable++;
    return prompt('material/left-out', { what: unsupported });
  }

  function transcriptOf(forward: string): string {
    const entries: string[] = [];
    for (const item of all.filter(({ inForward }) => inForward === forward).sort((a, b) => a.sentAt - b.sentAt)) {
      if (++count > MESSAGE_LIMIT) break;
      const time = `${new Date(item.sentAt).toISOString().slice(0, 16)}Z`;
      entries.push(`${item.senderName ?? (item.person || 'bot')} (${time}):\n${contentOf(item).replace(/^/gm, '  ')}`);
    }
    return entries.join('\n');
  }

  const text = transcriptOf(message);
  const cut = count > MESSAGE_LIMIT;
  return {
    text: cut ? `${text}\n${prompt('material/cut')}` : text,
    parts,
    omitted: [
      ...(cut ? [downloadWords.phrase((t) => t.forwardCut(MESSAGE_LIMIT))] : []),
      ...(unusable > 0 ? [downloadWords.phrase((t) => t.unusable(unusable))] : []),
    ],
  };
}
