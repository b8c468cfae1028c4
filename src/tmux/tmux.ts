import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { tmuxMissing } from '../../cards/agents.ts';
import { ExitWatch } from './exit-watch.ts';
import { InputScript, type PaneInput } from './input.ts';
import {
  byAge,
  isPaneOf,
  LABEL,
  type ListedPane,
  labelOf,
  missingLabel,
  PANE_FORMAT,
  type Pane,
  parsePanes,
  toPane,
} from './panes.ts';
import { command, sessionName, shellWord, type Target, windowName } from './syntax.ts';
import { hold, IS_RELEASED, release, waitLine } from './watching.ts';

const COLUMNS = 120;
const ROWS = 40;

export type { Pane, PaneInput };

export interface PaneCommand {
  /** The program, then its arguments. No shell interprets them. */
  argv: string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
  /** Holds the program back until a person attaches, or its pane is pictured or `release`d. */
  onlyOnceSeen?: boolean;
}

/** What a pane shows, for drawing it elsewhere. */
export interface PaneImage {
  cols: number;
  /** Scrollback, then the screen, with colours as escape sequences. */
  lines: string[];
}

const TERM = 'screen-256color';
const TIMEOUT_MS = 20_000;
const FOUND = 'found';

const OPTIONS = [
  command('set', '-g', 'remain-on-exit', 'on'),
  command('set', '-g', 'default-terminal', TERM),
  command('set', '-g', 'default-size', `${COLUMNS}x${ROWS}`),
  command('set', '-g', 'status-left-length', '40'),
  command('set', '-g', 'mouse', 'on'),
  command('set', '-s', 'escape-time', '10'),
];

/** What tmux says when the server, session or window is not there. */
const ABSENT = /no server running|error connecting|server exited|lost server|can't find|no current target|no such/;

/**
 * A tmux server of larkmux's own. It reads no tmux.conf, and starts with the first session. People can attach and
 * rearrange it, so a program's pane is found by its label, never by its place or by which pane has the focus.
 */
export class Tmux {
  private readonly exits = new ExitWatch();
  /** The pane last seen with each label. It saves a call, and is checked at every use. */
  private readonly paneIds = new Map<string, string>();
  /** For a tmux client. */
  readonly env: Record<string, string>;

  constructor(
    readonly socketPath: string,
    env: Record<string, string>,
  ) {
    this.env = outsideTmux(env);
  }

  /** Starts a session with the program in its first window. Fails if the name is taken. */
  open(target: Target, program: PaneCommand): Promise<Pane> {
    const name = sessionName(target.session);
    // tmux 3.2a ignores `default-size` for a detached session.
    const size = ['-x', String(COLUMNS), '-y', String(ROWS)];
    const start = ['new-session', '-d', ...size, '-s', name, '-n', windowName(target)];
    return this.launch(target, program, start, `=${name}:`);
  }

  /** Adds a window beside a session's other program, and makes it the one that a person sees on attaching. */
  async openWindow(target: Required<Target>, program: PaneCommand): Promise<Pane> {
    const sibling = (await this.allPanes()).find((pane) => belongsTo(pane, target.session));
    if (!sibling) throw new Error(`tmux has no session ${target.session}`);
    const session = `${sibling.sessionId}:`;
    return this.launch(target, program, ['new-window', '-t', session, '-n', target.window], session);
  }

  /** Runs another program in a pane, so that whoever is attached stays attached. */
  async respawn(target: Target, program: PaneCommand): Promise<Pane> {
    const pane = await this.find(target);
    if (!pane) throw new Error(`tmux has no pane ${labelOf(target)}`);
    return this.launch(target, program, ['respawn-pane', '-k', '-t', pane.id], pane.id);
  }

  /** The panes of all programs; none if no server runs. */
  async list(): Promise<Pane[]> {
    return (await this.allPanes()).filter((pane) => pane.launched).map(toPane);
  }

  async pane(target: Target): Promise<Pane | undefined> {
    const pane = await this.find(target);
    return pane && toPane(pane);
  }

