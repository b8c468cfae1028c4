import { type Channel, type ChannelHealth, type ChatId, parseChatId, runsLow } from './channel.ts';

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

  /** Whether this chat's platform is running out of its monthly calls. */
  isSparing(chat: ChatId): boolean {
    const usage = this.find(chat)?.usage();
    return usage !== undefined && runsLow(usage);
  }

  health(): Record<string, ChannelHealth> {
    return Object.fromEntries(this.all.map((channel) => [channel.name, channel.health()]));
  }
}
