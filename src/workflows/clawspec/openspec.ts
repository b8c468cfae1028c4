import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import stripAnsi from 'strip-ansi';
import * as z from 'zod';
import { changeWords } from '../../../cards/clawspec/change.ts';
import { snapshotWords } from '../../../cards/snapshots.ts';
import type { Config } from '../../config.ts';
import { parseJson } from '../../json.ts';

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
const Validated = z.object({ items: z.array(z.object({ issues: z.array(Issue) })).min(1) });
const Archived = z.object({ archive: z.object({ path: z.string() }) });

/** Most of a call's half second goes on loading OpenSpec, so one process runs several, and ends each with NUL. */
const RUNNER = `
const { program } = await import(process.argv[2]);
for (const args of JSON.parse(process.argv[1])) {
  await program.parseAsync(args, { from: 'user' });
  process.stdout.write('\\0');
}`;

/** What one command printed: on standard output, and in all, for when that is not what was expected. */
interface Printed {
  stdout: string;
  output: string;
}

export type Artifact = z.infer<typeof Artifact>;

export interface Validation {
  errors: string[];
  /** What does not make a plan invalid, although some of it will make archiving fail. */
  warnings: string[];
  /** Tasks that are not ticked, by OpenSpec's own count. */
  open: number;
}

/** The OpenSpec program that larkmux depends on, in one folder. */
export class OpenSpec {
  constructor(
    private readonly config: Config,
    private readonly folder: string,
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
    const { each } = await this.run(artifacts.map(({ id }) => ['instructions', id, '--change', name, '--json']));
    return each.map((printed) => read(Artifact, printed));
  }

  /** Whether the plan is valid, and complete enough to work from. */
  async validate(name: string): Promise<Validation> {
    const { each } = await this.run([
      ['validate', name, '--type', 'change', '--no-interactive', '--json'],
      ['instructions', 'apply', '--change', name, '--json'],
    ]);
    const { items } = read(Validated, each[0]);
    const apply = read(Apply, each[1]);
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
    const { failed, output } = await this.run([args]);
    if (failed) throw changeWords.refusal((t) => t.openspecSaid(output));
    return output;
  }

  private async ask<T>(schema: z.ZodType<T>, args: string[]): Promise<T> {
    return read(schema, (await this.run([[...args, '--json']])).each[0]);
  }

  private async run(commands: string[][]): Promise<{ failed: boolean; output: string; each: Printed[] }> {
    const { childEnv, toolTimeoutMs } = this.config;
    const entry = pathToFileURL(createRequire(import.meta.url).resolve('@fission-ai/openspec')).href;
    const script = ['--input-type=module', '--eval', RUNNER, JSON.stringify(commands), entry];
    const result = await execa(process.execPath, script, {
      cwd: this.folder,
      env: { ...childEnv, OPENSPEC_TELEMETRY: '0', DO_NOT_TRACK: '1', OPENSPEC_NO_UPDATE_CHECK: '1' },
      extendEnv: false,
      stdin: 'ignore',
      timeout: toolTimeoutMs,
      all: true,
      reject: false,
    });
    if (result.timedOut)
      throw snapshotWords.refusal((t) => t.slow(`openspec ${commands[0]?.[0]}`, toolTimeoutMs / 1000));
    const output = stripAnsi(result.all || (result.shortMessage ?? ''))
      .replaceAll('\0', '')
      .trim();
    const parts = result.stdout.split('\0');
    return { failed: result.failed, output, each: commands.map((_, n) => ({ stdout: parts[n] ?? '', output })) };
  }
}

/** Ignores the exit code: OpenSpec exits with 1 for an invalid plan, and sometimes with 0 after refusing. */
function read<T>(schema: z.ZodType<T>, { stdout, output }: Printed = { stdout: '', output: '' }): T {
  const answer = parseJson(stdout, schema);
  if (answer) return answer;
  const reasons = parseJson(stdout, Failure)?.status.map(({ message, fix }) => `${message} ${fix ?? ''}`.trim());
  throw changeWords.refusal((t) => t.openspecSaid(reasons?.join('\n') ?? output));
}
