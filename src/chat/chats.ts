import * as z from 'zod';
import type { Person } from '../../cards/card.ts';
import type { Lang } from '../../cards/wording.ts';
import type { Config } from '../config.ts';
import { MODES, type Mode } from '../permissions/modes.ts';
import type { Sandbox } from '../permissions/sandbox/sandbox.ts';
import { PersonSchema } from '../person.ts';
import { type Checkout, ownCheckout } from '../projects/checkout.ts';
import { isRepository } from '../projects/paths.ts';
import type { Project } from '../projects/projects.ts';
import type { Collection } from '../store/collection.ts';
import type { Store } from '../store/store.ts';
import { type ChatId, roomOf } from './channel.ts';
import { Input } from './input.ts';
import { AttachmentSchema } from './message.ts';
import { applyPatch, type Chosen, PersonalChoices } from './personal-choices.ts';

const Preferences = z.object({
  agent: z.string().optional(),
  mode: z.enum(MODES).optional(),
  /** By agent. */
  models: z.record(z.string(), z.string()),
  /** By agent. */
  profiles: z.record(z.string(), z.string()).optional(),
});

export type Preferences = z.infer<typeof Preferences>;

const Held = z.object({ reason: z.string(), input: Input });
export type Held = z.infer<typeof Held>;

const WaitingAttachment = z.object({
  sender: z.string(),
  attachment: AttachmentSchema,
  addressed: z.boolean(),
  thread: z.string().optional(),
  at: z.number(),
});
export type WaitingAttachment = z.infer<typeof WaitingAttachment>;

/** A card that asks before something starts, by its key in the outbox, and what it asks about. */
const Confirmation = z.object({
  key: z.string(),
  title: z.string(),
  asker: PersonSchema,
  replyTo: z.string().optional(),
});
export type Confirmation = z.infer<typeof Confirmation>;

/** Where a chat that wants a branch works on one project. Without one, its next task there gets a branch. */
const Place = z.discriminatedUnion('state', [
  z.object({ state: z.literal('branch'), branch: z.string(), folder: z.string() }),
  /** Its next task gets a new branch in the same folder. */
  z.object({ state: z.literal('removed'), branch: z.string(), root: z.string() }),
  /** The project cannot have branches. */
  z.object({ state: z.literal('project-folder') }),
]);
type Place = z.infer<typeof Place>;

const ChatRecord = z.object({
  id: z.string(),
  lang: z.enum(['zh', 'en']).optional(),
  /** The language of the browser that last opened the local chat. */
  browserLang: z.enum(['zh', 'en']).optional(),
  workspace: z.string().optional(),
  project: z.object({ name: z.string(), path: z.string() }).optional(),
  /** By project path. */
  preferences: z.record(z.string(), Preferences),
  /** Messages and clicks that wait for something, such as a project. */
  held: z.array(Held),
  /** Sent without text, and waiting for it. */
  attachments: z.array(WaitingAttachment),
  confirmations: z.array(Confirmation).default([]),
  /** Set in a new topic, and by `/branch on`. */
  wantsBranch: z.boolean().optional(),
  /** By project path. */
  places: z.record(z.string(), Place).optional(),
  /** A topic in which nobody has spoken to the bot yet. */
  awaitsStarter: z.boolean().optional(),
});

export type ChatRecord = z.infer<typeof ChatRecord>;

/** What one chat remembers, with the settings filling the gaps. */
export class Chat {
  constructor(
    public record: ChatRecord,
    private readonly records: Collection<ChatRecord>,
    private readonly config: Config,
    private readonly sandbox: Pick<Sandbox, 'works'>,
    private readonly personal: PersonalChoices,
  ) {}

  get id(): ChatId {
    return this.record.id;
  }

  get lang(): Lang {
    return this.langIn(this.record.browserLang);
  }

  /** The language for a browser: its own, until `/lang` or the settings have chosen one. */
  langIn(browserLang: Lang | undefined): Lang {
    const { lang, isLangSet } = this.config;
    return this.record.lang ?? (isLangSet ? lang : (browserLang ?? lang));
  }

  followBrowser(browserLang: Lang): void {
    if (browserLang !== this.record.browserLang) this.update((record) => Object.assign(record, { browserLang }));
  }

  get workspace(): string {
    return this.record.workspace ?? this.config.home;
  }

  get project(): Project | undefined {
    return this.record.project;
  }

  /** Where the chat works on its project. Undefined also while it waits for a branch. */
  get checkout(): Checkout | undefined {
    return this.project && !this.awaitsBranchIn(this.project) ? this.checkoutIn(this.project) : undefined;
  }

  /** The chat's branch of a project, or else the project's own folder. */
  checkoutIn(project: Project): Checkout {
    const place = this.record.wantsBranch ? this.placeIn(project) : undefined;
    return place?.state === 'branch' ? { project, folder: place.folder, branch: place.branch } : ownCheckout(project);
  }

  awaitsBranchIn(project: Project): boolean {
    const place = this.placeIn(project);
    return Boolean(this.record.wantsBranch) && (!place || place.state === 'removed');
  }

