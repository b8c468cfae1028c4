import type { SessionParts } from '../sessions/parts.ts';
import type { Session } from '../sessions/session.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { TurnSpec } from '../sessions/turn.ts';

/** What runs are built from. */
export interface RunParts extends SessionParts {
  sessions: Sessions;
  conversations: { settings(session: Session, atLeast?: 'edits'): Pick<TurnSpec, 'policy' | 'model'> };
}
