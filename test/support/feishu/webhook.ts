import { createCipheriv, createHash, randomBytes, randomInt } from 'node:crypto';
import http from 'node:http';
import { now, readAll, tryJson } from './util.ts';

/** POSTs a payload as the platform does. Resolves { status, body, ms } or { error, ms }. */
export async function sendWebhook(url, payload, { encryptKey, token, timestamp, signature, timeoutMs }) {
  const target = new URL(url);
  if (target.protocol !== 'http:' || !['127.0.0.1', 'localhost', '[::1]'].includes(target.hostname)) {
    throw new Error(`webhooks go to loopback http URLs only, not ${url}`);
  }
  let body = JSON.stringify(
    payload.header ? { ...payload, header: { ...payload.header, token } } : { ...payload, token },
  );
  const headers = { 'content-type': 'application/json; charset=utf-8' };
  if (encryptKey) {
    const iv = randomBytes(16);
    const cipher = createCipheriv('aes-256-cbc', createHash('sha256').update(encryptKey).digest(), iv);
    body = JSON.stringify({ encrypt: Buffer.concat([iv, cipher.update(body), cipher.final()]).toString('base64') });
  }
  if (encryptKey && payload.type !== 'url_verification') {
    const time = String(timestamp ?? Math.floor(Date.now() / 1000));
    const nonce = String(randomInt(2 ** 31));
    headers['x-lark-request-timestamp'] = time;
    headers['x-lark-request-nonce'] = nonce;
    headers['x-lark-signature'] =
      signature ??
      createHash('sha256')
        .update(time + nonce + encryptKey + body)
        .digest('hex');
  }
  const started = now();
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const response = await new Promise((resolve, reject) => {
      http.request(target, { method: 'POST', headers, agent: false, signal }, resolve).on('error', reject).end(body);
    });
    const text = String(await readAll(response));
    return { status: response.statusCode, body: text ? (tryJson(text) ?? text) : undefined, ms: now() - started };
  } catch {
    return { error: signal.aborted ? 'timeout' : 'unreachable', ms: now() - started };
  }
}
