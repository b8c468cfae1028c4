import * as z from 'zod';
import { sessionWords } from '../../../cards/basics/session.ts';
import type { Person } from '../../../cards/card.ts';
import { chatWords } from '../../../cards/chat.ts';
import { type RequestButton, remarkCard, requestWords } from '../../../cards/request.ts';
import { resultWords } from '../../../cards/result.ts';
import { prompt } from '../../assets.ts';
import type { Message } from '../../chat/channel.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import { requestCardKey } from '../../sessions/poster.ts';
import type { OpenRequest } from '../../sessions/request.ts';
import type { Session } from '../../sessions/session.ts';
import { cardOf } from '../../sessions/shared-cards.ts';
import type { Needs } from '../needs.ts';
import { answerByButton, answerByMessage } from './replies.ts';

type Dependencies = Needs<'sessions' | 'outbox' | 'results' | 'router' | 'conversations'>;

interface Asked {
  session: Session;
  request: OpenRequest;
}

const Ref = z.object({ session: z.string(), request: z.string() });
const ReplyData: z.ZodType<RequestButton> = z.union([
  z.enum(['allow', 'always', 'deny', 'revise', 'submit']),
  z.object({ option: z.number() }),
]);

/** A message fetched after downtime may be older than the question, and is then no answer to it. */
const CLOCK_SKEW_MS = 5000;

