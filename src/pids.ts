import { readFileSync } from 'node:fs';
import { orUndefined } from './errors.ts';

/** False if there is no such process. */
export function sendSignal(pid: number, name: NodeJS.Signals | 0): boolean {
  return orUndefined(() => process.kill(pid, name)) ?? false;
}

/** In a container whose first process reaps nothing, a dead orphan goes on existing as a zombie. */
export function isRunning(pid: number): boolean {
  try {
    return !/\) Z [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return sendSignal(pid, 0);
  }
}
