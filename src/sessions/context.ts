import type { Clock } from '../clock.ts';
import type { Log } from '../log.ts';
import type { StateMachine } from './machine/machine.ts';
import type { Poster } from './poster.ts';

/** What every part of a session is given. Each lists for itself what else it needs. */
export interface SessionContext {
  machine: StateMachine;
  poster: Poster;
  /** Its timers stop firing once the machine has halted. */
  clock: Clock;
  /** Its lines name the chat and the project. */
  log: Log;
}
