import type { Attachment } from './channel.ts';

/** Only the token is used. The address itself is never opened. */
const LINK =
  /https?:\/\/(?:[\w-]{1,63}\.){0,4}(?:feishu\.cn|larksuite\.com|larkoffice\.com)\/((?:docx|wiki|docs?|sheets|base|slides|mindnotes|minutes|file)\/[a-z\d]{20,40})/gi;

/** The Feishu documents that a text links to. A key is `<kind>/<token>`. */
export function linkedDocuments(message: string, text: string): Attachment[] {
  const links = new Map([...text.matchAll(LINK)].map(([url, key = '']) => [key, url]));
  return [...links].map(([key, name]) => ({ kind: 'document', message, key, name }));
}
