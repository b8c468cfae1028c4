import { existsSync } from 'node:fs';
import { codexWords } from '../../../../cards/codex.ts';
import { contains } from '../../../permissions/facts.ts';
import { isLocal } from '../../../permissions/sandbox/addresses.ts';
import type { Boundary } from '../../../permissions/sandbox/boundary.ts';
import { realPath } from '../../../projects/paths.ts';
import { digest } from '../../../store/store.ts';
import type { Launch } from '../../agent.ts';
import { codexHome, type OwnSettings } from '../config.ts';
import { toml } from '../toml.ts';

type Place = Pick<Launch, 'dir' | 'env' | 'readable'>;

/** Hard to guess, since a project's settings can add to a profile whose name they know. */
export const profileName = (dir: string): string => `larkmux-${digest(`profile of ${dir}`)}`;

/** The server settings that enforce a boundary. */
export function sandboxSettings(boundary: Boundary, place: Place, own: OwnSettings): string[] {
  const { widenedBy, hooksOffIn } = own;
  if (widenedBy) throw codexWords.refusal((t) => t.widened(widenedBy));
  if (hooksOffIn) throw codexWords.refusal((t) => t.hooksOff(hooksOffIn));
  // Codex opens a host with all its ports, which for this machine would include larkmux's own.
  const hosts = boundary.hosts.filter((host) => !isLocal(host)).toSorted();
  const profile = {
    filesystem: filesystem(boundary, place, own),
    network: { enabled: true, allow_local_binding: true, domains: each(hosts, 'allow') },
  };
  return [
    `permissions.${profileName(place.dir)}=${toml(profile)}`,
    // Without its proxy, Codex opens the whole network.
    'features.network_proxy=true',
    `shell_environment_policy.exclude=${toml([...own.hiddenVariables, ...boundary.hiddenVariables])}`,
    `shell_environment_policy.set=${toml({ ...boundary.variables, BASH_ENV: '' })}`,
    // Both would bring back variables that the user's shell profile exports.
    'features.shell_snapshot=false',
    'allow_login_shell=false',
  ];
}

function filesystem({ writable, readOnly, hidden }: Boundary, place: Place, own: OwnSettings): object {
  const home = realPath(codexHome(place.env));
  const isOpen = (path: string): boolean => writable.some((open) => contains(open, path));
  // Nothing can be mounted inside a placeholder, as `.husky/_` would be, and its own mount already covers that.
  const whole = readOnly.filter((path) => !writable.some((open) => contains(path, open)));
  const closed = readOnly.filter((path) => !whole.some((outer) => outer !== path && contains(outer, path)));
  return {
    ':root': 'read',
    ...each(writable, 'write'),
    ...each(isOpen(home) ? [...closed, home] : closed, 'read'),
    ...each([...hidden, ...own.hiddenPaths], 'deny'),
    // Inside a hidden folder, Codex shows only what can also be written.
    ...each(place.readable.filter(existsSync).map(realPath), 'write'),
  };
}

const each = (keys: string[], value: string): Record<string, string> =>
  Object.fromEntries(keys.map((key) => [key, value]));
