import { TENANT } from './limits.ts';
import { hex, now } from './util.ts';
import { sendWebhook } from './webhook.ts';

/** Delivers events to the bot, over the long connection or a webhook, and retries as the platform does. */
export function createEvents({ appId, verificationToken, encryptKey, limits, retryMs }, state, { sendOverSocket }) {
  const { time, changed, pause } = state;
  const deliveries = [];
  let hooks = null;

  const envelope = (type, event, createTime = Date.now()) => ({
    schema: '2.0',
    header: {
      event_id: hex(),
      event_type: type,
      create_time: String(createTime),
      token: verificationToken,
      app_id: appId,
      tenant_key: TENANT,
    },
    event,
  });
  const isCallback = (event) => event.header.event_type === 'card.action.trigger';
  const postWebhook = (target, payload, overrides) =>
    sendWebhook(target, payload, { encryptKey, token: verificationToken, timeoutMs: limits.ackMs, ...overrides });

  async function attempt(event) {
    const sentAt = now(),
      hook = hooks?.[isCallback(event) ? 'callbacks' : 'events'];
    const result =
      sentAt < time.downUntil
        ? { error: 'unreachable', ms: 0 }
        : await (hook ? postWebhook(hook, event) : sendOverSocket(event));
    const acked = result.status === 200;
    const delivery = {
      event,
      sentAt,
      acked,
      ackMs: result.ms,
      response: result.body,
      error: acked ? undefined : (result.error ?? `status ${result.status}`),
    };
    deliveries.push(delivery);
    changed();
    return delivery;
  }

  async function deliver(event) {
    const first = await attempt(event);
    const retry = async (last) => {
      for (const wait of retryMs) if (!last.acked && (await pause(wait))) last = await attempt(event);
      return last;
    };
    return { ...first, settled: retry(first) };
  }

  return {
    deliveries,
    envelope,
    isCallback,
    attempt,
    deliver,
    postWebhook,
    useWebhook(events, callbacks = events) {
      hooks = events ? { events, callbacks } : null;
    },
    async challenge(target, overrides) {
      const challenge = hex();
      const result = await postWebhook(
        target,
        { challenge, type: 'url_verification' },
        { timeoutMs: 1000, ...overrides },
      );
      return { ...result, ok: result.status === 200 && result.body?.challenge === challenge };
    },
  };
}
