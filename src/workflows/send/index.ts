import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import * as z from 'zod';
import type { Card } from '../../../cards/card.ts';
import { errorCard, notice } from '../../../cards/common.ts';
import { gsdWords } from '../../../cards/gsd/commands.ts';
import type { OverviewView } from '../../../cards/gsd/overview.ts';
import { LOCAL_CHAT } from '../../chat/channel.ts';
import { firstWord, unquote } from '../../chat/parse.ts';
import type { Workflow } from '../../chat/workflow.ts';
import { isFolder } from '../../projects/projects.ts';
import { isHalted, runId } from '../../runs/run.ts';
import type { Session } from '../../sessions/session.ts';
import type { TurnSpec } from '../../sessions/turn.ts';
import type { Batches } from '../gsd/batches.ts';
import { findUnknown, readCatalog, turnFor } from '../gsd/catalog.ts';
import { type OverviewDependencies, readOverview } from '../gsd/overview.ts';
import type { GsdCall } from '../gsd/spelling.ts';
import type { Needs } from '../needs.ts';
import { refusal } from '../runs/caller.ts';
import { programContext } from './context.ts';
import { type Destination, findDestination } from './destination.ts';
import { readLinked } from './documents.ts';
import { cardReceipt, type Receipt, workReceipt } from './receipt.ts';
import { readRequest, type SendRequest } from './request.ts';
import { openTopic, type TopicDependencies } from './topic.ts';

interface Dependencies extends OverviewDependencies, TopicDependencies, Needs<'store' | 'runs'> {
  batches: Batches;
}

const SendInput = z.object({
  project: z.string(),
  text: z.string().trim(),
  chat: z.string().optional(),
  fresh: z.boolean().optional(),
  /** The session that the caller runs in, if it is one of ours. */
  from: z.string().optional(),
});
export type SendInput = z.infer<typeof SendInput>;

type Outcome = Receipt | { state: 'overview'; overview: OverviewView };
export type Sent = { id: string; project: string; chat: string; branch?: string } & Outcome;

/** One call, once it is known where it goes. All that it starts is named after `id`. */
interface Sending extends SendInput {
  id: string;
  to: Destination;
}

type ClawSpecRequest = Extract<SendRequest, { kind: 'clawspec' }>;

const QUOTED = 2000;

