import { setTimeout as delay } from 'node:timers/promises';
import { exitedAtStart, untrusted, unusable } from '../../../cards/agents.ts';
import type { AgentContext, Answer, Driver, Host, Launch, Policy, Prompt } from '../agent.ts';
import { Composer } from './composer.ts';
import { homeOf, TITLE } from './home.ts';
import type { Hook } from './hooks.ts';
import { pathsIn, requireHooks } from './launch.ts';
import { Monitor } from './monitor.ts';
import type { Parts } from './parts.ts';
import { noteOf, Program } from './program.ts';
import { Requests, tryAgain } from './requests.ts';
import { Spool } from './spool.ts';
import { type Flags, StateFile, type Turn } from './state.ts';
import { isEmpty, Terminal } from './terminal.ts';
import { Turns } from './turns.ts';

/** The input box has been up for this long and no hook has run: something we cannot read has disabled them. */
const NO_HOOKS_MS = 15_000;
const CLEAR_MS = 20_000;
const ESCAPE_MS = 1500;
const REDRAW_MS = 1000;
const LAST_LINES = 12;

const flagsOf = ({ model, policy }: { model?: string; policy: Policy }): Flags => ({
  model,
  auto: policy.kind === 'auto',
});

const lastLines = (text: string): string => text.split('\n').filter(Boolean).slice(-LAST_LINES).join('\n');

/** Claude Code's terminal program in tmux: prompts go in as pastes, and all else comes back through hooks. */
export class ClaudeDriver implements Driver {
  readonly terminal: NonNullable<Driver['terminal']>;
  private readonly over = new AbortController();
  private readonly parts: Parts;
  private readonly monitor: Monitor;
  private readonly composer: Composer;
  private phase: 'new' | 'starting' | 'running' = 'new';
  private sending?: { abandon: AbortController; done: Promise<unknown> };
  private trusting?: Promise<void>;
  private ending?: Promise<void>;

  constructor(
    context: AgentContext,
    launch: Launch,
    private readonly session: Host,
    private readonly done: () => void,
  ) {
    const over = this.over.signal;
    const target = { session: launch.name };
    const home = homeOf(launch.env);
    const log = context.log.child({ session: launch.name });
    const host: Host = {
      // Throwing keeps an event that the session can no longer hear from being forgotten.
      emit: (event) => {
        over.throwIfAborted();
        session.emit(event);
      },
      gate: (call) => session.gate(call),
      beforeWrite: () => session.beforeWrite(),
    };
    const paths = pathsIn(launch.dir);
    const file = new StateFile(paths.state);
    const requests = new Requests(file, host, home);
    const turns = new Turns(file, host, requests, home);
    const spool = new Spool(paths.spool, log, (event) => {
      turns.handle(event);
      this.monitor.wake();
    });
    const program = new Program(context, launch, file, spool, {
      died: () => void this.died().catch((err: unknown) => log.error({ err }, 'could not report a death')),
      statusChanged: () => this.monitor.wake(),
    });
    const terminal = new Terminal(context.tmux, target);
    this.parts = { launch, host, log, file, spool, program, terminal, requests, turns, over };
    this.monitor = new Monitor(this.parts);
    this.composer = new Composer(this.parts, this.monitor);
    this.terminal = {
      screen: () => context.tmux.capture(target),
      keys: async (keys) => {
        await context.tmux.keys(target, keys);
        this.monitor.lookAtScreen();
      },
    };
  }

  async start(): Promise<'adopted' | 'launched'> {
    const { launch, file, spool, program, turns } = this.parts;
    try {
      const pane = await program.find();
      this.over.signal.throwIfAborted();
      const { turn } = file.data;
      if (pane && turn?.phase === 'sent' && pane.note !== noteOf(turn.id)) turns.unsent();
      // The session knows best which conversation is meant, unless it changed while the bot was down.
      if (!pane || pane.dead) file.data.conversation = undefined;
      this.phase = 'starting';
      spool.watch();
      spool.drain();
      if (pane && !pane.dead) {
        program.adopt(pane);
        this.monitor.lookAtScreen();
        await this.ready();
        return 'adopted';
      }
      turns.lastWords();
      await this.run(flagsOf(launch));
      return 'launched';
    } catch (error) {
      if (!this.over.signal.aborted) await this.close();
      await this.ending;
      throw error;
    }
  }

