import { setTimeout as delay } from 'node:timers/promises';
import { exitedAtStart, unusable } from '../../../cards/agents.ts';
import { TITLE } from './home.ts';
import type { Monitor } from './monitor.ts';
import type { Parts } from './parts.ts';
import { lastLines } from './screen.ts';
import type { Flags } from './state.ts';

/** The input box has been up for this long and no hook has run: something we cannot read has disabled them. */
const NO_HOOKS_MS = 15_000;

/** From launching Claude Code to its first hook. The monitor raises whatever dialogs come in between. */
export class Startup {
  private waiting = false;
  private dead = false;
  private trusting?: Promise<void>;

  constructor(
    private readonly parts: Parts,
    private readonly monitor: Monitor,
  ) {}

  async launch(flags: Flags, conversation?: 'new'): Promise<void> {
    await this.parts.program.run(flags, conversation);
    if ((await this.ready()) === 'no conversation') await this.launch(flags, 'new');
  }

  /** Claude Code exits when asked to resume a transcript that has no messages. */
  async ready(): Promise<'no conversation' | undefined> {
    const { file, terminal, turns, over } = this.parts;
    this.waiting = true;
    this.dead = false;
    this.trusting = undefined;
    turns.lastEventAt = Date.now();
    this.monitor.screen = undefined;
    this.monitor.wake(0);
    for (let boxSince = Date.now(); !file.data.ready; ) {
      await delay(file.data.dialog && !this.trusting ? 200 : 10);
      over.throwIfAborted();
      const screen = this.dead ? await terminal.read() : this.monitor.screen;
      if (screen?.kind === 'exited' && screen.noConversation) return 'no conversation';
      // Our Yes to the trust dialog can land as No on a stalled machine. Like a kill, that is worth another try.
      if (screen?.kind === 'exited' && !screen.bySignal && !this.trusting)
        throw exitedAtStart(TITLE, lastLines(screen));
      if (screen?.kind === 'exited' || this.dead) throw new Error(`${TITLE} ended as it started`);
      if (screen?.kind !== 'box') boxSince = Date.now();
      if (Date.now() - boxSince > NO_HOOKS_MS) {
        throw unusable(TITLE, { state: 'hooks-disabled', fix: 'disableAllHooks, allowManagedHooksOnly' });
      }
    }
    this.waiting = false;
    if (file.data.dialog?.startsWith('trust')) this.monitor.closeDialog();
    return undefined;
  }

  trust(): Promise<void> {
    this.trusting ??= this.parts.terminal.trust();
    return this.trusting;
  }

  /** The program has died. Whether that fails a start, which then reports it. */
  failedByDeath(): boolean {
    this.dead = this.waiting && !this.parts.file.data.ready;
    return this.dead;
  }
}
