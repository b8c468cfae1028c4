import { untrusted } from '../../../cards/agents.ts';
import type { Log } from '../../log.ts';
import {
  type AgentContext,
  type AgentEvent,
  type Answer,
  type Driver,
  type Host,
  isAboutAccount,
  type Launch,
  type Policy,
  type Prompt,
} from '../agent.ts';
import { tryAgain } from '../hook-routing.ts';
import { Leftovers } from '../leftovers.ts';
import { runnable } from './commands.ts';
import { Composer } from './composer.ts';
import { HookGate } from './gate.ts';
import { TITLE } from './home.ts';
import type { Hook } from './hooks.ts';
import { type Flags, requireHooks, writeHookScript } from './launch.ts';
import { Monitor } from './monitor.ts';
import { NotesFile } from './notes-file.ts';
import { ClaudeProcess, noteOf } from './process.ts';
import { heededReply } from './reads.ts';
import { Network } from './sandbox/network.ts';
import { ClaudeSandbox } from './sandbox/sandbox.ts';
import { lastLines } from './screen.ts';
import { titleOfLeftover } from './shells.ts';
import { Startup } from './startup.ts';
import { running } from './state/jobs.ts';
import type { DriverEffect } from './state/state.ts';
import { Stopper } from './stopper.ts';
import { Terminal } from './terminal.ts';
import { Tracker } from './tracker.ts';

const flagsOf = ({ model, policy }: { model?: string; policy: Policy }): Flags => ({
  model,
  auto: policy.kind === 'auto',
  sandbox: policy.kind === 'sandbox',
});

/** Claude Code's terminal program in tmux: prompts go in as pastes, and all else comes back through hooks. */
export class ClaudeDriver implements Driver {
  readonly terminal: NonNullable<Driver['terminal']>;
  /** Aborts when the driver is done with the program. */
  private readonly over = new AbortController();
  private readonly log: Log;
  private readonly file: NotesFile;
  private readonly tracker: Tracker;
  private readonly program: ClaudeProcess;
  private readonly pane: Terminal;
  private readonly leftovers: Leftovers;
  private readonly hooks: HookGate;
  private readonly sandbox: ClaudeSandbox;
  private readonly monitor: Monitor;
  private readonly composer: Composer;
  private readonly startup: Startup;
  private readonly stopper: Stopper;
  /** Hooks are only answered once what was spooled before them has been heard. */
  private caughtUp = false;
  private sending?: { abandon: AbortController; done: Promise<unknown> };
  private ending?: Promise<void>;

  constructor(
    private readonly context: AgentContext,
    private readonly launch: Launch,
    private readonly host: Host,
    private readonly done: () => void,
  ) {
    const { dir } = launch;
    const over = this.over.signal;
    const target = { session: launch.name };
    const log = context.log.child({ session: launch.name });
    const wake = (): void => this.monitor.wake();
    const file = new NotesFile(dir);
    const perform = (effect: DriverEffect): void => this.perform(effect);
    const tracker = new Tracker({ launch, file, log, now: Date.now, perform, hookHeard: wake });
    const judge = host.gate.bind(host);
    const network = new Network({
      launch,
      controlSocket: context.controlSocket,
      judge,
      emit: (event) => this.emit(event),
    });
    const sandbox = new ClaudeSandbox(launch, network);
    const program = new ClaudeProcess(context, launch, tracker, sandbox, {
      died: () => this.inBackground(this.died()),
      statusChanged: wake,
    });
    const terminal = new Terminal(context.tmux, target);
    const leftovers = new Leftovers({ dir, host, log, titleOf: (found) => titleOfLeftover(found, tracker.notes) });
    const monitor = new Monitor({ tracker, program, terminal, log, over });
    const composer = new Composer({ launch, tracker, program, terminal, monitor, over });
    const relaunch = (): Promise<void> =>
      this.relaunch({ ...(tracker.notes.program ?? flagsOf(launch)), sandbox: sandbox.isOn });
    this.log = log;
    this.file = file;
    this.tracker = tracker;
    this.program = program;
    this.pane = terminal;
    this.leftovers = leftovers;
    this.monitor = monitor;
    this.composer = composer;
    this.sandbox = sandbox;
    this.hooks = new HookGate({ launch, tracker, sandbox, judge, status: () => program.status(), over });
    this.startup = new Startup({ tracker, program, terminal, monitor, over });
    this.stopper = new Stopper({ dir, tracker, file, composer, terminal, leftovers, relaunch });
    this.terminal = {
      screen: () => context.tmux.capture(target),
      keys: async (keys) => {
        await context.tmux.keys(target, keys);
        monitor.lookAtScreen();
      },
    };
  }

