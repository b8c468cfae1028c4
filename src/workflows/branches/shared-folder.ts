import { sharedFolderCard } from '../../../cards/branches.ts';
import type { Person } from '../../../cards/card.ts';
import type { ChatId } from '../../chat/channel.ts';
import { DAY_MS } from '../../clock.ts';
import type { Session } from '../../sessions/session.ts';
import type { Needs } from '../needs.ts';

export type SharedFolderDependencies = Needs<'sessions' | 'branches' | 'chats' | 'outbox' | 'clock'>;

interface Writer {
  chat: ChatId;
  session: string;
  turn: string;
  asker?: Person;
  at: number;
}

/** Someone who wrote this recently is probably reading the answer, and will go on. */
const RECENT_MS = 30 * 60_000;

/** Tells a chat, once a day, when it starts to write in a folder where another chat is writing. */
export function watchSharedFolders({ sessions, branches, chats, outbox, clock }: SharedFolderDependencies): void {
  /** By folder, the latest writer of each chat, in the order in which the chats came. */
  const writers = new Map<string, Map<ChatId, Writer>>();

  const isStillThere = ({ session, turn, at }: Writer): boolean =>
    clock.now() - at < RECENT_MS || sessions.get(session)?.current?.id === turn;

  async function noteWrite({ id, chat, checkout, current }: Session): Promise<void> {
    if (checkout.branch || !current?.trace.before) return;
    const here = writers.get(checkout.folder) ?? new Map<ChatId, Writer>();
    const isKnown = here.get(chat)?.turn === current.id;
    for (const writer of here.values()) if (!isStillThere(writer)) here.delete(writer.chat);
    here.set(chat, { chat, session: id, turn: current.id, asker: current.asker, at: clock.now() });
    writers.set(checkout.folder, here);
    const [first] = here.values();
    if (isKnown || !first || first.chat === chat) return;

    const key = `shared-folder/${checkout.folder}/${chat}/${first.chat}/${Math.floor(clock.now() / DAY_MS)}`;
    if (outbox.has(key)) return;
    const { project } = checkout;
    const view = { project: project.name, other: first.asker, canBranch: await branches.canBranch(project) };
    outbox.once(key, { chat, replyTo: current.replyTo }, sharedFolderCard(chats.get(chat).lang, view));
  }

  sessions.events.on('changed', noteWrite);
}
