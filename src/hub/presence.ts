import * as z from 'zod';
import type { Person } from '../../cards/card.ts';
import type { MachineView } from '../../cards/machines/cards.ts';
import { linkWords } from '../../cards/machines/link.ts';
import type { Phrase } from '../../cards/wording.ts';
import { HELLO_MS, Hello } from '../channels/nats/protocol.ts';
import { MachineFacts } from '../chat/machine.ts';
import type { Document, Store } from '../store/store.ts';
import { isOlder } from '../versions.ts';

const LastSeen = z.object({ at: z.number(), version: z.string().optional(), facts: MachineFacts.optional() });

/** The fields that every version's hello has. They are enough to say which side needs an update. */
const AnyHello = Hello.pick({ version: true, installation: true }).extend({
  facts: MachineFacts.optional().catch(undefined),
});

/** One hello may go missing. */
const SILENT_MS = HELLO_MS * 2.5;
/** How exact "last seen" is after the hub has restarted. */
const SAVE_MS = 600_000;

/** What the hub knows of one machine, from its hellos. */
export class Presence {
  private readonly last: Document<z.infer<typeof LastSeen>>;
  private saved = { at: 0, content: '' };
  private current?: { connectionId: string; installation: string; clockAheadMs: number };

  constructor(
    readonly name: string,
    store: Store,
    private readonly hub: { name: string; version: string },
  ) {
    this.last = store.document('last-seen', LastSeen, { at: 0 });
  }

  get online(): boolean {
    return this.current !== undefined && Date.now() - this.last.data.at < SILENT_MS;
  }

  get seenAt(): number {
    return this.last.data.at;
  }

  get connectionId(): string | undefined {
    return this.current?.connectionId;
  }

  get view(): MachineView {
    const { at, facts } = this.last.data;
    const { name, online, mismatch } = this;
    return { name, isHub: false, online, silentMs: Date.now() - at, facts, problem: mismatch };
  }

  /** Says which side to update, if the versions differ. */
  get mismatch(): Phrase | undefined {
    const { name, hub } = this;
    const { version = hub.version } = this.last.data;
    if (version === hub.version) return undefined;
    const older = isOlder(version, hub.version) ? name : hub.name;
    return linkWords.phrase((t) => t.mismatch(name, version, hub.version, older));
  }

  /** The time by the machine's clock, or a little before it. */
  get now(): number {
    return Date.now() + (this.current?.clockAheadMs ?? 0);
  }

  /** Throws the reason if the machine is refused. */
  hello(body: unknown): void {
    const { version, installation, facts } = AnyHello.parse(body);
    if (this.online && this.current?.installation !== installation) {
      throw linkWords.refusal((t) => t.nameInUse(this.name));
    }
    const earlier = this.current;
    this.current = undefined;
    this.last.data.version = version;
    this.markSeen(facts ?? this.last.data.facts);
    if (this.mismatch) throw new Error(this.mismatch('en'));
    const { connectionId, now } = Hello.parse(body);
    // A delayed hello makes the machine's clock seem behind, so use the one that arrived fastest.
    const known = connectionId === earlier?.connectionId ? earlier.clockAheadMs : Number.NEGATIVE_INFINITY;
    this.current = { connectionId, installation, clockAheadMs: Math.max(known, now - Date.now()) };
  }

  markSeen(facts: MachineFacts | undefined): void {
    const at = Date.now();
    const { version } = Object.assign(this.last.data, { at, facts });
    const content = JSON.stringify([version, facts?.owners, facts?.members, facts?.projects.toSorted()]);
    if (content === this.saved.content && at - this.saved.at < SAVE_MS) return;
    this.saved = { at, content };
    this.last.write();
  }

  lost(): void {
    this.current = undefined;
  }
}

/** A machine without an owner is open to the person who comes to pair with it. It checks each message itself too. */
export const mayUse = ({ facts }: MachineView, { id }: Person): boolean =>
  facts !== undefined &&
  (facts.owners.length === 0 || [...facts.owners, ...facts.members].some((one) => one.id === id));
