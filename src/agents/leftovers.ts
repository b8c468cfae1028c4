import { join } from 'node:path';
import * as z from 'zod';
import type { Log } from '../log.ts';
import { isRunning } from '../pids.ts';
import type { Host, JobOutcome } from './agent.ts';
import { readJson, writeJson } from './files.ts';
import { endGroup, leftBehind, processesOf, type RunningProcess } from './processes.ts';

const Reported = z.array(z.object({ id: z.string(), group: z.number(), pid: z.number() }));

/** They are not our children, so nothing tells us when they end. */
const POLL_MS = 2000;

type Choice = (process: RunningProcess) => boolean;
const all: Choice = () => true;

interface Dependencies {
  /** The driver's folder, which is also the owner that its processes are marked with. */
  dir: string;
  host: Pick<Host, 'emit'>;
  log: Log;
  /** What to call a process, or nothing if it is no job. */
  titleOf(process: RunningProcess): string | undefined;
}

/**
 * The processes that an agent's commands leave behind (`npm run dev &`, nohup, a daemon), as jobs. The agent itself
 * knows nothing of them. One job is one process group, so a pipeline counts once. No exit code can be had.
 */
export class Leftovers {
  private readonly path: string;
  private readonly stopping = new Set<string>();
  private reported: z.infer<typeof Reported>;
  private timer?: NodeJS.Timeout;
  private released = false;

  constructor(private readonly deps: Dependencies) {
    this.path = join(deps.dir, 'leftovers.json');
    this.reported = readJson(this.path, Reported) ?? [];
  }

  has(id: string): boolean {
    return this.reported.some((job) => job.id === id);
  }

  ids(): string[] {
    return this.reported.map(({ id }) => id);
  }

  /** Their process groups, which `endProcesses` can spare when the program is launched again. */
  groups(): number[] {
    return this.reported.map(({ group }) => group);
  }

  /** Reports the new ones as jobs of this turn. Call it before `ended`, if the turn ran a command. */
  report(turn: string, chosen: Choice = all): void {
    for (const { id, group, pid, title } of this.unreported().filter(chosen)) {
      if (this.released) return;
      this.deps.host.emit({ type: 'job', turn, job: { id, kind: 'command', title } });
      this.save([...this.reported, { id, group, pid }]);
    }
    this.watch();
  }

  /** Ends those of the running turn, which have not been reported yet. */
  async stopUnreported(chosen: Choice = all): Promise<void> {
    const unwanted = this.unreported().filter(chosen);
    await Promise.all(unwanted.map(({ group }) => endGroup(this.deps.dir, group)));
  }

  async stop(id: string): Promise<void> {
    const job = this.reported.find((other) => other.id === id);
    if (!job) return;
    this.stopping.add(id);
    await endGroup(this.deps.dir, job.group);
    this.ended(id, { kind: 'stopped' });
  }

  /** Reports those that have ended, as `outcome`, and goes on watching the rest. Call it once the program is up. */
  check(outcome: JobOutcome = { kind: 'finished', ok: true }): void {
    this.watch();
    // Listing every process is slow, so do it only when a group's known process has ended.
    const doubtful = this.reported.filter(({ id, pid }) => !this.stopping.has(id) && !isRunning(pid));
    const running = doubtful.length > 0 ? processesOf(this.deps.dir) : [];
    for (const job of doubtful) {
      const next = running.find(({ group }) => group === job.group);
      if (next) job.pid = next.pid;
      else this.ended(job.id, outcome);
    }
  }

  /** Emits nothing more. The next driver carries on from what is stored. */
  release(): void {
    this.released = true;
    clearTimeout(this.timer);
  }

  /** The program has been ended with all its processes, and the session knows. */
  forget(): void {
    this.release();
    if (this.reported.length > 0) this.save([]);
  }

  private watch(): void {
    clearTimeout(this.timer);
    if (this.released || this.reported.length === 0) return;
    this.timer = setTimeout(() => {
      try {
        this.check();
      } catch (err) {
        this.deps.log.warn({ err }, 'could not check on jobs');
      }
    }, POLL_MS).unref();
  }

  private ended(id: string, outcome: JobOutcome): void {
    if (this.released) return;
    this.deps.host.emit({ type: 'job-ended', id, outcome });
    this.save(this.reported.filter((job) => job.id !== id));
  }

  private save(reported: z.infer<typeof Reported>): void {
    this.reported = reported;
    writeJson(this.path, reported);
  }

  /** Leaves out what only looks left behind, such as the agent's own helpers: those are neither reported nor stopped. */
  private unreported(): (RunningProcess & { title: string })[] {
    return leftBehind(processesOf(this.deps.dir)).flatMap((found) => {
      const title = this.deps.titleOf(found);
      return title && !this.groups().includes(found.group) ? [{ ...found, title }] : [];
    });
  }
}
