import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { storeWords } from '../cards/store.ts';
import { inEveryLanguage } from '../cards/wording.ts';
import { Profiles } from './agents/accounts/profiles.ts';
import type { Agent } from './agents/agent.ts';
import { Agents } from './agents/agents.ts';
import { peopleIn } from './channels/feishu/ids.ts';
import { createWebChannel } from './channels/web/channel.ts';
import { Access } from './chat/access.ts';
import { Channels } from './chat/channels.ts';
import { Chats } from './chat/chats.ts';
import { Inbox } from './chat/inbox.ts';
import type { LocalMachine } from './chat/machine.ts';
import { Outbox } from './chat/outbox.ts';
import { Reception } from './chat/reception.ts';
import { Router } from './chat/router.ts';
import { TakeBacks } from './chat/take-back.ts';
import type { Workflow } from './chat/workflow.ts';
import { systemClock } from './clock.ts';
import type { Config } from './config.ts';
import { startHousekeeping } from './housekeeping.ts';
import type { Hub } from './hub/index.ts';
import type { Log } from './log.ts';
import { Sandbox } from './permissions/sandbox/sandbox.ts';
import { SavedRules } from './permissions/saved-rules.ts';
import { Branches } from './projects/branches/index.ts';
import { Projects } from './projects/projects.ts';
import { Snapshots } from './projects/snapshots/index.ts';
import { Spares } from './projects/spares.ts';
import { Runs } from './runs/runs.ts';
import { foldersOf } from './secrets/folders.ts';
import { Secrets } from './secrets/index.ts';
import { ControlSocket } from './server/control.ts';
import { HttpServer } from './server/http.ts';
import { Terminals } from './server/terminals.ts';
import { Accounts } from './sessions/accounts.ts';
import { Results } from './sessions/results.ts';
import { SandboxOffers } from './sessions/sandbox-offers.ts';
import { Sessions } from './sessions/sessions.ts';
import { Usage } from './sessions/usage.ts';
import { Store } from './store/store.ts';
import { shellWord } from './tmux/syntax.ts';
import { Tmux } from './tmux/tmux.ts';
import { accessWorkflow } from './workflows/basics/access.ts';
import { answerWorkflow } from './workflows/basics/answers.ts';
import { choiceWorkflow } from './workflows/basics/choices.ts';
import { historyWorkflow } from './workflows/basics/history.ts';
import { infoWorkflow } from './workflows/basics/info.ts';
import { promptWorkflow } from './workflows/basics/intake.ts';
import { jobWorkflow } from './workflows/basics/jobs.ts';
import { profileWorkflow } from './workflows/basics/profile.ts';
import { projectWorkflow } from './workflows/basics/project.ts';
import { queueWorkflow } from './workflows/basics/queue.ts';
import { resumeWorkflow } from './workflows/basics/resume.ts';
import { ruleWorkflow } from './workflows/basics/rules.ts';
import { sessionWorkflow } from './workflows/basics/session.ts';
import { takeBackWorkflow } from './workflows/basics/take-back.ts';
import { usageWorkflow } from './workflows/basics/usage.ts';
import { branchWorkflow } from './workflows/branches/index.ts';
import { branchRemovalWorkflow } from './workflows/branches/removal.ts';
import { BranchSetup } from './workflows/branches/setup.ts';
import { topicWorkflow } from './workflows/branches/topic.ts';
import { ChangeRecords } from './workflows/clawspec/changes.ts';
import { clawspec } from './workflows/clawspec/index.ts';
import { Conversations } from './workflows/conversations.ts';
import { Crews } from './workflows/crew/crews.ts';
import { crewWorkflow } from './workflows/crew/index.ts';
import { doctorWorkflow } from './workflows/doctor/index.ts';
import { browseWorkflow } from './workflows/files/browse.ts';
import { lossWorkflow } from './workflows/files/losses.ts';
import { Restores } from './workflows/files/restores.ts';
import { undoWorkflow } from './workflows/files/undo.ts';
import { Batches } from './workflows/gsd/batches.ts';
import { gsdWorkflow } from './workflows/gsd/index.ts';
import { localMachine, machineWorkflow } from './workflows/machines.ts';
import { attachmentWorkflow } from './workflows/material/arrivals.ts';
import { Discussions } from './workflows/material/discussions.ts';
import { listenWorkflow } from './workflows/material/listen.ts';
import { Names } from './workflows/material/names.ts';
import { previewWorkflow } from './workflows/preview/index.ts';
import { promiseWorkflow } from './workflows/promises/index.ts';
import { checkWorkflow } from './workflows/runs/check.ts';
import { controlWorkflow } from './workflows/runs/controls.ts';
import { taskWorkflow } from './workflows/runs/tasks.ts';
import { scheduleWorkflow } from './workflows/schedules/index.ts';
import { SchedulePreviews } from './workflows/schedules/previews.ts';
import { Schedules } from './workflows/schedules/schedule.ts';
import { sendWorkflow } from './workflows/send/index.ts';
import { shipWorkflow } from './workflows/ship/index.ts';
import { terminalWorkflow } from './workflows/terminal/index.ts';

