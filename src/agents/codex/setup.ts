import type { Boundary } from '../../permissions/sandbox/boundary.ts';
import { digest } from '../../store/store.ts';
import type { Launch, Policy } from '../agent.ts';
import { ownSettings } from './config.ts';
import { gateHook, hookSetting } from './own-hooks.ts';
import { profileSettings } from './profile.ts';
import type { CommandGuard } from './sandbox/guard.ts';
import { profileName, sandboxSettings } from './sandbox/profile.ts';
import { serverSettings } from './settings.ts';

/** All that is fixed when a server starts. Changing any of it takes a relaunch. */
export interface Setup {
  args: string[];
  /** Stands for `args` in the driver's notes, apart from `searches`. */
  digest: string;
  /** Whether Codex may search the web. */
  searches: boolean;
  ownProfile?: string;
  /** Set for `sandbox` mode. */
  sandboxProfile?: string;
  boundary?: Boundary;
}

/** `hosts` are open besides the boundary's own. */
export function setupFor(policy: Policy, launch: Launch, guard: CommandGuard, hosts: string[] = []): Setup {
  const own = ownSettings(launch.env, launch.cwd);
  const usual = policy.kind === 'sandbox' ? launch.boundary?.() : undefined;
  const boundary = usual && {
    ...usual,
    hosts: [...usual.hosts, ...hosts],
    variables: { ...usual.variables, PATH: `${guard.folder}:${launch.env.PATH}` },
  };
  const hooks = [gateHook(launch.dir), ...(boundary ? [{ matcher: '^Bash$', script: guard.hookScript }] : [])];
  const settings = [
    ...serverSettings(launch.dir, own),
    ...profileSettings(launch.profile),
    ...(boundary ? sandboxSettings(boundary, launch, own) : []),
    hookSetting(hooks),
  ];
  // A search happens at the model's provider, where nothing can hold it for an approval.
  const searches = own.decidedSearch || policy.kind === 'auto' || policy.kind === 'bypass';
  return {
    searches,
    args: [...settings, ...(searches ? [] : ['web_search="disabled"'])].flatMap((setting) => ['-c', setting]),
    digest: digest(settings.join('\n')),
    ownProfile: own.profile,
    sandboxProfile: boundary && profileName(launch.dir),
    boundary,
  };
}
