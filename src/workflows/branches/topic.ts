import { branchWords } from '../../../cards/branches.ts';
import { roomOf } from '../../chat/channel.ts';
import type { Chat } from '../../chat/chats.ts';
import type { Context, Workflow } from '../../chat/workflow.ts';
import type { Needs } from '../needs.ts';

type Dependencies = Needs<'channels' | 'chats' | 'inbox' | 'conversations' | 'discussions' | 'router'>;

export function topicWorkflow({ channels, chats, conversations, discussions, inbox, router }: Dependencies): Workflow {
  /** A picture that was sent just before the command belongs to its task. */
  function moveAttachments({ chat, person }: Context, topic: Chat): void {
    const own = chat.record.attachments.filter(({ sender }) => sender === person.id);
    if (own.length === 0) return;
    topic.update((record) => Object.assign(record, { attachments: own }));
    chat.update((record) => {
      record.attachments = record.attachments.filter(({ sender }) => sender !== person.id);
    });
  }

  async function open(ctx: Context, task: string): Promise<void> {
    const { chat, message } = ctx;
    if (!task || !message) throw branchWords.refusal((t) => t.needsTask);
    const topic = channels.of(chat.id).openTopic(message, task);
    // A quote stays a quote: the topic's agent has not seen that message, even if the group's has.
    const first = { ...message, text: task, addressed: true, threaded: message.threaded || !message.parent };
    conversations.take(ctx);
    if (topic) {
      moveAttachments(ctx, chats.get(topic));
      discussions.move(message, topic);
      // Through the inbox, so that it is first in the topic's queue and holds up nothing in this chat.
      inbox.add({ kind: 'message', id: `${message.id}-topic`, chat: topic, message: { ...first, chat: topic } });
    } else if (chat.id !== roomOf(chat.id) && !chat.checkout) {
      // In a topic group, the command's own message has opened one.
      await router.hearAgain(first, ctx.id);
    } else {
      throw branchWords.refusal((t) => t.inTopic);
    }
  }

  return { commands: [{ name: '/topic', role: 'member', group: 'basics', ...branchWords.help('topic'), run: open }] };
}
