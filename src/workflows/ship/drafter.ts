import { shipWords } from '../../../cards/ship/words.ts';
import { prompt } from '../../assets.ts';
import type { ChatId } from '../../chat/channel.ts';
import { LOCAL_PERSON } from '../../chat/channel.ts';
import { TakenBack } from '../../chat/take-back.ts';
import type { Checkout } from '../../projects/checkout.ts';
import type { Contents } from '../../projects/shipping/contents.ts';
import type { ShipRoute } from '../../projects/shipping/route.ts';
import { closingText, type Result } from '../../sessions/results.ts';
import type { Needs } from '../needs.ts';
import { fallbackDraft, readDraft } from './describe.ts';
import type { ShipDraft, Shipment } from './shipment.ts';

export type DrafterDependencies = Needs<'branches' | 'chats' | 'clock' | 'conversations' | 'results' | 'sessions'>;

interface Subject {
  shipment: Shipment;
  route: ShipRoute;
  contents: Contents;
}

/** An agent that is retrying a failed call would otherwise keep the preview waiting for many minutes. */
const PATIENCE_MS = 60_000;
const LISTED = 100;

const listOf = (lines: string[]): string => lines.slice(0, LISTED).join('\n') || '(none)';

/**
 * Has the chat's own agent, which knows why the work was done, write the title and description.
 * Gives the same draft again after a crash. Throws `TakenBack` if a person stops the turn.
 */
export async function draftFor(deps: DrafterDependencies, subject: Subject, signal: AbortSignal): Promise<ShipDraft> {
  const { shipment, route, contents } = subject;
  const result = await askAgent(deps, subject, signal).catch(() => undefined);
  if (result?.ending.kind === 'stopped' || result?.ending.kind === 'withdrawn') throw new TakenBack();
  const drafted = result?.ending.kind === 'answered' ? readDraft(closingText(result)) : undefined;
  return drafted ?? fallbackDraft(tasksIn(deps, shipment.chat, shipment.checkout), contents, route.branch);
}

/** Resolves to nothing if the agent takes too long. */
async function askAgent(deps: DrafterDependencies, subject: Subject, signal: AbortSignal): Promise<Result | undefined> {
  const { chats, clock, conversations, results, sessions } = deps;
  const { shipment, route, contents } = subject;
  const { chat, checkout, agent, asker, replyTo } = shipment;
  const id = `${shipment.id}/draft`;
  const kept = results.get(id);
  if (kept) return kept;
  signal.throwIfAborted();
  const session = sessions.open({ chat, checkout, agent });
  session.submit({
    id,
    title: shipWords[chats.get(chat).lang].drafting,
    text: prompt('ship/draft', {
      base: route.base,
      commits: listOf(contents.commits),
      files: listOf(contents.files.map(({ path, added, removed }) => `${path} +${added} -${removed}`)),
    }),
    model: conversations.settings(session).model,
    policy: { kind: 'read-only' },
    origin: { kind: 'ship' },
    quiet: true,
    asker,
    replyTo,
  });
  const cleanUps: (() => void)[] = [];
  const ended = await new Promise<Result | undefined>((resolve) => {
    cleanUps.push(sessions.events.on('ended', (result) => result.id === id && resolve(result)));
    cleanUps.push(clock.after(PATIENCE_MS, () => resolve(undefined)));
    signal.addEventListener('abort', () => resolve(undefined));
  });
  for (const cleanUp of cleanUps) cleanUp();
  if (!ended) session.stop(id, LOCAL_PERSON);
  return ended;
}

/** What people asked for on a topic's branch, oldest first. In the project's own folder, only the last is sure to belong. */
export function tasksIn({ branches, results }: DrafterDependencies, chat: ChatId, checkout: Checkout): string[] {
  const since = branches.at(checkout.folder)?.createdAt;
  const tasks: string[] = [];
  for (const { at, project, title, repeatable } of results.history(chat)) {
    if (since === undefined ? tasks.length > 0 : at < since) break;
    if (repeatable && project === checkout.project.path) tasks.unshift(title);
  }
  return tasks;
}
