import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { tmuxMissing } from '../../cards/agents.ts';
import { ExitWatch } from './exit-watch.ts';
import { command, exactly, sessionName, shellWord, type Target, windowName } from './syntax.ts';

export interface Program {
  /** The program, then its arguments. No shell interprets them. */
  argv: string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
}

export interface Pane extends Required<Target> {
  /** The program's own pid. */
  pid: number;
  serverPid: number;
  /** The program has ended. Its last screen stays until the pane is killed. */
  dead: boolean;
  /** The last note sent to it. */
  note: string;
}

/**
 * A key by its tmux name (`Enter`, `C-s`, `y`), text as one bracketed paste, or a one-word note that the pane
 * keeps as proof that the input beside it was sent.
 */
export type Input = { key: string } | { paste: string } | { note: string };

const TERM = 'screen-256color';
const PANE = '#{pane_pid} #{pid} #{pane_dead} #{@note} #{window_name} #{session_name}';
const TIMEOUT_MS = 20_000;

const OPTIONS = [
  command('set', '-g', 'remain-on-exit', 'on'),
  command('set', '-g', 'default-terminal', TERM),
  command('set', '-g', 'default-size', '120x40'),
  command('set', '-g', 'status-left-length', '40'),
  command('set', '-g', 'mouse', 'on'),
  command('set', '-s', 'escape-time', '10'),
];

/** What tmux says when the server, session or window is not there. */
const ABSENT = /no server running|error connecting|server exited|lost server|can't find|no current target|no such/;

/** A tmux server of larkmux's own. It reads no tmux.conf, and starts with the first session. */
export class Tmux {
  private readonly exits = new ExitWatch();
  private readonly env: Record<string, string>;

  constructor(
    readonly socketPath: string,
    env: Record<string, string>,
  ) {
    this.env = outsideTmux(env);
  }

  /** Starts a session with the program in its first window. Fails if the name is taken. */
  open(target: Target, program: Program): Promise<Pane> {
    const names = ['-s', sessionName(target.session), '-n', windowName(target)];
    return this.launch(target, program, (argv) => [command('new-session', '-d', ...names, '-PF', PANE, ...argv)]);
  }

  /** Adds a window to a session and makes it the one that a person sees on attaching. */
  openWindow(target: Required<Target>, program: Program): Promise<Pane> {
    const names = ['-t', `=${sessionName(target.session)}:`, '-n', target.window];
    return this.launch(target, program, (argv) => [command('new-window', ...names, '-PF', PANE, ...argv)]);
  }

  /** Runs another program in a pane, so that whoever is attached stays attached. */
  respawn(target: Target, program: Program): Promise<Pane> {
    const pane = ['-t', exactly(target)];
    return this.launch(target, program, (argv) => [
      command('respawn-pane', '-k', ...pane, ...argv),
      command('list-panes', ...pane, '-F', PANE),
    ]);
  }

  /** Every pane of every session; none if no server runs. */
  async list(): Promise<Pane[]> {
    return parsePanes(await this.run([command('list-panes', '-a', '-F', PANE)]));
  }

  async pane(target: Target): Promise<Pane | undefined> {
    return parsePanes(await this.run([command('list-panes', '-t', exactly(target), '-F', PANE)]))[0];
  }

  /** The size at which a terminal can attach without resizing the window. One row is the status line. */
  async size(session: string): Promise<{ cols: number; rows: number } | undefined> {
    const format = '#{window_active} #{window_width} #{window_height}';
    const windows = await this.run([command('list-windows', '-t', `=${sessionName(session)}`, '-F', format)]);
    const [, cols, rows] = /^1 (\d+) (\d+)$/m.exec(windows) ?? [];
    return cols ? { cols: Number(cols), rows: Number(rows) + 1 } : undefined;
  }

  /** The screen as plain text, after `history` lines of scrollback. Empty if the pane is gone. */
  async capture(target: Target, history = 0): Promise<string> {
    const screen = await this.run([command('capture-pane', '-p', '-S', String(-history), '-t', exactly(target))]);
    return screen.trimEnd();
  }

  /** The screen with its colours and attributes, as escape sequences. */
  captureStyled(target: Target): Promise<string> {
    return this.run([command('capture-pane', '-pe', '-t', exactly(target))]);
  }

  keys(target: Target, keys: string[]): Promise<boolean> {
    return this.send(
      target,
      keys.map((key) => ({ key })),
    );
  }

