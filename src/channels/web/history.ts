import { randomUUID } from 'node:crypto';
import { createWriteStream, readdirSync, rmSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { PageSchema } from '../../chat/card-schema.ts';
import { DAY_MS } from '../../clock.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import { HISTORY_LENGTH, type HistoryItem } from './protocol.ts';

const StoredItem: z.ZodType<HistoryItem> = z.object({
  id: z.string(),
  text: z.string(),
  files: z.array(z.object({ kind: z.enum(['image', 'file']), key: z.string(), name: z.string(), bytes: z.number() })),
  replyTo: z.string().optional(),
  topic: z.string().optional(),
  opens: z.string().optional(),
  order: z.number(),
  at: z.number(),
  from: z.enum(['person', 'bot']),
  page: PageSchema.optional(),
});

/** A topic that has been quiet for this long is forgotten, as its conversation is. */
const TOPIC_DAYS = 90;

/** The local chat's latest messages and the files that they carry. */
export class History {
  private readonly entries: Collection<HistoryItem>;
  private readonly folder: string;
  /** By topic, oldest first. A message that opened a topic is in none: it is kept for as long as its topic. */
  private readonly ids = new Map<string | undefined, string[]>();
  /** The title of each topic, oldest first. */
  readonly topics = new Map<string, string>();
  private order: number;

  constructor(store: Store) {
    this.entries = store.collection('web-messages', StoredItem);
    this.folder = store.folder('web-files');
    const all = this.withoutOldTopics(this.all());
    for (const { id, topic, opens } of all) {
      if (opens) this.topics.set(id, opens);
      else this.idsIn(topic).push(id);
    }
    this.order = all.at(-1)?.order ?? 0;
    this.removeStrayFiles(all);
  }

  all(): HistoryItem[] {
    return this.entries.all().sort((a, b) => a.order - b.order);
  }

  get(id: string): HistoryItem | undefined {
    return this.entries.get(id);
  }

  add(message: Omit<HistoryItem, 'order' | 'at'>): HistoryItem {
    const entry = { ...message, order: ++this.order, at: Date.now() };
    this.entries.put(entry.id, entry);
    const ids = this.idsIn(entry.topic);
    ids.push(entry.id);
    for (const id of ids.splice(0, ids.length - HISTORY_LENGTH)) {
      this.removeFiles(this.get(id));
      this.entries.delete(id);
    }
    return entry;
  }

  openTopic(opening: HistoryItem, title: string): HistoryItem {
    const entry = { ...opening, opens: title };
    this.entries.put(entry.id, entry);
    const others = this.idsIn(entry.topic).filter((id) => id !== entry.id);
    this.ids.set(entry.topic, others);
    this.topics.set(entry.id, title);
    return entry;
  }

  replace(before: HistoryItem, content: Pick<HistoryItem, 'page' | 'files'>): HistoryItem {
    const entry = { ...before, ...content };
    this.entries.put(entry.id, entry);
    this.removeFiles(before);
    return entry;
  }

  /** Keeps a copy under a new key, so the page never names a path and sees a file as it was when sent. */
  async keep(content: Readable): Promise<{ key: string; bytes: number }> {
    const key = randomUUID();
    const copy = createWriteStream(this.path(key), { mode: 0o600 });
    try {
      await pipeline(content, copy);
    } catch (error) {
      await rm(this.path(key), { force: true });
      throw error;
    }
    return { key, bytes: copy.bytesWritten };
  }

  path(key: string): string {
    return join(this.folder, key);
  }

  private idsIn(topic: string | undefined): string[] {
    const ids = this.ids.get(topic) ?? [];
    this.ids.set(topic, ids);
    return ids;
  }

  private withoutOldTopics(entries: HistoryItem[]): HistoryItem[] {
    const topicOf = ({ id, topic, opens }: HistoryItem): string | undefined => (opens ? id : topic);
    const live = new Set(entries.filter(({ at }) => Date.now() - at < TOPIC_DAYS * DAY_MS).map(topicOf));
    const isKept = (entry: HistoryItem): boolean => topicOf(entry) === undefined || live.has(topicOf(entry));
    for (const entry of entries) if (!isKept(entry)) this.entries.delete(entry.id);
    return entries.filter(isKept);
  }

  private removeFiles(entry: HistoryItem | undefined): void {
    for (const { key } of entry?.files ?? []) rmSync(this.path(key), { force: true });
  }

  /** Uploads whose message was never sent. */
  private removeStrayFiles(entries: HistoryItem[]): void {
    const carried = new Set(entries.flatMap((entry) => entry.files.map((file) => file.key)));
    for (const key of readdirSync(this.folder)) {
      if (!carried.has(key) && Date.now() - statSync(this.path(key)).mtimeMs > DAY_MS) rmSync(this.path(key));
    }
  }
}