  async prompt(prompt: Prompt): Promise<void> {
    const { turn, taken } = this.parts.file.data;
    if (prompt.turn === turn?.id || prompt.turn === taken) return;
    const abandon = new AbortController();
    const done = this.deliver(prompt, AbortSignal.any([abandon.signal, this.over.signal]));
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
    const { file, requests, terminal, launch } = this.parts;
    if (request !== file.data.dialog) requests.answer(request, answer);
    else if (!request.startsWith('trust')) await this.terminal.keys(answer.kind === 'deny' ? ['Escape'] : []);
    else if (answer.kind !== 'allow') await this.end(untrusted(TITLE, launch.cwd));
    else {
      this.trusting ??= terminal.trust();
      await this.trusting;
    }
    this.monitor.wake();
  }

  async interrupt(): Promise<void> {
    const { file, spool, requests, turns } = this.parts;
    const { sending } = this;
    sending?.abandon.abort();
    await sending?.done;
    spool.drain();
    const { turn, program } = file.data;
    // The turn at the desk that a prompt was waiting for is not the one to stop.
    if (!turn || !program || (sending && !turn.policy)) return;
    // Esc leaves subagents and background commands running, and steered text waiting. A new process has none.
    const subagentAsks = requests.open().some((call) => call.subagent);
    const escaped = !turn.background && !turn.lingers && !subagentAsks && (await this.escape(turn));
    if (file.data.turn === turn) turns.end({ kind: 'stopped' });
    file.save();
    if (!escaped) await this.relaunch(program);
  }

  async clear(): Promise<void> {
    const { file, spool } = this.parts;
    const before = file.data.conversation;
    await this.composer.builtIn('clear', this.over.signal);
    const cleared = (): boolean => {
      spool.drain();
      return file.data.conversation !== before;
    };
    if (!(await this.until(cleared, CLEAR_MS))) throw new Error(`${TITLE} did not start a new conversation`);
  }

  pid(): number | undefined {
    return this.over.signal.aborted ? undefined : this.parts.file.data.program?.pid;
  }

  close(): Promise<void> {
    return this.end(new Error(`${TITLE} was closed`));
  }

  async detach(): Promise<void> {
    this.letGo(new Error(`${TITLE} was left running`));
    await this.parts.program.release();
  }

  /** A `PreToolUse` hook. */
  gate(hook: Hook): Promise<unknown> {
    const { file, program, requests, turns } = this.parts;
    this.catchUp();
    if (!hook.agent_id && (file.data.turn || program.status() !== 'idle')) turns.working(hook, hook.tool_use_id);
    return requests.gate(hook);
  }

  /** A `PermissionRequest` hook. */
  request(hook: Hook, nonce: string, hangUp: AbortSignal): Promise<unknown> {
    const { program, requests } = this.parts;
    this.catchUp();
    return requests.request(hook, nonce, program.status(), hangUp).finally(() => this.monitor.wake());
  }

  /** What was spooled before a hook's call happened before it. */
  private catchUp(): void {
    if (this.phase === 'new' || this.over.signal.aborted) throw tryAgain();
    this.parts.spool.drain();
    this.parts.turns.lastEventAt = Date.now();
    this.monitor.wake();
  }

  private async deliver(prompt: Prompt, signal: AbortSignal): Promise<void> {
    const { file, launch } = this.parts;
    // The session may call this while it is being told that the last turn has ended.
    await Promise.resolve();
    requireHooks(launch);
    const flags = flagsOf(prompt);
    if (flags.auto !== file.data.program?.auto || flags.model !== file.data.program?.model) {
      await this.composer.whenFree(signal);
      await this.relaunch(flags);
    }
    await this.composer.prompt(prompt, signal);
  }

