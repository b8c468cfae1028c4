import {
  type Block,
  type Button,
  type ButtonStyle,
  type Card,
  card,
  choice,
  code,
  command,
  facts,
  fold,
  markdown,
  mention,
  named,
  note,
  type Person,
  shortcut,
  type Tone,
  text,
} from '../card.ts';
import { common, duration, excerpt } from '../common.ts';
import { type JobView, jobRows, jobWords } from '../jobs.ts';
import { limitWords } from '../limits.ts';
import {
  type ChangesView,
  type CommandView,
  changeBlocks,
  changeButtons,
  commandBlocks,
  earlierBlocks,
  resultWords,
  type Unlisted,
} from '../result.ts';
import { shipButton } from '../ship/parts.ts';
import { shipWords } from '../ship/words.ts';
import { joined, lastLines, listed, STEP_MARKS } from '../text.ts';
import { type ActivityView, activityBlocks, turnWords } from '../turn.ts';
import type { Lang } from '../wording.ts';
import { runWords } from './words.ts';

type Words = typeof runWords.zh;
export type RunState = keyof Words['states'];
export type Wish = 'pause' | 'continue' | 'skip' | 'cancel';

export interface StepView {
  title: string;
  status: 'done' | 'failed' | 'skipped' | 'active' | 'pending';
  tookMs?: number;
  answer?: string;
}

export interface BlockerView {
  cause: keyof Words['blockedBy'];
  detail: string;
  suggestion?: string;
  command?: string;
  exitCode?: number;
  /** The step that continuing leads to. */
  next?: string;
}

export interface RunView {
  id: string;
  title: string;
  lang: Lang;
  state: RunState;
  halting?: keyof Words['halting'];
  /** How often it has called for a person. Its buttons work only for the latest call. */
  calls: number;
  done: number;
  total: number;
  steps: StepView[];
  where: string;
  asker?: Person;
  elapsedMs: number;
  silentMs: number;
  note?: string;
  wait?: keyof Words['waits'];
  retry?: { count: number; limit: number; error: string };
  activity?: ActivityView;
  output?: string;
  ask?: { question: string; choices?: string[]; confirm?: string[] };
  blocker?: BlockerView;
  /** It is blocked, and a reply in words can get it going again. */
  takesAnswer: boolean;
  /** What blocks it is an agent's question, so it reads as waiting and not as failed. */
  asks?: boolean;
  skips: boolean;
  verdict?: keyof Words['verdicts'];
  /** Why it did not reach its goal, although it completed. */
  failure?: string;
  check?: CommandView & { output: string };
  /** The agent's last answer, unless it had a card of its own. */
  answer?: string;
  /** What it wrote before that answer. */
  earlier?: string[];
  /** The checkout that it works in, if that is a branch, which can be shipped. */
  branch?: object;
  /** What its turns have left running. */
  jobs?: JobView[];
  changes?: ChangesView;
  /** Files that changed meanwhile and are not its work. */
  besides?: { check: string[]; others: string[] };
  commands?: CommandView[];
  unlisted?: Unlisted;
  /** Who cancelled the run. */
  by?: Person;
}

const STEPS_BEFORE = 4;
const STEPS_SHOWN = 12;
const OUTPUT_LINES = 8;
const TONES: Record<RunState, Tone> = {
  idle: 'neutral',
  executing: 'working',
  'waiting-user': 'waiting',
  blocked: 'failed',
  stale: 'waiting',
  paused: 'neutral',
  completed: 'done',
  cancelled: 'neutral',
};

export const currentStep = ({ steps }: RunView): string | undefined =>
  steps.find(({ status }) => status === 'active')?.title;

const isAtLimit = ({ state, wait }: RunView): boolean => state === 'executing' && wait === 'limit';

const shownState = ({ state, asks }: RunView): RunState => (asks ? 'waiting-user' : state);

export const toneOf = (view: RunView): Tone => TONES[shownState(view)];

/** `执行中 [2/5]`: the step that it is on, or at the end how many were done. */
function stateLine(lang: Lang, view: RunView): string {
  const t = runWords[lang];
  const { state, done, total, verdict, check } = view;
  const at = currentStep(view) === undefined ? done : Math.min(done + 1, total);
  const count = total > 1 ? ` [${at}/${total}]` : '';
  if (!verdict) return `${isAtLimit(view) ? limitWords[lang].waiting : t.states[shownState(view)]}${count}`;
  const failures = joined([view.failure, check && !check.ok && t.checkFailed]);
  return failures || `${t.states[state]}${count} · ${t.verdicts[verdict]}`;
}

export const heading = (lang: Lang, view: RunView): string => `${stateLine(lang, view)} · ${excerpt(view.title, 40)}`;

export const footer = (view: RunView, time: string): Block => note(`${view.where} · ${time} · ${view.id}`);

/** However long the run, the steps around the current one. */
function stepList(lang: Lang, steps: StepView[]): string {
  const t = runWords[lang];
  const current = steps.findIndex(({ status }) => status === 'active' || status === 'pending');
  const from = Math.max(0, Math.min(current < 0 ? steps.length : current - STEPS_BEFORE, steps.length - STEPS_SHOWN));
  const later = steps.length - from - STEPS_SHOWN;
  const lines = steps.slice(from, from + STEPS_SHOWN).map(({ title, status, tookMs = 0, answer }) => {
    const step = `${STEP_MARKS[status]} ${excerpt(title, 80)}`;
    return answer ? `${step} → ${excerpt(answer, 40)}` : joined([step, tookMs >= 1000 && duration(lang, tookMs)]);
  });
  return joined([from > 0 && t.earlier(from), ...lines, later > 0 && t.later(later)], '\n');
}

