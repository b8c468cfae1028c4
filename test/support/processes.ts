import { existsSync, readdirSync, readlinkSync } from 'node:fs';

/** Sends a signal; false when the process has already gone. Signal 0 only asks whether it is there. */
export function signal(pid, name = 'SIGKILL') {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/** The processes working under `folder`, orphans included. Only Linux tells; elsewhere the list is empty. */
export function processesIn(folder) {
  const pids = existsSync('/proc/self') ? readdirSync('/proc').map(Number).filter(Boolean) : [];
  return pids.filter((pid) => {
    try {
      return pid !== process.pid && `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${folder}/`);
    } catch {
      return false;
    }
  });
}
