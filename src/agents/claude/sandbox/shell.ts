// What larkmux adds to the shell of a sandboxed command.
import type { Boundary } from '../../../permissions/sandbox/boundary.ts';
import { shellWord } from '../../../tmux/syntax.ts';

const GUARD = /^\[ ! -r '(?:[^']|'\\'')*' \] \|\| exit 97\n/;
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** True only inside the sandbox, which hides this file. */
export const insideTest = (hiddenFile: string): string => `[ ! -r ${shellWord(hiddenFile)} ]`;

/**
 * Claude Code runs a command that a settings file excludes without a sandbox, once the gate has allowed it. With
 * this line in front it matches no exclusion, and could not run outside if it did.
 */
export const guarded = (command: string, hiddenFile: string): string =>
  `${insideTest(hiddenFile)} || exit 97\n${command}`;

export const withoutGuard = (command: string): string => command.replace(GUARD, '');

/** A running shell cannot be locked, so it starts again under the lock, before it has come to the command. */
export const lockShell = (lock: string): string => `if [ -z "\${LARKMUX_LOCKED-}" ]; then
  export LARKMUX_LOCKED=1 PERL_BADLANG=0
  exec ${shellWord(lock)} "\${BASH:-$ZSH_ARGZERO}" -c "\${BASH_EXECUTION_STRING:-$ZSH_EXECUTION_STRING}"
fi
`;

/** The script that every sandboxed command reads first. */
export function insideScript({ variables, registries }: Boundary): string {
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`);
  return [
    ...exports,
    'export LARKMUX_SANDBOX_PROXY="$HTTP_PROXY" NODE_USE_ENV_PROXY=1',
    // By default private addresses skip the proxy too, and a registry there could not be reached.
    'export NO_PROXY=localhost,127.0.0.1,::1 no_proxy=localhost,127.0.0.1,::1',
    ...(process.platform === 'linux' ? registries.flatMap(forwarding) : []),
    '',
  ].join('\n');
}

/** The sandbox has a loopback address of its own, so a registry on the machine's is given the same port there. */
function forwarding(registry: string): string[] {
  const [, host = '', port = ''] = /^(.*):(\d+)$/.exec(registry) ?? [];
  if (!LOOPBACK.test(host)) return [];
  const hex = Number(port).toString(16).toUpperCase().padStart(4, '0');
  const target = `'PROXY:localhost:${host}:${port}',proxyport="\${HTTP_PROXY##*:}"`;
  return [
    `(socat TCP-LISTEN:${port},fork,reuseaddr ${target} </dev/null >/dev/null 2>&1 &`,
    `while kill -0 $! 2>/dev/null && ! grep -q ':${hex} ' /proc/net/tcp /proc/net/tcp6; do :; done)`,
  ];
}
