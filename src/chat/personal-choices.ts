import * as z from 'zod';
import type { Person } from '../../cards/card.ts';
import { MODES } from '../permissions/modes.ts';
import { Project } from '../projects/projects.ts';
import type { Collection } from '../store/collection.ts';
import { digest, type Store } from '../store/store.ts';
import { type ChatId, roomOf } from './channel.ts';

/** Changes to an object, as in a JSON merge patch: objects merge, and `null` removes. */
type Patch = Record<string, unknown>;

const Chosen = z.object({
  place: z.object({ workspace: z.string().optional(), project: Project.optional() }).optional(),
  lang: z.enum(['zh', 'en']).optional(),
  /** By project path, so that only what this person chose replaces the group's preferences. */
  preferences: z.record(z.string(), z.record(z.string(), z.unknown())),
});

export type Chosen = z.infer<typeof Chosen>;

/** `auto` and `bypass` are given to one chat, by an owner who can see what it is for. */
const INHERITED_MODES: unknown[] = MODES.filter((mode) => mode !== 'auto' && mode !== 'bypass');

const isObject = (value: unknown): value is Patch =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function merge(base: Patch, patch: Patch, nulls: 'keep' | 'remove'): Patch {
  const merged = { ...base };
  for (const [key, value] of Object.entries(patch)) {
    const old = merged[key];
    if (value === null && nulls === 'remove') delete merged[key];
    else merged[key] = isObject(value) ? merge(isObject(old) ? old : {}, value, nulls) : value;
  }
  return merged;
}

export const applyPatch = (base: Patch, patch: Patch): Patch => merge(base, patch, 'remove');

function removals(before: Patch, after: Patch): Patch {
  return Object.fromEntries(
    Object.entries(before).flatMap(([key, old]): [string, unknown][] => {
      const now = after[key];
      if (isObject(old) && isObject(now)) return [[key, removals(old, now)]];
      return now === undefined ? [[key, null]] : [];
    }),
  );
}

/** What each person last chose in each group. Their next topic there starts with it. */
export class PersonalChoices {
  private readonly stored: Collection<Chosen>;

  constructor(store: Store) {
    this.stored = store.collection('personal-choices', Chosen);
  }

  of(chat: ChatId, person: Person): Chosen {
    return this.stored.get(choiceKey(chat, person)) ?? { preferences: {} };
  }

  note(chat: ChatId, person: Person, choice: Partial<Chosen>): void {
    this.stored.put(choiceKey(chat, person), { ...this.of(chat, person), ...choice });
  }

  forget(project: string): void {
    for (const key of this.stored.ids()) {
      const chosen = this.stored.get(key);
      if (chosen?.place?.project?.path === project) this.stored.put(key, { ...chosen, place: undefined });
    }
  }

  /** `set` holds what they chose, even if the chat had it already. `before` and `after` show what they removed. */
  notePreference(
    chat: ChatId,
    person: Person,
    project: string,
    { set, before, after }: Record<'set' | 'before' | 'after', Patch>,
  ): void {
    const { preferences } = this.of(chat, person);
    const patch = merge(merge(preferences[project] ?? {}, removals(before, after), 'keep'), set, 'keep');
    if (!INHERITED_MODES.includes(patch.mode)) delete patch.mode;
    this.note(chat, person, { preferences: { ...preferences, [project]: patch } });
  }
}

/** Names one person in one group, its topics included. */
export const choiceKey = (chat: ChatId, person: Person): string => digest(`${roomOf(chat)}\n${person.id}`);
