import { createReadStream, existsSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import Router from '@koa/router';
import type { Context } from 'koa';
import * as z from 'zod';
import { pageWords } from '../../cards/page.ts';
import type { Lang } from '../../cards/wording.ts';
import type { WebChannel } from '../channels/web/channel.ts';
import { MAX_FILE_BYTES, MAX_FILES, MAX_TEXT_LENGTH } from '../channels/web/protocol.ts';
import { LOCAL_CHAT, LOCAL_PERSON, roomOf, type Sink } from '../chat/channel.ts';
import type { Chats } from '../chat/chats.ts';
import { FormValuesSchema } from '../chat/message.ts';
import type { Outbox } from '../chat/outbox.ts';
import { type Outgoing, present } from '../chat/outgoing.ts';
import type { Viewer } from '../tmux/pty.ts';
import type { Guard } from './guard.ts';
import type { Terminals } from './terminals.ts';

const MAX_JSON_BYTES = 2 ** 20;

const Id = z.string().regex(/^web_[\w-]{8,64}$/);

const Post = z
  .object({
    id: Id,
    text: z.string().trim().max(MAX_TEXT_LENGTH),
    files: z
      .array(z.object({ kind: z.enum(['image', 'file']), key: z.uuid(), name: z.string().max(255), bytes: z.number() }))
      .max(MAX_FILES)
      .default([]),
    replyTo: Id.optional(),
    topic: Id.optional(),
  })
  .refine((post) => post.text || post.files.length > 0, 'A message needs text or a file');

const Click = z.object({
  message: Id,
  button: z.string().max(100),
  form: FormValuesSchema.optional(),
});

export interface ApiDependencies {
  web: WebChannel;
  chats: Chats;
  outbox: Outbox;
  reception: Sink;
  terminals: Terminals;
}

/** What the page calls, all behind the token. */
export function apiRouter({ web, chats, outbox, reception, terminals }: ApiDependencies, guard: Guard): Router {
  const lang = (): Lang => chats.get(LOCAL_CHAT).lang;
  /** The overview shows and answers cards that are in another chat, or have left the local chat's history. */
  function cardNamedIn(ctx: Context): Outgoing {
    const id = ctx.params.card;
    if (!/^\w+$/.test(id)) ctx.throw(404);
    return outbox.get(id) ?? ctx.throw(404);
  }

  return new Router({ prefix: '/api', sensitive: true })
    .use(async (ctx, next) => {
      if (!guard.accepts(ctx.get('Authorization').replace(/^Bearer /, ''))) ctx.throw(401, 'The token is wrong.');
      if (!web.health().connected) ctx.throw(503, 'larkmux is starting or stopping.', { expose: true });
      await next();
    })
    .get('/token', (ctx) => {
      ctx.body = {};
    })
    .post('/messages', async (ctx) => {
      const post = await read(ctx, Post);
      const lost = post.files.find((file) => !existsSync(web.history.path(file.key)));
      if (lost) ctx.throw(400, `Attach ${lost.name} again.`);
      if (post.topic && !web.history.topics.has(post.topic)) ctx.throw(400, 'That topic is gone. Open another.');
      web.post(post);
      ctx.body = {};
    })
    .post('/clicks', async (ctx) => {
      ctx.body = web.click(await read(ctx, Click));
    })
    .get('/cards/:card', (ctx) => {
      ctx.body = present(cardNamedIn(ctx));
    })
    .post('/cards/:card/clicks', async (ctx) => {
      const click = await read(ctx, Click.omit({ message: true }));
      // The card's own chat reads this name as who decided.
      const person = { ...LOCAL_PERSON, name: pageWords[lang()].localChat };
      // No message was clicked, so the outbox itself redraws the card in its chat.
      ctx.body = reception.click({ ...click, message: '', room: roomOf(cardNamedIn(ctx).chat), person }).toast;
    })
    .post('/files', async (ctx) => {
      limit(ctx, MAX_FILE_BYTES);
      ctx.body = await web.history.keep(ctx.req);
    })
    .get('/files/:key', (ctx) => {
      const key = z.uuid().safeParse(ctx.params.key).data;
      if (!key || !existsSync(web.history.path(key))) return;
      // Never a type that a browser would run, whatever the file holds.
      ctx.type = 'application/octet-stream';
      ctx.body = createReadStream(web.history.path(key));
    })
    .post('/terminals', async (ctx) => {
      const { session } = await read(ctx, z.object({ session: z.string().max(200) }));
      const owner: Viewer = { person: LOCAL_PERSON.id, lang: lang(), role: () => 'owner' };
      ctx.body = { path: await terminals.invite(session, owner) };
    });
}

/** Node reads no further than the stated length, so checking that is enough. */
function limit(ctx: Context, bytes: number): void {
  if (!ctx.get('Content-Length')) ctx.throw(411, 'Content-Length is needed.');
  if (ctx.request.length > bytes) ctx.throw(413, `The limit is ${bytes / 2 ** 20} MB.`);
}

async function read<T>(ctx: Context, schema: z.ZodType<T>): Promise<T> {
  limit(ctx, MAX_JSON_BYTES);
  const body = schema.safeParse(await json(ctx.req).catch(() => ctx.throw(400, 'The body is not JSON.')));
  return body.success ? body.data : ctx.throw(400, z.prettifyError(body.error));
}
