// A program that only draws costs memory and time for nothing while nobody looks. Its pane can hold it back until
// somebody does. tmux itself keeps the wait and notices who attaches, so this also works while the bot is stopped.
import { command, shellWord } from './syntax.ts';

/** The pane option that names the channel on which a held program waits. */
const HELD = '@held';

/** Not the option's own value, since `if -F` takes any text that starts with a zero for false. */
const IS_HELD = `#{?#{${HELD}},1,0}`;

/** A tmux format that is true once the pane's program has been let start. */
export const IS_RELEASED = `#{?#{${HELD}},0,1}`;

/** `pane` is `-t` and a pane, or nothing for the one that a hook is about. */
function releaseIf(condition: string, pane: string[]): string {
  // Only `run -C` can put an option's value into a command.
  const signal = command('run', '-C', ...pane, `set -pu -t #{pane_id} ${HELD} ; wait-for -S #{${HELD}}`);
  return `${command('if', '-F', ...pane, condition)} { ${signal} }`;
}

const releaseIfAttached = (pane: string[]): string => releaseIf(`#{&&:${IS_HELD},#{session_attached}}`, pane);

export const release = (pane: string[]): string => releaseIf(IS_HELD, pane);

/** The tmux commands that mark a pane as waiting on `channel`, until a person has it before them. */
export const hold = (pane: string[], channel: string): string[] => [
  command('set', '-p', ...pane, HELD, channel),
  ...['client-session-changed', 'session-window-changed', 'window-pane-changed'].map((hook) =>
    command('set-hook', '-g', hook, releaseIfAttached([])),
  ),
  releaseIfAttached(pane),
];

/** The shell line that waits. It looks at the option first, since two signals that nobody waits for cancel out. */
export const waitLine = (socketPath: string, channel: string): string =>
  `tmux -S ${shellWord(socketPath)} if -F '${IS_HELD}' 'wait-for ${channel}'`;
