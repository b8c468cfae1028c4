import { materialCard } from '../../../cards/basics/material.ts';
import type { Channels } from '../../chat/channels.ts';
import { linkedDocuments } from '../../chat/linked-documents.ts';
import type { Context } from '../../chat/workflow.ts';
import type { Store } from '../../store/store.ts';
import { Downloads } from '../material/downloads.ts';
import { attachmentSections } from '../material/sections.ts';

interface Dependencies {
  store: Store;
  channels: Channels;
}

/** Reads the documents that a program's text links to, and tells the chat of any that cannot be read. */
export async function readLinked(deps: Dependencies, ctx: Context, text: string): Promise<string[]> {
  const downloads = new Downloads(deps, ctx);
  const fetches = await downloads.all(linkedDocuments(ctx.id, text));
  const { problems } = downloads;
  if (problems.length > 0) ctx.reply(materialCard(ctx.lang, { along: [], problems }));
  return attachmentSections([...fetches.values()]);
}
