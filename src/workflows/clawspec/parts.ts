import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { changeWords, stepButton } from '../../../cards/clawspec/change.ts';
import type { Stage } from '../../../cards/clawspec/status.ts';
import { assetPath } from '../../assets.ts';
import type { Context } from '../../chat/workflow.ts';
import { hasEnded, type Run } from '../../runs/run.ts';
import type { Session } from '../../sessions/session.ts';
import type { Services } from '../services.ts';
import { type Change, stageOf, tasksOf, unplanned } from './change.ts';
import type { Changes } from './changes.ts';
import { OpenSpec, type Verdict } from './openspec.ts';

export interface Parts extends Services {
  changes: Changes;
}

/** One `/clawspec <name>`. */
export type Subcommand = (ctx: Context, args: string) => unknown;

/** The `origin.kind` of a planning turn. Its `ref` starts with the change's id. */
export const PLAN = 'clawspec-plan';

const STOP_POLL_MS = 50;

/** A planning turn stays with its session until its plan has been validated. */
export function planTurn({ sessions }: Parts, change: Change): { session: Session; id: string } | undefined {
  for (const session of sessions.of(change.chat)) {
    const turn = session.record.turns.find(({ origin }) => origin?.kind === PLAN && origin.ref?.startsWith(change.id));
    if (turn) return { session, id: turn.id };
  }
  return undefined;
}

export const runsOf = ({ runs }: Parts, change: Change): Run[] => change.runs.flatMap((id) => runs.get(id) ?? []);

export const openRun = ({ runs }: Parts, change: Change): Run | undefined =>
  runs.open().find((run) => change.runs.includes(run.id) && !hasEnded(run));

export const stage = (parts: Parts, change: Change): Stage =>
  stageOf(change, {
    planning: planTurn(parts, change) !== undefined,
    run: openRun(parts, change)?.phase.state,
    tasks: tasksOf(change),
  });

/** Refuses while a plan is being written or a worker is at work. */
export function requireIdle(parts: Parts, change: Change): void {
  const now = stage(parts, change);
  if (now !== 'planning' && now !== 'working') return;
  throw changeWords.refusal(
    (t) => t.busy[now],
    (t) => [stepButton(t, 'status')],
  );
}

/** Refuses unless there is a plan, and it has taken in every requirement. */
export function requirePlan(parts: Parts, change: Change): void {
  requireIdle(parts, change);
  const now = stage(parts, change);
  if (now !== 'discussing' && now !== 'outdated') return;
  throw changeWords.refusal(
    (t) => (now === 'outdated' ? t.outdated(unplanned(change).map(({ text }) => text)) : t.noPlan),
    (t) => [stepButton(t, 'plan')],
  );
}

/** Refuses unless OpenSpec accepts the plan. */
export async function requireValid({ config }: Parts, { project, name }: Change): Promise<Verdict> {
  const verdict = await new OpenSpec(config, project.path).validate(name);
  if (verdict.errors.length === 0) return verdict;
  throw changeWords.refusal(
    (t) => t.invalid(verdict.errors),
    (t) => [stepButton(t, 'plan')],
  );
}

/** Stops a change's planning and its run, and resolves when neither can write any more. */
export async function stopWork(parts: Parts, ctx: Context, change: Change): Promise<void> {
  const { runs } = parts;
  for (let turn = planTurn(parts, change); turn; turn = planTurn(parts, change)) {
    const { session, id } = turn;
    session.stop(id, ctx.person);
    while (session.record.turns.some((other) => other.id === id)) await sleep(STOP_POLL_MS);
  }
  const run = openRun(parts, change);
  if (run) await runs.cancel(run.id, ctx.person);
}

/** The text of our own skills, to put in a prompt: that way they work with any agent. */
export const skills = (...names: string[]): string =>
  names
    .map((name) =>
      readFileSync(assetPath(`skills/openspec-${name}/SKILL.md`), 'utf8').replace(/^---[\s\S]*?---\s+/, ''),
    )
    .map((body, index) => `<skill name="openspec-${names[index]}">\n${body}</skill>`)
    .join('\n\n');
