import * as z from 'zod';
import type { Attachment, Message } from '../../chat/channel.ts';
import type { Incoming } from './incoming.ts';

export type Content = Pick<Message, 'text' | 'attachments' | 'unsupported'>;

const field = z.string().optional().catch(undefined);

/** One part of a rich text, or the whole of a simpler message. */
const Node = z.object({
  tag: field,
  text: field,
  href: field,
  language: field,
  user_id: field,
  user_name: field,
  emoji_type: field,
  image_key: field,
  file_key: field,
  file_name: field,
});
type Node = z.infer<typeof Node>;

const Post = z.object({ title: field, content: z.array(z.array(Node.catch({})).catch([])) });

/** Clients turn anything like a domain or an address into a link, `README.md` included. */
function link(label: string, url: string): string {
  const automatic = ['', 'http://', 'https://', 'mailto:'].some((scheme) =>
    [url, url.replace(/\/$/, '')].includes(scheme + label),
  );
  return automatic || !url ? label : label ? `[${label}](${url})` : url;
}

function attachment(message: string, node: Node): Attachment[] {
  if (node.file_key) return [{ kind: 'file', message, key: node.file_key, name: node.file_name }];
  return node.image_key ? [{ kind: 'image', message, key: node.image_key }] : [];
}

/** The words on a card, in reading order. */
function cardText(value: unknown, depth = 0): string[] {
  if (typeof value !== 'object' || value === null || depth > 30) return [];
  return Object.entries(value).flatMap(([key, part]) =>
    typeof part === 'string' && ['title', 'text', 'content'].includes(key) ? [part] : cardText(part, depth + 1),
  );
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A message's content as it was typed. `bot` is the open id whose mention is left out. */
export function readContent(message: Pick<Incoming, 'id' | 'type' | 'content' | 'mentions'>, bot?: string): Content {
  const body = parseJson(message.content);
  const names = new Map(message.mentions.map(({ key, id, name }) => [key, id === bot ? '' : `@${name}`]));
  names.set('@_all', '@all');

  const write = (node: Node): string => {
    const { tag, text = '', user_id: key = '' } = node;
    if (tag === 'a') return link(text, node.href ?? '');
    if (tag === 'at') return key === bot ? '' : (names.get(key) ?? `@${node.user_name ?? key}`);
    if (tag === 'emotion') return `[${node.emoji_type ?? ''}]`;
    if (tag === 'hr') return '---';
    if (tag !== 'code_block') return text;
    const language = node.language?.toLowerCase().replace('plain_text', '') ?? '';
    return `\`\`\`${language}\n${text.replace(/\n$/, '')}\n\`\`\``;
  };

  if (message.type === 'post') {
    // Some clients wrap the post in its locale.
    const post = [body, ...Object.values(body ?? {})].map((value) => Post.safeParse(value).data).find(Boolean);
    if (post) {
      const lines = post.content.map((line) => line.map(write).join(''));
      const attachments = post.content.flat().flatMap((node) => attachment(message.id, node));
      return { text: [post.title ?? '', ...lines].join('\n').trim(), attachments };
    }
  }
  const node = Node.catch({}).parse(body);
  if (message.type === 'text' && node.text !== undefined) {
    const text = node.text
      .replace(/\[([^[\]\s]+)\]\(([^()[\]\s]+)\)/g, (_, label: string, url: string) => link(label, url))
      .replace(/(@_user_\d+|@_all\b)( ?)/g, (all, key: string, space: string) => {
        const name = names.get(key);
        return name === undefined ? all : name && name + space;
      });
    return { text: text.trim(), attachments: [] };
  }
  const attachments = ['image', 'file', 'media'].includes(message.type) ? attachment(message.id, node) : [];
  if (attachments.length > 0) return { text: '', attachments };
  const text = message.type === 'interactive' ? cardText(body).join('\n') : '';
  return { text, attachments, unsupported: message.type };
}
