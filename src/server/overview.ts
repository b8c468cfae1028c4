import { relative } from 'node:path';
import { excerpt } from '../../cards/common.ts';
import type { Ask } from '../agents/agent.ts';
import { localChatOf, type WebChannel } from '../channels/web/channel.ts';
import type { Overview } from '../channels/web/protocol.ts';
import type { Chats } from '../chat/chats.ts';
import type { Outbox } from '../chat/outbox.ts';
import type { Branches } from '../projects/branches/index.ts';
import type { Branch } from '../projects/branches/record.ts';
import { callCardKey } from '../runs/display.ts';
import type { Run } from '../runs/run.ts';
import type { Runs } from '../runs/runs.ts';
import { requestCardKey } from '../sessions/poster.ts';
import type { Session, SessionStatus } from '../sessions/session.ts';
import type { Sessions } from '../sessions/sessions.ts';
import { cardOf } from '../sessions/shared-cards.ts';
import { digest } from '../store/store.ts';

export interface OverviewDependencies {
  web: WebChannel;
  chats: Chats;
  outbox: Outbox;
  branches: Branches;
  sessions: Sessions;
  runs: Runs;
}

type Listed = Overview['requests'][number];

const SUMMARY_LENGTH = 120;

function summary(ask: Ask, folder: string): string {
  switch (ask.kind) {
    case 'permission':
      return ask.call.kind === 'edit'
        ? ask.call.paths.map((path) => relative(folder, path)).join(' ')
        : ask.call.detail;
    case 'question':
      return ask.questions.map(({ question }) => question).join(' ');
    case 'plan':
      return ask.plan;
    case 'trust':
      return ask.folder;
    case 'dialog':
      return '';
  }
}

/** What is going on in every chat, for the local page. */
export function overview(deps: OverviewDependencies): Overview {
  const { sessions, runs, outbox } = deps;
  const awake = sessions.all.filter(({ state }) => state !== 'asleep');
  return {
    topics: topics(deps),
    sessions: awake.map(({ name = '', agent, project, state, current, jobs, driver }) => ({
      name,
      agent,
      project: project.name,
      state,
      activity: current && excerpt(current.title),
      jobs: jobs.map(({ title }) => excerpt(title)),
      terminal: driver?.terminal !== undefined,
    })),
    runs: runs.open().map((run) => {
      const { state, done, total } = runs.view(run);
      return { title: excerpt(run.title), project: run.checkout.project.name, state, progress: { done, total } };
    }),
    requests: [
      ...awake.flatMap((session) => sessionRequests(session, outbox)),
      ...runs.open().flatMap((run) => runRequests(run, outbox)),
    ],
  };
}

const placeOf = (key: string, outbox: Outbox): Pick<Listed, 'card' | 'message'> => ({
  card: digest(key),
  message: outbox.messagesOf(key).at(-1),
});

function sessionRequests(session: Session, outbox: Outbox): Listed[] {
  return session.requests.open.map(({ id, card, ask }) => ({
    ...placeOf(requestCardKey(session.id, cardOf({ id, card })), outbox),
    from: session.name ?? '',
    kind: ask.kind,
    summary: excerpt(summary(ask, session.checkout.folder), SUMMARY_LENGTH),
  }));
}

/** A run waits on a person when it has asked something, and when it is blocked. */
function runRequests({ id, title, phase, calls }: Run, outbox: Outbox): Listed[] {
  if (phase.state !== 'waiting-user' && phase.state !== 'blocked') return [];
  const place = placeOf(callCardKey(id, calls), outbox);
  const [said = ''] = (outbox.get(place.card)?.card.content ?? []).flatMap((block) =>
    block.kind === 'markdown' || block.kind === 'text' ? block.text : [],
  );
  const kind = phase.state === 'blocked' ? 'blocked' : 'question';
  return [{ ...place, from: excerpt(title), kind, summary: excerpt(said, SUMMARY_LENGTH) }];
}

/** A topic shows the first of these that one of its sessions is in. */
const BY_URGENCY: SessionStatus[] = ['waiting', 'working', 'starting', 'background', 'idle'];

const stateOf = (sessions: Session[]): SessionStatus =>
  BY_URGENCY.find((state) => sessions.some((session) => session.state === state)) ?? 'asleep';

/** The local chat's topics, and then the branches of other chats. */
function topics({ web, chats, branches, sessions }: OverviewDependencies): Overview['topics'] {
  const listed = new Set<Branch | undefined>();
  const local = [...web.history.topics].reverse().map(([id, title]) => {
    const { id: chat, project, checkout } = chats.get(localChatOf(id));
    const branch = checkout && branches.at(checkout.folder);
    listed.add(branch);
    const state = stateOf(sessions.of(chat));
    return { id, title, project: project?.name, branch: branch?.name, state, pullRequest: branch?.pullRequest };
  });
  const others = branches.all.filter((branch) => !listed.has(branch)).sort((a, b) => b.createdAt - a.createdAt);
  return [
    ...local,
    ...others.map(({ name, project, folder, pullRequest }) => ({
      title: name,
      project: project.name,
      state: stateOf(sessions.all.filter(({ checkout }) => checkout.folder === folder)),
      pullRequest,
    })),
  ];
}