  /** Names a session as long as its first pane lasts. A later session of the same name is another instance. */
  async instance(session: string): Promise<string | undefined> {
    const [first] = (await this.allPanes()).filter((pane) => belongsTo(pane, session)).sort(byAge);
    return first && `${first.serverPid}${first.id}`;
  }

  /** The screen as plain text, after `history` lines of scrollback. Empty if the pane is gone. */
  async capture(target: Target, history = 0): Promise<string> {
    const screen = await this.inPane(target, (pane) => [command('capture-pane', '-p', '-S', `${-history}`, ...pane)]);
    return screen.trimEnd();
  }

  /** The screen with its colours and attributes, as escape sequences. */
  captureStyled(target: Target): Promise<string> {
    return this.inPane(target, (pane) => [command('capture-pane', '-pe', ...pane)]);
  }

  /** Lets a program start that waits to be seen. Resolves false if it was not waiting. */
  async release(target: Target): Promise<boolean> {
    const before = await this.inPane(target, (pane) => [command('display', '-p', ...pane, IS_RELEASED), release(pane)]);
    return before === '0';
  }

  async picture(target: Target, history: number): Promise<PaneImage | undefined> {
    const output = await this.inPane(target, (pane) => [
      command('display', '-p', ...pane, '#{pane_width}'),
      command('capture-pane', '-pe', '-S', `${-history}`, ...pane),
      release(pane),
    ]);
    const [cols, ...lines] = output.split('\n');
    return cols ? { cols: Number(cols), lines } : undefined;
  }

  keys(target: Target, keys: string[]): Promise<boolean> {
    const inputs = keys.map((key) => ({ key }));
    return this.send(target, inputs);
  }

  /**
   * Sends all the input or none, in one call. Resolves false if the pane is dead or gone, or if the tmux
   * format `when` is false at that moment. A paste loses its control characters, apart from tabs and newlines.
   */
  async send(target: Target, inputs: PaneInput[], when = '1'): Promise<boolean> {
    const script = new InputScript(inputs);
    const commands = (pane: string[]): string[] => {
      // tmux 3.3a crashes, with every session in it, on a paste into a dead pane.
      const guard = command('if', '-F', ...pane, `#{?pane_dead,0,${when}}`);
      const steps = [
        command('copy-mode', '-q', ...pane),
        // Otherwise tmux would repeat the keys in the window's other panes.
        command('set', '-p', ...pane, 'synchronize-panes', 'off'),
        ...inputs.flatMap((input) => script.commandsFor(input, pane)),
        command('display', '-p', 'sent'),
      ];
      return [`${guard} { ${steps.join(' ; ')} }`];
    };
    return (await this.inPane(target, commands, script)) === 'sent';
  }

  /** Ends a session's programs wherever they are, with SIGHUP, and frees its name. Other sessions' programs live on. */
  async kill(session: string): Promise<void> {
    const name = sessionName(session);
    const panes = await this.allPanes();
    const named = panes.filter((pane) => pane.currentSession === name);
    const guest = named.find((pane) => pane.launched && !belongsTo(pane, name));
    const script = panes.filter((pane) => belongsTo(pane, name)).map((pane) => command('kill-pane', '-t', pane.id));
    if (guest) script.push(command('rename-session', '-t', guest.sessionId, `moved-${guest.pid}`));
    else if (named.length > 0) script.push(command('kill-session', '-t', `=${name}`));
    if (script.length > 0) await this.run(script);
    for (const label of this.paneIds.keys()) if (label.startsWith(`${name}/`)) this.paneIds.delete(label);
  }

  /** Calls `gone` once, within two seconds of the death of the pane's program or of tmux. Returns how to stop watching. */
  watch(pane: Pane, gone: () => void): () => void {
    return this.exits.add(pane, gone);
  }

  /**
   * The arguments for `tmux` that attach a terminal with the focus on a session's agent, and the size at which that
   * resizes nothing. Undefined if the session has no pane.
   */
  async attachment(session: string): Promise<{ args: string[]; cols: number; rows: number } | undefined> {
    const own = (await this.allPanes()).filter((pane) => belongsTo(pane, session));
    const pane = own.find(({ label }) => label === labelOf({ session })) ?? own[0];
    const size =
      pane && (await this.run([command('display', '-p', '-t', pane.id, '#{window_width} #{window_height}')]));
    const [cols, rows] = size?.split(' ').map(Number) ?? [];
    if (!pane || !cols || !rows) return undefined;
    // One more row holds the status line.
    return { args: ['-u', '-S', this.socketPath, 'attach-session', '-t', pane.id], cols, rows: rows + 1 };
  }

