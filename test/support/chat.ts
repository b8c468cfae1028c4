import { matches, now } from './feishu/util.ts';

const TONES = { finished: ['done', 'failed'] };

/**
 * What a test waits for: text, a RegExp, a function of the message, or { text, tone, button }.
 * A tone is working, waiting, done, failed, neutral, or finished (done or failed).
 */
function fits(wanted, message) {
  if (typeof wanted === 'function') return wanted(message);
  if (typeof wanted === 'string' || wanted instanceof RegExp) return matches(wanted, message.text);
  const { text, tone, button } = wanted;
  return (
    (!text || fits(text, message)) &&
    (!tone || (TONES[tone] ?? [tone]).includes(message.tone)) &&
    (!button || message.buttons.some((label) => label === button || (button instanceof RegExp && button.test(label))))
  );
}

const show = (wanted) =>
  wanted.constructor === Object
    ? Object.entries(wanted)
        .map(([k, v]) => `${k}: ${v}`)
        .join(', ')
    : String(wanted);

/** The last messages, for a failure report. */
export const transcript = (messages, count = 8) =>
  messages
    .slice(-count)
    .map(({ chat, sender, tone, text, buttons }) => {
      const head = [chat, sender, tone, ...buttons.map((label) => `[${label}]`)].filter(Boolean).join(' ');
      return `${head}\n${text.slice(0, 700).replace(/^/gm, '    ')}`;
    })
    .join('\n');

/**
 * One chat, as the people in it see it. `defaults` go into every `feishu.say`: { user, chatType, threadId }.
 * `ready` is awaited before each message.
 */
export function createChat(feishu, name = 'team', defaults = {}, ready = async () => {}) {
  let actedAt = 0;

  const chat = {
    name,
    id: `oc_${name}`,

    /** Another group, or with { chatType: 'p2p' } a direct chat. */
    other: (otherName, otherDefaults = {}) => createChat(feishu, otherName, otherDefaults, ready),
    direct: (user = 'alice') => chat.other(`p2p_${user}`, { user, chatType: 'p2p', mention: false }),

    /** The bot's messages as they look now, oldest first; all of them, or those that fit. */
    messages: (wanted = {}) => feishu.messages(name).filter((m) => m.fromBot && !m.deleted && fits(wanted, m)),

    /** Sends text that mentions the bot, unless { mention: false }. Takes the options of `feishu.say`. */
    async say(text, options = {}) {
      await ready();
      actedAt = now();
      return feishu.say({ chat: name, mention: true, ...defaults, text, ...options });
    },

    /** The newest bot message that fits, however old, or with `since` one that was sent or edited after then. */
    waitFor(wanted, { since = 0, timeoutMs = undefined } = {}) {
      const find = () => chat.messages(wanted).findLast((message) => message.history.at(-1).at >= since);
      return feishu.waitFor(find, timeoutMs).catch((cause) => {
        throw new Error(`No bot message in ${name} with ${show(wanted)}`, { cause });
      });
    },

    /** Like `waitFor`, counting only what was sent or edited after the last `say` or `click`. */
    next: (wanted = {}, options = {}) => chat.waitFor(wanted, { since: actedAt, ...options }),

    /** Says something, then waits for a message that fits. Progress cards count, and they may quote the prompt. */
    async ask(text, wanted = {}, { timeoutMs, ...options } = {}) {
      await ready();
      const since = now();
      await chat.say(text, options);
      return chat.waitFor(wanted, { since, timeoutMs });
    },

    /** Sends a prompt, then waits for a green card with that text. */
    turn: (prompt, text = '', options = {}) => chat.ask(prompt, { text, tone: 'done' }, options),

    /** Clicks as `user`, with `form` as the values entered. Resolves with { toast, applied, latencyMs }. */
    async click(card, label, { user = defaults.user, form, ...options } = {}) {
      actedAt = now();
      const result = await feishu.click({ messageId: card.id, label, user, formValue: form, ...options });
      if (!result.ok) throw new Error(`Clicking ${label} showed error ${result.error}`);
      return result;
    },

    /** Waits for a card that offers the button, clicks it, and resolves with the card. */
    async press(label, options = {}) {
      const card = await chat.waitFor({ button: label });
      await chat.click(card, label, options);
      return card;
    },
  };
  return chat;
}
