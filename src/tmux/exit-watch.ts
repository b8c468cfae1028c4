import { isRunning, sendSignal } from '../pids.ts';

interface Watched {
  pid: number;
  serverPid: number;
  gone(): void;
}

const CHECK_MS = 800;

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
      if (servers.includes(entry.serverPid) && sendSignal(entry.pid, 0)) continue;
      this.remove(entry);
      entry.gone();
    }
    // tmux 3.3a misses this signal about one time in three, and then keeps the dead program as a zombie.
    for (const server of servers) sendSignal(server, 'SIGCHLD');
  }
}
