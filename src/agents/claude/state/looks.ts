// What raises no hook, and shows only in the status or on the screen: dialogs, Esc, retries, answers in the terminal.
import type { Ask, Outcome } from '../../agent.ts';
import type { Status } from '../home.ts';
import type { Screen } from '../screen.ts';
import { endVanishedJobs, hasVanished, running } from './jobs.ts';
import { lacksMessages } from './messages.ts';
import type { AgentTurn } from './notes.ts';
import { asking, closeAnsweredAtDesk, justAnswered, requestsSettled } from './requests.ts';
import { type DriverState, type DriverStep, emit } from './state.ts';
import { accept, end, endAnswered, failure } from './turns.ts';

export interface Look {
  /** Absent if it was not needed. */
  screen?: Screen;
  /** From before the spool was read: a stop's hook has finished by the time the status is idle. */
  statusBefore?: Status;
  status?: Status;
  /** Someone has pressed keys, so a dialog is shown again even if it looks the same. */
  afterKeys: boolean;
}

const STARTING_MS = 80;
export const SOON_MS = 200;
export const WORKING_MS = 1000;
/** A turn that is raising hooks needs no look at its screen. */
const QUIET_MS = 500;
/** A dialog appears a moment before the hook that explains it. */
const DIALOG_MS = 600;
/** How long the program must stay idle after a stop, since it flickers between chained turns. */
const RESTED_MS = 150;
/** How long it must stay idle when more work was expected. */
const IDLE_MS = 1200;
/** How long when the screen shows a failure, and neither a hook nor the transcript has said of which kind. */
const FAILURE_MS = 30_000;
const FRESH_MS = 5000;

export function looked(step: DriverStep, { screen, statusBefore, status, afterKeys }: Look): void {
  const { notes, live } = step;
  const { turn } = notes;
  const box = screen?.kind === 'box' ? screen : undefined;
  closeAnsweredAtDesk(step, status ?? 'waiting');
  followDialog(step, screen, afterKeys);
  if (screen?.kind === 'limit-menu') {
    step.effects.push({ type: 'close-limit-menu' });
    live.menuDueBy = undefined;
  }
  if (box?.holdsUpDialog && asking(notes).length === 0) step.effects.push({ type: 'make-room' });
  if (turn && box?.retry) showNotice(step, turn.id, 'retrying', box.retry);
  else if (turn && box?.runningHook) showNotice(step, turn.id, 'busy', box.runningHook);
  // A command such as /review runs in a subagent of its own, and no hook says so.
  const isForked = box?.notice?.startsWith('Running in the background as');
  if (turn?.command && turn.phase === 'working' && turn.answer === undefined && isForked) turn.subagents = true;
  const idle = (statusBefore ?? statusOn(screen)) === 'idle' && statusOn(screen) !== 'busy' && !notes.dialog;
  live.idleSince = idle ? Math.max(live.idleSince ?? step.now, live.lastEventAt) : undefined;
  if (live.idleSince === undefined) return;
  if (turn) idleInTurn(step, turn, box, step.now - live.idleSince);
  else if (step.now - live.idleSince >= IDLE_MS) atRest(step);
}

export const isQuiet = ({ live }: DriverState, now: number): boolean => now - live.lastEventAt > QUIET_MS;

/** Keys that arrive as the limit menu opens go to the menu, although the box was still on the screen. */
export const expectsMenu = ({ live }: DriverState, now: number): boolean => now < (live.menuDueBy ?? 0);

export function needsScreen(state: DriverState, status: Status | undefined, now: number): boolean {
  const { ready, dialog, turn } = state.notes;
  if (!ready || dialog || state.live.dialogSince) return true;
  if (status === 'waiting') return !dialogExplained(state, now);
  return turn !== undefined && (isQuiet(state, now) || !status);
}

/** How soon to look again. Never, if a hook or a change of status will tell; `watched` says that the latter would. */
export function nextLook(state: DriverState, look: Look, watched: boolean, now: number): number | undefined {
  const { notes, live } = state;
  const { ready, dialog, turn } = notes;
  const fresh = now - live.lastEventAt <= FRESH_MS;
  const jobs = running(notes);
  const jobsNeedLook = jobs.some((job) => job.output || hasVanished(job));
  if (!ready) return fresh ? STARTING_MS : WORKING_MS;
  if ((turn && live.idleSince) || (live.dialogSince && !dialog) || !requestsSettled(state)) return SOON_MS;
  // The first few notices of a retry do not yet name the cause.
  if (look.screen?.kind === 'box' && look.screen.retry?.startsWith('API error')) return SOON_MS;
  if (asking(notes).length > 0 && watched && look.status === 'waiting' && !jobsNeedLook) return undefined;
  if (turn || dialog || look.status === 'waiting') return WORKING_MS;
  // The transcript, which holds the usage, lags the last hook.
  if (fresh) return QUIET_MS;
  return jobsNeedLook ? WORKING_MS : undefined;
}

/** Tells the session once of each retry or slow hook, although the notice's countdown keeps changing. */
export function showNotice(step: DriverStep, turn: string, type: 'retrying' | 'busy', notice: string): void {
  const gist = `${turn} ${notice.replace(/ in [\dms ]+|(?<=^API error).*/, '')}`;
  if (gist !== step.live.shownNotice) emit(step, { turn, type, notice });
  step.live.shownNotice = gist;
}

