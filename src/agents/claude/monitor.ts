import { randomUUID } from 'node:crypto';
import type { Ask } from '../agent.ts';
import type { Status } from './home.ts';
import type { Parts } from './parts.ts';
import type { Screen } from './screen.ts';
import type { Turn } from './state.ts';
import { ENTER } from './terminal.ts';

const STARTING_MS = 80;
const SOON_MS = 200;
const WORKING_MS = 1000;
/** A turn that is raising hooks needs no look at its screen. */
const QUIET_MS = 500;
/** A dialog appears a moment before the hook that explains it. */
const DIALOG_MS = 600;
/** How long the program must stay idle after a stop, since it flickers between chained turns. */
const RESTED_MS = 150;
/** The same when more was expected. A failure's hook may come late. */
const IDLE_MS = 1200;
const FRESH_MS = 5000;

/**
 * Looks for what raises no hook: dialogs, Esc, retries, answers in the terminal. It wakes on a change of status,
 * and keeps a timer only while something is under way.
 */
export class Monitor {
  /** The screen at the last look, if it was needed. */
  screen?: Screen;
  private timer?: NodeJS.Timeout;
  private due = Number.POSITIVE_INFINITY;
  private looking = false;
  private wanted = false;
  private idleSince?: number;
  private dialogSince?: number;
  private shown?: string;
  private retry?: string;

  constructor(private readonly parts: Parts) {
    parts.over.addEventListener('abort', () => clearTimeout(this.timer));
  }

  wake(ms = SOON_MS): void {
    if (this.parts.over.aborted || Date.now() + ms >= this.due) return;
    clearTimeout(this.timer);
    this.due = Date.now() + ms;
    this.timer = setTimeout(() => void this.tick(), ms);
  }

  /** Something may have changed on the screen that the status does not show. */
  lookAtScreen(): void {
    this.wanted = true;
    this.wake();
  }

  private async tick(): Promise<void> {
    this.due = Number.POSITIVE_INFINITY;
    if (this.looking) return this.wake();
    this.looking = true;
    try {
      await this.look();
      const next = this.nextLook();
      if (next) this.wake(next);
    } catch (err) {
      this.parts.log.warn({ err }, 'could not look at Claude Code');
      this.wake(WORKING_MS);
    } finally {
      this.looking = false;
    }
  }

  private async look(): Promise<void> {
    const { file, spool, program, terminal, requests, turns, over } = this.parts;
    const { wanted } = this;
    const launched = file.data.program;
    this.wanted = false;
    const screen = launched && (wanted || this.needsScreen()) ? await terminal.read() : undefined;
    // Read before the spool: a stop's hook has finished by the time the status is idle.
    const status = program.status() ?? statusOn(screen);
    spool.drain();
    if (over.aborted || launched !== file.data.program) return;
    this.screen = screen;
    requests.sweep(program.status() ?? 'waiting');
    this.dialog(screen, wanted);
    if (screen?.kind === 'box' && screen.holdsUpDialog && requests.open().length === 0) await terminal.makeRoom();
    const { turn } = file.data;
    if (turn && screen?.kind === 'box') this.retrying(turn, screen.retry);
    const idle = status === 'idle' && statusOn(screen) !== 'busy' && !file.data.dialog;
    if (turn && idle) await this.idle(turn, screen);
    else this.idleSince = undefined;
    if (this.quiet() || !turn) turns.countUsage();
  }

  private quiet(): boolean {
    return Date.now() - this.parts.turns.lastEventAt > QUIET_MS;
  }

  /** A request from the main agent has a dialog of its own. A subagent's has one only in the foreground. */
  private dialogExplained(screen?: Screen): boolean {
    const subagents = screen?.kind === 'dialog' && screen.fromSubagent;
    const { requests } = this.parts;
    return requests.justAnswered() || requests.open().some((call) => !call.subagent || subagents);
  }

  private needsScreen(): boolean {
    const { ready, dialog, turn } = this.parts.file.data;
    const status = this.parts.program.status();
    if (!ready || dialog || this.dialogSince) return true;
    if (status === 'waiting') return !this.dialogExplained();
    return turn !== undefined && (this.quiet() || !status);
  }

