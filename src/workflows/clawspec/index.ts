import * as z from 'zod';
import { command, shortcut } from '../../../cards/card.ts';
import { changeWords } from '../../../cards/clawspec/change.ts';
import { attachedCard, helpCard, helpWords } from '../../../cards/clawspec/help.ts';
import { changeRow, struckCard } from '../../../cards/clawspec/status.ts';
import { excerpt } from '../../../cards/common.ts';
import { hasWords, nearest, unquote } from '../../chat/parse.ts';
import { action, type Command, type Context, type Workflow } from '../../chat/workflow.ts';
import { takesAnswer } from '../../runs/answer.ts';
import { canContinue } from '../../runs/run.ts';
import { archive } from './archive.ts';
import { type CancelDependencies, Canceller } from './cancel.ts';
import { showDocuments } from './documents.ts';
import { discussion, strike } from './journal.ts';
import { splitStep } from './parse.ts';
import { type PlanDependencies, Planner } from './plan.ts';
import { propose, type SetupDependencies, takeOver, use, workspace } from './setup.ts';
import { Stages } from './stages.ts';
import { type StatusDependencies, status, viewOf, worker } from './status.ts';
import { type WorkDependencies, WorkRuns } from './work.ts';

type Dependencies = CancelDependencies & PlanDependencies & SetupDependencies & StatusDependencies & WorkDependencies;

/** One `/clawspec <name>`. */
type Subcommand = (ctx: Context, args: string) => unknown;

