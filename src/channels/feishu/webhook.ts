import { createDecipheriv, createHash, timingSafeEqual } from 'node:crypto';
import type { Context, Middleware } from 'koa';
import * as z from 'zod';
import type { FeishuConfig } from '../../config.ts';
import { orUndefined } from '../../errors.ts';

/** The largest message, 150 KB of text, is still well under this when escaped twice and encrypted. */
const BODY_BYTES = 1024 * 1024;
/** Feishu's last retry comes after seven hours. */
const OLDEST_SECONDS = 8 * 3600;

const Encrypted = z.object({ encrypt: z.string() });
const Challenge = z.object({ type: z.literal('url_verification'), challenge: z.string(), token: z.string() });
const Event = z.looseObject({ header: z.looseObject({ token: z.string() }) });

const sha256 = (...parts: (string | Buffer)[]): Buffer =>
  parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest();

const same = (a: string, b: string): boolean => timingSafeEqual(sha256(a), sha256(b));

async function readBody(ctx: Context): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of ctx.req.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > BODY_BYTES) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function decrypt(body: Buffer, key: string): unknown {
  const encrypted = Buffer.from(Encrypted.parse(JSON.parse(String(body))).encrypt, 'base64');
  const cipher = createDecipheriv('aes-256-cbc', sha256(key), encrypted.subarray(0, 16));
  return JSON.parse(String(Buffer.concat([cipher.update(encrypted.subarray(16)), cipher.final()])));
}

function isSigned(ctx: Context, body: Buffer, key: string): boolean {
  const time = ctx.get('x-lark-request-timestamp');
  const expected = sha256(time, ctx.get('x-lark-request-nonce'), key, body).toString('hex');
  // Callbacks have been seen with a timestamp that is not a number; that is not a reason to refuse one.
  const stale = Date.now() / 1000 - Number(time) > OLDEST_SECONDS;
  return same(expected, ctx.get('x-lark-signature')) && !stale;
}

/** Takes events and callbacks over HTTP. Every refusal looks the same, so none says how far a request got. */
export function createWebhook(
  { encryptKey, verificationToken }: NonNullable<FeishuConfig['webhook']>,
  dispatch: (event: object) => Promise<unknown>,
): Middleware {
  return async (ctx) => {
    const body = await readBody(ctx);
    if (!body) {
      ctx.req.resume();
      ctx.status = 413;
      return;
    }
    const payload = orUndefined(() => decrypt(body, encryptKey));
    const challenge = Challenge.safeParse(payload).data;
    const event = isSigned(ctx, body, encryptKey) ? Event.safeParse(payload).data : undefined;
    if (challenge && same(challenge.token, verificationToken)) ctx.body = { challenge: challenge.challenge };
    else if (event && same(event.header.token, verificationToken)) ctx.body = (await dispatch(event)) ?? {};
    else ctx.status = 401;
  };
}
