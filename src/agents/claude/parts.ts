import type { Log } from '../../log.ts';
import type { Host, Launch } from '../agent.ts';
import type { Program } from './program.ts';
import type { Requests } from './requests.ts';
import type { Spool } from './spool.ts';
import type { StateFile } from './state.ts';
import type { Terminal } from './terminal.ts';
import type { Turns } from './turns.ts';

/** The parts of one driver, for those that work with several. */
export interface Parts {
  launch: Launch;
  host: Host;
  log: Log;
  file: StateFile;
  spool: Spool;
  program: Program;
  terminal: Terminal;
  requests: Requests;
  turns: Turns;
  /** Aborts when the driver is done with the program. */
  over: AbortSignal;
}
