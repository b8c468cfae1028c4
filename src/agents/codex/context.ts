import type { Log } from '../../log.ts';
import type { Host, Launch } from '../agent.ts';
import type { Memory } from './memory.ts';
import type { Rpc } from './rpc.ts';

/** What every part of a connection to one app-server is given. Each lists for itself what else it needs. */
export interface CodexContext {
  rpc: Rpc;
  launch: Launch;
  host: Host;
  memory: Memory;
  log: Log;
}
