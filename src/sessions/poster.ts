import type { Card } from '../../cards/card.ts';
import type { Lang } from '../../cards/wording.ts';

export const turnCardKey = (turn: string): string => `turn/${turn}`;
export const requestCardKey = (session: string, request: string): string => `request/${session}/${request}`;

/** How one session puts cards in its chat. A reply to any of them is known to be about that session. */
export interface Poster {
  /** The session's id, for a card's buttons. */
  session: string;
  /** The project and the agent, for the foot of a card. */
  where: string;
  lang(): Lang;
  /** Sends the card with this key, or edits it. */
  show(key: string, replyTo: string | undefined, card: Card): void;
  /** Sends it unless this key has been sent before. */
  once(key: string, replyTo: string | undefined, card: Card): void;
  /** Whether the chat's platform is running out of its monthly calls. */
  isQuotaLow(): boolean;
}