  async start(): Promise<'adopted' | 'launched'> {
    const { launch, tracker, program } = this;
    try {
      const pane = await program.find();
      this.over.signal.throwIfAborted();
      const { turn } = tracker.notes;
      if (pane && turn?.phase === 'sent' && pane.note !== noteOf(turn.id)) tracker.dispatch({ type: 'unsent' });
      if (!pane || pane.dead) tracker.dispatch({ type: 'found-dead' });
      tracker.spool.watch();
      await tracker.spool.drained();
      if (pane && !pane.dead && (await this.sandbox.adopt(tracker.notes.program?.launchedAt))) {
        // An earlier version of larkmux may have launched it.
        this.file.save(tracker.notes);
        writeHookScript(launch, this.context.controlSocket);
        this.caughtUp = true;
        program.adopt(pane);
        tracker.readOutputs();
        this.leftovers.check();
        this.monitor.lookAtScreen();
        if ((await this.startup.ready()) !== 'no conversation') return 'adopted';
      }
      this.reportLastEvents();
      await this.startup.launch(flagsOf(launch));
      this.leftovers.check({ kind: 'relaunched' });
      this.caughtUp = true;
      return 'launched';
    } catch (error) {
      if (!this.over.signal.aborted) await this.close();
      await this.ending;
      throw error;
    }
  }

  async prompt(prompt: Prompt): Promise<void> {
    const { turn, taken } = this.tracker.notes;
    if (prompt.turn === turn?.id || prompt.turn === taken) return;
    const abandon = new AbortController();
    const done = this.deliver(runnable(prompt, this.launch), AbortSignal.any([abandon.signal, this.over.signal]));
    this.sending = { abandon, done: done.catch(() => {}) };
    try {
      await done;
    } catch (error) {
      if (!abandon.signal.aborted && !this.over.signal.aborted) throw error;
    } finally {
      if (this.sending?.abandon === abandon) this.sending = undefined;
      this.monitor.wake();
    }
  }

  steer(text: string): Promise<boolean> {
    return this.composer.steer(text);
  }

  async answer(request: string, answer: Answer): Promise<void> {
    if (this.sandbox.network.answer(request, answer)) return;
    if (request !== this.tracker.notes.dialog) this.tracker.dispatch({ type: 'answered', request, answer });
    else if (!request.startsWith('trust')) await this.terminal.keys(answer.kind === 'deny' ? ['Escape'] : []);
    else if (answer.kind === 'allow') await this.startup.trust();
    else await this.end(untrusted(TITLE, this.launch.cwd));
    this.monitor.wake();
  }

  async interrupt(): Promise<void> {
    const { sending, tracker } = this;
    sending?.abandon.abort();
    await sending?.done;
    await tracker.spool.drained();
    const { turn, program } = tracker.notes;
    // The turn at the desk that a prompt was waiting for is not the one to stop.
    if (turn && program && (!sending || turn.policy)) await this.stopper.stopTurn(turn);
  }

  stopJob(id: string): Promise<void> {
    return this.stopper.stopJob(id);
  }

  clear(): Promise<void> {
    return this.composer.clear();
  }

  pid(): number | undefined {
    return this.over.signal.aborted ? undefined : this.tracker.notes.program?.pid;
  }

  close(): Promise<void> {
    return this.end(new Error(`${TITLE} was closed`));
  }

  async detach(): Promise<void> {
    this.letGo(new Error(`${TITLE} was left running`));
    await this.program.release();
    this.tracker.seal();
  }

  /** A `PreToolUse` or `PreSkillShellCommand` hook. */
  gate(hook: Hook, hangUp: AbortSignal): Promise<unknown> {
    return this.answerHook(async () => heededReply(hook, await this.hooks.check(hook, hangUp)));
  }

  /** A `PermissionRequest` hook. */
  request(hook: Hook, nonce: string, hangUp: AbortSignal): Promise<unknown> {
    return this.answerHook(() => this.hooks.request(hook, nonce, hangUp));
  }

