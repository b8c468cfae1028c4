import { feishuWords } from '../../../cards/feishu.ts';
import { inEveryLanguage } from '../../../cards/wording.ts';
import { type BackOff, backOffMs } from '../../back-off.ts';
import type { Sink } from '../../chat/channel.ts';
import { DAY_MS, HOUR_MS } from '../../clock.ts';
import type { Log } from '../../log.ts';
import { Queues } from '../../queues.ts';
import type { Api } from './api.ts';
import { mentionsIn, readContent } from './content.ts';
import { hasFault } from './errors.ts';
import { readHistory, wasRecalled } from './history.ts';
import { chatId, isOpenId, personId } from './ids.ts';
import type { Incoming } from './incoming.ts';
import { type BotProfile, isTopicGroup } from './profile.ts';
import type { Room, Rooms } from './rooms.ts';

/** Feishu redelivers for seven hours, so after a shorter gap history only has to speed up the rooms in use. */
const SHORT_GAP = { underMs: 6 * HOUR_MS, activeMs: DAY_MS, rooms: 20 };
const LONG_GAP = { activeMs: 30 * DAY_MS, rooms: 200 };
const PROBE = { activeMs: HOUR_MS, rooms: 3 };
/** Feishu first redelivers an event after 15 seconds, so an event this old has been sent before. */
const REDELIVERED_MS = 10_000;
const RETRY: BackOff = { firstMs: 1000, longestMs: 60_000 };

/** Hands messages to the sink in order per room, filling any gap from history first. */
export class Receiver {
  /** Rooms whose history has been read since the last gap. The others are read when they next speak. */
  private readonly upToDate = new Set<string>();
  private readonly queues = new Queues();
  private readonly retries = new Map<string, NodeJS.Timeout>();
  private connectedAt = Date.now();

  constructor(
    private readonly deps: { api: Api; rooms: Rooms; profile: BotProfile; log: Log },
    private readonly sink: Omit<Sink, 'click'>,
  ) {}

  stop(): void {
    for (const timer of this.retries.values()) clearTimeout(timer);
  }

  /** Call whenever a connection opens, also in place of one that has gone silent. */
  connectionOpened(): void {
    this.connectedAt = Date.now();
  }

  /** Resolves once the message is stored. */
  async receive(message: Incoming & { direct: boolean }): Promise<void> {
    const { api, rooms, profile } = this.deps;
    if (!message.person) return;
    // A message that comes late may have been recalled since, and the event that says so may come later still.
    const late = message.sentAt < Math.max(this.connectedAt, Date.now() - REDELIVERED_MS);
    const known = rooms.get(message.room);
    const room = known ?? rooms.add(message.room, message.sentAt, message.direct ? message.person : undefined);
    if (!known) this.upToDate.add(room.id);
    if (!message.direct && mentionsIn(message).length === 0) profile.hearsGroups = true;
    await this.queues.run(room.id, async () => {
      if (!this.upToDate.has(room.id) && !this.retries.has(room.id)) await this.readMissed(room);
      try {
        if (late && (await wasRecalled(api, message.id))) this.sink.recalled(message.id);
        else await this.deliver(room, message);
      } catch (error) {
        this.readMissedLater(room, 1);
        throw error;
      }
      if (this.upToDate.has(room.id)) rooms.update(room, { cursor: Math.max(room.cursor, message.sentAt) });
    });
  }

  /** Call after any time in which events could not arrive. Without `gapMs`, it dates from the last process. */
  catchUp(gapMs: number = Date.now() - this.deps.rooms.listenedAt): void {
    this.deps.rooms.listening();
    this.upToDate.clear();
    for (const room of this.recent(gapMs < SHORT_GAP.underMs ? SHORT_GAP : LONG_GAP)) {
      void this.queues.run(room.id, async () => this.upToDate.has(room.id) || this.readMissed(room));
    }
  }

  /** Looks for messages that a silent connection failed to deliver. */
  async probe(): Promise<void> {
    for (const room of this.recent(PROBE)) {
      const { activeAt } = room;
      await this.queues.run(room.id, () => this.readMissed(room));
      if (room.activeAt > activeAt) return this.catchUp();
    }
  }

  private recent({ activeMs, rooms }: { activeMs: number; rooms: number }): Room[] {
    const all = this.deps.rooms.all();
    return all.filter(({ activeAt }) => activeAt > (all[0]?.activeAt ?? 0) - activeMs).slice(0, rooms);
  }

  private async readMissed(room: Room, failures = 0): Promise<void> {
    const { api, rooms, profile, log } = this.deps;
    try {
      const readable = room.person || profile.hearsGroups !== false;
      for (const message of readable ? await readHistory(api, room) : []) {
        if (message.recalled) this.sink.recalled(message.id);
        else if (message.person) await this.deliver(room, message);
        rooms.update(room, { cursor: Math.max(room.cursor, message.sentAt) });
      }
      this.upToDate.add(room.id);
    } catch (err) {
      log.warn({ err, room: room.id }, 'could not read missed messages');
      if (hasFault(err, 'removed')) rooms.forget(room.id);
      else if (hasFault(err, 'scope', 'invalid')) this.upToDate.add(room.id);
      else this.readMissedLater(room, failures + 1);
    }
  }

  private readMissedLater(room: Room, failures: number): void {
    this.upToDate.delete(room.id);
    clearTimeout(this.retries.get(room.id));
    const retry = (): void => {
      this.retries.delete(room.id);
      void this.queues.run(room.id, () => this.readMissed(room, failures));
    };
    this.retries.set(room.id, setTimeout(retry, backOffMs(failures, RETRY)).unref());
  }

  private async deliver(room: Room, message: Incoming): Promise<void> {
    const { rooms, profile } = this.deps;
    const mentions = mentionsIn(message);
    const own = mentions.length > 0 ? await profile.ownIds() : [];
    const opened = message.thread && rooms.openedIn(message.thread, message.root);
    const topic = opened || ((await this.inTopic(room, message)) ? message.thread : undefined);
    const chat = chatId(room.id, topic);
    if (topic) rooms.setAnchor(topic, rooms.anchor(topic) ?? message.root ?? message.id);
    this.sink.message({
      ...readContent(message, own),
      id: message.id,
      chat,
      sender: { id: personId(message.person) },
      addressed: Boolean(room.person) || mentions.some(({ id }) => own.includes(id)),
      mentions: mentions
        .filter(({ id }) => !own.includes(id) && isOpenId(id))
        .map(({ id, name }) => ({ id: personId(id), name })),
      parent: message.parent,
      threaded: Boolean(message.thread),
      thread: message.thread,
      sentAt: message.sentAt,
    });
    rooms.heard(room, message.sentAt, message.thread);
    if (!room.person && profile.hearsGroups === false) {
      this.sink.alert({
        key: `feishu/needs-mention/${room.id}`,
        text: inEveryLanguage(feishuWords.phrase((t) => t.needsMention)),
        chat,
      });
    }
  }

  /** Events do not say what kind of group they come from, and a group can change its kind. */
  private async inTopic(room: Room, { thread, parent }: Incoming): Promise<boolean> {
    if (room.person) return false;
    let { topics } = room;
    if (!thread) topics = false;
    else if (topics === undefined || (!topics && !parent)) {
      topics = await isTopicGroup(this.deps.api, room.id).catch(() => topics ?? !parent);
    }
    this.deps.rooms.update(room, { topics });
    return topics;
  }
}
