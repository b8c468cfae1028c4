import { openAsBlob } from 'node:fs';
import { stat } from 'node:fs/promises';
import * as z from 'zod';
import { feishuWords } from '../../../cards/feishu.ts';
import type { Lang } from '../../../cards/wording.ts';
import type { Page } from '../../chat/channel.ts';
import { type Api, data } from './api.ts';
import { ApiError, hasFault } from './errors.ts';

const MB = 1024 * 1024;
const IMAGE_BYTES = 10 * MB;
const FILE_BYTES = 30 * MB;
const IMAGES_KEPT = 200;

const ImageKey = data(z.object({ image_key: z.string() }));
const FileKey = data(z.object({ file_key: z.string() }));

function multipart(fields: Record<string, string | Blob>): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.set(name, value);
  return form;
}

/** Uploads files and images, and remembers each image's key. */
export class Uploads {
  /** By path. An image that Feishu refused has no key, and cards show its description instead. */
  private readonly images = new Map<string, { version: string; key?: string }>();

  constructor(
    private readonly api: Api,
    private readonly lang: Lang,
  ) {}

  readonly imageKey = (path: string): string | undefined => this.images.get(path)?.key;

  async uploadImages(page: Page): Promise<void> {
    for (const block of page.content.flatMap((block) => (block.kind === 'fold' ? block.content : [block]))) {
      if (block.kind === 'image') await this.uploadImage(block.path);
    }
  }

  /** Resolves to the file's key. */
  async upload(name: string, source: string | Blob): Promise<string> {
    const file =
      typeof source === 'string'
        ? await stat(source).then(
            () => openAsBlob(source),
            () => undefined,
          )
        : source;
    if (!file?.size || file.size > FILE_BYTES) throw new ApiError('invalid', feishuWords[this.lang].unsendable(name));
    const body = multipart({ file_type: 'stream', file_name: name, file });
    try {
      return (await this.api.call({ method: 'POST', endpoint: 'im/v1/files', body, scope: 'im:resource' }, FileKey))
        .file_key;
    } catch (error) {
      // Waiting for the scope would hold up every later message, the one that names it included.
      throw hasFault(error, 'scope') ? new ApiError('invalid', error.message) : error;
    }
  }

  private async uploadImage(path: string): Promise<void> {
    const file = await stat(path).catch(() => undefined);
    const version = `${file?.size}/${file?.mtimeMs}`;
    if (!file?.isFile() || this.images.get(path)?.version === version) return;
    let key: string | undefined;
    try {
      if (file.size > 0 && file.size <= IMAGE_BYTES) {
        const body = multipart({ image_type: 'message', image: await openAsBlob(path) });
        const call = { method: 'POST', endpoint: 'im/v1/images', body, scope: 'im:resource' } as const;
        key = (await this.api.call(call, ImageKey)).image_key;
      }
    } catch (error) {
      if (!hasFault(error, 'invalid', 'scope', 'audit')) throw error;
    }
    this.images.set(path, { version, key });
    for (const old of [...this.images.keys()].slice(0, -IMAGES_KEPT)) this.images.delete(old);
  }
}
