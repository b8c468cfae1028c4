import type { Agents } from '../agents/agents.ts';
import type { Channels } from '../chat/channels.ts';
import type { Chats } from '../chat/chats.ts';
import type { Outbox } from '../chat/outbox.ts';
import type { Clock } from '../clock.ts';
import type { Config } from '../config.ts';
import type { Log } from '../log.ts';
import type { Sandbox } from '../permissions/sandbox/sandbox.ts';
import type { Snapshots } from '../projects/snapshots/index.ts';
import type { Spares } from '../projects/spares.ts';
import type { Results } from '../sessions/results.ts';
import type { Session } from '../sessions/session.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { TurnSpec } from '../sessions/turn.ts';
import type { Store } from '../store/store.ts';

/** What runs use of the rest of larkmux. */
export interface RunDependencies {
  agents: Agents;
  channels: Channels;
  chats: Chats;
  clock: Clock;
  config: Config;
  conversations: { settings(session: Session, confirmed: boolean): Pick<TurnSpec, 'policy' | 'model'> };
  log: Log;
  outbox: Outbox;
  results: Results;
  sandbox: Sandbox;
  sessions: Sessions;
  snapshots: Snapshots;
  spares: Spares;
  store: Store;
}
