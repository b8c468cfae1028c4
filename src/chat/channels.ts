import { type Channel, type ChatId, parseChatId } from './channel.ts';

/** The channels that are switched on. */
export class Channels {
  constructor(readonly all: Channel[]) {}

  find(chat: ChatId): Channel | undefined {
    const { channel } = parseChatId(chat);
    return this.all.find(({ name }) => name === channel);
  }

  /** For a chat that has just spoken, whose channel must therefore be on. */
  of(chat: ChatId): Channel {
    const channel = this.find(chat);
    if (!channel) throw new Error(`no channel is set up for ${chat}`);
    return channel;
  }

  /** Whether this chat's platform has used up four fifths of its monthly calls. */
  isSparing(chat: ChatId): boolean {
    const usage = this.find(chat)?.usage();
    return usage !== undefined && usage.limit > 0 && usage.calls >= usage.limit * 0.8;
  }
}
