import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { userHome } from '../../env.ts';
import { pollUntil } from '../../poll.ts';
import type { PaneInput } from '../../tmux/tmux.ts';
import type { Launch, Prompt } from '../agent.ts';
import { TITLE } from './home.ts';
import { isEnterRebound, usesVim } from './keyboard.ts';
import type { Monitor } from './monitor.ts';
import { type ClaudeProcess, noteOf } from './process.ts';
import type { Screen } from './screen.ts';
import { expectsMenu } from './state/looks.ts';
import type { AgentTurn } from './state/notes.ts';
import { asking } from './state/requests.ts';
import { ENTER, isEmpty, type Terminal } from './terminal.ts';
import type { Tracker } from './tracker.ts';
import { typing, visible } from './typing.ts';

interface Dependencies {
  launch: Launch;
  tracker: Tracker;
  program: Pick<ClaudeProcess, 'status' | 'commandsLoaded'>;
  terminal: Terminal;
  monitor: Pick<Monitor, 'lookAtScreen'>;
  over: AbortSignal;
}

/** After this long, a screen that shows no work outweighs a status that says busy. */
const TRUST_STATUS_MS = 3000;
const PASTE_MS = 5000;
const CLEAR_MS = 20_000;
const ESCAPE_MS = 1500;
const REDRAW_MS = 1000;
/** `/reload-skills` reports success about a second before a new command works, and nothing shows when it does. */
const RELOAD_MS = 3000;
/** Each Esc ends one prompt, and starts the next that was queued. */
const ESCAPES = 4;

const modeOf = (auto: boolean | undefined): string => (auto ? 'auto' : 'manual');

/** Types into Claude Code when it is free to listen, and never into anything but its input box. */
export class Composer {
  private readonly changingMode = pLimit(1);
  /** Read once, since one of its files can be megabytes long. */
  private vim?: boolean;

  constructor(private readonly deps: Dependencies) {}

  /**
   * Waits out other turns, dialogs and slow hooks, until `attempt` succeeds. The first try is at once.
   * `turn` is the one that waits, and is told why if it takes long.
   */
  async whenFree(signal: AbortSignal, turn?: string, attempt = async (): Promise<boolean> => true): Promise<void> {
    const { tracker, program, terminal, monitor } = this.deps;
    const since = Date.now();
    for (let gap = 2; ; gap = Math.min(gap * 1.3, 250)) {
      signal.throwIfAborted();
      if (this.hasNoTurn() && tracker.notes.ready && !tracker.notes.dialog && !expectsMenu(tracker.state, Date.now())) {
        const idle = (program.status() ?? 'idle') === 'idle';
        const screen = !idle && Date.now() - since > TRUST_STATUS_MS ? await terminal.read() : undefined;
        const box = screen?.kind === 'box' ? screen : undefined;
        if ((idle || (box && !box.working)) && (await attempt())) return;
        if (turn && box?.working) tracker.dispatch({ type: 'held-up', turn, notice: box.runningHook ?? 'busy' });
        if (idle || screen) monitor.lookAtScreen();
      }
      await delay(gap, undefined, { signal });
    }
  }

  async prompt(prompt: Prompt, signal: AbortSignal): Promise<void> {
    await this.whenFree(signal, prompt.turn, () => this.send(prompt, signal));
  }

  async steer(text: string): Promise<boolean> {
    const { tracker, program } = this.deps;
    if (!tracker.spool.drain()) return false;
    const { turn, dialog } = tracker.notes;
    if (!turn || turn.phase === 'sent' || turn.command === 'compact') return false;
    // While a question is open, text would be taken for its answer.
    if (dialog || asking(tracker.notes).some((call) => !call.subagent) || program.status() === 'waiting') return false;
    tracker.dispatch({ type: 'steering' });
    const sent = await this.submit(this.inputs(visible(text)));
    if (!sent) tracker.dispatch({ type: 'not-steered' });
    return sent;
  }

  /** Submits what the box holds, when Claude Code asks for a second Enter. */
  confirm(): Promise<boolean> {
    return this.enter([], [], (all) => this.deps.terminal.type(all));
  }

  /** Jobs run on, and wake the agent in the new conversation. */
  async clear(): Promise<void> {
    const { tracker, over } = this.deps;
    const before = tracker.notes.conversation;
    await this.whenFree(over, undefined, () => this.submit(this.inputs('', 'clear')));
    const cleared = (): boolean => tracker.spool.drain() && tracker.notes.conversation !== before;
    if (!(await this.until(cleared, CLEAR_MS))) throw new Error(`${TITLE} did not start a new conversation`);
  }

  async reloadCommands(turn: string, signal: AbortSignal): Promise<void> {
    await this.whenFree(signal, turn, () => this.submit(this.inputs('', 'reload-skills')));
    await delay(RELOAD_MS, undefined, { signal });
    this.deps.program.commandsLoaded();
  }

  /** Leaves plan mode, or a mode chosen at the desk, for the one that the chat's turns run in. */
  chooseMode(auto = this.deps.tracker.notes.program?.auto): Promise<void> {
    return this.changingMode(() => this.deps.terminal.chooseMode(modeOf(auto)));
  }