export interface App {
  /** The local chat's address, with its token. */
  address: string;
  pairingCode?: string;
  agents: Agent[];
  /** Lets go of everything. Agents in tmux keep running, to be adopted by the next start. */
  stop(): Promise<void>;
}

/** Builds the parts and joins them. */
export async function startApp(config: Config, log: Log): Promise<App> {
  const store = new Store(config.stateDir);
  const control = new ControlSocket(config.controlSocket, log);
  await control.claim();
  store.open();
  // So that agents can call `larkmux task` however the bot itself was installed.
  const self = [process.execPath, ...process.argv.slice(1, 2)].map(shellWord).join(' ');
  writeFileSync(join(store.folder('bin'), 'larkmux'), `#!/bin/sh\nexec ${self} "$@"\n`, { mode: 0o700 });

  const { nats, machine, lang } = config;
  const feishu =
    config.feishu &&
    new (await import('./channels/feishu/index.ts')).FeishuChannel({ config: config.feishu, store, log, lang });
  const web = createWebChannel({ store, log, feishu });
  const viaHub =
    nats && !feishu
      ? new (await import('./channels/nats/index.ts')).NatsChannel({ nats, machine, store, log, local: () => local })
      : undefined;
  const remote = feishu ?? viaHub;
  const channels = new Channels(remote ? [web, remote] : [web], () => hub?.machines.health() ?? viaHub?.brokerHealth());
  const rules = new SavedRules(store);
  const sandbox: Sandbox = new Sandbox(config, store, rules, () => profiles.all());
  const health = await sandbox.check();
  if (!health.works)
    log.warn({ problem: health.problem('en'), fix: health.fix('en') }, 'sandbox mode is not available');
  const chats = new Chats(store, config, sandbox);
  const access = new Access(store, config);
  const secrets: Secrets = new Secrets({ store, log, foldersOf: (chat) => foldersOf(chats, sessions, chat) });
  secrets.register(...config.secrets);
  secrets.registerEnv(config.childEnv);
  secrets.registerFile('.env');
  const outbox: Outbox = new Outbox(store, channels, chats, secrets, log, (outgoing) => hub?.nameOn(outgoing));
  const takeBacks = new TakeBacks(store, access, channels, log);
  const router = new Router({ chats, access, outbox, takeBacks }, log);
  const inbox = new Inbox(store, router, takeBacks, log);
  const reception = new Reception({ chats, access, outbox, channels, inbox, router, takeBacks, log });

  const tmux = new Tmux(config.tmuxSocket, config.childEnv);
  const agents = new Agents(config, { tmux, log, env: config.childEnv, controlSocket: config.controlSocket });
  const profiles = new Profiles(config, (env) => secrets.registerEnv(env));
  // Reading them tells the secrets filter of their keys.
  profiles.all();
  const snapshots = new Snapshots(store, config);
  const parts = {
    clock: systemClock,
    config,
    log,
    store,
    agents,
    channels,
    chats,
    outbox,
    secrets,
    projects: new Projects(store, config),
    branches: new Branches({ store, config, clock: systemClock, log }),
    snapshots,
    spares: new Spares({ store, snapshots, log }),
    rules,
    sandbox,
    results: new Results(store),
    usage: new Usage(store, systemClock),
    profiles,
    accounts: new Accounts({ store, profiles, config, log, clock: systemClock }),
    sandboxOffers: new SandboxOffers({ store, chats, agents, sandbox }),
    takeBacks,
    access,
    router,
    inbox,
    names: new Names({ store, channels, access }),
    schedules: new Schedules(store),
    changes: new ChangeRecords(store, config),
    discussions: new Discussions({ store, access, takeBacks }),
  };
  const schedulePreviews = new SchedulePreviews(parts);
  const sessions: Sessions = new Sessions({ ...parts, schedulePreviews });
  const conversations = new Conversations({ ...parts, sessions });
  const runs = new Runs({ ...parts, sessions, conversations });
  // Each workflow's own type says which of these it takes.
  const all = {
    ...parts,
    schedulePreviews,
    sessions,
    conversations,
    runs,
    restores: new Restores({ ...parts, sessions, runs }),
    terminals: new Terminals({ ...parts, tmux }),
    branchSetup: new BranchSetup(parts),
    batches: new Batches({ ...parts, runs }),
    crews: new Crews({ ...parts, runs }),
  };

  const local: LocalMachine = localMachine(all);
  const hub: Hub | undefined =
    nats && feishu && new (await import('./hub/index.ts')).Hub({ ...all, nats, channel: feishu, reception, local });

  const http = new HttpServer({ ...all, web, reception, webhook: feishu?.webhook });

  const workflows: Workflow[] = [
    attachmentWorkflow(all),
    answerWorkflow(all),
    infoWorkflow(all),
    usageWorkflow(all),
    historyWorkflow(all),
    projectWorkflow(all),
    topicWorkflow(all),
    branchWorkflow(all),
    branchRemovalWorkflow(all),
    queueWorkflow(all),
    takeBackWorkflow(all),
    jobWorkflow(all),
    sessionWorkflow(all),
    resumeWorkflow(all),
    choiceWorkflow(all),
    listenWorkflow(all),
    profileWorkflow(all),
    accessWorkflow(all, peopleIn),
    machineWorkflow(all, hub),
    ruleWorkflow(all),
    crewWorkflow(all),
    controlWorkflow(all),
    checkWorkflow(all),
    taskWorkflow(all),
    sendWorkflow(all),
    scheduleWorkflow(all),
    promiseWorkflow(all),
    browseWorkflow(all),
    undoWorkflow(all),
    lossWorkflow(all),
    shipWorkflow(all),
    previewWorkflow(all),
    gsdWorkflow(all),
    doctorWorkflow(all, async (app) => (await import('./channels/feishu/check.ts')).checkFeishu(app)),
    terminalWorkflow(all, http),
    clawspec(all),
    promptWorkflow(all),
  ];
  for (const workflow of workflows) router.register(workflow);

  // A chat stored by a newer larkmux stops the start here, where it can be explained.
  chats.all();
  const address = await http.start();
  outbox.start();
  await sessions.start(tmux);
  // The settings may have dropped an owner or a chat since the last start.
  takeBacks.enforceAccess();
  runs.start();
  for (const workflow of workflows) workflow.start?.();
  const answering = workflows.map(({ routes = {} }) => secrets.filtered(routes));
  control.serve(Object.assign({}, ...agents.enabled.map(({ routes }) => routes), ...answering));
  inbox.start();
  hub?.machines.start();
  web.start(reception);
  viaHub?.start(reception);
  feishu?.start(hub?.switchboard ?? reception);
  store.watchDamage((path) =>
    reception.alert({ key: path, text: inEveryLanguage(storeWords.phrase((t) => t.damaged(path))) }),
  );
  startHousekeeping(all);

  return {
    address,
    pairingCode: remote && access.pairingCode,
    agents: agents.enabled,
    async stop() {
      http.close();
      await Promise.allSettled([
        runs.stop(),
        hub?.machines.stop(),
        ...channels.all.map((channel) => channel.stop()),
        sessions.stop(),
      ]);
      control.close();
    },
  };
}
