import { setTimeout as sleep } from 'node:timers/promises';
import type { Person } from '../../../cards/card.ts';
import type { Access } from '../../chat/access.ts';
import type { ChatId, Message } from '../../chat/channel.ts';
import type { Channels } from '../../chat/channels.ts';
import type { Marks } from '../../store/marks.ts';
import type { Store } from '../../store/store.ts';

/** A name is not worth a longer wait. One that comes later is kept for the next time. */
const PATIENCE_MS = 1000;

/** People choose their own names, so a name is kept to one short line of plain characters. */
export const plainName = ({ id, name }: Person): string =>
  name
    ?.replace(/[^\p{L}\p{M}\p{N}._'-]+/gu, ' ')
    .trim()
    .slice(0, 40) || id.replace(/^\w+:/, '');

/** What to call people. An event does not name its sender, so the platform is asked once for each. */
export class Names {
  private readonly known: Marks;

  constructor(private readonly deps: { store: Store; channels: Channels; access: Access }) {
    this.known = deps.store.marks('names');
  }

  /** These people with their names. If a name is missing, `message` is fetched to learn its sender's. */
  async of(people: Person[], chat: ChatId, message: string | undefined): Promise<Person[]> {
    const isUnknown = (person: Person): boolean => !this.named(person).name && !this.known.has(person.id);
    if (message && people.some(isUnknown)) await Promise.race([this.learn(chat, message), sleep(PATIENCE_MS)]);
    return people.map((person) => this.named(person));
  }

  async ofSender({ id, chat, sender }: Message): Promise<string> {
    const [named = sender] = await this.of([sender], chat, id);
    return plainName(named);
  }

  private named({ id, name }: Person): Person {
    const member = this.deps.access.members.find((other) => other.id === id);
    return { id, name: name || member?.name || this.known.get(id) };
  }

  private async learn(chat: ChatId, message: string): Promise<void> {
    try {
      const { sender } = (await this.deps.channels.of(chat).fetch(message)) ?? {};
      if (sender) this.known.add(sender.id, sender.name);
    } catch {
      // An id will do until the next time.
    }
  }
}
