import type { Profiles } from '../agents/accounts/profiles.ts';
import type { Agents } from '../agents/agents.ts';
import type { Channels } from '../chat/channels.ts';
import type { Chats } from '../chat/chats.ts';
import type { Outbox } from '../chat/outbox.ts';
import type { TakeBacks } from '../chat/take-back.ts';
import type { Clock } from '../clock.ts';
import type { Config } from '../config.ts';
import type { Log } from '../log.ts';
import type { Sandbox } from '../permissions/sandbox/sandbox.ts';
import type { SavedRules } from '../permissions/saved-rules.ts';
import type { Projects } from '../projects/projects.ts';
import type { Snapshots } from '../projects/snapshots/index.ts';
import type { Spares } from '../projects/spares.ts';
import type { Store } from '../store/store.ts';
import type { Accounts } from './accounts.ts';
import type { StateMachine } from './machine/machine.ts';
import type { Poster } from './poster.ts';
import type { Results } from './results.ts';
import type { SandboxOffers } from './sandbox-offers.ts';
import type { Usage } from './usage.ts';
import type { SchedulePreviewer } from './wanted-schedule.ts';

/** What sessions use of the rest of larkmux. */
export interface SessionDependencies {
  agents: Agents;
  config: Config;
  clock: Clock;
  log: Log;
  chats: Chats;
  channels: Channels;
  outbox: Outbox;
  projects: Projects;
  snapshots: Snapshots;
  spares: Spares;
  rules: SavedRules;
  sandbox: Sandbox;
  results: Results;
  store: Store;
  usage: Usage;
  profiles: Profiles;
  accounts: Accounts;
  sandboxOffers: SandboxOffers;
  schedulePreviews: SchedulePreviewer;
  takeBacks: TakeBacks;
}

/** What a part of a session is given: the session's own few things, and the named parts of the rest of larkmux. */
export type SessionContext<Uses extends keyof SessionDependencies = never> = Pick<SessionDependencies, Uses> & {
  machine: StateMachine;
  poster: Poster;
  /** Its timers stop firing once the machine has halted. */
  clock: Clock;
  /** Its lines name the chat and the project. */
  log: Log;
};