  /** Every pane of the server. Programs that have no label yet get one. */
  private async allPanes(): Promise<ListedPane[]> {
    const panes = parsePanes(await this.run([command('list-panes', '-a', '-F', PANE_FORMAT)]));
    const unlabelled = panes.filter((pane) => pane.launched && !pane.label);
    for (const pane of unlabelled) pane.label = missingLabel(pane, panes);
    if (unlabelled.length > 0)
      await this.run(unlabelled.map(({ id, label }) => command('set', '-p', '-t', id, LABEL, label)));
    return panes;
  }

  private async find(target: Target): Promise<ListedPane | undefined> {
    const pane = (await this.allPanes()).find(({ launched, label }) => launched && label === labelOf(target));
    if (pane) this.paneIds.set(pane.label, pane.id);
    return pane;
  }

  /** Runs commands on the target's own pane, in the same call that checks its label. Empty if there is no such pane. */
  private async inPane(target: Target, commands: (pane: string[]) => string[], input?: InputScript): Promise<string> {
    const attempt = async (id: string | undefined): Promise<string | undefined> => {
      if (!id) return undefined;
      const pane = ['-t', id];
      const body = [command('display', '-p', FOUND), ...commands(pane)].join(' ; ');
      const line = `${command('if', '-F', ...pane, isPaneOf(target))} { ${body} }`;
      const output = await this.run(input?.around(line) ?? [line]);
      return output.startsWith(FOUND) ? output.slice(FOUND.length + 1) : undefined;
    };
    return (await attempt(this.paneIds.get(labelOf(target)))) ?? (await attempt((await this.find(target))?.id)) ?? '';
  }

  /** `start` is the tmux command that takes the program, and `place` is where its pane is just afterwards. */
  private async launch(target: Target, program: PaneCommand, start: string[], place: string): Promise<Pane> {
    const id = randomUUID();
    const script = join(dirname(this.socketPath), `launch-${id}.sh`);
    const first = program.onlyOnceSeen ? [waitLine(this.socketPath, id)] : [];
    writeFileSync(script, launchScript(program, first), { mode: 0o600 });
    // On one line, so that a failed start labels nothing.
    const line = [
      command(...start, '/usr/bin/env', '-i', '/bin/sh', script),
      command('set', '-p', '-t', place, LABEL, labelOf(target)),
      ...(program.onlyOnceSeen ? hold(['-t', place], id) : []),
      command('display', '-p', '-t', place, PANE_FORMAT),
    ].join(' ; ');
    try {
      // A server that has just lost its last session may take the call and then exit.
      for (let tries = 0; tries < 3; tries++) {
        const [pane] = parsePanes(await this.run([...OPTIONS, line], ['start-server', ';']));
        if (!pane) continue;
        this.paneIds.set(pane.label, pane.id);
        return toPane(pane);
      }
      throw new Error(`tmux could not open ${labelOf(target)} on ${this.socketPath}`);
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
const outsideTmux = ({ TMUX, TMUX_PANE, ...env }: Record<string, string>): Record<string, string> => env;

const belongsTo = (pane: ListedPane, session: string): boolean =>
  pane.launched && toPane(pane).session === sessionName(session);

/** The environment travels in a private file that removes itself, since arguments are visible to every user. */
function launchScript({ argv, cwd, env }: PaneCommand, first: string[]): string {
  const exports = Object.entries({ ...outsideTmux(env), TERM })
    .filter(([name]) => /^[A-Za-z_]\w*$/.test(name))
    .map(([name, value]) => `command export ${name}=${shellWord(value)}`);
  const start = `cd ${shellWord(cwd)} && exec ${argv.map(shellWord).join(' ')}`;
  return ['rm -f "$0"', ...exports, ...first, start, ''].join('\n');
}