export function closeDialog(step: DriverStep): void {
  const { notes, live } = step;
  if (!notes.dialog) return;
  emit(step, { type: 'request-closed', id: notes.dialog });
  notes.dialog = undefined;
  live.shownDialog = undefined;
  live.dialogSince = undefined;
}

/** A request from the main agent has a dialog of its own. A subagent's has one only in the foreground. */
function dialogExplained(state: DriverState, now: number, screen?: Screen): boolean {
  const fromSubagent = screen?.kind === 'dialog' && screen.fromSubagent;
  return justAnswered(state, now) || asking(state.notes).some((call) => !call.subagent || fromSubagent);
}

function followDialog(step: DriverStep, screen: Screen | undefined, afterKeys: boolean): void {
  const { notes, live, now } = step;
  const ask = dialogExplained(step, now, screen) ? undefined : askOn(screen);
  if (!ask || !notes.dialog?.startsWith(ask.kind)) closeDialog(step);
  live.dialogSince = ask && (live.dialogSince ?? now);
  if (!ask || !live.dialogSince) return;
  // Before the first hook, the welcome banner is drawn a moment before the box.
  if (ask.kind === 'dialog' && !notes.dialog && now - live.dialogSince < DIALOG_MS) return;
  // Clocks and spinners alone are not worth a new card.
  const shown = JSON.stringify(ask).replace(/[\d·✢✳✶✻✽*●]/g, '');
  if (shown === live.shownDialog && !afterKeys) return;
  notes.dialog ??= `${ask.kind}-${notes.program?.pid}-${now}`;
  emit(step, { type: 'request', id: notes.dialog, ask });
  live.shownDialog = shown;
}

/** The program is idle, but no hook has ended the turn. */
function idleInTurn(
  step: DriverStep,
  turn: AgentTurn,
  box: Extract<Screen, { kind: 'box' }> | undefined,
  ms: number,
): void {
  const notice = box?.notice ?? '';
  if (turn.phase === 'sent' && box?.review && box.typed && !turn.confirmed) {
    turn.confirmed = true;
    step.effects.push({ type: 'press-enter' });
    return;
  }
  // A report raises no hook at all.
  if (turn.phase === 'sent' && turn.answer) {
    accept(step, turn);
    endAnswered(step);
    return;
  }
  if (ms < idleMsToEnd(step, turn, notice)) return;
  // Turning a stopped job's prompt away also drops those that came due with it.
  if (turn.wokenBy?.length && !turn.spoke && turn.phase === 'working' && notice.includes('blocked by hook')) {
    step.effects.push({ type: 'send-again', text: turn.wokenBy.splice(0).join('\n\n') });
    return;
  }
  if (turn.phase === 'sent') {
    if (!notice.includes(`Unknown command: /${turn.command}`)) return;
    accept(step, turn);
  }
  if (turn.id === step.live.interrupting) end(step, { kind: 'stopped' });
  else if (turn.phase === 'resting') endAnswered(step);
  else end(step, outcomeWithoutStop(turn, notice));
}

function idleMsToEnd(state: DriverState, turn: AgentTurn, notice: string): number {
  if (turn.phase !== 'resting') return notice.startsWith('API Error') && !turn.failure ? FAILURE_MS : IDLE_MS;
  // A subagent that has finished may still have its result queued.
  const expecting = turn.subagents || turn.steered === 'typed' || turn.typedAtDesk.length > 0;
  return expecting || lacksMessages(state, turn.answer ?? '') ? IDLE_MS : RESTED_MS;
}

function outcomeWithoutStop(turn: AgentTurn, notice: string): Outcome {
  if (notice.includes('Interrupted')) return { kind: 'stopped' };
  if (turn.failure) return failure(turn.failure);
  if (/^.*(blocked|stopped) by hook/.test(notice)) {
    const error = notice.replace(/\nOriginal prompt:.*/s, '');
    return { kind: 'failed', error, retryable: false, cause: 'hook' };
  }
  // Claude Code itself turned the prompt down.
  const refused = notice && (turn.command === 'compact' || /Unknown command|blocked|error|failed/i.test(notice));
  return refused ? { kind: 'failed', error: notice, retryable: false } : { kind: 'stopped' };
}

/** Nothing runs and nothing is queued, so what no turn has claimed by now never will be. */
function atRest(step: DriverStep): void {
  const { notes } = step;
  endVanishedJobs(step);
  if (notes.written.length > 0) notes.written = [];
  for (const promptId of Object.keys(notes.shellInputs)) delete notes.shellInputs[promptId];
}

function statusOn(screen: Screen | undefined): Status | undefined {
  if (screen?.kind === 'box') return screen.working ? 'busy' : 'idle';
  return screen?.kind === 'dialog' ? 'waiting' : undefined;
}

function askOn(screen: Screen | undefined): Ask | undefined {
  if (screen?.kind === 'trust') return { kind: 'trust', folder: screen.folder };
  return screen?.kind === 'dialog' ? { kind: 'dialog', screen: screen.text } : undefined;
}
