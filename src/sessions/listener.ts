import type { AgentEvent, Tokens } from '../agents/agent.ts';
import type { Clock } from '../clock.ts';
import type { Log } from '../log.ts';
import type { Accounts } from './accounts.ts';
import type { Gate } from './gate.ts';
import type { StateMachine } from './machine/machine.ts';
import type { Program } from './program.ts';
import type { Results } from './results.ts';
import type { Sender } from './sender.ts';
import type { Switcher } from './switcher.ts';
import type { Usage } from './usage.ts';
import type { Waiter } from './waiter.ts';

/** Usage arrives just before the answer. It is stored a little later, so that the write does not delay the answer. */
const USAGE_DELAY_MS = 25;

interface Dependencies {
  machine: StateMachine;
  program: Pick<Program, 'end'>;
  gate: Pick<Gate, 'callEnded' | 'noteEdit'>;
  sender: Pick<Sender, 'lose'>;
  switcher: Pick<Switcher, 'inUse'>;
  waiter: Pick<Waiter, 'hear'>;
  results: Pick<Results, 'has' | 'get'>;
  accounts: Pick<Accounts, 'noteQuota'>;
  usage: Pick<Usage, 'add'>;
  clock: Clock;
  log: Log;
  /** Runs a write. If that fails, it is reported and not thrown. */
  guarded(write: () => void): void;
}

/** Hands each event from a session's driver to the part that it concerns. Most go to the state machine. */
export class DriverListener {
  constructor(private readonly deps: Dependencies) {}

  hear(event: AgentEvent): void {
    const { machine, program, gate, sender, switcher, waiter, results, accounts, log, guarded } = this.deps;
    if (event.type === 'usage') {
      this.count(event.turn, event.tokens);
    } else if (event.type === 'quota') {
      accounts.noteQuota(switcher.inUse({}), event.windows);
    } else if (event.type === 'lost') {
      log.warn({ session: machine.record.name, detail: event.detail }, 'an agent was lost');
      void program.end({ kind: 'lost' });
      sender.lose(event.detail);
    } else {
      // After a restart, a driver may tell again of a turn that has been reported.
      if ((event.type === 'desk' || event.type === 'woke') && results.has(event.turn)) return;
      if (event.type === 'tool-done') gate.callEnded();
      if (event.type === 'tool-done' && event.ok && event.call.kind === 'edit') {
        guarded(() => gate.noteEdit(event.turn, event.call));
      }
      const waits = 'turn' in event && waiter.hear(event);
      if (!waits) machine.dispatch(event);
    }
  }

  /** Tokens may be reported after their turn has gone, or after an attempt at it has been given up. */
  private count(attempt: string, tokens: Tokens): void {
    const { machine, clock, usage, results, guarded } = this.deps;
    const id = attempt.replace(/#\d+$/, '');
    clock.after(USAGE_DELAY_MS, () =>
      guarded(() => {
        const { turns, agent, checkout } = machine.record;
        const person = (turns.find((turn) => turn.id === id) ?? results.get(id))?.asker;
        usage.add({ agent, project: checkout.project, person, tokens });
      }),
    );
  }
}
