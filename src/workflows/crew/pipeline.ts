import { join } from 'node:path';
import * as z from 'zod';
import { type CrewRole, crewWords, type ReviewVerdict } from '../../../cards/crew/words.ts';
import type { Lang } from '../../../cards/wording.ts';
import { prompt } from '../../assets.ts';
import type { StepResult } from '../../runs/attempt.ts';
import type { Next } from '../../runs/kind.ts';
import type { Run } from '../../runs/run.ts';
import { checkStep, type Step, type TurnStep } from '../../runs/step.ts';
import { builds, judges, RoleSchema, Seat } from './routing.ts';

/** What a pipeline's run remembers. */
export const Crew = z.object({
  /** The run's id. */
  id: z.string(),
  task: z.string(),
  seats: z.array(Seat),
  /** Holds a folder of hand-over files for each stage. */
  folder: z.string(),
  /** The index in `seats` of the stage that is working. */
  at: z.number(),
  /** How often a review's findings have gone back to the builder. */
  rounds: z.number(),
  /** How often this stage has been asked again for its file. */
  reminders: z.number(),
  /** Every hand-over file that has been verified, oldest first. */
  handed: z.array(
    z.object({ role: RoleSchema, path: z.string(), verdict: z.enum(['approved', 'changes']).optional() }),
  ),
});

export type Crew = z.infer<typeof Crew>;

/** What the next stage is told. */
export interface Brief {
  handovers: string;
  diff: string;
  check: string;
}

const MAX_ROUNDS = 2;
const MAX_REMINDERS = 2;
const VERDICT = /^[#*>`\uFEFF \t]*(?:verdict|结论)[* ]*[:：][*` ]*(approved|changes|rejected|not approved)/gim;

/** A stage's session, and the `about` of its cards. */
export const stageKey = (run: string, role: CrewRole): string => `crew/${run}/${role}`;

export const folderOf = ({ folder }: Crew, role: CrewRole): string => join(folder, role);

/** Each round has a file of its own, so that an old one can never pass for the new. */
const fileOf = (crew: Crew, role: CrewRole): string => join(folderOf(crew, role), `${role}-${crew.rounds + 1}.md`);

/** A file that gives both verdicts counts as asking for changes. */
function verdictIn(text: string): ReviewVerdict | undefined {
  const given = [...text.matchAll(VERDICT)].map(([, word = '']) => word.toLowerCase());
  if (given.length === 0) return undefined;
  return given.every((word) => word === 'approved') ? 'approved' : 'changes';
}

export const turnOf = (run: string, { role, agent }: Seat, title: string, text: string): TurnStep => ({
  type: 'spawn_subtask',
  title,
  text,
  agent,
  tag: role,
  worker: { role: stageKey(run, role), suffix: role },
});

/** A turn that can write its hand-over file and nothing else, and a step that verifies the file. */
function handOver(crew: Crew, seat: Seat, lang: Lang, title: string, request: string): Step[] {
  const { role } = seat;
  const { verifyFile } = crewWords[lang].steps;
  const path = fileOf(crew, role);
  const text = `${request}\n\n${prompt(judges(role) ? 'crew/hand-over-verdict' : 'crew/hand-over', { path })}`;
  return [
    { ...turnOf(crew.id, seat, title, text), policy: { kind: 'folder', path: folderOf(crew, role) } },
    { type: 'verify_artifact', title: verifyFile, tag: role, path, anywhere: true, mayFail: true },
  ];
}

/** The steps of the stage that `crew` is at. */
export function stageSteps(crew: Crew, lang: Lang, brief: Brief): Step[] {
  const t = crewWords[lang];
  const { seats, at, rounds, task } = crew;
  const seat = seats[at];
  if (!seat) return [];
  const { role } = seat;
  const title = rounds > 0 ? t.steps.round(t.roles[role], rounds) : t.roles[role];
  const text = prompt(rounds > 0 && builds(role) ? 'crew/rework' : `crew/${role}`, { ...brief, task });
  if (!builds(role)) return handOver(crew, seat, lang, title, text);
  return [
    { ...turnOf(crew.id, seat, title, text), policy: 'at-least-edits' },
    ...(at < seats.length - 1 ? [checkStep(lang)] : []),
    ...handOver(crew, seat, lang, t.steps.handOver, prompt('crew/report')),
  ];
}

/** The crew's state after this result, if the result is a valid hand-over file. */
export function handedOver(crew: Crew, { step, fault, text }: StepResult): Crew | undefined {
  const role = crew.seats[crew.at]?.role;
  if (!role || step.type !== 'verify_artifact' || fault || !text.trim()) return undefined;
  const verdict = judges(role) ? verdictIn(text) : undefined;
  if (judges(role) && !verdict) return undefined;
  const back = verdict === 'changes' && crew.rounds < MAX_ROUNDS;
  const handed = [...crew.handed, { role, path: step.path, verdict }];
  return { ...crew, handed, reminders: 0, at: crew.at + (back ? -1 : 1), rounds: crew.rounds + Number(back) };
}

/** The pipeline moves on, goes back or asks again only when a hand-over file has been verified. */
export function next({ data: crew, lang }: Run<Crew>, result: StepResult, brief?: Brief): Next<Crew> {
  const t = crewWords[lang];
  const seat = crew.seats[crew.at];
  if (!seat || result.step.type !== 'verify_artifact') return {};
  const data = handedOver(crew, result);
  if (data) return { data, steps: brief && stageSteps(data, lang, brief) };
  const again = handOver(crew, seat, lang, t.steps.askAgain, prompt('crew/missing'));
  if (crew.reminders < MAX_REMINDERS) return { data: { ...crew, reminders: crew.reminders + 1 }, steps: again };
  const reason = t.steps.missing(t.roles[seat.role]);
  return {
    steps: [{ type: 'mark_blocked', title: t.steps.askAgain, reason, suggestion: t.steps.missingHint }, ...again],
  };
}
