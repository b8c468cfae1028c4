import { createWriteStream } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { downloadWords } from '../../../../cards/feishu-downloads.ts';
import { inEveryLanguage, type Phrase, Refusal } from '../../../../cards/wording.ts';
import type { Attachment, Download } from '../../../chat/channel.ts';
import type { Api, ApiCall } from '../api.ts';
import { ApiError, hasFault, withRetries } from '../errors.ts';
import { isMessageId } from '../ids.ts';
import { readDocument } from './document.ts';
import { readForward } from './forward.ts';
import { type AsText, ifScopeMissing } from './text.ts';
import { transcribe } from './voice.ts';

const DOWNLOAD_MS = 300_000;

/** The refusals that a person can do something about. */
const REASONS = {
  tooLarge: [234037],
  restricted: [234009, 234038, 234040],
  notShared: [1770032, 131006],
  gone: [1770002, 1770003, 131005],
};

function reasonFor(error: unknown): Phrase | undefined {
  if (error instanceof Refusal) return error.say;
  const code = error instanceof ApiError ? error.code : undefined;
  const reason = (Object.keys(REASONS) as (keyof typeof REASONS)[]).find((name) => REASONS[name].includes(code ?? 0));
  return reason && downloadWords.phrase((t) => t[reason]);
}

function open(api: Api, { message, key, kind, partOf }: Attachment): Promise<Readable> {
  const get = (call: Omit<ApiCall, 'method'>): Promise<Readable> =>
    withRetries(() => api.call({ method: 'GET', ...call, stream: true }, z.instanceof(Readable)));
  if (partOf && !isMessageId(partOf)) {
    const call = { endpoint: 'drive/v1/medias/:token/download', ids: [key], paced: 'medias', optional: true };
    return get(call).catch(ifScopeMissing('docs:document.media:download'));
  }
  const query = { type: kind === 'image' ? 'image' : 'file' };
  const from = (id: string): Promise<Readable> =>
    get({ endpoint: 'im/v1/messages/:id/resources/:key', ids: [id, key], query });
  // Feishu documents no way to get a forwarded file, but the forward's id often works, or else the original's.
  return from(message).catch((error: unknown) => {
    if (!partOf || !hasFault(error, 'invalid') || reasonFor(error)) throw error;
    return from(partOf).catch((again: unknown) => {
      throw hasFault(again, 'invalid', 'removed') ? downloadWords.refusal((t) => t.inForward) : again;
    });
  });
}

async function readText(api: Api, attachment: Attachment): Promise<AsText> {
  if (attachment.kind === 'document') return readDocument(api, attachment);
  if (attachment.kind === 'forward') return readForward(api, attachment);
  return { text: attachment.transcript ?? (await transcribe(api, await buffer(await open(api, attachment)))) };
}

/** Writes an attachment to `path`: a picture or a file as it is, and anything else as text. */
export async function download(api: Api, attachment: Attachment, path: string): Promise<Download> {
  try {
    if (attachment.kind === 'image' || attachment.kind === 'file') {
      const source = await open(api, attachment);
      await pipeline(source, createWriteStream(path, { mode: 0o600 }), { signal: AbortSignal.timeout(DOWNLOAD_MS) });
      return {};
    }
    const { text, omitted, ...details } = await readText(api, attachment);
    await writeFile(path, text, { mode: 0o600 });
    return { ...details, omitted: omitted?.map(inEveryLanguage) ?? [] };
  } catch (error) {
    await rm(path, { force: true });
    const reason = reasonFor(error);
    if (!reason) throw error;
    return { refused: inEveryLanguage(reason) };
  }
}
