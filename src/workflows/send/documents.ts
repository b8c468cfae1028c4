import { materialCard } from '../../../cards/basics/material.ts';
import { linkedDocuments } from '../../chat/linked-documents.ts';
import type { Context } from '../../chat/workflow.ts';
import { Downloads } from '../material/downloads.ts';
import { attachmentSections } from '../material/sections.ts';
import type { Needs } from '../needs.ts';

/** Reads the documents that a program's text links to, and tells the chat of any that cannot be read. */
export async function readLinked(deps: Needs<'store' | 'channels'>, ctx: Context, text: string): Promise<string[]> {
  const downloads = new Downloads(deps, ctx);
  const fetches = await downloads.all(linkedDocuments(ctx.id, text));
  const { problems } = downloads;
  if (problems.length > 0) ctx.reply(materialCard(ctx.lang, { along: [], problems }));
  return attachmentSections([...fetches.values()]);
}