export const controlButton = (label: string, { id, calls }: RunView, wish: Wish, style?: ButtonStyle): Button =>
  choice(label, { action: 'run', data: { run: id, wish, calls } }, style);

/** The buttons that fit the state. */
export function runButtons(lang: Lang, view: RunView): Button[] {
  const t = runWords[lang];
  const { state, halting } = view;
  const proceed = controlButton(common[lang].proceed, view, 'continue', view.asks ? 'default' : 'primary');
  const cancel = controlButton(t.cancel, view, 'cancel', 'danger');
  if (state === 'completed' || state === 'cancelled' || halting === 'cancelled') return [];
  if (state === 'blocked') return [proceed, ...(view.skips ? [controlButton(t.skip, view, 'skip')] : []), cancel];
  if (state === 'paused') return [proceed, cancel];
  if (view.ask) return [cancel];
  return [
    halting ? proceed : controlButton(t.pause, view, 'pause'),
    controlButton(common[lang].stop, view, 'cancel', 'danger'),
  ];
}

export const blockerAdvice = (lang: Lang, { cause, suggestion }: BlockerView): string =>
  suggestion ?? runWords[lang].blockedBy[cause][1] ?? '';

/** What blocks it, how to recover, and what it does next. */
export function blockerBlocks(lang: Lang, view: RunView): Block[] {
  const t = runWords[lang];
  if (!view.blocker) return [];
  const { cause, detail, next, command: line, exitCode } = view.blocker;
  const [what = ''] = t.blockedBy[cause];
  const raw = [line && `$ ${excerpt(line, 300)}`, detail, exitCode && resultWords[lang].exit(exitCode)];
  return [
    ...(cause === 'declared' ? [text(detail)] : [text(what), code(joined(raw, '\n'))]),
    facts([[t.suggestion, blockerAdvice(lang, view.blocker)], next && [t.nextAction, excerpt(next, 80)]]),
  ];
}

export function runCard(lang: Lang, view: RunView): Card {
  const t = runWords[lang];
  const { state, retry, activity, output, wait, halting } = view;
  // The wait for a usage limit has an amber card of its own.
  return card(isAtLimit(view) ? 'neutral' : toneOf(view), heading(lang, view), [
    view.steps.length > 0 && text(stepList(lang, view.steps)),
    view.note && markdown(view.note),
    state === 'idle' && text(t.behind),
    wait && note(t.waits[wait]),
    halting && text(t.halting[halting]),
    retry && [text(t.retrying(retry.count, retry.limit)), code(excerpt(retry.error, 300))],
    activity && activityBlocks(lang, activity),
    output && code(lastLines(output, OUTPUT_LINES).slice(-1000)),
    blockerBlocks(lang, view),
    footer(view, turnWords[lang].elapsed(duration(lang, view.elapsedMs))),
    runButtons(lang, view),
  ]);
}

function besidesBlocks(lang: Lang, { besides }: RunView): Block[] {
  return (['others', 'check'] as const).flatMap((whose) => {
    const files = besides?.[whose] ?? [];
    return files.length > 0 ? fold(runWords[lang].besides[whose](files.length), [code(listed(lang, files))]) : [];
  });
}

export const REPAIR = 'repair-check';

/** Has an agent repair what the check of this run found. */
export const repairButton = (lang: Lang, run: string): Button =>
  shortcut(runWords[lang].repairIt, { action: REPAIR, data: run }, 'primary');

export function finalCard(lang: Lang, view: RunView): Card {
  const [t, words] = [runWords[lang], resultWords[lang]];
  const { state, check, changes, verdict, jobs = [] } = view;
  const failed = check !== undefined && !check.ok;
  const changed = Boolean(changes?.files.length);
  const unchecked = verdict === 'unverified' && !check;
  const isReady = state === 'completed' && changed && !failed && !view.failure;
  return card((failed || view.failure) && state === 'completed' ? 'failed' : TONES[state], heading(lang, view), [
    state === 'completed' && view.asker && mention([view.asker]),
    view.by && named([view.by], t.cancelledBy),
    (view.answer ?? view.note) && markdown(view.answer ?? view.note ?? ''),
    earlierBlocks(lang, view.earlier ?? [], Boolean(view.answer)),
    view.steps.length > 1 && fold(t.steps, [text(stepList(lang, view.steps))]),
    changes && changeBlocks(lang, changes),
    besidesBlocks(lang, view),
    commandBlocks(lang, view.commands ?? [], view.unlisted),
    check && text(`${STEP_MARKS[failed ? 'failed' : 'done']} ${t.check}: ${excerpt(check.command, 200)}`),
    failed && check.output && code(check.output),
    unchecked && note(t.noCheck),
    jobs.length > 0 && note(jobWords[lang].stillRunning),
    jobRows(lang, jobs),
    footer(view, words.took(duration(lang, view.elapsedMs))),
    failed && repairButton(lang, view.id),
    changed && changeButtons(lang, view.id),
    isReady && view.branch && shipButton(shipWords[lang].ship, view.branch),
    (failed || unchecked) && shortcut(failed ? t.recheck : t.checkIt, command('/check')),
    !changed && !failed && shortcut(t.runs, command('/runs')),
  ]);
}

/** What is left of the run's card when the result has a message of its own. */
export const movedOnCard = (lang: Lang, view: RunView): Card =>
  card('neutral', resultWords[lang].below, [note(`${excerpt(view.title)} · ${view.id}`)]);
