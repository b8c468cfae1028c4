import type { Leftovers } from '../leftovers.ts';
import { endGroup, processesOf } from '../processes.ts';
import type { Composer } from './composer.ts';
import type { NotesFile } from './notes-file.ts';
import { sameCommand, shellsRunning } from './shells.ts';
import { endedUnheard, jobById, running } from './state/jobs.ts';
import type { AgentJob, AgentTurn } from './state/notes.ts';
import { asking } from './state/requests.ts';
import type { Terminal } from './terminal.ts';
import type { Tracker } from './tracker.ts';

interface Dependencies {
  /** The driver's folder, which its processes are marked with. */
  dir: string;
  tracker: Tracker;
  file: Pick<NotesFile, 'tellStopped'>;
  composer: Pick<Composer, 'escape' | 'stopEverything'>;
  terminal: Pick<Terminal, 'stopSubagents'>;
  leftovers: Pick<Leftovers, 'has' | 'stop' | 'stopUnreported'>;
  relaunch(): Promise<void>;
}

/** Stops turns and jobs. A job is muted first, since Claude Code takes any job's end as a reason to work. */
export class Stopper {
  constructor(private readonly deps: Dependencies) {}

  async stopTurn(turn: AgentTurn): Promise<void> {
    const { tracker, composer, leftovers } = this.deps;
    const ownJobs = (): AgentJob[] => running(tracker.notes).filter((job) => job.turn === turn.id);
    const othersAtStake = running(tracker.notes).some((job) => job.turn !== turn.id && job.kind === 'command');
    // One Esc leaves subagents running, and queued text waiting. A hook that waits with no dialog leaves nothing on
    // the screen to show that Esc has been taken. A new process is the surest way then, but ends earlier turns' jobs.
    const subagents = running(tracker.notes).filter((job) => job.kind === 'subagent');
    const queued = turn.steered || turn.typedAtDesk.length > 0 || turn.aside;
    const asksUnseen = asking(tracker.notes).some((call) => call.subagent || call.inline);
    const delegated = Boolean(turn.subagents) || subagents.length > 0;
    const escapeWillDo = !delegated && !queued && !asksUnseen;
    // The news of these would set the agent going again after Esc.
    const finished = endedUnheard(tracker.notes, turn.id);
    tracker.dispatch({ type: 'interrupting', turn: turn.id });
    tracker.dispatch({ type: 'stopping-jobs', ids: idsOf([...ownJobs(), ...subagents, ...finished]) });
    const [stopped] = await Promise.all([
      escapeWillDo ? composer.escape(turn.id) : othersAtStake && composer.stopEverything(delegated),
      turn.ranCommand && leftovers.stopUnreported(),
    ]);
    tracker.spool.drain();
    await this.endJobs(ownJobs());
    if (tracker.notes.turn?.id === turn.id && tracker.notes.turn.ranCommand) await leftovers.stopUnreported();
    tracker.readTranscript();
    tracker.dispatch({ type: 'interrupted', turn: turn.id });
    if (!stopped) await this.deps.relaunch();
  }

  async stopJob(id: string): Promise<void> {
    const { tracker, terminal, leftovers } = this.deps;
    if (leftovers.has(id)) return leftovers.stop(id);
    tracker.spool.drain();
    tracker.readOutputs();
    const job = jobById(tracker.notes, id);
    if (!job || job.ended) return;
    // Its output would say so if it had ended.
    if (job.output && !job.unlisted && this.groupsOf(job).length === 0) throw new Error(`No process runs ${job.title}`);
    const subagents = running(tracker.notes).filter(({ kind }) => kind === 'subagent');
    await this.endJobs([job]);
    // The keys stop every subagent. One of several is halted by the gate instead, at its next call.
    if (job.kind === 'subagent' && subagents.length === 1) await terminal.stopSubagents();
  }

  private async endJobs(jobs: AgentJob[]): Promise<void> {
    const { dir, tracker, file } = this.deps;
    if (jobs.length === 0) return;
    const ids = idsOf(jobs);
    const groups = jobs.flatMap((job) => this.groupsOf(job));
    tracker.dispatch({ type: 'stopping-jobs', ids });
    await Promise.all(groups.map((group) => endGroup(dir, group)));
    for (const job of jobs) file.tellStopped(job);
    tracker.dispatch({ type: 'stopped-jobs', ids });
  }

  /** Claude Code gives no pid, so a shell is known by its command. Of several alike, the oldest is the oldest job's. */
  private groupsOf(job: AgentJob): number[] {
    const { notes } = this.deps.tracker;
    const shells = (command: string): number[] =>
      shellsRunning(command, processesOf(this.deps.dir)).map(({ group }) => group);
    const alike = (command: string): AgentJob[] =>
      running(notes).filter(({ kind, title }) => kind === 'command' && sameCommand(title, command));
    if (job.kind === 'command') {
      const position = idsOf(alike(job.title)).indexOf(job.id);
      return shells(job.title).slice(position, position + 1);
    }
    const calls = Object.values(notes.calls).filter((call) => call.agent === job.id && !call.asking);
    return calls.flatMap(({ command }) => (command ? (shells(command)[alike(command).length] ?? []) : []));
  }
}

const idsOf = (jobs: AgentJob[]): string[] => jobs.map(({ id }) => id);
