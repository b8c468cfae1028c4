import { listenCard, listenWords } from '../../../cards/basics/listen.ts';
import { firstWord } from '../../chat/parse.ts';
import type { Context, Workflow } from '../../chat/workflow.ts';
import type { Needs } from '../needs.ts';

type Dependencies = Needs<'discussions' | 'channels' | 'changes'>;

const ON = /^(on|yes|开|开启|打开)$/;
const OFF = /^(off|no|关|关闭)$/;

/** Keeps what members say to each other, for the next message to the agent. */
export function listenWorkflow({ discussions, channels, changes }: Dependencies): Workflow {
  function run(ctx: Context, args: string): void {
    const { chat, message, lang } = ctx;
    if (channels.isDirect(chat.id)) throw listenWords.refusal((t) => t.direct);
    const { word, rest } = firstWord(args);
    if (args && (rest || !(ON.test(word) || OFF.test(word)))) throw listenWords.refusal((t) => t.onOrOff);
    if (args) discussions.choose(chat.id, ON.test(word));
    const place = { chat: chat.id, thread: message?.thread };
    ctx.reply(listenCard(lang, { on: discussions.listens(place), kept: discussions.at(place).messages.length }));
  }

  return {
    commands: [{ name: '/listen', role: 'member', group: 'sessions', ...listenWords.help('listen'), run }],
    listensAs: 'discussion',
    listen({ chat }, message) {
      const hasContent = message.text.trim() !== '' || message.attachments.length > 0;
      // A change's journal has its own record of the discussion.
      if (!message.addressed && hasContent && !changes.of(chat.id)?.attached) discussions.add(message);
      return false;
    },
  };
}