  private nextLook(): number | undefined {
    const { file, program, requests, turns } = this.parts;
    const { ready, dialog, turn } = file.data;
    const watched = program.watchStatus();
    if (!ready) return Date.now() - turns.lastEventAt > FRESH_MS ? WORKING_MS : STARTING_MS;
    if (this.idleSince || (this.dialogSince && !dialog) || !requests.settled()) return SOON_MS;
    // The first few notices of a retry do not yet name the cause.
    if (this.screen?.kind === 'box' && this.screen.retry?.startsWith('API error')) return SOON_MS;
    if (requests.open().length > 0 && watched && program.status() === 'waiting') return undefined;
    if (turn || dialog || program.status() === 'waiting') return WORKING_MS;
    // The transcript, which holds the usage, lags the last hook.
    return Date.now() - turns.lastEventAt > FRESH_MS ? undefined : QUIET_MS;
  }

  private dialog(screen: Screen | undefined, afterKeys: boolean): void {
    const { file, host } = this.parts;
    const ask = this.dialogExplained(screen) ? undefined : askOn(screen);
    const { dialog } = file.data;
    if (dialog && !dialog.startsWith(ask?.kind ?? 'none')) this.closeDialog();
    this.dialogSince = ask && (this.dialogSince ?? Date.now());
    if (!ask || !this.dialogSince) return;
    // Before the first hook, the welcome banner is drawn a moment before the box.
    if (ask.kind === 'dialog' && !file.data.dialog && Date.now() - this.dialogSince < DIALOG_MS) return;
    // Clocks and spinners alone are not worth a new card.
    const shown = JSON.stringify(ask).replace(/[\d·✢✳✶✻✽*●]/g, '');
    if (shown === this.shown && !afterKeys) return;
    file.data.dialog ??= `${ask.kind}-${randomUUID()}`;
    file.save();
    host.emit({ type: 'request', id: file.data.dialog, ask });
    this.shown = shown;
  }

  closeDialog(): void {
    const { file, host } = this.parts;
    if (!file.data.dialog) return;
    host.emit({ type: 'request-closed', id: file.data.dialog });
    file.data.dialog = undefined;
    file.save();
    this.shown = undefined;
    this.dialogSince = undefined;
  }

  private retrying(turn: Turn, notice: string | undefined): void {
    const attempt = notice && `${turn.id} ${notice.replace(/ in [\dms ]+|(?<=^API error).*/, '')}`;
    if (!notice || attempt === this.retry) return;
    this.parts.host.emit({ turn: turn.id, type: 'retrying', notice });
    this.retry = attempt;
  }

  /** The program is idle, but no hook has ended the turn. */
  private async idle(turn: Turn, screen: Screen | undefined): Promise<void> {
    const { file, turns, terminal } = this.parts;
    if (turn.phase === 'sent' && screen?.kind === 'box' && screen.review && screen.typed && !turn.confirmed) {
      turn.confirmed = true;
      await terminal.type([ENTER]);
      return;
    }
    this.idleSince = Math.max(this.idleSince ?? Date.now(), turns.lastEventAt);
    // Background work that has finished may still have its result queued.
    const expecting = turn.phase !== 'resting' || turn.subagents || turn.background || turn.steering;
    if (Date.now() - this.idleSince < (expecting ? IDLE_MS : RESTED_MS)) return;
    const notice = screen?.kind === 'box' ? screen.notice : undefined;
    if (turn.phase === 'sent') {
      if (!notice?.includes(`Unknown command: /${turn.command}`)) return;
      turns.accept(turn);
    }
    if (turn.phase === 'resting') turns.answered(turn);
    else if (!notice || notice.includes('Interrupted') || !this.refused(turn, notice)) turns.end({ kind: 'stopped' });
    else turns.end({ kind: 'failed', error: notice, passing: false });
    this.idleSince = undefined;
    file.save();
  }

  /** Claude Code, or a hook of the user's, turned the prompt down. */
  private refused(turn: Turn, notice: string): boolean {
    return turn.command === 'compact' || /Unknown command|blocked|error|failed/i.test(notice);
  }
}

function statusOn(screen: Screen | undefined): Status | undefined {
  if (screen?.kind === 'box') return screen.working ? 'busy' : 'idle';
  return screen?.kind === 'dialog' ? 'waiting' : undefined;
}

function askOn(screen: Screen | undefined): Ask | undefined {
  if (screen?.kind === 'trust') return { kind: 'trust', folder: screen.folder };
  return screen?.kind === 'dialog' ? { kind: 'dialog', screen: screen.text } : undefined;
}