/** `larkmux send`. Any program can call it, so its work has a ceiling, and it confirms and approves nothing. */
export function sendWorkflow(deps: Dependencies): Workflow {
  const { sessions, runs, agents, outbox, router, batches, conversations } = deps;
  const changes = new EventEmitter().setMaxListeners(0);
  sessions.events.on('ended', () => changes.emit('change'));
  // A plan is validated after its turn has ended, and the session changes again once that is done.
  sessions.events.on('changed', ({ current }) => current?.phase.state !== 'running' && changes.emit('change'));
  runs.events.on('changed', () => changes.emit('change'));

  const noticeOf = ({ to, text }: Sending): Card =>
    notice('neutral', `${gsdWords[to.chat.lang].sent} · ${to.checkout.project.name}`, text.slice(0, QUOTED));

  /** Shows the chat what was sent. A topic's opening has done so already. */
  const announce = (sending: Sending): void => outbox.once(sending.id, { chat: sending.to.chat.id }, noticeOf(sending));

  function sessionFor({ to: { chat, checkout, agent }, from }: Sending): Session {
    const session = sessions.open({ chat: chat.id, checkout, agent });
    if (from === session.id) throw refusal('that is your own session. Do the work yourself.');
    return session;
  }

  function submit(sending: Sending, start: (session: Session) => void): Receipt {
    const session = sessionFor(sending);
    if (batches.waitingIn(session.chat, session.id))
      throw refusal('a run there is waiting for a person to reply in the chat.');
    announce(sending);
    start(session);
    return workReceipt(deps, sending.id);
  }

  async function submitTurn(sending: Sending, turn: Pick<TurnSpec, 'title' | 'text' | 'command'>): Promise<Receipt> {
    const { id, fresh, to } = sending;
    const { policy, model, asker } = to;
    const documents = await readLinked(deps, programContext(outbox, id, turn.title, to), turn.text);
    // A command's arguments have to come first.
    const text = (turn.command ? [turn.text, ...documents] : [...documents, turn.text]).join('\n\n');
    return submit(sending, (session) =>
      session.submit({ ...turn, text, id, fresh, policy, model, asker, origin: { kind: 'send' } }),
    );
  }

  async function sendGsd(sending: Sending, [first, ...later]: GsdCall[]): Promise<Outcome> {
    const { chat, checkout, agent, asker, policy } = sending.to;
    const catalog = await readCatalog(agents.get(agent), checkout.folder);
    if (!first || catalog.size === 0)
      throw refusal('GSD is not installed there. A person has to send /gsd install in the chat.');
    if (later.length === 0 && first.name === '')
      return { state: 'overview', overview: await readOverview(deps, checkout, catalog) };
    const calls = [{ ...first, fresh: sending.fresh }, ...later];
    const unknown = findUnknown(catalog, calls);
    const matches = unknown?.matches.map(({ name }) => name).join(', ');
    if (unknown) throw refusal(`GSD has no command ${unknown.name}.${matches && ` Nearest: ${matches}.`}`);
    if (later.length === 0) return submitTurn(sending, turnFor(catalog, first));
    const spec = { cause: sending.id, chat: chat.id, checkout, agent, asker, ceiling: policy };
    return submit(sending, () => batches.start(spec, catalog, calls));
  }

  /** A change belongs to a chat that is in its project. A program may move only the local chat there. */
  function enterProject({ id, text, to }: Sending, { args, subcommand }: ClawSpecRequest): void {
    const { chat, checkout } = to;
    const named = subcommand === 'use' && unquote(firstWord(args).rest);
    if (named && named !== checkout.project.name) throw refusal(`send it to the project ${named} instead.`);
    if (chat.checkout?.folder === checkout.folder) return;
    if (chat.id !== LOCAL_CHAT || checkout.branch) {
      throw refusal(
        `the chat ${chat.id} has left ${checkout.project.name}. Name another with --chat, such as --chat local.`,
      );
    }
    conversations.choose(programContext(outbox, id, text, to), checkout.project);
  }

  /** Runs a chat command. Its receipt tells of the work that it started or continued, or else of the card that it showed. */
  async function sendCommand(sending: Sending, word: string, args: string): Promise<Receipt> {
    const { id, text, to } = sending;
    const ctx = programContext(outbox, id, text, to);
    const halted = runs.open(to.chat.id).filter(isHalted);
    announce(sending);
    try {
      await router.run(ctx, word, args);
    } catch (error) {
      ctx.reply(errorCard(ctx.lang, error));
      throw error;
    }
    const continued = runs
      .open(to.chat.id)
      .find((run) => !isHalted(run) && halted.some((other) => other.id === run.id));
    const hasTurn = deps.results.has(id) || sessions.of(to.chat.id).some((session) => session.has(id));
    if (continued || hasTurn || runs.get(runId(id))) return workReceipt(deps, id, continued?.id);
    return cardReceipt(outbox, ctx.shown.at(-1)) ?? { state: 'answered', text: '' };
  }

  async function carryOut(sending: Sending, request: SendRequest): Promise<Sent> {
    const { id, to } = sending;
    const where = { id, project: to.checkout.project.name, chat: to.chat.id, branch: to.checkout.branch };
    if (request.kind === 'topic') {
      const topic = await openTopic(deps, to, { id, task: request.task, opening: noticeOf(sending) });
      return carryOut({ ...sending, to: topic }, request.first);
    }
    if (request.kind === 'prompt')
      return { ...where, ...(await submitTurn(sending, { title: request.text, text: request.text })) };
    if (request.kind === 'gsd') return { ...where, ...(await sendGsd(sending, request.calls)) };
    sessionFor(sending);
    if (request.kind === 'clawspec') enterProject(sending, request);
    const receipt = await sendCommand(sending, request.word, request.args);
    // The pipeline that a person confirms will be this run.
    const run = request.kind === 'code' && receipt.state === 'checkpoint' ? runId(id) : receipt.run;
    return { ...where, ...receipt, run };
  }

  function send(input: SendInput): Promise<Sent> {
    const { project, chat, text } = input;
    if (!text) throw refusal('the text is empty.');
    const to = findDestination(deps, input);
    if (!to || !isFolder(to.checkout.folder)) {
      throw refusal(
        chat
          ? `there is no chat ${chat} with the project ${project}. \`larkmux projects\` lists the chats.`
          : `there is no project ${project}. Send "/project ${project}" in a chat.`,
      );
    }
    return carryOut({ ...input, id: `send-${randomUUID()}`, to }, readRequest(router, input.text));
  }

  return {
    routes: {
      send: ({ body }) => send(SendInput.parse(body)),
      async 'send-wait'({ body, signal }) {
        const { id, run } = z.object({ id: z.string().startsWith('send-'), run: z.string().optional() }).parse(body);
        while (workReceipt(deps, id, run).state === 'accepted') await once(changes, 'change', { signal });
        return workReceipt(deps, id, run);
      },
    },
  };
}
