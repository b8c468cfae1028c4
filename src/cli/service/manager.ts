import { execa } from 'execa';
import { CliError } from '../exit.ts';

export interface ServiceSpec {
  argv: string[];
  cwd: string;
  /** Holds no secret. */
  env: Record<string, string>;
}

/** The system's own way of keeping a user's program running. */
export interface Manager {
  /** The file that defines the service. */
  file: string;
  /** The command that shows its log. */
  logs: string;
  definition(spec: ServiceSpec): string;
  /** Starts it from `file`, in place of any earlier run. */
  start(): Promise<void>;
  stop(): Promise<void>;
  running(): Promise<boolean>;
  /** What a person still has to do for it to run unattended. */
  advice?(): Promise<string | undefined>;
}

const TIMEOUT_MS = 30_000;

/** Runs one of the manager's own commands, in the caller's environment, which is how it finds the user's session. */
export async function call(program: string, ...args: string[]): Promise<string> {
  const { failed, code, stdout, stderr } = await execa(program, args, { timeout: TIMEOUT_MS, reject: false });
  if (!failed) return stdout;
  const cause =
    code === 'ENOENT' ? `there is no ${program} here.` : `\`${program} ${args.join(' ')}\` failed: ${stderr}`;
  throw new CliError(`${cause}\nWithout a service manager, run \`larkmux start\` under a supervisor of your own.`);
}