/** Answers to requests: by button, and for questions and plans by message. Text never answers a permission. */
export function answerWorkflow({ sessions, outbox, conversations, results, router }: Dependencies): Workflow {
  function findOpen(ref: z.infer<typeof Ref>): Asked | undefined {
    const session = sessions.get(ref.session);
    const request = session?.requests.open.find(({ id }) => id === ref.request);
    return session && request && { session, request };
  }

  function requireOpen(ref: z.infer<typeof Ref>): Asked {
    const asked = findOpen(ref);
    if (!asked) throw chatWords.refusal((t) => t.expired);
    return asked;
  }

  const repliesTo = ({ parent }: Message, { session, request }: Asked): boolean =>
    parent !== undefined && outbox.messagesOf(requestCardKey(session.id, request.id)).includes(parent);

  /** The request that a message answers: the one whose card it replies to, or else one that waits for its sender. */
  function awaiting(ctx: Context, message: Message): Asked | undefined {
    const open = sessions
      .of(ctx.chat.id)
      .flatMap((session) => session.requests.open.map((request) => ({ session, request })))
      .filter(({ request }) => request.ask.kind === 'question' || request.ask.kind === 'plan');
    const { parent, addressed, mentions, threaded } = message;
    const repliedTo = open.find((asked) => repliesTo(message, asked));
    if (repliedTo || (!addressed && (mentions.length > 0 || (parent && !threaded)))) return repliedTo;
    const expects = ({ ask, asker, revising, raisedAt }: OpenRequest): boolean =>
      message.sentAt > raisedAt - CLOCK_SKEW_MS && (ask.kind === 'question' ? asker : revising)?.id === ctx.person.id;
    return open.find(({ request }) => expects(request));
  }

  /** Trust belongs to the project, so one press answers every chat and topic that is asking about it. */
  function trustEverywhere(pressed: Session, by: Person): void {
    for (const { project, requests } of sessions.all) {
      if (project.path !== pressed.project.path) continue;
      for (const { id } of requests.openTrust)
        requests.answer(id, { kind: 'allow' }, { by, redraw: requests !== pressed.requests });
    }
  }

  /** In `plan` mode the agent cannot act on a plan that was approved, so its result has a button for that. */
  async function carryOutPlan(ctx: Context, turn: string): Promise<void> {
    const session = conversations.session(ctx);
    const planned = results.get(turn);
    if (planned?.session !== session.id || planned.conversation !== session.conversation) {
      throw resultWords.refusal((t) => t.planLeft);
    }
    if (ctx.chat.mode === 'plan') await router.run(ctx, '/mode', 'edits');
    conversations.submit(ctx, { title: resultWords[ctx.lang].carryOut, text: prompt('carry-out-plan') }, session);
  }

  return {
    listensAs: 'answers',
    async listen(ctx, message) {
      if (sessions.of(ctx.chat.id).some((session) => session.requests.wasAnsweredBy(message.id))) return true;
      const found = message.text.trim() ? awaiting(ctx, message) : undefined;
      if (!found) return false;
      if (!repliesTo(message, found) && (await conversations.lookUp(ctx, message.text)).isCommand)
        throw requestWords.refusal((t) => t.commandOrAnswer);
      const { ask, id } = found.request;
      const { requests } = found.session;
      const isForm = ask.kind === 'question' && ask.form !== undefined;
      if (isForm && message.attachments.length > 0) throw requestWords.refusal((t) => t.noFilesInForm);
      // A form's fields take the words alone. Files that are waiting stay for the next prompt.
      const { text, used } = isForm
        ? { text: message.text.trim(), used() {} }
        : await conversations.compose(ctx, message);
      // Someone else may have answered during a download, and the words are then an ordinary message.
      if (!requests.open.some((request) => request.id === id)) return false;
      const answer = answerByMessage(found.request, text);
      if (answer) requests.answer(id, answer, { by: ctx.person, message: message.id, redraw: true });
      else {
        found.session.instruct({ type: 'remark', request: id, text, message: message.id });
        ctx.reply(remarkCard(ctx.lang));
      }
      used();
      return true;
    },
    actions: [
      action({
        name: 'answer',
        role: 'member',
        urgent: true,
        data: Ref.extend({ reply: ReplyData }),
        check: (data, form) => void answerByButton(requireOpen(data).request, data.reply, form),
        run(ctx, { reply, ...ref }, form) {
          const asked = findOpen(ref);
          if (!asked) return;
          const { session, request } = asked;
          const { requests } = session;
          const { id } = request;
          const answer = answerByButton(request, reply, form);
          const trusts = reply === 'allow' && requests.openTrust.some((other) => other.id === id);
          if (trusts) trustEverywhere(session, ctx.person);
          else if (reply === 'always') requests.allowAlways(id, ctx.person, ctx.isOwner);
          else if (answer) requests.answer(id, answer, { by: ctx.person });
          else session.instruct({ type: 'revise', request: id, by: ctx.person });
        },
      }),
      action({ name: 'carry-out-plan', role: 'member', data: z.string(), run: carryOutPlan }),
      action({
        name: 'allow-all',
        role: 'member',
        urgent: true,
        // The button names the requests that its card showed, so one that has come since is left open.
        data: z.object({ session: z.string(), requests: z.array(z.string()) }),
        run(ctx, { session, requests }) {
          for (const id of requests) sessions.get(session)?.requests.answer(id, { kind: 'allow' }, { by: ctx.person });
        },
      }),
      action({
        name: 'use-sandbox',
        role: 'member',
        data: Ref,
        check: (data) => void requireOpen(data),
        async run(ctx, { session: id, request }) {
          const session = sessions.get(id);
          try {
            if (session?.project.path !== ctx.chat.project?.path) throw chatWords.refusal((t) => t.expired);
            await router.run(ctx, '/mode', 'sandbox');
          } finally {
            // The turn usually goes on in the sandbox, which withdraws the request. If not, it still needs an answer.
            const open = findOpen({ session: id, request });
            if (open) outbox.rearm(requestCardKey(id, cardOf(open.request)));
          }
        },
      }),
      action({
        name: 'press-key',
        role: 'member',
        urgent: true,
        unrepeatable: true,
        data: Ref.extend({ key: z.string() }),
        check: (data) => void requireOpen(data),
        async run(_ctx, data) {
          const { session } = requireOpen(data);
          if (!session.driver?.terminal) throw sessionWords.refusal((t) => t.noTerminal);
          await session.driver.terminal
            .keys([data.key])
            .finally(() => outbox.rearm(requestCardKey(session.id, data.request)));
        },
      }),
    ],
  };
}
