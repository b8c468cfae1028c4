import { stageButtons } from '../../../cards/clawspec/status.ts';
import { prompt } from '../../assets.ts';
import { firstWord, looksLikeCommand } from '../../chat/parse.ts';
import type { Context, Workflow } from '../../chat/workflow.ts';
import { closingText } from '../../sessions/results.ts';
import type { Needs } from '../needs.ts';
import { type Change, folderOf, type JournalEntry, unplanned } from './change.ts';
import { journalFile, writeJournal } from './notes.ts';
import { isAcknowledgement } from './parse.ts';
import { skills } from './skills.ts';
import type { Stages } from './stages.ts';

export interface JournalDependencies
  extends Needs<'access' | 'takeBacks' | 'changes' | 'outbox' | 'log' | 'conversations' | 'sessions' | 'results'> {
  stages: Stages;
}

const DISCUSS = 'clawspec-discuss';
const REPLY_LENGTH = 4000;
const RECENT_BYTES = 30_000;

function revise({ changes, log }: JournalDependencies, id: string, journal: JournalEntry[]): void {
  const change = changes.update(id, () => ({ journal }));
  try {
    if (change) writeJournal(change);
  } catch (err) {
    log.warn({ err }, "could not write the project's copy of the journal");
  }
}

/** Adds an entry, unless it asks for nothing or has been added before. */
function record(deps: JournalDependencies, change: Change, entry: Omit<JournalEntry, 'at'>): void {
  const { journal, plannedUpTo } = change;
  if ((isAcknowledgement(entry.text) && !entry.withFiles) || journal.some(({ id }) => id === entry.id)) return;
  const at = Math.max(Date.now(), (journal.at(-1)?.at ?? 0) + 1, plannedUpTo + 1);
  revise(deps, change.id, [...journal, { ...entry, at }]);
}

/** A requirement keeps its files and quote, since the conversation that plans may never have seen them. */
function requirement({ person }: Context, id: string, text: string, composed: string): Omit<JournalEntry, 'at'> {
  return { id, role: 'user', by: person.id, text, withFiles: composed === text ? undefined : composed };
}

/** A command's words with all that comes along: files sent with it or just before, a quote, and linked documents. */
export async function recordCommand(
  deps: JournalDependencies,
  ctx: Context,
  { id }: Change,
  words: string,
  command: 'proposal' | 'plan',
): Promise<void> {
  const { message = { text: words, attachments: [] } } = ctx;
  // A proposal takes up what led to it. After that, the journal has the discussion, and a card only names the change.
  const isProposal = command === 'proposal';
  const task = { arguments: true, withDiscussion: isProposal, knowsCard: !isProposal };
  // What people have sent or said is not a program's to use.
  const { text, used } = ctx.ceiling
    ? { text: words, used() {} }
    : await deps.conversations.compose(ctx, { ...message, text: words }, task);
  const change = deps.changes.requireOwn(ctx.chat.id, id);
  if (text !== words) record(deps, change, requirement(ctx, ctx.id, words || message.text || command, text));
  // A proposal's own words are the change's description.
  else if (!isProposal) record(deps, change, requirement(ctx, ctx.id, words, text));
  used();
}

/** Takes out requirements that have not been planned, with the agent's answers to them, and says which those were. */
export function strike(deps: JournalDependencies, change: Change, ids: string[]): JournalEntry[] {
  const struck = unplanned(change).filter(({ id }) => ids.includes(id));
  const gone = struck.flatMap(({ id }) => [id, `${id}/answer`]);
  const kept = change.journal.filter(({ id }) => !gone.includes(id));
  if (struck.length > 0) revise(deps, change.id, kept);
  return struck;
}

/** What a prompt says of a change, with the newest entries that fit. */
export function context(change: Change, entries: JournalEntry[], bytes: number): Record<string, string> {
  const quoted: string[] = [];
  let room = bytes;
  for (const { role, text, withFiles = text } of entries.toReversed()) {
    room -= Buffer.byteLength(withFiles);
    if (room < 0) break;
    quoted.unshift(`[${role}] ${withFiles}`);
  }
  return {
    title: change.title,
    description: change.description,
    folder: folderOf(change),
    journal: journalFile(change),
    skills: skills('explore', 'propose'),
    entries: quoted.join('\n\n'),
  };
}

/** While a chat is attached to a change, what is said in it is journalled, and what is said to the bot is discussed. */
export function discussion(deps: JournalDependencies): Workflow {
  const { access, changes, conversations, sessions, results, stages } = deps;

  sessions.events.on('ended', (result) => {
    const { id, origin, ending } = result;
    const change = origin.kind === DISCUSS ? changes.get(origin.ref ?? '') : undefined;
    if (!change || ending.kind !== 'answered') return;
    record(deps, change, { id: `${id}/answer`, role: 'assistant', text: closingText(result).slice(0, REPLY_LENGTH) });
  });

  // A requirement that has not been planned is no longer one once it is recalled, or its author has lost access.
  deps.takeBacks.events.on('takenBack', ({ message, reason, dropped }) => {
    const isDisowned = ({ by }: JournalEntry): boolean => by !== undefined && !access.has({ id: by }, 'member');
    for (const change of changes.all) {
      if (message) strike(deps, change, [message]);
      if (reason !== 'no-access') continue;
      const disowned = change.journal.filter(isDisowned).map(({ id }) => id);
      for (const { id, text } of strike(deps, change, disowned)) dropped({ chat: change.chat, replyTo: id }, text);
    }
  });

  results.decorate((card, { origin, ending }, lang) => {
    if (origin.kind !== DISCUSS || ending.kind !== 'answered') return card;
    const change = changes.get(origin.ref ?? '');
    const next = change ? stageButtons(lang, { id: change.id, stage: stages.of(change) }).slice(0, 1) : [];
    return { ...card, actions: [...card.actions, ...next] };
  });

  return {
    listensAs: 'clawspec',
    async listen(ctx, message) {
      const change = changes.of(ctx.chat.id);
      // Said to the bot, `/review it` is one of the agent's commands. Said to the room, `/login must redirect` is not.
      const isCommand = looksLikeCommand(message.text) && (message.addressed || !firstWord(message.text).rest);
      if (!change?.attached || !message.text.trim() || isCommand) return false;
      if (!message.addressed && isAcknowledgement(message.text) && message.attachments.length === 0) return false;
      // Nobody asked the bot about a message to the room, so a quote that cannot be read must not get an error.
      const words = message.addressed ? message : { text: message.text, attachments: message.attachments };
      // The journal already gives the agent the discussion, less what was struck out.
      const task = message.addressed ? { session: conversations.session(ctx), arguments: true } : undefined;
      const { text, images, used } = await conversations.compose(ctx, words, task);
      // Only now, so that a message which is stopped or refused during its downloads leaves no requirement behind.
      record(deps, changes.requireOwn(ctx.chat.id, change.id), requirement(ctx, message.id, message.text, text));
      if (!message.addressed) {
        used();
        return false;
      }
      const earlier = change.journal.filter(({ id }) => id !== message.id);
      const recent = earlier.slice(earlier.findLastIndex(({ role }) => role === 'assistant') + 1);
      conversations.submit(ctx, {
        title: message.text,
        text: prompt('clawspec-discuss', { ...context(change, recent, RECENT_BYTES), text }),
        images,
        policy: { kind: 'read-only' },
        origin: { kind: DISCUSS, ref: change.id },
      });
      used();
      return true;
    },
  };
}
