import type { Log } from '../../log.ts';
import type { Host, Launch } from '../agent.ts';
import type { Memory } from './memory.ts';
import type { Server } from './server.ts';

/** What the pieces of one driver share. */
export interface Parts {
  launch: Launch;
  host: Host;
  memory: Memory;
  server: Server;
  log: Log;
}
