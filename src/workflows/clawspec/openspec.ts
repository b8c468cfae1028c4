import { createRequire } from 'node:module';
import { join } from 'node:path';
import { execa } from 'execa';
import stripAnsi from 'strip-ansi';
import * as z from 'zod';
import { changeWords } from '../../../cards/clawspec/change.ts';
import { snapshotWords } from '../../../cards/snapshots.ts';
import type { Config } from '../../config.ts';

const Failure = z.object({ status: z.array(z.object({ message: z.string(), fix: z.string().optional() })).min(1) });
const Created = z.object({ change: z.object({ path: z.string() }) });
const Status = z.object({ artifacts: z.array(z.object({ id: z.string() })) });
const Artifact = z.object({
  artifactId: z.string(),
  resolvedOutputPath: z.string(),
  instruction: z.string().default(''),
  template: z.string(),
  /** These two come from the project's `openspec/config.yaml`. */
  context: z.string().optional(),
  rules: z.array(z.string()).default([]),
});
const Apply = z.object({
  state: z.string(),
  instruction: z.string(),
  progress: z.object({ remaining: z.number() }),
});
const Issue = z.object({ level: z.string(), path: z.string().optional(), message: z.string() });
const Validation = z.object({ items: z.array(z.object({ issues: z.array(Issue) })).min(1) });
const Archived = z.object({ archive: z.object({ path: z.string() }) });

export type Artifact = z.infer<typeof Artifact>;

export interface Verdict {
  errors: string[];
  /** What does not make a plan invalid, although some of it will make archiving fail. */
  warnings: string[];
  /** Tasks that are not ticked, by OpenSpec's own count. */
  open: number;
}

/** The OpenSpec program that larkmux depends on, in one project. */
export class OpenSpec {
  constructor(
    private readonly config: Config,
    private readonly project: string,
  ) {}

  async version(): Promise<string> {
    return this.tell(['--version']);
  }

  async init(): Promise<void> {
    await this.tell(['init', '--tools', 'none', '.']);
  }

  /** Resolves to the change's folder. */
  async create(name: string, description: string): Promise<string> {
    const described = description ? [`--description=${description}`] : [];
    return (await this.ask(Created, ['new', 'change', name, ...described])).change.path;
  }

  /** How to write each of the plan's files, in order. */
  async artifacts(name: string): Promise<Artifact[]> {
    const { artifacts } = await this.ask(Status, ['status', '--change', name]);
    return Promise.all(artifacts.map(({ id }) => this.ask(Artifact, ['instructions', id, '--change', name])));
  }

  /** Whether the plan is valid, and complete enough to work from. */
  async validate(name: string): Promise<Verdict> {
    const [{ items }, apply] = await Promise.all([
      this.ask(Validation, ['validate', name, '--type', 'change', '--no-interactive']),
      this.ask(Apply, ['instructions', 'apply', '--change', name]),
    ]);
    const issues = items.flatMap((item) => item.issues);
    const lines = (errors: boolean): string[] =>
      issues
        .filter(({ level }) => (level === 'ERROR') === errors)
        .map(({ path, message }) => `${path ?? name}: ${message}`);
    const errors = [...lines(true), ...(apply.state === 'blocked' ? [apply.instruction] : [])];
    return { errors, warnings: lines(false), open: apply.progress.remaining };
  }

  /** Updating the specs needs `--yes`, which also waives open tasks: check those first. Resolves to the new folder. */
  async archive(name: string): Promise<string> {
    return (await this.ask(Archived, ['archive', name, '--yes'])).archive.path;
  }

  private async tell(args: string[]): Promise<string> {
    const { failed, output } = await this.run(args);
    if (failed) throw changeWords.refusal((t) => t.openspecSaid(output));
    return output;
  }

  /** Goes by what it prints, since it exits with 1 for an invalid plan and has exited with 0 after refusing. */
  private async ask<T>(schema: z.ZodType<T>, args: string[]): Promise<T> {
    const { stdout, output } = await this.run([...args, '--json']);
    const printed: unknown = await Promise.resolve(stdout)
      .then(JSON.parse)
      .catch(() => undefined);
    const answer = schema.safeParse(printed);
    if (answer.success) return answer.data;
    const reasons = Failure.safeParse(printed).data?.status.map(({ message, fix }) => `${message} ${fix ?? ''}`.trim());
    throw changeWords.refusal((t) => t.openspecSaid(reasons?.join('\n') ?? output));
  }

  private async run(args: string[]): Promise<{ failed: boolean; stdout: string; output: string }> {
    const { childEnv, toolTimeoutMs } = this.config;
    const bin = join(createRequire(import.meta.url).resolve('@fission-ai/openspec'), '../../bin/openspec.js');
    const result = await execa(process.execPath, [bin, ...args], {
      cwd: this.project,
      env: { ...childEnv, OPENSPEC_TELEMETRY: '0', DO_NOT_TRACK: '1', OPENSPEC_NO_UPDATE_CHECK: '1' },
      extendEnv: false,
      stdin: 'ignore',
      timeout: toolTimeoutMs,
      all: true,
      reject: false,
    });
    if (result.timedOut) throw snapshotWords.refusal((t) => t.slow(`openspec ${args[0]}`, toolTimeoutMs / 1000));
    return {
      failed: result.failed,
      stdout: result.stdout,
      output: stripAnsi(result.all || (result.shortMessage ?? '')),
    };
  }
}
