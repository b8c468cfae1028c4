import * as z from 'zod';
import type { Attachment, Message } from '../../chat/channel.ts';
import { linkedDocuments } from '../../chat/linked-documents.ts';
import { parseJson } from '../../json.ts';
import type { Incoming } from './incoming.ts';

export type MessageContent = Pick<Message, 'text' | 'attachments' | 'unsupported'>;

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
  is_folder: z.boolean().optional().catch(undefined),
  speech_to_text: field,
});
type Node = z.infer<typeof Node>;

const Nodes = z.array(Node.catch({})).catch([]);

/** Text and files in one bubble, or several files at once, are a post with `files`. */
const Post = z.union([
  z.object({ title: field, content: z.array(Nodes), files: Nodes }),
  z.object({ title: field, content: z.array(Nodes).catch([]), files: z.array(Node.catch({})) }),
]);

type Readable = Pick<Incoming, 'id' | 'type' | 'content' | 'mentions'>;

/** Clients turn anything like a domain or an address into a link, `README.md` included. */
function link(label: string, url: string): string {
  const automatic = ['', 'http://', 'https://', 'mailto:'].some((scheme) =>
    [url, url.replace(/\/$/, '')].includes(scheme + label),
  );
  return automatic || !url ? label : label ? `[${label}](${url})` : url;
}

function attachment(message: string, node: Node): Attachment[] {
  if (node.is_folder) return [];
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

function postOf({ type, content }: Readable): z.infer<typeof Post> | undefined {
  if (type !== 'post') return undefined;
  const body = parseJson(content, z.unknown());
  // Some clients wrap the post in its locale, and leave its files outside.
  const { files } = z.object({ files: Nodes }).catch({ files: [] }).parse(body);
  const post = [...Object.values(body ?? {}), body].map((value) => Post.safeParse(value).data).find(Boolean);
  return post && { ...post, files: files.length > 0 ? files : post.files };
}

/** Everyone mentioned. A post may name someone only in its own text, by id. */
export function mentionsIn(message: Readable): Incoming['mentions'] {
  const { mentions } = message;
  const inline = (postOf(message)?.content.flat() ?? []).flatMap(({ tag, user_id: id, user_name: name }) =>
    tag === 'at' && id && /^(ou|cli)_/.test(id) ? { key: id, id, name: name ?? id } : [],
  );
  return [...mentions, ...inline.filter(({ id }) => !mentions.some((other) => other.id === id))];
}

/** A message's content as it was typed. Mentions of the bot's `own` ids are left out. */
export function readContent(message: Readable, own: string[] = []): MessageContent {
  const { id, type } = message;
  const body = parseJson(message.content, z.unknown());
  const names = new Map(message.mentions.map(({ key, id, name }) => [key, own.includes(id) ? '' : `@${name}`]));
  names.set('@_all', '@all');

  const write = (node: Node): string => {
    const { tag, text = '', user_id: key = '' } = node;
    if (tag === 'a') return link(text, node.href ?? '');
    if (tag === 'at') return own.includes(key) ? '' : (names.get(key) ?? `@${node.user_name ?? key}`);
    if (tag === 'emotion') return `[${node.emoji_type ?? ''}]`;
    if (tag === 'hr') return '---';
    if (tag !== 'code_block') return text;
    const language = node.language?.toLowerCase().replace('plain_text', '') ?? '';
    return `\`\`\`${language}\n${text.replace(/\n$/, '')}\n\`\`\``;
  };

  const post = postOf(message);
  if (post) {
    const text = [post.title ?? '', ...post.content.map((line) => line.map(write).join(''))].join('\n').trim();
    const files = [...post.content.flat(), ...post.files].flatMap((node) => attachment(id, node));
    const content = { text, attachments: [...files, ...linkedDocuments(id, text)] };
    return post.files.some(({ is_folder }) => is_folder) ? { ...content, unsupported: 'folder' } : content;
  }
  if (type === 'merge_forward') return { text: '', attachments: [{ kind: 'forward', message: id, key: id }] };
  const node = Node.catch({}).parse(body);
  if (type === 'text' && node.text !== undefined) {
    const text = node.text
      .replace(/\[([^[\]\s]+)\]\(([^()[\]\s]+)\)/g, (_, label: string, url: string) => link(label, url))
      .replace(/(@_user_\d+|@_all\b)( ?)/g, (all, key: string, space: string) => {
        const name = names.get(key);
        return name === undefined ? all : name && name + space;
      });
    return { text: text.trim(), attachments: linkedDocuments(id, text) };
  }
  if (type === 'audio' && node.file_key) {
    const transcript = node.speech_to_text?.trim() || undefined;
    return { text: '', attachments: [{ kind: 'voice', message: id, key: node.file_key, transcript }] };
  }
  const attachments = ['image', 'file', 'media'].includes(type) ? attachment(id, node) : [];
  if (attachments.length > 0) return { text: '', attachments };
  const text = type === 'interactive' ? cardText(body).join('\n') : '';
  return { text, attachments, unsupported: type };
}
