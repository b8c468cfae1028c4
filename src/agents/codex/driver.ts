import { unusable } from '../../../cards/agents.ts';
import { explain } from '../../../cards/wording.ts';
import { replaceFile } from '../../store/replace-file.ts';
import type { AgentContext, Answer, Driver, Host, Launch, Policy, Prompt } from '../agent.ts';
import { tryAgain } from '../hook-routing.ts';
import { Leftovers } from '../leftovers.ts';
import { Connection } from './connection.ts';
import { Memory } from './memory.ts';
import { gateHook, gateScript, type HookedCall } from './own-hooks.ts';
import { healthOf, LOGGED_OUT, loggedOut, TITLE } from './program.ts';
import { loadSkills } from './prompt.ts';
import type { Rpc } from './rpc.ts';
import { CommandGuard } from './sandbox/guard.ts';
import { Server } from './server.ts';
import { type Setup, setupFor } from './setup.ts';

/** The life of one app-server: adopted or launched, relaunched when its settings must change, then closed, let go of or lost. */
export class CodexDriver implements Driver {
  readonly terminal: Driver['terminal'];
  private readonly server: Server;
  private readonly memory: Memory;
  private readonly leftovers: Leftovers;
  private readonly guard: CommandGuard;
  private readonly life = new AbortController();
  private connection?: Connection;
  private started = false;
  /** Aborted to abandon a prompt that has not been sent. */
  private unsent = new AbortController();
  /** Settles once the server that is being launched again is up, or lost. */
  private relaunching?: Promise<void>;
  /** The start or the clean-up that is under way. */
  private work: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly context: AgentContext,
    private readonly launch: Launch,
    private readonly host: Host,
    private readonly released: () => void,
  ) {
    this.server = new Server(context, launch);
    this.memory = new Memory(launch.dir);
    this.guard = new CommandGuard(launch);
    this.leftovers = new Leftovers({
      dir: launch.dir,
      host,
      log: context.log,
      titleOf: ({ group, command }) => (this.server.owns(group) ? undefined : command),
    });
    this.terminal = this.server;
  }

  start(): Promise<'adopted' | 'launched'> {
    const starting = this.adoptOrLaunch().catch(async (error) => {
      this.connection?.close();
      this.leftovers.release();
      if (!this.life.signal.aborted) await this.server.end();
      throw error;
    });
    this.work = starting.catch(() => {});
    return starting;
  }

  async prompt(prompt: Prompt): Promise<void> {
    if (this.memory.notes.paused?.turn !== prompt.turn) await this.deliver(prompt);
  }

  async gate(call: HookedCall, hungUp: AbortSignal): Promise<object> {
    if (!this.started || !this.connection) throw tryAgain();
    return this.connection.gate(call, hungUp);
  }

  async steer(text: string): Promise<boolean> {
    return (await this.connection?.steer(text)) ?? false;
  }

  async answer(request: string, answer: Answer): Promise<void> {
    await this.connection?.answer(request, answer);
  }

  async interrupt(): Promise<void> {
    this.abandonPrompt();
    await this.relaunching;
    if (this.started) await this.connection?.interrupt();
  }

  async stopJob(id: string): Promise<void> {
    await this.connection?.stopJob(id);
  }

  async narrow(policy: Policy): Promise<void> {
    await this.relaunching;
    if (this.started) await this.connection?.narrow(policy);
  }

  async clear(): Promise<void> {
    await this.connection?.threads.clear();
    this.server.showTui(true);
  }

  pid(): number | undefined {
    return this.server.pid;
  }

  async close(): Promise<void> {
    await this.detach();
    await this.endServer();
    this.memory.note({ ready: false, thread: undefined });
  }

  async detach(): Promise<void> {
    this.life.abort();
    this.letGo();
    await this.work;
  }

  private async adoptOrLaunch(): Promise<'adopted' | 'launched'> {
    const found = this.memory.notes.ready ? await this.server.find() : undefined;
    const adopted = found && (await this.connect(found).adopt());
    if (!adopted) {
      this.memory.note({ paused: undefined });
      await this.launchServer(this.launch, setupFor(this.launch.policy, this.launch, this.guard));
    }
    this.started = true;
    this.connection?.resumePaused();
    this.server.showTui();
    return adopted ? 'adopted' : 'launched';
  }

  private async deliver(prompt: Prompt): Promise<void> {
    const { signal } = this.unsent;
    try {
      if (!this.started || !(await this.connection?.isNext(prompt.turn, signal))) return;
      const answers = this.memory.hostAnswers(prompt.turn);
      const hosts = Object.keys(answers).filter((host) => answers[host]);
      const setup = setupFor(prompt.policy, this.launch, this.guard, hosts);
      signal.throwIfAborted();
      if (this.mustRelaunch(prompt.policy, setup)) await this.relaunch(prompt.policy, setup);
      if (!this.started) return;
      this.server.showTui();
      await this.connection?.prompt(prompt, signal);
    } catch (error) {
      // The loss of the server is reported as an event, after which the prompt is sent again.
      if (!signal.aborted && this.connection?.rpc.open) throw error;
    }
  }

  private carryOn(prompt: Prompt): void {
    this.deliver(prompt).catch((error) => {
      const outcome = { kind: 'failed', error: explain('en', error), retryable: false } as const;
      this.host.emit({ type: 'ended', turn: prompt.turn, outcome });
      this.memory.note({ paused: undefined });
    });
  }

  private abandonPrompt(): void {
    this.unsent.abort();
    this.unsent = new AbortController();
  }

  /** A relaunch ends the jobs, so it waits until there are none, unless the sandbox's settings have changed. */
  private mustRelaunch(policy: Policy, { digest, searches, sandboxProfile }: Setup): boolean {
    const { notes } = this.memory;
    // A sandboxed server can also only read, so the draft for `/ship` ends no job and waits for no launch.
    if (policy.kind === 'read-only' && notes.sandboxProfile) return false;
    const hasJobs = notes.jobs.length + this.leftovers.ids().length > 0;
    const isOutdated = digest !== notes.setup || (notes.searches === true && !searches);
    return isOutdated && Boolean(sandboxProfile || notes.sandboxProfile || !hasJobs);
  }

  private relaunch(policy: Policy, setup: Setup): Promise<void> {
    this.started = false;
    const launch = { ...this.launch, policy, conversation: this.memory.notes.thread, fork: false };
    this.relaunching = this.launchServer({ ...launch, model: this.memory.notes.model }, setup).then(
      () => {
        this.started = !this.life.signal.aborted;
      },
      (error) => {
        this.context.log.warn({ err: error }, 'could not launch Codex again');
        if (!this.life.signal.aborted) this.reportLoss();
      },
    );
    this.work = this.relaunching;
    return this.relaunching;
  }

  private async launchServer(launch: Launch, setup: Setup): Promise<void> {
    this.connection?.close();
    this.life.signal.throwIfAborted();
    const { ownProfile, sandboxProfile, searches } = setup;
    this.memory.note({ ready: false, ownProfile, sandboxProfile, searches, setup: setup.digest });
    replaceFile(gateHook(launch.dir).script, gateScript(launch.dir, this.context.controlSocket));
    if (setup.boundary) this.guard.install(setup.boundary);
    const connection = this.connect(await this.server.start(setup.args, this.life.signal), launch);
    const health = healthOf(connection.rpc.userAgent);
    if (health.state !== 'ready') throw unusable(TITLE, health);
    if (await loggedOut(connection.rpc)) throw unusable(TITLE, LOGGED_OUT);
    await loadSkills(connection.rpc, this.launch.cwd);
    await connection.open();
    this.memory.note({ ready: true, model: launch.model ?? this.memory.notes.model });
  }

  private connect(rpc: Rpc, launch: Launch = this.launch): Connection {
    this.connection = new Connection({
      rpc,
      launch,
      host: this.host,
      memory: this.memory,
      server: this.server,
      leftovers: this.leftovers,
      guard: this.guard,
      log: this.context.log,
      carryOn: (prompt) => this.carryOn(prompt),
      // Until it has started, `start` reports a loss by rejecting.
      closed: () => this.started && this.reportLoss(),
    });
    this.life.signal.throwIfAborted();
    return this.connection;
  }

  /** The session accounts for the jobs that end with it. */
  private async endServer(): Promise<void> {
    await this.server.end();
    this.leftovers.forget();
    this.guard.remove();
    this.memory.note({ jobs: [] });
  }

  private letGo(): void {
    this.started = false;
    this.abandonPrompt();
    this.released();
    this.connection?.close();
    this.leftovers.release();
  }

  private reportLoss(): void {
    this.letGo();
    const cleanUp = async (): Promise<string> => {
      const detail = await this.server.lastOutput();
      await this.endServer();
      return detail;
    };
    const cleaned = cleanUp().catch(String);
    this.work = cleaned;
    cleaned
      .then((detail) => this.life.signal.aborted || this.host.emit({ type: 'lost', detail }))
      .catch((error) => this.context.log.error({ err: error }, 'could not report the loss of Codex'));
  }
}
