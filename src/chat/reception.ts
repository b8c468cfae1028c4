import { randomUUID } from 'node:crypto';
import { chatWords } from '../../cards/chat.ts';
import { errorCard, notice } from '../../cards/common.ts';
import { explain, type Lang } from '../../cards/wording.ts';
import type { Log } from '../log.ts';
import { type Alert, type Click, type ClickReply, LOCAL_CHAT, type Message, roomOf, type Sink } from './channel.ts';
import type { Channels } from './channels.ts';
import type { ChatDependencies } from './context.ts';
import type { Inbox } from './inbox.ts';
import { findButton, type Outgoing, spentBy } from './outgoing.ts';
import type { Router } from './router.ts';
import type { TakeBacks } from './take-back.ts';

export interface ReceptionDependencies extends ChatDependencies {
  channels: Channels;
  inbox: Inbox;
  router: Router;
  takeBacks: TakeBacks;
  log: Log;
}

/** False for a forwarded copy of the card. A direct chat that the bot opened has two ids, so its message counts too. */
const isClickInOwnChat = ({ chat, slots }: Outgoing, click: Click): boolean =>
  roomOf(chat) === click.room || slots.some(({ message }) => message === click.message);

/** Receives messages, clicks and recalls from the channels. It is synchronous, so two clicks can never both win. */
export class Reception implements Sink {
  /** Messages that could not be stored. Their senders were told so, and a redelivery must not run them after all. */
  private readonly turnedAway = new Set<string>();

  constructor(private readonly deps: ReceptionDependencies) {}

  message(message: Message): void {
    const { access, chats, inbox, outbox, log } = this.deps;
    const { id, chat } = message;
    if (!access.hears(chat)) {
      log.info({ chat }, 'ignored a chat that is not in LARKMUX_ALLOWED_CHATS');
      return;
    }
    if (this.turnedAway.has(id)) return;
    try {
      inbox.add({ kind: 'message', id, chat, message });
    } catch (err) {
      log.error({ err, chat }, 'could not store a message');
      this.turnedAway.add(id);
      if (!access.has(message.sender, 'member')) return;
      outbox.once(`${id}/error`, { chat, replyTo: id }, errorCard(chats.get(roomOf(chat)).lang, err));
    }
  }

  click(click: Click): ClickReply {
    const { access, chats, outbox } = this.deps;
    const found = outbox.get(click.button.split('.')[0] ?? '');
    const outgoing = found && isClickInOwnChat(found, click) && access.hears(found.chat) ? found : undefined;
    const { lang } = chats.get(outgoing?.chat ?? click.room);
    try {
      if (!access.has(click.person, 'member')) throw chatWords.refusal((t) => t.needs.member);
      if (!outgoing) throw chatWords.refusal((t) => t.expired);
      return { toast: this.press(lang, outgoing, click), page: outbox.page(outgoing, click.message) };
    } catch (error) {
      return { toast: { tone: 'error', text: outbox.hide(explain(lang, error), click.room) } };
    }
  }

  recalled(message: string): void {
    this.deps.takeBacks.recall(message);
  }

  alert({ key, text, chat }: Alert): void {
    const { access, channels, chats, outbox, log } = this.deps;
    const owners = access.owners.flatMap((owner) => channels.directChat(owner) ?? []);
    for (const target of chat ? [chat].filter((id) => access.hears(id)) : [LOCAL_CHAT, ...owners]) {
      const { lang } = chats.get(target);
      if (target === LOCAL_CHAT && !outbox.has(`alert/${key}/${target}`)) log.warn(text.en);
      outbox.once(`alert/${key}/${target}`, { chat: target }, notice('waiting', chatWords[lang].alert, text[lang]));
    }
  }

  /** Checks a click, stores it in the inbox and marks its button as used. Returns what to tell the person. */
  private press(lang: Lang, outgoing: Outgoing, click: Click): ClickReply['toast'] {
    const { access, inbox, outbox, router, takeBacks } = this.deps;
    const t = chatWords[lang];
    const button = findButton(outgoing, click.button);
    const meaning = button && router.resolve(button.intent);
    if (!button || !meaning) return { tone: 'warning', text: t.expired };
    const earlier = spentBy(outgoing, button);
    if (earlier) return { tone: 'warning', text: t.decided(earlier.label) };
    if (!access.has(click.person, meaning.role)) throw chatWords.refusal((words) => words.needs[meaning.role]);
    meaning.action.check?.(meaning.data, click.form ?? {}, click.person);

    const { label, decides, intent } = button;
    const { id, chat, revision, about } = outgoing;
    // A click made after the recall is a new request, which the recall must not take back.
    const replyTo = takeBacks.wasRecalled(outgoing.replyTo) ? undefined : outgoing.replyTo;
    const use = { button: click.button, label, decides, by: click.person, form: click.form };
    const keepsButton = router.keeps(button);
    inbox.add({
      kind: 'click',
      id: `${click.button}.${keepsButton ? randomUUID() : revision}`,
      chat,
      intent,
      use,
      card: id,
      revision,
      replyTo,
      about,
    });
    if (!keepsButton) outbox.use(outgoing, use, click.message);
    return { tone: 'success', text: label };
  }
}