const KEYWORDS = ['plan', 'work', 'status', 'pause', 'continue', 'attach', 'detach', 'cancel'] as const;
const TAKE_ARGUMENTS = ['workspace', 'use', 'proposal', 'plan', 'worker', 'continue', 'doctor'];
/** Chinese has no spaces, so its words or punctuation may follow at once. */
const KEYWORD = /^\/*cs-([a-z]{4,10})(?:$|[,:。;!?\p{Script=Han}])/u;

const StepData = z.object({ args: z.string(), change: z.string().optional() });

/** ClawSpec: discuss, `cs-plan`, `cs-work`, archive. */
export function clawspec(given: Omit<Dependencies, 'stages'>): Workflow {
  const { changes, router, sessions, runs, config } = given;
  const deps = { ...given, stages: new Stages(sessions, runs, config) };
  const planner = new Planner(deps);
  const work = new WorkRuns(deps);
  const canceller = new Canceller(deps);

  const attach = (ctx: Context, attached: boolean): void => {
    const { id, title } = changes.require(ctx.chat.id);
    changes.update(id, () => ({ attached }));
    ctx.reply(attachedCard(ctx.lang, title, attached));
  };

  function pause(ctx: Context): unknown {
    const change = changes.of(ctx.chat.id);
    const planning = change && deps.stages.planTurn(change);
    if (planning) return planning.session.stop(planning.id, ctx.person);
    return router.run(ctx, '/pause', change && deps.stages.openRun(change)?.id);
  }

  /** Takes the step that the change is ready for. Archiving is left for someone to ask for. */
  function proceed(ctx: Context, args: string): unknown {
    const change = changes.of(ctx.chat.id);
    const run = change && deps.stages.openRun(change);
    if (run?.answeredIn === ctx.id) return;
    // A program's words must not steer a run that has a person's rights.
    if (run && args && takesAnswer(run) && !ctx.ceiling) return runs.answer(run.id, args, ctx.person, ctx.id);
    requireNoArgument(ctx, 'continue', args);
    if (run && !canContinue(run)) return status(deps, work, ctx);
    if (!change || run) return router.run(ctx, '/continue', run?.id);
    const now = deps.stages.of(change);
    if (now === 'discussing' || now === 'outdated') return planner.plan(ctx, '');
    return now === 'planned' || now === 'failing' ? work.start(ctx) : status(deps, work, ctx);
  }

  const subcommands = new Map<string, Subcommand>(
    Object.entries({
      workspace: (ctx, args) => workspace(deps, ctx, args),
      use: (ctx, args) => use(deps, ctx, args),
      proposal: (ctx, args) => propose(deps, planner, ctx, args),
      plan: (ctx, args) => planner.plan(ctx, args),
      work: (ctx) => work.start(ctx),
      worker: (ctx, args) => worker(deps, work, ctx, args),
      attach: (ctx) => attach(ctx, true),
      detach: (ctx) => attach(ctx, false),
      deattach: (ctx) => attach(ctx, false),
      pause,
      continue: proceed,
      status: (ctx) => status(deps, work, ctx),
      archive: (ctx) => archive(deps, ctx),
      cancel: (ctx) => canceller.preview(ctx),
      doctor: (ctx, args) => router.run(ctx, '/doctor', args),
    } satisfies Record<string, Subcommand>),
  );
  const names = [...subcommands.keys()];

  /** The change's own name is no argument: OpenSpec's commands take it, so people add it. */
  function requireNoArgument(ctx: Context, word: string, args: string): void {
    const change = changes.of(ctx.chat.id);
    const typed = unquote(args).toLowerCase();
    if (!hasWords(typed) || [change?.name, change?.title.toLowerCase()].includes(typed)) return;
    throw changeWords.refusal(
      (t) => t.noArguments(word, excerpt(args)),
      () => [shortcut(`/clawspec ${word}`, command('/clawspec', word), 'primary')],
    );
  }

  function takeStep(ctx: Context, { args, change }: z.infer<typeof StepData>): Promise<void> {
    if (change) changes.requireOwn(ctx.chat.id, change);
    return router.run(ctx, '/clawspec', args);
  }

  function strikeOut(ctx: Context, { change: id, entries }: { change: string; entries: string[] }): void {
    const struck = strike(deps, changes.requireOwn(ctx.chat.id, id), entries).map(({ text }) => text);
    if (struck.length === 0) status(deps, work, ctx);
    else ctx.reply(struckCard(ctx.lang, struck, viewOf(deps, changes.requireOwn(ctx.chat.id, id))));
  }

  function dispatch(ctx: Context, word: string, args: string): unknown {
    const subcommand = subcommands.get(word);
    if (subcommand && !TAKE_ARGUMENTS.includes(word)) requireNoArgument(ctx, word, args);
    if (subcommand) return subcommand(ctx, args);
    const unknown = word && word !== 'help' ? word : undefined;
    return ctx.reply(helpCard(ctx.lang, { unknown, matches: unknown ? nearest(unknown, names) : [] }));
  }

  const shared = { role: 'member', group: 'clawspec' } as const;
  const keyword = (word: string): string => KEYWORD.exec(word)?.[1] ?? '';
  const commands: Command[] = [
    {
      name: '/clawspec',
      ...shared,
      ...helpWords.help('clawspec'),
      run(ctx, args) {
        const { word, rest } = splitStep(args);
        return dispatch(ctx, word, rest);
      },
    },
    ...KEYWORDS.map(
      (name): Command => ({
        name: `cs-${name}`,
        ...shared,
        ...helpWords.help(name),
        run: (ctx, args) => dispatch(ctx, name, args),
      }),
    ),
    // Other spellings, and slips such as cs-wrok, which would otherwise be taken for a requirement.
    {
      name: 'cs-deattach',
      ...shared,
      matches: (word) => keyword(word) !== '' && nearest(keyword(word), names).length > 0,
      run(ctx, args, typed) {
        // Prefer the message's own text: `typed` has the words that were joined to it in lower case.
        const { word, rest } = splitStep(ctx.message?.text ?? `${typed} ${args}`);
        return dispatch(ctx, word.replace(/^\/*cs-/, ''), rest);
      },
    },
  ];

  return {
    ...discussion(deps),
    commands,
    actions: [
      ...canceller.actions,
      action({ name: 'change-step', role: 'member', data: StepData, run: takeStep }),
      action({ name: 'show-change', role: 'member', keepsButton: true, data: StepData, run: takeStep }),
      action({ name: 'archive-change', role: 'member', data: z.string(), run: (ctx, id) => archive(deps, ctx, id) }),
      action({
        name: 'strike-entries',
        role: 'member',
        data: z.object({ change: z.string(), entries: z.array(z.string()) }),
        run: strikeOut,
      }),
      action({
        name: 'read-change',
        role: 'member',
        keepsButton: true,
        data: z.object({ change: z.string(), what: z.enum(['plan', 'notes']) }),
        run: (ctx, wanted) => showDocuments(deps, ctx, wanted),
      }),
      action({ name: 'take-over-change', role: 'owner', data: z.string(), run: (ctx, id) => takeOver(deps, ctx, id) }),
    ],
    status(chat) {
      const change = changes.of(chat.id);
      return change ? [changeRow(chat.lang, viewOf(deps, change))] : [];
    },
  };
}
