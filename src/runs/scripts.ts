import { join } from 'node:path';
import * as z from 'zod';
import { projectWords } from '../../cards/basics/project.ts';
import { endProcesses } from '../agents/processes.ts';
import { MINUTE_MS } from '../clock.ts';
import { withSandbox } from '../permissions/sandbox/script.ts';
import { isFolder } from '../projects/projects.ts';
import type { Collection } from '../store/collection.ts';
import { digest } from '../store/store.ts';
import type { StepOutcome } from './attempt.ts';
import type { RunDependencies } from './dependencies.ts';
import { attemptIdOf, type Run } from './run.ts';
import { Exit, runShell, type Shell } from './shell.ts';
import type { ScriptStep } from './step.ts';

/** Stored before a script starts. If it has no `exit` after a restart, the script was interrupted. */
const Started = z.object({ command: z.string(), before: z.string().optional(), exit: Exit.optional() });
type Started = z.infer<typeof Started>;

/** How an attempt is stopped, and how its output is followed. */
export type Watch = Pick<Shell, 'signal' | 'onOutput'>;

const SCRIPT_MINUTES = 30;

/** The steps that are scripts. */
export class Scripts {
  private readonly started: Collection<Started>;
  private readonly running = new Set<string>();
  private stopping = false;

  constructor(private readonly deps: RunDependencies) {
    this.started = deps.store.collection('scripts', Started);
  }

  /** Runs the script, unless this attempt has been started before. */
  async perform(run: Run, step: ScriptStep, watch: Watch): Promise<StepOutcome> {
    const id = attemptIdOf(run);
    const { command, before, exit } = this.started.get(id) ?? (await this.execute(run, step, watch));
    if (!exit) {
      await endProcesses(this.owner(id));
      this.deps.sandbox.tidy(run.checkout.folder);
    }
    const { fault, output, exitCode } = exit ?? { fault: 'interrupted', output: '' };
    return { ...(await this.changesSince(run, before)), fault, text: output, script: { command, exitCode } };
  }

  /** Resolves to nothing if no snapshot can be taken of the run's folder. */
  async snapshot(run: Pick<Run, 'checkout' | 'outsideWorkspace'>): Promise<string | undefined> {
    return run.outsideWorkspace ? undefined : this.deps.snapshots.take(run.checkout.folder).catch(() => undefined);
  }

  async changesSince(run: Run, before?: string): Promise<Pick<StepOutcome, 'span' | 'changes' | 'unseen'>> {
    const after = before && (await this.snapshot(run));
    if (!before || !after) return { unseen: true };
    const span = { before, after, written: [] };
    return this.deps.snapshots.changes(run.checkout.folder, span).then(
      (changes) => ({ span, changes }),
      () => ({ unseen: true }),
    );
  }

  forget({ log }: Run): void {
    for (const { id, script } of log) if (script) this.started.delete(id);
  }

  /** The bot is stopping. The scripts that it ends count as interrupted at the next start. */
  async stop(): Promise<void> {
    this.stopping = true;
    await Promise.all([...this.running].map((id) => endProcesses(this.owner(id))));
  }

  private async execute(run: Run, step: ScriptStep, { signal, onOutput }: Watch): Promise<Started> {
    const { command, timeoutMs = SCRIPT_MINUTES * MINUTE_MS } = step;
    const id = attemptIdOf(run);
    const cwd = run.checkout.folder;
    if (!isFolder(cwd)) throw projectWords.refusal((t) => t.gone(cwd));
    const sandboxed = this.deps.chats.get(run.chat).wantsSandboxIn(run.checkout);
    if (sandboxed) await this.deps.sandbox.require();
    const started = { command, before: await this.snapshot(run) };
    if (signal.aborted || this.stopping) return { ...started, exit: { fault: 'stopped', output: '' } };
    this.started.put(id, started);
    this.running.add(id);
    const shell = { owner: this.owner(id), command, cwd, env: this.deps.config.childEnv, timeoutMs, signal, onOutput };
    const exit = sandboxed ? this.runSandboxed(run, shell) : runShell(shell);
    const ended = { ...started, exit: await exit.finally(() => this.running.delete(id)) };
    if (!this.stopping) this.started.put(id, ended);
    return ended;
  }

  private async runSandboxed({ chat, replyTo, checkout }: Run, shell: Shell): Promise<Exit> {
    const { sandbox, spares, store } = this.deps;
    await spares.keep(shell.owner, { chat, replyTo, folder: checkout.folder });
    const settingsFile = join(store.folder('sandboxes'), `${digest(shell.owner)}.settings`);
    return withSandbox<Exit>(sandbox, { checkout, env: shell.env, settingsFile }, async (launcher) =>
      shell.signal.aborted ? { fault: 'stopped', output: '' } : runShell({ ...shell, ...launcher }),
    ).finally(() => spares.check(shell.owner));
  }

  private owner(attempt: string): string {
    return `${this.deps.store.root}/${attempt}`;
  }
}
