import { homedir } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import type { Input } from '../../tmux/tmux.ts';
import type { Prompt } from '../agent.ts';
import { TITLE } from './home.ts';
import type { Monitor } from './monitor.ts';
import type { Parts } from './parts.ts';
import { noteOf } from './program.ts';
import type { Screen } from './screen.ts';
import type { Turn } from './state.ts';
import { ENTER, isEmpty } from './terminal.ts';
import { typing, visible } from './typing.ts';

/** After this long, a screen that shows no work outweighs a status that says busy. */
const TRUST_STATUS_MS = 3000;
const PASTE_MS = 5000;
const CLEAR_MS = 20_000;
const ESCAPE_MS = 1500;
const REDRAW_MS = 1000;

/** Types into Claude Code when it is free to listen, and never into anything but its input box. */
export class Composer {
  constructor(
    private readonly parts: Parts,
    private readonly monitor: Monitor,
  ) {}

  /** Waits out turns at the desk and dialogs, until `attempt` succeeds. The first try is at once. */
  async whenFree(signal: AbortSignal, attempt: () => Promise<boolean> = async () => true): Promise<void> {
    const { file, spool, program, terminal } = this.parts;
    const since = Date.now();
    for (let gap = 2; ; gap = Math.min(gap * 1.3, 250)) {
      signal.throwIfAborted();
      spool.drain();
      const { turn, dialog, ready } = file.data;
      if (ready && !turn && !dialog) {
        const idle = (program.status() ?? 'idle') === 'idle';
        const screen = !idle && Date.now() - since > TRUST_STATUS_MS ? await terminal.read() : undefined;
        if ((idle || (screen?.kind === 'box' && !screen.working)) && (await attempt())) return;
        if (idle || screen) this.monitor.lookAtScreen();
      }
      await delay(gap, undefined, { signal });
    }
  }

  async prompt(prompt: Prompt, signal: AbortSignal): Promise<void> {
    await this.whenFree(signal, () => this.send(prompt, signal));
  }

  async steer(text: string): Promise<boolean> {
    const { file, spool, program, requests } = this.parts;
    spool.drain();
    const { turn, dialog } = file.data;
    if (!turn || turn.phase === 'sent' || turn.command === 'compact') return false;
    // While a question is open, text would be taken for its answer.
    if (dialog || requests.open().some((call) => !call.subagent) || program.status() === 'waiting') return false;
    // Text that misses the last tool result runs afterwards, with a stop of its own.
    Object.assign(turn, { steering: true, lingers: true });
    file.save();
    this.parts.turns.lastEventAt = Date.now();
    const sent = await this.submit(this.inputs(visible(text)));
    if (!sent) turn.steering = false;
    return sent;
  }

  async clear(): Promise<void> {
    const { file, spool, over } = this.parts;
    const before = file.data.conversation;
    await this.whenFree(over, () => this.submit(this.inputs('', 'clear')));
    const cleared = (): boolean => {
      spool.drain();
      return file.data.conversation !== before;
    };
    if (!(await this.until(cleared, CLEAR_MS))) throw new Error(`${TITLE} did not start a new conversation`);
  }

  /** Whether Esc was seen to have its whole effect. If not, any of it may yet land in the next prompt. */
  async escape(turn: Turn): Promise<boolean> {
    const { file, program, terminal } = this.parts;
    if (!(await this.until(() => turn.phase !== 'sent', ESCAPE_MS))) return false;
    // The screen lags the hook, and may still show the prompt in the box.
    const drawn = await terminal.until((screen) => screen.kind !== 'box' || screen.working, REDRAW_MS);
    const before = drawn ?? (await terminal.read());
    if (file.data.turn !== turn) return true;
    await terminal.press('Escape');
    // Before any output, Esc puts the prompt back in the box, a moment after the program looks idle.
    const settled = (screen: Screen): boolean =>
      screen.kind === 'box' &&
      !screen.working &&
      (program.status() ?? 'idle') === 'idle' &&
      Boolean(turn.spoke || screen.typed);
    if (!(await terminal.until(settled, ESCAPE_MS))) return false;
    // A draft that was already there is somebody's own.
    return !isEmpty(before) || terminal.erase();
  }

  private async until(holds: () => boolean, limitMs: number): Promise<boolean> {
    const deadline = Date.now() + limitMs;
    while (!holds() && Date.now() < deadline) await delay(10, undefined, { signal: this.parts.over });
    return holds();
  }

  private async submit(inputs: Input[]): Promise<boolean> {
    const { terminal } = this.parts;
    const all = [...inputs, ENTER];
    return (await terminal.typeAtOnce(all)) || ((await terminal.makeRoom()) && (await terminal.type(all)));
  }

  private async send(prompt: Prompt, signal: AbortSignal): Promise<boolean> {
    const { terminal } = this.parts;
    const { text, command, images } = prompt;
    if (images.length === 0) {
      const inputs = this.inputs(text, command);
      if (await this.commit(prompt, inputs, (all) => terminal.typeAtOnce(all))) return true;
      return (await terminal.makeRoom()) && !signal.aborted && this.commit(prompt, inputs, (all) => terminal.type(all));
    }
    if (!(await terminal.makeRoom())) return false;
    if (command) {
      await terminal.type(this.inputs('', command));
      await terminal.until((screen) => screen.kind !== 'box' || screen.typed !== '', PASTE_MS);
    }
    if (!(await terminal.attach(images)) || signal.aborted) return false;
    return this.commit(prompt, text.trim() ? this.inputs(text) : [], (all) => terminal.type(all));
  }

  /** The record comes first and the pane's note goes with the Enter, so a restarted bot can tell how far this got. */
  private async commit(prompt: Prompt, inputs: Input[], type: (all: Input[]) => Promise<boolean>): Promise<boolean> {
    const { file, spool, turns, over } = this.parts;
    spool.drain();
    if (file.data.turn || over.aborted) return false;
    turns.sending(prompt);
    const sent = await type([...inputs, { note: noteOf(prompt.turn) }, ENTER]);
    if (!sent) turns.unsent();
    return sent;
  }

  private inputs(text: string, command?: string): Input[] {
    const { launch, file } = this.parts;
    const folders = [...new Set([launch.cwd, file.data.cwd ?? launch.cwd])];
    return typing(text, { project: launch.cwd, folders, home: launch.env.HOME ?? homedir() }, command);
  }
}
