import * as z from 'zod';
import { downloadWords } from '../../../../cards/feishu-downloads.ts';
import { prompt } from '../../../assets.ts';
import type { Attachment } from '../../../chat/channel.ts';
import { type Api, type ApiCall, data } from '../api.ts';
import { withRetries } from '../errors.ts';
import { DocumentBlock, renderBlocks } from './blocks.ts';
import { type AsText, ifScopeMissing } from './text.ts';

/** A block is a paragraph, a picture or a table cell. This many is a few hundred pages, and twenty calls. */
const BLOCK_LIMIT = 10_000;

const WikiNode = data(z.object({ node: z.object({ obj_type: z.string(), obj_token: z.string() }) }));
const BlockPage = data(
  z.object({
    items: z.array(DocumentBlock).default([]),
    has_more: z.boolean().optional(),
    page_token: z.string().nullish(),
  }),
);

/** A wiki page is a wrapper round a document of any kind. */
async function resolve(api: Api, key: string): Promise<{ kind?: string; token: string }> {
  const [kind, token = ''] = key.split('/');
  if (kind !== 'wiki') return { kind, token };
  const call: ApiCall = { method: 'GET', endpoint: 'wiki/v2/spaces/get_node', query: { token }, optional: true };
  const { node } = await withRetries(() => api.call(call, WikiNode)).catch(ifScopeMissing('wiki:node:read'));
  return { kind: node.obj_type, token: node.obj_token };
}

async function listBlocks(api: Api, token: string): Promise<{ blocks: DocumentBlock[]; cut: boolean }> {
  const blocks: DocumentBlock[] = [];
  let next: string | undefined;
  do {
    const call: ApiCall = {
      method: 'GET',
      endpoint: 'docx/v1/documents/:id/blocks',
      ids: [token],
      query: { page_size: 500, page_token: next },
      paced: 'documents',
      optional: true,
    };
    const page = await withRetries(() => api.call(call, BlockPage)).catch(ifScopeMissing('docx:document:readonly'));
    blocks.push(...page.items);
    next = (page.has_more && page.page_token) || undefined;
  } while (next && blocks.length < BLOCK_LIMIT);
  return { blocks, cut: next !== undefined };
}

export async function readDocument(api: Api, { message, key }: Attachment): Promise<AsText> {
  const { kind, token } = await resolve(api, key);
  if (kind !== 'docx') throw downloadWords.refusal((t) => t.otherKind);
  const { blocks, cut } = await listBlocks(api, token);
  const { title, markdown, pictures, gaps } = renderBlocks(blocks);
  return {
    title,
    text: cut ? `${markdown}\n\n${prompt('material/cut')}` : markdown,
    parts: pictures.map((picture) => ({ kind: 'image', message, key: picture, partOf: token })),
    omitted: [
      ...(cut ? [downloadWords.phrase((t) => t.documentCut(BLOCK_LIMIT))] : []),
      ...(gaps > 0 ? [downloadWords.phrase((t) => t.embedded(gaps))] : []),
    ],
  };
}
