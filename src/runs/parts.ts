import type { Policy } from '../agents/agent.ts';
import type { Chat } from '../chat/chats.ts';
import type { SessionParts } from '../sessions/parts.ts';
import type { Sessions } from '../sessions/sessions.ts';

/** What runs are built from. */
export interface RunParts extends SessionParts {
  sessions: Sessions;
  conversations: { policy(chat: Pick<Chat, 'mode'>, atLeast?: 'edits'): Policy };
}
