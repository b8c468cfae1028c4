import type { Profiles } from '../agents/accounts/profiles.ts';
import type { Driver, Host } from '../agents/agent.ts';
import type { Agents } from '../agents/agents.ts';
import type { Chats } from '../chat/chats.ts';
import type { TakeBacks } from '../chat/take-back.ts';
import type { Clock } from '../clock.ts';
import type { Config } from '../config.ts';
import type { Log } from '../log.ts';
import type { Boundary } from '../permissions/sandbox/boundary.ts';
import type { Sandbox } from '../permissions/sandbox/sandbox.ts';
import type { SavedRules } from '../permissions/saved-rules.ts';
import type { Projects } from '../projects/projects.ts';
import type { Snapshots } from '../projects/snapshots/index.ts';
import type { Spares } from '../projects/spares.ts';
import type { Store } from '../store/store.ts';
import type { Accounts } from './accounts.ts';
import type { MachineOwner } from './machine/machine.ts';
import type { Poster } from './poster.ts';
import type { StartWith } from './program.ts';
import type { SessionRecord } from './record.ts';
import type { ReportListener } from './reporter.ts';
import type { Results } from './results.ts';
import type { SandboxOffers } from './sandbox-offers.ts';
import type { Usage } from './usage.ts';
import type { SchedulePreviewer } from './wanted-schedule.ts';

export interface SessionDependencies {
  agents: Agents;
  config: Config;
  clock: Clock;
  log: Log;
  chats: Chats;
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
  takeBacks: Pick<TakeBacks, 'recallChecked'>;
}

/** What a session needs from, and tells to, whoever keeps all the sessions. */
export interface SessionOwner extends ReportListener {
  poster: Poster;
  store: MachineOwner['store'];
  /** Gives a free tmux name, or throws if too many sessions are awake. */
  claimName(): string;
  openDriver(record: SessionRecord, name: string, first: StartWith, host: Host): Driver;
  boundary(record: SessionRecord): Boundary;
  changed(): void;
}
