import { readFileSync } from 'node:fs';

interface Watched {
  pid: number;
  serverPid: number;
  gone(): void;
}

const CHECK_MS = 1000;

/** Notices the death of processes that are not our children. One timer serves all, at one system call a pane. */
export class ExitWatch {
  private readonly watched = new Set<Watched>();
  private timer?: NodeJS.Timeout;

  add({ pid, serverPid }: Omit<Watched, 'gone'>, gone: () => void): () => void {
    const entry = { pid, serverPid, gone };
    this.watched.add(entry);
    this.timer ??= setInterval(() => this.check(), CHECK_MS).unref();
    return () => this.remove(entry);
  }

  private remove(entry: Watched): void {
    this.watched.delete(entry);
    if (this.watched.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private check(): void {
    const servers = [...new Set([...this.watched].map((entry) => entry.serverPid))].filter(isRunning);
    for (const entry of this.watched) {
      if (servers.includes(entry.serverPid) && exists(entry.pid)) continue;
      this.remove(entry);
      entry.gone();
    }
  }
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** In a container whose first process reaps nothing, a dead orphan goes on existing as a zombie. */
export function isRunning(pid: number): boolean {
  try {
    return !/\) Z [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return exists(pid);
  }
}