  /** Whether Esc was seen to have its whole effect. If not, any of it may yet land in the next prompt. */
  async escape(id: string): Promise<boolean> {
    const { tracker, terminal } = this.deps;
    const turn = (): AgentTurn | undefined => (tracker.notes.turn?.id === id ? tracker.notes.turn : undefined);
    if (!(await this.until(() => turn()?.phase !== 'sent', ESCAPE_MS))) return false;
    // The screen lags the hook, and may still show the prompt in the box.
    const drawn = await terminal.until((screen) => screen.kind !== 'box' || screen.working, REDRAW_MS);
    const before = drawn ?? (await terminal.read());
    if (!turn() || (turn()?.phase === 'resting' && this.isIdle(before))) return true;
    await terminal.press('Escape');
    // Before any output, Esc puts the prompt back in the box, a moment after the program looks idle.
    const settled = (screen: Screen): boolean =>
      this.isIdle(screen) && (!isEmpty(screen) || Boolean((turn() ?? { spoke: true }).spoke));
    if (!(await terminal.until(settled, ESCAPE_MS))) return false;
    // A draft that was there before belongs to the person at the desk, so it stays.
    return !isEmpty(before) || terminal.erase();
  }

  /** Stops the main agent, its queued prompts and its subagents. Resolves whether all was then seen to be idle. */
  async stopEverything(subagents: boolean): Promise<boolean> {
    const { terminal } = this.deps;
    const before = await terminal.read();
    for (let round = 0, screen = before; round < ESCAPES; round++) {
      // Pressing Esc twice in an idle program would open its rewind dialog.
      if (screen.kind !== 'box' || screen.text.includes('esc to interrupt')) await terminal.escape();
      if (subagents) await terminal.stopSubagents();
      await terminal.until((now) => this.isIdle(now), REDRAW_MS);
      // It looks idle for a moment before a queued prompt starts, or a stopped one comes back to the box.
      await delay(REDRAW_MS / 2);
      screen = await terminal.read();
      if (this.isIdle(screen)) return !isEmpty(before) || terminal.erase();
    }
    return false;
  }

  private isIdle(screen: Screen): boolean {
    return screen.kind === 'box' && !screen.working && (this.deps.program.status() ?? 'idle') === 'idle';
  }

  private hasNoTurn(): boolean {
    const { tracker } = this.deps;
    return tracker.spool.drain() && !tracker.notes.turn;
  }

  private until(holds: () => boolean, limitMs: number): Promise<boolean> {
    return pollUntil(holds, { everyMs: 10, limitMs, signal: this.deps.over });
  }

  private async leaveNormalMode(): Promise<void> {
    const { launch, terminal } = this.deps;
    this.vim ??= usesVim(launch.env, launch.cwd);
    if (this.vim) await terminal.leaveNormalMode();
  }

  private async submit(inputs: PaneInput[]): Promise<boolean> {
    const { terminal } = this.deps;
    await this.leaveNormalMode();
    return this.enter(
      inputs,
      [],
      async (all) => (await terminal.typeAtOnce(all)) || ((await terminal.makeRoom()) && terminal.type(all)),
    );
  }

  /** Types `inputs` and submits them. `withEnter` reaches tmux in the same step as the key that submits. */
  private async enter(
    inputs: PaneInput[],
    withEnter: PaneInput[],
    type: (all: PaneInput[]) => Promise<boolean>,
  ): Promise<boolean> {
    const { launch, terminal } = this.deps;
    if (!isEnterRebound(launch.env)) return type([...inputs, ...withEnter, ENTER]);
    return (inputs.length === 0 || (await type(inputs))) && terminal.submitByChord(withEnter);
  }

  private async send(prompt: Prompt, signal: AbortSignal): Promise<boolean> {
    const { terminal } = this.deps;
    const { text, command, images } = prompt;
    const auto = prompt.policy.kind === 'auto';
    await this.leaveNormalMode();
    const inputs = images.length === 0 ? this.inputs(text, command) : undefined;
    if (inputs && (await this.commit(prompt, inputs, (all) => terminal.typeAtOnce(all, modeOf(auto))))) return true;
    if (!(await terminal.makeRoom())) return false;
    await this.chooseMode(auto);
    if (inputs) return !signal.aborted && this.commit(prompt, inputs, (all) => terminal.type(all));
    if (command) {
      await terminal.type(this.inputs('', command));
      await terminal.until((screen) => screen.kind !== 'box' || screen.typed !== '', PASTE_MS);
    }
    if (!(await terminal.attach(images)) || signal.aborted) return false;
    return this.commit(prompt, text.trim() ? this.inputs(text) : [], (all) => terminal.type(all));
  }

  /** Notes the prompt first, and marks the pane together with the Enter, so a restarted bot knows if it was sent. */
  private async commit(
    prompt: Prompt,
    inputs: PaneInput[],
    type: (all: PaneInput[]) => Promise<boolean>,
  ): Promise<boolean> {
    const { tracker, over } = this.deps;
    if (!this.hasNoTurn() || over.aborted) return false;
    tracker.dispatch({ type: 'sending', prompt });
    const sent = await this.enter(inputs, [{ note: noteOf(prompt.turn) }], type);
    if (!sent) tracker.dispatch({ type: 'unsent' });
    return sent;
  }

  private inputs(text: string, command?: string): PaneInput[] {
    const { launch, tracker } = this.deps;
    const folders = [...new Set([launch.cwd, tracker.notes.cwd ?? launch.cwd])];
    return typing(text, { project: launch.cwd, folders, home: userHome(launch.env) }, command);
  }
}
