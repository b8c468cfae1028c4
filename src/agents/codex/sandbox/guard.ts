// Codex has two gaps that one line, put before every sandboxed command by a hook, closes:
//
// 1. An approval does not say whether the model asked for wider rights, and once accepted it may write anywhere.
//    The line stops a command that finds itself able to write the guard's folder.
// 2. Even those wider rights reach no key, socket or new host. So larkmux itself runs a command that may leave the
//    sandbox, and the line shows Codex that command's output instead of running it a second time.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { prompt } from '../../../assets.ts';
import { type Locked, writeLockingBubblewrap } from '../../../permissions/sandbox/lock.ts';
import { realPath } from '../../../projects/paths.ts';
import { digest } from '../../../store/store.ts';
import { shellWord } from '../../../tmux/syntax.ts';
import type { Launch } from '../../agent.ts';
import { findProgram, marked } from '../../processes.ts';
import { codexHome } from '../config.ts';

/** Any session's guard line. It gives the number that the hook chose for the command. */
const GUARD_LINE = /test -d .*\/tmp\/larkmux-\w+.* \|\| exec \/bin\/sh .*\/replay'? (\d+)\n/;

/** A text as people should see it. Not for a command that is yet to be judged: see `CommandGuard.read`. */
export const withoutGuard = (text: string): string => text.replace(GUARD_LINE, '');

export const guardNumber = (text: string): string | undefined => GUARD_LINE.exec(text)?.[1];

/** Whether a process with this command line is the one that runs the command with this number outside. */
export const runsOutside = (commandLine: string, number?: string): boolean =>
  number !== undefined && /\/tmp\/larkmux-\w+\/(\d+) /.exec(commandLine)?.[1] === number;

/** Makes a named pipe, and runs the command into it once the guard line has opened the other end. */
const RUN_OUTSIDE = `pipe=$1; shift
mkfifo "$pipe" || exit 0
rm -f "$pipe.status"
(exec >"$pipe" 2>&1; rm "$pipe"; "$@"; echo $? >"$pipe.status") &`;

export interface Guarded {
  number: string;
  /** What follows the guard line. */
  command: string;
}

export class CommandGuard {
  /** Commands must be able to read it, and Codex cannot show a folder that is inside larkmux's hidden state. */
  readonly folder: string;
  readonly hookScript: string;

  constructor(private readonly launch: Pick<Launch, 'dir' | 'env'>) {
    this.folder = join(realPath(codexHome(launch.env)), 'tmp', `larkmux-${digest(launch.dir)}`);
    this.hookScript = join(launch.dir, 'guard-hook.sh');
  }

  install(boundary: Locked): void {
    this.remove();
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(this.folder, 'replay'), this.replayScript());
    // The real one is hidden, with the bot's socket.
    const explanation = `#!/bin/sh\necho ${shellWord(prompt('codex-task-alone'))} >&2\nexit 2\n`;
    writeFileSync(join(this.folder, 'larkmux'), explanation, { mode: 0o700 });
    writeFileSync(this.hookScript, this.rewriteScript());
    const bwrap = findProgram('bwrap', this.launch.env);
    if (bwrap) writeLockingBubblewrap(this.folder, bwrap, boundary);
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Undefined unless the script starts with exactly this session's guard line. */
  read(script: string): Guarded | undefined {
    const number = / (\d+)\n/.exec(script.slice(0, script.indexOf('\n') + 1))?.[1];
    if (!number || !script.startsWith(this.line(number))) return undefined;
    return { number, command: script.slice(this.line(number).length) };
  }

  /** Gets a command ready to run outside. It starts when Codex reaches its guard line, and never twice. */
  async runOutside({ number, command }: Guarded, shell: string, cwd: string): Promise<void> {
    const { dir, env } = this.launch;
    const args = ['-c', RUN_OUTSIDE, 'sh', join(this.folder, number), shell, '-c', command];
    await execa('/bin/sh', args, { cwd, env: marked(env, dir), extendEnv: false, stdio: 'ignore', detached: true });
  }

  /** Plain words only, so that Codex still applies the user's own rules to what follows. */
  private line(number: string): string {
    const [folder, pipe, replay] = ['', number, 'replay'].map((name) => shellWord(join(this.folder, name)));
    return `test -d ${folder} -a ! -w ${folder} -a ! -e ${pipe} || exec /bin/sh ${replay} ${number}\n`;
  }

  /** The command stays in JSON throughout. A patch given as a command is left alone, or Codex would not know it. */
  private rewriteScript(): string {
    const updatedInput = { command: `${this.line('<number>')}<command>` };
    const reply = { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'allow', updatedInput } };
    const word = shellWord(JSON.stringify(reply))
      .replaceAll('<number>', () => `'$$'`)
      .replace('<command>', `'"$command"'`);
    return String.raw`command=$(LC_ALL=C sed -nE 's/.*"tool_input":\{"command":"(([^"\\]|\\.)*)".*/\1/p')
case $command in '' | *apply_patch*'*** Begin Patch'*) exit 0 ;; esac
printf '%s' ${word}
`;
  }

  private replayScript(): string {
    return `PATH=/usr/bin:/bin:$PATH pipe=${shellWord(this.folder)}/$1
if [ ! -p "$pipe" ]; then echo ${shellWord(prompt('codex-not-outside'))} >&2; exit 126; fi
cat "$pipe"
exit "$(cat "$pipe.status" 2>/dev/null || echo 137)"
`;
  }
}
