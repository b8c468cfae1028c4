import { type FSWatcher, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { digest } from '../../store/store.ts';
import type { Target } from '../../tmux/syntax.ts';
import type { Pane } from '../../tmux/tmux.ts';
import type { AgentContext, Launch } from '../agent.ts';
import { endProcesses } from '../processes.ts';
import { installedCommands } from './commands.ts';
import { homeOf, readStatus, type Status, statusFile } from './home.ts';
import { prepare } from './launch.ts';
import type { Spool } from './spool.ts';
import type { Flags, StateFile } from './state.ts';
import { hasTranscript } from './transcripts.ts';

export interface ProgramListener {
  died(): void;
  statusChanged(): void;
}

/** What the pane keeps once a turn's Enter has been pressed. */
export const noteOf = (turn: string): string => digest(turn);

/** The Claude Code process in its pane: finding, launching, watching and ending it. */
export class Program {
  private readonly target: Target;
  private unwatch?: () => void;
  private statusWatcher?: FSWatcher;
  private launching: Promise<unknown> = Promise.resolve();
  private released = false;

  constructor(
    private readonly context: AgentContext,
    private readonly launch: Launch,
    private readonly file: StateFile,
    private readonly spool: Spool,
    private readonly listener: ProgramListener,
  ) {
    this.target = { session: launch.name };
  }

  /** The pane that an earlier bot launched, whether or not its program still runs. */
  async find(): Promise<Pane | undefined> {
    const { program } = this.file.data;
    const pane = program && (await this.context.tmux.pane(this.target));
    return pane?.pid === program?.pid && pane?.serverPid === program?.serverPid ? pane : undefined;
  }

  adopt(pane: Pane): void {
    if (!this.released) this.unwatch = this.context.tmux.watch(pane, () => this.listener.died());
  }

  /** Ends whatever ran before, and launches the program in the same conversation unless told otherwise. */
  run(flags: Flags, conversation: 'same' | 'new' = 'same'): Promise<void> {
    const launched = this.launching.then(() => this.replace(flags, conversation));
    this.launching = launched.catch(() => {});
    return launched;
  }

  status(): Status | undefined {
    const { ready } = this.file.data;
    return ready ? readStatus(statusFile(this.launch.env, ready)) : undefined;
  }

  /** Whether a change of status will be reported, so that nothing needs polling. */
  watchStatus(): boolean {
    if (this.statusWatcher) return true;
    if (this.released || !this.status()) return false;
    const path = statusFile(this.launch.env, this.file.data.ready ?? 0);
    this.statusWatcher = watch(dirname(path), (_, name) => name === basename(path) && this.listener.statusChanged());
    this.statusWatcher.on('error', (err) =>
      this.context.log.warn({ err }, 'could not watch the status of Claude Code'),
    );
    return true;
  }

  /** Leaves the program running. */
  async release(): Promise<void> {
    this.released = true;
    this.stopWatching();
    this.spool.close();
    await this.launching;
    this.file.seal();
  }

  async end(): Promise<void> {
    await this.release();
    await this.context.tmux.kill(this.launch.name);
    await endProcesses(this.launch.dir);
    this.spool.discard();
    this.file.remove();
  }

  private async replace(flags: Flags, conversation: 'same' | 'new'): Promise<void> {
    const { launch, file, context } = this;
    if (this.released) return;
    const wanted = file.data.conversation ?? launch.conversation;
    const resume = conversation === 'same' && wanted && hasTranscript(homeOf(launch.env), wanted) ? wanted : undefined;
    const fork = launch.fork && resume === launch.conversation;
    const program = prepare(launch, { ...flags, resume, fork }, context.controlSocket);
    const ours = await this.find();
    this.stopWatching();
    this.spool.close();
    if (!ours) await context.tmux.kill(launch.name);
    await endProcesses(launch.dir);
    this.spool.discard();
    file.reset();
    file.data.commands = installedCommands(launch.env, launch.cwd).map(({ name }) => name);
    if (this.released) return;
    this.spool.watch();
    const launchedAt = Date.now();
    const pane = await (ours ? context.tmux.respawn(this.target, program) : context.tmux.open(this.target, program));
    file.data.program = { ...flags, pid: pane.pid, serverPid: pane.serverPid, launchedAt };
    file.save();
    this.adopt(pane);
  }

  private stopWatching(): void {
    this.unwatch?.();
    this.statusWatcher?.close();
    this.statusWatcher = undefined;
  }
}
