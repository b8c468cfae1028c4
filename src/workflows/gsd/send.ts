import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import * as z from 'zod';
import type { Person } from '../../../cards/card.ts';
import { notice } from '../../../cards/common.ts';
import { gsdWords } from '../../../cards/gsd/commands.ts';
import type { OverviewView } from '../../../cards/gsd/overview.ts';
import { Refusal } from '../../../cards/wording.ts';
import type { Policy } from '../../agents/agent.ts';
import type { Chat } from '../../chat/chats.ts';
import { firstWord } from '../../chat/parse.ts';
import type { Project } from '../../projects/projects.ts';
import type { Routes } from '../../route.ts';
import { runId } from '../../runs/run.ts';
import type { Services } from '../services.ts';
import type { Batches } from './batches.ts';
import { findUnknown, readCatalog, turnFor } from './catalog.ts';
import type { Overview } from './overview.ts';
import { type Receipt, runReceipt, turnReceipt } from './receipt.ts';
import { parseCalls } from './spelling.ts';

const Order = z.object({
  project: z.string(),
  text: z.string().trim().min(1, 'the text is empty'),
  chat: z.string().optional(),
  fresh: z.boolean().optional(),
  /** The session that the caller runs in, if it is one of ours. */
  from: z.string().optional(),
});

export type Order = z.infer<typeof Order>;
export type Sent = { id: string; project: string; chat: string } & (
  | Receipt
  | { state: 'overview'; overview: OverviewView }
);

const QUOTED = 2000;

function refuse(message: string): never {
  throw new Refusal(() => message);
}

/** `larkmux send`. Agents can call it, so it takes prompts and GSD commands only, and approves nothing. */
export function sendRoutes(services: Services, overview: Overview, batches: Batches): Routes {
  const { chats, sessions, conversations, results, runs, agents, access, outbox, router } = services;
  const changes = new EventEmitter().setMaxListeners(0);
  for (const hooks of [sessions.onEnded, runs.onChange]) hooks.push(() => changes.emit('change'));

  /** Of the chats that are in the project, the one that used it last: that is where its people are. */
  function locate(order: Order): { chat: Chat; project: Project } {
    const usedAt = (chat: Chat): number => conversations.existing(chat)?.record.usedAt ?? 0;
    const named = ({ project }: Chat): boolean =>
      project?.name.toLowerCase() === order.project.toLowerCase() || project?.path === order.project;
    const [chat] = chats
      .all()
      .filter((other) => named(other) && access.hears(other.id) && (order.chat ?? other.id) === other.id)
      .sort((a, b) => usedAt(b) - usedAt(a));
    if (chat?.project) return { chat, project: chat.project };
    return refuse(
      `no chat is in the project ${order.project}, so nobody could answer the agent. Send "/project ${order.project}" in one.`,
    );
  }

  /** The chat's mode, except that the modes which ask nobody are for people's own messages. */
  function policyOf(chat: Chat): Policy {
    const policy = conversations.policy(chat);
    return policy.kind === 'auto' || policy.kind === 'bypass' ? { kind: 'edits' } : policy;
  }

  function lastAsker(chat: Chat): Person | undefined {
    const [past] = results.history(chat.id);
    const asker = past && results.get(past.id)?.asker;
    return asker && access.has(asker, 'member') ? asker : access.owners[0];
  }

  async function send(order: Order): Promise<Sent> {
    const { chat, project } = locate(order);
    const { text, fresh } = order;
    const where = { id: `send-${randomUUID()}`, project: project.name, chat: chat.id };
    const calls = parseCalls(text).map((call, at) => (at === 0 ? { ...call, fresh } : call));
    const [first] = calls;
    const { word } = firstWord(text);
    if (first ? first.name === 'install' : router.command(word) || /^\/[\w:-]+$/.test(word))
      refuse('only prompts and GSD commands can be sent. A person has to send this one in the chat.');
    const catalog = await readCatalog(agents.get(chat.agent), project.path);
    if (first && catalog.size === 0)
      refuse('GSD is not installed there. A person has to send /gsd install in the chat.');
    if (calls.length === 1 && first?.name === '')
      return { ...where, state: 'overview', overview: await overview.read(project, catalog) };
    const unknown = findUnknown(catalog, calls);
    const matches = unknown?.matches.map(({ name }) => name).join(', ');
    if (unknown) refuse(`GSD has no command ${unknown.name}.${matches && ` Nearest: ${matches}.`}`);

    const session = conversations.session({ chat, project: () => project });
    if (order.from === session.id) refuse('that is your own session. Do the work yourself.');
    if (batches.waitingIn(chat.id, session.id)) refuse('a run there is waiting for a person to reply in the chat.');
    const [{ id }, policy, asker] = [where, policyOf(chat), lastAsker(chat)];
    const turn = first ? turnFor(catalog, first) : { title: text, text, fresh };
    const title = `${gsdWords[chat.lang].sent} · ${project.name}`;
    outbox.once(id, { chat: chat.id }, notice('neutral', title, text.slice(0, QUOTED)));
    if (calls.length > 1) batches.start({ cause: id, chat: chat.id, project, asker }, catalog, calls, policy);
    else session.submit({ ...turn, id, policy, model: chat.model(), asker, origin: { kind: 'send' } });
    return { ...where, ...receiptOf(id) };
  }

  function receiptOf(id: string): Receipt {
    const run = runs.get(runId(id));
    return run ? runReceipt(run, results) : turnReceipt(results.get(id));
  }

  return {
    send: ({ body }) => send(Order.parse(body)),
    async 'send-wait'({ body, signal }) {
      const { id } = z.object({ id: z.string().startsWith('send-') }).parse(body);
      while (receiptOf(id).state === 'accepted') await once(changes, 'change', { signal });
      return receiptOf(id);
    },
  };
}