  placeIn(project: Project): Place | undefined {
    return this.record.places?.[project.path];
  }

  setPlace({ path }: Project, place: Place | undefined): void {
    this.update((record) => {
      record.places ??= {};
      if (place) record.places[path] = place;
      else delete record.places[path];
    });
  }

  get agent(): string {
    return this.choicesIn(this.project).agent;
  }

  get mode(): Mode {
    return this.choicesIn(this.project).mode;
  }

  model(): string | undefined {
    return this.choicesIn(this.project).models[this.agent];
  }

  /** What was chosen for one project. The chat may have moved on to another, with a wider mode. */
  choicesIn(project: Project | undefined): Required<Preferences> {
    const { agent, models, profiles = {} } = this.preferencesIn(project);
    const mode = this.modeOn(project, project !== undefined && this.usesBranchIn(project));
    return { agent: agent && this.config.agents.includes(agent) ? agent : this.config.agent, mode, models, profiles };
  }

  /** The mode of work in one checkout, which may be one that the chat has since left. */
  modeIn({ project, branch }: Checkout): Mode {
    return this.modeOn(project, branch !== undefined);
  }

  /** Whether commands in a checkout belong in the sandbox, even if it has stopped working since it was chosen. */
  wantsSandboxIn(checkout: Checkout): boolean {
    return this.modeIn(checkout) === 'sandbox' || this.preferencesIn(checkout.project).mode === 'sandbox';
  }

  /** Nothing changes unless it could be stored. */
  update(change: (record: ChatRecord) => void): void {
    const next = structuredClone(this.record);
    change(next);
    this.records.put(this.id, next);
    this.record = next;
  }

  /** Changes what is remembered for a project. The next topic of the person who chose it starts with it. */
  prefer(change: (preferences: Preferences) => void, by?: Person, project = this.project): void {
    const path = project?.path ?? '';
    const before = this.preferencesIn(project);
    const after = structuredClone(before);
    change(after);
    this.update((record) => {
      record.preferences[path] = after;
    });
    const set: Preferences = { models: {} };
    change(set);
    if (by) this.personal.notePreference(this.id, by, path, { set, before, after });
  }

  /** The same for the language, or for the workspace and project. */
  choose(choice: Pick<Chosen, 'place'> | Pick<Chosen, 'lang'>, by: Person): void {
    this.update((record) => Object.assign(record, 'place' in choice ? choice.place : choice));
    this.personal.note(this.id, by, choice);
  }

  private usesBranchIn(project: Project): boolean {
    return this.awaitsBranchIn(project) ? isRepository(project.path) : this.checkoutIn(project).branch !== undefined;
  }

  private modeOn(project: Project | undefined, onBranch: boolean): Mode {
    const mode = this.preferencesIn(project).mode ?? (onBranch ? 'sandbox' : 'ask');
    return mode === 'sandbox' && !this.sandbox.works ? 'ask' : mode;
  }

  private preferencesIn(project: Project | undefined): Preferences {
    return this.record.preferences[project?.path ?? ''] ?? { models: {} };
  }
}

export class Chats {
  private readonly records: Collection<ChatRecord>;
  private readonly personal: PersonalChoices;
  private readonly loaded = new Map<ChatId, Chat>();

  constructor(
    store: Store,
    private readonly config: Config,
    private readonly sandbox: Pick<Sandbox, 'works'>,
  ) {
    this.records = store.collection('chats', ChatRecord);
    this.personal = new PersonalChoices(store);
  }

  get(id: ChatId): Chat {
    const chat =
      this.loaded.get(id) ??
      new Chat(this.records.get(id) ?? this.begin(id), this.records, this.config, this.sandbox, this.personal);
    this.loaded.set(id, chat);
    return chat;
  }

  /** Every chat that has stored something. */
  all(): Chat[] {
    return this.records.ids().map((id) => this.get(id));
  }

  /** Gives a new topic what this person last chose in its group, or else what the group has. */
  start(chat: Chat, starter: Person): void {
    if (!chat.record.awaitsStarter) return;
    const group = this.get(roomOf(chat.id)).record;
    const { place = group, lang = group.lang, preferences: patches } = this.personal.of(chat.id, starter);
    const preferences = { ...group.preferences };
    for (const [path, patch] of Object.entries(patches)) {
      preferences[path] = Preferences.parse(applyPatch(preferences[path] ?? { models: {} }, patch));
    }
    const { workspace, project } = place;
    chat.update((record) => Object.assign(record, { workspace, project, lang, preferences, awaitsStarter: undefined }));
  }

  /** No chat stays in this project, and no new topic starts in it. */
  forget({ path }: Project): void {
    this.personal.forget(path);
    for (const chat of this.all().filter(({ project }) => project?.path === path)) {
      chat.update((record) => Object.assign(record, { project: undefined }));
    }
  }

  private begin(id: ChatId): ChatRecord {
    const empty = { id, preferences: {}, held: [], attachments: [], confirmations: [] };
    if (id === roomOf(id)) return empty;
    const { lang, browserLang } = this.get(roomOf(id)).record;
    return { ...empty, lang, browserLang, wantsBranch: true, awaitsStarter: true };
  }
}