  /**
   * Sends all the input or none, in one call. Resolves false if the pane is dead or gone, or if the tmux
   * format `when` is false at that moment. A paste loses its control characters, apart from tabs and newlines.
   */
  async send(target: Target, inputs: Input[], when = '1'): Promise<boolean> {
    const pane = ['-t', exactly(target)];
    const buffer = ['-b', randomUUID()];
    const steps = inputs.flatMap((input) => {
      if ('key' in input) return command('send-keys', ...pane, '--', input.key);
      if ('note' in input) return command('set', '-p', ...pane, '@note', input.note);
      const text = printable(input.paste);
      if (!text) return [];
      return [command('set-buffer', ...buffer, '--', text), command('paste-buffer', '-dpr', ...buffer, ...pane)];
    });
    // tmux 3.3a crashes, with every session in it, on a paste into a dead pane.
    const guard = command('if', '-F', ...pane, `#{?pane_dead,0,${when}}`);
    const body = [command('copy-mode', '-q', ...pane), ...steps, command('display', '-p', 'sent')];
    return (await this.run([`${guard} { ${body.join(' ; ')} }`])) === 'sent';
  }

  /** Ends a session, if there is one. Its programs get SIGHUP. */
  async kill(session: string): Promise<void> {
    await this.run([command('kill-session', '-t', `=${sessionName(session)}`)]);
  }

  /** Calls `gone` once, within two seconds of the death of the pane's program or of tmux. Returns how to stop watching. */
  watch(pane: Pane, gone: () => void): () => void {
    return this.exits.add(pane, gone);
  }

  /** The arguments for `tmux` that attach a terminal to a session. */
  attachArguments(session: string): string[] {
    return ['-u', '-S', this.socketPath, 'attach-session', '-t', `=${sessionName(session)}`];
  }

  private async launch(target: Target, program: Program, how: (argv: string[]) => string[]): Promise<Pane> {
    const script = join(dirname(this.socketPath), `launch-${randomUUID()}.sh`);
    writeFileSync(script, launchScript(program), { mode: 0o600 });
    const start = how(['/usr/bin/env', '-i', '/bin/sh', script]);
    try {
      // A server that has just lost its last session may take the call and then exit.
      for (let tries = 0; tries < 3; tries++) {
        const [pane] = parsePanes(await this.run([...OPTIONS, ...start], ['start-server', ';']));
        if (pane) return pane;
      }
      throw new Error(`tmux could not open ${exactly(target)} on ${this.socketPath}`);
    } catch (error) {
      rmSync(script, { force: true });
      throw error;
    }
  }

  /** Commands go through standard input, which has no size limit and does not show in `ps`. */
  private async run(script: string[], first: string[] = []): Promise<string> {
    const result = await execa('tmux', ['-u', '-f', '/dev/null', '-S', this.socketPath, ...first, 'source-file', '-'], {
      input: `${script.join('\n')}\n`,
      cwd: '/',
      env: this.env,
      extendEnv: false,
      timeout: TIMEOUT_MS,
      reject: false,
    });
    if (!result.failed) return result.stdout;
    if (result.code === 'ENOENT') throw tmuxMissing();
    if (ABSENT.test(result.stderr)) return '';
    throw new Error(`tmux: ${result.stderr || result.stdout || result.shortMessage}`);
  }
}

/** Also keeps an agent's own `tmux kill-server` away from this server. */
export const outsideTmux = ({ TMUX, TMUX_PANE, ...env }: Record<string, string>): Record<string, string> => env;

/** An escape character could end a paste early and have the rest taken as keys. */
const printable = (text: string): string => text.replace(/(?![\t\n])\p{Cc}/gu, '');

/** The environment travels in a private file that removes itself, since arguments are visible to every user. */
function launchScript({ argv, cwd, env }: Program): string {
  const exports = Object.entries({ ...outsideTmux(env), TERM })
    .filter(([name]) => /^[A-Za-z_]\w*$/.test(name))
    .map(([name, value]) => `command export ${name}=${shellWord(value)}`);
  return ['rm -f "$0"', ...exports, `cd ${shellWord(cwd)} && exec ${argv.map(shellWord).join(' ')}`, ''].join('\n');
}

function parsePanes(output: string): Pane[] {
  const rows = [...output.matchAll(/^(\d+) (\d+) ([01]) (\S*) (\S*) (.*)$/gm)];
  return rows.map(([, pid, server, dead, note = '', window = '', session = '']) => {
    return { session, window, pid: Number(pid), serverPid: Number(server), dead: dead === '1', note };
  });
}
