import { setTimeout as delay } from 'node:timers/promises';
import { exitedAtStart, unusable } from '../../../cards/agents.ts';
import { TITLE } from './home.ts';
import type { Flags } from './launch.ts';
import type { Monitor } from './monitor.ts';
import type { ClaudeProcess } from './process.ts';
import { lastLines } from './screen.ts';
import type { Terminal } from './terminal.ts';
import type { Tracker } from './tracker.ts';

interface Dependencies {
  tracker: Tracker;
  program: Pick<ClaudeProcess, 'run'>;
  terminal: Pick<Terminal, 'read' | 'trust'>;
  monitor: Pick<Monitor, 'screen' | 'wake'>;
  over: AbortSignal;
}

/** The input box has been up for this long and no hook has run: something we cannot read has disabled them. */
const NO_HOOKS_MS = 15_000;

/** From launching Claude Code to its first hook. The monitor raises whatever dialogs come in between. */
export class Startup {
  private waiting = false;
  private dead = false;
  private trusting?: Promise<void>;

  constructor(private readonly deps: Dependencies) {}

  /** `spared` are process groups that outlive the program that ran before. */
  async launch(flags: Flags, spared: number[] = [], conversation: 'same' | 'new' = 'same'): Promise<void> {
    await this.deps.program.run(flags, conversation, spared);
    if ((await this.ready()) === 'no conversation') await this.launch(flags, spared, 'new');
  }

  /** Claude Code exits when asked to resume a transcript that has no messages. */
  async ready(): Promise<'no conversation' | undefined> {
    const { tracker, terminal, monitor, over } = this.deps;
    this.waiting = true;
    this.dead = false;
    this.trusting = undefined;
    monitor.screen = undefined;
    monitor.wake(0);
    for (let boxSince = Date.now(); !tracker.notes.ready; ) {
      await delay(tracker.notes.dialog && !this.trusting ? 200 : 10);
      over.throwIfAborted();
      const screen = this.dead ? await terminal.read() : monitor.screen;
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
    if (tracker.notes.dialog?.startsWith('trust')) tracker.dispatch({ type: 'dialog-closed' });
    return undefined;
  }

  trust(): Promise<void> {
    this.trusting ??= this.deps.terminal.trust();
    return this.trusting;
  }

  /** Call when the program has died. True if a start was waiting for it, which then reports the failure. */
  failedByDeath(): boolean {
    this.dead = this.waiting && !this.deps.tracker.notes.ready;
    return this.dead;
  }
}
