import { randomInt } from 'node:crypto';
import * as z from 'zod';
import { accessWords } from '../../cards/basics/access.ts';
import type { Person } from '../../cards/card.ts';
import type { Config } from '../config.ts';
import { PersonSchema } from '../person.ts';
import type { Document, Store } from '../store/store.ts';
import { type ChatId, LOCAL_CHAT, LOCAL_PERSON, roomOf } from './channel.ts';

export type Role = 'anyone' | 'member' | 'owner';

const People = z.array(PersonSchema);
const Named = z.object({ owners: People, members: People });

/** Without the letters and digits that look alike. */
const ALPHABET = 'ABCDEFGHJKMNPQRSTUVWXYZ23456789';
const TRIES_EACH = 5;
const TRIES_IN_ALL = 30;

/** Who is heard, and where. */
export class Access {
  private readonly named: Document<z.infer<typeof Named>>;
  private readonly code = Array.from({ length: 8 }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
  private readonly wrongTries: string[] = [];

  constructor(
    store: Store,
    private readonly config: Config,
  ) {
    this.named = store.document('access', Named, { owners: [], members: [] });
  }

  get owners(): Person[] {
    return [...this.config.owners.map((id) => ({ id })), ...this.named.data.owners];
  }

  get members(): Person[] {
    return this.named.data.members;
  }

  /** The code that makes its sender the first owner. Undefined once there is an owner. */
  get pairingCode(): string | undefined {
    return this.owners.length === 0 ? this.code : undefined;
  }

  hears(chat: ChatId): boolean {
    const { allowedChats } = this.config;
    return roomOf(chat) === LOCAL_CHAT || allowedChats.length === 0 || allowedChats.includes(roomOf(chat));
  }

  has(person: Person, role: Role): boolean {
    const among = (people: Person[]): boolean => people.some(({ id }) => id === person.id);
    return role === 'anyone' || among([LOCAL_PERSON, ...this.owners]) || (role === 'member' && among(this.members));
  }

  /** Whether this person may give work in this chat. Work with no person behind it needs only the chat. */
  admits(chat: ChatId, person?: Person): boolean {
    return this.hears(chat) && (!person || this.has(person, 'member'));
  }

  pair(person: Person, typed: string): void {
    if (!this.pairingCode) throw accessWords.refusal((t) => t.paired);
    if (!typed) throw accessWords.refusal((t) => t.whichCode);
    const own = this.wrongTries.filter((id) => id === person.id);
    if (own.length >= TRIES_EACH || this.wrongTries.length >= TRIES_IN_ALL) throw accessWords.refusal((t) => t.locked);
    if (typed.normalize('NFKC').toUpperCase().replace(/\W/g, '') !== this.code) {
      this.wrongTries.push(person.id);
      throw accessWords.refusal((t) => t.wrongCode(TRIES_EACH - own.length - 1));
    }
    this.named.update(({ owners }) => owners.push(person));
  }

  allow(people: Person[]): void {
    this.named.update(({ members }) => members.push(...people.filter((person) => !this.has(person, 'member'))));
  }

  revoke(people: Person[]): void {
    if (people.some((person) => this.has(person, 'owner'))) throw accessWords.refusal((t) => t.ownerStays);
    this.named.update((named) => {
      named.members = named.members.filter((member) => !people.some(({ id }) => id === member.id));
    });
  }
}
