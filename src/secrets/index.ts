import * as z from 'zod';
import { Refusal } from '../../cards/wording.ts';
import type { Log } from '../log.ts';
import type { Route, Routes } from '../route.ts';
import type { Document, Store } from '../store/store.ts';
import { EnvFiles, secretsAt } from './env-files.ts';
import { SearchedFile } from './files.ts';
import { Matcher } from './matcher.ts';
import { looksRandom, secretsAmong, secretsInText, usersInUrls } from './values.ts';

/** The oldest are forgotten first. */
const REMEMBERED = 2000;
const NOTICED = 200;
/** A text with more than this many keys of its own is a data set, and indexing it would hold up every chat. */
const MOST_IN_A_TEXT = 2000;
/** Fields that steer the program or never leave this machine, and so must stay as they are. */
const NOT_SHOWN = new Set(['intent', 'kind', 'tone', 'style', 'path', 'id']);

interface Dependencies {
  store: Store;
  log: Log;
  /** The folders that a chat works in. Without a chat, those of every chat that has work going on. */
  foldersOf(chat?: string): string[];
}

/**
 * The one filter for all that larkmux sends. A secret of any project is hidden from every chat, and stays hidden
 * after its file has changed or gone, since old answers and diffs can be shown again.
 */
export class Secrets {
  /** larkmux's own. They are never stored here, and nobody is shown them. */
  private readonly own = new Set<string>();
  /** Seen in a project's files. */
  private readonly remembered: Document<string[]>;
  /** Those of them that are also the name of a project, a user or a database. */
  private readonly names: Document<string[]>;
  /** Seen only in what was sent, such as a key in an edit that is still to be approved. */
  private noticed: string[] = [];
  private readonly envFiles = new Map<string, EnvFiles>();
  private matcher?: Matcher;

  constructor(private readonly deps: Dependencies) {
    this.remembered = deps.store.document('hidden-values', z.array(z.string()), []);
    this.names = deps.store.document('hidden-names', z.array(z.string()), []);
  }

  /** Adds secrets of larkmux's own, such as a token. */
  register(...secrets: string[]): void {
    for (const secret of secrets) this.own.add(secret);
    this.matcher = undefined;
  }

  /** Adds the secret-looking values of an environment, such as a profile's. */
  registerEnv(env: Record<string, string>): void {
    this.register(...secretsAmong(Object.entries(env)));
  }

  /** Adds those of an env file of larkmux's own, if it is there. */
  registerFile(path: string): void {
    this.register(...secretsAt(path));
  }

  /** A copy of a text, a card or any other plain data, with every secret hidden. */
  hide<T>(data: T, chat?: string): T {
    const texts: string[] = [];
    mapTexts(data, (text) => {
      texts.push(text);
      return text;
    });
    const whole = texts.join('\n');
    this.readEnvFiles(whole, chat);
    const matchers = this.matchersWith(new Set(secretsInText(whole)), usersInUrls(whole));
    return mapTexts(data, (text, isCommand) => matchers.reduce((left, matcher) => matcher.hide(left, isCommand), text));
  }

  /** Routes whose answers and refusals pass the filter, since a caller may relay them to a chat. */
  filtered(routes: Routes): Routes {
    const filter =
      (route: Route): Route =>
      async (call) => {
        try {
          return this.hide(await route(call));
        } catch (error) {
          if (error instanceof Refusal) throw new Refusal((lang) => this.hide(error.say(lang)));
          throw error;
        }
      };
    return Object.fromEntries(Object.entries(routes).map(([name, route]) => [name, filter(route)]));
  }

  /** A file's content with every secret hidden, or nothing if it holds one and is not text that can be edited. */
  async hideInFile(content: Buffer, chat?: string): Promise<Buffer | undefined> {
    const file = new SearchedFile(content);
    const inFile = new Set<string>();
    for await (const { start, text } of file.pieces()) {
      if (start === 0) this.readEnvFiles(text, chat);
      if (inFile.size < MOST_IN_A_TEXT) for (const secret of secretsInText(text)) inFile.add(secret);
    }
    return file.without(this.matchersWith(inFile));
  }

  /** The same for a reader who may see a project's secrets. */
  hideOwnInFile(content: Buffer): Promise<Buffer | undefined> {
    return new SearchedFile(content).without([new Matcher(this.own)]);
  }

  private readEnvFiles(text: string, chat?: string): void {
    for (const folder of new Set(this.deps.foldersOf(chat))) {
      const files = this.envFiles.get(folder) ?? new EnvFiles(folder, (found, names) => this.remember(found, names));
      this.envFiles.set(folder, files);
      files.refresh(text);
    }
  }

  /** For all known secrets, and those that a text gives away. Only random ones are kept, or anyone could blank out a word. */
  private matchersWith(inText: Set<string>, users: string[] = []): Matcher[] {
    const found = [...inText].slice(0, MOST_IN_A_TEXT);
    const fresh = found.filter((secret) => looksRandom(secret) && !this.noticed.includes(secret));
    if (fresh.length > 0) {
      this.noticed = [...this.noticed, ...fresh].slice(-NOTICED);
      this.matcher = undefined;
    }
    this.matcher ??= new Matcher([...this.own, ...this.remembered.data, ...this.noticed], this.names.data);
    return found.length > 0 ? [this.matcher, new Matcher(found, [...this.names.data, ...users])] : [this.matcher];
  }

  private remember(found: string[], names: string[]): void {
    const fresh = found.filter((secret) => !this.own.has(secret) && !this.remembered.data.includes(secret));
    if (fresh.length === 0) return;
    this.remembered.data = [...this.remembered.data, ...fresh].slice(-REMEMBERED);
    const alsoNames = fresh.filter((secret) => names.includes(secret));
    this.names.data = [...this.names.data, ...alsoNames].slice(-REMEMBERED);
    this.matcher = undefined;
    try {
      if (alsoNames.length > 0) this.names.write();
      this.remembered.write();
    } catch (err) {
      this.deps.log.warn({ err }, 'could not store the values to hide');
    }
  }
}

function mapTexts<T>(data: T, change: (text: string, isCommand: boolean) => string, isCommand = false): T {
  if (typeof data === 'string') return change(data, isCommand) as T;
  if (Array.isArray(data)) return data.map((item) => mapTexts(item, change)) as T;
  if (typeof data !== 'object' || data === null) return data;
  const showsCommand = 'language' in data && data.language === 'bash';
  const fields = Object.entries(data).map(([key, value]) => [
    key,
    NOT_SHOWN.has(key) ? value : mapTexts(value, change, showsCommand),
  ]);
  return Object.fromEntries(fields) as T;
}
