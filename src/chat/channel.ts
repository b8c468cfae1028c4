import type { ButtonStyle, Card, Person } from '../../cards/card.ts';
import type { Lang } from '../../cards/wording.ts';
import type { Attachment, Click, Envelope, Message } from './message.ts';

export type { Attachment, Click, Envelope, Message };

/**
 * `<channel>:<room>`, or `<channel>:<room>/<topic>` for one of its topics. A person's id is
 * `<channel>:<id>`. Only the channel knows what the parts after its name look like.
 */
export type ChatId = string;

export const LOCAL_CHAT: ChatId = 'web:local';

/** Whoever holds the local chat's token. Always an owner. */
export const LOCAL_PERSON: Person = { id: 'web:local' };

export function parseChatId(id: ChatId): { channel: string; room: string; topic?: string } {
  const [channel = '', room = '', topic] = id.split(/[:/]/);
  return { channel, room, topic };
}

/** The name of the channel that a chat's or a person's id belongs to. */
export const channelOf = (id: string): string => parseChatId(id).channel;

/** The chat itself, or for a topic its group. */
export const roomOf = (id: ChatId): ChatId => id.replace(/\/.*/, '');

/** What a download has to say besides its file. For an image or a file that arrived whole, it is empty. */
export interface Download {
  /** Why no file was written, and what a person can do about it. */
  refused?: Record<Lang, string>;
  title?: string;
  /** The pictures and files that the text names by their keys. */
  parts?: Attachment[];
  /** What was left out of the text. */
  omitted?: Record<Lang, string>[];
}

/** A message as it is read back. Its sender has a name if the platform gives one. */
export type Fetched = Pick<Message, 'text' | 'attachments'> & { sender?: Person };

export interface ClickReply {
  toast: { tone: 'success' | 'warning' | 'error'; text: string };
  /** Replaces the clicked message. */
  page?: Page;
}

export interface WireButton {
  id: string;
  label: string;
  style: ButtonStyle;
}

/** A card as a channel sees it. */
export type Page = Card<WireButton>;

/** Something that a channel has to tell people about itself. */
export interface Alert {
  /** An alert is shown only once for each key. */
  key: string;
  text: Record<Lang, string>;
  /** Without one, it goes to the owners. */
  chat?: ChatId;
}

/** What a channel reports to. A call returns once the event is stored, so acknowledge the event after the call. */
export interface Sink {
  message(message: Message): void;
  /** Answer the click with the reply straight away: the work behind it starts afterwards. */
  click(click: Click): ClickReply;
  /** May come before the message itself, or more than once. */
  recalled(message: string): void;
  alert(alert: Alert): void;
}

/** A sink that may have to ask another machine about a click. It still answers within the platform's limit. */
export interface RelaySink extends Omit<Sink, 'click'> {
  click(click: Click): ClickReply | Promise<ClickReply>;
}

export interface ChannelHealth {
  connected: boolean;
  /** What is wrong and how to put it right, in English. */
  problem?: string;
}

/** This month's API calls. A limit of 0 is none. */
export interface ApiQuota {
  calls: number;
  limit: number;
}

export const runsLow = ({ calls, limit }: ApiQuota): boolean => limit > 0 && calls >= limit * 0.8;

/** What differs between channels. Check these instead of comparing a channel's name. */
export interface Abilities {
  /** Several people can share a chat. Without groups, every chat is direct. */
  groups: boolean;
  /** People can recall a message that they have sent. */
  recall: boolean;
  /** People are on other machines, so a link to this machine's own address is of no use to them. */
  remote: boolean;
}

/** A chat platform. All that crosses this interface is plain JSON. */
export interface Channel {
  readonly name: string;
  readonly abilities: Abilities;
  /** Returns at once. The channel connects, reconnects and fetches missed messages by itself. */
  start(sink: Sink): void;
  stop(): Promise<void>;
  health(): ChannelHealth;
  /** Splits a card into as many messages as the platform needs, losing nothing. Buttons go on the last. */
  paginate(card: Page): Page[];
  /** Resolves to the message's id. A card that is refused is degraded here: simpler card, then text, then file. */
  send(envelope: Envelope, page: Page): Promise<string>;
  sendFile(envelope: Envelope, file: { path: string; name: string }): Promise<string>;
  edit(message: string, page: Page): Promise<void>;
  /** A quoted message's content. */
  fetch(message: string): Promise<Fetched | undefined>;
  /** Asks the platform, for when the event that says so may have been missed. */
  wasRecalled(message: string): Promise<boolean>;
  download(attachment: Attachment, path: string): Promise<Download>;
  /**
   * Makes the thread under a message a chat of its own, with no call to the platform: the first answer opens it.
   * Doing it twice gives the same chat. Undefined where the message's own topic can hold no other.
   */
  openTopic(message: Pick<Message, 'id' | 'chat'>, title: string): ChatId | undefined;
  /** The chat that only this person and the bot can read. */
  directChat(person: Person): ChatId;
  /** Whether only one person and the bot can read this chat. False for a chat that the channel does not know. */
  isDirect(chat: ChatId): boolean;
  /** Undefined where the platform does not count calls. */
  usage(): ApiQuota | undefined;
}

/** Why a channel could not deliver. The outbox acts on `remedy`, never on the wording. */
export class DeliveryError extends Error {
  constructor(
    message: string,
    readonly remedy:
      | 'retry' // A temporary fault: try the same again, after `waitMs` if it is given.
      | 'send-anew' // The message can no longer be edited.
      | 'drop-chat' // The bot is no longer in the chat.
      | 'give-up', // This one item can never be delivered.
    readonly waitMs?: number,
  ) {
    super(message);
  }
}
