import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { exitedAtStart, unusable } from '../../../cards/agents.ts';
import { isRunning } from '../../pids.ts';
import { pollUntil } from '../../poll.ts';
import { realPath } from '../../projects/paths.ts';
import { sessionName, type Target } from '../../tmux/syntax.ts';
import type { Pane, PaneCommand } from '../../tmux/tmux.ts';
import { IS_RELEASED } from '../../tmux/watching.ts';
import type { AgentContext, Launch } from '../agent.ts';
import { endProcesses, findProgram, marked } from '../processes.ts';
import { checkVersion, MISSING, TITLE } from './program.ts';
import { Rpc } from './rpc.ts';

// On a hang-up the server would wait for its turn to end, for ever if that turn waits for a person. A shell
// that blocks on the terminal ends it instead, so the closing of our connection reports the death of tmux too.
const SERVER_SCRIPT = `(trap 'kill -KILL 0' HUP; while read -r _; do :; done </dev/tty; kill -KILL 0) & exec "$@"`;

// Quitting the TUI returns a person to their own shell, and leaves a new TUI for whoever attaches next.
// Off the alternate screen, tmux keeps its history, and someone who only watches can scroll back.
const TUI_SCRIPT = `while "$1" resume "$(cat "$2")" --remote "$3" --no-alt-screen -c check_for_update_on_startup=false; do
  tmux -S "$4" detach-client -s "=$5"
done`;

/** A TUI that has just started draws the conversation in several steps, and nothing says which is the last. */
const DRAWING = { everyMs: 250, limitMs: 5000 };

/**
 * A session's two programs: the app-server in a window of its own, and the TUI in the one that people see. The TUI
 * redraws for every event and takes over 100 MB, so it starts only when someone first looks.
 */
export class Server {
  pid?: number;
  private readonly socket: string;
  private readonly threadFile: string;
  private readonly serverWindow: Required<Target>;
  private readonly tuiWindow: Required<Target>;
  private tui?: Pane;
  /** The process groups of earlier TUIs, whose last processes may still be ending. */
  private readonly pastTuis = new Set<number>();
  /** Keeps whatever uses the TUI waiting while it opens. */
  private readonly withTui = pLimit(1);

  constructor(
    private readonly context: AgentContext,
    private readonly launch: Launch,
  ) {
    this.socket = join(launch.dir, 'codex.sock');
    this.threadFile = join(launch.dir, 'codex-thread');
    this.serverWindow = { session: launch.name, window: 'server' };
    this.tuiWindow = { session: launch.name, window: 'main' };
  }

  /** Connects to the server that an earlier run of the bot left, if it is still there. */
  async find(): Promise<Rpc | undefined> {
    const pane = await this.context.tmux.pane(this.serverWindow);
    if (!pane || pane.dead) return undefined;
    this.pid = pane.pid;
    this.tui = await this.context.tmux.pane(this.tuiWindow);
    return this.connect();
  }

  async start(settings: string[], signal: AbortSignal): Promise<Rpc> {
    const { tmux } = this.context;
    await this.end();
    const args = ['app-server', '--listen', `unix://${this.socket}`, ...settings];
    this.pid = (await tmux.open(this.serverWindow, this.program(SERVER_SCRIPT, args))).pid;
    while (isRunning(this.pid)) {
      const rpc = await this.connect();
      if (rpc) return rpc;
      await delay(10, undefined, { signal });
    }
    const health = await checkVersion(this.launch.env);
    if (health.state !== 'ready') throw unusable(TITLE, health);
    const screen = await this.lastOutput();
    // A server that exited by itself would do so again. One that was killed is worth another try.
    throw /Pane is dead \(status/.test(screen)
      ? exitedAtStart(TITLE, screen)
      : new Error(`Codex ended as it started\n${screen}`);
  }

  /** Whether a process group is Codex's own. When its pane dies, its processes look like those that a command left. */
  owns(group: number): boolean {
    return group === this.pid || group === this.tui?.pid || this.pastTuis.has(group);
  }

  /** Names the thread that the TUI opens from now on. */
  remember(thread: string): void {
    writeFileSync(this.threadFile, thread);
  }

  /** Opens the TUI's window in the background, unless it is alive and need not start `afresh`. */
  showTui(afresh = false): void {
    const { tmux, log } = this.context;
    const args = [this.threadFile, `unix://${this.socket}`, tmux.socketPath, sessionName(this.launch.name)];
    this.withTui(async () => {
      if (this.tui && !afresh && !this.tui.dead && isRunning(this.tui.pid)) return;
      if (this.tui) this.pastTuis.add(this.tui.pid);
      this.tui = undefined;
      const program = { ...this.program(TUI_SCRIPT, args), onlyOnceSeen: true };
      const exists = await tmux.pane(this.tuiWindow);
      this.tui = await (exists ? tmux.respawn(this.tuiWindow, program) : tmux.openWindow(this.tuiWindow, program));
    }).catch((error) => log.warn({ err: error }, 'could not open the Codex TUI'));
  }

  screen(): Promise<string> {
    return this.withDrawnTui(() => this.context.tmux.capture(this.tui ?? this.serverWindow));
  }

  async keys(keys: string[]): Promise<void> {
    await this.withDrawnTui(() => this.context.tmux.keys(this.tuiWindow, keys));
  }

  /** Presses a key that has no meaning, if the TUI is running. */
  async nudge(): Promise<void> {
    await this.withTui(() => this.context.tmux.send(this.tuiWindow, [{ key: 'F12' }], IS_RELEASED));
  }

  async lastOutput(): Promise<string> {
    return (await this.context.tmux.capture(this.serverWindow, 20)).replace(/\n{2,}/g, '\n').trim();
  }

  async end(): Promise<void> {
    await this.withTui(() => {
      this.tui = undefined;
    });
    this.pid = undefined;
    await this.context.tmux.kill(this.launch.name);
    await endProcesses(this.launch.dir);
    for (const path of [realPath(this.socket), this.socket]) rmSync(path, { force: true });
  }

  private withDrawnTui<T>(use: () => Promise<T>): Promise<T> {
    const { tmux } = this.context;
    let last = '';
    const standsStill = async (): Promise<boolean> => {
      const before = last;
      // The status line of a running turn counts the seconds.
      last = (await tmux.capture(this.tuiWindow)).replace(/.*esc to interrupt.*/, '');
      return last !== '' && last === before && !last.includes('Resuming session');
    };
    return this.withTui(async () => {
      if (await tmux.release(this.tuiWindow)) await pollUntil(standsStill, DRAWING);
      return use();
    });
  }

  private connect(): Promise<Rpc | undefined> {
    return Rpc.connect(this.socket).catch(() => undefined);
  }

  private program(script: string, args: string[]): PaneCommand {
    const { cwd, dir, env } = this.launch;
    const codex = findProgram('codex', env);
    if (!codex) throw unusable(TITLE, MISSING);
    return { argv: ['/bin/sh', '-c', script, 'sh', codex, ...args], cwd, env: marked(env, dir) };
  }
}
