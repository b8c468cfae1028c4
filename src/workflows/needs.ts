import type { Profiles } from '../agents/accounts/profiles.ts';
import type { Agents } from '../agents/agents.ts';
import type { Access } from '../chat/access.ts';
import type { Channels } from '../chat/channels.ts';
import type { Chats } from '../chat/chats.ts';
import type { Inbox } from '../chat/inbox.ts';
import type { Outbox } from '../chat/outbox.ts';
import type { Router } from '../chat/router.ts';
import type { TakeBacks } from '../chat/take-back.ts';
import type { Clock } from '../clock.ts';
import type { Config } from '../config.ts';
import type { Log } from '../log.ts';
import type { Sandbox } from '../permissions/sandbox/sandbox.ts';
import type { SavedRules } from '../permissions/saved-rules.ts';
import type { Branches } from '../projects/branches/index.ts';
import type { Projects } from '../projects/projects.ts';
import type { Snapshots } from '../projects/snapshots/index.ts';
import type { Spares } from '../projects/spares.ts';
import type { Runs } from '../runs/runs.ts';
import type { Secrets } from '../secrets/index.ts';
import type { Accounts } from '../sessions/accounts.ts';
import type { Results } from '../sessions/results.ts';
import type { SandboxOffers } from '../sessions/sandbox-offers.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { Usage } from '../sessions/usage.ts';
import type { Store } from '../store/store.ts';
import type { ChangeRecords } from './clawspec/changes.ts';
import type { Conversations } from './conversations.ts';
import type { Discussions } from './material/discussions.ts';
import type { Names } from './material/names.ts';
import type { Schedules } from './schedules/schedule.ts';

/** The type of each part that workflows share, by the name that `app.ts` gives it. */
interface SharedParts {
  access: Access;
  accounts: Accounts;
  agents: Agents;
  branches: Branches;
  changes: ChangeRecords;
  channels: Channels;
  chats: Chats;
  clock: Clock;
  config: Config;
  conversations: Conversations;
  discussions: Discussions;
  inbox: Inbox;
  log: Log;
  names: Names;
  outbox: Outbox;
  profiles: Profiles;
  projects: Projects;
  results: Results;
  router: Router;
  rules: SavedRules;
  runs: Runs;
  sandbox: Sandbox;
  sandboxOffers: SandboxOffers;
  schedules: Schedules;
  secrets: Secrets;
  sessions: Sessions;
  snapshots: Snapshots;
  spares: Spares;
  store: Store;
  takeBacks: TakeBacks;
  usage: Usage;
}

/** The shared parts that one file uses, as in `Needs<'sessions' | 'outbox'>`. It can reach no others. */
export type Needs<Name extends keyof SharedParts> = Pick<SharedParts, Name>;
