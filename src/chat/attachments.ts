import { existsSync } from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import { Refusal } from '../../cards/wording.ts';
import { withDraft } from '../store/replace-file.ts';
import { digest, type Store } from '../store/store.ts';
import type { Attachment, Channel, ChatId, Download } from './channel.ts';

/** In the state folder, so that nothing sent to the chat ends up among a project's files. */
export const attachmentFolder = (chat: ChatId): string => `attachments/${digest(chat)}`;

/** Images come without a name, and agents go by the extension. Keyed by how each format begins. */
const EXTENSIONS: Record<string, string> = { '8950': '.png', ffd8: '.jpg', '4749': '.gif', '5249': '.webp' };

const TEXT_NAMES: Partial<Record<Attachment['kind'], string>> = {
  document: 'document.md',
  forward: 'forward.md',
  voice: 'voice.txt',
};

export interface Saved extends Omit<Download, 'refused'> {
  path: string;
  /** Whether it is in a format that models can look at. */
  isImage: boolean;
}

/** Where a chat keeps a file, under a name that is safe in any path or command. `id` tells namesakes apart. */
export function attachmentPath(store: Store, chat: ChatId, id: string, name: string): string {
  const safe = name.replace(/[^\p{L}\p{N}._-]+/gu, '_').slice(-60);
  return join(store.folder(attachmentFolder(chat)), `${digest(id).slice(0, 10)}-${safe}`);
}

export async function saveAttachment(
  store: Store,
  channel: Channel,
  chat: ChatId,
  attachment: Attachment,
): Promise<Saved> {
  const { kind, message, key, name } = attachment;
  const path = attachmentPath(store, chat, message + key, TEXT_NAMES[kind] ?? name ?? kind);
  // A document may have changed since, and only a download lists the parts of a document or a forward.
  const isKept = existsSync(path) && kind !== 'document' && kind !== 'forward';
  const details = isKept ? {} : await download(channel, attachment, path);
  const extension = kind === 'image' ? EXTENSIONS[await firstBytes(path)] : undefined;
  if (!extension || extname(path) === extension) return { ...details, path, isImage: extension !== undefined };
  await rename(path, path + extension);
  return { path: path + extension, isImage: true };
}

function download(channel: Channel, attachment: Attachment, path: string): Promise<Download> {
  return withDraft(dirname(path), async (draft) => {
    const { refused, ...details } = await channel.download(attachment, draft);
    if (refused) throw new Refusal((lang) => refused[lang]);
    await rename(draft, path);
    return details;
  });
}

async function firstBytes(path: string): Promise<string> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0).finally(() => file.close());
  return buffer.toString('hex');
}
