import type { Access } from '../chat/access.ts';
import type { Router } from '../chat/router.ts';
import type { Runs } from '../runs/runs.ts';
import type { SessionParts } from '../sessions/parts.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { Conversations } from './conversations.ts';

/** What workflows are built from. */
export interface Services extends SessionParts {
  access: Access;
  router: Router;
  sessions: Sessions;
  conversations: Conversations;
  runs: Runs;
}
