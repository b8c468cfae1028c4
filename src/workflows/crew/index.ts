import * as z from 'zod';
import type { FormValues } from '../../../cards/card.ts';
import { chatWords } from '../../../cards/chat.ts';
import { assignedCard, proposalCard } from '../../../cards/crew/assign.ts';
import { handoverCard } from '../../../cards/crew/stages.ts';
import { crewWords, type Pipeline } from '../../../cards/crew/words.ts';
import { linkedDocuments } from '../../chat/linked-documents.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import { askedIn } from '../../runs/run.ts';
import type { Session } from '../../sessions/session.ts';
import type { Needs } from '../needs.ts';
import { readHandover } from './brief.ts';
import { Assignment } from './crews.ts';
import { CODE_TURN, checkCodeTurns, type LightDependencies } from './light.ts';
import { type LookUpDependencies, lookUp } from './look-up.ts';
import { type CrewReplyDependencies, GUEST, replies } from './replies.ts';
import { Roster } from './roster.ts';
import { PIPELINES, route, Seat, seatsFor } from './routing.ts';

type Dependencies = LightDependencies & LookUpDependencies & CrewReplyDependencies & Needs<'outbox'>;

const PIPELINE_NAMES = Object.keys(PIPELINES) as Pipeline[];
const TASK_BYTES = 60_000;

/** `/code`: says who gets a task and why, and starts them. */
export function crewWorkflow(deps: Dependencies): Workflow {
  const { agents, crews, sessions, conversations, outbox } = deps;
  const roster = new Roster(agents);
  const names = agents.known.map(({ name }) => name);
  checkCodeTurns(deps);

  async function code(ctx: Context, title: string): Promise<void> {
    if (!title) throw crewWords.refusal((t) => t.what);
    const checkout = ctx.checkout();
    const routed = route(title, names);
    if (routed.kind === 'lookup') return lookUp(deps, ctx, routed.lookup);
    const seats = await roster.fill(routed.seats);
    const words = { attachments: linkedDocuments(ctx.id, title), ...ctx.message, text: title };
    const { text, images, used } = await conversations.compose(ctx, words, {});
    if (Buffer.byteLength(text) > TASK_BYTES) throw crewWords.refusal((t) => t.tooLong(TASK_BYTES / 1000));
    const job = { cause: ctx.id, title, task: text, checkout };
    const [seat] = seats;
    if (routed.kind === 'pipeline') propose(ctx, job, routed.pipeline, seats);
    else if (seat) {
      ctx.reply(assignedCard(ctx.lang, crews.seatView(seat), routed.kind, routed.topic));
      if (routed.kind === 'heavy') start(ctx, job, seats);
      else conversations.submit(ctx, { title, text, images, origin: CODE_TURN }, sessionFor(ctx, seat));
    }
    used();
  }

  function sessionFor({ chat, checkout }: Context, { agent }: Seat): Session {
    const guest = agent === chat.agent ? {} : { role: GUEST, suffix: agent };
    return sessions.open({ chat: chat.id, checkout: checkout(), agent, ...guest });
  }

  function start(ctx: Context, job: Assignment, seats: Seat[]): void {
    ctx.signal.throwIfAborted();
    crews.start({ ...askedIn(ctx), cause: job.cause }, job, seats);
  }

  function propose(ctx: Context, job: Assignment, pipeline: Pipeline, seats: Seat[]): void {
    const offered = agents.enabled.filter(
      (agent) => agent.installed() && !seats.some(({ standsInFor }) => standsInFor === agent.name),
    );
    const others = PIPELINE_NAMES.filter((other) => other !== pipeline);
    const view = {
      pipeline,
      title: job.title,
      project: job.checkout.project.name,
      seats: seats.map((seat) => crews.seatView(seat)),
      agents: offered.map(({ name, title }) => ({ value: name, label: title })),
      confirm: { action: 'crew-start', data: { job, seats } },
      others: others.map((other) => ({
        pipeline: other,
        roles: PIPELINES[other],
        intent: { action: 'crew-pipeline', data: { job, pipeline: other } },
      })),
    };
    ctx.show(`${job.cause}/proposal`, proposalCard(ctx.lang, view));
  }

  const chosen = (seats: Seat[], form: FormValues): Seat[] =>
    seats.map((seat) => {
      const agent = agents.get(String(form[seat.role] || seat.agent)).name;
      return agent === seat.agent ? seat : { role: seat.role, agent, named: true };
    });

  return {
    commands: [{ name: '/code', role: 'member', group: 'runs', ...crewWords.help('code'), run: code }],
    listensAs: 'crew',
    listen: replies(deps),
    actions: [
      action({
        name: 'crew-pipeline',
        role: 'member',
        data: z.object({ job: Assignment, pipeline: z.enum(PIPELINE_NAMES) }),
        run: async (ctx, { job, pipeline }) =>
          propose(ctx, job, pipeline, await roster.fill(seatsFor(pipeline, job.title, names))),
      }),
      action({
        name: 'crew-start',
        role: 'member',
        data: z.object({ job: Assignment, seats: z.array(Seat) }),
        check: ({ seats }, form) => void chosen(seats, form),
        async run(ctx, { job, seats }, form) {
          // The chat may have moved to a branch, or off one, since the proposal.
          const checkout = ctx.chat.project?.path === job.checkout.project.path ? ctx.checkout() : job.checkout;
          start(ctx, { ...job, checkout }, await roster.fill(chosen(seats, form)));
        },
      }),
      action({
        name: 'crew-file',
        role: 'member',
        keepsButton: true,
        data: z.object({ run: z.string(), at: z.number() }),
        async run(ctx, { run, at }) {
          const crew = crews.get(run)?.data;
          const file = crew?.handed[at];
          const content = file && (await readHandover(crew, file.path));
          if (!content) throw chatWords.refusal((t) => t.expired);
          const address = { ...ctx.address, about: ctx.about };
          outbox.once(`${ctx.id}/file`, address, handoverCard(ctx.lang, file.role, content));
        },
      }),
    ],
  };
}
