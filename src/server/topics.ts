import { localChatOf } from '../channels/web/channel.ts';
import type { Overview } from '../channels/web/protocol.ts';
import type { Chats } from '../chat/chats.ts';
import type { Branches } from '../projects/branches/index.ts';
import type { Branch } from '../projects/branches/record.ts';
import type { Session, SessionStatus } from '../sessions/session.ts';
import type { Sessions } from '../sessions/sessions.ts';

interface Dependencies {
  chats: Pick<Chats, 'get'>;
  branches: Pick<Branches, 'all' | 'at'>;
  sessions: Pick<Sessions, 'all' | 'of'>;
}

/** A topic shows the first of these that one of its sessions is in. */
const BY_URGENCY: SessionStatus[] = ['waiting', 'working', 'starting', 'background', 'idle'];

const stateOf = (sessions: Session[]): SessionStatus =>
  BY_URGENCY.find((state) => sessions.some((session) => session.state === state)) ?? 'asleep';

/** The local chat's topics, given as titles by id, and then the branches of other chats. */
export function topicsOverview(
  { chats, branches, sessions }: Dependencies,
  titles: Map<string, string>,
): Overview['topics'] {
  const listed = new Set<Branch | undefined>();
  const local = [...titles].reverse().map(([id, title]) => {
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