  /** Whether Esc brought the program back to an empty box. */
  private async escape(turn: Turn): Promise<boolean> {
    const { file, program, terminal } = this.parts;
    if (!(await this.until(() => turn.phase !== 'sent', ESCAPE_MS))) return false;
    // The screen lags the hook, and may still show the prompt in the box.
    const before = await terminal.until((screen) => screen.kind !== 'box' || screen.working, REDRAW_MS);
    // The first may only close a menu, or leave vim's insert mode.
    for (let presses = 0; presses < 2 && file.data.turn === turn; presses++) {
      await terminal.press('Escape');
      const idle = (): boolean => (program.status() ?? 'idle') === 'idle';
      if (!(await terminal.until((screen) => screen.kind === 'box' && !screen.working && idle(), ESCAPE_MS))) continue;
      // Before any output, Esc puts the prompt back in the box. A draft that was already there is somebody's own.
      if (before && isEmpty(before)) await terminal.erase();
      return true;
    }
    return file.data.turn !== turn;
  }

  /** Launches again without a word to the session, unless that fails. */
  private async relaunch(flags: Flags): Promise<void> {
    this.parts.turns.countUsage();
    this.monitor.closeDialog();
    await this.run({ model: flags.model, auto: flags.auto }).catch((error: Error) => this.lose(error.message));
  }

  private async run(flags: Flags, conversation?: 'new'): Promise<void> {
    this.phase = 'starting';
    this.trusting = undefined;
    await this.parts.program.run(flags, conversation);
    this.parts.turns.lastEventAt = Date.now();
    if ((await this.ready()) === 'no conversation') await this.run(flags, 'new');
  }

  /** Waits for the first hook, while the monitor raises whatever dialogs come before it. */
  private async ready(): Promise<'no conversation' | undefined> {
    const { file, terminal } = this.parts;
    this.monitor.screen = undefined;
    this.monitor.wake(0);
    for (let boxSince = Date.now(); !file.data.ready; ) {
      await delay(file.data.dialog && !this.trusting ? 200 : 10);
      this.over.signal.throwIfAborted();
      const screen = this.phase === 'starting' ? this.monitor.screen : await terminal.read();
      if (screen?.kind === 'exited' && screen.noConversation) return 'no conversation';
      if (screen?.kind === 'exited' && !screen.bySignal) throw exitedAtStart(TITLE, lastLines(screen.text));
      if (screen?.kind === 'exited' || this.phase !== 'starting') throw new Error(`${TITLE} was killed as it started`);
      if (screen?.kind !== 'box') boxSince = Date.now();
      if (Date.now() - boxSince > NO_HOOKS_MS) {
        throw unusable(TITLE, { state: 'hooks-disabled', fix: 'disableAllHooks, allowManagedHooksOnly' });
      }
    }
    if (file.data.dialog?.startsWith('trust')) this.monitor.closeDialog();
    this.phase = 'running';
    return undefined;
  }

  private async until(holds: () => boolean, limitMs: number): Promise<boolean> {
    const deadline = Date.now() + limitMs;
    while (!holds() && Date.now() < deadline) await delay(10, undefined, { signal: this.over.signal });
    return holds();
  }

  private async died(): Promise<void> {
    const { spool, terminal, turns } = this.parts;
    if (this.phase === 'starting' && !this.parts.file.data.ready) {
      this.phase = 'new';
      return;
    }
    const screen = await terminal.read().catch(() => undefined);
    if (this.over.signal.aborted) return;
    spool.drain();
    turns.lastWords();
    await this.lose(screen?.text ? lastLines(screen.text) : 'tmux has ended');
  }

  private async lose(detail: string): Promise<void> {
    if (this.over.signal.aborted) return;
    await this.close().finally(() => this.session.emit({ type: 'lost', detail }));
  }

  private end(reason: Error): Promise<void> {
    this.letGo(reason);
    this.ending ??= this.parts.program.end();
    return this.ending;
  }

  private letGo(reason: Error): void {
    this.over.abort(reason);
    this.parts.requests.release();
    this.done();
  }
}