  private answerHook(answer: () => Promise<unknown>): Promise<unknown> {
    if (!this.caughtUp) throw tryAgain();
    this.monitor.wake();
    return answer().finally(() => this.monitor.wake());
  }

  private perform(effect: DriverEffect): void {
    if (effect.type === 'emit') this.emit(effect.event);
    else if (effect.type === 'reply') this.hooks.reply(effect.request, effect.answer);
    else if (effect.type === 'find-leftovers') this.leftovers.report(effect.turn);
    else if (effect.type === 'send-again') this.inBackground(this.steer(effect.text));
    else if (effect.type === 'press-enter') this.inBackground(this.composer.confirm());
    else if (effect.type === 'close-limit-menu') this.inBackground(this.pane.closeLimitMenu());
    else if (effect.type === 'make-room') this.inBackground(this.pane.makeRoom());
    else this.inBackground(this.composer.chooseMode());
  }

  /** Throws once the driver is done, so that the event stays in the spool for the next driver. */
  private emit(event: AgentEvent): void {
    if (!isAboutAccount(event)) this.over.signal.throwIfAborted();
    this.host.emit(event);
    if (event.type === 'ended') this.sandbox.network.turnEnded(running(this.tracker.notes).length > 0);
  }

  private inBackground(work: Promise<unknown>): void {
    work.catch((err: unknown) => this.log.error({ err }, `could not attend to ${TITLE}`));
  }

  private async deliver(prompt: Prompt, signal: AbortSignal): Promise<void> {
    const { tracker, composer } = this;
    // The session may call this while it is being told that the last turn has ended.
    await Promise.resolve();
    requireHooks(this.launch);
    const command = prompt.command === 'compact' ? undefined : prompt.command;
    // A command can bring hooks of its own, which pass no gate.
    if (command) await this.host.beforeWrite();
    const unloaded = command && !tracker.notes.commands.includes(command);
    // `/model` would also change the default in the user's own settings.
    const otherModel = prompt.model !== tracker.notes.program?.model;
    const flags = { ...flagsOf(prompt), sandbox: this.needsSandbox(prompt.policy) };
    const otherFlags = otherModel || flags.sandbox !== this.sandbox.isOn;
    if (unloaded || otherFlags) {
      await composer.whenFree(signal, prompt.turn);
      const commandsRun = running(tracker.notes).some((job) => job.kind === 'command');
      if (commandsRun && !otherFlags) await composer.reloadCommands(prompt.turn, signal);
      else await this.relaunch(flags);
    }
    await composer.prompt(prompt, signal);
  }

  /** A sandbox that is no longer asked for stays while jobs run in it, and for turns that run no commands. */
  private needsSandbox({ kind }: Policy): boolean {
    if (kind === 'sandbox') return this.launch.boundary !== undefined;
    return this.sandbox.isOn && (kind === 'read-only' || kind === 'folder' || running(this.tracker.notes).length > 0);
  }

  /** The session is told only of the jobs that this ends. If it fails, the program counts as lost. */
  private async relaunch({ model, auto, sandbox }: Flags): Promise<void> {
    this.tracker.readUsage();
    this.tracker.readOutputs();
    await this.startup
      .launch({ model, auto, sandbox }, this.leftovers.groups())
      .catch((error: Error) => this.lose(error.message));
  }

  private async died(): Promise<void> {
    if (this.startup.failedByDeath()) return;
    const screen = await this.pane.read().catch(() => undefined);
    await this.tracker.spool.drained();
    if (this.over.signal.aborted) return;
    this.reportLastEvents();
    await this.lose(screen?.text ? lastLines(screen) : 'tmux has ended');
  }

  /** Reports what a dead program left unread in its transcript and its jobs' output. */
  private reportLastEvents(): void {
    this.tracker.readTranscript();
    this.tracker.readOutputs();
    this.tracker.dispatch({ type: 'died' });
    this.tracker.readUsage();
  }

  private async lose(detail: string): Promise<void> {
    if (this.over.signal.aborted) return;
    await this.close().finally(() => this.host.emit({ type: 'lost', detail }));
  }

  private end(reason: Error): Promise<void> {
    this.letGo(reason);
    this.leftovers.forget();
    this.ending ??= this.program.end().finally(() => this.tracker.seal());
    return this.ending;
  }

  private letGo(reason: Error): void {
    this.over.abort(reason);
    this.leftovers.release();
    this.sandbox.network.close();
    this.done();
  }
}
